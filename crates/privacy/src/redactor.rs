//! `Redactor` replaces private values with tokens, and restores a token only on an origin that is allowed its value.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap, HashSet},
    fmt,
    ops::Range,
    sync::Arc,
    time::SystemTime,
};

use parking_lot::{Mutex, MutexGuard};
use pilothouse_core::{VisitText, get_origin};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    goal_passwords::find_goal_passwords,
    labelled::{self, LabelledText},
    learned_values::LearnedValues,
    patterns::{self, PatternKind},
    secret_matcher::SecretMatcher,
    secret_store::{SecretSpec, SecretStoreError},
    totp::TotpGenerator,
    vocabulary::split_words,
};

const MAX_TOKEN_BYTES: usize = 96;
const MAX_LITERAL_NAME_BYTES: usize = 48;
/// A shorter literal, such as one box of a split code, would match unrelated values.
const MIN_LITERAL_LENGTH: usize = 3;

/// Clones share their secrets and tokens.
#[derive(Clone)]
pub struct Redactor(Arc<Mutex<RedactorState>>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SecretError {
    #[error("no secret or private value is called {0}")]
    Unknown(String),
    #[error("{name} may not be typed on {origin}")]
    WrongOrigin { name: String, origin: String },
}

#[derive(Default)]
pub(crate) struct RedactorState {
    secrets: Vec<Secret>,
    /// By token.
    values: HashMap<String, PrivateValue>,
    /// By the name of the kind, then by the value without its grouping.
    tokens: HashMap<&'static str, HashMap<String, String>>,
    learned_values: LearnedValues,
    /// The values that a page marks as identifiers. The words before one, such as a commit's title, do not hide it.
    record_ids: HashSet<String>,
}

struct Secret {
    name: String,
    value: SecretString,
    origins: Vec<String>,
    matchers: Vec<SecretMatcher>,
    totp: Option<TotpGenerator>,
    /// It was given as plain text, so it is not among the secrets that a task or a decider can name.
    is_literal: bool,
}

struct PrivateValue {
    value: SecretString,
    origins: BTreeSet<String>,
}

#[derive(Clone, Copy)]
enum MatchKind {
    Secret(usize),
    Pattern(PatternKind),
}

impl fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Redactor {
    /// The only constructor: fetches the secrets of `specs`. One with no origin gets the origin of `start_url`.
    ///
    /// `clippy.toml` limits callers to `Settings::build_redactor`, which adds the saved secrets that apply.
    pub fn load(specs: &[SecretSpec], start_url: Option<&str>) -> Result<Self, SecretStoreError> {
        let redactor = Self(Arc::default());
        for spec in specs {
            let origin =
                spec.origin.as_deref().or(start_url).ok_or_else(|| SecretStoreError::NoOrigin(spec.name.clone()))?;
            redactor.register_secret(spec, spec.fetch_value()?, origin)?;
        }
        Ok(redactor)
    }

    /// Validates `value` as the secret of `spec`, and allows it to be typed on `origin`.
    pub fn register_secret(
        &self,
        spec: &SecretSpec,
        value: SecretString,
        origin: &str,
    ) -> Result<(), SecretStoreError> {
        let totp = spec.validate_value(&value)?;
        self.add(spec.name.clone(), value, vec![origin.to_owned()], totp);
        Ok(())
    }

    /// With no `origins`, the value is redacted but cannot be typed, as for a provider's key.
    pub fn add_secret(&self, name: impl Into<String>, value: SecretString, origins: Vec<String>) {
        self.add(name.into(), value, origins, None);
    }

    /// With `totp`, typing the secret types the current one-time code. Both the key and each code are redacted.
    fn add(&self, name: String, value: SecretString, origins: Vec<String>, totp: Option<TotpGenerator>) {
        let key = totp.as_ref().map(|totp| totp.key.as_str());
        let matchers = key.into_iter().chain([value.expose_secret()]).map(SecretMatcher::new).collect();
        let origins = origins.iter().map(|origin| normalize_origin(origin)).collect();
        self.lock_state().secrets.push(Secret { name, value, origins, matchers, totp, is_literal: false });
    }

    /// Makes a secret of `value`, which was given as plain text for the private field `label`, and returns its name.
    /// Equal values share a name, and different ones never do. It can be typed only where `allow_literals` allows it.
    pub fn add_literal(&self, label: &str, value: &str) -> String {
        let mut state = self.lock_state();
        if let Some(secret) = state.secrets.iter().find(|secret| secret.value.expose_secret() == value) {
            return secret.name.clone();
        }
        let words = split_words(&label[..label.floor_char_boundary(MAX_LITERAL_NAME_BYTES)]);
        let base_name = if words.is_empty() { "secret".to_owned() } else { words.join("_") };
        let (mut name, mut number) = (base_name.clone(), 1);
        while state.secrets.iter().any(|secret| secret.name == name) {
            number += 1;
            name = format!("{base_name}_{number}");
        }
        // Replacing the word "password" in every label would reveal the password "password", and mislead the gate.
        let is_noun = value.chars().all(char::is_alphabetic)
            && ["password", "secret", "token", "key", "pin"].contains(&value.to_lowercase().as_str());
        let is_searchable = value.trim().chars().count() >= MIN_LITERAL_LENGTH && !is_noun;
        let matchers = Vec::from_iter(is_searchable.then(|| SecretMatcher::new(value)));
        let (value, origins) = (value.into(), Vec::new());
        state.secrets.push(Secret { name: name.clone(), value, origins, matchers, totp: None, is_literal: true });
        name
    }

    /// Whether all of `text` is a card, a key or another value that is recognized by its format.
    pub fn has_private_format(&self, text: &str) -> bool {
        let (text, mut is_whole_match) = (text.trim(), false);
        patterns::find(text, |range, _| is_whole_match |= range.len() == text.len());
        is_whole_match
    }

    /// Calls `add_literal` for each password or PIN that `goal` spells out.
    pub fn add_goal_literals(&self, goal: &str) {
        let secret_names = self.secret_names();
        for (label, value) in find_goal_passwords(goal) {
            if !secret_names.iter().any(|name| name.eq_ignore_ascii_case(value)) {
                self.add_literal(label, value);
            }
        }
    }

    /// Allows each literal whose token is in `text`, which a user wrote, to be typed on `origin`.
    pub fn allow_literals(&self, text: &str, origin: &str) {
        let (mut state, origin) = (self.lock_state(), normalize_origin(origin));
        for name in find_token_ranges(text).filter_map(|range| parse_secret_token(&text[range])) {
            let is_new =
                |secret: &&mut Secret| secret.is_literal && secret.name == name && !secret.origins.contains(&origin);
            state.secrets.iter_mut().filter(is_new).for_each(|secret| secret.origins.push(origin.clone()));
        }
    }

    /// Learns the credentials in `texts`. From then on they are replaced in any text, with or without their labels.
    pub fn learn_credentials(&self, texts: &[LabelledText]) {
        if texts.is_empty() {
            return;
        }
        let (values, record_ids) = labelled::find_in_page(texts);
        let mut state = self.lock_state();
        values.into_iter().for_each(|value| state.learned_values.insert(value));
        state.record_ids.extend(record_ids.into_iter().map(str::to_owned));
        for LabelledText { text, .. } in texts {
            patterns::find(text, |range, kind| state.learn_match(kind, &text[range]));
        }
    }

    /// Increases with each added secret and each learned credential, so a caller can invalidate what it has derived
    /// from earlier results, such as those of `find_spans`.
    pub fn secret_count(&self) -> usize {
        self.lock_state().get_generation()
    }

    /// The secrets that can be typed somewhere by name.
    pub fn secret_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for secret in &self.lock_state().secrets {
            if !secret.is_literal && !secret.origins.is_empty() && !names.contains(&secret.name) {
                names.push(secret.name.clone());
            }
        }
        names
    }

    /// Replaces secrets and private patterns. Their tokens can then be typed on `origin`, which may be a full URL.
    pub fn redact_text(&self, text: &str, origin: &str) -> String {
        self.redact_from(text.to_owned(), origin).into_inner()
    }

    /// The byte ranges that `redact_text` would replace, in order.
    pub fn find_spans(&self, text: &str) -> Vec<Range<usize>> {
        self.lock_state().find_matches(text, true).into_iter().map(|(range, _)| range).collect()
    }

    /// Like `find_spans`, without the credentials that only the other words of `text` would identify.
    pub fn find_spans_without_context(&self, text: &str) -> Vec<Range<usize>> {
        self.lock_state().find_matches(text, false).into_iter().map(|(range, _)| range).collect()
    }

    /// The text to type for the secret `name` in a document of `origin`.
    pub fn get_secret(&self, name: &str, origin: &str) -> Result<SecretString, SecretError> {
        self.lock_state().get_secret(name, &normalize_origin(origin))
    }

    /// Replaces the tokens in `text` with their values, if all of them may be typed on `origin`.
    pub fn restore(&self, text: &str, origin: &str) -> Result<SecretString, SecretError> {
        let (mut state, origin) = (self.lock_state(), normalize_origin(origin));
        let (mut restored, mut offset) = (String::new(), 0);
        for range in find_token_ranges(text) {
            let token = &text[range.clone()];
            let value = match (parse_secret_token(token), state.values.get(token)) {
                (Some(name), _) => state.get_secret(name, &origin)?,
                (None, Some(private)) if is_origin_allowed(&private.origins, &origin) => private.value.clone(),
                (None, Some(_)) => return Err(SecretError::WrongOrigin { name: token.to_owned(), origin }),
                (None, None) if PatternKind::is_token(token) => return Err(SecretError::Unknown(token.to_owned())),
                (None, None) => continue,
            };
            restored.extend([&text[offset..range.start], value.expose_secret()]);
            offset = range.end;
        }
        restored.push_str(&text[offset..]);
        Ok(restored.into())
    }

    /// The value behind a pattern's token, to show to the user. Secrets are never revealed.
    pub fn reveal(&self, token: &str) -> Option<SecretString> {
        self.lock_state().values.get(token).map(|private| private.value.clone())
    }

    /// The last four characters of a card or an account.
    pub fn get_token_suffix(&self, token: &str) -> Option<String> {
        let kind = [PatternKind::Card, PatternKind::Iban].into_iter().find(|kind| kind.matches_token(token))?;
        let (_, identity) = kind.normalize_value(self.reveal(token)?.expose_secret());
        Some(identity[identity.len().saturating_sub(4)..].to_owned())
    }

    /// The tokens in `text` that this redactor issued.
    pub fn find_tokens<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let state = self.lock_state();
        find_token_ranges(text).map(|range| &text[range]).filter(|token| state.is_issued(token)).collect()
    }

    pub(crate) fn lock_state(&self) -> MutexGuard<'_, RedactorState> {
        self.0.lock()
    }
}

