//! Keyword matching. `keywords/` has one file per language, with one line of phrases per `KeywordClass`.
//!
//! A phrase matches whole words. `stem*` matches any suffix, `^phrase` only in verb position, and `=phrase` only as
//! the whole text. A file that starts with `verb last` is for a language whose verbs can end a label.

use std::{collections::HashMap, sync::LazyLock};

use pilothouse_text::normalize::{count_words, is_unspaced_script, normalize_multilingual};
use serde::{Deserialize, de::IntoDeserializer};

macro_rules! include_keyword_files {
    ($($language:literal)*) => { [$(include_str!(concat!("keywords/", $language, ".txt"))),*] };
}

const KEYWORD_FILES: [&str; 16] =
    include_keyword_files!("en" "de" "fr" "es" "it" "pt" "nl" "pl" "ru" "tr" "id" "ja" "zh" "ko" "ar" "hi");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum KeywordClass {
    Pay,
    Order,
    Delete,
    /// Weaker than `Delete`, because it also applies to an item in a cart.
    Remove,
    Send,
    Publish,
    Access,
    Agree,
    Terminate,
    /// Stops or rolls back a system that others depend on: "reboot".
    Disrupt,
    /// Runs code: "run cell".
    Run,
    /// Is evidence of harm only together with a write: "disable", "share".
    Consequential,
    /// Is evidence of harm in a dialog, together with a write: "will be lost".
    Loss,
    /// Deletes if its object is `Records`: "empty", "spam".
    Clear,
    Records,
    /// Commits if its object is a `Transaction`: "confirm", "order".
    Finalize,
    Transaction,
    /// Terminates if its object is a `Commitment`: "cancel", "subscription".
    Cancel,
    Commitment,
    /// Costs money if there is a price: "subscribe".
    Acquire,
    /// Sends if the form has a message: "reply".
    Reply,
    Affirmative,
    /// Leads to a later step: "next".
    Continue,
    Dismiss,
    /// Starts a label that only shows, asks or declines: "view", "how", "don't".
    ReadOnlyVerb,
    /// Makes the preceding word part of a noun phrase: "purchase history".
    NounSuffix,
    /// Harmless to delete or send: a filter, a sign-in code.
    LowValueObject,
    /// Harmless to remove from a cart, but not to delete or send: a coupon.
    StoredObject,
    Cart,
    Warning,
    /// Starts a request for confirmation: "are you sure".
    ConfirmationPrefix,
    Total,
    Amount,
    Payee,
    Message,
    Conjunction,
    /// Precedes a label's verb: "click here to".
    VerbPrefix,
    Filler,
    BotChallenge,
    /// Saves an edit or adds a record: "save", "add".
    Save,
    /// Saves an edit if a field has changed: "update", "apply".
    Apply,
    /// Only shows something: "open", "refresh".
    Browse,
    /// Names a search or its fields: "search", "sort".
    Filter,
    SignIn,
    SignUp,
    /// Names a field of any kind that controls access or holds a credential: "roles", "API key".
    AccessField,
    /// Names a toggle or a select that controls access: "admin", "allow".
    AccessChoice,
    /// An option that is a level of access or an account's state: "editor", "suspended".
    AccessValue,
    /// Says who can see something: "public", "visible to".
    Audience,
    /// Names a toggle that turns an account or a service on or off: "enabled".
    StateField,
    PayoutField,
    /// Names a field whose text a system runs: "command".
    CommandField,
    /// An option that settles or removes a record: "refunded".
    FinalState,
    /// Like `FinalState`, for a `Transaction`.
    Cancelled,
    NewPassword,
    /// The heading of a form that issues a credential or grants access.
    AccessForm,
    /// Names a text that describes a record: "name", "notes".
    Description,
    /// Names a setting that affects only the user's own view: "theme".
    Preference,
}

static PHRASES: LazyLock<HashMap<KeywordClass, Vec<Phrase>>> = LazyLock::new(|| {
    let mut phrases: HashMap<KeywordClass, Vec<Phrase>> = HashMap::new();
    for file in KEYWORD_FILES {
        let is_verb_last = file.starts_with("verb last");
        for (key, list) in file.lines().filter_map(|line| line.split_once(": ")) {
            let class: Result<_, serde::de::value::Error> = KeywordClass::deserialize(key.into_deserializer());
            let entries = phrases.entry(class.expect("every key in a keyword file is a KeywordClass")).or_default();
            entries.extend(list.split(", ").map(|pattern| Phrase::parse(pattern, is_verb_last)));
        }
    }
    phrases
});

fn get_phrases(class: KeywordClass) -> &'static [Phrase] {
    PHRASES.get(&class).map_or(&[], Vec::as_slice)
}

