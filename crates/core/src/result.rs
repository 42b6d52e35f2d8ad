//! The result of a run.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::VisitText;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Complete,
    DryRun,
    Error,
    NeedsConfirmation,
    NeedsLogin,
    NeedsInput,
    Blocked,
    BudgetExceeded,
    Unverified,
    Aborted,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Complete | Self::DryRun => 0,
            Self::Error => 1,
            Self::NeedsConfirmation => 3,
            Self::NeedsLogin => 4,
            Self::NeedsInput => 5,
            Self::Blocked => 6,
            Self::BudgetExceeded => 7,
            Self::Unverified => 10,
            Self::Aborted => 130,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    InvalidAnswer,
    ProviderError,
    BrowserNotFound,
    BrowserLost,
    PageUnresponsive,
    PageCrashed,
    NavigationFailed,
    DownloadFailed,
    DiskError,
    OutcomeUnknown,
    SensitiveAction,
    Denied,
    SignInWall,
    TextRequired,
    PersonRequired,
    TargetNotFound,
    AmbiguousTarget,
    TargetCovered,
    TargetDisabled,
    /// The control, or the state that was approved, changed after it was read.
    TargetChanged,
    FocusLost,
    DialogOpen,
    OptionNotFound,
    ValueRejected,
    DomainBlocked,
    SitePolicy,
    SecretOrigin,
    ReadOnly,
    RuleDenied,
    AssertionFailed,
    LowConfidence,
    NoProgress,
    BotWall,
    ObservationLimit,
    NotOnPage,
    StepLimit,
    CallLimit,
    MoneyLimit,
    TimeLimit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct RunResult {
    pub status: Status,
    pub reason: Option<Reason>,
    pub message: String,
    /// Complete, with assertions that were given and passed.
    pub verified: bool,
    pub answer: Option<String>,
    #[specta(type = Option<specta_typescript::Unknown>)]
    pub data: Option<serde_json::Value>,
    pub citations: Vec<Citation>,
    pub assertions: Vec<AssertionResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denials: Vec<Denial>,
    pub url: Option<String>,
    /// The run directory.
    pub run: Option<String>,
    /// Actions that reached the page.
    pub steps: u32,
    pub metrics: Metrics,
}

/// An action or a request that a user denied, or whose approval prompt expired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Denial {
    pub action: String,
    pub is_expired: bool,
    pub instruction: Option<String>,
    /// The captions of the actions that followed `instruction`.
    pub ran_instead: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Citation {
    pub url: String,
    pub quote: String,
    /// The URL with a text fragment that highlights the quote.
    pub link: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct AssertionResult {
    pub assertion: crate::Assertion,
    pub passed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Metrics {
    pub total_ms: u32,
    pub model_calls: u32,
    pub cdp_calls: u32,
    pub retries: u32,
    pub stale_decisions: u32,
    /// Null when a provider did not report it.
    pub tokens: Option<u32>,
    pub dollars: Option<f64>,
}
