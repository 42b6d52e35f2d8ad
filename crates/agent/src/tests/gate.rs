use pilothouse_core::{
    AuthorizationSource, BrowserEvent, Command, EventKind, PromptKind, PromptOutcome, Reason, Status,
};

use super::fakes::{ScriptedDecider, TestRun, decide_click};
use crate::{InteractionMode, RunOptions, Session};

const PAY: &str = "steps: [{do: click, name: Pay now}]";
const PAY_CONFIRMED: &str = "steps: [{do: click, name: Pay now, confirm: true}]";
const PAY_CAPTION: &str = "Click button \"Pay now\"";

async fn create_run(task: &str, configure: impl FnOnce(&mut RunOptions)) -> TestRun {
    TestRun::new(task, ScriptedDecider::default(), configure).await
}

fn enable_prompts(options: &mut RunOptions) {
    options.interaction_mode = InteractionMode::Window;
}

async fn get_authorization(run: &mut TestRun) -> AuthorizationSource {
    run.wait_for_event(|event| match event {
        EventKind::ActionStarted { authorized_by, sensitive: true, .. } => Some(authorized_by),
        _ => None,
    })
    .await
}

#[tokio::test]
async fn sends_harmless_action_and_stops_before_sensitive_one() {
    let run = create_run("steps: [{do: click, name: Details}, {do: click, name: Pay now}]", |_| {}).await;
    let result = run.run().await;
    assert_eq!(
        (result.status, result.reason, result.steps),
        (Status::NeedsConfirmation, Some(Reason::SensitiveAction), 1)
    );
    assert_eq!(run.list_received(), ["Click button \"Details\""]);
}

#[tokio::test]
async fn journals_what_authorized_a_sensitive_action() {
    for (task, authorize, expected) in
        [(PAY_CONFIRMED, false, AuthorizationSource::StepConfirm), (PAY, true, AuthorizationSource::Flag)]
    {
        let mut run = create_run(task, |options| options.authorize = authorize).await;
        assert_eq!(run.run().await.status, Status::Complete);
        assert_eq!(get_authorization(&mut run).await, expected);
        assert_eq!(run.list_received(), [PAY_CAPTION]);
    }
}

#[tokio::test]
async fn ignores_confirm_from_a_client() {
    for task in [PAY_CONFIRMED, "steps: [{do: goal, goal: Pay, confirm: true}]"] {
        let run = TestRun::new(task, ScriptedDecider::new([decide_click(1)]), |_| {}).await;
        let result = Session::new(run.context.clone(), "client").run_task(run.context.options.task.clone()).await;
        assert_eq!(result.reason, Some(Reason::SensitiveAction), "{task}");
        assert!(run.list_received().is_empty());
    }
}

#[tokio::test]
async fn only_the_first_answer_to_a_prompt_counts() {
    for (is_approved, reason, received) in [(true, None, &[PAY_CAPTION][..]), (false, Some(Reason::Denied), &[])] {
        let mut run = create_run(PAY, enable_prompts).await;
        let result = run.start();
        let prompt = run.wait_for_prompt().await;
        run.answer_prompt(&prompt, is_approved);
        run.answer_prompt(&prompt, !is_approved);
        assert_eq!(result.await.unwrap().reason, reason);
        assert_eq!(run.list_received(), received);
    }
}

#[tokio::test]
async fn unanswered_prompt_expires_as_a_denial() {
    let mut run = create_run(PAY, |options| {
        enable_prompts(options);
        options.budgets.ask_timeout_ms = 0;
    })
    .await;
    assert_eq!(run.run().await.reason, Some(Reason::SensitiveAction));
    let outcome = run
        .wait_for_event(|event| if let EventKind::PromptClosed { outcome, .. } = event { Some(outcome) } else { None });
    assert_eq!(outcome.await, PromptOutcome::Expired);
    assert!(run.list_received().is_empty());
}

