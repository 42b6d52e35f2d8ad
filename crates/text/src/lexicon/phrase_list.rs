//! `PhraseList` matches text against one list of the lexicon, by spelling or by stem.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use serde::Deserialize;

use crate::{Token, split_words};

/// A method that takes a `&str` compares normalized spellings. A method that takes tokens compares stems.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct PhraseList {
    entries: Vec<String>,
    /// The words of each entry. They are computed on first use, because most lists are never compared by stem.
    tokenized_entries: OnceLock<Vec<Vec<Token>>>,
}

impl From<String> for PhraseList {
    fn from(text: String) -> Self {
        Self { entries: text.split('|').map(|entry| entry.trim().to_owned()).collect(), ..Self::default() }
    }
}

impl PhraseList {
    /// Replaces each entry of the form "@name" with the entries of `shared[name]`.
    pub(super) fn expand_references(self, shared: &HashMap<String, Self>) -> Self {
        let expand = |entry: String| match entry.strip_prefix('@') {
            Some(name) => shared[name].entries.clone(),
            None => vec![entry],
        };
        Self { entries: self.entries.into_iter().flat_map(expand).collect(), ..Self::default() }
    }

    pub fn entries(&self) -> &[String] {
        &self.entries
    }

    /// The index of the entry that equals `normalized`.
    pub fn index_of(&self, normalized: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry == normalized)
    }

    pub fn contains(&self, normalized: &str) -> bool {
        self.index_of(normalized).is_some()
    }

    pub(super) fn tokenized_entries(&self) -> &[Vec<Token>] {
        self.tokenized_entries.get_or_init(|| self.entries.iter().map(|entry| split_words(entry)).collect())
    }

    /// The length, in words, of the longest entry that `words` starts with.
    pub fn match_prefix(&self, words: &[Token]) -> Option<usize> {
        self.tokenized_entries().iter().filter(|entry| words.starts_with(entry)).map(Vec::len).max()
    }

    /// The indexes in `words` of the first occurrence of an entry.
    pub fn find_in(&self, words: &[Token]) -> Option<Range<usize>> {
        (0..words.len()).find_map(|start| Some(start..start + self.match_prefix(&words[start..])?))
    }

    pub fn occurs_in(&self, words: &[Token]) -> bool {
        self.find_in(words).is_some()
    }

    /// The index of the entry that matches all of `words`.
    pub fn index_of_match(&self, words: &[Token]) -> Option<usize> {
        self.tokenized_entries().iter().position(|entry| entry == words)
    }

    pub fn matches(&self, words: &[Token]) -> bool {
        self.index_of_match(words).is_some()
    }

    pub fn matches_word(&self, word: &Token) -> bool {
        self.matches(std::slice::from_ref(word))
    }
}
