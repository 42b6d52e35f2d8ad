//! Turns a chat model's log probabilities, or the probabilities that it states, into a distribution over options.

use super::api::OutputToken;

/// A distribution that was measured, and the tokens that it was measured from.
pub struct Measurement<'a> {
    pub probabilities: Vec<f64>,
    pub tokens: &'a [OutputToken],
}

/// Measures a JSON string that starts at byte `start` of the text of `tokens`, and whose value is `keys[chosen_index]`.
///
/// At each token, the probabilities are normalized over the tokens that continue some key, as constrained decoding
/// does. A token that was not sampled has no known continuation, so the keys that it starts share its probability.
pub fn measure_probabilities<'a>(
    tokens: &'a [OutputToken],
    start: usize,
    keys: &[String],
    chosen_index: usize,
) -> Option<Measurement<'a>> {
    let mut end = 0;
    let first_index = tokens.iter().position(|token| {
        end += token.sampled.text.len();
        end > start
    })?;
    let tokens = &tokens[first_index..];
    // The first token may begin before the key, with its opening quote.
    let first_text = &tokens[0].sampled.text;
    let lead = first_text.get(..first_text.len() - (end - start))?;
    let texts = Vec::from_iter(keys.iter().map(|key| format!("{lead}{key}\"")));
    // The keys that match the sampled tokens so far, each with the rest of its text.
    let mut candidates = Vec::from_iter(texts.iter().map(String::as_str).enumerate());
    let (mut probabilities, mut path_probability, mut token_count) = (vec![0.0; keys.len()], 1.0, 0);
    while candidates.len() > 1 {
        let token = tokens.get(token_count)?;
        let (sampled_probability, branches) = (token.sampled.logprob.exp(), list_branches(token, &candidates));
        let total = sampled_probability + branches.iter().map(|(_, probability)| probability).sum::<f64>();
        let sampled_text = token.sampled.text.as_str();
        candidates.retain(|(_, rest)| continues_key(sampled_text, rest));
        if total <= 0.0 || candidates.iter().all(|(index, _)| *index != chosen_index) {
            return None;
        }
        for (indexes, probability) in branches {
            let share = path_probability * probability / total / indexes.len() as f64;
            indexes.into_iter().for_each(|index| probabilities[index] += share);
        }
        candidates.iter_mut().for_each(|(_, rest)| *rest = rest.get(sampled_text.len()..).unwrap_or_default());
        path_probability *= sampled_probability / total;
        token_count += 1;
    }
    probabilities[chosen_index] += path_probability;
    Some(Measurement { probabilities, tokens: &tokens[..token_count] })
}

/// Whether `token` can come next in a key whose remaining text, with its closing quote, is `rest`.
fn continues_key(token: &str, rest: &str) -> bool {
    !token.is_empty() && (rest.starts_with(token) || token.starts_with(rest))
}

/// For each token that was not sampled at this position, the `candidates` that it continues and its probability.
fn list_branches(token: &OutputToken, candidates: &[(usize, &str)]) -> Vec<(Vec<usize>, f64)> {
    let select_indexes = |predicate: &dyn Fn(&str) -> bool| {
        Vec::from_iter(candidates.iter().filter(|(_, rest)| predicate(rest)).map(|(index, _)| *index))
    };
    let others = Vec::from_iter(token.top.iter().filter(|other| other.text != token.sampled.text));
    let listed = Vec::from_iter(others.iter().copied().chain([&token.sampled]));
    // If a number is one token, "2" is the key 2. Otherwise it may also start the key 25.
    let has_whole_numbers = listed.iter().any(|it| it.text.len() > 1 && it.text.bytes().all(|b| b.is_ascii_digit()));
    let mut branches = Vec::from_iter(others.iter().map(|other| {
        let mut indexes = select_indexes(&|rest| has_whole_numbers && rest.strip_suffix('"') == Some(&other.text));
        if indexes.is_empty() {
            indexes = select_indexes(&|rest| continues_key(&other.text, rest));
        }
        (indexes, other.logprob.exp())
    }));
    // A key whose token is not listed gets the most that it can have, so the choice is never overestimated.
    let unlisted = select_indexes(&|rest| listed.iter().all(|it| !continues_key(&it.text, rest)));
    let remainder = (1.0 - listed.iter().map(|it| it.logprob.exp()).sum::<f64>()).max(0.0);
    let smallest = token.top.iter().map(|it| it.logprob.exp()).fold(1.0, f64::min);
    let unlisted_probability = remainder.min(smallest * unlisted.len() as f64);
    branches.push((unlisted, unlisted_probability));
    branches.retain(|(indexes, _)| !indexes.is_empty());
    branches
}

