//! The records that a [`RunModel`](super::RunModel) consists of.

use pilothouse_core::{
    Action, ActionResult, ApprovalRequest, AuthorizationSource, Breakpoints, BrowserEvent, Control, LineChange,
    ModelCall, Prompt, PromptKind, PromptOutcome, QuestionResult, RequestSummary, RunResult, SentWrite, Task,
    Timestamp,
};
use serde::Serialize;
use specta::Type;

/// The fields of the `Started` event.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct RunStart {
    pub time: Timestamp,
    pub task: Box<Task>,
    pub decider: String,
    /// Sensitive actions may run without a prompt.
    pub is_authorized: bool,
    pub secret_names: Vec<String>,
    pub is_read_only: bool,
    /// The name of the MCP client that drives the run.
    pub client: Option<String>,
}

/// The values that belong to the run and not to a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct RunState {
    /// Empty until a URL is known.
    pub url: String,
    pub viewport: Viewport,
    /// `Some` while the run is paused.
    pub pause_cause: Option<String>,
    /// The oldest open prompt, with its screenshot. Its `expires_in_ms` counts from when it became the oldest.
    pub prompt: Option<Box<Prompt>>,
    pub breakpoints: Breakpoints,
    pub is_manual_control: bool,
    pub is_recording: bool,
    /// The goal, if a user has replaced it.
    pub edited_goal: Option<String>,
    pub result: Option<Box<RunResult>>,
}

/// In CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

impl Default for Viewport {
    fn default() -> Self {
        Self { width: 1280, height: 800 }
    }
}

/// What is retained of every step. Its observation and decision are in a [`StepDetail`](super::StepDetail).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct StepRecord {
    pub number: u32,
    /// The zero-based index of the task step.
    pub task_step: u32,
    /// The caption of the latest held, prompted or started action. Without one, the title from `StepStarted`, with a
    /// prefix such as `Done: ` if the decision is not an action.
    pub title: String,
    pub started_ms: u32,
    pub url: String,
    pub observe_ms: Option<f64>,
    pub model_ms: Option<f64>,
    /// `Decision::decider`.
    pub decider: Option<String>,
    /// `Decision::escalation_cause`.
    pub escalation_cause: Option<String>,
    /// `Decision::confidence`.
    pub confidence: Option<f64>,
    /// The minimum of each field over the decision's used questions.
    pub min_score: Option<QuestionScore>,
    /// `None` if no decider or model was called.
    pub cost: Option<Cost>,
    /// A user chose another option than the decider did.
    pub is_overridden: bool,
    /// `Some` while the step waits at a breakpoint.
    pub held: Option<HeldAction>,
    pub prompts: Vec<PromptRecord>,
    pub actions: Vec<ActionRecord>,
    pub browser_events: Vec<BrowserEvent>,
    /// The requests that the gate authorized on their own, or blocked.
    pub requests: Vec<RequestRecord>,
    /// The writes that the step's actions caused.
    pub writes: Vec<SentWrite>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct HeldAction {
    /// `None` if the held decision ends the goal.
    pub action: Option<Box<Action<Control>>>,
}

/// An action, paired with its result.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ActionRecord {
    pub step: u32,
    pub started_ms: u32,
    pub action: Box<Action<Control>>,
    pub caption: String,
    /// `None` for a user's action during manual control.
    pub authorized_by: Option<AuthorizationSource>,
    /// The action, or a request that it caused, needed an authorization.
    pub is_sensitive: bool,
    /// The URL of the page that it acted on.
    pub url: String,
    pub amount: Option<String>,
    /// The gate blocked a request that it caused.
    pub has_blocked_request: bool,
    /// `None` while the action runs, if the run was killed during it, and for a user's action.
    pub completion: Option<ActionCompletion>,
}

impl ActionRecord {
    pub fn result(&self) -> Option<&ActionResult> {
        self.completion.as_ref().map(|completion| &completion.result)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ActionCompletion {
    pub at_ms: u32,
    pub result: ActionResult,
    pub changes: Vec<LineChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct RequestRecord {
    pub request: RequestSummary,
    /// The caption of the action that caused it, if it is known.
    pub action_caption: Option<String>,
    pub verdict: RequestVerdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RequestVerdict {
    Authorized { by: AuthorizationSource, amount: Option<String> },
    Blocked { cause: String },
}

/// A prompt, paired with its outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct PromptRecord {
    pub id: u32,
    /// An approval request has no screenshot here.
    pub kind: PromptKind,
    /// `None` while the prompt is open, and if the run was killed during it.
    pub response: Option<PromptResponse>,
}

impl PromptRecord {
    pub fn approval_request(&self) -> Option<&ApprovalRequest> {
        if let PromptKind::Approval { request } = &self.kind { Some(request) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct PromptResponse {
    pub at_ms: u32,
    pub outcome: PromptOutcome,
    /// The account of the user who answered.
    pub by: Option<String>,
}

/// A sum over model calls. A field is `None` if any call did not report it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Type)]
pub struct Cost {
    pub tokens: Option<u32>,
    pub dollars: Option<f64>,
}

impl Cost {
    pub(super) const ZERO: Self = Self { tokens: Some(0), dollars: Some(0.0) };

    pub(super) fn add_call(self, call: &ModelCall) -> Self {
        Self {
            tokens: self.tokens.zip(call.tokens).map(|(sum, tokens)| sum.saturating_add(tokens)),
            dollars: self.dollars.zip(call.dollars).map(|(sum, dollars)| sum + dollars),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Type)]
pub struct QuestionScore {
    pub top_probability: f64,
    /// `top_probability` minus the second highest probability, which is 0 if there is one option.
    pub margin: f64,
}

impl QuestionScore {
    pub(super) fn min(self, other: Self) -> Self {
        Self { top_probability: self.top_probability.min(other.top_probability), margin: self.margin.min(other.margin) }
    }
}

/// Returns `None` if `question` has no options.
pub fn score_question(question: &QuestionResult) -> Option<QuestionScore> {
    let mut probabilities = question.options.iter().filter(|_| !question.is_unscored).map(|option| option.probability);
    let initial = (probabilities.next()?, 0.0_f64);
    let (top, second) = probabilities.fold(initial, |(top, second), next| (top.max(next), second.max(top.min(next))));
    Some(QuestionScore { top_probability: top, margin: top - second })
}
