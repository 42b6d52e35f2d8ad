use std::sync::atomic::Ordering;

use pilothouse_core::{Action, Command, Decision, EventKind, Reason, Status};
use pilothouse_journal::{VerifyResult, verify};

use super::fakes::{ScriptedDecider, TestRun, decide_action, decide_click, decide_done};
use crate::SiteMode;

const GOAL: &str = "goal: Open the details";
const DETAILS_CAPTION: &str = "Click button \"Details\"";

async fn create_run(task: &str, decisions: impl IntoIterator<Item = Decision>) -> TestRun {
    TestRun::new(task, ScriptedDecider::new(decisions), |_| {}).await
}

#[tokio::test]
async fn done_is_complete_only_with_evidence() {
    for (evidence, status) in [(Some("The details are open."), Status::Complete), (None, Status::Unverified)] {
        let run = create_run(GOAL, [decide_click(0), decide_done(evidence)]).await;
        assert_eq!(run.run().await.status, status);
        assert_eq!(run.list_received(), [DETAILS_CAPTION]);
    }
}

#[tokio::test]
async fn passing_assertions_end_the_goal_without_another_decision() {
    let run = create_run(&format!("{GOAL}\nassertions: [{{textContains: Details}}]"), [decide_click(0)]).await;
    let result = run.run().await;
    assert_eq!((result.status, result.verified), (Status::Complete, true));
    assert_eq!(run.decider.call_count.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn done_with_failing_assertions_is_retried_twice_then_fails() {
    let run =
        create_run(&format!("{GOAL}\nassertions: [{{textContains: Receipt}}]"), vec![decide_done(Some("Done.")); 3])
            .await;
    assert_eq!(run.run().await.reason, Some(Reason::AssertionFailed));
    assert_eq!(run.decider.call_count.load(Ordering::Relaxed), 3);
}

#[tokio::test]
async fn rejects_decisions_that_are_unsure_or_were_not_offered() {
    for (action, confidence, reason) in [
        (Action::Click { target: 1 }, 0.4, Reason::LowConfidence),
        (Action::Click { target: 7 }, 1.0, Reason::InvalidAnswer),
        (Action::Navigate { url: "https://shop.example/admin".into() }, 1.0, Reason::InvalidAnswer),
        (Action::Upload { target: 0, file: "notes.txt".into() }, 1.0, Reason::InvalidAnswer),
        (Action::Press { key: "Entr".into() }, 1.0, Reason::InvalidAnswer),
    ] {
        let run = create_run(GOAL, vec![decide_action(action.clone(), confidence); 3]).await;
        assert_eq!(run.run().await.reason, Some(reason), "{action:?}");
        assert!(run.list_received().is_empty(), "{action:?}");
    }
}

#[tokio::test]
async fn predicted_irreversibility_makes_an_action_sensitive_but_never_harmless() {
    for (target, irreversible) in [(0, 0.9), (1, 0.0)] {
        let run = create_run(GOAL, [Decision { irreversible, ..decide_click(target) }]).await;
        assert_eq!(run.run().await.reason, Some(Reason::SensitiveAction));
        assert!(run.list_received().is_empty());
    }
}

#[tokio::test]
async fn stops_repeating_an_action_that_changes_nothing() {
    let run = create_run(GOAL, vec![decide_click(0); 9]).await;
    run.page.state.lock().is_responsive = false;
    assert_eq!(run.run().await.reason, Some(Reason::NoProgress));
    assert_eq!(run.list_received().len(), 3);
}

#[tokio::test]
async fn stops_at_the_step_limit() {
    let run =
        TestRun::new(GOAL, ScriptedDecider::new(vec![decide_click(0); 9]), |options| options.budgets.max_steps = 4)
            .await;
    let result = run.run().await;
    assert_eq!((result.reason, result.steps), (Some(Reason::StepLimit), 4));
}

#[tokio::test]
async fn site_policy_applies_to_any_decider_that_declares_a_recipient() {
    for (recipient, reason, call_count) in [(Some("models.example"), Some(Reason::SitePolicy), 0), (None, None, 1)] {
        let decider = ScriptedDecider {
            recipient: recipient.map(str::to_owned),
            ..ScriptedDecider::new([decide_done(Some("Done."))])
        };
        let run =
            TestRun::new(GOAL, decider, |options| options.sites = [("shop.example".into(), SiteMode::Off)].into())
                .await;
        assert_eq!(run.run().await.reason, reason);
        assert_eq!(run.decider.call_count.load(Ordering::Relaxed), call_count);
    }
}

#[tokio::test]
async fn step_command_runs_exactly_one_held_action() {
    let mut run =
        TestRun::new(GOAL, ScriptedDecider::new(vec![decide_click(0); 2]), |options| options.paused = true).await;
    let result = run.start();
    for (expected_count, command) in [(0, Command::Step), (1, Command::Stop)] {
        run.wait_for_event(|event| matches!(event, EventKind::ActionHeld { .. }).then_some(())).await;
        assert_eq!(run.list_received().len(), expected_count);
        run.handle.controller.send(command);
    }
    assert_eq!(result.await.unwrap().status, Status::Aborted);
    assert_eq!(run.list_received(), [DETAILS_CAPTION]);
}

#[tokio::test]
async fn panic_ends_the_run_with_an_error_and_seals_the_journal() {
    // The decider panics at its second call.
    let mut run = create_run(GOAL, [decide_click(0)]).await;
    let result = run.run().await;
    assert_eq!((result.status, result.steps), (Status::Error, 1));
    assert!(result.message.contains("the script has no decision left"), "{}", result.message);
    let finished =
        run.wait_for_event(|event| if let EventKind::Finished { result } = event { Some(*result) } else { None }).await;
    assert_eq!(finished, result);
    assert!(run.handle.events.recv().await.is_none());
    assert!(matches!(verify(&run.handle.run_directory).unwrap(), VerifyResult::Intact { .. }));
}
