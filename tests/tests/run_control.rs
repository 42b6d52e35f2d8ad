//! Pausing, stepping, overriding and manual control, through the commands that the window sends.

use pilothouse_agent::{AccessKind, SiteMode, SiteModes, replay_decision};
use pilothouse_core::{
    Breakpoints, Command, ControlAvailability, DecisionInput, EventKind, Frame, NextStep, NoteKind, Point, PromptKind,
    Reason, Status, UserInputEvent,
};
use pilothouse_decider::DeciderOptions;
use pilothouse_tests::{RunDriver, assert_no_leaks, await_with_timeout};
use tokio::sync::mpsc;

const BUTTON_PAGE: &str = r#"page = '''<body onclick="hit(event.target.textContent);this.append(' '+event.target.textContent+'!')">
    <button>Port</button><button>Starboard</button><button>Delete logbook</button>'''"#;

fn build_exact_case() -> String {
    format!(
        "{BUTTON_PAGE}\nsteps = [{{do='click', name='Port'}}, {{do='click', name='Starboard'}}, {{do='click', name='Port'}}]"
    )
}

fn build_scripted_case() -> String {
    format!(
        "{BUTTON_PAGE}\ngoal = 'Turn left'\ndecisions = [{{op='CLICK', target='Port', hit='Port'}}]\nassertions = [{{textContains='Port!'}}]"
    )
}

/// Overrides the decision at `step` with the click target whose label contains `name`.
fn choose_click_target(run: &RunDriver, step: u32, name: &str) {
    let decision = run.events.iter().rev().find_map(|event| match &event.kind {
        EventKind::Decided { decision, .. } => Some(decision),
        _ => None,
    });
    let question = decision.unwrap().questions.iter().find(|question| question.id == "click_target").unwrap();
    let option = question.options.iter().find(|option| option.label.contains(name)).unwrap();
    run.send(Command::Choose { step, question: question.id.clone(), option: option.name.clone() });
}

#[tokio::test]
async fn paused_step_is_observable_before_execution() {
    let mut run =
        RunDriver::start(&build_exact_case(), |options| (options.paused, options.has_live_view) = (true, true));
    assert_eq!(run.wait_for_held_action().await, (1, r#"Click button "Port""#.into()));
    assert!(run.server.hits().is_empty() && run.has_event(|kind| matches!(kind, EventKind::Observed { .. })));

    let port = run.handle.controller.observe().await.unwrap().controls[0].rect;
    let explanation = run.handle.controller.explain_point(Point { x: port.x + 4, y: port.y + 4 }).await.unwrap();
    assert_eq!(explanation.availability, ControlAvailability::Offered);

    run.send(Command::Step);
    assert_eq!(run.wait_for_held_action().await.0, 2);
    assert_eq!(run.server.hits(), ["Port"]);
    run.send(Command::Note { step: 1, text: "Looks right".into() });
    run.send(Command::Resume);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
    assert_eq!(run.server.hits(), ["Port", "Starboard", "Port"]);
    let is_note = |kind: &EventKind| matches!(kind, EventKind::Note { kind: NoteKind::User, .. });
    assert!(run.events.iter().any(|event| event.step == 1 && is_note(&event.kind)));
    assert!(run.has_event(
        |kind| matches!(kind, EventKind::ActionFinished { changes, .. } if changes.iter().any(|change| change.text.contains("Starboard!")))
    ));
}

#[tokio::test]
async fn slow_motion_delays_actions_and_can_be_paused() {
    const SLOW_MS: u32 = 200;
    let mut run = RunDriver::start(&build_exact_case(), |options| options.slow_ms = SLOW_MS);
    let step_start_ms = run.wait_for_event_kind(|kind| matches!(kind, EventKind::StepStarted { .. })).await;
    let action_start_ms = run.wait_for_event_kind(|kind| matches!(kind, EventKind::ActionStarted { .. })).await;
    assert!(action_start_ms - step_start_ms >= SLOW_MS);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);

    let mut run = RunDriver::start(&build_exact_case(), |options| options.slow_ms = u32::MAX);
    run.wait_for_event(|event| (event.step == 1).then_some(())).await;
    run.send(Command::Pause);
    assert_eq!(run.wait_for_held_action().await.0, 1);
    assert!(run.server.hits().is_empty());
    run.send(Command::SlowMotion { ms: 0 });
    run.send(Command::Resume);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
}

#[tokio::test]
async fn each_breakpoint_kind_pauses_at_expected_step() {
    let check = async |breakpoints: Breakpoints, case: String, step: u32| {
        let mut run = RunDriver::start(&case, |options| options.breakpoints = breakpoints);
        assert_eq!(run.wait_for_held_action().await.0, step);
        run.send(Command::Stop);
        assert_eq!(run.wait_for_result().await.status, Status::Aborted);
        assert_eq!(run.server.hits().len() as u32, step - 1);
    };
    let no_breakpoints = Breakpoints::default;
    check(Breakpoints { steps: vec![2], ..no_breakpoints() }, build_exact_case(), 2).await;
    check(Breakpoints { task_steps: vec![2], ..no_breakpoints() }, build_exact_case(), 3).await;
    check(Breakpoints { operations: vec!["click".into()], ..no_breakpoints() }, build_exact_case(), 1).await;
    check(Breakpoints { url_substrings: vec!["127.0".into()], ..no_breakpoints() }, build_exact_case(), 1).await;
    check(
        Breakpoints { min_probability: Some(0.98), ..no_breakpoints() },
        build_scripted_case() + "\nfault = 'rounded'",
        1,
    )
    .await;
    check(Breakpoints { min_margin: Some(0.1), ..no_breakpoints() }, build_scripted_case() + "\nfault = 'uniform'", 1)
        .await;
}

#[tokio::test]
async fn override_sends_no_request_and_passes_through_gate() {
    let mut run = RunDriver::start(&build_scripted_case(), |options| options.paused = true);
    let (step, _) = run.wait_for_held_action().await;
    choose_click_target(&run, step, "Starboard");
    let (step, _) = run.wait_for_held_action().await;
    assert_eq!(
        (run.server.hits(), run.server.request_log().decision_requests.len()),
        (vec!["Starboard".to_owned()], 2)
    );
    assert!(run.has_event(|kind| matches!(kind, EventKind::Overridden { .. })));

    choose_click_target(&run, step, "Delete");
    let (id, request) = run.wait_for_approval_request().await;
    assert!(request.caption.contains("Delete logbook"));
    run.answer_prompt(id, false, None);
    assert_eq!(run.wait_for_result().await.status, Status::NeedsConfirmation);
    assert_eq!(run.server.hits(), ["Starboard"]);
}

#[tokio::test]
async fn new_goal_invalidates_held_decision() {
    let mut run = RunDriver::start(&format!("{BUTTON_PAGE}\ngoal = 'Click Port'"), |options| options.paused = true);
    assert!(run.wait_for_held_action().await.1.contains("Port"));
    run.send(Command::Instruct { goal: Some("Click Starboard".into()), instruction: None });
    assert!(run.wait_for_held_action().await.1.contains("Starboard"));
    run.send(Command::Resume);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
    assert_eq!(run.server.hits(), ["Starboard"]);
}

#[tokio::test]
async fn user_signs_in_during_manual_control() {
    let case = r#"
        page = '''<input type=password id=p aria-label=Password style="position:fixed;left:0;top:0;width:200px;height:40px">
            <button style="margin-top:80px" onclick="hit(p.value)">Next</button>'''
        steps = [{do="wait", person="Enter the password"}, {do="click", name="Next"}]
    "#;
    let mut run = RunDriver::start(case, |options| options.keep_frames = true);
    assert_eq!(run.wait_for_prompt().await.kind, PromptKind::ManualControl { reason: "Enter the password".into() });
    let at = Point { x: 50, y: 20 };
    let paste = |text: &str| UserInputEvent::Paste { text: text.into() };
    run.send(Command::Input { input: paste("before the take-over") });
    run.send(Command::TakeOver);
    for input in [UserInputEvent::Down { at, clicks: 1 }, UserInputEvent::Up { at, clicks: 1 }, paste("by-my-own-hand")]
    {
        run.send(Command::Input { input });
    }
    run.send(Command::HandBack);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
    assert_eq!(run.server.hits(), ["by-my-own-hand"]);
    assert!(
        run.has_event(|kind| matches!(kind, EventKind::UserAction { caption, .. } if caption.contains("‹secret:")))
    );
    assert_no_leaks("by-my-own-hand", run.runs_directory.path(), "");
}

#[tokio::test]
async fn recording_starts_mid_run() {
    let mut run = RunDriver::start(&build_exact_case(), |options| options.paused = true);
    run.wait_for_held_action().await;
    let frames = run.handle.run_directory.join("frames.bin");
    assert!(!frames.exists());
    run.send(Command::Record { on: true });
    await_with_timeout("a frame", run.handle.frames.changed()).await.unwrap();
    assert!(frames.exists());
    run.send(Command::Record { on: false });
    run.wait_for_event_kind(|kind| *kind == EventKind::Recording { on: false }).await;
    run.send(Command::Resume);
    assert_eq!(run.wait_for_result().await.status, Status::Complete);
}

#[tokio::test]
async fn dropped_host_reply_denies_access() {
    let (host, mut requests) = mpsc::channel(1);
    let mut run = RunDriver::start(&build_exact_case(), |options| options.host = Some(host));
    // Allow the navigation to the start URL and one click.
    let mut remaining_actions = 2;
    while let Some(access) = await_with_timeout("an access request", requests.recv()).await
        && (access.kind == AccessKind::Read || remaining_actions > 0)
    {
        remaining_actions -= u32::from(access.kind == AccessKind::Act);
        access.reply.send(true).unwrap();
    }
    assert_eq!(run.wait_for_result().await.reason, Some(Reason::SitePolicy));
    assert_eq!(run.server.hits(), ["Port"]);
}

#[tokio::test]
async fn replays_decision_without_browser() {
    let mut hosted_options = DeciderOptions::default();
    let mut run = RunDriver::start(&build_scripted_case(), |options| hosted_options = options.decider.clone());
    run.wait_for_result().await;
    let mut input = DecisionInput { goal: "Click Starboard".into(), ..DecisionInput::default() };
    for event in &run.events {
        if let EventKind::Observed { observation, .. } = &event.kind {
            input.observation = *observation.clone();
        }
    }
    let decision = replay_decision(input.clone(), &DeciderOptions::default(), &SiteModes::new()).await.unwrap();
    let NextStep::Act { action } = &decision.next_step else { panic!("{:?}", decision.next_step) };
    assert_eq!(input.observation.get_control(*action.target().unwrap()).unwrap().name, "Starboard");

    let site_modes = SiteModes::from([("127.0.0.1".to_owned(), SiteMode::Off)]);
    assert_eq!(
        replay_decision(input, &hosted_options, &site_modes).await.unwrap_err().reason,
        Some(Reason::SitePolicy)
    );
}

#[tokio::test]
async fn live_view_downscales_while_scrolling_and_recovers() {
    // Each animation frame blocks the page for 60 ms, so captured frames are late on any machine.
    let page = r#"page = '''<button>Port</button><script>
        for (let row = 0; row < 400; row++) document.body.appendChild(document.createElement('p')).append('Row ' + row);
        let frames = 0;
        (function draw() {
            for (const end = Date.now() + 60; Date.now() < end; );
            scrollTo(0, (++frames * 7) % 5000);
            if (frames % 40) requestAnimationFrame(draw);
            else setTimeout(draw, 1000);
        })()</script>'''
        steps = [{do='click', name='Port'}]"#;
    let mut run = RunDriver::start(page, |options| (options.paused, options.has_live_view) = (true, true));
    for width in [640, 1280] {
        let has_width = |frame: &Frame| image::load_from_memory(&frame.jpeg).unwrap().width() == width;
        assert_eq!(run.wait_for_frame(has_width).await.viewport_width, 1280);
    }
    run.send(Command::Stop);
    assert_eq!(run.wait_for_result().await.status, Status::Aborted);
}