/// Completes a distribution over `option_count` options. The choice keeps its stated probability. The options that
/// were not mentioned share what `alternatives` leave over, and `alternatives` are scaled if that is not possible.
pub fn complete_stated_probabilities(
    option_count: usize,
    (chosen_index, chosen_probability): (usize, f64),
    alternatives: &[(usize, f64)],
) -> Vec<f64> {
    let mut probabilities = vec![0.0; option_count];
    for &(index, probability) in alternatives.iter().filter(|(index, _)| *index != chosen_index) {
        probabilities[index] = probability;
    }
    let (available, stated) = (1.0 - chosen_probability, probabilities.iter().sum::<f64>());
    let unmentioned_count = probabilities.iter().filter(|probability| **probability == 0.0).count() - 1;
    for probability in &mut probabilities {
        if stated > available || unmentioned_count == 0 {
            *probability = *probability / stated * available;
        } else if *probability == 0.0 {
            *probability = (available - stated) / unmentioned_count as f64;
        }
    }
    probabilities[chosen_index] = chosen_probability;
    probabilities
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::api::TokenLogprob;
    use super::*;

    /// Each position lists its tokens with their probabilities, and the first is sampled.
    fn build_tokens(positions: &[&[(&str, f64)]]) -> Vec<OutputToken> {
        let build_token = |position: &&[(&str, f64)]| {
            let build_logprob = |&(text, it): &(&str, f64)| TokenLogprob { text: text.into(), logprob: it.ln() };
            OutputToken { sampled: build_logprob(&position[0]), top: position.iter().map(build_logprob).collect() }
        };
        positions.iter().map(build_token).collect()
    }

    /// The first of `keys` is chosen.
    #[track_caller]
    fn assert_measurement(keys: &str, start: usize, positions: &[&[(&str, f64)]], expected: Option<&str>) {
        let (keys, tokens) = (Vec::from_iter(keys.split(' ').map(String::from)), build_tokens(positions));
        let actual = measure_probabilities(&tokens, start, &keys, 0)
            .map(|it| Vec::from_iter(it.probabilities.iter().map(|probability| format!("{probability:.2}"))).join(" "));
        assert_eq!(actual.as_deref(), expected);
    }

    #[test]
    fn measures_choice_across_tokenizations() {
        assert_measurement("yes no", 1, &[&[("\"", 1.0)], &[("yes", 0.6), ("no", 0.2), ("I", 0.2)]], Some("0.75 0.25"));
        assert_measurement("yes no", 1, &[&[("\"yes", 0.7), ("\"no", 0.3)]], Some("0.70 0.30"));
        assert_measurement("CLICK DONE", 0, &[&[("CL", 0.5), ("CLICK", 0.3), ("D", 0.2)]], Some("0.80 0.20"));
        let single_digits: [&[_]; 2] = [&[("1", 0.8), ("2", 0.2)], &[("\"}", 0.5), ("2", 0.5)]];
        assert_measurement("1 12 2 25", 0, &single_digits, Some("0.40 0.40 0.10 0.10"));
        assert_measurement("12 1 2 25", 0, &[&[("12", 0.5), ("1", 0.3), ("2", 0.2)]], Some("0.50 0.30 0.20 0.00"));
        assert_measurement("yes no", 0, &[&[("maybe", 1.0)]], None);
    }

    #[test]
    fn does_not_overestimate_choice_whose_rivals_are_unlisted() {
        assert_measurement("a b c", 0, &[&[("a", 0.4)]], Some("0.40 0.30 0.30"));
        assert_measurement("a b", 0, &[&[("a", 0.01), ("The", 0.9)]], Some("0.50 0.50"));
    }

    proptest! {
        #![proptest_config(crate::testing::build_proptest_config())]

        #[test]
        fn stated_probabilities_sum_to_one(
            option_count in 2..8_usize,
            chosen_probability in 0.0..=1.0_f64,
            alternatives in prop::collection::vec((0..8_usize, prop_oneof![Just(0.0), 0.0..=1.0_f64]), 0..8),
        ) {
            let alternatives = Vec::from_iter(alternatives.into_iter().map(|(index, it)| (index % option_count, it)));
            let probabilities = complete_stated_probabilities(option_count, (1, chosen_probability), &alternatives);
            prop_assert_eq!(probabilities[1], chosen_probability);
            prop_assert!(probabilities.iter().all(|probability| (0.0..=1.0).contains(probability)));
            prop_assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        }

        #[test]
        fn measured_probabilities_sum_to_one(
            keys in prop::collection::hash_set("[12é]{1,3}", 2..8),
            others in prop::collection::vec(("[12é\"]{0,2}", 0.001..0.1_f64), 0..5),
        ) {
            let keys = Vec::from_iter(keys);
            let texts = Vec::from_iter(keys[0].chars().chain(['"']).map(String::from));
            let others = others.iter().map(|(text, probability)| (text.as_str(), *probability));
            let build_position = |text| Vec::from_iter([(String::as_str(text), 0.5)].into_iter().chain(others.clone()));
            let positions = Vec::from_iter(texts.iter().map(build_position));
            let tokens = build_tokens(&Vec::from_iter(positions.iter().map(Vec::as_slice)));
            let probabilities = measure_probabilities(&tokens, 0, &keys, 0).unwrap().probabilities;
            prop_assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        }
    }
}
