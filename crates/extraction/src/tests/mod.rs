//! Tests of `GoalDriver` with the built-in decider.

mod custom_decider;
mod robustness;
mod with_models;

use std::sync::Arc;

use pilothouse_core::{Action, Decision, DeliveryStatus, HistoryEntry, NextStep};
use pilothouse_decider::testing::{build_control, build_input, build_redactor, parse_page, redact};
use pilothouse_decider::{DecideError, DeciderOptions, Models, RemainingBudget};
use pilothouse_rules::RuleDecider;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Answer, GoalDriver, Schema};

struct GoalOutcome {
    last_decision: Result<Decision, DecideError>,
    answer: Option<Answer>,
    notes: String,
}

/// Runs `goal` over `pages`, which are linked in order, with a budget of `calls` model calls.
async fn run_goal(models: &Models, goal: &str, pages: &[&str], schema: Option<Value>, mut calls: u32) -> GoalOutcome {
    let mut driver = GoalDriver::new(goal, schema.map(|schema| Schema::parse(&schema.to_string()).unwrap()));
    let (mut input, mut notes) = (build_input(goal, Vec::new()), String::new());
    loop {
        let page_index = input.history.len();
        let mut page = parse_page(&format!("https://shop.example/{page_index}"), pages[page_index]);
        page.next = (page_index + 1 < pages.len()).then(|| build_control(1, "link", "Next"));
        let budget = RemainingBudget { calls, ..RemainingBudget::default() };
        let last_decision =
            driver.decide(models, &build_redactor(), &redact(input.clone()), async { Ok(redact(page)) }, budget).await;
        notes.extend(last_decision.iter().flat_map(|decision| decision.notes.clone()));
        let Ok(Decision { next_step: NextStep::Act { action: Action::Click { target } }, model_calls, .. }) =
            &last_decision
        else {
            return GoalOutcome { last_decision, answer: GoalDriver::build_answer(&[driver]), notes };
        };
        calls -= model_calls.len() as u32;
        let action = Action::Click { target: driver.get_control(*target).unwrap().clone() };
        let (url, delivery) = (page_index.to_string(), DeliveryStatus::EffectSeen);
        input.history.push(HistoryEntry { action, url, delivery, error: None, changes: Vec::new() });
    }
}

impl GoalOutcome {
    /// The answer without citation markers, or `none` if the run is blocked without an answer.
    fn text(&self) -> String {
        match (&self.last_decision.as_ref().unwrap().next_step, &self.answer) {
            (NextStep::Done { evidence: Some(_) }, Some(answer)) => {
                Vec::from_iter(answer.text.lines().map(|line| line.rsplit_once(" [").unwrap().0)).join(" / ")
            }
            (NextStep::Blocked { .. }, None) => "none".into(),
            other => format!("{other:?}"),
        }
    }
}

/// The built-in decider without its embedding model, so that the tests need no download.
fn build_rule_models() -> Models {
    let decider = RuleDecider::with_model_directory(std::env::temp_dir().join("no-such-model"));
    Models::new(Arc::new(decider), &DeciderOptions::default()).unwrap()
}

#[tokio::test]
async fn answers_labelled_questions() {
    check_answers(include_str!("questions.toml")).await;
}

#[tokio::test]
async fn answers_or_abstains_on_misleading_tables() {
    check_answers(include_str!("tables.toml")).await;
}

#[tokio::test]
async fn answers_varied_wordings() {
    check_answers(include_str!("wordings.toml")).await;
}

