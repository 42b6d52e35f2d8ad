//! What a driver passes to the gate, and what it gets back.

use pilothouse_core::{Action, ActionError, ActionResult, Control, DeliveryStatus, LineChange, RequestSummary};

use super::build_empty_action_result;
use crate::RunError;

const MAX_STALE_RETRIES: u32 = 5;

/// Who chose an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ActionSource {
    /// An exact step of a task that a user wrote.
    Task,
    Decider,
    /// A user who overrode the decider.
    User,
    /// An MCP client, directly or through an exact step of a task that it sent. It cannot authorize an action.
    Client,
    /// Nobody: the page sent a request on its own.
    Page,
}

/// An action that is bound to the page that it was chosen on. It is not `Clone`, since executing it consumes it.
pub(crate) struct ActionRequest {
    pub action: Action<Control>,
    pub source: ActionSource,
    /// Its task step has `confirm: true`.
    pub is_confirmed: bool,
    /// It opens the start URL of a task that a user wrote, which is trusted.
    pub is_start_url: bool,
    pub is_predicted_irreversible: bool,
    /// The decider's confidence is sufficient for a harmless action, but not for a sensitive one.
    pub is_low_confidence: bool,
    /// The caption of the decider's second choice.
    pub next_best: Option<String>,
    /// The writes that another decider has already sent for this change.
    pub forbidden_requests: Vec<RequestSummary>,
}

impl ActionRequest {
    pub fn new(action: Action<Control>, source: ActionSource, is_confirmed: bool) -> Self {
        Self {
            action,
            source,
            is_confirmed,
            is_start_url: false,
            is_predicted_irreversible: false,
            is_low_confidence: false,
            next_best: None,
            forbidden_requests: Vec::new(),
        }
    }

    /// The same request, to be assessed again before it has been sent.
    pub(super) fn renew(&self) -> Self {
        Self {
            action: self.action.clone(),
            next_best: self.next_best.clone(),
            forbidden_requests: self.forbidden_requests.clone(),
            ..*self
        }
    }
}

#[derive(Debug)]
pub(crate) enum ActionOutcome {
    /// `result` says whether the action was delivered and whether it succeeded.
    Attempted { result: ActionResult, changes: Vec<LineChange>, is_sensitive: bool },
    /// The page changed after the action was chosen or approved, and nothing was sent.
    Stale(ActionError),
    /// A user denied the action and gave an instruction.
    Denied { instruction: String },
}

impl ActionOutcome {
    /// The outcome of an action that was never sent.
    pub(super) fn rejected(error: ActionError) -> Self {
        let result = ActionResult { error: Some(error), ..build_empty_action_result(DeliveryStatus::NotSent) };
        Self::Attempted { result, changes: Vec::new(), is_sensitive: false }
    }
}

/// Counts consecutive `ActionOutcome::Stale` outcomes.
#[derive(Default)]
pub(crate) struct StaleRetryCounter(u32);

impl StaleRetryCounter {
    /// Returns `error` after `MAX_STALE_RETRIES`.
    pub fn record_retry(&mut self, error: ActionError) -> Result<(), RunError> {
        self.0 += 1;
        if self.0 > MAX_STALE_RETRIES { Err(error.into()) } else { Ok(()) }
    }
}
