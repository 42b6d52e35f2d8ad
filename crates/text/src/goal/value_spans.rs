//! Lists the substrings of a goal that could be typed into a field, for a model to choose from. It uses no grammar,
//! so it serves a goal in any language.

use std::collections::HashSet;
use std::ops::Range;

use jiff::civil::Date;

use crate::date::{DateOrder, find_dates_in_order};
use crate::tokenizer::tokenize;
use crate::{Token, TokenKind, WordClass};

const MAX_SPAN_WORD_COUNT: usize = 6;

/// Ordered from the most to the least likely to be a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpanRank {
    Quoted,
    /// A name, number, date, address or code.
    Entity,
    /// All the words between two `ValueBoundary` words, or from one to the end of its clause.
    Phrase,
    /// Any other run of this many words.
    Words(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ValueSpan {
    pub text: String,
    pub rank: SpanRank,
}

/// The tokens between two spaces, without trailing punctuation: "pa(ss)=1" is one chunk.
struct Chunk<'a> {
    span: Range<usize>,
    is_boundary: bool,
    is_entity: bool,
    trailing_punctuation: &'a str,
}

/// The distinct value spans of `goal`, sorted by rank. They include the digits of a cardinal, and with `today`, each
/// date in ISO format. `date_order` applies to ambiguous dates.
pub fn find_value_spans(goal: &str, today: Option<Date>, date_order: Option<DateOrder>) -> Vec<ValueSpan> {
    let mut spans = Vec::new();
    let mut add = |rank, text: &str| spans.push(ValueSpan { text: text.to_owned(), rank });
    let tokens = tokenize(goal);
    // A placeholder such as `‹secret:NAME›` has no quotation marks to remove, and is ranked as an entity.
    let is_quotation = |token: &Token| token.kind == TokenKind::Quoted && token.text.len() < token.span.len();
    tokens.iter().filter(|token| is_quotation(token)).for_each(|token| add(SpanRank::Quoted, &token.text));
    for date in today.into_iter().flat_map(|today| find_dates_in_order(goal, today, date_order)) {
        add(SpanRank::Entity, &date.to_string());
    }
    for unquoted in tokens.split(is_quotation) {
        add_unquoted_spans(goal, &group_chunks(goal, unquoted), &mut add);
    }
    spans.sort_by_key(|span| span.rank);
    let mut seen = HashSet::new();
    spans.retain(|span| seen.insert(span.text.clone()));
    spans
}

fn group_chunks<'a>(goal: &'a str, tokens: &[Token]) -> Vec<Chunk<'a>> {
    let is_punctuation = |c: char| ",.;:!?)]".contains(c);
    let to_chunk = |run: &[Token]| {
        let last = run.iter().rfind(|token| !token.text.chars().all(is_punctuation))?;
        let span = run[0].span.start..last.span.end;
        let rest = &goal[span.end..];
        let starts_sentence = span.start == 0 || goal[..span.start].trim_end().ends_with(['.', '!', '?']);
        let is_name = !starts_sentence && run[0].is_capitalized() && run[0].text != "I";
        Some(Chunk {
            is_boundary: !is_name && WordClass::ValueBoundary.contains(&goal[span.clone()].to_lowercase()),
            is_entity: is_name || run.iter().any(|token| matches!(token.kind, TokenKind::Literal | TokenKind::Quoted)),
            trailing_punctuation: &rest[..rest.find(|c| !is_punctuation(c)).unwrap_or(rest.len())],
            span,
        })
    };
    let lines = tokens.split(|token| token.text == "\n");
    let are_adjacent = |a: &Token, b: &Token| !goal[a.span.end..b.span.start].contains(char::is_whitespace);
    lines.flat_map(|line| line.chunk_by(are_adjacent)).filter_map(to_chunk).collect()
}

fn add_unquoted_spans(goal: &str, chunks: &[Chunk], add: &mut impl FnMut(SpanRank, &str)) {
    let get_text = |run: &[Chunk]| &goal[run[0].span.start..run[run.len() - 1].span.end];
    // "Lisbon, Portugal" and "12 Main Street" are one value each.
    let entities = chunks.chunk_by(|a, b| a.is_entity && b.is_entity && matches!(a.trailing_punctuation, "" | ","));
    entities.filter(|run| run[0].is_entity).for_each(|run| add(SpanRank::Entity, get_text(run)));
    for chunk in chunks {
        let text = &goal[chunk.span.clone()];
        if let Some(number) = WordClass::Cardinal.index_of(&text.to_lowercase()) {
            add(SpanRank::Entity, &number.to_string());
        }
        let without_symbols = text.trim_matches(['$', '€', '£', '¥', '#', '%']);
        if chunk.is_entity && !without_symbols.is_empty() {
            add(SpanRank::Entity, without_symbols);
        }
    }
    let introduces_text = |chunk: &Chunk| {
        chunk.trailing_punctuation == ":" || WordClass::TextIntroducer.contains(&goal[chunk.span.clone()])
    };
    for sentence in chunks.split_inclusive(|chunk| chunk.trailing_punctuation.contains(['.', ';', '!', '?'])) {
        if let Some(index) = sentence[..sentence.len() - 1].iter().position(introduces_text) {
            add(SpanRank::Phrase, get_text(&sentence[index + 1..]));
        }
    }
    for clause in chunks.split_inclusive(|chunk| !chunk.trailing_punctuation.is_empty()) {
        let phrases = clause.split(|chunk| chunk.is_boundary).filter(|run| !run.is_empty());
        phrases.for_each(|run| add(SpanRank::Phrase, get_text(run)));
        for length in 1..=MAX_SPAN_WORD_COUNT {
            let runs = clause.windows(length).enumerate();
            for (start, run) in runs.filter(|(_, run)| !run[0].is_boundary && !run[length - 1].is_boundary) {
                let is_clause_suffix = start > 0 && clause[start - 1].is_boundary && start + length == clause.len();
                add(if is_clause_suffix { SpanRank::Phrase } else { SpanRank::Words(length) }, get_text(run));
            }
        }
    }
}
