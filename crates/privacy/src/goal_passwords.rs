//! Finds the passwords and PINs that a goal or an instruction spells out.

use crate::{
    labelled::{split_ranges, trim_punctuation},
    value_shape::{has_digit, is_password, is_pin},
    vocabulary::{Context, CredentialKind, find_trailing_noun, is_listed, is_unspaced_script, split_words},
};

const QUOTE_PAIRS: [(char, char); 7] =
    [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('«', '»'), ('„', '“'), ('`', '`')];
/// These can come between "password" and its value.
const CONNECTORS: &str = "is as with field box input value being ist lautet est es é = :";
/// These follow "password" in a goal that does not state one.
const NON_VALUE_WORDS: &str = "and then or to for of from in into on at that which i you it if when only again too \
    instead provided given supplied saved stored above below secret manager reset page form link button tab settings \
    authentication auth login protection confirmation empty blank unchanged required optional wrong incorrect correct \
    missing expired enabled disabled hint policy length strength visible hidden";
const DETERMINERS: &str = "the my a an this our your his her their its new old current temporary confirm";
const MAX_LOOKAHEAD_WORD_COUNT: usize = 8;

struct Word<'a> {
    /// Without its quotation marks or trailing punctuation.
    text: &'a str,
    lowercase: String,
    is_quoted: bool,
    /// The punctuation that follows it.
    suffix: &'a str,
}

impl Word<'_> {
    fn is_in(&self, list: &str) -> bool {
        !self.is_quoted && is_listed(list, &self.lowercase)
    }

    fn ends_clause(&self) -> bool {
        self.suffix.contains(['.', ';']) || self.is_in("then")
    }
}

/// Returns each value in `goal` with the name for its secret, `password` or `pin`.
pub(crate) fn find_goal_passwords(goal: &str) -> Vec<(&'static str, &str)> {
    let (words, mut found) = (split_goal(goal), Vec::new());
    for clause in words.split_inclusive(Word::ends_clause) {
        for index in 0..clause.len() {
            let (before, after) = (&clause[..index], &clause[index + 1..]);
            let after = &after[..after.len().min(MAX_LOOKAHEAD_WORD_COUNT)];
            match classify_noun(&clause[index.saturating_sub(1)..=index]) {
                Some(kind) => {
                    let name = if kind == CredentialKind::Pin { "pin" } else { "password" };
                    let values = find_values(kind, before, &clause[index], after);
                    found.extend(values.into_iter().map(|word| (name, word.text)));
                }
                None => found.extend(find_sign_in_password(&clause[index], after).map(|text| ("password", text))),
            }
        }
    }
    found.retain(|(_, value)| !value.is_empty() && !value.contains('‹'));
    found
}

/// The kind of credential that the last of `words` names, if a goal can state its value.
fn classify_noun(words: &[Word]) -> Option<CredentialKind> {
    // "password123" is a value.
    let last = words.last().filter(|word| !has_digit(word.text))?;
    let parts: Vec<String> = words.iter().flat_map(|word| split_words(word.text)).collect();
    match find_trailing_noun(&parts).filter(|_| last.text.ends_with(char::is_alphabetic)) {
        Some(Context::Label(kind @ (CredentialKind::Password | CredentialKind::Pin))) => Some(kind),
        _ if last.is_in("pw pass") => Some(CredentialKind::Password),
        _ => None,
    }
}

