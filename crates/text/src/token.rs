//! `Token`: a word, quotation, literal or punctuation mark, with its stem and its position in the source text.

use std::ops::Range;
use std::sync::OnceLock;

use crate::date::parse_ordinal;
use crate::lexicon::{FACT_SYNONYMS, Verb};
use crate::normalize::{get_stem, normalize};
use crate::similarity::{AnalyzedText, FUNCTION_WORD_WEIGHT, Term};
use crate::{LEXICON, WordClass};

/// The weight of a noun such as "button" or "page", which a label seldom contains.
const GENERIC_NOUN_WEIGHT: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// A word that is capitalized inside a sentence. It never has a grammatical function.
    Name,
    /// A number, date, time, URL, email address or code.
    Literal,
    Quoted,
    Punctuation,
}

/// Two tokens are equal if their stems are.
#[derive(Clone, Debug)]
pub struct Token {
    /// The source text, without quotation marks.
    pub text: String,
    pub normalized: String,
    pub stem: String,
    pub kind: TokenKind,
    /// The byte range in the source text, including quotation marks.
    pub span: Range<usize>,
    /// Whether the grammar or the page has shown that it is the type of a record.
    pub(crate) is_category: bool,
    terms: OnceLock<Vec<Term>>,
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.stem == other.stem
    }
}

impl Token {
    pub fn new(text: &str, kind: TokenKind, span: Range<usize>) -> Self {
        let normalized = normalize(text);
        let stem = get_stem(&normalized);
        Self { text: text.to_owned(), stem, normalized, kind, span, is_category: false, terms: OnceLock::new() }
    }

    /// Gives it the weight of a generic noun, so that it is no part of a name.
    pub(crate) fn mark_as_generic(&mut self) {
        let mut terms = self.terms().to_vec();
        terms.iter_mut().for_each(|term| term.weight = term.weight.min(GENERIC_NOUN_WEIGHT));
        self.terms = terms.into();
    }

    /// The weighted terms that are compared with a control's label. They are computed on first use.
    pub fn terms(&self) -> &[Term] {
        self.terms.get_or_init(|| {
            let mut terms = AnalyzedText::new(&self.text).terms;
            if let Some(weight) = self.get_weight_override(&terms) {
                terms.iter_mut().for_each(|term| term.weight = weight);
            }
            terms
        })
    }

    fn get_weight_override(&self, terms: &[Term]) -> Option<f32> {
        use WordClass::{AllQuantifier, ContainerNoun, GenericNoun, LastPosition, PenultimatePosition, Times, Twice};
        let is_in = |classes: &[WordClass]| classes.iter().any(|class| class.contains(&self.normalized));
        let is_selector = parse_ordinal(&self.normalized).is_some()
            || LEXICON.superlatives.contains_key(&self.normalized) && terms.len() != 1
            || is_in(&[AllQuantifier, LastPosition, PenultimatePosition, Twice, Times]);
        match self.kind {
            TokenKind::Punctuation => Some(0.0),
            TokenKind::Word if self.get_roles().is_some() => Some(GENERIC_NOUN_WEIGHT),
            TokenKind::Word | TokenKind::Literal if is_selector => Some(FUNCTION_WORD_WEIGHT),
            TokenKind::Word if is_in(&[GenericNoun, ContainerNoun]) => Some(GENERIC_NOUN_WEIGHT),
            TokenKind::Name | TokenKind::Quoted if !terms.iter().any(Term::is_content_word) => Some(1.0),
            _ => None,
        }
    }

    /// The largest weight of its terms.
    pub fn weight(&self) -> f32 {
        self.terms().iter().map(|term| term.weight).fold(0.0, f32::max)
    }

    pub fn is_content_word(&self) -> bool {
        self.terms().iter().any(Term::is_content_word)
    }

