//! The built-in decider. Rules propose candidates for a parsed goal, and a log-linear model ranks them, in this process
//! and without an API key.

mod categories;
mod context;
mod evaluate;
mod features;
mod grounding;
mod model;
mod page;
mod rules;
mod scorer;
mod state;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use pilothouse_core::{Decision, DecisionInput, FeatureContribution, ScoreExplanation};
pub use pilothouse_decider::BUILT_IN;
use pilothouse_decider::{
    CallLog, Capabilities, DecideError, Decider, PredictedStep, Prediction, ProgressCallback, async_trait,
    decide_from_prediction,
};
use pilothouse_privacy::Redacted;

use crate::context::Candidate;
use crate::evaluate::{RankedSteps, evaluate_rules};
use crate::features::{FITTED_WEIGHTS, Feature, Weights};
use crate::model::EmbeddingModel;
use crate::page::Page;

/// If a match by words reaches this score, embeddings are not computed.
const MIN_LEXICAL_SCORE: f32 = 0.6;
/// The same limit for the logit of an exploration. A link that has the step's words reaches it.
const MIN_LEXICAL_EXPLORATION_LOGIT: f32 = 3.0;

pub struct RuleDecider {
    model: EmbeddingModel,
}

impl RuleDecider {
    /// Reads the embedding model from `PILOTHOUSE_MODEL_DIR`, or else downloads it to the user's cache directory.
    pub fn new() -> Self {
        Self { model: EmbeddingModel::new(None) }
    }

    /// Reads the embedding model from `directory` and never downloads it.
    pub fn with_model_directory(directory: PathBuf) -> Self {
        Self { model: EmbeddingModel::new(Some(directory)) }
    }

    fn predict(&self, input: &DecisionInput) -> Prediction {
        let weights = &*FITTED_WEIGHTS;
        let (ranked, is_lexical) = self.rank_steps(input, weights);
        let RankedSteps { candidates, checklist, warnings: mut notes, saved_state } = ranked;
        notes.extend(self.model.get_load_error().filter(|_| !is_lexical || input.history.is_empty()));
        let probabilities = weights.get_probabilities(candidates.iter().map(|candidate| &candidate.features));
        let mut steps: Vec<PredictedStep> = Vec::new();
        for (Candidate { rule, step, features }, probability) in candidates.into_iter().zip(probabilities) {
            if let Some(same) = steps.iter_mut().find(|existing| existing.next_step == step) {
                same.probability += probability;
                continue;
            }
            let features = features.iter().map(|(feature, value)| FeatureContribution {
                name: feature.to_string(),
                value: value.into(),
                weight: weights.get_weight(feature).into(),
            });
            let explanation = Some(ScoreExplanation { rule: rule.into(), features: features.collect() });
            steps.push(PredictedStep { next_step: step, probability, explanation });
        }
        let decider_state = saved_state.and_then(|state| serde_json::to_string(&state).ok());
        Prediction { steps, checklist, notes, decider_state }
    }

    /// The ranked steps, and whether matching by words was sufficient.
    fn rank_steps(&self, input: &DecisionInput, weights: &Weights) -> (RankedSteps, bool) {
        let page = Page::new(&input.observation, &input.goal);
        let lexical = evaluate_rules(input, &page, None, weights);
        let Candidate { rule, features, .. } = &lexical.candidates[0];
        let match_score = features.get_value(Feature::LabelMatch).or(features.get_value(Feature::FieldMatch));
        let is_sufficient = match match_score {
            Some(score) => score >= MIN_LEXICAL_SCORE,
            None if features.contains(Feature::Explore) => weights.get_logit(features) >= MIN_LEXICAL_EXPLORATION_LOGIT,
            // An option may be a paraphrase of the value.
            None => !["stop", "fill field"].contains(rule),
        };
        let embedder = if is_sufficient { None } else { self.model.get_embedder() };
        (embedder.map_or(lexical, |embedder| evaluate_rules(input, &page, Some(embedder), weights)), is_sufficient)
    }
}

impl Default for RuleDecider {
    fn default() -> Self {
        Self::new()
    }
}

#[async_trait]
impl Decider for RuleDecider {
    fn name(&self) -> &str {
        BUILT_IN
    }

    fn recipient(&self) -> Option<String> {
        None
    }

    async fn decide(
        &self,
        input: &Redacted<DecisionInput>,
        _hint: Option<&str>,
        call_log: &mut CallLog,
    ) -> Result<Decision, DecideError> {
        call_log.check_budget()?;
        self.model.download(|_, _| {}).await;
        Ok(decide_from_prediction(BUILT_IN, input, || self.predict(input), call_log))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { explores: true, navigates: false }
    }

    async fn preload(&self, on_progress: &ProgressCallback<'_>) {
        self.model.download(on_progress).await;
    }

    fn get_similarities(&self, query: &str, texts: &[&str]) -> Option<Vec<f32>> {
        self.model.get_embedder()?.get_similarities(query, texts)
    }
}
