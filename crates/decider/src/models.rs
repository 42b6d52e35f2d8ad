//! `Models` combines a decider with its optional text model and fallback decider.

use std::sync::Arc;

use pilothouse_core::{Action, Decision, DecisionInput, InputValue, MIN_CONFIDENCE, ModelCall, NextStep};
use pilothouse_privacy::Redacted;
use secrecy::SecretString;

use crate::providers::{self, Environment, TextModel};
use crate::step::text_generation;
use crate::{CallLog, Capabilities, DecideError, Decider, DeciderOptions, RemainingBudget, SetupError, retry_smaller};

/// The models of a run. Clones share their connections.
#[derive(Clone)]
pub struct Models {
    decider: Arc<dyn Decider>,
    text_model: Option<Arc<TextModel>>,
    /// The decider's own model is the text model.
    is_chat_model: bool,
    fallback: Option<Arc<Models>>,
}

impl Models {
    /// Adds the text model of `options` to `decider`. Rejects an invalid URL or a missing key, and sends no request.
    pub fn new(decider: Arc<dyn Decider>, options: &DeciderOptions) -> Result<Self, SetupError> {
        Self::with_environment(decider, options, &providers::read_variable)
    }

    pub(crate) fn with_environment(
        decider: Arc<dyn Decider>,
        options: &DeciderOptions,
        environment: Environment,
    ) -> Result<Self, SetupError> {
        let (named_model, own_model) = (providers::build_text_model(options, environment)?, decider.build_text_model());
        let is_chat_model = named_model.is_none() && own_model.is_some();
        Ok(Self { decider, text_model: named_model.or(own_model).map(Arc::new), is_chat_model, fallback: None })
    }

    pub fn with_fallback(self, fallback: Self) -> Self {
        Self { fallback: Some(Arc::new(fallback)), ..self }
    }

    /// The other methods, apart from `keys`, ignore the fallback, so that nothing is sent to it until it is asked.
    pub fn fallback(&self) -> Option<&Self> {
        self.fallback.as_deref()
    }

    /// These models if they have a text model, or else the fallback's if it has one.
    pub fn find_text_writer(&self) -> Option<&Self> {
        [self].into_iter().chain(self.fallback()).find(|models| models.text_model.is_some())
    }

    pub fn is_chat_model(&self) -> bool {
        self.is_chat_model
    }

    fn get_separate_text_model(&self) -> Option<&TextModel> {
        self.text_model().filter(|_| !self.is_chat_model)
    }

    pub fn decider(&self) -> &dyn Decider {
        &*self.decider
    }

    pub fn text_model(&self) -> Option<&TextModel> {
        self.text_model.as_deref()
    }

    pub fn name(&self) -> &str {
        self.decider.name()
    }

    pub fn capabilities(&self) -> Capabilities {
        self.decider.capabilities()
    }

    /// Who is sent page text. Empty if it never leaves this process.
    pub fn recipients(&self) -> Vec<String> {
        let text_recipient = self.get_separate_text_model().map(|model| model.client.describe_recipient());
        self.decider.recipient().into_iter().chain(text_recipient).collect()
    }

    pub fn keys(&self) -> Vec<SecretString> {
        let text_key = self.get_separate_text_model().and_then(|model| model.client.endpoint.key.clone());
        self.decider.keys().into_iter().chain(text_key).chain(self.fallback().map_or_default(Self::keys)).collect()
    }

    /// Opens connections and loads models before the first decision.
    /// `progress` receives the downloaded and the total byte count of a model download.
    pub async fn preload(&self, progress: impl Fn(u64, u64) + Send + Sync) {
        pilothouse_text::preload();
        let preload_text_model = async {
            if let Some(text_model) = self.get_separate_text_model() {
                text_model.client.endpoint.preconnect().await;
            }
        };
        tokio::join!(self.decider.preload(&progress), preload_text_model);
    }

    /// Validates the URLs and keys with a minimal request to each model. Returns the total latency in milliseconds.
    pub async fn test_connection(&self) -> Result<f64, DecideError> {
        let mut call_log = CallLog::default();
        self.decider.test_connection(&mut call_log).await?;
        if let Some(text_model) = self.get_separate_text_model() {
            text_generation::generate_start_url(text_model, "Read an encyclopedia", &mut call_log).await?;
        }
        Ok(call_log.model_calls.iter().fold(0.0, |total, call| total + call.ms))
    }

    /// Chooses the next step within `budget`. Dropping the future cancels its request.
    pub async fn decide(
        &self,
        input: &Redacted<DecisionInput>,
        budget: RemainingBudget,
    ) -> Result<Decision, DecideError> {
        let mut call_log = CallLog::new(budget);
        let result = self.decide_with_log(input, &mut call_log).await;
        call_log.attach_to_result(result)
    }

    /// Like `decide`, for a caller whose other model calls share the budget in `call_log`.
    pub async fn decide_with_log(
        &self,
        input: &Redacted<DecisionInput>,
        call_log: &mut CallLog,
    ) -> Result<Decision, DecideError> {
        // A chat model reads the feedback itself.
        let hint = match self.get_separate_text_model() {
            Some(model) if !input.feedback.is_empty() => {
                retry_smaller!(text_generation::generate_recovery_hint(model, input, call_log).await)?
            }
            _ => None,
        };
        let mut decision = retry_smaller!(self.decider.decide(input, hint.as_deref(), call_log).await)?;
        if let NextStep::NeedsText { target } = decision.next_step
            && decision.confidence >= MIN_CONFIDENCE
            && let (Some(model), Some(field)) = (&self.text_model, input.observation.get_control(target))
            && let Some(text) =
                retry_smaller!(text_generation::generate_field_text(model, input, field, call_log).await)?
        {
            decision.notes.push(format!("The text model wrote the text for {}.", field.label()));
            decision.next_step = NextStep::Act { action: Action::Type { target, value: InputValue::Text { text } } };
        }
        Ok(decision)
    }

    /// Asks the text model, if there is one, for a public HTTPS URL at which to start `goal`.
    pub async fn propose_start_url(
        &self,
        goal: &Redacted<String>,
    ) -> Result<(Option<String>, Vec<ModelCall>), DecideError> {
        let Some(model) = &self.text_model else { return Ok((None, Vec::new())) };
        let mut call_log = CallLog::default();
        match text_generation::generate_start_url(model, goal, &mut call_log).await {
            Ok(url) => Ok((url, call_log.model_calls)),
            Err(error) => Err(call_log.attach_to_error(error)),
        }
    }
}
