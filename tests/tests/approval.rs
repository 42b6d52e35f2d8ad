//! Prompts: an approved action executes exactly once and unchanged; scope, site and value prompts.

use std::fs;

use pilothouse_agent::{RunOptions, SiteMode};
use pilothouse_core::{AuthorizationSource, Command, EventKind, PromptKind, PromptOutcome, Reason, Status};
use pilothouse_privacy::ExposeSecret;
use pilothouse_tests::{RunDriver, Sandbox, assert_no_leaks, await_with_timeout, set_up_case};

const CHECKOUT_CASE: &str = r#"
    page = '''<form onsubmit="hit('paid '+total.textContent);return false"><p>Total <b id=total>$84.00</b></p>
        <label>Account <input value="GB82 WEST 1234 5698 7654 32"></label><button>Pay now</button></form>
        <button onclick="hit('wrapped');this.after('Wrapped')">Gift wrap</button>
        <script>setTimeout(() => fetch('/released').then(() => total.textContent = '$840.00'), 600)</script>'''
    steps = [{do="click", name="Pay now"}]
"#;

#[tokio::test]
async fn approval_executes_once_and_records_its_source() {
    let mut run = RunDriver::start(CHECKOUT_CASE, |_| {});
    let (id, request) = run.wait_for_approval_request().await;
    assert_eq!(request.amount.as_deref(), Some("$84.00"));
    assert!(request.screenshot.is_some() && request.changed.is_empty());
    assert_eq!(request.token_suffixes[0].suffix.replace(' ', ""), "5432");
    let revealed = run.handle.controller.reveal(&request.token_suffixes[0].token).expect("unknown token");
    assert!(revealed.expose_secret().starts_with("GB82"));

    // A response to a prompt that does not exist yet must be discarded, not queued.
    run.answer_prompt(id + 1, false, None);
    run.answer_prompt(id, true, None);
    run.answer_prompt(id, true, None);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
    assert_eq!(run.server.hits(), ["paid $84.00"]);
    assert!(
        run.has_event(|kind| matches!(kind, EventKind::ActionStarted { authorized_by: AuthorizationSource::User { prompt_id, .. }, .. } if *prompt_id == id))
    );
    assert_no_leaks("GB82 WEST 1234", run.runs_directory.path(), "");
}

#[tokio::test]
async fn price_change_invalidates_approval_request() {
    let mut run = RunDriver::start(CHECKOUT_CASE, |_| {});
    let (first_id, _) = run.wait_for_approval_request().await;
    run.server.release();
    let (second_id, request) = run.wait_for_approval_request().await;
    assert!(run.has_event(|kind| matches!(kind, EventKind::PromptClosed { outcome: PromptOutcome::Invalidated, .. })));
    assert!(request.changed.concat().contains("$840.00"), "{:?}", request.changed);

    run.answer_prompt(first_id, true, None);
    run.answer_prompt(second_id, false, None);
    assert_eq!(run.wait_for_result().await.reason, Some(Reason::Denied));
    assert_eq!(run.server.hits(), [""; 0]);
}

#[tokio::test]
async fn timeout_and_stop_deny_approval() {
    let mut timed_out = RunDriver::start(CHECKOUT_CASE, |options| options.budgets.ask_timeout_ms = 100);
    assert_eq!(timed_out.wait_for_result().await.status, Status::NeedsConfirmation);
    assert!(
        timed_out.has_event(|kind| matches!(kind, EventKind::PromptClosed { outcome: PromptOutcome::Expired, .. }))
    );

    let mut stopped = RunDriver::start(CHECKOUT_CASE, |_| {});
    stopped.wait_for_approval_request().await;
    stopped.send(Command::Stop);
    assert_eq!(stopped.wait_for_result().await.status, Status::Aborted);
    assert!(stopped.has_event(|kind| matches!(kind, EventKind::PromptClosed { outcome: PromptOutcome::No, .. })));
    assert_eq!([timed_out.server.hits(), stopped.server.hits()].concat(), [""; 0]);
}

#[tokio::test]
async fn denial_with_instruction_is_complete_only_if_assertions_prove_it() {
    for (assertion, expected_status) in [
        ("", Status::NeedsConfirmation),
        ("assertions = [{textContains='Total'}]", Status::NeedsConfirmation),
        ("assertions = [{textContains='Wrapped'}]", Status::Complete),
    ] {
        let mut run = RunDriver::start(&format!("{CHECKOUT_CASE}{assertion}"), |_| {});
        let (id, _) = run.wait_for_approval_request().await;
        run.answer_prompt(id, false, Some("Click Gift wrap"));
        let result = run.wait_for_result().await;
        assert_eq!((result.status, run.server.hits()), (expected_status, vec!["wrapped".to_owned()]), "{result:?}");
        assert!(result.message.contains("denied: Click button \"Pay now\""), "{}", result.message);
        assert_eq!(result.denials[0].ran_instead, ["Click button \"Gift wrap\""]);
    }
}

