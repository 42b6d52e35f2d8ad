//! The Gemini API's `generateContent`. Only some of its models have log probabilities.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::{
    self, ChatApi, ChatRequest, Completion, OutputToken, Parameter, RequestSettings, StopReason, TokenLogprob,
};
use crate::providers::endpoint::Protocol;

const TOP_LOGPROB_COUNT: usize = 5;

#[derive(Debug)]
pub struct Gemini;

impl Protocol for Gemini {
    fn get_timeout(&self) -> Duration {
        api::REQUEST_TIMEOUT
    }

    /// Thinking is billed as output, and is not in `candidatesTokenCount`.
    fn parse_usage(&self, reply: &Value) -> Option<(u64, u64)> {
        let get_count = |key: &str| reply["usageMetadata"][key].as_u64();
        let output_counts = ["candidatesTokenCount", "thoughtsTokenCount"].into_iter().filter_map(get_count);
        Some((get_count("promptTokenCount")?, output_counts.fold(0, u64::saturating_add)))
    }

    fn get_key_header(&self) -> Option<&'static str> {
        Some("x-goog-api-key")
    }
}

impl ChatApi for Gemini {
    fn list_parameters(&self) -> &'static [Parameter] {
        &[Parameter::Logprobs, Parameter::ReasoningEffort, Parameter::Schema, Parameter::JsonMode]
    }

    fn build_body(&self, request: &ChatRequest, settings: &RequestSettings) -> Value {
        let mut config = json!({"maxOutputTokens": settings.max_output_tokens});
        if settings.has(Parameter::JsonMode) {
            config["responseMimeType"] = "application/json".into();
        }
        if settings.has(Parameter::Schema) {
            config["responseJsonSchema"] = request.schema.clone();
        }
        if settings.has(Parameter::Logprobs) {
            config["responseLogprobs"] = true.into();
            config["logprobs"] = TOP_LOGPROB_COUNT.into();
        }
        if settings.has(Parameter::ReasoningEffort) {
            config["thinkingConfig"] = json!({"thinkingLevel": "LOW"});
        }
        json!({
            "systemInstruction": {"parts": [{"text": request.system}]},
            "contents": [{"role": "user", "parts": [{"text": request.user}]}],
            "generationConfig": config,
        })
    }

    fn parse_reply(&self, reply: &mut Value, _settings: &RequestSettings) -> Completion {
        let logprobs = api::take_value(reply, "/candidates/0/logprobsResult");
        let parse_logprob = |value: &Value| TokenLogprob::parse(value, "logProbability");
        let parse_token = |(index, sampled): (usize, &Value)| OutputToken {
            sampled: parse_logprob(sampled),
            top: api::get_items(&logprobs["topCandidates"][index]["candidates"]).iter().map(parse_logprob).collect(),
        };
        let tokens = api::get_items(&logprobs["chosenCandidates"]).iter().enumerate().map(parse_token).collect();
        let candidate = &reply["candidates"][0];
        let stop_reason = match candidate["finishReason"].as_str() {
            _ if reply["promptFeedback"]["blockReason"].is_string() => StopReason::Refused,
            Some("STOP" | "MALFORMED_RESPONSE") | None => StopReason::Finished,
            Some("MAX_TOKENS") => StopReason::OutputLimit,
            Some(_) => StopReason::Refused,
        };
        let parts = api::get_items(&candidate["content"]["parts"]).iter().filter(|part| part["thought"] != true);
        Completion { text: parts.filter_map(|part| part["text"].as_str()).collect(), stop_reason, tokens }
    }
}
