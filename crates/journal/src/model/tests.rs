use pilothouse_core::{ActionContext, DecisionInput, Event, Observation, PromptOutcome};
use serde_json::{Value, json};

use super::*;

/// Numbers the steps of `kinds` as a run does, and spaces the events 10 ms apart.
pub(crate) fn build_events(kinds: impl IntoIterator<Item = Value>) -> Vec<Event> {
    let mut step = 0;
    let build_event = |(index, kind): (u32, Value)| {
        step += u32::from(kind["type"] == "step_started");
        Event { at_ms: index * 10, step, kind: serde_json::from_value(kind).unwrap() }
    };
    (0..).zip(kinds).map(build_event).collect()
}

fn build_model(kinds: impl IntoIterator<Item = Value>) -> RunModel {
    let mut model = RunModel::default();
    for event in build_events(kinds) {
        model.apply(&event);
    }
    model
}

pub(crate) fn step_started() -> Value {
    json!({"type": "step_started", "task_step": 0, "title": "Buy"})
}

pub(crate) fn action_started(caption: &str, is_sensitive: bool) -> Value {
    let (action, source) = (json!({"do": "back"}), json!({"type": "rules"}));
    json!({"type": "acting", "action": action, "caption": caption, "allowed_by": source, "sensitive": is_sensitive})
}

pub(crate) fn action_finished(delivery: &str) -> Value {
    json!({"type": "acted", "receipt": {"delivery": delivery, "act_ms": 1, "settle_ms": 1}, "changes": []})
}

pub(crate) fn approval_opened(id: u32) -> Value {
    let request = json!({
        "caption": "Pay", "action": {"do": "back"}, "scene": ActionContext::default(),
        "endings": [], "why": "", "changed": [], "picture": "AAAA",
    });
    json!({"type": "asked", "ask": {"id": id, "expires_in_ms": 0, "about": {"type": "approval", "card": request}}})
}

pub(crate) fn prompt_closed(id: u32, outcome: &str) -> Value {
    json!({"type": "answered", "id": id, "outcome": outcome, "by": "ada"})
}

fn build_question(is_used: bool, probabilities: &[f64]) -> Value {
    let options: Vec<_> = probabilities.iter().map(|p| json!({"name": "", "label": "", "probability": p})).collect();
    json!({"id": "", "title": "", "used": is_used, "choice": "", "options": options})
}

fn build_model_call(dollars: Option<f64>) -> Value {
    json!({"model": "", "request": "", "reply": "", "ms": 5, "retries": 0, "tokens": 100, "dollars": dollars})
}

fn decided(questions: &[Value]) -> Value {
    let decision = json!({
        "pick": {"type": "done"}, "confidence": 0.5, "heads": questions, "exchanges": [build_model_call(Some(0.25))],
        "irreversible": 0, "sign_in_wall": 0, "bot_wall": 0,
    });
    json!({"type": "decided", "situation": DecisionInput::default(), "decision": decision, "ms": 20})
}

#[test]
fn pairs_result_with_agent_action_once() {
    let user_action = json!({"type": "person_acted", "action": {"do": "back"}, "caption": "Manual"});
    let model = build_model([
        step_started(),
        action_started("Pay", false),
        user_action,
        action_finished("effect_seen"),
        action_finished("unknown"),
    ]);
    let deliveries: Vec<_> = model.actions().map(|action| action.result().map(|result| result.delivery)).collect();
    assert_eq!(deliveries, [Some(DeliveryStatus::EffectSeen), None]);
    assert_eq!(model.steps()[0].title, "Pay");
}

#[test]
fn pairs_outcome_with_prompt_by_id_once() {
    let model = build_model([
        step_started(),
        approval_opened(1),
        approval_opened(2),
        prompt_closed(1, "no"),
        prompt_closed(1, "yes"),
    ]);
    let prompts = &model.steps()[0].prompts;
    let outcomes: Vec<_> = prompts.iter().map(|prompt| Some(prompt.response.as_ref()?.outcome)).collect();
    assert_eq!(outcomes, [Some(PromptOutcome::No), None]);
    assert_eq!(model.state().prompt.as_ref().unwrap().id, 2);
    assert_eq!(model.notes().iter().map(|note| &note.text).collect::<Vec<_>>(), ["Denied by ada: Pay"]);
}

#[test]
fn shows_oldest_open_prompt_with_remaining_time() {
    let mut second = approval_opened(2);
    second["ask"]["expires_in_ms"] = json!(100);
    let events = [step_started(), approval_opened(1), second, prompt_closed(1, "yes")];
    assert_eq!(build_model(events[..3].to_vec()).state().prompt.as_ref().unwrap().id, 1);
    let prompt = build_model(events).state().prompt.clone().unwrap();
    assert_eq!((prompt.id, prompt.expires_in_ms), (2, 90));
}

#[test]
fn step_after_denial_is_not_titled_done() {
    let get_title = |outcomes: &[&str]| {
        let prompts = (1..).zip(outcomes).flat_map(|(id, outcome)| [approval_opened(id), prompt_closed(id, outcome)]);
        let model = build_model([step_started()].into_iter().chain(prompts).chain([step_started(), decided(&[])]));
        model.steps()[1].title.clone()
    };
    assert_eq!(get_title(&["no"]), "Ended after a denial: Buy");
    assert_eq!(get_title(&["no", "yes"]), "Done: Buy");
}

