//! The interface of a chat API, and its provider-independent request and reply.

use std::fmt::Debug;
use std::time::Duration;

use serde_json::Value;

use crate::providers::endpoint::Protocol;

pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// The output limit of a hosted model, which includes its reasoning.
pub const HOSTED_MAX_OUTPUT_TOKENS: usize = 16_000;
/// Many other servers reject a higher limit, or subtract it from a small context window.
pub const COMPATIBLE_MAX_OUTPUT_TOKENS: usize = 4000;

pub trait ChatApi: Protocol + Debug + Send {
    /// The optional parameters that are sent until the server rejects them.
    fn list_parameters(&self) -> &'static [Parameter];

    fn get_max_output_tokens(&self) -> usize {
        HOSTED_MAX_OUTPUT_TOKENS
    }

    fn build_body(&self, request: &ChatRequest, settings: &RequestSettings) -> Value;

    /// Moves the log probabilities out of `reply`, since they are too large for the journal.
    fn parse_reply(&self, reply: &mut Value, settings: &RequestSettings) -> Completion;

    /// The name of the model to use, from the server's `listing` of its models.
    fn choose_model(&self, _listing: &Value) -> Option<String> {
        None
    }
}

pub struct ChatRequest<'a> {
    /// The part that is the same in every request of its kind. It is first, for prompt caching.
    pub system: &'a str,
    pub user: &'a str,
    pub schema_name: &'a str,
    pub schema: &'a Value,
    pub needs_logprobs: bool,
}

pub struct RequestSettings<'a> {
    pub model: &'a str,
    pub parameters: Vec<Parameter>,
    pub max_output_tokens: usize,
}

impl RequestSettings<'_> {
    pub fn has(&self, parameter: Parameter) -> bool {
        self.parameters.contains(&parameter)
    }
}

/// A request parameter that only some models accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Logprobs,
    /// Temperature 0, so that a measured choice is the most probable one.
    Temperature,
    /// No reasoning, or the least that the API has.
    ReasoningEffort,
    /// The opt-out from the provider's request log.
    Store,
    /// The API's usual name for the output limit. Without it, the other name is sent.
    TokenLimitName,
    Schema,
    /// Any JSON object. It is sent in place of a rejected `Schema`.
    JsonMode,
}

impl Parameter {
    /// Whether the lower-case error `message` names this parameter.
    pub fn is_named_in(self, message: &str) -> bool {
        let keywords: &[&str] = match self {
            Self::Logprobs => &["logprob"],
            Self::Temperature => &["temperature"],
            Self::ReasoningEffort => &["reasoning", "effort", "think"],
            Self::Store => &["store"],
            Self::TokenLimitName => &["max_tokens", "max_completion_tokens"],
            Self::Schema | Self::JsonMode => &["format", "schema", "json", "structured output"],
        };
        keywords.iter().any(|keyword| message.contains(keyword))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    Finished,
    OutputLimit,
    ContextFull,
    Refused,
}

pub struct Completion {
    pub text: String,
    pub stop_reason: StopReason,
    /// Empty if the reply has no log probabilities.
    pub tokens: Vec<OutputToken>,
}

#[derive(Clone, Debug)]
pub struct TokenLogprob {
    pub text: String,
    pub logprob: f64,
}

#[derive(Clone, Debug)]
pub struct OutputToken {
    pub sampled: TokenLogprob,
    /// The most probable tokens at this position. They need not include `sampled`.
    pub top: Vec<TokenLogprob>,
}

impl TokenLogprob {
    /// Gemini omits a log probability of 0.
    pub fn parse(value: &Value, logprob_key: &str) -> Self {
        let logprob = value[logprob_key].as_f64().unwrap_or(0.0).min(0.0);
        Self { text: value["token"].as_str().unwrap_or_default().to_owned(), logprob }
    }
}

/// The items of `value`, or none if it is not an array.
pub fn get_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Replaces the value at the JSON `pointer` with null, and returns it.
pub fn take_value(value: &mut Value, pointer: &str) -> Value {
    value.pointer_mut(pointer).map_or_default(Value::take)
}

/// Parses the list of tokens that OpenAI and Ollama share.
pub fn parse_output_tokens(tokens: &Value) -> Vec<OutputToken> {
    let parse_logprob = |value: &Value| TokenLogprob::parse(value, "logprob");
    let parse_token = |token: &Value| {
        let top = get_items(&token["top_logprobs"]).iter().map(parse_logprob).collect();
        token["logprob"].is_number().then(|| OutputToken { sampled: parse_logprob(token), top })
    };
    get_items(tokens).iter().map(parse_token).collect::<Option<_>>().unwrap_or_default()
}
