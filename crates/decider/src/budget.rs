//! The model calls of one decision, and the budget that limits them.

use pilothouse_core::{Decision, ModelCall, Reason};

use crate::DecideError;

/// The unused part of a run's call and cost limits. The default is unlimited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RemainingBudget {
    pub calls: u32,
    pub dollars: f64,
}

impl Default for RemainingBudget {
    fn default() -> Self {
        Self { calls: u32::MAX, dollars: f64::INFINITY }
    }
}

/// Collects the model calls and notes of one decision.
#[derive(Debug, Default)]
pub struct CallLog {
    budget: RemainingBudget,
    pub model_calls: Vec<ModelCall>,
    pub notes: Vec<String>,
}

impl CallLog {
    pub fn new(budget: RemainingBudget) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Returns `CALL_LIMIT` or `MONEY_LIMIT` if the recorded calls have used up the budget.
    pub fn check_budget(&self) -> Result<(), DecideError> {
        let RemainingBudget { calls, dollars } = self.budget;
        let spent_dollars: f64 = self.model_calls.iter().filter_map(|model_call| model_call.dollars).sum();
        if self.model_calls.len() >= calls as usize {
            let message = format!(
                "Model call limit reached: this decision needs more than the remaining {calls} calls. \
                 Increase --max-model-calls."
            );
            Err(DecideError::new(Reason::CallLimit, message))
        } else if spent_dollars > 0.0 && spent_dollars >= dollars {
            let message = format!(
                "Cost limit reached: this decision used ${spent_dollars:.4} of the remaining ${dollars:.4}. \
                 Increase --max-dollars."
            );
            Err(DecideError::new(Reason::MoneyLimit, message))
        } else {
            Ok(())
        }
    }

    pub(crate) fn replace_last_reply(&mut self, reply: &serde_json::Value) {
        if let Some(model_call) = self.model_calls.last_mut() {
            model_call.reply = reply.to_string();
        }
    }

    /// Moves the recorded calls into `result`, so that the caller counts them. A decision also gets the notes.
    pub fn attach_to_result(mut self, result: Result<Decision, DecideError>) -> Result<Decision, DecideError> {
        match result {
            Ok(mut decision) => {
                self.notes.append(&mut decision.notes);
                Ok(Decision { model_calls: self.model_calls, notes: self.notes, ..decision })
            }
            Err(error) => Err(self.attach_to_error(error)),
        }
    }

    pub fn attach_to_error(self, error: DecideError) -> DecideError {
        DecideError { model_calls: self.model_calls, ..error }
    }
}