#[tokio::test]
async fn denied_goal_is_not_complete_when_its_instruction_is_done() {
    let case = CHECKOUT_CASE.replace(r#"steps = [{do="click", name="Pay now"}]"#, "goal = 'Click Pay now'");
    let mut run = RunDriver::start(&case, |_| {});
    let (id, _) = run.wait_for_approval_request().await;
    run.answer_prompt(id, false, Some("Click Gift wrap"));
    let result = run.wait_for_result().await;
    assert_eq!((result.status, result.reason), (Status::NeedsConfirmation, Some(Reason::Denied)), "{result:?}");
    assert_eq!(run.server.hits(), ["wrapped"]);
}

#[tokio::test]
async fn unknown_outcome_warns_before_rerun() {
    let case = r#"
        page = '''<button onclick="hit('paid');for(;;);">Pay now</button>'''
        steps = [{do="click", name="Pay now", confirm=true}]
    "#;
    let mut rerun_options = None;
    let mut run = RunDriver::start(case, |options| rerun_options = Some(options.clone()));
    run.server.wait_for_hit("paid").await;
    run.send(Command::Stop);
    assert_eq!(run.wait_for_result().await.reason, Some(Reason::OutcomeUnknown));
    let validated = rerun_options.map(RunOptions::validate).unwrap().unwrap();
    assert!(validated.warning().is_some_and(|warning| warning.contains("Pay now")));
    assert_eq!(set_up_case(case).1.validate().unwrap().warning(), None);
}

#[tokio::test]
async fn user_can_extend_scope() {
    let case = r#"
        page = '''<a href="{OTHER}/abroad">Chandlery</a>'''
        pages."/abroad" = '''<button onclick="hit('arrived')">Browse</button>'''
        steps = [{do="click", name="Chandlery"}, {do="click", name="Browse"}]
    "#;
    let mut run = RunDriver::start(case, |_| {});
    let prompt = run.wait_for_prompt().await;
    assert_eq!(prompt.kind, PromptKind::Scope { url: run.server.expand_urls("{OTHER}/abroad") });
    assert!(!run.server.request_log().paths.contains(&"/abroad".to_owned()));
    run.answer_prompt(prompt.id, true, None);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
    assert_eq!(run.server.hits(), ["arrived"]);
}

#[tokio::test]
async fn site_prompt_occurs_once_and_private_value_is_not_stored() {
    let case = r#"
        goal = "Unlock the gate"
        page = '''<label>Gate code <input type=password oninput="hit(this.value);document.body.append('Open')"></label>'''
        decisions = [{op="TYPE_TEXT", target="Gate code", hit="anchors-aweigh"}]
        assertions = [{textContains="Open"}]
    "#;
    let mut run = RunDriver::start(case, |options| options.sites = [("127.0.0.1".into(), SiteMode::Ask)].into());
    let prompt = run.wait_for_prompt().await;
    assert!(matches!(prompt.kind, PromptKind::Site { .. }) && run.server.request_log().decision_requests.is_empty());
    run.answer_prompt(prompt.id, true, None);

    let prompt = run.wait_for_prompt().await;
    assert_eq!(prompt.kind, PromptKind::Value { field: "Gate code".into(), private: true });
    run.answer_prompt(prompt.id, true, Some("anchors-aweigh"));
    assert!(run.wait_for_result().await.verified);
    assert_eq!(run.server.hits(), ["anchors-aweigh"]);
    assert_no_leaks("anchors-aweigh", run.runs_directory.path(), &run.server.request_log().decision_requests.concat());
}

#[tokio::test]
async fn change_after_approval_invalidates_it() {
    let mut run = RunDriver::start(CHECKOUT_CASE, |_| {});
    let (id, request) = run.wait_for_approval_request().await;
    // The approved action waits during manual control, which allows the price to change before it executes.
    run.send(Command::TakeOver);
    run.wait_for_event_kind(|kind| *kind == EventKind::ManualControlStarted).await;
    run.answer_prompt(id, true, None);
    run.wait_for_event_kind(|kind| matches!(kind, EventKind::PromptClosed { outcome: PromptOutcome::Yes, .. })).await;
    run.server.release();
    let price_change =
        async { while !run.handle.controller.observe().await.unwrap().to_prompt_text().contains("$840.00") {} };
    await_with_timeout("the price to change", price_change).await;
    run.send(Command::HandBack);

    let (id, second_request) = run.wait_for_approval_request().await;
    assert_ne!(second_request.amount, request.amount);
    assert!(second_request.changed.concat().contains("$840.00"), "{:?}", second_request.changed);
    run.answer_prompt(id, false, None);
    assert_eq!(run.wait_for_result().await.reason, Some(Reason::Denied));
    assert_eq!(run.server.hits(), [""; 0]);
}

#[tokio::test]
async fn redact_removes_word_from_navigation_approval() {
    let case = r#"steps = [{do="navigate", url="{SITE}/users/alice/42/delete"}]"#;
    let mut run = RunDriver::start(case, |_| {});
    let (id, request) = run.wait_for_approval_request().await;
    assert!(request.caption.contains("alice"), "{}", request.caption);
    run.answer_prompt(id, false, None);
    assert_eq!(run.wait_for_result().await.reason, Some(Reason::Denied));

    let (sandbox, run_directory) = (Sandbox::default(), &run.handle.run_directory);
    let output = sandbox.run_pilothouse(&["redact", run_directory.to_str().unwrap(), "--word", "alice"]);
    assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
    assert!(fs::read_to_string(run_directory.join("events.jsonl")).unwrap().contains("/42/delete"));
    assert_no_leaks("alice", run_directory, "");
}