#[tokio::test]
async fn approval_does_not_apply_after_the_page_changes() {
    let mut run = create_run(PAY, enable_prompts).await;
    let result = run.start();
    let first = run.wait_for_prompt().await;
    run.page.state.lock().text = "Total $840.00".into();
    run.answer_prompt(&first, true);
    let second = run.wait_for_prompt().await;
    let PromptKind::Approval { request } = &second.kind else { panic!("expected an approval: {second:?}") };
    assert_eq!(request.changed, ["Text: \"$84.00\" → \"$840.00\""]);
    run.answer_prompt(&second, false);
    assert_eq!(result.await.unwrap().metrics.stale_decisions, 1);
    assert!(run.list_received().is_empty());
}

#[tokio::test]
async fn stop_during_sensitive_action_reports_unknown_outcome() {
    let mut run = create_run(PAY_CONFIRMED, |_| {}).await;
    run.page.state.lock().is_input_blocked = true;
    let result = run.start();
    get_authorization(&mut run).await;
    run.handle.controller.send(Command::Stop);
    let result = result.await.unwrap();
    assert_eq!((result.status, result.reason), (Status::Aborted, Some(Reason::OutcomeUnknown)));
    assert_eq!(run.list_received(), [PAY_CAPTION]);
}

#[tokio::test]
async fn prompts_while_an_action_is_in_flight() {
    let mut run = create_run(PAY_CONFIRMED, enable_prompts).await;
    run.page.state.lock().is_input_blocked = true;
    let result = run.start();
    get_authorization(&mut run).await;
    let responses = ["first", "second"].map(|url| {
        let prompter = run.context.prompter.clone();
        tokio::spawn(async move { prompter.prompt_user(PromptKind::Scope { url: url.into() }).await.outcome })
    });
    let (first, second) = (run.wait_for_prompt().await, run.wait_for_prompt().await);
    run.answer_prompt(&second, false);
    run.answer_prompt(&first, true);
    for (response, expected) in responses.into_iter().zip([PromptOutcome::Yes, PromptOutcome::No]) {
        assert_eq!(response.await.unwrap(), expected);
    }
    assert!(!result.is_finished());
    run.page.unblock.notify_one();
    assert_eq!(result.await.unwrap().status, Status::Complete);
}

#[tokio::test]
async fn blocked_navigation_ends_the_run_unless_a_user_allows_it() {
    for (is_allowed, reason) in [(false, Some(Reason::DomainBlocked)), (true, None)] {
        let mut run = create_run("steps: [{do: wait, ms: 0}]", enable_prompts).await;
        run.page
            .state
            .lock()
            .events
            .push(BrowserEvent::NavigationBlocked { url: "https://other.example/".into(), frame: false });
        let result = run.start();
        let prompt = run.wait_for_prompt().await;
        run.answer_prompt(&prompt, is_allowed);
        assert_eq!(result.await.unwrap().reason, reason);
        assert_eq!(run.list_received(), Vec::from_iter(is_allowed.then_some("Open https://other.example/")));
    }
}

#[tokio::test]
async fn journals_a_closed_tab() {
    let mut run = create_run(PAY, |_| {}).await;
    let mut session = Session::new(run.context.clone(), "client");
    session.close_tab(1).await.unwrap();
    session.close().await;
    let note =
        run.wait_for_event(|event| if let EventKind::Note { text, .. } = event { Some(text) } else { None }).await;
    assert_eq!(note, "Closing tab 1.");
}

#[tokio::test]
async fn stopped_session_still_applies_page_commands() {
    let mut run = create_run(PAY, |options| options.record = true).await;
    let _session = Session::new(run.context.clone(), "client");
    run.handle.controller.send(Command::Stop);
    run.handle.controller.send(Command::Record { on: false });
    let recording_off = run.wait_for_event(|event| (event == EventKind::Recording { on: false }).then_some(()));
    tokio::time::timeout(std::time::Duration::from_secs(60), recording_off).await.expect("the command was dropped");
}