impl RedactorState {
    pub(crate) fn get_generation(&self) -> usize {
        self.secrets.len() + self.learned_values.len()
    }

    pub(crate) fn redact_strings(&mut self, value: &mut impl VisitText, origin: Option<&str>) {
        value.visit_text(&mut |text| {
            if let Cow::Owned(redacted) = self.redact(text, origin) {
                *text = redacted;
            }
        });
    }

    fn learn_match(&mut self, kind: PatternKind, text: &str) {
        if kind == PatternKind::Key {
            patterns::split_key(text).into_iter().for_each(|part| self.learned_values.insert(part));
        }
    }

    fn redact<'a>(&mut self, text: &'a str, origin: Option<&str>) -> Cow<'a, str> {
        let found = self.find_matches(text, true);
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        let origin = origin.map(normalize_origin);
        let (mut redacted, mut offset) = (String::with_capacity(text.len()), 0);
        for (range, found) in found {
            let token = match found {
                MatchKind::Secret(index) => format!("‹secret:{}›", self.secrets[index].name),
                MatchKind::Pattern(kind) => self.issue_token(kind, &text[range.clone()], origin.as_deref()),
            };
            redacted.extend([&text[offset..range.start], &token]);
            offset = range.end;
        }
        Cow::Owned(redacted + &text[offset..])
    }

    /// Overlapping matches are merged, so no part of either remains.
    fn find_matches(&self, text: &str, use_context: bool) -> Vec<(Range<usize>, MatchKind)> {
        let mut found = Vec::new();
        // Names are public, and stay usable even where a weak secret equals one.
        if self.secrets.iter().any(|secret| secret.name == text) {
            return found;
        }
        for (index, secret) in self.secrets.iter().enumerate() {
            for matcher in &secret.matchers {
                matcher.find(text, |range| found.push((range, MatchKind::Secret(index))));
            }
        }
        patterns::find(text, |range, kind| found.push((range, MatchKind::Pattern(kind))));
        let mut add_key = |range| found.push((range, MatchKind::Pattern(PatternKind::Key)));
        self.learned_values.find(text, &mut add_key);
        let is_record_id = |range: &Range<usize>| self.record_ids.contains(&text[range.clone()]);
        if use_context {
            labelled::find_in_text(text).into_iter().filter(|range| !is_record_id(range)).for_each(add_key);
        }
        if found.is_empty() {
            return found;
        }
        let tokens: Vec<_> = find_token_ranges(text).filter(|range| self.is_issued(&text[range.clone()])).collect();
        found.retain(|(range, _)| {
            let enclosing = tokens.get(tokens.partition_point(|token| token.end < range.end));
            enclosing.is_none_or(|token| token.start > range.start)
        });
        found.sort_by_key(|(range, _)| (range.start, usize::MAX - range.end));
        found.dedup_by(|(next, next_kind), (last, last_kind)| {
            let is_same_secret =
                matches!((*last_kind, *next_kind), (MatchKind::Secret(a), MatchKind::Secret(b)) if a == b);
            let should_merge = next.start < last.end || (next.start == last.end && is_same_secret);
            if should_merge {
                last.end = last.end.max(next.end);
            }
            should_merge
        });
        found
    }

    fn is_issued(&self, token: &str) -> bool {
        match parse_secret_token(token) {
            Some(name) => self.secrets.iter().any(|secret| secret.name == name),
            None => token == "‹private›" || self.values.contains_key(token),
        }
    }

    fn issue_token(&mut self, kind: PatternKind, text: &str, origin: Option<&str>) -> String {
        let (value, identity) = kind.normalize_value(text);
        self.learn_match(kind, text);
        let tokens = self.tokens.entry(kind.name()).or_default();
        let number = tokens.len() + 1;
        let token = tokens.entry(identity).or_insert_with(|| format!("‹{}:{number}›", kind.name()));
        let new_value = || PrivateValue { value: value.into(), origins: BTreeSet::new() };
        self.values.entry(token.clone()).or_insert_with(new_value).origins.extend(origin.map(str::to_owned));
        token.clone()
    }

    fn get_secret(&mut self, name: &str, origin: &str) -> Result<SecretString, SecretError> {
        let mut named = self.secrets.iter_mut().rev().filter(|secret| secret.name == name).peekable();
        named.peek().ok_or_else(|| SecretError::Unknown(name.to_owned()))?;
        let wrong_origin =
            || SecretError::WrongOrigin { name: format!("the secret {name}"), origin: origin.to_owned() };
        let secret = named.find(|secret| is_origin_allowed(&secret.origins, origin)).ok_or_else(wrong_origin)?;
        let Some(totp) = &secret.totp else { return Ok(secret.value.clone()) };
        let code = totp.generate_code(SystemTime::now());
        secret.matchers.push(SecretMatcher::new(&code));
        Ok(code.into())
    }
}

