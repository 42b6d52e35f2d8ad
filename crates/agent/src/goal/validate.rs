//! The checks on a decider's decision that precede the gate.

use pilothouse_core::{Action, Decision, Key, MIN_CONFIDENCE, NextStep, Observation, Reason};
use pilothouse_decider::is_secret_search;

use super::state::GoalState;
use crate::RunError;

impl GoalState<'_> {
    /// Rejects a decision that has low confidence, or that uses a control, URL, file or key that it was not offered.
    pub fn validate_decision(&self, decision: &Decision, observation: &Observation) -> Result<(), RunError> {
        let (run, input) = (self.context.run, self.input());
        // An exploring decider may try one of several tabs, unless a fallback can choose. It reports `Blocked` itself
        // when none fits, and its `Done` is checked against the evidence.
        let is_guess_allowed = run.decisions.get_capabilities(self.escalation.get_cause().is_some()).explores
            && !(self.can_escalate() && matches!(decision.next_step, NextStep::Act { .. }));
        if decision.confidence < MIN_CONFIDENCE && !is_guess_allowed {
            let (step, confidence) = (self.describe_step(&decision.next_step, observation), decision.confidence);
            let message = format!("The decider is unsure. Its best pick has only {confidence:.2}: {step}.");
            return Err(RunError::new(Reason::LowConfidence, message));
        }
        let NextStep::Act { action } = &decision.next_step else { return Ok(()) };
        // The decider was given the task's values after redaction.
        let is_offered = |chosen: &String, value: &String| *run.options.redactor.redact(value.clone()) == *chosen;
        let not_offered = match self.bind_action(action, observation)? {
            Action::Click { target } | Action::DoubleClick { target } | Action::RightClick { target }
                if !input.may_click(&target) =>
            {
                let message = format!("{} is not among the names that may be clicked.", target.label());
                return Err(RunError::new(Reason::TargetNotFound, message));
            }
            Action::Type { target, value } if is_secret_search(input, &target, &value) => {
                let message = format!("{} is a search box, so no secret is typed into it.", target.label());
                return Err(RunError::new(Reason::InvalidAnswer, message));
            }
            Action::Navigate { url } if !input.urls.iter().any(|offered| is_offered(&url, offered)) => url,
            Action::Press { key } if Key::parse(&key).is_err() => key,
            Action::Upload { target, file } => match input.find_input(&target).and_then(|input| input.text.as_ref()) {
                Some(offered) if file.as_slice().iter().all(|path| is_offered(path, offered)) => return Ok(()),
                _ => file.to_string(),
            },
            _ => return Ok(()),
        };
        Err(RunError::new(Reason::InvalidAnswer, format!("The decider picked {not_offered}, which was not offered.")))
    }
}
