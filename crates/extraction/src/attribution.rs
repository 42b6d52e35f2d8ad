//! Finds who did something, in text such as "opened 2 days ago by noor" or "noor opened issue 2".

use std::ops::Range;

use pilothouse_text::lexicon::PersonRole;
use pilothouse_text::{Token, WordClass, split_words};

const MAX_NAME_WORD_COUNT: usize = 3;

/// The first verb of a `PersonRole` in `text` that has an agent, and the byte range of the agent's name.
pub(super) fn find_attribution(text: &str) -> Option<(Token, Range<usize>)> {
    let words = split_words(text);
    let mut verbs = words.iter().filter(|word| PersonRole::find_by_verb(word).is_some());
    verbs.find_map(|verb| Some((verb.clone(), find_agent(text, &words, verb)?)))
}

/// The byte range of the name that `verb`, which is one of the `words` of `text`, is attributed to.
pub(super) fn find_agent(text: &str, words: &[Token], verb: &Token) -> Option<Range<usize>> {
    let index = words.iter().position(|word| word.span == verb.span)?;
    let preposition = if verb.stem == "assign" { "to" } else { "by" };
    let mut clause = words[index + 1..].iter().take_while(|word| PersonRole::find_by_verb(word).is_none());
    if let Some(preposition) = clause.find(|word| word.normalized == preposition) {
        let start = text.len() - text[preposition.span.end..].trim_start_matches([' ', ':']).len();
        let length = get_name_length(&text[start..]);
        let is_name = |first: &Token| !first.is_stop_word() && !first.starts_with_digit();
        return split_words(&text[start..start + length]).first().is_some_and(is_name).then_some(start..start + length);
    }
    // In the active voice, the name starts the text and a determiner or the kind of the object follows the verb.
    let name = text[..verb.span.start].trim_end();
    let has_object = words
        .get(index + 1)
        .is_some_and(|next| next.is_determiner() || next.is_entity_noun() || text[verb.span.end..].starts_with(" #"));
    let is_name = |first: &Token| !first.is_stop_word() && !WordClass::EntityNoun.matches_word(first);
    let is_agent = has_object && preposition == "by" && !verb.is_capitalized() && get_name_length(name) == name.len();
    (is_agent && words[..index].first().is_some_and(is_name)).then_some(0..name.len())
}

/// The length in bytes of the user name, or of the capitalized words, that `text` starts with.
fn get_name_length(text: &str) -> usize {
    let is_capitalized = |part: &str| part.starts_with(char::is_uppercase);
    let parts = Vec::from_iter(text.split(' ').take(MAX_NAME_WORD_COUNT));
    let continues_name =
        |pair: &&[&str]| pair.iter().all(|part| is_capitalized(part)) && !pair[0].ends_with([',', ';']);
    let part_count = 1 + parts.windows(2).take_while(continues_name).count();
    parts[..part_count].join(" ").trim_end_matches([',', '.', ';', ':', ')']).len()
}
