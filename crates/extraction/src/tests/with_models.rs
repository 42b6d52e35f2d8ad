//! Tests of planning, extraction and composition with valid and invalid mock replies.

use pilothouse_core::{
    Action, ChangeKind, ChecklistStatus, DeliveryStatus, HistoryEntry, Line, LineChange, NextStep, Reason,
};
use pilothouse_decider::RemainingBudget;
use pilothouse_decider::testing::{
    MockResponses, MockServer, build_control, build_input, build_redactor, parse_page, redact,
};
use serde_json::{Value, json};

use super::{GoalOutcome, KETTLES, build_object_schema, run_goal};
use crate::GoalDriver;

const STORY: &str = "# Our story\nIt all goes back to a shed in 1987.\nInes Duarte bent the first spout by hand.";
const PERSON_QUESTION: &str = "Who made the prototype?";

async fn run_with_mock(
    goal: &str,
    pages: &[&str],
    answers: &[(&'static str, Value)],
    texts: &[(&'static str, Value)],
) -> GoalOutcome {
    let answers = [answers, &[("operation", json!("DONE"))]].concat();
    let server = MockServer::start(MockResponses { answers, texts: texts.into(), ..MockResponses::default() }).await;
    run_goal(&server.build_models(!texts.is_empty(), None), goal, pages, None, 100).await
}

fn build_claims_reply(text: &str, blocks: &[&str]) -> (&'static str, Value) {
    ("Claims", json!({"claims": [{"text": text, "blocks": blocks}]}))
}

fn build_plan_reply(requirements: &[(&str, &str)]) -> (&'static str, Value) {
    let listed = requirements.iter().map(|(kind, text)| json!({"kind": kind, "text": text}));
    ("Requirements", json!({"requirements": Vec::from_iter(listed)}))
}

#[tokio::test]
async fn returns_span_chosen_by_decider() {
    let outcome = run_with_mock(PERSON_QUESTION, &[STORY], &[("fact", json!("Ines"))], &[]).await;
    assert_eq!(outcome.text(), "Ines Duarte bent the first spout by hand.");
    assert_eq!(run_with_mock(PERSON_QUESTION, &[STORY], &[("fact", json!("absent"))], &[]).await.text(), "none");
}

#[tokio::test]
async fn falls_back_to_rules_on_uniform_distribution() {
    assert_eq!(run_with_mock("What does the glass kettle cost?", &KETTLES, &[], &[]).await.text(), "$9.99");
}

#[tokio::test]
async fn counts_only_the_list_that_the_model_confirms() {
    let page = "# Club\n# Roster\n= Name | Age\n| Ann | 31\n| Bo | 45\n# Boats\n= Boat | Seats\n| Gull | 4";
    let (rowers, boats) = ("How many rowers are there?", "How many boats are there?");
    assert_eq!(run_with_mock(rowers, &[page], &[], &[]).await.text(), "none");
    assert_eq!(run_with_mock(rowers, &[page], &[("list", json!("Roster"))], &[]).await.text(), "2");
    assert_eq!(run_with_mock(boats, &[page], &[], &[]).await.text(), "1");
    assert_eq!(run_with_mock(boats, &[page], &[("list", json!("none"))], &[]).await.text(), "none");
}

#[tokio::test]
async fn confirms_a_paginated_list_once() {
    let server =
        MockServer::start(MockResponses { answers: vec![("list", json!("Kettles"))], ..MockResponses::default() })
            .await;
    let outcome =
        run_goal(&server.build_models(false, None), "Which kettle is the cheapest?", &KETTLES, None, 100).await;
    assert_eq!(outcome.text(), "Glass kettle ($9.99)");
    assert_eq!(server.get_requests().len(), 1);
}

#[tokio::test]
async fn copies_quote_from_cited_block() {
    let outcome =
        run_with_mock(PERSON_QUESTION, &[STORY], &[], &[build_claims_reply("It was Ines Duarte.", &["b2"])]).await;
    assert_eq!(outcome.text(), "It was Ines Duarte.");
    assert_eq!(outcome.answer.unwrap().citations[0].quote, "Ines Duarte bent the first spout by hand.");
}

#[tokio::test]
async fn rejects_invalid_or_unsupported_claims() {
    for (reply, note) in [
        (build_claims_reply("It was Ines Duarte.", &["b9"]), "not in the request"),
        (build_claims_reply("It was Ines Duarte.", &[]), "cites nothing"),
        (build_claims_reply("It was Maria Silva.", &["b2"]), "a name or a number"),
        (build_claims_reply("It was made in 1978.", &["b1"]), "a name or a number"),
        (("Claims", json!(r#"{"claims": [{"text": "#)), "Claims was not valid JSON"),
        (("Claims", json!({"claims": [], "run": "document.forms[0].submit()"})), "Claims was not valid JSON"),
    ] {
        let outcome = run_with_mock(PERSON_QUESTION, &[STORY], &[], &[reply]).await;
        assert_eq!(outcome.text(), "none");
        assert!(outcome.notes.contains(note), "{}", outcome.notes);
    }
    let unsupported = run_with_mock(
        PERSON_QUESTION,
        &[STORY],
        &[("unsupported_0", json!(0.9))],
        &[build_claims_reply("A robot did.", &["b2"])],
    )
    .await;
    assert_eq!(unsupported.text(), "none");
}

#[tokio::test]
async fn retries_malformed_json_once() {
    let outcome = run_with_mock(
        PERSON_QUESTION,
        &[STORY],
        &[],
        &[("Claims", json!("Sure!")), build_claims_reply("Ines Duarte", &["b2"])],
    )
    .await;
    assert_eq!(outcome.text(), "Ines Duarte");
}

#[tokio::test]
async fn sums_cited_records_only_if_values_match_page() {
    let goal = "What would the see-through and sky-coloured ones come to?";
    let build_records_reply = |label, value| {
        ("Records", json!({"has_list": true, "records": [{"block": "b2", "label": label, "value": value}]}))
    };
    let build_replies = |price| {
        [
            build_plan_reply(&[("total", goal)]),
            build_records_reply("Blue kettle", "$24.50"),
            build_records_reply("Glass kettle", price),
        ]
    };
    assert_eq!(run_with_mock(goal, &KETTLES, &[], &build_replies("$9.99")).await.text(), "$34.49");
    assert_eq!(run_with_mock(goal, &KETTLES, &[], &build_replies("$0.99")).await.text(), "none");
}

#[tokio::test]
async fn composes_answers_to_planned_questions() {
    let parts =
        build_plan_reply(&[("fact", "What does the red kettle cost?"), ("count", "How many kettles are in stock?")]);
    let goal = "I wonder about the red kettle's price and the size of the range";
    let valid = run_with_mock(
        goal,
        &KETTLES,
        &[],
        &[parts.clone(), build_claims_reply("Red is $31.00, and 2 are in stock.", &["b0", "b1"])],
    )
    .await;
    assert_eq!(valid.text(), "Red is $31.00, and 2 are in stock.");
    assert_eq!(valid.answer.unwrap().citations.len(), 3);
    let statuses = Vec::from_iter(valid.last_decision.unwrap().checklist.iter().map(|item| item.status));
    assert_eq!(statuses, [ChecklistStatus::Done; 2]);
    for invalid_reply in [
        build_claims_reply("Red is $13.00, and 2 are in stock.", &["b0", "b1"]),
        build_claims_reply("Red is $31.00.", &["b0"]),
    ] {
        let fallback = run_with_mock(goal, &KETTLES, &[], &[parts.clone(), invalid_reply]).await;
        assert_eq!(fallback.text(), "What does the red kettle cost: $31.00 / How many kettles are in stock: 2");
    }
}

#[tokio::test]
async fn rejects_plan_that_omits_question() {
    let outcome =
        run_with_mock("How many are sold out?", &KETTLES, &[], &[build_plan_reply(&[("action", "Buy a kettle")])])
            .await;
    assert_eq!(outcome.text(), "1");
}

#[tokio::test]
async fn rejects_generated_data_absent_from_quotes() {
    for (person, expected) in [("Ines Duarte", Some(json!({"person": "Ines Duarte", "tool": "hand"}))), ("Maria", None)]
    {
        let data = json!({"json": json!({"person": person, "tool": "hand"}).to_string()});
        let texts = vec![build_claims_reply("Ines Duarte", &["b2"]), ("Data", data)];
        let server = MockServer::start(MockResponses { texts, ..MockResponses::default() }).await;
        let schema = build_object_schema(json!({"person": {"type": "string"}, "tool": {"type": "string"}}));
        let outcome = run_goal(&server.build_models(true, None), PERSON_QUESTION, &[STORY], Some(schema), 100).await;
        assert_eq!(outcome.answer.unwrap().data, expected);
    }
}

#[tokio::test]
async fn keeps_partial_answer_at_call_limit() {
    let server = MockServer::start(MockResponses::default()).await;
    let goal = "What does the red kettle cost? Who designed it?";
    let outcome = run_goal(&server.build_models(false, None), goal, &KETTLES, None, 1).await;
    assert_eq!(outcome.last_decision.unwrap_err().reason, Reason::CallLimit);
    assert!(outcome.answer.unwrap().text.contains("$31.00"));
    assert_eq!(server.get_requests().len(), 1);
}

#[tokio::test]
async fn done_has_evidence_only_if_every_requirement_does() {
    for (second, has_evidence) in [("Sent to Ada", true), ("none", false), ("an even spread", false)] {
        let answers = vec![("operation", json!("DONE")), ("proof_0", json!("Sent to")), ("proof_1", json!(second))];
        let server = MockServer::start(MockResponses { answers, ..MockResponses::default() }).await;
        let mut input = build_input("Open the report and send it to Ada", Vec::new());
        input.observation.lines.push(Line { text: "Sent to Ada".into(), ..Line::default() });
        input.history.push(HistoryEntry {
            action: Action::Click { target: build_control(1, "button", "Send") },
            url: input.observation.url.clone(),
            delivery: DeliveryStatus::EffectSeen,
            error: None,
            changes: ["Sent to Ada", "Gone since"]
                .map(|text| LineChange { kind: ChangeKind::Added, text: text.into() })
                .into(),
        });
        let (mut driver, page) = (GoalDriver::new(&input.goal, None), async { Ok(redact(parse_page("", ""))) });
        let decision = driver
            .decide(
                &server.build_models(false, None),
                &build_redactor(),
                &redact(input),
                page,
                RemainingBudget::default(),
            )
            .await;
        assert!(
            matches!(decision.unwrap().next_step, NextStep::Done { evidence } if evidence.is_some() == has_evidence)
        );
        assert!(!server.get_requests()[1].to_string().contains("Gone since"));
    }
}
