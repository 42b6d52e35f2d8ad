//! Chooses the text that identifies a control's row in a replay, when its times and hashes may have changed.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

const MAX_PHRASE_LENGTH: usize = 120;

/// Matches what changes between two visits of a row, and what truncation or redaction has replaced.
static VOLATILE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let unit = r"(?:s|m|h|d|w|y|mo|(?:sec|second|min|minute|hr|hour|day|week|month|year)s?)";
    let amount = format!(r"(?:(?:about|over|almost|less than) )?(?:\d+ ?|(?:an?|one|a few|few) ){unit}");
    let month = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*(?:ary|ch|il|ust|ber)|e|y|t)?\.?";
    let patterns = [
        format!(r"\b(?:{amount},? ?)+ (?:ago|left|remaining)\b|\bin {amount}\b"),
        r"\b(?:just now|now|today|yesterday|tomorrow|moments? ago|last (?:week|month|year))\b".to_owned(),
        r"\b\d+(?:\.\d+)?(?:ms|s|m|h|d)(?: ?\d+[smh])*\b".to_owned(),
        r"\b\d{4}[-/]\d\d[-/]\d\d(?:[t.]\d[\d:.]*z?)?|\b\d\d?[/.]\d\d?[/.](?:\d{4}|\d\d)\b".to_owned(),
        format!(r"\b(?:{month} \d\d?|\d\d? {month})(?:,? \d{{4}})?\b"),
        r"\b\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[ap]\.?m\b\.?)?".to_owned(),
        r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?<hash>[0-9a-f]{7,64})\b".to_owned(),
        r"‹[^›]*›?|\S*….*".to_owned(),
    ];
    Regex::new(&format!("(?i){}", patterns.join("|"))).expect("a valid pattern")
});

/// A number is an ID and a word is a name, but a mix of hexadecimal letters and digits is a hash.
fn is_hash(word: &str) -> bool {
    word.contains(char::is_alphabetic) && word.contains(char::is_numeric)
}

/// Splits `row` at its volatile parts.
fn split_stable_phrases(row: &str) -> Vec<&str> {
    let volatile_ranges = VOLATILE_PATTERN
        .captures_iter(row)
        .filter(|captures| captures.name("hash").is_none_or(|word| is_hash(word.as_str())))
        .map(|captures| captures.get_match().range());
    let bounds = [0].into_iter().chain(volatile_ranges.flat_map(|range| [range.start, range.end])).chain([row.len()]);
    let phrases = bounds.tuples().map(|(start, end)| limit_length(row[start..end].trim_matches(is_separator)));
    phrases.filter(|phrase| phrase.contains(char::is_alphanumeric)).collect()
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | '|' | '·' | '•' | '-' | '–' | '—')
}

/// Truncates at a word boundary, because `near` matches whole words.
fn limit_length(phrase: &str) -> &str {
    match phrase.char_indices().nth(MAX_PHRASE_LENGTH) {
        Some((end, _)) => phrase[..end].rsplit_once(' ').map_or(&phrase[..end], |(start, _)| start),
        None => phrase,
    }
}

/// Compares whole words and ignores case, as `near` does.
fn contains_phrase(text: &str, phrase: &str) -> bool {
    let (text, phrase) = (text.to_lowercase(), phrase.to_lowercase());
    text.match_indices(&phrase).any(|(start, _)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + phrase.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Returns the runs of words in `row` that `goal` contains too, longest first.
fn find_shared_phrases(row: &str, goal: &str) -> Vec<String> {
    let words: Vec<&str> = row.split(' ').collect();
    let get_longest_run = |start: usize| {
        let runs = (start + 1..=words.len()).map(|end| words[start..end].join(" "));
        runs.take_while(|run| contains_phrase(goal, run)).last()
    };
    let runs = (0..words.len()).filter_map(get_longest_run);
    let runs = runs.filter(|run| run.contains(char::is_alphanumeric) && !run.contains(['‹', '›', '…']));
    runs.sorted_by_key(|run| std::cmp::Reverse(run.len())).collect()
}

/// Returns a phrase of `row` that none of `other_rows` contains: the one by which `goal` named the row, else its first
/// stable one, else the row with its volatile parts. `None` if the rows do not differ.
pub(super) fn choose_row_text(row: &str, other_rows: &[&str], goal: &str) -> Option<String> {
    // Without other rows, nothing shows that a word of the goal identifies this one.
    let shared_phrases = if other_rows.is_empty() { Vec::new() } else { find_shared_phrases(row, goal) };
    let whole_row = limit_length(row.split(['…', '‹']).next().unwrap_or_default().trim());
    let stable_phrases = split_stable_phrases(row).into_iter().chain((!other_rows.is_empty()).then_some(whole_row));
    let mut candidates = shared_phrases.into_iter().chain(stable_phrases.map(str::to_owned));
    let is_unique =
        |phrase: &String| !phrase.is_empty() && !other_rows.iter().any(|other| contains_phrase(other, phrase));
    // `near` prefers a row whose whole text it equals.
    candidates.find(is_unique).or_else(|| {
        (row == whole_row && !other_rows.contains(&row) && !other_rows.is_empty() && !row.is_empty())
            .then(|| row.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn chooses_stable_text_that_no_other_row_has() {
        for (row, other_row, goal, expected) in [
            ("feature-x 2 minutes ago 51fa80c3de", "main 2 minutes ago 9c41e07a2b", "", Some("feature-x")),
            ("running an hour ago invoicer 14:02", "running just now mailer 14:02", "", Some("invoicer")),
            ("Jan 9, 2027, 7:14 a.m. Order 1000042", "Jan 9, 2027, 7:15 a.m. Order 1000043", "", Some("Order 1000042")),
            ("2027-01-09T07:14:00Z nightly 3m 2s", "2027-01-08T07:14:00Z weekly 5s", "", Some("nightly")),
            ("Blue kettle 3 comments", "Red kettle 1 comment", "Open the blue kettle", Some("Blue kettle")),
            ("deploy 51fa80c3de", "deploy 9c41e07a2b", "Revert 51fa80c3de", Some("51fa80c3de")),
            ("backup 10:00", "backup 11:00", "", Some("backup 10:00")),
            ("Order 10", "Order 104", "", Some("Order 10")),
            ("Rope", "Rope ladder", "", Some("Rope")),
            ("Rope", "Rope", "", None),
        ] {
            assert_eq!(choose_row_text(row, &[other_row], goal).as_deref(), expected, "{row}");
        }
        assert_eq!(choose_row_text("Rope $12.00 yesterday", &[], "Buy rope").as_deref(), Some("Rope $12.00"));
        assert_eq!(choose_row_text("2 days ago", &[], ""), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn chosen_text_is_part_of_the_row(row in r"(\PC|[ ‹›…]|2 days ago|\d){0,160}", goal in r"\PC{0,20}") {
            prop_assert!(choose_row_text(&row, &["other"], &goal).is_none_or(|text| row.contains(&text)));
        }
    }
}
