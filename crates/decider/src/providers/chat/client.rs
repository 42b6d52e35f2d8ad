//! `ChatClient` sends a request to one model, and stops sending each optional parameter that the model rejects.

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::api::{ChatApi, ChatRequest, Completion, Parameter, RequestSettings, StopReason};
use crate::providers::endpoint::Endpoint;
use crate::providers::request_error::{ErrorKind, RequestError};
use crate::{CallLog, DecideError};

/// The output limit is not shrunk below this, which is enough for the answers of a step.
const MIN_OUTPUT_TOKENS: usize = 1000;

#[derive(Debug)]
pub enum ModelChoice {
    Named(String),
    /// The API chooses from the listing at this URL, on first use.
    Listed(Url),
}

#[derive(Debug)]
pub struct ChatClient {
    pub endpoint: Endpoint,
    api: &'static dyn ChatApi,
    model: ModelChoice,
    listed_model: OnceCell<String>,
    /// The optional parameters that the model has not rejected.
    parameters: Mutex<Vec<Parameter>>,
}

impl ChatClient {
    pub fn new(api: &'static dyn ChatApi, endpoint: Endpoint, model: ModelChoice) -> Self {
        let parameters = Mutex::new(api.list_parameters().to_vec());
        Self { endpoint, api, model, listed_model: OnceCell::new(), parameters }
    }

    /// Who is sent page text.
    pub fn describe_recipient(&self) -> String {
        let model = if let ModelChoice::Named(model) = &self.model { model } else { "the model" };
        format!("{model} at {}", self.endpoint.host())
    }

    /// Returns the completion, and the reply without its log probabilities, which is also what `call_log` records.
    pub async fn request_completion(
        &self,
        request: &ChatRequest<'_>,
        call_log: &mut CallLog,
    ) -> Result<(Completion, Value), DecideError> {
        let (model, size_limit) = (self.resolve_model().await?, self.endpoint.size_limit());
        let max_output_tokens = size_limit.scale(self.api.get_max_output_tokens()).max(MIN_OUTPUT_TOKENS);
        let error = loop {
            let mut parameters = self.parameters.lock().clone();
            if !(request.needs_logprobs && parameters.contains(&Parameter::Logprobs)) {
                parameters.retain(|parameter| !matches!(parameter, Parameter::Logprobs | Parameter::Temperature));
            }
            let settings = RequestSettings { model, parameters, max_output_tokens };
            let body = self.api.build_body(request, &settings).to_string();
            match self.endpoint.post_json(self.api, model, body, call_log).await? {
                Ok(mut reply) => {
                    let completion = self.api.parse_reply(&mut reply, &settings);
                    call_log.replace_last_reply(&reply);
                    if completion.stop_reason == StopReason::ContextFull {
                        break RequestError::new_too_large();
                    }
                    return Ok((completion, reply));
                }
                Err(error) => {
                    let ErrorKind::Rejected { message } = &error.kind else { break error };
                    let rejected = settings.parameters.into_iter().find(|parameter| parameter.is_named_in(message));
                    let Some(rejected) = rejected else { break error };
                    self.parameters.lock().retain(|parameter| *parameter != rejected);
                }
            }
        };
        Err(self.endpoint.convert_error(&error, size_limit, call_log))
    }

    async fn resolve_model(&self) -> Result<&str, DecideError> {
        let listing_url = match &self.model {
            ModelChoice::Named(model) => return Ok(model),
            ModelChoice::Listed(url) => url,
        };
        let choose_model = || async {
            let flag = self.endpoint.setting_names.model_flag;
            let add_fix = |error: DecideError| {
                DecideError::new(error.reason, format!("{error} Its list of models was requested, as {flag} is unset."))
            };
            let listing = self.endpoint.get_json(self.api, listing_url).await.map_err(add_fix)?;
            let description = format!("has no default: it lists no chat model, or several. Name one with {flag}");
            self.api.choose_model(&listing).ok_or_else(|| self.endpoint.build_error(&description))
        };
        self.listed_model.get_or_try_init(choose_model).await.map(String::as_str)
    }
}
