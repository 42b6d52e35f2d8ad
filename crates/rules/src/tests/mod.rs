//! Tests of whole decisions.

mod fit;
mod labeled_decisions;
mod page_notation;
mod snapshots;

use pilothouse_core::{Action, Control, NextStep};
use pilothouse_decider::Prediction;
use pilothouse_decider::testing::{build_control, build_input, build_proptest_config};
use proptest::prelude::*;

use crate::RuleDecider;
use crate::state::{Attempt, SavedState};

/// A decider without the embedding model.
fn build_lexical_decider() -> RuleDecider {
    RuleDecider::with_model_directory("no-such-model".into())
}

fn predict(goal: &str, controls: Vec<Control>) -> Prediction {
    build_lexical_decider().predict(&build_input(goal, controls))
}

#[test]
fn ranks_prices_in_any_locale() {
    for (goal, prices, expected_id) in [
        ("Add the cheapest kettle to the cart", ["1.019,90 €", "9,99 €", "24,50 €"], 2),
        ("Add the most expensive kettle to the cart", ["9,99 €", "24,50 €", "1.019,90 €"], 3),
        ("Add the cheapest kettle to the cart", ["1.250 €", "9,99 €", "24,50 €"], 2),
        ("Add the cheapest kettle to the cart", ["CHF 1'019.90", "CHF 9.99", "CHF 24.50"], 2),
        ("Add the kettle under €20 to the cart", ["1.019,90 €", "9,99 €", "24,50 €"], 2),
    ] {
        let build_button = |(price, id)| Control {
            context: format!("Kettle {price}"),
            repeated: true,
            ..build_control(id, "button", "Add to cart")
        };
        let prediction = predict(goal, prices.iter().zip(1..).map(build_button).collect());
        let expected = NextStep::Act { action: Action::Click { target: expected_id } };
        assert_eq!(prediction.steps[0].next_step, expected, "{goal}: {prices:?}");
    }
}

#[test]
fn reads_the_state_of_stored_runs() {
    let step = r#"{"spent":[1],"passed":[2],"done":true,"has_strayed":true,"filled":true,"fields":[3],
        "tried":["query","wait 0"],"presses":1,"pages":2,"skipped":3,"level":4.5,"detours":5}"#;
    let form = |policy| format!(r#"{{"field":3,"name":"City","form":1,"duty":"{policy}","is_search":false}}"#);
    let state = |pending: &str| {
        format!(
            r#"{{"index":1,"step":{step},"labels":[],"heard":1,"struck":[{{"start":0,"end":1}}],"pending":{pending},
            "unsent":{},"sent":{},"seen":[3],"alerts":[],"supplied":["3 City"],"copied":null,"doubts":["x"]}}"#,
            form("Save"),
            form("Send"),
        )
    };
    let before = state(r#"{"Suggestion":{"field":3,"wanted":"Oslo","ending":"o"}}"#);
    let after = state(&format!(r#"{{"Guess":{{"before":{step},"doubts":1}}}}"#));
    let stored = format!(r#"{{"action":{{"do":"click","target":3}},"before":{before},"after":{after}}}"#);
    let parsed: SavedState = serde_json::from_str(&stored).unwrap();
    let (before, step) = (&parsed.before, &parsed.after.step);
    assert_eq!((before.step_index, before.dirty_form.as_ref().map(|form| form.field)), (1, Some(3)));
    assert_eq!((step.done, step.exploration_count), (true, 5));
    assert_eq!(step.attempts, [Attempt::SiteSearch, Attempt::Control("wait 0".into())].into());
}

/// Words that the grammar branches on.
const WORDS: &str = "click type add set find drag copy delete search_for the a my it and , . then to into with as \
    not except all 2nd last cheapest 3 times tomorrow Name Go \"quoted\" ' : é → field word by directed when of about if open";

fn generate_goal() -> impl Strategy<Value = String> {
    let word = prop::sample::select(WORDS.split(' ').collect::<Vec<_>>());
    prop::collection::vec(word, 0..12).prop_map(|words| words.join(" ").replace('_', " "))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..build_proptest_config() })]

    #[test]
    fn predicts_a_distribution_for_any_goal(goal in generate_goal()) {
        let controls =
            vec![build_control(1, "textbox", "Name"), build_control(2, "checkbox", "All"), build_control(3, "link", "Go")];
        let steps = predict(&goal, controls).steps;
        let total: f64 = steps.iter().map(|step| step.probability).sum();
        prop_assert!((total - 1.0).abs() < 1e-9);
        prop_assert!(!format!("{:?}", steps[0].next_step).contains("rounds"), "the rules reached MAX_ROUND_COUNT");
    }
}