    /// Whether it is spelled as an entry of `class`. A name, literal or quotation is in no class.
    pub fn is(&self, class: WordClass) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Punctuation) && class.contains(&self.normalized)
    }

    /// Whether it is spelled `word`, and is not a name, literal or quotation.
    pub fn is_word(&self, word: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Punctuation) && self.normalized == word
    }

    /// Compares spellings, because "one" and "on", or "use" and "us", have the same stem.
    pub fn is_stop_word(&self) -> bool {
        WordClass::StopWord.contains(&self.normalized)
    }

    /// Whether it is the type of a record, in any app or in this one.
    pub fn is_entity_noun(&self) -> bool {
        self.is_category || self.is_common_entity_noun()
    }

    /// Whether it is the singular or plural of an `EntityNoun`, such as "user" or "orders".
    pub fn is_common_entity_noun(&self) -> bool {
        self.is(WordClass::EntityNoun)
            || self.kind == TokenKind::Word
                && self.normalized.strip_suffix('s').is_some_and(|singular| WordClass::EntityNoun.contains(singular))
    }

    /// Whether it is spelled like an English plural.
    pub fn is_plural(&self) -> bool {
        let spelling = &self.normalized;
        let has_suffix = spelling.ends_with('s') && !["ss", "us", "is"].iter().any(|end| spelling.ends_with(end));
        spelling == "people" || spelling.len() > 3 && has_suffix && !self.is_stop_word()
    }

    /// Whether it is a possessive noun, such as "bob's".
    pub fn is_possessive_noun(&self) -> bool {
        self.kind != TokenKind::Quoted && self.is_content_word() && self.normalized.ends_with(" s")
    }

    pub fn is_indefinite_article(&self) -> bool {
        self.is_word("a") || self.is_word("an")
    }

    pub fn is_determiner(&self) -> bool {
        self.is(WordClass::Article) || self.is(WordClass::DefiniteDeterminer) || self.is(WordClass::Possessive)
    }

    /// Whether it must be matched or typed exactly: a name, a quotation, or a literal that is not an ordinal.
    pub fn is_verbatim(&self) -> bool {
        matches!(self.kind, TokenKind::Name | TokenKind::Literal | TokenKind::Quoted) && self.as_ordinal().is_none()
    }

    pub fn is_capitalized(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    pub fn starts_with_digit(&self) -> bool {
        self.normalized.starts_with(char::is_numeric)
    }

    pub(crate) fn is_sentence_end(&self) -> bool {
        self.kind == TokenKind::Punctuation && ".;!?\n".contains(&self.text)
    }

    /// Whether `other` has the same stem, or is a synonym in a question.
    pub fn is_synonym_of(&self, other: &Self) -> bool {
        self.has_synonym_in(std::slice::from_ref(other))
    }

    /// Whether `is_synonym_of` holds for any of `words`.
    pub fn has_synonym_in(&self, words: &[Self]) -> bool {
        let is_in_any = |groups: &[usize], word: &Self| {
            FACT_SYNONYMS.get(&word.stem).is_some_and(|others| others.iter().any(|group| groups.contains(group)))
        };
        words.contains(self)
            || FACT_SYNONYMS.get(&self.stem).is_some_and(|groups| words.iter().any(|word| is_in_any(groups, word)))
    }

    pub fn as_verb(&self) -> Option<Verb> {
        Verb::from_spelling(&self.normalized).filter(|_| self.kind == TokenKind::Word)
    }

    /// The ARIA roles and input types that a noun such as "checkbox" or "links" can denote.
    pub fn get_roles(&self) -> Option<&'static [String]> {
        let mut forms = ["", "s", "es"].into_iter().filter_map(|suffix| self.normalized.strip_suffix(suffix));
        let roles = forms.find_map(|form| LEXICON.roles.get(form)).filter(|_| self.kind == TokenKind::Word)?;
        Some(roles.entries())
    }

    /// The 1-based position that "third" or "3rd" denotes.
    pub fn as_ordinal(&self) -> Option<usize> {
        parse_ordinal(&self.normalized).filter(|_| matches!(self.kind, TokenKind::Word | TokenKind::Literal))
    }

    /// Its value if the whole token is a finite number, with or without a currency, percent or number sign.
    pub fn as_number(&self) -> Option<f64> {
        let digits = self.text.trim_matches(['$', '€', '£', '%', '#']).replace(',', "");
        let parse_cardinal = || WordClass::Cardinal.index_of(&self.normalized).map(|number| number as f64);
        digits.parse().ok().filter(|number: &f64| number.is_finite()).or_else(parse_cardinal)
    }
}
