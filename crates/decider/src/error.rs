//! Errors from creating a decider and from requesting a decision.

use pilothouse_core::{ModelCall, Reason};

/// An invalid `DeciderOptions` or environment variable. The message states the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(crate) String);

/// `message` never includes a provider's response body, which may echo the request.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct DecideError {
    pub reason: Reason,
    pub message: String,
    /// The calls made before the failure. They count against the budget.
    pub model_calls: Vec<ModelCall>,
    /// The request was too large, and the model's `SizeLimit` is now smaller. See `retry_smaller`.
    pub can_retry_smaller: bool,
}

impl DecideError {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), model_calls: Vec::new(), can_retry_smaller: false }
    }
}
