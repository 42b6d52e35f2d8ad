//! Lexical similarity between a query and a label, computed over weighted terms.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::lexicon::{MAX_COMPOUND_WORD_COUNT, SynonymIndex};
use crate::normalize::{contains_phrase, get_stem, normalize};
use crate::{LEXICON, WordClass};

/// The weight of a word that has only a grammatical function. A content word has weight 1.
pub const FUNCTION_WORD_WEIGHT: f32 = 0.1;
const SYNONYM_SIMILARITY: f32 = 0.88;
const SPELLING_VARIANT_SIMILARITY: f32 = 0.75;
const COMPOUND_PART_SIMILARITY: f32 = 0.55;

/// The synonyms for labels: `synonyms.labels`, and each cardinal with its digits.
static LABEL_SYNONYMS: LazyLock<SynonymIndex> = LazyLock::new(|| {
    let numbers = WordClass::Cardinal.entries().iter().enumerate();
    let numbers = Vec::from_iter(numbers.map(|(number, name)| [number.to_string(), name.clone()]));
    let groups = LEXICON.synonyms.labels.iter().map(|group| group.entries());
    let mut index = SynonymIndex::new();
    for (group_index, group) in groups.chain(numbers.iter().map(|pair| &pair[..])).enumerate() {
        group.iter().for_each(|entry| index.entry(get_stem(entry)).or_default().push(group_index));
    }
    index
});

/// Whether `normalized` is a label synonym of several words.
pub(crate) fn is_compound_synonym(normalized: &str) -> bool {
    static COMPOUNDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let entries = LEXICON.synonyms.labels.iter().flat_map(|group| group.entries());
        entries.map(String::as_str).filter(|entry| entry.contains(' ')).collect()
    });
    COMPOUNDS.contains(normalized)
}

fn is_function_word(normalized: &str) -> bool {
    static FUNCTION_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        use WordClass::{DefiniteDeterminer, Filler, Possessive, Preposition, Pronoun};
        let classes = &[DefiniteDeterminer, Possessive, Pronoun, Filler, Preposition];
        classes.iter().flat_map(|class| class.entries()).map(String::as_str).chain(["and"]).collect()
    });
    FUNCTION_WORDS.contains(normalized)
}

/// A search key for each content word of `text`: its stem, or its synonym group if it is in exactly one.
pub fn get_search_keys(text: &str) -> Vec<String> {
    let to_key = |term: Term| match term.synonym_groups {
        [group] => format!("#{group}"),
        _ => term.stem,
    };
    AnalyzedText::new(text).terms.into_iter().filter(Term::is_content_word).map(to_key).collect()
}

/// The weighted fraction of `query` that `text` contains, from 0 to 1.
pub fn get_coverage(query: &str, text: &str) -> f32 {
    AnalyzedText::new(text).get_coverage(&AnalyzedText::new(query).terms)
}

/// The unit of comparison: a word or a compound, with its weight.
#[derive(Clone, Debug)]
pub struct Term {
    stem: String,
    synonym_groups: &'static [usize],
    /// The stems of a compound's content words.
    part_stems: Vec<String>,
    pub weight: f32,
}

impl Term {
    pub fn new(normalized: &str) -> Self {
        let weight = match normalized {
            _ if WordClass::Article.contains(normalized) => FUNCTION_WORD_WEIGHT / 10.0,
            _ if is_function_word(normalized) => FUNCTION_WORD_WEIGHT,
            _ => 1.0,
        };
        let parts = normalized.split(' ').filter(|word| *word != normalized && !is_function_word(word));
        let stem = get_stem(normalized);
        let synonym_groups = LABEL_SYNONYMS.get(&stem).map_or(&[][..], Vec::as_slice);
        Self { stem, synonym_groups, part_stems: parts.map(get_stem).collect(), weight }
    }

    pub fn is_content_word(&self) -> bool {
        self.weight > 0.5
    }

    /// A score from 0 for unrelated terms to 1 for equal stems.
    pub fn get_similarity(&self, other: &Self) -> f32 {
        if self.stem == other.stem {
            1.0
        } else if self.synonym_groups.iter().any(|group| other.synonym_groups.contains(group)) {
            SYNONYM_SIMILARITY
        } else if self.part_stems.contains(&other.stem) || other.part_stems.contains(&self.stem) {
            COMPOUND_PART_SIMILARITY
        } else if self.is_spelling_variant(other) {
            SPELLING_VARIANT_SIMILARITY
        } else {
            0.0
        }
    }

    /// Whether two long stems differ by one edit, or by a suffix that the stemmer keeps ("direct", "director").
    fn is_spelling_variant(&self, other: &Self) -> bool {
        let (a, b) = (self.stem.as_str(), other.stem.as_str());
        let are_both_in_lexicon = !self.synonym_groups.is_empty() && !other.synonym_groups.is_empty();
        a.len().min(b.len()) >= 6
            && a.len().abs_diff(b.len()) <= 2
            && a.as_bytes()[0] == b.as_bytes()[0]
            && !are_both_in_lexicon
            && a.chars().chain(b.chars()).all(char::is_alphabetic)
            && (a.starts_with(b) || b.starts_with(a) || strsim::osa_distance(a, b) == 1)
    }
}