fn find_values<'w, 'a>(
    kind: CredentialKind,
    before: &'w [Word<'a>],
    noun: &Word,
    after: &'w [Word<'a>],
) -> Vec<&'w Word<'a>> {
    let has_shape = |word: &Word| match kind {
        CredentialKind::Pin => is_pin(word.text),
        _ => word.is_quoted || is_password(word.text),
    };
    // A plain word is a value only where the phrase ends after it.
    let is_plain_value = |words: &[Word]| {
        let is_last =
            !words[0].suffix.is_empty() || words.get(1).is_none_or(|next| next.is_in("and then on at to for in"));
        kind == CredentialKind::Password && is_last && !words[0].is_in(NON_VALUE_WORDS) && !words[0].is_in(DETERMINERS)
    };
    let mut preceding = before.iter().rev().take(MAX_LOOKAHEAD_WORD_COUNT).skip_while(|word| word.is_in(DETERMINERS));
    let preposition = preceding.next();
    let mut values = Vec::new();

    // "Enter X as the password"
    if let (Some(preposition), Some(value)) = (preposition, preceding.next())
        && preposition.is_in("as for in into")
        && (has_shape(value)
            || kind == CredentialKind::Password
                && !value.is_in("it this that them one")
                && preceding.next().is_some_and(|verb| verb.is_in("enter type use put fill with and")))
    {
        values.push(value);
    }
    if noun.suffix.contains(',') {
        return values;
    }

    // "With the password X"
    let connector_count = after.iter().take_while(|word| word.is_in(CONNECTORS)).count();
    let (connectors, rest) = after.split_at(connector_count);
    let is_introduced = noun.suffix.contains([':', '='])
        || connectors.last().is_some_and(|word| word.is_in("is = :"))
        || connectors.is_empty()
            && !noun.is_in("pass")
            && preposition.is_some_and(|word| word.is_in("with and using use enter type") || word.suffix.contains(','));
    if let Some(value) = rest.first()
        && !connectors.iter().any(|word| word.suffix.contains(','))
        && (has_shape(value) && !(noun.is_in("pass") && value.is_quoted) || is_introduced && is_plain_value(rest))
    {
        values.push(value);
    }

    // "Change the password of Ada from X to Y", "the password for Ada is X"
    let is_change =
        before.iter().rev().take(MAX_LOOKAHEAD_WORD_COUNT).any(|word| word.is_in("set change update reset"));
    if values.is_empty() && rest.first().is_some_and(|word| word.is_in("to from for of")) {
        let phrase_length = rest.iter().position(|word| word.is_in("and")).unwrap_or(rest.len());
        for index in 1..phrase_length {
            let (previous, value) = (&rest[index - 1], &rest[index]);
            if previous.is_in("is") && has_shape(value)
                || is_change && previous.is_in("to from") && has_shape(value)
                || is_change && previous.is_in("to") && is_plain_value(&rest[index..])
            {
                values.push(value);
            }
        }
    }
    values
}

/// The password in "sign in as ada with X", "log in with ada / X" or "credentials ada:X", which no word names.
fn find_sign_in_password<'a>(verb: &Word, after: &[Word<'a>]) -> Option<&'a str> {
    let is_sign_in = verb.is_in("login signin log-in sign-in authenticate credentials")
        || verb.is_in("log sign") && after.first().is_some_and(|word| word.is_in("in on into"));
    if !is_sign_in {
        return None;
    }
    let is_account = |word: &Word| word.is_in("as with using credentials");
    let account_index = if is_account(verb) { 0 } else { after.iter().position(is_account)? + 1 };
    match &after[account_index..] {
        [_, separator, value, ..] if separator.is_in("/ :") => Some(value.text),
        [account, separator, value, ..]
            if separator.is_in("with using and") && !account.is_in("password") && is_password(value.text) =>
        {
            Some(value.text)
        }
        [pair, ..] => pair
            .text
            .split_once([':', '/'])
            .map(|(_, value)| value)
            .filter(|value| is_password(value) && !value.starts_with('/')),
        [] => None,
    }
}

/// Splits `goal` at whitespace, at a change of script, and after `password:` or `password=`. A quotation is one word.
fn split_goal(goal: &str) -> Vec<Word<'_>> {
    let (mut words, mut rest) = (Vec::new(), goal.trim_start());
    while let Some(first) = rest.chars().next() {
        let (word, length) = split_quotation(rest).unwrap_or_else(|| {
            let is_separator = |c: char| c.is_whitespace() || is_unspaced_script(c) != is_unspaced_script(first);
            let mut chunk = &rest[split_ranges(rest, is_separator).next().unwrap_or(0..rest.len())];
            let is_noun = |label: &str| matches!(find_trailing_noun(&split_words(label)), Some(Context::Label(_)));
            if let Some(index) = chunk.find([':', '=']).filter(|index| is_noun(&chunk[..*index])) {
                chunk = &chunk[..=index];
                return (build_word(&chunk[..index], false, &chunk[index..]), chunk.len());
            }
            let text = Some(trim_punctuation(chunk)).filter(|text| !text.is_empty()).unwrap_or(chunk);
            let end = chunk.substr_range(text).map_or(chunk.len(), |range| range.end);
            (build_word(text, false, &chunk[end..]), chunk.len())
        });
        words.push(word);
        rest = rest[length..].trim_start();
    }
    words
}

/// The quotation that `text` starts with, and its length in bytes with the punctuation that follows it.
fn split_quotation(text: &str) -> Option<(Word<'_>, usize)> {
    let (open, close) = QUOTE_PAIRS.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let inside = &text[open.len_utf8()..];
    let is_end = |index: &usize| !inside[index + close.len_utf8()..].starts_with(|c: char| c.is_ascii_alphanumeric());
    let end = inside.match_indices(close).map(|(index, _)| index).find(is_end)?;
    let after = &inside[end + close.len_utf8()..];
    let rest = after.trim_start_matches(['.', ',', ';', ':']);
    Some((build_word(&inside[..end], true, &after[..after.len() - rest.len()]), text.len() - rest.len()))
}

fn build_word<'a>(text: &'a str, is_quoted: bool, suffix: &'a str) -> Word<'a> {
    Word { text, lowercase: text.to_lowercase(), is_quoted, suffix }
}
