//! Classifies a failed HTTP request by its status and its error message. The message itself is never shown or stored,
//! because it may echo the request.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

/// Keys whose values quote the request.
const ECHO_KEYS: [&str; 3] = ["input", "flagged_input", "body"];
/// The providers' wordings of an overflow, in lower case.
const OVERFLOW_PHRASES: [&str; 9] = [
    "max_tokens_exceeded",
    "context length",
    "context_length",
    "context window",
    "context size",
    "loaded context",
    "is too long",
    "request too large",
    "exceeds the maximum number of tokens",
];
const CREDIT_PHRASES: [&str; 4] = ["insufficient_quota", "credit balance", "credit_balance", "billing_error"];
const KEY_PHRASES: [&str; 5] = ["api key", "api_key", "api-key", "authenticat", "unauthorized"];
const MODERATION_PHRASES: [&str; 5] = ["moderation", "flagged", "guardrail", "content_filter", "content policy"];
const MISSING_MODEL_PHRASES: [&str; 6] =
    ["not found", "not_found", "does not exist", "unknown model", "invalid model", "not a valid model"];

/// The settings that an error tells the user to change.
#[derive(Clone, Copy, Debug)]
pub struct SettingNames {
    pub key_variable: &'static str,
    pub model_flag: &'static str,
}

#[derive(Debug, PartialEq)]
pub enum ErrorKind {
    Transient,
    Permanent,
    /// The request exceeds the model's context window.
    TooLarge,
    /// The server may have rejected a parameter. The lower-case error message can name it.
    Rejected {
        message: String,
    },
}

/// The failure of one attempt.
pub struct RequestError {
    /// The cause and the fix. It continues "The model at HOST".
    pub description: String,
    pub kind: ErrorKind,
    pub retry_after: Option<Duration>,
}

impl RequestError {
    pub fn new_permanent(description: impl Into<String>) -> Self {
        Self { description: description.into(), kind: ErrorKind::Permanent, retry_after: None }
    }

    pub fn new_too_large() -> Self {
        let description = "rejected the request as too large, even at its smallest size. Use a model with a longer \
            context window, or raise the server's limit (OLLAMA_CONTEXT_LENGTH for Ollama)";
        Self { kind: ErrorKind::TooLarge, ..Self::new_permanent(description) }
    }

    pub fn from_response(status: u16, body: &str, headers: &HeaderMap, names: SettingNames) -> Self {
        let json = serde_json::from_str::<Value>(body).ok();
        let message = json.as_ref().map_or_else(|| body.to_owned(), collect_text).to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        let retry_after = parse_retry_after(headers).or_else(|| parse_retry_info(json.as_ref()?));
        let SettingNames { key_variable, model_flag } = names;
        let key_error = || ("rejected the API key", format!("Check {key_variable}"), ErrorKind::Permanent);
        let permanent = |cause, fix: &str| (cause, fix.to_owned(), ErrorKind::Permanent);
        let transient = |cause, fix: &str| (cause, fix.to_owned(), ErrorKind::Transient);
        let rejected = |cause, fix| (cause, fix, ErrorKind::Rejected { message: message.clone() });
        let (cause, fix, kind) = match status {
            403 if body.trim_start().starts_with('<') => {
                permanent("is behind a firewall that blocked the request", "Text on this page may have triggered it")
            }
            401 => key_error(),
            402 if retry_after.is_some() => transient("has reserved this account's credit for other requests", "Wait"),
            _ if status == 402 || mentions(&CREDIT_PHRASES) => {
                permanent("has no credit for this account", "Add credit with the provider")
            }
            _ if status == 413 || mentions(&OVERFLOW_PHRASES) => return Self::new_too_large(),
            400 | 403 if mentions(&MODERATION_PHRASES) => {
                permanent("blocked the request with a content filter", "Text on this page may have triggered it")
            }
            400 | 403 if mentions(&KEY_PHRASES) => key_error(),
            400 if mentions(&["failed_precondition"]) => {
                permanent("is not available to this account or region", "Enable billing with the provider")
            }
            400 | 404 if mentions(&["model"]) && mentions(&MISSING_MODEL_PHRASES) => {
                let fix = format!("Name one that it has with {model_flag}, or run `ollama pull` if it is Ollama");
                permanent("has no model of that name", &fix)
            }
            403 => rejected(
                "denied access",
                format!("Check that the key in {key_variable} may use this model, or change {model_flag}"),
            ),
            300..=399 => permanent("redirected the request, and redirects are not followed", "Use its final URL"),
            404 | 405 => permanent("has no such route or model", &format!("Check its URL and {model_flag}")),
            429 => transient("is rate-limiting this account", "Wait, or run fewer tasks at once"),
            501 => permanent("cannot answer with the model it has loaded", "Load a decision model, or use chat:URL"),
            408 | 500..=599 => transient("is failing or overloaded", "Try again later"),
            _ if mentions(&["option", "criteria", "choices"]) => {
                rejected("rejected a question's options", "Lower --option-cap".to_owned())
            }
            _ => rejected("rejected the request", format!("Check that {model_flag} names a model for this API")),
        };
        Self { description: format!("{cause} (HTTP {status}). {fix}"), kind, retry_after }
    }
}

