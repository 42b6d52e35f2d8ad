//! A decider's input and output.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Action, Control, ControlId, DeliveryStatus, Input, LineChange, Observation, Reason, Tab, VisitText, is_default,
    is_same_name,
};

/// An answer with a lower probability is treated as a guess.
pub const MIN_CONFIDENCE: f64 = 0.55;

/// Everything that a decider gets, so a decision can be replayed without a browser.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct DecisionInput {
    pub goal: String,
    /// Instructions that a user added during the run, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub instructions: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inputs: Vec<Input>,
    /// The names of the secrets that may be typed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: Vec<String>,
    /// The URLs in the task, which are the only ones that a decider may open.
    #[serde(rename = "addresses", default, skip_serializing_if = "is_default")]
    pub urls: Vec<String>,
    /// When given, only controls with these names may be clicked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub click_names: Vec<String>,
    /// An ISO 8601 date, for resolving relative dates.
    pub today: String,
    /// The latest actions taken for this goal, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Vec<HistoryEntry>,
    /// The writes that the latest actions sent, each with its response status.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sent_writes: Vec<String>,
    /// Why earlier decisions on this page were not run.
    #[serde(rename = "setbacks", default, skip_serializing_if = "is_default")]
    pub feedback: Vec<String>,
    /// The `decider_state` of the last decision whose action was tried.
    #[serde(rename = "memo", default, skip_serializing_if = "is_default")]
    pub decider_state: Option<String>,
    /// Empty unless several tabs are open.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tabs: Vec<Tab>,
    pub observation: Observation,
}

impl DecisionInput {
    pub fn may_click(&self, control: &Control) -> bool {
        self.click_names.is_empty() || self.click_names.iter().any(|name| is_same_name(name, &control.name))
    }

    pub fn find_input(&self, field: &Control) -> Option<&Input> {
        self.inputs.iter().find(|input| input.is_for(field))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct HistoryEntry {
    pub action: Action<Control>,
    pub url: String,
    pub delivery: DeliveryStatus,
    /// Why it failed, or that a user denied it.
    #[serde(rename = "problem", default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes: Vec<LineChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Decision {
    #[serde(rename = "pick")]
    pub next_step: NextStep,
    /// The lowest probability among the answers behind `next_step`.
    pub confidence: f64,
    #[serde(rename = "heads")]
    pub questions: Vec<QuestionResult>,
    /// Other fields of the form that were answered with confidence. They run after `next_step`, with no new request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fills: Vec<Action<ControlId>>,
    /// The decider's estimates, 0.5 when it has none. They can make the gate stricter, but never less strict.
    pub irreversible: f64,
    pub sign_in_wall: f64,
    pub bot_wall: f64,
    /// The goal's steps or requirements.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checklist: Vec<ChecklistItem>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
    /// The decider's own state, passed back in the next `DecisionInput`.
    #[serde(rename = "memo", default, skip_serializing_if = "is_default")]
    pub decider_state: Option<String>,
    /// The name of the decider that made it. Journals of earlier versions lack it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub decider: Option<String>,
    /// Why the fallback decider was asked, if it made this decision.
    #[serde(default, skip_serializing_if = "is_default")]
    pub escalation_cause: Option<String>,
    #[serde(rename = "exchanges")]
    pub model_calls: Vec<ModelCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum NextStep {
    Act {
        action: Action<ControlId>,
    },
    /// The decider reports that the goal is met. `evidence` is its account of every part. Without one the goal is
    /// unverified; with one, the loop still checks what it observed itself.
    Done {
        evidence: Option<String>,
    },
    /// The field needs a value that nobody supplied.
    NeedsText {
        target: ControlId,
    },
    Blocked {
        reason: Reason,
        message: String,
    },
}

/// One question with the probability of each option. A yes-or-no question has the options `yes` and `no`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct QuestionResult {
    pub id: String,
    pub title: String,
    /// The operation that this question serves, if it serves only one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operation: Option<String>,
    /// The decision depends on this answer.
    pub used: bool,
    /// The decider did not answer it, so its probabilities are placeholders.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unscored: bool,
    /// `Some` for a chat model's answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<ProbabilitySource>,
    /// A chat model's explanation, which it gives for the first question of a request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    pub choice: String,
    pub options: Vec<ScoredOption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum ProbabilitySource {
    /// Computed from the log probabilities of the reply's tokens.
    Measured,
    /// Written by the model in its reply.
    Stated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ScoredOption {
    pub name: String,
    pub label: String,
    pub probability: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub control: Option<ControlId>,
    /// What choosing this option instead would do.
    #[serde(rename = "pick", default, skip_serializing_if = "is_default")]
    pub next_step: Option<NextStep>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub explanation: Option<ScoreExplanation>,
}

/// How the built-in decider scored the most probable step that selects an option.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ScoreExplanation {
    /// The rule that proposed the step.
    pub rule: String,
    pub features: Vec<FeatureContribution>,
}

/// It adds `value * weight` to a step's logit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct FeatureContribution {
    pub name: String,
    pub value: f64,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ChecklistItem {
    pub text: String,
    #[serde(rename = "progress")]
    pub status: ChecklistStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum ChecklistStatus {
    Waiting,
    Current,
    Done,
}

/// One request to a model, and its reply, as JSON text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ModelCall {
    pub model: String,
    pub request: String,
    pub reply: String,
    pub ms: f64,
    pub retries: u32,
    pub tokens: Option<u32>,
    pub dollars: Option<f64>,
}
