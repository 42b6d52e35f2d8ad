//! The journal's events. `RunModel` in the journal crate folds them for every view of a run.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Action, ActionContext, ActionResult, Base64Image, Breakpoints, BrowserEvent, Citation, Control, Decision,
    DecisionInput, LineChange, ModelCall, NextStep, Observation, RequestSummary, Rule, RunResult, SentWrite, Target,
    Task, Timestamp, VisitText, is_default,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Event {
    /// Milliseconds since the run started. Frames use the same clock.
    pub at_ms: u32,
    /// The step it belongs to, from 1; 0 before the first.
    pub step: u32,
    #[serde(rename = "what")]
    pub kind: EventKind,
}

/// A step is `StepStarted`, usually `Observed`, `Decided` for a goal, then `ActionStarted` and `ActionFinished` if an action ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    Started {
        time: Timestamp,
        task: Box<Task>,
        decider: String,
        /// Sensitive actions may run without asking.
        authorized: bool,
        secrets: Vec<String>,
        /// Every write is blocked.
        #[serde(default, skip_serializing_if = "is_default")]
        read_only: bool,
        /// The name of the MCP client that drives the run.
        #[serde(default, skip_serializing_if = "is_default")]
        client: Option<String>,
    },
    StepStarted {
        /// The zero-based index of the task step.
        task_step: u32,
        title: String,
    },
    Observed {
        observation: Box<Observation>,
        ms: f64,
    },
    Decided {
        /// Its `observation` is empty: it is the one in this step's `Observed`.
        #[serde(rename = "situation")]
        input: Box<DecisionInput>,
        decision: Box<Decision>,
        ms: f64,
    },
    /// Requests that made no decision, such as one whose reply was rejected.
    #[serde(rename = "consulted")]
    ModelCalled {
        purpose: String,
        #[serde(rename = "exchanges")]
        model_calls: Vec<ModelCall>,
    },
    /// Text that an MCP client was given.
    Sent {
        recipient: String,
        text: String,
    },
    /// From here until `Resumed`, each action is held before it runs.
    Paused {
        cause: String,
    },
    /// What runs on Step or Resume. `action` is `None` when the next step would end the goal.
    #[serde(rename = "holding")]
    ActionHeld {
        caption: String,
        action: Option<Box<Action<Control>>>,
    },
    Resumed,
    BreakpointsSet {
        breakpoints: Breakpoints,
    },
    /// A user chose another option than the decider did.
    Overridden {
        #[serde(rename = "pick")]
        next_step: NextStep,
    },
    /// The decider found another control for an exact step whose target was not found.
    #[serde(rename = "healed")]
    StepRepaired {
        #[serde(rename = "was")]
        original: Target,
        #[serde(rename = "now")]
        replacement: Target,
    },
    Instructed {
        goal: Option<String>,
        instruction: Option<String>,
    },
    /// The run waits for a user.
    #[serde(rename = "asked")]
    PromptOpened {
        #[serde(rename = "ask")]
        prompt: Box<Prompt>,
    },
    #[serde(rename = "answered")]
    PromptClosed {
        id: u32,
        outcome: PromptOutcome,
        by: Option<String>,
    },
    /// Written before any input is sent, so a run that crashes here shows what may have happened.
    #[serde(rename = "acting")]
    ActionStarted {
        action: Box<Action<Control>>,
        caption: String,
        #[serde(rename = "allowed_by")]
        authorized_by: AuthorizationSource,
        sensitive: bool,
        /// The amount of money at stake.
        #[serde(default, skip_serializing_if = "is_default")]
        amount: Option<String>,
    },
    #[serde(rename = "acted")]
    ActionFinished {
        #[serde(rename = "receipt")]
        result: ActionResult,
        changes: Vec<LineChange>,
    },
    /// Written before a sensitive request leaves the browser, unless the authorization of its action covers it.
    RequestAuthorized {
        request: RequestSummary,
        #[serde(rename = "allowed_by")]
        authorized_by: AuthorizationSource,
        amount: Option<String>,
    },
    /// The gate aborted a request, which never left the browser.
    RequestBlocked {
        request: RequestSummary,
        cause: String,
    },
    /// A write has its response, or has failed.
    WriteFinished {
        write: SentWrite,
    },
    #[serde(rename = "taken_over")]
    ManualControlStarted,
    /// A user's action during manual control. Text typed in a private field is a secret named after that field.
    #[serde(rename = "person_acted")]
    UserAction {
        action: Box<Action<Control>>,
        caption: String,
    },
    #[serde(rename = "handed_back")]
    ManualControlEnded,
    #[serde(rename = "happened")]
    Browser {
        #[serde(rename = "happening")]
        event: BrowserEvent,
    },
    Note {
        kind: NoteKind,
        text: String,
        citation: Option<Citation>,
    },
    Recording {
        on: bool,
    },
    Finished {
        result: Box<RunResult>,
    },
    /// Frames or text were permanently masked after the run.
    Redacted {
        summary: String,
    },
}

/// What authorized an action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum AuthorizationSource {
    /// The risk rules classified it as harmless.
    Rules,
    Flag,
    StepConfirm,
    UserRule {
        rule: Rule,
    },
    #[serde(rename = "person")]
    User {
        account: String,
        #[serde(rename = "ask")]
        prompt_id: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Info,
    Fact,
    #[serde(rename = "refusal")]
    Rejection,
    Recovery,
    Waited,
    Warning,
    #[serde(rename = "person")]
    User,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Prompt {
    pub id: u32,
    /// Without an answer in this time, the outcome is `Expired`.
    pub expires_in_ms: u32,
    #[serde(rename = "about")]
    pub kind: PromptKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum PromptKind {
    Approval {
        #[serde(rename = "card")]
        request: Box<ApprovalRequest>,
    },
    /// May the run open `url`, which is outside its scope?
    Scope {
        url: String,
    },
    /// May this site's pages be sent to `recipient`?
    Site {
        site: String,
        recipient: String,
        #[serde(rename = "why")]
        explanation: String,
    },
    Value {
        field: String,
        private: bool,
    },
    #[serde(rename = "hand_over")]
    ManualControl {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ApprovalRequest {
    pub caption: String,
    pub action: Action<Control>,
    /// Private values in it are tokens; `token_suffixes` distinguishes them.
    #[serde(rename = "scene")]
    pub context: ActionContext,
    #[serde(rename = "endings")]
    pub token_suffixes: Vec<TokenSuffix>,
    /// The record or the page that is acted on, in the page's words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub object: Option<String>,
    /// The request that waits for the answer. If present, `action` has already been sent to the page.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_request: Option<RequestSummary>,
    /// The rule that `Command::AllowAlways` saves. Absent if no rule can be narrow enough.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<Rule>,
    pub amount: Option<String>,
    #[serde(rename = "why")]
    pub explanation: String,
    pub next_best: Option<String>,
    /// The differences from the previous request, if a page change invalidated it.
    pub changed: Vec<String>,
    /// The target and its surroundings.
    #[serde(rename = "picture")]
    pub screenshot: Option<Base64Image>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct TokenSuffix {
    pub token: String,
    #[serde(rename = "ending")]
    pub suffix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum PromptOutcome {
    Yes,
    No,
    Expired,
    /// The page changed while the prompt was open.
    #[serde(rename = "lapsed")]
    Invalidated,
}
