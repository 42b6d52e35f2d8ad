//! The output of an in-process decider, before `decide_from_prediction` converts it to a `Decision`.

use pilothouse_core::{ChecklistItem, NextStep, ScoreExplanation};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// The possible next steps, whose probabilities sum to 1. The first is chosen.
    pub steps: Vec<PredictedStep>,
    pub checklist: Vec<ChecklistItem>,
    pub notes: Vec<String>,
    pub decider_state: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PredictedStep {
    pub next_step: NextStep,
    pub probability: f64,
    pub explanation: Option<ScoreExplanation>,
}
