//! Properties that hold for arbitrary text. The seed is fixed.

use pilothouse_text::date::{find_dates, parse_time};
use pilothouse_text::goal::{Goal, find_value_candidates, find_value_spans};
use pilothouse_text::normalize::normalize_multilingual;
use pilothouse_text::quantity::{DecimalSeparator, find_money_amounts, parse_quantities};
use pilothouse_text::similarity::get_coverage;
use pilothouse_text::{split_sentences, split_words};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Arbitrary Unicode, and sequences of the fragments that the parsers branch on.
fn generate_text() -> impl Strategy<Value = String> {
    prop_oneof![
        prop::collection::vec(any::<char>(), 0..40).prop_map(String::from_iter),
        r#"((what|and|then|find the|type|to|of|it|under|not|between|cheapest|or more|1,5|\$2|É|İ|[\n"'?,.:>„“‹›]) ?){0,12}"#,
        "([0-9]{1,4}|9{310}|[ .,:'/()$€−é円-]|h|m|kr|May |pm|billion){0,14}",
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn words_and_sentences_are_slices_of_text(text in generate_text()) {
        for word in split_words(&text) {
            prop_assert_eq!(text.get(word.span), Some(word.text.as_str()));
        }
        let without_whitespace = |text: &str| text.replace(char::is_whitespace, "");
        prop_assert_eq!(without_whitespace(&String::from_iter(split_sentences(&text))), without_whitespace(&text));
    }

    #[test]
    fn multilingual_normalization_separates_words_with_single_spaces(text in generate_text()) {
        let normalized = normalize_multilingual(&text);
        prop_assert_eq!(Vec::from_iter(normalized.split_whitespace()).join(" "), normalized);
    }

    #[test]
    fn coverage_is_a_fraction(query in generate_text(), text in generate_text()) {
        prop_assert!((0.0..=1.0).contains(&get_coverage(&query, &text)));
    }

    #[test]
    fn goal_has_actions_or_questions_with_valid_spans(text in generate_text()) {
        let goal = Goal::parse(&text);
        prop_assert!(goal.action_text.is_some() || !goal.questions.is_empty());
        prop_assert!(goal.actions.iter().all(|action| text.contains(action)));
        let action_text = goal.action_text.unwrap_or_default();
        for step in &goal.steps {
            prop_assert!(step.tokens.iter().all(|token| action_text.get(token.span.clone()).is_some()));
            for candidate in find_value_candidates(step) {
                prop_assert!(candidate.token_indexes().all(|index| index < step.tokens.len()));
            }
        }
    }

    #[test]
    fn value_span_is_a_substring_of_goal(text in prop_oneof![generate_text(), r#"[a-cA-C1 ,.:'"“”(é‹›]{0,60}"#]) {
        for span in find_value_spans(&text, None, None) {
            prop_assert!(text.contains(&span.text), "{:?}", span);
        }
    }

    #[test]
    fn quantities_are_finite_with_valid_spans(text in generate_text()) {
        for separator in [DecimalSeparator::Point, DecimalSeparator::Comma] {
            for quantity in parse_quantities(&text, separator) {
                prop_assert!(quantity.value.is_finite() && quantity.written_value.is_finite());
                prop_assert!(text.get(quantity.span.clone()).is_some());
                prop_assert!(quantity.format_value(&text, 1.5).1.is_finite());
            }
        }
        prop_assert!(find_money_amounts(&text).into_iter().all(|span| text.get(span).is_some()));
    }

    #[test]
    fn formatted_amount_round_trips(
        cents in -99_999_999..99_999_999_i64,
        source in prop::sample::select(&["$1,000.50", "1.000,50 €", "1 000,50 zł", "CHF 1'000.50"][..]),
    ) {
        let value = cents as f64 / 100.0;
        let (text, _) = parse_quantities(source, DecimalSeparator::Point)[0].format_value(source, value);
        prop_assert_eq!(parse_quantities(&text, DecimalSeparator::Point)[0].value, value, "{}", text);
    }

    #[test]
    fn formatted_date_and_time_round_trip(text in generate_text()) {
        let today = jiff::civil::date(2027, 1, 2);
        for date in find_dates(&text, today) {
            prop_assert_eq!(find_dates(&date.to_string(), today), [date]);
        }
        if let Some(time) = parse_time(&text) {
            prop_assert_eq!(parse_time(&time.strftime("%H:%M").to_string()), Some(time));
        }
    }
}
