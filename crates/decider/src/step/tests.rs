//! Tests of step decisions against the mock server.

use pilothouse_core::{
    Action, Control, Decision, DecisionInput, Dialog, DialogKind, Input, InputValue, NextStep, Reason, SelectOption,
};
use serde_json::{Value, json};

use crate::prediction::Prediction;
use crate::testing::{MockResponses, MockServer, build_control, build_input, redact};
use crate::{CallLog, DecideError, RemainingBudget};

fn build_responses(answers: &[(&'static str, &str)]) -> MockResponses {
    MockResponses {
        answers: answers.iter().map(|(id, answer)| (*id, json!(answer))).collect(),
        ..MockResponses::default()
    }
}

async fn run_decision(
    input: &DecisionInput,
    responses: MockResponses,
    max_option_count: Option<usize>,
) -> (Result<Decision, DecideError>, Vec<Value>) {
    let has_text_model = !responses.texts.is_empty();
    let server = MockServer::start(responses).await;
    (
        server
            .build_models(has_text_model, max_option_count)
            .decide(&redact(input.clone()), RemainingBudget::default())
            .await,
        server.get_requests(),
    )
}

async fn decide_with_answers(input: &DecisionInput, answers: &[(&'static str, &str)]) -> Decision {
    run_decision(input, build_responses(answers), None).await.0.unwrap()
}

fn build_type_action(target: u32, text: &str) -> Action<u32> {
    Action::Type { target, value: InputValue::Text { text: text.into() } }
}

fn build_booking_input() -> DecisionInput {
    let build_option =
        |label: &str| SelectOption { label: label.into(), selected: label == "Economy", disabled: false };
    let cabin = Control {
        options: vec![build_option("Economy"), build_option("Business")],
        ..build_control(3, "listbox", "Cabin")
    };
    let (from, date) = (build_control(1, "textbox", "From"), build_control(2, "textbox", "Date"));
    let controls =
        vec![from, date, cabin, build_control(4, "checkbox", "Nonstop"), build_control(5, "button", "Search")];
    build_input("Find nonstop business flights from New York on 4 March", controls)
}

const TYPE_FROM: [(&str, &str); 2] = [("operation", "TYPE_TEXT"), ("type_text_target", "From")];

#[tokio::test]
async fn fills_whole_form_with_one_request() {
    let values = [("value_1", "New York"), ("value_2", "2027-03-04"), ("value_3", "Business"), ("value_4", "checked")];
    let decision = decide_with_answers(&build_booking_input(), &[&TYPE_FROM[..], &values].concat()).await;
    assert_eq!(decision.next_step, NextStep::Act { action: build_type_action(1, "New York") });
    let cabin = Action::Select { target: 3, option: "Business".into() };
    assert_eq!(decision.fills, [build_type_action(2, "2027-03-04"), cabin, Action::Check { target: 4 }]);
    let [model_call] = &decision.model_calls[..] else { panic!("more than one request") };
    assert_eq!((model_call.tokens, model_call.dollars), (Some(105), Some(0.25)));
}

#[tokio::test]
async fn omits_fills_after_click_or_at_low_probability() {
    let submitted = decide_with_answers(
        &build_booking_input(),
        &[("operation", "CLICK"), ("click_target", "Search"), ("value_3", "Business")],
    )
    .await;
    assert_eq!(submitted.fills, []);
    assert_eq!(
        decide_with_answers(&build_booking_input(), &[&TYPE_FROM[..], &[("value_1", "New York")]].concat()).await.fills,
        []
    );
}

#[tokio::test]
async fn types_task_input_or_requests_text() {
    let left_empty = [&TYPE_FROM[..], &[("value_1", "leave")]].concat();
    assert_eq!(
        decide_with_answers(&build_booking_input(), &left_empty).await.next_step,
        NextStep::NeedsText { target: 1 }
    );
    let inputs = vec![Input { name: "from".into(), text: Some("JFK".into()), ..Input::default() }];
    assert_eq!(
        decide_with_answers(&DecisionInput { inputs, ..build_booking_input() }, &left_empty).await.next_step,
        NextStep::Act { action: build_type_action(1, "JFK") }
    );
}

#[tokio::test]
async fn offers_secret_by_name() {
    let mut input = build_input(
        "Sign in with the saved pin",
        vec![Control { private: true, ..build_control(1, "textbox", "Code") }],
    );
    input.secrets = vec!["token".into(), "pin".into()];
    let decision =
        decide_with_answers(&input, &[("operation", "TYPE_TEXT"), ("type_text_target", "Code"), ("value_1", "pin")])
            .await;
    assert_eq!(
        decision.next_step,
        NextStep::Act { action: Action::Type { target: 1, value: InputValue::Secret { name: "pin".into() } } }
    );
}

async fn get_offered_operations(input: &DecisionInput) -> String {
    let decision = decide_with_answers(input, &[]).await;
    Vec::from_iter(decision.questions[0].options.iter().map(|option| option.name.as_str())).join(" ")
}

#[tokio::test]
async fn offers_only_applicable_operations() {
    let mut input =
        build_input("Press Control+K", vec![Control { disabled: true, ..build_control(1, "button", "Save") }]);
    assert_eq!(get_offered_operations(&input).await, "PRESS_KEY WAIT DONE BLOCKED");
    input =
        build_input("Move it", vec![Control { draggable: true, popup: true, ..build_control(1, "button", "Card") }]);
    (input.observation.below, input.urls) = (100, vec!["https://other.example/".into()]);
    assert_eq!(get_offered_operations(&input).await, "CLICK HOVER DRAG NAVIGATE SCROLL_DOWN WAIT DONE BLOCKED");
    input.observation.dialog = Some(Dialog { kind: DialogKind::Confirm, message: "Sure?".into() });
    assert_eq!(get_offered_operations(&input).await, "ACCEPT_DIALOG DISMISS_DIALOG BLOCKED");
}

#[tokio::test]
async fn offers_relevant_controls_directly_and_groups_the_rest() {
    let links =
        (0..900).map(|id| build_control(id, "link", &if id == 700 { "Report".into() } else { format!("n{id}.") }));
    let input = build_input("Open the report", links.collect());
    for (max_option_count, name, target, request_count) in
        [(None, "Report", 700, 1), (None, "n871.", 871, 2), (Some(26), "n871.", 871, 3)]
    {
        let (decision, sent_requests) =
            run_decision(&input, build_responses(&[("operation", "CLICK"), ("click_target", name)]), max_option_count)
                .await;
        assert_eq!(decision.unwrap().next_step, NextStep::Act { action: Action::Click { target } });
        assert!(sent_requests.len() <= request_count);
        let questions = sent_requests.iter().flat_map(|request| request["questions"].as_object().unwrap().values());
        assert!(
            questions
                .filter_map(|question| question["criteria"].as_object())
                .all(|options| options.len() <= max_option_count.unwrap_or(240))
        );
    }
}

#[tokio::test]
async fn retries_transient_errors_and_reports_permanent_ones() {
    let decide_after = async |failures: &[u16]| {
        run_decision(
            &build_booking_input(),
            MockResponses { failures: failures.into(), ..MockResponses::default() },
            None,
        )
        .await
    };
    assert_eq!(decide_after(&[429, 529]).await.0.unwrap().model_calls[0].retries, 2);
    for (failures, fix, request_count) in
        [(&[503; 3][..], "Try again later", 3), (&[401], "SYSTEM_ONE_API_KEY", 1), (&[402; 3], "credit", 3)]
    {
        let (decision, sent_requests) = decide_after(failures).await;
        let error = decision.unwrap_err();
        assert_eq!(
            (error.reason, error.model_calls.len(), sent_requests.len()),
            (Reason::ProviderError, 1, request_count)
        );
        assert!(error.message.contains(fix) && !format!("{error:?}").contains("echoed"), "{error}");
    }
}

async fn decide_with_generated_text(field: &str, reply: Value) -> NextStep {
    let input = build_input("Invite Ada Lovelace to lunch", vec![build_control(1, "textbox", field)]);
    let responses = MockResponses {
        texts: vec![("FieldText", reply)],
        ..build_responses(&[("operation", "TYPE_TEXT"), ("type_text_target", "[1]")])
    };
    run_decision(&input, responses, None).await.0.unwrap().next_step
}

#[tokio::test]
async fn rejects_generated_text_with_unsourced_personal_data() {
    for (field, text, is_typed) in [
        ("Message", "Would you join me for lunch?", true),
        ("Guest name", "Lovelace, Ada", true),
        ("Your name", "Jane Doe", false),
        ("Email", "ada@example.com", false),
        ("Message", "Call me on 5550100123", false),
    ] {
        let expected = if is_typed {
            NextStep::Act { action: build_type_action(1, text) }
        } else {
            NextStep::NeedsText { target: 1 }
        };
        assert_eq!(decide_with_generated_text(field, json!({"missing": false, "text": text})).await, expected);
    }
    assert_eq!(
        decide_with_generated_text("Message", json!({"missing": true, "text": "x"})).await,
        NextStep::NeedsText { target: 1 }
    );
    assert_eq!(decide_with_generated_text("Message", json!("not JSON")).await, NextStep::NeedsText { target: 1 });
}

#[tokio::test]
async fn caches_recovery_hint_for_identical_input() {
    let build_recovery_reply = |text| ("Recovery", json!({"cause": "A banner is in the way.", "advice": text}));
    let server = MockServer::start(MockResponses {
        texts: vec![build_recovery_reply("Close it."), build_recovery_reply("Scroll.")],
        ..MockResponses::default()
    })
    .await;
    let models = server.build_models(true, None);
    for (feedback, expected) in [("Unsure", "Close it."), ("Unsure", "Close it."), ("Stalled", "Scroll.")] {
        let input = redact(DecisionInput { feedback: vec![feedback.into()], ..build_booking_input() });
        let notes = models.decide(&input, RemainingBudget::default()).await.unwrap().notes;
        assert_eq!(notes, [format!("Recovery: A banner is in the way. Advice: {expected}")]);
        assert_eq!(server.get_requests().last().unwrap()["state"]["advice"], expected);
    }
}

#[test]
fn converts_prediction_to_question_results() {
    let build_step = |action| NextStep::Act { action };
    let steps =
        [(build_type_action(1, "NYC"), 0.6), (build_type_action(2, "soon"), 0.3), (Action::Click { target: 5 }, 0.1)];
    let steps = Vec::from(steps.map(|(action, probability)| crate::PredictedStep {
        next_step: build_step(action),
        probability,
        explanation: Some(pilothouse_core::ScoreExplanation {
            rule: format!("rule {probability}"),
            features: Vec::new(),
        }),
    }));
    let decision = super::decide_from_prediction(
        "test",
        &build_booking_input(),
        || Prediction { steps, ..Prediction::default() },
        &mut CallLog::default(),
    );
    assert_eq!((&decision.next_step, decision.confidence), (&build_step(build_type_action(1, "NYC")), 0.6));
    let describe_chosen = |id: &str| {
        let question = decision.questions.iter().find(|question| question.id == id).unwrap();
        let option = question.options.iter().find(|option| option.name == question.choice).unwrap();
        format!("{} {:.2} {}", option.label, option.probability, question.used)
    };
    assert_eq!(describe_chosen("operation"), "Replace the text of a field 0.90 true");
    assert_eq!(describe_chosen("type_text_target"), "textbox \"From\" 0.67 true");
    let find_question = |id: &str| decision.questions.iter().find(|question| question.id == id).unwrap();
    let rules = find_question("type_text_target").options.iter().filter_map(|it| Some(&*it.explanation.as_ref()?.rule));
    assert_eq!(Vec::from_iter(rules), ["rule 0.6", "rule 0.3"]);
    assert!(find_question("bot_wall").is_unscored && !find_question("click_target").is_unscored);
    assert_eq!(describe_chosen("value_1"), "NYC 1.00 true");
    assert_eq!(describe_chosen("click_target"), "button \"Search\" 1.00 false");
    for question in &decision.questions {
        assert!(
            (question.options.iter().map(|option| option.probability).sum::<f64>() - 1.0).abs() < 1e-9,
            "{}",
            question.id
        );
    }
}

#[tokio::test]
async fn offers_number_of_goal_as_identifier() {
    let field = Control { placeholder: Some("Such as INV-12".into()), ..build_control(1, "textbox", "Related to") };
    let input = build_input("Relate it to ticket 3", vec![field]);
    for text in ["3", "#3", "INV-3"] {
        let answers = [("operation", "TYPE_TEXT"), ("type_text_target", "[1]"), ("value_1", text)];
        let decision = decide_with_answers(&input, &answers).await;
        assert_eq!(decision.next_step, NextStep::Act { action: build_type_action(1, text) });
    }
}

#[test]
fn history_describes_effect_of_each_action() {
    use pilothouse_core::{ChangeKind, DeliveryStatus, HistoryEntry, LineChange};

    let mut input = build_booking_input();
    let build_entry = |url: &str| HistoryEntry {
        action: Action::Click { target: build_control(5, "button", "Search") },
        url: url.into(),
        delivery: DeliveryStatus::EffectSeen,
        error: None,
        changes: vec![LineChange { kind: ChangeKind::Added, text: "3 flights".into() }],
    };
    input.history = vec![build_entry("https://shop.example/start"), build_entry(&input.observation.url)];
    assert_eq!(
        super::state::build_state(&input, None, Default::default())["history"],
        json!(["Click button \"Search\" → opened https://shop.example/", "Click button \"Search\" → added: 3 flights"])
    );
}