#[test]
fn attributes_request_to_its_action_and_write_to_its_step() {
    let request = json!({"method": "POST", "origin": "https://shop.test", "path": "/orders"});
    let blocked = json!({"type": "request_blocked", "request": request, "cause": "The run is read-only."});
    let mut failure = action_finished("effect_seen");
    failure["receipt"]["refusal"] = json!({"reason": "READ_ONLY", "message": ""});
    let write_finished =
        |step| json!({"type": "write_finished", "write": {"request": request, "status": 500, "step": step}});
    let model = build_model([
        step_started(),
        action_started("Order", false),
        json!({"type": "request_authorized", "request": request, "allowed_by": {"type": "flag"}}),
        action_finished("effect_seen"),
        step_started(),
        action_started("Browse", false),
        blocked.clone(),
        action_finished("effect_seen"),
        action_started("Reorder", false),
        blocked,
        failure,
        write_finished(Some(1)),
        write_finished(None),
    ]);
    let flags: Vec<_> = model.actions().map(|action| (action.is_sensitive, action.has_blocked_request)).collect();
    assert_eq!(flags, [(true, false), (false, false), (false, true)]);
    assert_eq!(model.steps().iter().map(|step| step.writes.len()).collect::<Vec<_>>(), [1, 0]);
    let note = model.notes().last().unwrap();
    assert_eq!((note.step, note.kind, note.text.as_str()), (1, NoteKind::Warning, "Sent POST /orders → 500"));
}

#[test]
fn retains_screenshot_only_in_open_prompt() {
    let model = build_model([step_started(), approval_opened(1)]);
    assert!(json!(model.state()).to_string().contains("AAAA"));
    assert_eq!(model.steps()[0].prompts[0].approval_request().unwrap().screenshot, None);
}

#[test]
fn retains_no_observation_text() {
    let observation = Observation { url: "http://shop.test/".into(), title: "Chandlery".into(), ..Default::default() };
    let model = build_model([step_started(), json!({"type": "observed", "observation": observation, "ms": 3})]);
    assert_eq!((model.steps()[0].url.as_str(), model.steps()[0].observe_ms), ("http://shop.test/", Some(3.0)));
    assert_eq!(model.state().viewport, Viewport::default());
    assert!(!format!("{model:?}").contains("Chandlery"));
}

#[test]
fn scores_question_by_two_highest_probabilities() {
    let cases: [(&[f64], _); 4] = [
        (&[], None),
        (&[0.75], Some((0.75, 0.75))),
        (&[0.125, 0.5, 0.375], Some((0.5, 0.125))),
        (&[0.5; 2], Some((0.5, 0.0))),
    ];
    for (probabilities, expected) in cases {
        let score = score_question(&serde_json::from_value(build_question(true, probabilities)).unwrap());
        assert_eq!(score.map(|score| (score.top_probability, score.margin)), expected);
    }
}

#[test]
fn step_has_minimum_score_of_used_questions() {
    let questions =
        [build_question(true, &[0.5, 0.125]), build_question(true, &[0.625, 0.375]), build_question(false, &[0.25; 4])];
    let model = build_model([step_started(), decided(&questions)]);
    assert_eq!(model.steps()[0].min_score, Some(QuestionScore { top_probability: 0.5, margin: 0.25 }));
    assert_eq!(model.steps()[0].title, "Done: Buy");
}

#[test]
fn step_cost_is_unknown_if_any_call_cost_is_unknown() {
    for (dollars, expected_dollars) in [(Some(0.5), Some(0.75)), (None, None)] {
        let model_called = json!({"type": "consulted", "purpose": "", "exchanges": [build_model_call(dollars)]});
        let model = build_model([step_started(), model_called, decided(&[])]);
        assert_eq!(model.steps()[0].cost, Some(Cost { tokens: Some(200), dollars: expected_dollars }));
        assert_eq!(model.steps()[0].model_ms, Some(25.0));
    }
}

#[test]
fn unconfirmed_action_is_not_cleared_by_later_action() {
    let model = build_model([
        action_started("Order", true),
        action_finished("effect_seen"),
        action_started("Pay", true),
        action_finished("unknown"),
        action_started("Back", false),
        action_finished("effect_seen"),
    ]);
    assert_eq!(model.find_unconfirmed_action().unwrap().caption, "Pay");
}

#[test]
fn step_detail_collects_model_calls_until_next_step() {
    let sent = json!({"type": "sent", "recipient": "client", "text": "page"});
    let events = build_events([step_started(), decided(&[]), sent, step_started()]);
    let mut detail = StepDetail::default();
    events[..3].iter().for_each(|event| detail.apply(event));
    assert_eq!(detail.decision.as_ref().unwrap().model_calls, []);
    assert_eq!(detail.model_calls.iter().map(|call| &call.request).collect::<Vec<_>>(), ["", "page"]);
    detail.apply(&events[3]);
    assert_eq!(detail, StepDetail::new(2));
}
