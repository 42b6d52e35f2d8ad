//! Tests of `GoalDriver` with a decider that implements only the required methods.

use std::sync::Arc;

use pilothouse_core::{Decision, DecisionInput, NextStep, Reason};
use pilothouse_decider::testing::{build_input, build_redactor, parse_page, redact};
use pilothouse_decider::{
    CallLog, DecideError, Decider, DeciderOptions, Models, RemainingBudget, async_trait, build_empty_decision,
};
use pilothouse_privacy::Redacted;

use crate::GoalDriver;

/// Returns the goal that it receives as the message of a `Blocked` step.
struct EchoDecider;

#[async_trait]
impl Decider for EchoDecider {
    fn name(&self) -> &str {
        "echo"
    }

    fn recipient(&self) -> Option<String> {
        Some("echo.example".into())
    }

    async fn decide(
        &self,
        input: &Redacted<DecisionInput>,
        _hint: Option<&str>,
        _call_log: &mut CallLog,
    ) -> Result<Decision, DecideError> {
        Ok(build_empty_decision(NextStep::Blocked { reason: Reason::NoProgress, message: input.goal.clone() }, 1.0))
    }
}

#[tokio::test]
async fn passes_redacted_action_text_to_decider() {
    let models = Models::new(Arc::new(EchoDecider), &DeciderOptions::default()).unwrap();
    assert_eq!(models.recipients(), ["echo.example"]);
    let redactor = build_redactor();
    redactor.add_secret("code", "x7-rosebud".into(), Vec::new());
    let goal = "Search for x7-rosebud and tell me what it costs";
    let (input, content) = (redactor.redact(build_input(goal, Vec::new())), async { Ok(redact(parse_page("", ""))) });
    let mut driver = GoalDriver::new(goal, None);
    let decision = driver.decide(&models, &redactor, &input, content, RemainingBudget::default()).await.unwrap();
    let message = "Search for ‹secret:code›".into();
    assert_eq!(decision.next_step, NextStep::Blocked { reason: Reason::NoProgress, message });
}
