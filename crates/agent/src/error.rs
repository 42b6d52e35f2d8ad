//! The error that ends a run, or one call of a session.

use pilothouse_browser::BrowserError;
use pilothouse_core::{ActionError, Reason, Status, VisitText};
use pilothouse_decider::DecideError;
use pilothouse_privacy::Redacted;

#[derive(Clone, Debug, PartialEq, VisitText, thiserror::Error)]
#[error("{message}")]
pub struct RunError {
    pub status: Status,
    pub reason: Option<Reason>,
    pub message: String,
}

impl RunError {
    pub(crate) fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { status: get_status(reason), reason: Some(reason), message: message.into() }
    }

    pub(crate) fn unverified(message: impl Into<String>) -> Self {
        Self { status: Status::Unverified, reason: None, message: message.into() }
    }

    /// An error that has no `Reason`, such as a client's invalid request.
    pub(crate) fn failed(message: impl ToString) -> Self {
        Self { status: Status::Error, reason: None, message: message.to_string() }
    }

    /// Passes the user's `instruction` to a client, which decides the next action.
    pub(crate) fn denied_with(instruction: &str) -> Self {
        Self::new(Reason::Denied, format!("A user denied it, and says: {instruction}"))
    }

    pub(crate) fn aborted(message: impl Into<String>) -> Self {
        Self { status: Status::Aborted, reason: None, message: message.into() }
    }
}

fn get_status(reason: Reason) -> Status {
    use Reason::*;
    match reason {
        InvalidAnswer | ProviderError | BrowserNotFound | BrowserLost | PageUnresponsive | PageCrashed
        | NavigationFailed | DownloadFailed | DiskError | OutcomeUnknown => Status::Error,
        SensitiveAction | Denied => Status::NeedsConfirmation,
        SignInWall => Status::NeedsLogin,
        TextRequired | PersonRequired => Status::NeedsInput,
        StepLimit | CallLimit | MoneyLimit | TimeLimit => Status::BudgetExceeded,
        TargetNotFound | AmbiguousTarget | TargetCovered | TargetDisabled | TargetChanged | FocusLost | DialogOpen
        | OptionNotFound | ValueRejected | DomainBlocked | SitePolicy | SecretOrigin | ReadOnly | RuleDenied
        | AssertionFailed | LowConfidence | NoProgress | BotWall | ObservationLimit | NotOnPage => Status::Blocked,
    }
}

impl From<ActionError> for RunError {
    fn from(error: ActionError) -> Self {
        Self::new(error.reason, error.message)
    }
}

impl From<BrowserError> for RunError {
    fn from(error: BrowserError) -> Self {
        Self::new(error.reason(), error.to_string())
    }
}

impl From<Redacted<ActionError>> for RunError {
    fn from(error: Redacted<ActionError>) -> Self {
        error.into_inner().into()
    }
}

impl From<DecideError> for RunError {
    fn from(error: DecideError) -> Self {
        Self::new(error.reason, error.message)
    }
}