/// A text with its terms, computed once for repeated comparison.
#[derive(Clone, Debug, Default)]
pub struct AnalyzedText {
    pub normalized: String,
    pub terms: Vec<Term>,
}

impl AnalyzedText {
    pub fn new(text: &str) -> Self {
        let normalized = normalize(text);
        let with_decimals = normalize_with_decimals(text);
        let words = Vec::from_iter(with_decimals.as_ref().unwrap_or(&normalized).split_whitespace());
        let mut terms = Vec::new();
        let mut rest = words.as_slice();
        while !rest.is_empty() {
            let mut lengths = (2..=rest.len().min(MAX_COMPOUND_WORD_COUNT)).rev();
            let length = lengths.find(|&length| is_compound_synonym(&rest[..length].join(" "))).unwrap_or(1);
            terms.push(Term::new(&rest[..length].join(" ")));
            rest = &rest[length..];
        }
        Self { normalized, terms }
    }

    /// Whether the whole text is an entry of `class`.
    pub fn is(&self, class: WordClass) -> bool {
        class.contains(&self.normalized)
    }

    /// Whether an entry of `class` occurs in the text.
    pub fn contains(&self, class: WordClass) -> bool {
        class.entries().iter().any(|entry| contains_phrase(&self.normalized, entry))
    }

    pub fn get_best_similarity(&self, term: &Term) -> f32 {
        get_best_similarity(&self.terms, term)
    }

    /// The weighted fraction of `query` that the text contains, from 0 to 1.
    pub fn get_coverage(&self, query: &[Term]) -> f32 {
        get_weighted_mean(query, |term| self.get_best_similarity(term))
    }

    /// Scores the text as a label for `query`. The score is 1 if it contains all of `query` and nothing else.
    pub fn score_as_label(&self, query: &[Term]) -> f32 {
        let label_coverage = get_weighted_mean(&self.terms, |term| get_best_similarity(query, term));
        combine_scores(self.get_coverage(query), label_coverage)
    }

    /// Whether the text and `query` contain different members of one antonym group.
    pub fn is_antonym_of(&self, query: &[Term]) -> bool {
        static ANTONYMS: LazyLock<Vec<Vec<Term>>> = LazyLock::new(|| {
            let groups = LEXICON.antonyms.iter();
            groups.map(|group| group.entries().iter().map(|entry| Term::new(entry)).collect()).collect()
        });
        let is_in_text = |term: &Term| self.get_best_similarity(term) >= SYNONYM_SIMILARITY;
        let is_in_query = |term: &Term| get_best_similarity(query, term) >= SYNONYM_SIMILARITY;
        ANTONYMS.iter().any(|group| {
            group.iter().any(|term| is_in_text(term) && !is_in_query(term))
                && group.iter().any(|term| is_in_query(term) && !is_in_text(term))
        })
    }
}

/// Normalizes `text` with each decimal number as one word, so that "1.6" does not match "1". Returns `None` if `text`
/// has no decimal number.
fn normalize_with_decimals(text: &str) -> Option<String> {
    static DECIMAL_PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([0-9])\.([0-9]*[1-9])?0*\b").expect("the decimal pattern is valid"));
    let join_digits = |captures: &Captures| match captures.get(2) {
        Some(fraction) => format!("{}p{}", &captures[1], fraction.as_str()),
        None => format!("{} ", &captures[1]),
    };
    (text.contains('.') && DECIMAL_PATTERN.is_match(text))
        .then(|| normalize(&DECIMAL_PATTERN.replace_all(text, join_digits)))
}

/// Combines the fraction of the query that a label contains with the fraction of the label that the query contains.
pub fn combine_scores(query_coverage: f32, label_coverage: f32) -> f32 {
    query_coverage.powf(1.3) * (0.64 + 0.36 * label_coverage)
}

/// The highest similarity between `term` and any of `terms`, or 0.
pub fn get_best_similarity(terms: &[Term], term: &Term) -> f32 {
    terms.iter().map(|other| other.get_similarity(term)).fold(0.0, f32::max)
}

/// The mean of `score` over `terms`, weighted by `Term::weight`.
pub fn get_weighted_mean(terms: &[Term], score: impl Fn(&Term) -> f32) -> f32 {
    let total_weight: f32 = terms.iter().map(|term| term.weight).sum();
    terms.iter().map(|term| term.weight * score(term)).sum::<f32>() / total_weight.max(f32::EPSILON)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_stems_synonyms_and_spelling_variants() {
        for (query, text, expected) in [
            ("orders", "Order", 1.0),
            ("log in", "Sign in", SYNONYM_SIMILARITY),
            ("two", "2", SYNONYM_SIMILARITY),
            ("director", "Direct", SPELLING_VARIANT_SIMILARITY),
            ("1", "1.6", 0.0),
        ] {
            assert_eq!(get_coverage(query, text), expected, "{query:?} in {text:?}");
        }
    }

    #[test]
    fn detects_antonyms() {
        let query = AnalyzedText::new("log in").terms;
        assert!(AnalyzedText::new("Sign out").is_antonym_of(&query));
        assert!(!AnalyzedText::new("Sign in").is_antonym_of(&query));
    }

    #[test]
    fn search_keys_merge_synonyms_and_omit_function_words() {
        assert_eq!(get_search_keys("the basket"), get_search_keys("Cart"));
    }
}