fn normalize_origin(origin: &str) -> String {
    get_origin(origin).unwrap_or_else(|| origin.to_owned())
}

/// Every sandboxed document has the origin `null`, so it identifies no document.
fn is_origin_allowed<'a>(origins: impl IntoIterator<Item = &'a String>, origin: &str) -> bool {
    origin != "null" && origins.into_iter().any(|allowed| allowed == origin)
}

fn parse_secret_token(token: &str) -> Option<&str> {
    token.strip_circumfix("‹secret:", '›')
}

/// The range of every `‹…›` in `text` within `MAX_TOKEN_BYTES`.
fn find_token_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('‹').filter_map(|(start, open)| {
        let inside = start + open.len();
        let (length, bracket) =
            text[inside..text.floor_char_boundary(inside + MAX_TOKEN_BYTES)].match_indices(['‹', '›']).next()?;
        (bracket == "›").then_some(start..inside + length + bracket.len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redacts_totp_key_and_generated_code() {
        let (redactor, origin) = (Redactor(Arc::default()), "https://shop.example");
        let key = "otpauth://totp/x?secret=JBSWY3DPEHPK3PXP";
        redactor.add("code".into(), key.into(), vec![origin.into()], TotpGenerator::parse(key));
        let code = redactor.get_secret("code", origin).unwrap();
        let text = format!("{} from jbsw y3dp ehpk 3pxp", code.expose_secret());
        assert_eq!(redactor.redact_text(&text, origin), "‹secret:code› from ‹secret:code›");
    }
}
