//! Anthropic's Messages API. It has no log probabilities and no temperature.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::{self, ChatApi, ChatRequest, Completion, Parameter, RequestSettings, StopReason};
use crate::providers::endpoint::Protocol;

#[derive(Debug)]
pub struct Anthropic;

impl Protocol for Anthropic {
    fn get_timeout(&self) -> Duration {
        api::REQUEST_TIMEOUT
    }

    /// `input_tokens` excludes the tokens that were written to or read from the cache.
    fn parse_usage(&self, reply: &Value) -> Option<(u64, u64)> {
        let get_count = |key: &str| reply["usage"][key].as_u64();
        let cached_counts =
            ["cache_creation_input_tokens", "cache_read_input_tokens"].into_iter().filter_map(get_count);
        Some((cached_counts.fold(get_count("input_tokens")?, u64::saturating_add), get_count("output_tokens")?))
    }

    fn get_version_header(&self) -> Option<(&'static str, &'static str)> {
        Some(("anthropic-version", "2026-10-21"))
    }
}

impl ChatApi for Anthropic {
    fn list_parameters(&self) -> &'static [Parameter] {
        &[Parameter::ReasoningEffort, Parameter::Schema]
    }

    fn build_body(&self, request: &ChatRequest, settings: &RequestSettings) -> Value {
        let mut body = json!({
            "model": settings.model,
            "max_tokens": settings.max_output_tokens,
            "system": [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": request.user}],
        });
        if settings.has(Parameter::ReasoningEffort) {
            body["output_config"]["effort"] = "low".into();
        }
        if settings.has(Parameter::Schema) {
            body["output_config"]["format"] = json!({"type": "json_schema", "schema": request.schema});
        }
        body
    }

    fn parse_reply(&self, reply: &mut Value, _settings: &RequestSettings) -> Completion {
        let stop_reason = match reply["stop_reason"].as_str() {
            Some("refusal") => StopReason::Refused,
            Some("max_tokens") => StopReason::OutputLimit,
            Some("model_context_window_exceeded") => StopReason::ContextFull,
            _ => StopReason::Finished,
        };
        let text = api::get_items(&reply["content"]).iter().filter_map(|block| block["text"].as_str()).collect();
        Completion { text, stop_reason, tokens: Vec::new() }
    }
}
