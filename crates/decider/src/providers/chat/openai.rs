//! OpenAI's Chat Completions API, and the servers that are compatible with it.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::{self, ChatApi, ChatRequest, Completion, Parameter, RequestSettings, StopReason};
use crate::providers::endpoint::Protocol;

/// OpenAI allows 20, but Azure only 5.
const TOP_LOGPROB_COUNT: usize = 5;

#[derive(Debug, PartialEq, Eq)]
pub enum OpenAi {
    Official,
    Compatible,
}

impl Protocol for OpenAi {
    fn get_timeout(&self) -> Duration {
        api::REQUEST_TIMEOUT
    }

    fn parse_usage(&self, reply: &Value) -> Option<(u64, u64)> {
        reply["usage"]["prompt_tokens"].as_u64().zip(reply["usage"]["completion_tokens"].as_u64())
    }
}

impl ChatApi for OpenAi {
    fn list_parameters(&self) -> &'static [Parameter] {
        use Parameter::*;
        match self {
            Self::Official => &[Logprobs, Temperature, ReasoningEffort, Store, TokenLimitName, Schema, JsonMode],
            Self::Compatible => &[Logprobs, Temperature, TokenLimitName, Schema, JsonMode],
        }
    }

    fn get_max_output_tokens(&self) -> usize {
        if *self == Self::Official { api::HOSTED_MAX_OUTPUT_TOKENS } else { api::COMPATIBLE_MAX_OUTPUT_TOKENS }
    }

    fn build_body(&self, request: &ChatRequest, settings: &RequestSettings) -> Value {
        let mut body = json!({
            "model": settings.model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
        });
        // A reasoning model rejects `max_tokens` wherever it is hosted, and many other servers know no other name.
        let uses_new_name = (*self == Self::Official) == settings.has(Parameter::TokenLimitName);
        body[if uses_new_name { "max_completion_tokens" } else { "max_tokens" }] = settings.max_output_tokens.into();
        if settings.has(Parameter::Schema) {
            let schema = json!({"name": request.schema_name, "strict": true, "schema": request.schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        } else if settings.has(Parameter::JsonMode) {
            body["response_format"] = json!({"type": "json_object"});
        }
        if settings.has(Parameter::Logprobs) {
            body["logprobs"] = true.into();
            body["top_logprobs"] = TOP_LOGPROB_COUNT.into();
        }
        if settings.has(Parameter::Temperature) {
            body["temperature"] = 0.into();
        }
        // OpenAI returns log probabilities only with reasoning off.
        if settings.has(Parameter::ReasoningEffort) {
            body["reasoning_effort"] = "none".into();
        }
        if settings.has(Parameter::Store) {
            body["store"] = false.into();
        }
        body
    }

    fn parse_reply(&self, reply: &mut Value, _settings: &RequestSettings) -> Completion {
        let tokens = api::parse_output_tokens(&api::take_value(reply, "/choices/0/logprobs")["content"]);
        let choice = &reply["choices"][0];
        let stop_reason = match choice["finish_reason"].as_str() {
            _ if choice["message"]["refusal"].as_str().is_some_and(|text| !text.is_empty()) => StopReason::Refused,
            Some("content_filter") => StopReason::Refused,
            Some("length") => StopReason::OutputLimit,
            _ => StopReason::Finished,
        };
        Completion { text: choice["message"]["content"].as_str().unwrap_or_default().to_owned(), stop_reason, tokens }
    }

    /// A server with several models gives no reason to prefer one.
    fn choose_model(&self, listing: &Value) -> Option<String> {
        let [model] = api::get_items(&listing["data"]) else { return None };
        Some(model["id"].as_str()?.to_owned())
    }
}