impl From<reqwest::Error> for RequestError {
    fn from(error: reqwest::Error) -> Self {
        let root_cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
        let description = match root_cause.map(ToString::to_string) {
            Some(cause) if cause.contains("certificate") => {
                let fix = "Add its authority to the system's certificates or to SSL_CERT_FILE";
                return Self::new_permanent(format!("has a certificate that is not trusted ({cause}). {fix}"));
            }
            Some(cause) if !error.is_timeout() => {
                format!("could not be reached ({cause}). Check its URL, and that the server is running")
            }
            _ => "timed out. Try again later".to_owned(),
        };
        Self { description, kind: ErrorKind::Transient, retry_after: None }
    }
}

/// Joins the strings of an error body, since each provider has its message and code under other keys.
fn collect_text(value: &Value) -> String {
    let join_values = |values: Vec<&Value>| Vec::from_iter(values.into_iter().map(collect_text)).join(" ");
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => join_values(items.iter().collect()),
        Value::Object(fields) => {
            join_values(fields.iter().filter(|(key, _)| !ECHO_KEYS.contains(&key.as_str())).map(|it| it.1).collect())
        }
        _ => String::new(),
    }
}

/// Gemini gives the delay in a `google.rpc.RetryInfo`, such as `"retryDelay": "12s"`.
fn parse_retry_info(body: &Value) -> Option<Duration> {
    let delay = body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

fn parse_retry_after(headers: &HeaderMap) -> Option<Duration> {
    let get_header = |name| headers.get(name)?.to_str().ok();
    let parse_header = |name| get_header(name)?.trim().parse::<f64>().ok();
    let get_seconds_until_date = || {
        let time = jiff::fmt::rfc2822::parse(get_header("retry-after")?).ok()?.timestamp();
        Some(time.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds = parse_header("retry-after-ms")
        .map(|ms| ms / 1000.0)
        .or_else(|| parse_header("retry-after"))
        .or_else(get_seconds_until_date);
    Duration::try_from_secs_f64(seconds?.max(0.0)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_delay(headers: &[(&'static str, &str)], expected_ms: Option<u64>) {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        assert_eq!(parse_retry_after(&headers), expected_ms.map(Duration::from_millis));
    }

    #[test]
    fn parses_retry_after_headers() {
        assert_delay(&[("retry-after", "2")], Some(2000));
        assert_delay(&[("retry-after", "2"), ("retry-after-ms", "250")], Some(250));
        assert_delay(&[("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")], Some(0));
        assert_delay(&[("retry-after", "inf")], None);
        assert_delay(&[("retry-after", "soon")], None);
    }
}