async fn check_answers(sites_toml: &str) {
    #[derive(Deserialize)]
    struct Site {
        pages: Vec<String>,
        answers: indexmap::IndexMap<String, String>,
    }

    let sites: indexmap::IndexMap<String, Site> = toml::from_str(sites_toml).unwrap();
    let (models, mut mismatches) = (build_rule_models(), Vec::new());
    for (name, site) in &sites {
        let pages = Vec::from_iter(site.pages.iter().map(String::as_str));
        for (question, expected) in &site.answers {
            let outcome = run_goal(&models, question, &pages, None, 0).await;
            let text = if outcome.last_decision.is_ok() { outcome.text() } else { "asked a model".into() };
            mismatches
                .extend((text != *expected).then(|| format!("{name}: {question} gave {text:?}, not {expected:?}")));
            for citation in outcome.answer.iter().flat_map(|answer| &answer.citations) {
                let page: usize = citation.url.rsplit('/').next().unwrap().parse().unwrap();
                let page =
                    Vec::from_iter(pages[page].replace("# ", "").split_whitespace().map(str::to_owned)).join(" ");
                assert!(page.contains(&citation.quote), "{question}: {citation:?}");
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

const KETTLES: [&str; 2] = [
    "# Kettles\n= Product | Price | Stock\n| Blue kettle | $24.50 | In stock\n| Red kettle | $31.00 | Sold out",
    "# Kettles\n= Product | Price | Stock\n| Glass kettle | $9.99 | In stock",
];

#[tokio::test]
async fn minimum_cites_every_compared_record() {
    let answer =
        run_goal(&build_rule_models(), "Which kettle is the cheapest?", &KETTLES, None, 0).await.answer.unwrap();
    assert_eq!(answer.text, "Glass kettle ($9.99) [1][2][3]");
    assert_eq!(answer.citations[0].link, "https://shop.example/1#:~:text=Glass%20kettle,In%20stock");
}

async fn extract_data(goal: &str, pages: &[&str], schema: Value) -> Option<Value> {
    run_goal(&build_rule_models(), goal, pages, Some(schema), 0).await.answer?.data
}

fn build_object_schema(properties: Value) -> Value {
    let required = Vec::from_iter(properties.as_object().unwrap().keys());
    json!({"type": "object", "required": required, "properties": properties})
}

#[tokio::test]
async fn builds_data_that_matches_schema() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let product = build_object_schema(json!({"name": text, "price": number, "inStock": {"type": "boolean"}}));
    let glass = json!({"name": "Glass kettle", "price": 9.99, "inStock": true});
    assert_eq!(extract_data("Which kettle is cheapest?", &KETTLES, product.clone()).await, Some(glass.clone()));
    let listed =
        extract_data("Extract the kettles under $30", &KETTLES, json!({"type": "array", "items": product})).await;
    assert_eq!(listed, Some(json!([{"name": "Blue kettle", "price": 24.5, "inStock": true}, glass])));
    let counted =
        extract_data("How many are in stock?", &KETTLES, build_object_schema(json!({"count": {"type": "integer"}})))
            .await;
    assert_eq!(counted, Some(json!({"count": 2})));
    let priced =
        extract_data("What does the red kettle cost?", &KETTLES, build_object_schema(json!({"price": number}))).await;
    assert_eq!(priced, Some(json!({"price": 31})));
    let details = ["# Aria\nWeight: 1.2 kg\nColour: Teal"];
    let extracted =
        extract_data("Extract the details", &details, build_object_schema(json!({"weight": number, "colour": text})))
            .await;
    assert_eq!(extracted, Some(json!({"weight": 1.2, "colour": "Teal"})));
}

#[tokio::test]
async fn omits_data_that_violates_schema() {
    let schema = build_object_schema(json!({"name": {"type": "string"}, "warranty": {"type": "string"}}));
    let outcome = run_goal(&build_rule_models(), "Which kettle is cheapest?", &KETTLES, Some(schema), 0).await;
    let next_step = outcome.last_decision.unwrap().next_step;
    assert!(matches!(next_step, NextStep::Blocked { message, .. } if message.contains("warranty")));
    assert_eq!(outcome.answer.unwrap().data, None);
    assert!(Schema::parse(r#"{"type": "text"}"#).is_err());
    assert!(Schema::parse(r#"{"$ref": "file:///schema.json"}"#).is_err());
}
