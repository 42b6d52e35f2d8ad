//! Splits text into sentences and into `Token`s. `split_words` serves any text; `tokenize` also recognizes the
//! quotations, literals and punctuation of a goal.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use crate::date::{MAX_DATE_WORD_COUNT, parse_date, parse_month_and_year, parse_time};
use crate::lexicon::{MAX_COMPOUND_WORD_COUNT, Verb};
use crate::normalize::{normalize, segment_words};
use crate::similarity::is_compound_synonym;
use crate::{LEXICON, Token, TokenKind, WordClass};

/// The value of `today` for recognizing a date. It affects which date a phrase denotes, not whether it denotes one.
const REFERENCE_DATE: Date = Date::constant(2000, 1, 1);

/// A capture group matches the content of a quotation, or a whole placeholder such as `‹secret:NAME›`.
static TOKEN_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""([^"]*)"|“([^”]*)”|„([^“]*)“|«([^»]*)»|`([^`]*)`|['‘]((?:[^'’]|['’]\w)*)['’]\B|(‹[^›]*›)"#;
    let word = r#"\w+://\S*[^\s,.;:!?)]|(?:[^\s,.;:!?=()\[\]"]|,\d{3}\b|[.:!?]+[^\s,.;:!?=()\[\]"])+"#;
    Regex::new(&format!(r"{quoted}|{word}|[,.;:!?=\n]")).expect("the token pattern is valid")
});

/// The byte range of `slice`, which must be a slice of `text`.
pub(crate) fn get_span(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

/// One `TokenKind::Word` for each run of letters and digits. In text that has none, each symbol such as "✓" is a word.
pub fn split_words(text: &str) -> Vec<Token> {
    segment_words(text).map(|word| Token::new(word, TokenKind::Word, get_span(text, word))).collect()
}

/// The trimmed, non-empty sentences of `text`. A period after an initial or an abbreviation, or before a lowercase
/// word, does not end a sentence.
pub fn split_sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends_sentence = |(offset, mark): &(usize, &str)| {
        let word = text[..*offset].rsplit(' ').next().unwrap_or_default();
        let is_initial = word.chars().count() == 1 && word.starts_with(char::is_uppercase);
        text[offset + mark.len()..].strip_prefix(' ').is_some_and(|rest| {
            *mark != "."
                || !rest.starts_with(char::is_lowercase) && !is_initial && !WordClass::Abbreviation.contains(word)
        })
    };
    let ends = text.match_indices(['.', '!', '?']).filter(ends_sentence).map(|(offset, mark)| offset + mark.len());
    let take_sentence = |start: &mut usize, end: usize| Some(text[std::mem::replace(start, end)..end].trim());
    ends.chain([text.len()]).scan(0, take_sentence).filter(|sentence| !sentence.is_empty())
}

/// The tokens of `goal`. A quotation is one token. Brackets, and the markers of list items, yield no token.
pub(crate) fn tokenize(goal: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    // Capitalization does not identify names in a long goal whose every word is capitalized.
    let is_case_significant =
        goal.split_whitespace().count() < 6 || goal.split_whitespace().any(|word| word.starts_with(char::is_lowercase));
    for captures in TOKEN_PATTERN.captures_iter(goal) {
        let span = captures.get_match().range();
        let quoted = captures.iter().skip(1).flatten().next();
        let text = quoted.map_or(&goal[span.clone()], |content| content.as_str());
        let (before, after) = (&goal[..span.start], &goal[span.end..]);
        let is_list_marker = ["-", "*", "•"].contains(&text)
            || text.parse::<u8>().is_ok() && (after.starts_with(". ") || after.starts_with(") "));
        if is_list_marker && before.rsplit('\n').next().is_some_and(|line| line.trim().is_empty()) {
            continue;
        }
        if text == "."
            && let Some(last) = tokens.last_mut().filter(|last| is_abbreviated_name(last, after))
        {
            last.text.push('.');
            last.span.end = span.end;
            continue;
        }
        let starts_sentence = tokens.last().is_none_or(Token::is_sentence_end);
        let is_name = is_case_significant
            && !tokens.is_empty()
            && text.chars().skip(usize::from(starts_sentence)).any(char::is_uppercase)
            && text.split(['\'', '’']).next() != Some("I");
        let kind = match text {
            _ if quoted.is_some() => TokenKind::Quoted,
            "," | "." | ";" | ":" | "!" | "?" | "=" | "\n" | ">" | "→" | "->" | "-" | "–" | "—" => {
                TokenKind::Punctuation
            }
            _ if text.contains(|c: char| c.is_numeric() || "@_./".contains(c)) => TokenKind::Literal,
            _ if is_name => TokenKind::Name,
            _ => TokenKind::Word,
        };
        tokens.push(Token::new(text, kind, span));
    }
    tokens
}

/// Whether the period between `token` and `rest` belongs to `token`, as in "J. Austen", and ends no sentence.
fn is_abbreviated_name(token: &Token, rest: &str) -> bool {
    let next_word = rest.strip_prefix(' ').and_then(|rest| rest.split([' ', ',', '.']).next());
    let next_word = next_word.unwrap_or_default().to_lowercase();
    let starts_step = next_word.is_empty()
        || Verb::from_spelling(&next_word).is_some()
        || WordClass::SequenceAdverb.contains(&next_word)
        || WordClass::Article.contains(&next_word);
    token.kind == TokenKind::Name
        && token.text.len() <= 3
        && (token.text.len() == 1 || WordClass::Honorific.contains(&token.text.to_lowercase()))
        && !starts_step
}

/// Merges each run of `tokens` that is a date, a time or a multi-word lexicon entry into one token.
pub(crate) fn merge_compounds(goal: &str, tokens: &[Token]) -> Vec<Token> {
    let mut merged = Vec::new();
    let mut rest = tokens;
    while let [first, ..] = rest {
        let get_run_span = |length: usize| first.span.start..rest[length - 1].span.end;
        let is_word = |token: &Token| token.kind != TokenKind::Punctuation;
        let max_length = rest.iter().take(MAX_DATE_WORD_COUNT).take_while(|it| it.kind != TokenKind::Quoted).count();
        let date_length = (1..=max_length).rev().find(|&length| {
            is_word(first) && is_word(&rest[length - 1]) && is_date_or_time(&goal[get_run_span(length)])
        });
        let (length, kind) = date_length.map(|length| (length, TokenKind::Literal)).unwrap_or_else(|| {
            let word_count =
                rest[..max_length].iter().take(MAX_COMPOUND_WORD_COUNT).take_while(|it| is_word(it)).count();
            let length = (2..=word_count).rev().find(|&length| is_compound(&normalize(&goal[get_run_span(length)])));
            (length.unwrap_or(1), first.kind)
        });
        let text = if length == 1 { &first.text } else { &goal[get_run_span(length)] };
        merged.push(Token::new(text, kind, get_run_span(length)));
        rest = &rest[length..];
    }
    merged
}

fn is_date_or_time(text: &str) -> bool {
    parse_date(text, REFERENCE_DATE).is_some() || parse_time(text).is_some() || parse_month_and_year(text).is_some()
}

fn is_compound(normalized: &str) -> bool {
    use WordClass::{
        Filler, GenericNoun, Gesture, Negation, PenultimatePosition, PlanningWord, Preposition, SequenceAdverb,
    };
    let classes =
        [Preposition, SequenceAdverb, Negation, PlanningWord, GenericNoun, Filler, PenultimatePosition, Gesture];
    is_compound_synonym(normalized)
        || Verb::from_spelling(normalized).is_some()
        || LEXICON.roles.contains_key(normalized)
        || LEXICON.superlatives.contains_key(normalized)
        || classes.iter().any(|class| class.contains(normalized))
}

#[cfg(test)]
mod tests {
    use TokenKind::{Literal, Name, Punctuation, Quoted, Word};

    use super::*;

    #[track_caller]
    fn check(goal: &str, expected: &[(&str, TokenKind)]) {
        let tokens = merge_compounds(goal, &tokenize(goal));
        assert_eq!(Vec::from_iter(tokens.iter().map(|token| (token.text.as_str(), token.kind))), expected);
    }

    #[test]
    fn classifies_quotations_names_and_literals() {
        check("Type 'It's late', Ada", &[("Type", Word), ("It's late", Quoted), (",", Punctuation), ("Ada", Name)]);
        check("Email a@b.org ‹secret:PIN›", &[("Email", Word), ("a@b.org", Literal), ("‹secret:PIN›", Quoted)]);
        check("1. Open J. Austen", &[(".", Punctuation), ("Open", Word), ("J.", Name), ("Austen", Name)]);
    }

    #[test]
    fn merges_dates_and_compounds() {
        check("Sign in on March 4th, 2028", &[("Sign in", Word), ("on", Word), ("March 4th, 2028", Literal)]);
        check("Book 7:30 pm", &[("Book", Word), ("7:30 pm", Literal)]);
    }

    #[test]
    fn compares_words_by_stem_and_synonym() {
        let words = split_words("Prices, price: cost (weight)");
        assert_eq!(Vec::from_iter(words.iter().map(|word| word.span.clone())), [0..6, 8..13, 15..19, 21..27]);
        assert_eq!(words[0], words[1]);
        assert!(words[0].is_synonym_of(&words[2]) && !words[0].is_synonym_of(&words[3]));
    }

    #[test]
    fn keeps_abbreviations_inside_sentences() {
        let sentences = Vec::from_iter(split_sentences("Ask Dr. J. Lee. It is 2.5 kg! Why?"));
        assert_eq!(sentences, ["Ask Dr. J. Lee.", "It is 2.5 kg!", "Why?"]);
    }
}
