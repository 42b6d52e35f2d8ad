//! Classifies each term of a question against one list.

use pilothouse_text::goal::{Question, QuestionKind, QuestionTerm};
use pilothouse_text::lexicon::{AnswerType, PersonRole};
use pilothouse_text::quantity::Dimension;
use pilothouse_text::{LEXICON, Token, WordClass};

use super::identity::ListName;
use super::measure::Measure;
use super::negation::strip_negative_prefix;
use super::record::{Cell, Record};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TermRole {
    Column,
    /// It names a column with a negative prefix, as "inactive" names "Active".
    NegatedColumn,
    Filter,
    /// It names the records, as "invoices" does under that heading.
    ListName,
    /// It is true of every record, or adds no condition.
    Redundant,
    Unknown,
}

pub struct TermClassifier<'a> {
    pub question: &'a Question,
    pub records: &'a [&'a Record],
    pub measures: &'a [Measure],
    pub name: &'a ListName<'a>,
}

impl TermClassifier<'_> {
    fn get_cells(&self) -> impl Iterator<Item = &Cell> {
        self.records.iter().flat_map(|record| &record.cells)
    }

    pub fn classify(&self, term: &QuestionTerm) -> TermRole {
        let (question, word) = (self.question, &term.word);
        let is_optional = WordClass::OptionalWord.matches_word(word) && !word.is_capitalized();
        let is_in_some_sections = self.records.iter().any(|record| record.section.contains(word))
            && !self.records.iter().all(|record| record.section.contains(word));
        let occurs = is_in_some_sections || self.get_cells().any(|cell| cell.words.contains(word));
        let is_whole_cell = self.get_cells().any(|cell| cell.words == [word.clone()]);
        let is_boolean_column =
            self.get_cells().any(|cell| cell.heading.contains(word) && cell.parse_boolean().is_some());
        let is_value = occurs && (word.is_capitalized() && term.index > 0 || word.starts_with_digit());
        let is_status = is_whole_cell && WordClass::StatusWord.matches_word(word) && !is_boolean_column;
        let has_role_column = find_role(question, term)
            .is_some_and(|role| self.get_cells().any(|cell| role.headings.matches(&cell.heading)));
        let is_named_by =
            |is_match: fn(&Token, &[Token]) -> bool| self.get_cells().any(|cell| is_match(word, &cell.heading));
        if is_scope(question, term) || is_answer_type_name(question, term) || self.names_page_subject(term) {
            TermRole::Redundant
        } else if has_role_column {
            TermRole::Column
        } else if is_status {
            TermRole::Filter
        } else if WordClass::StatusWord.contains(&word.normalized)
            && self.name.is_filtered_by(word)
            && !term.is_negated
            && !is_boolean_column
        {
            // Under the tab "Open", that word is not the column "Opened by".
            TermRole::Redundant
        } else if is_named_by(|word, heading| heading.contains(word))
            || !is_value && !is_whole_cell && self.measures.iter().any(|measure| measure.score_name(word) > 0)
        {
            TermRole::Column
        } else if !is_value && !is_in_some_sections && self.name.is_named_by(word) && !self.is_category(word) {
            TermRole::ListName
        } else if is_optional && !is_whole_cell {
            TermRole::Redundant
        } else if occurs {
            self.classify_occurring_term(term)
        } else if is_named_by(Token::has_synonym_in) {
            TermRole::Column
        } else if strip_negative_prefix(word)
            .is_some_and(|base| self.get_cells().any(|cell| base.has_synonym_in(&cell.heading)))
        {
            TermRole::NegatedColumn
        } else if word.stem == "open" && self.get_cells().any(|cell| WordClass::StatusHeading.matches(&cell.heading)) {
            TermRole::Filter
        } else if !term.is_negated
            && (self.name.is_in_context(word)
                || self.is_kind_of_page_subject(term)
                || is_redundant_verb(question, term))
        {
            TermRole::Redundant
        } else {
            TermRole::Unknown
        }
    }

    /// Whether `term` is the "repository" of "the printer repository", on a page that is named "printer".
    fn is_kind_of_page_subject(&self, term: &QuestionTerm) -> bool {
        let is_subject = |other: &QuestionTerm| {
            other.index.abs_diff(term.index) == 1
                && !other.word.starts_with_digit()
                && !other.word.is_plural()
                && !WordClass::StatusWord.matches_word(&other.word)
                && self.name.is_in_context(&other.word)
        };
        WordClass::EntityNoun.contains(&term.word.normalized)
            && !self.question.is_record_noun(term)
            && self.question.terms.iter().any(is_subject)
    }

    /// Whether `word` is one of the values of a column, as "bug" is in the "Type" column of a list of issues.
    fn is_category(&self, word: &Token) -> bool {
        let is_value_in =
            |record: &&Record| record.cells.iter().any(|cell| !record.is_key(cell) && cell.words == [word.clone()]);
        self.records.iter().any(is_value_in)
    }

    /// Whether `term` is a word of "order 100002", on a page whose heading has both.
    fn names_page_subject(&self, term: &QuestionTerm) -> bool {
        let is_subject = |pair: &[QuestionTerm]| {
            let is_named = pair[0].index + 1 == pair[1].index
                && pair[1].word.starts_with_digit()
                && WordClass::EntityNoun.contains(&pair[0].word.normalized);
            is_named
                && pair.iter().all(|term| self.name.is_in_context(&term.word))
                && !self.records.iter().any(|record| {
                    record.cells.iter().any(|cell| record.is_key(cell) && cell.words.contains(&pair[1].word))
                        && self.name.is_named_by(&pair[0].word)
                })
        };
        self.question
            .terms
            .windows(2)
            .any(|pair| pair.iter().any(|other| other.index == term.index) && is_subject(pair))
    }

    /// Classifies a term that occurs in the records. If it also describes the page, it may occur in them by chance: among
    /// the issues of the "printer" project, the title "Printer jams" does not make it a filter.
    fn classify_occurring_term(&self, term: &QuestionTerm) -> TermRole {
        let (question, word) = (self.question, &term.word);
        let is_in_other_cell = |record: &&Record| {
            record.cells.iter().any(|cell| cell.is_in_column && !record.is_key(cell) && cell.words.contains(word))
        };
        let is_in_all_records =
            self.records.iter().all(|record| record.cells.iter().any(|cell| cell.words.contains(word)));
        let is_beside_kind = question
            .terms
            .iter()
            .any(|other| other.index.abs_diff(term.index) == 1 && self.is_kind_of_page_subject(other));
        if !question.is_aggregate()
            || !self.name.is_in_context(word)
            || self.name.is_enumeration()
            || self.is_category(word)
            || term.is_negated
        {
            TermRole::Filter
        } else if is_beside_kind || self.name.is_filtered_by(word) || WordClass::StatusWord.contains(&word.normalized) {
            TermRole::Redundant
        } else if question.is_record_noun(term) || is_in_all_records || self.records.iter().any(is_in_other_cell) {
            TermRole::Filter
        } else {
            TermRole::Unknown
        }
    }
}

