//! The interface that each kind of decider implements.

use async_trait::async_trait;
use pilothouse_core::{Decision, DecisionInput, NextStep};
use pilothouse_privacy::{Redacted, SecretString};
use serde_json::Value;

use crate::question::{Answer, NEUTRAL_PROBABILITY, Question, Topic};
use crate::{CallLog, DecideError, SizeLimit, TextModel};

/// Receives the downloaded and the total byte count of a model download.
pub type ProgressCallback<'a> = dyn Fn(u64, u64) + Send + Sync + 'a;

/// Chooses the next step toward a goal.
#[async_trait]
pub trait Decider: Send + Sync {
    /// The name in the journal and in messages. It must not contain a key.
    fn name(&self) -> &str;

    /// Who is sent page text, or `None` if it never leaves this process. The site policy applies to any recipient.
    fn recipient(&self) -> Option<String>;

    /// Chooses the next step for `input`. `hint` is the text model's advice after a failed or stalled step.
    ///
    /// Call `call_log.check_budget()` before each model call and record the call there, even if it fails.
    /// Dropping the future must cancel the call.
    async fn decide(
        &self,
        input: &Redacted<DecisionInput>,
        hint: Option<&str>,
        call_log: &mut CallLog,
    ) -> Result<Decision, DecideError>;

    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// The API keys in use, which the run's redactor must know.
    fn keys(&self) -> Vec<SecretString> {
        Vec::new()
    }

    /// Opens connections or downloads a model before the first decision.
    async fn preload(&self, _progress: &ProgressCallback<'_>) {}

    /// Validates the URL and the key with a minimal request. By default, it asks a `QuestionAnswerer` one question.
    async fn test_connection(&self, call_log: &mut CallLog) -> Result<(), DecideError> {
        let Some(answerer) = self.as_question_answerer() else { return Ok(()) };
        let question = Question::new_yes_or_no("probe", Topic::Extraction, "", "Is this a greeting?");
        answerer.answer_questions(&"Hello".into(), vec![question], call_log).await.map(drop)
    }

    /// `Some` if the decider's own model can write text. It is used unless the user names a text model.
    fn build_text_model(&self) -> Option<TextModel> {
        None
    }

    /// `Some` if the decider answers arbitrary typed questions. Extraction uses them to verify facts and claims.
    fn as_question_answerer(&self) -> Option<&dyn QuestionAnswerer> {
        None
    }

    /// The cosine similarity between the embeddings of `query` and of each of `texts`, or `None` without a model.
    fn get_similarities(&self, _query: &str, _texts: &[&str]) -> Option<Vec<f32>> {
        None
    }
}

/// A model that answers multiple-choice and yes-or-no questions.
#[async_trait]
pub trait QuestionAnswerer: Send + Sync {
    /// The maximum number of options in one question. It is at least 16.
    fn max_option_count(&self) -> usize;

    /// The scale for the variable parts of a request. See `retry_smaller`.
    fn size_limit(&self) -> SizeLimit {
        SizeLimit::default()
    }

    /// Whether the same model writes a field's text, so that it need not be offered every span of the goal.
    fn writes_text(&self) -> bool {
        false
    }

    /// Returns one answer for each of `questions` about `state`, in the same order.
    async fn answer_questions(
        &self,
        state: &Value,
        questions: Vec<Question>,
        call_log: &mut CallLog,
    ) -> Result<Vec<Answer>, DecideError>;
}

/// The differences between deciders that callers must handle. The default has every flag off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// A step with a confidence below `MIN_CONFIDENCE` may run: the decider tries candidates in turn, such as one
    /// tab of three, and returns `Blocked` by itself when none matches.
    pub explores: bool,
    /// The decider can find the page that answers a question. Otherwise, extraction follows links by their names.
    pub navigates: bool,
}

/// A decision with no questions and no risk estimates.
pub fn build_empty_decision(next_step: NextStep, confidence: f64) -> Decision {
    Decision {
        next_step,
        confidence,
        questions: Vec::new(),
        fills: Vec::new(),
        irreversible: NEUTRAL_PROBABILITY,
        sign_in_wall: NEUTRAL_PROBABILITY,
        bot_wall: NEUTRAL_PROBABILITY,
        checklist: Vec::new(),
        notes: Vec::new(),
        decider_state: None,
        decider: None,
        escalation_cause: None,
        model_calls: Vec::new(),
    }
}
