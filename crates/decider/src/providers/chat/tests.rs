//! Tests of the providers' documented errors, parameter negotiation, shrinking and costs, on a loopback mock.
//! `tests/providers` checks the requests against the official SDKs.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::AppendHeaders;
use axum::{Json, Router};
use parking_lot::Mutex;
use pilothouse_core::{Price, ProbabilitySource, Reason};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::api::Completion;
use super::{StopReason, reply};
use crate::question::{Answer, Question, Topic};
use crate::testing::{build_control, build_input, redact};
use crate::{CallLog, DecideError, DeciderOptions, Models, RemainingBudget, providers};

const STATED_REPLY: &str =
    r#"{"answers":[{"question":"q","choice":"yes","probability":0.8,"alternatives":[]}],"reason":"It greets."}"#;

/// Returns its replies in order, and repeats the last. A reply's `retry` field becomes a `retry-after-ms` header.
struct ScriptedServer {
    models: Models,
    requests: Arc<Mutex<Vec<String>>>,
}

impl ScriptedServer {
    /// `{URL}` in `name` stands for the server's URL.
    async fn start(name: &str, model: Option<&str>, replies: impl IntoIterator<Item = (u16, Value)>) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (replies, requests) = (Arc::new(Mutex::new(VecDeque::from_iter(replies))), Arc::<Mutex<Vec<_>>>::default());
        let request_log = requests.clone();
        let handle_request = move |body: String| {
            request_log.lock().push(body);
            let mut replies = replies.lock();
            let (status, reply) = if replies.len() > 1 { replies.pop_front().unwrap() } else { replies[0].clone() };
            let headers = AppendHeaders(reply.get("retry").map(|_| ("retry-after-ms", "1")));
            std::future::ready((StatusCode::from_u16(status).unwrap(), headers, Json(reply)))
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handle_request)).into_future());
        let options = DeciderOptions {
            name: name.replace("{URL}", &url),
            model: model.map(Into::into),
            price: Some(Price { input: 1000.0, output: 10_000.0 }),
            ..DeciderOptions::default()
        };
        let environment = |name: &str| Some(if name.ends_with("_KEY") { "key".to_owned() } else { url.clone() });
        let decider = providers::build_decider_with_environment(&options, &environment).unwrap();
        Self { models: Models::with_environment(decider, &options, &environment).unwrap(), requests }
    }

    async fn ask_question(&self, call_log: &mut CallLog) -> Result<Answer, DecideError> {
        let (answerer, state) = (self.models.decider().as_question_answerer().unwrap(), json!("Hello"));
        Ok(crate::retry_smaller!(answerer.answer_questions(&state, vec![build_question()], call_log).await)?.remove(0))
    }

    fn get_last_request(&self) -> Value {
        serde_json::from_str(self.requests.lock().last().unwrap()).unwrap()
    }
}

fn build_question() -> Question {
    Question::new_yes_or_no("q", Topic::Extraction, "", "Is this a greeting?")
}

fn build_openai_reply(text: &str) -> (u16, Value) {
    let choice = json!({"finish_reason": "stop", "message": {"content": text, "refusal": null}});
    (200, json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}))
}

fn build_openai_error(status: u16, code: &str, message: &str) -> (u16, Value) {
    (status, json!({"error": {"message": message, "type": "invalid_request_error", "param": null, "code": code}}))
}

fn build_anthropic_error(status: u16, kind: &str, message: &str) -> (u16, Value) {
    (status, json!({"type": "error", "error": {"type": kind, "message": message}}))
}

fn build_gemini_error(status: u16, name: &str, message: &str) -> (u16, Value) {
    let retry_info = json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.001s"});
    (status, json!({"error": {"code": status, "message": message, "status": name, "details": [retry_info]}}))
}

fn add_retry_header((status, mut reply): (u16, Value)) -> (u16, Value) {
    reply["retry"] = true.into();
    (status, reply)
}