/// The role that `term` denotes as a verb: in "who opened", "opened by Ada" and "did Ada open", but not in "is open".
pub fn find_role(question: &Question, term: &QuestionTerm) -> Option<&'static PersonRole> {
    let word = &term.word;
    let next = question.words.get(term.index + 1).map(|next| next.normalized.as_str());
    let has_auxiliary =
        question.words[..term.index].iter().any(|it| ["did", "does", "has"].contains(&it.normalized.as_str()));
    let is_last = question.terms.last().is_some_and(|last| last.index == term.index);
    let follows_person_noun = term.index > 0 && WordClass::PersonNoun.matches_word(&question.words[term.index - 1]);
    let asks_person = question.answer_type == Some(AnswerType::Person) || follows_person_noun;
    let follows_article = term.index > 0 && question.words[term.index - 1].is_determiner();
    let as_verb = PersonRole::find_by_verb(word)
        .filter(|_| asks_person && !follows_article || matches!(next, Some("by" | "to")) || has_auxiliary && is_last);
    let as_base_form =
        || LEXICON.person_roles.iter().find(|role| has_auxiliary && is_last && role.verbs.matches_word(word));
    let as_noun = || {
        LEXICON
            .person_roles
            .iter()
            .find(|role| word.normalized != word.stem.clone() + "ed" && role.nouns.contains(&word.normalized))
    };
    as_verb.or_else(as_base_form).or_else(as_noun)
}

/// Whether `term` names the column of `cell`: by a word of its heading, a synonym or a person's role.
pub fn names_column(question: &Question, term: &QuestionTerm, cell: &Cell) -> bool {
    match find_role(question, term) {
        Some(role) => {
            role.headings.matches(&cell.heading) || cell.heading.contains(&term.word) && !cell.is_numeric_value()
        }
        None => term.word.has_synonym_in(&cell.heading),
    }
}

/// Whether `term` is the "page" of "on this page" or "on all pages".
fn is_scope(question: &Question, term: &QuestionTerm) -> bool {
    let is_determiner =
        |before: &Token| ["this", "the", "current", "all", "every", "both"].contains(&before.normalized.as_str());
    term.word.stem == "page" && question.words[..term.index].last().is_some_and(is_determiner)
}

/// Whether `term` is the "address" of "email address", or the "number" of "phone number".
fn is_answer_type_name(question: &Question, term: &QuestionTerm) -> bool {
    let follows_type = |answer_type| {
        term.index > 0 && LEXICON.answer_types[&answer_type].matches_word(&question.words[term.index - 1])
    };
    term.word.stem == "address" && follows_type(AnswerType::Email)
        || term.word.stem == "number" && follows_type(AnswerType::Phone)
}

/// Whether `term` is a verb that only introduces a value or a measure: "placed in March", "when was it published" or
/// "scored the most points".
fn is_redundant_verb(question: &Question, term: &QuestionTerm) -> bool {
    let next = question.words.get(term.index + 1).map(|word| word.normalized.as_str());
    let precedes_date = question.comparisons.iter().any(|comparison| {
        (term.index + 1..=term.index + 2).contains(&comparison.range.start)
            && (comparison.limit.is_year() || comparison.limit.dimension() == Dimension::Date)
    });
    let asks_date = question.answer_type == Some(AnswerType::Time)
        || question.sort_keys.iter().any(|(attribute, _)| attribute.dimension == Some(Dimension::Date));
    let introduces_value = WordClass::Participle.matches_word(&term.word)
        && (precedes_date || asks_date || matches!(next, Some("in" | "by" | "on" | "at")));
    let introduces_measure = matches!(question.kind, QuestionKind::Minimum | QuestionKind::Maximum)
        && term.index + 2 == question.cue.start
        && next == Some("the")
        && question.terms.iter().any(|other| other.index == question.cue.end)
        && !term.word.is_capitalized()
        && !WordClass::StatusWord.matches_word(&term.word)
        && PersonRole::find_by_verb(&term.word).is_none();
    introduces_value || introduces_measure
}
