//! Credentials that have no format of their own, and are recognized by a sentence, a label or a column header.

use std::{collections::HashSet, ops::Range};

use pilothouse_core::Control;
use serde::Deserialize;
use specta::Type;

use crate::{
    value_shape::{
        has_digit, has_mixed_run, is_authenticator_key, is_password, is_pin, is_random, is_recovery_code,
        is_seed_phrase, is_uuid,
    },
    vocabulary::{
        Context, CredentialKind, classify_context, has_credential_stem, is_label_word, is_unspaced_script,
        mentions_authenticator,
    },
};

/// Bounds the work for each value, which keeps the search linear.
const MAX_CONTEXT_BYTES: usize = 160;
const MAX_TRAILING_CONTEXT_BYTES: usize = 48;
const MAX_PASSWORD_BYTES: usize = 128;
/// Equally long words are the groups of one value up to this length, and separate values beyond it.
const MAX_GROUP_LENGTH: usize = 6;

/// A page's text that may contain a credential, and what the page calls it.
#[derive(Clone, Debug, Default, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct LabelledText {
    pub text: String,
    /// Its label, its column header and the text and heading above it, nearest first.
    pub labels: Vec<String>,
    /// The ids and class names of its element, and the word that follows it in a list item.
    pub identifiers: Vec<String>,
    /// Its markup is that of a record's id: it links to a URL that contains it, or has a class such as `commit`.
    pub is_record_id: bool,
    /// Each word of `text` is an element of its own, which other text of the page can contain alone.
    pub is_split: bool,
}

/// How closely a context refers to a value.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    /// The value follows its label.
    Labelled,
    /// The value follows a sentence about a credential.
    Adjacent,
    /// Unrelated text comes between them.
    Distant,
}

fn is_credential(kind: CredentialKind, value: &str, relation: Relation) -> bool {
    let is_labelled = relation == Relation::Labelled;
    let is_key = || {
        !value.contains(|c: char| !is_key_character(c) && c != ' ' && c != '=')
            && (is_random(value, if is_labelled && !value.contains(' ') { 12 } else { 16 })
                && (relation != Relation::Distant || !is_uuid(value))
                || is_labelled && has_mixed_run(value))
    };
    match kind {
        CredentialKind::Key => is_key(),
        CredentialKind::Password => is_key() || is_labelled && is_password(value),
        CredentialKind::Pin => is_labelled && is_pin(value),
        CredentialKind::RecoveryCode => is_recovery_code(value) && !is_uuid(value),
        CredentialKind::SeedPhrase => is_seed_phrase(value),
    }
}

/// Returns the kind of credential that one of `contexts`, which are nearest first, makes of `value`.
fn resolve_kind(value: &str, contexts: &[Context]) -> Option<CredentialKind> {
    let mut is_adjacent = true;
    for &context in contexts {
        let (kind, relation) = match context {
            Context::Empty => continue,
            Context::Identifier => return None,
            Context::Label(kind) if is_adjacent => (Some(kind), Relation::Labelled),
            Context::Mention(kind) if is_adjacent => (Some(kind), Relation::Adjacent),
            Context::Label(kind) | Context::Mention(kind) => (Some(kind), Relation::Distant),
            Context::Unrelated => (None, Relation::Distant),
        };
        if kind.is_some_and(|kind| is_credential(kind, value, relation)) {
            return kind;
        }
        is_adjacent = false;
    }
    None
}

/// Returns the credentials in `text` that its own words name.
pub(crate) fn find_in_text(text: &str) -> Vec<Range<usize>> {
    if !has_credential_stem(text) {
        return Vec::new();
    }
    find_credentials(text, &PageContext::default()).into_iter().map(|(range, _)| range).collect()
}

/// Returns the credentials in `texts`, which are from one document, and the texts that it marks as identifiers.
pub(crate) fn find_in_page(texts: &[LabelledText]) -> (Vec<&str>, Vec<&str>) {
    let (mut values, mut record_ids, mut code_lists) = (Vec::new(), Vec::new(), HashSet::new());
    for LabelledText { text, labels, identifiers, is_record_id, is_split } in texts {
        let mut page = PageContext {
            labels: labels.iter().map(|label| classify_context(label)).collect(),
            identifiers: identifiers.iter().map(|identifier| classify_context(identifier)).collect(),
            mentions_authenticator: labels.iter().any(|label| mentions_authenticator(label)),
        };
        // The title of a commit can mention a key, but a column header is short.
        if *is_record_id {
            page.labels.truncate(usize::from(labels.first().is_some_and(|label| label.split(' ').count() <= 2)));
        }
        let credentials = find_credentials(text, &page);
        if credentials.is_empty() && (*is_record_id || page.labels.first() == Some(&Context::Identifier)) {
            record_ids.push(text.as_str());
        }
        for (range, kind) in credentials {
            if kind == CredentialKind::RecoveryCode {
                code_lists.insert((labels, range.len()));
            }
            let value = &text[range];
            values.push(value);
            values.extend(value.split(' ').filter(|_| *is_split));
        }
    }
    // A code can be pronounceable by chance, but it has the labels and the length of the other codes.
    let is_listed_code = |entry: &&LabelledText| {
        code_lists.contains(&(&entry.labels, entry.text.len()))
            && entry.text.chars().all(is_key_character)
            && !is_capitalized(&entry.text)
    };
    values.extend(texts.iter().filter(is_listed_code).map(|entry| entry.text.as_str()));
    (values, record_ids)
}

