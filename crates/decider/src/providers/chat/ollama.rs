//! Ollama's own chat API. Its OpenAI-compatible route cannot turn off the silent truncation of a long prompt.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::{self, ChatApi, ChatRequest, Completion, Parameter, RequestSettings, StopReason};
use crate::providers::endpoint::Protocol;

/// The maximum. Ollama ranks tokens before it applies the schema, so many of them are not options.
const TOP_LOGPROB_COUNT: usize = 20;

#[derive(Debug)]
pub struct Ollama;

impl Protocol for Ollama {
    fn get_timeout(&self) -> Duration {
        api::REQUEST_TIMEOUT
    }

    /// Ollama omits a count of 0, as for a prompt that was cached.
    fn parse_usage(&self, reply: &Value) -> Option<(u64, u64)> {
        Some((reply["prompt_eval_count"].as_u64().unwrap_or(0), reply["eval_count"].as_u64().unwrap_or(0)))
    }
}

impl ChatApi for Ollama {
    fn list_parameters(&self) -> &'static [Parameter] {
        use Parameter::*;
        &[Logprobs, Temperature, ReasoningEffort, Schema, JsonMode]
    }

    fn get_max_output_tokens(&self) -> usize {
        api::COMPATIBLE_MAX_OUTPUT_TOKENS
    }

    fn build_body(&self, request: &ChatRequest, settings: &RequestSettings) -> Value {
        let mut body = json!({
            "model": settings.model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
            "stream": false,
            // Otherwise Ollama drops the start of the prompt, which has the instructions and the goal.
            "truncate": false,
            "shift": false,
            "options": {"num_predict": settings.max_output_tokens},
        });
        if settings.has(Parameter::Schema) {
            body["format"] = request.schema.clone();
        } else if settings.has(Parameter::JsonMode) {
            body["format"] = "json".into();
        }
        if settings.has(Parameter::Logprobs) {
            body["logprobs"] = true.into();
            body["top_logprobs"] = TOP_LOGPROB_COUNT.into();
        }
        if settings.has(Parameter::Temperature) {
            body["options"]["temperature"] = 0.into();
            // The default penalty would turn one answer of "yes" into "no" at the next question.
            body["options"]["repeat_penalty"] = 1.into();
        }
        if settings.has(Parameter::ReasoningEffort) {
            body["think"] = false.into();
        }
        body
    }

    fn parse_reply(&self, reply: &mut Value, settings: &RequestSettings) -> Completion {
        let tokens = api::parse_output_tokens(&api::take_value(reply, "/logprobs"));
        let is_below_limit = reply["eval_count"].as_u64().unwrap_or(0) < settings.max_output_tokens as u64;
        let stop_reason = match reply["done_reason"].as_str() {
            Some("length") if is_below_limit => StopReason::ContextFull,
            Some("length") => StopReason::OutputLimit,
            _ => StopReason::Finished,
        };
        Completion { text: reply["message"]["content"].as_str().unwrap_or_default().to_owned(), stop_reason, tokens }
    }

    /// The listing starts with the newest model. A cloud model is never chosen, since it sends page text elsewhere.
    fn choose_model(&self, listing: &Value) -> Option<String> {
        let is_local_chat_model = |model: &&Value| {
            let description = format!("{} {}", model["name"], model["details"]["family"]);
            model["remote_host"].is_null() && !["embed", "bert", "cloud"].iter().any(|word| description.contains(word))
        };
        Some(api::get_items(&listing["models"]).iter().find(is_local_chat_model)?["name"].as_str()?.to_owned())
    }
}
