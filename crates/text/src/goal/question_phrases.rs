//! The grammatical function of a question's terms: the noun for its records, its predicate and the attribute that it requests.

use super::{Question, QuestionKind, QuestionTerm};
use crate::WordClass;
use crate::lexicon::{AnswerType, Attribute, PersonRole};

impl Question {
    /// The runs of adjacent terms.
    fn get_phrases(&self) -> impl Iterator<Item = &[QuestionTerm]> {
        self.terms.chunk_by(|a, b| a.index + 1 == b.index)
    }

    /// The index of the first word of the phrase that has `term`.
    pub fn get_phrase_start(&self, term: &QuestionTerm) -> usize {
        let phrase = self.get_phrases().find(|phrase| phrase.iter().any(|other| other.index == term.index));
        phrase.map_or(term.index, |phrase| phrase[0].index)
    }

    fn get_word_before(&self, index: usize, distance: usize) -> &str {
        index.checked_sub(distance).map_or("", |index| self.words[index].normalized.as_str())
    }

    /// The first noun for the records, as "books" is in "how many old books" and "book" is in "the cheapest book".
    pub fn find_record_noun(&self) -> Option<&QuestionTerm> {
        self.get_phrases().find_map(|phrase| self.find_head_noun(phrase))
    }

    pub fn is_record_noun(&self, term: &QuestionTerm) -> bool {
        self.get_phrases().filter_map(|phrase| self.find_head_noun(phrase)).any(|noun| noun.index == term.index)
    }

    /// The head of `phrase`, if the phrase denotes records.
    fn find_head_noun<'a>(&self, phrase: &'a [QuestionTerm]) -> Option<&'a QuestionTerm> {
        let start = phrase[0].index;
        let between = self.words.get(self.cue.end..start).filter(|_| !self.cue.is_empty());
        let follows_cue = between.is_some_and(|words| {
            let is_first_phrase = self.terms.iter().all(|term| !(self.cue.end..start).contains(&term.index));
            is_first_phrase
                && words.iter().all(|word| {
                    !WordClass::YesNoPrefix.contains(&word.normalized)
                        && !WordClass::Preposition.contains(&word.normalized)
                })
        });
        let follows_which = matches!(self.get_word_before(start, 1), "which" | "what");
        let is_object = matches!(self.get_word_before(start, 1), "all" | "every" | "each")
            || matches!(self.get_word_before(start, 1), "the" | "my" | "our")
                && matches!(self.get_word_before(start, 2), "of" | "all");
        let is_noun_phrase = match self.kind {
            QuestionKind::Fact => false,
            QuestionKind::Count | QuestionKind::List => follows_cue,
            _ => follows_which || is_object || follows_cue && !self.sort_keys.is_empty(),
        };
        // A verb may follow the noun: "how many people work", "which kettle costs".
        let is_verb = |term: &&QuestionTerm| {
            follows_which
                && term.index + 1 < self.words.len()
                && term.index > start
                && term.word.is_plural()
                && self.words[term.index + 1].is_determiner()
        };
        let nouns = Vec::from_iter(phrase.iter().take_while(|term| !is_verb(term)));
        let plural = nouns.iter().rfind(|term| {
            term.word.is_plural()
                && !(follows_which && term.index > start && Attribute::find_by_name(&term.word).is_some())
        });
        let singular = if self.kind == QuestionKind::Count || self.kind == QuestionKind::List {
            nouns.first()
        } else {
            nouns.last()
        };
        plural.or(singular).copied().filter(|_| is_noun_phrase)
    }

    /// Whether `term` describes the records after a form of "to be", as in "which users are admins".
    pub fn is_predicate(&self, term: &QuestionTerm) -> bool {
        let start = self.get_phrase_start(term);
        let verb_distance = if self.get_word_before(start, 1) == "not" { 2 } else { 1 };
        matches!(self.get_word_before(start, verb_distance), "is" | "are" | "was" | "were")
    }

    /// The terms that name the requested attribute: "owner" in "the owner of ticket 3", "email" in "Ada's email" and
    /// "opened" in "who opened it". It is empty if the question's form does not show them.
    pub fn get_requested_terms(&self) -> &[QuestionTerm] {
        let Some(first) = self.get_phrases().next().filter(|_| self.kind == QuestionKind::Fact && !self.is_yes_no)
        else {
            return &[];
        };
        let (start, end) = (first[0].index, first[first.len() - 1].index + 1);
        let next = self.words.get(end).map_or("", |word| word.normalized.as_str());
        if self.answer_type == Some(AnswerType::Person) && PersonRole::find_by_verb(&first[0].word).is_some() {
            &first[..1]
        } else if next == "s" {
            self.get_phrases().nth(1).unwrap_or_default()
        } else if self.get_word_before(start, 1) == "the"
            && matches!(next, "of" | "for" | "on" | "in")
            && matches!(self.answer_type, None | Some(AnswerType::Person | AnswerType::Email | AnswerType::Phone))
            || self.get_word_before(start, 1) == "what" && WordClass::YesNoPrefix.contains(next)
        {
            first
        } else {
            &[]
        }
    }
}