#[derive(Default)]
struct PageContext {
    labels: Vec<Context>,
    identifiers: Vec<Context>,
    mentions_authenticator: bool,
}

fn find_credentials(text: &str, page: &PageContext) -> Vec<(Range<usize>, CredentialKind)> {
    let mut found: Vec<(Range<usize>, CredentialKind)> = Vec::new();
    // A context ends at the previous value, which it would otherwise describe.
    let mut context_start = 0;
    for range in find_candidates(text) {
        let value = &text[range.clone()];
        if range.start < context_start || Control::is_id_position(text, &range) {
            continue;
        }
        let start = text.ceil_char_boundary(range.start.saturating_sub(MAX_CONTEXT_BYTES)).max(context_start);
        // The name in a token is not a label.
        let before = text[start..range.start].rsplit('›').next().unwrap_or_default();
        let previous = found.last().filter(|(previous, _)| previous.end + before.len() == range.start);
        let list_kind = previous.filter(|(previous, kind)| {
            is_list_separator(before) && (previous.len() == range.len() || *kind == CredentialKind::RecoveryCode)
        });
        let contexts = match list_kind {
            Some(&(_, kind)) => vec![Context::Label(kind)],
            None => [classify_preceding_text(before)].into_iter().chain(page.labels.iter().copied()).collect(),
        };
        let kind = resolve_kind(value, &contexts).or_else(|| {
            if contexts.iter().find(|context| **context != Context::Empty) == Some(&Context::Identifier) {
                return None;
            }
            let is_setup_key =
                || is_authenticator_key(value) && (page.mentions_authenticator || mentions_authenticator(before));
            let mut identifiers = page.identifiers.iter().filter(|_| contexts[0] == Context::Empty);
            is_setup_key()
                .then_some(CredentialKind::Key)
                .or_else(|| identifiers.find_map(|&identifier| resolve_kind(value, &[identifier])))
                .or_else(|| resolve_kind(value, &[classify_following_text(&text[range.end..])]))
        });
        if let Some(kind) = kind {
            context_start = range.end;
            found.push((range, kind));
        } else if !value.contains(' ') && value.chars().all(is_key_character) && is_random(value, 16) {
            context_start = range.end;
        }
    }
    add_pronounceable_codes(text, &mut found);
    found
}

/// Adds the neighbours of each recovery code that have its length.
fn add_pronounceable_codes(text: &str, found: &mut Vec<(Range<usize>, CredentialKind)>) {
    let codes = found.iter().filter(|(_, kind)| *kind == CredentialKind::RecoveryCode);
    let code_starts: HashSet<usize> = codes.map(|(range, _)| range.start).collect();
    if code_starts.is_empty() {
        return;
    }
    let words: Vec<_> = split_ranges(text, |c| !is_key_character(c)).collect();
    let lists = words.chunk_by(|a, b| a.len() == b.len() && is_list_separator(&text[a.end..b.start]));
    for list in lists.filter(|list| list.len() >= 3 && list.iter().any(|word| code_starts.contains(&word.start))) {
        let others = list.iter().filter(|word| word.len() > MAX_GROUP_LENGTH && !code_starts.contains(&word.start));
        found.extend(others.map(|word| (word.clone(), CredentialKind::RecoveryCode)));
    }
}

fn is_list_separator(text: &str) -> bool {
    !text.trim().trim_end_matches("and").contains(char::is_alphabetic)
}

fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase)
}

/// Classifies the text before a value in the same string.
fn classify_preceding_text(before: &str) -> Context {
    // In a table's row, only the value's own cell or the one before it can name it.
    let cell = before.trim_end().trim_end_matches('|').rsplit(" | ").next().unwrap_or_default();
    let before = &before[find_range(before, cell).map_or(0, |range| range.start)..];
    if !has_credential_stem(before) {
        // Only the last words can matter, which saves time in a long text.
        return classify_context(
            &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_TRAILING_CONTEXT_BYTES))..],
        );
    }
    // An earlier sentence counts only if the value's own sentence has no other subject.
    let sentence = before.trim_end().rsplit(". ").next().unwrap_or_default();
    let context = classify_context(if sentence.ends_with(':') { before } else { sentence });
    // In a row or a list, the previous item is not necessarily a label.
    let gap = before.rsplit(|c: char| c.is_alphabetic() || c == ':').next().unwrap_or_default();
    match context {
        Context::Label(kind @ (CredentialKind::Password | CredentialKind::Pin)) if gap.contains(['|', '\n', ',']) => {
            Context::Mention(kind)
        }
        _ => context,
    }
}

