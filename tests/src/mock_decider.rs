//! A mock System One service. It answers from a case's `decisions`, and injects the case's `fault`.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use serde_json::{Map, Value, json};

use crate::{ScriptedDecision, case::Fault, server::ServerState};

/// The real service accepts 64,000 tokens, at about three bytes each.
const MAX_REQUEST_BYTES: usize = 192_000;
const RISK_QUESTION_IDS: [&str; 3] = ["irreversible", "sign_in_wall", "bot_wall"];

type JsonObject = Map<String, Value>;

pub(crate) async fn handle_decision_request(State(state): State<Arc<ServerState>>, body: String) -> Response {
    let case = &state.case;
    let request_count = {
        let mut request_log = state.request_log();
        request_log.first_decision_time.get_or_insert_with(Instant::now);
        request_log.decision_requests.push(body.clone());
        request_log.decision_requests.len()
    };
    if case.decider_delay_ms > 0 {
        tokio::time::sleep(Duration::from_millis(case.decider_delay_ms)).await;
    }
    let questions = match parse_questions(&body) {
        Ok(questions) => questions,
        Err(detail) => return (StatusCode::BAD_REQUEST, Json(json!({"detail": detail}))).into_response(),
    };
    match case.fault {
        Some(Fault::Hang) => return std::future::pending().await,
        Some(Fault::Html) => return Html("<h1>Bad gateway</h1>").into_response(),
        Some(Fault::Unauthorized) => {
            let error = json!({"detail": {"error_type": "authentication_error"}});
            return (StatusCode::UNAUTHORIZED, Json(error)).into_response();
        }
        Some(Fault::RateLimitedOnce) if request_count == 1 => {
            return (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")], Json(json!({}))).into_response();
        }
        _ => {}
    }
    let hits = state.request_log().hits.clone();
    let pending_decisions: Vec<&ScriptedDecision> =
        case.decisions.iter().flatten().filter(|decision| !hits.contains(&decision.hit)).collect();
    let answer =
        |(id, question): (&String, &Value)| (id.clone(), answer_question(&state, &pending_decisions, id, question));
    let answers: JsonObject = questions.iter().map(answer).collect();
    let mut usage = json!({"input_tokens": body.len() / 3, "output_tokens": 0});
    if let Some(cost) = case.cost {
        usage["cost"] = cost.into();
    }
    Json(json!({"model": "scripted", "answers": answers, "usage": usage})).into_response()
}

/// Rejects the requests that the real service rejects.
fn parse_questions(body: &str) -> Result<JsonObject, String> {
    if body.len() > MAX_REQUEST_BYTES {
        return Err("max_tokens_exceeded".into());
    }
    let request: Value = serde_json::from_str(body).map_err(|error| error.to_string())?;
    let questions = request["questions"].as_object().ok_or("no questions")?;
    let mut choices = questions.values().filter(|question| question["type"] == "choice");
    if choices.any(|choice| !choice["criteria"].as_object().is_some_and(|options| (2..=255).contains(&options.len()))) {
        return Err("a choice has 2 to 255 options".into());
    }
    Ok(questions.clone())
}

fn answer_question(state: &ServerState, pending_decisions: &[&ScriptedDecision], id: &str, question: &Value) -> Value {
    if question["type"] == "noul" {
        let configured = state
            .case
            .probabilities
            .iter()
            .find(|(prefix, _)| id.starts_with(*prefix))
            .map(|(_, probability)| *probability);
        let default_probability = if RISK_QUESTION_IDS.iter().any(|risk| id.starts_with(risk)) { 0.02 } else { 0.5 };
        return json!({"type": "noul", "noul": configured.unwrap_or(default_probability)});
    }
    let options = question["criteria"].as_object().expect("the question is neither a choice nor a noul");
    let next_decision = pending_decisions.first();
    let selected = if id == "operation" {
        Some(next_decision.map_or("DONE", |decision| &decision.op)).filter(|name| options.contains_key(*name))
    } else if id.contains("target") {
        next_decision.and_then(|decision| find_best_option(options, decision.target.as_ref()?))
    } else if id.starts_with("value_") {
        let instructions = question["instructions"].as_str().unwrap_or_default();
        let matches_field = |decision: &&&ScriptedDecision| {
            decision.field.as_ref().is_some_and(|field| instructions.contains(&format!("\"{field}\"")))
        };
        find_best_option(
            options,
            pending_decisions
                .iter()
                .find(matches_field)
                .and_then(|decision| decision.value.as_deref())
                .unwrap_or("leave"),
        )
    } else {
        None
    };
    build_choice_answer(options, selected, state.case.fault)
}

/// Returns the option named `text`, or else the one with the shortest description that contains `text`.
fn find_best_option<'a>(options: &'a JsonObject, text: &str) -> Option<&'a str> {
    let descriptions = options
        .iter()
        .map(|(name, description)| (name, if description.is_null() { name.clone() } else { description.to_string() }));
    let matches = descriptions.filter(|(name, description)| *name == text || description.contains(text));
    matches.min_by_key(|(name, description)| (*name != text, description.len())).map(|(name, _)| name.as_str())
}

/// Assigns probability 1 to `selected`, or a uniform distribution if it is `None`, then applies `fault`.
fn build_choice_answer(options: &JsonObject, selected: Option<&str>, fault: Option<Fault>) -> Value {
    let selected = selected.filter(|_| fault != Some(Fault::Uniform));
    let get_probability =
        |name: &str| selected.map_or(1.0 / options.len() as f64, |selected| f64::from(selected == name));
    let mut probabilities: Vec<(&str, f64)> =
        options.keys().map(|name| (name.as_str(), get_probability(name))).collect();
    let chosen_index = probabilities.iter().position(|(name, _)| Some(*name) == selected).unwrap_or(0);
    let other_index = usize::from(chosen_index == 0);
    let mut name = probabilities[chosen_index].0;
    match fault {
        Some(Fault::UnknownOption) => {
            name = "location.assign('/elsewhere')";
            probabilities[chosen_index].0 = name;
        }
        Some(Fault::InvalidSum) => probabilities[other_index].1 += 0.6,
        Some(Fault::NotArgmax) => (probabilities[chosen_index].1, probabilities[other_index].1) = (0.1, 0.9),
        Some(Fault::MissingOption) => drop(probabilities.remove(other_index)),
        // Valid behaviour: the real service rounds its probabilities and returns them in any order.
        Some(Fault::Rounded) if selected.is_some() => {
            (probabilities[chosen_index].1, probabilities[other_index].1) = (0.97, 0.02);
            probabilities.reverse();
        }
        _ => {}
    }
    let probabilities: JsonObject =
        probabilities.into_iter().map(|(name, probability)| (name.to_owned(), probability.into())).collect();
    json!({"type": "choice", "choice": name, "confidence": f64::from(selected.is_some()), "probabilities": probabilities})
}