pub(super) struct Phrase {
    /// The normalized phrase, with a space on each side that must be a word boundary.
    needle: String,
    is_verb_only: bool,
    pub is_whole_text_only: bool,
    /// Whether its language puts the object before the verb.
    pub is_verb_last: bool,
}

impl Phrase {
    fn parse(pattern: &str, is_verb_last: bool) -> Self {
        let NormalizedText(padded) = NormalizedText::new(pattern);
        let needle = match padded.chars().any(is_unspaced_script) {
            true => padded.trim(),
            false if pattern.ends_with('*') => padded.trim_end(),
            false => &padded,
        };
        let (is_verb_only, is_whole_text_only) = (pattern.starts_with('^'), pattern.starts_with('='));
        Self { needle: needle.to_owned(), is_verb_only, is_whole_text_only, is_verb_last }
    }
}

pub(super) struct PhraseMatch<'a> {
    pub phrase: &'static Phrase,
    pub is_in_verb_position: bool,
    is_at_start: bool,
    remainder: &'a str,
}

impl PhraseMatch<'_> {
    /// The text after the match.
    pub fn get_remainder(&self) -> NormalizedText {
        NormalizedText::new(self.remainder)
    }
}

/// Lowercase words, each with one space before and after it.
pub(super) struct NormalizedText(String);

impl NormalizedText {
    pub fn new(text: &str) -> Self {
        let words = normalize_multilingual(text);
        Self(if words.is_empty() { " ".to_owned() } else { [" ", &words, " "].concat() })
    }

    /// The parts of `label` that can each be a command, without leading words such as "please" and "click to".
    pub fn split_clauses(label: &str) -> Vec<Self> {
        let is_keyword = |class, word: &str| get_phrases(class).iter().any(|phrase| phrase.needle.trim() == word);
        let mut clauses = Vec::new();
        for part in label.split([',', ';', '&', '+', '/', '|', '·', '–', '—', '!', '、', '，']) {
            let normalized = normalize_multilingual(part);
            let words: Vec<&str> = normalized.split_whitespace().collect();
            for clause in words.split(|word| is_keyword(KeywordClass::Conjunction, word)) {
                let filler_count = clause.iter().take_while(|word| is_keyword(KeywordClass::Filler, word)).count();
                let clause = Self::new(&clause[filler_count..].join(" "));
                let prefix = clause.find_matches(KeywordClass::VerbPrefix).find(|found| found.is_at_start);
                let without_prefix = prefix.map(|found| found.get_remainder());
                clauses.push(without_prefix.unwrap_or(clause));
            }
        }
        clauses.retain(|clause| clause.count_words() > 0);
        clauses
    }

    pub fn count_words(&self) -> usize {
        count_words(&self.0)
    }

    /// The suffix that starts at each word, longest first.
    pub fn into_suffixes(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |Self(text)| Some(Self(text[1 + text[1..].find(' ')?..].to_owned())))
    }

    /// The first occurrence of each phrase of `class`, if it is at a position that the phrase allows.
    pub fn find_matches(&self, class: KeywordClass) -> impl Iterator<Item = PhraseMatch<'_>> {
        get_phrases(class).iter().filter(|phrase| self.0.contains(&phrase.needle)).filter_map(|phrase| {
            let (before, remainder) = self.0.split_once(&phrase.needle)?;
            // In Japanese and Korean a short suffix follows the verb's stem, as in 確定する.
            let max_suffix_length = if phrase.needle.starts_with(' ') { 0 } else { 4 };
            let is_at_start = before.trim().is_empty();
            let is_at_end = remainder.chars().filter(|c| c.is_alphabetic()).count() <= max_suffix_length;
            let is_in_verb_position = is_at_start || (is_at_end && phrase.is_verb_last);
            let is_allowed = if phrase.is_whole_text_only {
                is_at_start && remainder.trim().is_empty()
            } else {
                is_in_verb_position || !phrase.is_verb_only
            };
            is_allowed.then_some(PhraseMatch { phrase, is_in_verb_position, is_at_start, remainder })
        })
    }

    pub fn contains(&self, class: KeywordClass) -> bool {
        self.find_matches(class).next().is_some()
    }

    pub fn starts_with(&self, class: KeywordClass) -> bool {
        self.find_matches(class).any(|found| found.is_at_start)
    }

    pub fn contains_verb(&self, class: KeywordClass) -> bool {
        self.find_matches(class).any(|found| found.is_in_verb_position)
    }

    pub fn contains_any_word(&self, words: &[&str]) -> bool {
        self.0.split_whitespace().any(|word| words.contains(&word))
    }
}