/// Classifies the text after a value: "… is your API key", "use … as the password".
fn classify_following_text(after: &str) -> Context {
    let after =
        after[..after.floor_char_boundary(MAX_TRAILING_CONTEXT_BYTES)].trim_start_matches(['"', '”', '’', '\'']);
    if after.starts_with(" to authenticate") {
        return Context::Mention(CredentialKind::Key);
    }
    let phrase =
        [" is your ", " as your ", " is the ", " as the "].iter().find_map(|prefix| after.strip_prefix(prefix));
    let Some(phrase) = phrase.and_then(|phrase| phrase.split(['.', ',', ';', '\n']).next()) else {
        return Context::Unrelated;
    };
    let noun_phrase = [" for ", " to ", " in ", " and "].iter().filter_map(|word| phrase.find(word)).min();
    classify_context(&phrase[..noun_phrase.unwrap_or(phrase.len())])
}

fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_+/~.-".contains(character)
}

/// The ranges of the non-empty parts of `text` between separators.
pub(crate) fn split_ranges(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    text.split(is_separator).filter(|part| !part.is_empty()).filter_map(|part| find_range(text, part))
}

/// The ranges that could be a credential of some kind. They are ordered by start, longest first, and may overlap.
fn find_candidates(text: &str) -> Vec<Range<usize>> {
    let mut candidates = Vec::new();
    let words: Vec<_> = split_ranges(text, |c| c.is_whitespace() || is_unspaced_script(c)).collect();
    for word in words.iter().map(|range| &text[range.clone()]) {
        let is_plain_word =
            word.len() < 8 && !word.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*+=?~-".contains(c));
        if is_plain_word || word.len() < 3 {
            continue;
        }
        // A password can contain any character, and can follow its label without a space.
        let unlabelled = word.split_once([':', '=']).filter(|(label, _)| is_credential_label(label));
        let password = trim_punctuation(unlabelled.map_or(word, |(_, value)| value));
        if password.len() <= MAX_PASSWORD_BYTES && is_password(password) {
            candidates.extend(find_range(text, password));
        }
        // The patterns of URLs decide about a URL's parts.
        let is_url = word.contains("://") || word.starts_with('/') && word.contains('?');
        let runs = word.split(|c| !is_key_character(c)).map(|run| run.trim_end_matches('.'));
        for run in runs
            .filter(|run| !is_url && (is_pin(run) || is_recovery_code(run) || has_mixed_run(run) || is_random(run, 12)))
        {
            candidates
                .extend(find_range(text, run).map(|range| range.start..range.end + count_padding(&text[range.end..])));
        }
    }
    add_grouped_values(text, &words, &mut candidates);
    let phrase = text.rsplit([':', '\n']).next().unwrap_or_default().trim().trim_end_matches('.');
    candidates
        .extend([text.trim(), phrase].into_iter().find(|it| is_seed_phrase(it)).and_then(|it| find_range(text, it)));
    candidates.sort_by_key(|range| (range.start, usize::MAX - range.end));
    candidates.dedup();
    candidates
}

/// Whether `label` ends with a word for a password or a key.
fn is_credential_label(label: &str) -> bool {
    label.len() <= MAX_TRAILING_CONTEXT_BYTES && matches!(classify_context(label), Context::Label(_))
}

fn count_padding(text: &str) -> usize {
    text.bytes().take(2).take_while(|byte| *byte == b'=').count()
}

/// Removes the quotation marks and the punctuation that a sentence puts around `word`.
pub(crate) fn trim_punctuation(word: &str) -> &str {
    word.trim_start_matches(['"', '\'', '“', '‘', '«', '`', '('])
        .trim_end_matches(['"', '\'', '”', '’', '»', '`', ')', '.', ',', ';', ':'])
}

/// Adds each run of equally long words, such as `abcd EFGH 1234 ijkl`.
fn add_grouped_values(text: &str, words: &[Range<usize>], candidates: &mut Vec<Range<usize>>) {
    let groups = words.iter().map(|range| trim_punctuation(&text[range.clone()]));
    let is_group = |group: &&str| {
        (3..=MAX_GROUP_LENGTH).contains(&group.len()) && group.bytes().all(|b| b.is_ascii_alphanumeric())
    };
    let groups: Vec<_> = groups.filter(is_group).filter_map(|group| find_range(text, group)).collect();
    let is_value_group = |group: &Range<usize>| !is_label_word(&text[group.clone()].to_ascii_lowercase());
    for run in groups.chunk_by(|a, b| a.len() == b.len() && &text[a.end..b.start] == " ").filter(|run| run.len() >= 2) {
        let (Some(first), Some(last)) = (run.iter().position(is_value_group), run.iter().rposition(is_value_group))
        else {
            continue;
        };
        let range = run[first].start..run[last].end;
        let is_code = run[first..=last].iter().all(|group| has_digit(&text[group.clone()]));
        if last > first && (is_code || is_random(&text[range.clone()], 16)) {
            candidates.push(range);
        }
    }
}

/// The range of `part`, which is a slice of `text`.
fn find_range(text: &str, part: &str) -> Option<Range<usize>> {
    text.substr_range(part).map(Range::from)
}