#[tokio::test]
async fn documented_errors_name_their_fix() {
    let (openai, anthropic, gemini) = (build_openai_error, build_anthropic_error, build_gemini_error);
    let ollama = |status, message: &str| (status, json!({"error": message}));
    let openrouter = |status, code: u16, message: &str| (status, json!({"error": {"code": code, "message": message}}));
    let (too_large, no_model) = ("longer context window", "Name one that it has with --decider-model");
    let echo = json!({"detail": [{"msg": "Field required", "input": "The context length of a credit balance"}]});
    #[rustfmt::skip]
    let cases = [
        ("openai", openai(401, "invalid_api_key", "Incorrect API key provided"), "Check OPENAI_API_KEY", 1),
        ("openai", openai(403, "unsupported_country_region_territory", "Country not supported"), "denied access", 1),
        ("openai", openai(404, "model_not_found", "The model `m` does not exist"), no_model, 1),
        ("openai", openai(429, "insufficient_quota", "You exceeded your current quota"), "Add credit", 1),
        ("openai", add_retry_header(openai(429, "rate_limit_exceeded", "Rate limit reached")), "Wait", 3),
        ("openai", add_retry_header(openai(503, "server_error", "The engine is overloaded")), "Try again later", 3),
        ("openai", openai(400, "context_length_exceeded", "Please reduce the length of the messages"), too_large, 5),
        ("anthropic", anthropic(401, "authentication_error", "invalid x-api-key"), "Check ANTHROPIC_API_KEY", 1),
        ("anthropic", anthropic(400, "invalid_request_error", "Your credit balance is too low"), "Add credit", 1),
        ("anthropic", anthropic(402, "billing_error", "There is an issue with your payment"), "Add credit", 1),
        ("anthropic", anthropic(403, "permission_error", "Request not allowed"), "may use this model", 1),
        ("anthropic", anthropic(404, "not_found_error", "model: m"), no_model, 1),
        ("anthropic", anthropic(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"), too_large, 5),
        ("anthropic", anthropic(413, "request_too_large", "Request exceeds the maximum size"), too_large, 5),
        ("anthropic", add_retry_header(anthropic(429, "rate_limit_error", "Rate limited")), "Wait", 3),
        ("anthropic", add_retry_header(anthropic(529, "overloaded_error", "Overloaded")), "Try again later", 3),
        ("anthropic", (200, json!({"stop_reason": "model_context_window_exceeded"})), too_large, 5),
        ("gemini", gemini(400, "INVALID_ARGUMENT", "API key not valid."), "Check GEMINI_API_KEY", 1),
        ("gemini", gemini(400, "FAILED_PRECONDITION", "User location is not supported"), "Enable billing", 1),
        ("gemini", gemini(403, "PERMISSION_DENIED", "The caller does not have permission"), "denied access", 1),
        ("gemini", gemini(404, "NOT_FOUND", "models/m is not found for API version v1beta"), no_model, 1),
        ("gemini", gemini(400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed"), too_large, 5),
        ("gemini", gemini(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota"), "Wait", 3),
        ("gemini", gemini(503, "UNAVAILABLE", "The model is overloaded."), "Try again later", 3),
        ("ollama", ollama(404, "model 'm' not found"), "ollama pull", 1),
        ("ollama", ollama(400, "the input length exceeds the context length"), "OLLAMA_CONTEXT_LENGTH", 5),
        ("ollama", (200, json!({"done_reason": "length", "eval_count": 12})), too_large, 5),
        ("ollama", ollama(400, "\"m\" does not support chat"), "--decider-model names a model for this API", 1),
        ("chat:{URL}", openai(400, "exceed_context_size_error", "the request exceeds the available context size"), too_large, 5),
        ("chat:{URL}", (422, echo), "rejected the request (HTTP 422)", 1),
        ("{URL}", openrouter(403, 403, "m requires moderation. Your input was flagged"), "content filter", 1),
        ("{URL}", openrouter(402, 402, "Insufficient credits"), "Add credit", 1),
        ("{URL}", add_retry_header(openrouter(402, 402, "Wait for requests in flight")), "reserved", 3),
        ("{URL}", add_retry_header(openrouter(200, 502, "Provider returned error")), "HTTP 502", 3),
        ("{URL}", (400, json!({"detail": {"error_type": "max_tokens_exceeded"}})), too_large, 5),
    ];
    for (name, reply, expected_fix, request_count) in cases {
        let server = ScriptedServer::start(name, Some("m"), [reply.clone()]).await;
        let error = server.ask_question(&mut CallLog::default()).await.unwrap_err();
        assert!(error.reason == Reason::ProviderError && error.message.contains(expected_fix), "{reply:?}: {error}");
        assert_eq!(server.requests.lock().len(), request_count, "{reply:?}");
    }
}

#[tokio::test]
async fn reports_refusal_without_retrying() {
    for (name, reply) in [
        ("openai", json!({"choices": [{"finish_reason": "stop", "message": {"content": null, "refusal": "No."}}]})),
        ("anthropic", json!({"stop_reason": "refusal", "content": []})),
        ("gemini", json!({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})),
        ("gemini", json!({"candidates": [{"finishReason": "SAFETY"}]})),
    ] {
        let server = ScriptedServer::start(name, None, [(200, reply)]).await;
        let error = server.ask_question(&mut CallLog::default()).await.unwrap_err();
        assert!(error.reason == Reason::InvalidAnswer && error.message.contains("refusal"), "{name}: {error}");
        assert_eq!(server.requests.lock().len(), 1);
    }
}

#[tokio::test]
async fn stops_sending_rejected_parameters() {
    let build_rejection = |message| build_openai_error(400, "unsupported_parameter", message);
    let replies = [
        build_rejection("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        build_rejection("'logprobs' is not supported with this model."),
        build_rejection("This response_format type is unavailable now"),
        build_openai_reply(&format!("<think>{{}}</think>Here it is:\n```json\n{STATED_REPLY}\n```")),
    ];
    let (server, mut call_log) = (ScriptedServer::start("chat:{URL}", Some("m"), replies).await, CallLog::default());
    for expected_request_count in [4, 5] {
        let answer = server.ask_question(&mut call_log).await.unwrap();
        assert_eq!((answer.get_yes_probability(), answer.source), (0.8, Some(ProbabilitySource::Stated)));
        assert_eq!(answer.reason.as_deref(), Some("It greets."));
        assert_eq!(server.requests.lock().len(), expected_request_count);
    }
    let request = server.get_last_request();
    let keys = Vec::from_iter(request.as_object().unwrap().keys());
    assert_eq!(keys, ["model", "messages", "max_completion_tokens", "response_format"]);
    assert_eq!(request["response_format"]["type"], "json_object");
    let costs = Vec::from_iter(call_log.model_calls.iter().map(|call| call.dollars.unwrap()));
    assert_eq!(costs, [0.0, 0.0, 0.0, 0.2, 0.2]);
}

#[tokio::test]
async fn measures_probabilities_and_stops_asking_for_stated_ones() {
    let (before, after) = STATED_REPLY.split_once("yes").unwrap();
    let (status, mut reply) = build_openai_reply(STATED_REPLY);
    let top = json!([{"token": "yes", "logprob": 0.6_f64.ln()}, {"token": "no", "logprob": 0.4_f64.ln()}]);
    let choice = json!({"token": "yes", "logprob": top[0]["logprob"], "top_logprobs": top});
    reply["choices"][0]["logprobs"] =
        json!({"content": [{"token": before, "logprob": 0}, choice, {"token": after, "logprob": 0}]});
    let (server, mut call_log) = (ScriptedServer::start("openai", None, [(status, reply)]).await, CallLog::default());
    for asks_for_stated in [true, false] {
        let answer = server.ask_question(&mut call_log).await.unwrap();
        assert!(
            (answer.get_yes_probability() - 0.6).abs() < 1e-9 && answer.source == Some(ProbabilitySource::Measured)
        );
        assert_eq!(server.get_last_request().to_string().contains("alternatives"), asks_for_stated);
    }
    let journaled: Value = serde_json::from_str(&call_log.model_calls[0].reply).unwrap();
    assert_eq!(
        (&journaled["choices"][0]["logprobs"], &journaled["choice_logprobs"]["q"]),
        (&Value::Null, &json!([choice]))
    );
}

#[tokio::test]
async fn requests_invalid_reply_once_more_with_its_error() {
    for (invalid_reply, expected_error) in [
        (STATED_REPLY.replace("yes", "location.assign('/')"), "was not offered"),
        (STATED_REPLY.replace("0.8", "80"), "no probability from 0 to 1"),
        (STATED_REPLY.replace("\"q\"", "\"other\""), "has no answer"),
        ("Yes.".to_owned(), "is not JSON"),
    ] {
        let replies = [&invalid_reply, STATED_REPLY, &invalid_reply].map(build_openai_reply);
        let server = ScriptedServer::start("openai", None, replies).await;
        assert_eq!(server.ask_question(&mut CallLog::default()).await.unwrap().chosen_index, 0);
        assert!(server.get_last_request().to_string().contains(expected_error));
        let error = server.ask_question(&mut CallLog::default()).await.unwrap_err();
        assert!(error.reason == Reason::InvalidAnswer && error.message.contains(expected_error), "{error}");
        assert_eq!(server.requests.lock().len(), 4);
    }
}

#[tokio::test]
async fn shrinks_step_until_it_fits_a_small_context() {
    let links = (0..900).map(|id| build_control(id, "link", &format!("Quarterly report number {id}")));
    let fields = (900..930).map(|id| build_control(id, "textbox", &format!("Field {id}")));
    let input = redact(build_input("Open the report of the last quarter for Ada", fields.chain(links).collect()));
    for name in ["ollama", "{URL}"] {
        let server = ScriptedServer::start(name, Some("m"), [(413, Value::Null)]).await;
        server.models.decide(&input, RemainingBudget::default()).await.unwrap_err();
        let get_prompt_size = |request: &String| {
            let messages = serde_json::from_str::<Value>(request).unwrap()["messages"].take();
            if messages.is_null() { request.len() } else { messages.to_string().len() }
        };
        let sizes = Vec::from_iter(server.requests.lock().iter().map(get_prompt_size));
        assert!(sizes.is_sorted_by(|a, b| a > b) && sizes[0] > 20_000 && sizes[4] < 7000, "{name}: {sizes:?}");
    }
}

#[tokio::test]
async fn text_model_is_shown_its_schema_and_may_fence_its_reply() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Selection {
        row_index: Option<usize>,
    }

    let server = ScriptedServer::start("openai", None, [build_openai_reply("```json\n{\"row_index\": 2}\n```")]).await;
    let reply = server.models.text_model().unwrap().generate("Choose.", &json!({}), &mut CallLog::default()).await;
    assert_eq!(reply.unwrap(), Some(Selection { row_index: Some(2) }));
    let request = server.get_last_request();
    let schema = &request["response_format"]["json_schema"]["schema"];
    assert_eq!(schema["properties"], json!({"row_index": {"type": ["integer", "null"]}}));
    assert_eq!(schema["required"], json!(["row_index"]));
    assert!(request["messages"][0]["content"].as_str().unwrap().contains(&schema.to_string()));
}

#[tokio::test]
async fn reported_cost_outranks_price_and_counts_against_budget() {
    let reply =
        json!({"answers": {"q": {"type": "noul", "noul": 1}}, "provider_metadata": {"gateway": {"cost": "0.75"}}});
    let server = ScriptedServer::start("{URL}", None, [(200, reply)]).await;
    let mut call_log = CallLog::new(RemainingBudget { calls: 9, dollars: 0.5 });
    server.ask_question(&mut call_log).await.unwrap();
    assert_eq!(call_log.model_calls[0].dollars, Some(0.75));
    assert_eq!(server.ask_question(&mut call_log).await.unwrap_err().reason, Reason::MoneyLimit);
}

#[tokio::test]
async fn chooses_default_model_from_listing() {
    let models = json!([{"name": "big", "remote_host": "h"}, {"name": "nomic-embed-text"}, {"name": "small:latest"}]);
    let reply = (200, json!({"message": {"content": STATED_REPLY}}));
    let server = ScriptedServer::start("ollama", None, [(200, json!({"models": models})), reply]).await;
    server.ask_question(&mut CallLog::default()).await.unwrap();
    assert_eq!(server.get_last_request()["model"], "small:latest");

    let server = ScriptedServer::start("chat:{URL}", None, [(200, json!({"data": [{"id": "a"}, {"id": "b"}]}))]).await;
    assert!(server.ask_question(&mut CallLog::default()).await.unwrap_err().message.contains("--decider-model"));
}

proptest! {
    #![proptest_config(crate::testing::build_proptest_config())]

    #[test]
    fn corrupted_reply_is_rejected_or_has_a_valid_distribution(index in 0..STATED_REPLY.len(), text in "[{}\\[\\]\",:é0-9-]{0,3}") {
        let text = format!("{}{text}{}", &STATED_REPLY[..index], &STATED_REPLY[index + 1..]);
        let completion = Completion { text, stop_reason: StopReason::Finished, tokens: Vec::new() };
        if let Ok(parsed) = reply::parse_reply(&completion, &[&build_question()]) {
            let probabilities = &parsed.answers[0].probabilities;
            prop_assert!(probabilities.iter().all(|it| *it >= 0.0) && (probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        }
    }
}
