//! Selects the records that satisfy a question's conditions. A term that the list cannot account for rejects the list,
//! because ignoring it would answer a different question.

use std::cmp::Ordering;

use pilothouse_text::goal::{Comparison, Question, QuestionKind, QuestionTerm};
use pilothouse_text::lexicon::AnswerType;
use pilothouse_text::quantity::Dimension;
use pilothouse_text::{Token, WordClass};

use super::Rejection;
use super::filter::{Condition, FilterMatcher};
use super::identity::{ListName, labels_share_last_word};
use super::measure::{Measure, describe_mismatch, split_first_entry};
use super::negation::{is_denial, strip_negative_prefix};
use super::record::{Cell, Record};
use super::state::match_state;
use super::terms::{TermClassifier, TermRole, names_column};

pub struct Selection<'a> {
    pub question: &'a Question,
    pub name: &'a ListName<'a>,
    pub all_records: &'a [&'a Record],
    pub measures: Vec<Measure>,
    /// The records that the question names by label or ID, or all records if it names none.
    pub named_records: Vec<&'a Record>,
    /// The `named_records` that satisfy the other conditions.
    pub matches: Vec<&'a Record>,
    /// The terms that name a column, and that no condition has used.
    pub columns: Vec<&'a QuestionTerm>,
    pub is_selected_by_label: bool,
    /// Whether the question gives a record's whole label or ID.
    pub is_selected_exactly: bool,
    /// The number of conditions other than labels and IDs.
    pub condition_count: usize,
    /// Whether the list's heading names the records as the question does.
    pub is_named: bool,
    /// Whether the question's noun is absent from the list, and is assumed to mean its records.
    pub is_noun_assumed: bool,
}

impl<'a> Selection<'a> {
    /// With `is_confirmed`, a model has chosen the list, so the question's noun need not occur in it.
    pub fn new(
        question: &'a Question,
        all_records: &'a [&'a Record],
        name: &'a ListName<'a>,
        is_confirmed: bool,
    ) -> Result<Self, Rejection> {
        let measures = Measure::collect(all_records);
        let classifier = TermClassifier { question, records: all_records, measures: &measures, name };
        let roles = Vec::from_iter(question.terms.iter().map(|term| (term, classifier.classify(term))));
        let get_terms = |role| Vec::from_iter(roles.iter().filter(|(_, other)| *other == role).map(|(term, _)| *term));
        let unknown_terms = get_terms(TermRole::Unknown);
        if unknown_terms.len() > 1 {
            return Err(Rejection::Unrelated);
        }
        let mut matcher = FilterMatcher {
            question,
            records: all_records,
            columns: get_terms(TermRole::Column),
            bound_columns: Vec::new(),
        };
        let conditions = matcher.match_filters(&get_terms(TermRole::Filter))?;
        let is_selective = |condition: &&Condition| condition.flags.contains(&false);
        let (key_conditions, other_conditions): (Vec<_>, Vec<_>) = conditions.iter().partition(|it| it.is_by_key);
        let apply = |conditions: &[&Condition]| {
            let is_match = |(row, _): &(usize, &&Record)| conditions.iter().all(|condition| condition.flags[*row]);
            Vec::from_iter(all_records.iter().enumerate().filter(is_match).map(|(_, record)| *record))
        };
        let mut selection = Self {
            question,
            name,
            all_records,
            measures,
            named_records: apply(&key_conditions),
            matches: apply(&Vec::from_iter(&conditions)),
            columns: matcher.columns,
            is_selected_by_label: key_conditions.iter().any(|it| is_selective(it) || it.is_exact),
            is_selected_exactly: key_conditions.iter().any(|condition| condition.is_exact),
            condition_count: other_conditions.len(),
            is_named: question.terms.iter().any(|term| name.is_named_by(&term.word)),
            is_noun_assumed: !unknown_terms.is_empty(),
        };
        for comparison in &question.comparisons {
            selection.apply_comparison(comparison)?;
        }
        for filter in &question.state_filters {
            let flags = match_state(filter, all_records)?;
            selection.retain_flagged(&flags);
        }
        for term in get_terms(TermRole::NegatedColumn) {
            let base = strip_negative_prefix(&term.word).ok_or(Rejection::Unrelated)?;
            selection.retain_by_presence(&QuestionTerm { word: base, is_negated: !term.is_negated, ..term.clone() })?;
        }
        for term in
            selection.columns.clone().into_iter().filter(|term| selection.is_presence_test(term)).collect::<Vec<_>>()
        {
            selection.retain_by_presence(term)?;
            selection.columns.retain(|other| other.index != term.index);
        }
        let is_noun_accepted = match (unknown_terms.first(), question.find_record_noun()) {
            (Some(term), _) => selection.may_assume_noun(term, is_confirmed),
            (None, Some(noun)) if !is_confirmed && !name.is_named_by(&noun.word) => {
                let is_redundant = get_terms(TermRole::Redundant).iter().any(|term| term.index == noun.index);
                selection.may_have_records_of(noun, is_redundant)
            }
            (None, _) => true,
        };
        is_noun_accepted.then_some(selection).ok_or(Rejection::Unrelated)
    }

    /// Whether it is a table's only row, on a page that is named as the question names its record.
    pub fn describes_page_subject(&self) -> bool {
        let is_name = |term: &QuestionTerm| {
            (term.word.starts_with_digit() || term.word.is_capitalized()) && self.name.is_in_context(&term.word)
        };
        matches!(self.all_records, [only] if only.label().is_in_column)
            && !self.is_filtered()
            && self.question.terms.iter().any(is_name)
            && self.name.get_noun().is_none()
    }

    pub fn is_filtered(&self) -> bool {
        self.condition_count > 0 || self.is_selected_by_label
    }

    /// Whether the list may hold what `noun` denotes, although it is not named for it. `is_redundant` is set if the noun is
    /// in no column or cell.
    fn may_have_records_of(&self, noun: &QuestionTerm, is_redundant: bool) -> bool {
        let is_count = self.question.kind == QuestionKind::Count;
        let has_prices = self.all_records.iter().any(|record| record.get_dimension() == Some(Dimension::Money));
        if !is_redundant {
            !is_count || !self.name.is_feed() && (!self.name.is_unstructured() || self.is_named)
        } else if WordClass::RecordNoun.matches_word(&noun.word) {
            self.name.is_main() || self.is_named || self.is_filtered()
        } else if WordClass::OptionalWord.matches_word(&noun.word) {
            // "Products" may be any list with prices.
            self.is_filtered()
                || self.name.is_main()
                    && (has_prices || !is_count)
                    && !self.name.is_unstructured()
                    && !self.name.is_used_elsewhere(&noun.word)
        } else {
            // A page about one issue has that word in its title, but its lists are not lists of issues.
            !is_count && self.name.is_main() && !self.name.is_unstructured()
        }
    }

    /// Whether the unknown `term` can only be the noun for these records, as "laptop" is in a catalogue.
    fn may_assume_noun(&self, term: &QuestionTerm, is_confirmed: bool) -> bool {
        let question = self.question;
        let is_noun = question.is_record_noun(term)
            && !term.word.is_capitalized()
            && !term.is_negated
            && !WordClass::StatusWord.contains(&term.word.normalized);
        if self.is_selected_by_label {
            // "The slow export ticket" needs no heading "Tickets", but "order 1042" is not invoice 1042.
            let is_number = |other: &QuestionTerm| other.word.starts_with_digit();
            let is_kind = WordClass::EntityNoun.matches_word(&term.word)
                && !term.word.is_plural()
                && !question.terms.iter().any(is_number);
            let is_other_kind = self.name.get_noun().is_some_and(|noun| {
                !(WordClass::PersonNoun.matches_word(noun) && WordClass::PersonNoun.matches_word(&term.word))
            });
            return is_kind && !is_other_kind && !question.is_aggregate();
        }
        let has_other_noun = self.name.get_noun().is_some() && !self.is_named
            || self.name.is_feed()
            || labels_share_last_word(self.all_records)
            || self.name.is_used_elsewhere(&term.word);
        let has_evidence = self.is_filtered()
            || question.kind != QuestionKind::Count
            || self.name.is_generic()
                && self.all_records.iter().all(|record| record.get_dimension() == Some(Dimension::Money));
        // In "Which project has the most stars", the list is already named, so "stars" is a missing column.
        is_noun
            && !self.is_named
            && (is_confirmed
                || !has_other_noun
                    && has_evidence
                    && self.name.is_main()
                    && (!self.name.is_unstructured() || self.is_filtered()))
    }

    fn retain_flagged(&mut self, flags: &[bool]) {
        let mut flagged = self.all_records.iter().zip(flags);
        // `matches` is a subsequence of `all_records`.
        self.matches
            .retain(|record| flagged.find(|(other, _)| std::ptr::eq(**other, *record)).is_some_and(|(_, flag)| *flag));
        self.condition_count += 1;
    }

    fn apply_comparison(&mut self, comparison: &Comparison) -> Result<(), Rejection> {
        // The column may follow the limit: "5 reviews", "1 GB of memory".
        let precedes_of = self.question.words.get(comparison.range.end).is_some_and(|word| word.normalized == "of");
        let indexes = comparison.range.start.saturating_sub(3)..=comparison.range.end + usize::from(precedes_of);
        let is_adjacent = |term: &&QuestionTerm| indexes.contains(&term.index);
        let words = Vec::from_iter(self.columns.iter().copied().filter(is_adjacent).map(|term| &term.word));
        // In "the 20 m rope", the quantity is part of a name.
        let is_in_label = |record: &&Record| {
            record.label().quantities.iter().any(|it| it.unit == comparison.limit.unit && comparison.accepts(it))
        };
        if comparison.accepted_orderings == [Ordering::Equal]
            && self
                .matches
                .iter()
                .any(|record| is_in_label(record) && !record.label().is_numeric_value() && record.cells.len() > 1)
        {
            self.matches.retain(is_in_label);
            self.named_records.retain(is_in_label);
            self.is_selected_by_label = true;
            return Ok(());
        }
        let measure = find_compared_measure(comparison, &words, &self.measures).ok_or(Rejection::Unrelated)?;
        let values = measure.read_values(&self.matches)?;
        if let Some(value) =
            values.iter().flatten().find(|it| it.is_relative_date() || !comparison.is_comparable_with(&it.quantity))
        {
            return Err(describe_mismatch(&self.question.text[comparison.limit.span.clone()], &value.cell.text).into());
        }
        let mut values = values.iter();
        self.matches
            .retain(|_| values.next().and_then(Option::as_ref).is_some_and(|it| comparison.accepts(&it.quantity)));
        let cue_start = self.question.cue.start;
        self.columns.retain(|term| !is_adjacent(term) || measure.score_name(&term.word) == 0 || term.index < cue_start);
        self.condition_count += 1;
        Ok(())
    }

    fn find_cell(&self, record: &'a Record, term: &QuestionTerm) -> Option<&'a Cell> {
        let exact = record
            .cells
            .iter()
            .filter(|cell| cell.heading.contains(&term.word))
            .min_by_key(|cell| (cell.parse_boolean().is_none(), cell.heading.len()));
        exact.or_else(|| record.cells.iter().find(|cell| names_column(self.question, term, cell)))
    }

    /// Whether `term` tests a column for a value, as in "are active", "have an email" and "with no reviews".
    fn is_presence_test(&self, term: &QuestionTerm) -> bool {
        let question = self.question;
        let has_boolean =
            self.all_records.iter().any(|record| self.find_cell(record, term).and_then(Cell::parse_boolean).is_some());
        let mut before = question.words[..term.index].iter().rev().map(|word| word.normalized.as_str());
        let verb = before.find(|word| !["a", "an", "not", "no", "any"].contains(word));
        let tests_value = matches!(verb, Some("have" | "has" | "with" | "without")) && term.index > question.cue.start
            || term.is_negated;
        let is_requested = question.kind == QuestionKind::Fact
            && !question.is_yes_no
            && question.answer_type != Some(AnswerType::Person);
        !is_requested && (has_boolean || tests_value)
    }

    /// Keeps the records whose cell in the column of `term` is true, or else is not blank or zero.
    fn retain_by_presence(&mut self, term: &QuestionTerm) -> Result<(), Rejection> {
        let cells = Vec::from_iter(
            self.all_records.iter().map(|record| self.find_cell(record, term).filter(|cell| !cell.is_blank())),
        );
        // A column that is blank throughout may have icons that could not be read.
        cells.iter().flatten().next().ok_or(Rejection::Unrelated)?;
        let has_boolean = cells.iter().flatten().any(|cell| cell.parse_boolean().is_some());
        if let Some(cell) = cells.iter().flatten().find(|cell| has_boolean && cell.parse_boolean().is_none()) {
            return Err(
                format!("“{}” in the column “{}” is neither yes nor no.", cell.text, cell.format_heading()).into()
            );
        }
        let is_zero = |cell: &Cell| cell.is_numeric_value() && cell.quantities.iter().all(|it| it.value == 0.0);
        let is_present = |cell: &Cell| cell.parse_boolean().unwrap_or(!is_zero(cell) && !is_denial(&cell.words));
        self.retain_flagged(&Vec::from_iter(cells.iter().map(|cell| cell.is_some_and(is_present) != term.is_negated)));
        Ok(())
    }

    /// Whether `term` names the records themselves: the list, or the column of their labels or IDs. Under the heading
    /// "Visits", a column of that name takes priority.
    pub fn names_records(&self, term: &QuestionTerm) -> bool {
        let record = self.all_records[0];
        let is_contact =
            self.question.answer_type == Some(AnswerType::Email) && WordClass::EmailField.matches_word(&term.word);
        let is_requested =
            is_contact || self.question.get_requested_terms().last().is_some_and(|head| head.index == term.index);
        let is_other_column =
            record.find_cell(std::slice::from_ref(&term.word)).is_some_and(|cell| !record.is_key(cell));
        let is_key_column = record.cells.iter().any(|cell| record.is_key(cell) && cell.heading.contains(&term.word));
        !is_requested && (is_key_column || self.name.is_named_by(&term.word) && !is_other_column)
    }

    /// Whether `cell` only repeats the name that the question gives.
    pub fn repeats_question(&self, cell: &Cell) -> bool {
        self.is_selected_by_label
            && cell.words.iter().any(|word| self.question.terms.iter().any(|term| term.word == *word))
    }
}

fn find_compared_measure<'a>(
    comparison: &Comparison,
    words: &[&Token],
    measures: &'a [Measure],
) -> Option<&'a Measure> {
    let unit = Some(comparison.limit.dimension()).filter(|dimension| *dimension != Dimension::Scalar);
    let find_implied = || {
        comparison.attributes.iter().find_map(|attribute| {
            let name = split_first_entry(&attribute.names);
            let words = Vec::from_iter(words.iter().copied().chain(&name));
            Measure::find_by_name(measures, &words, unit.or(attribute.dimension))
        })
    };
    let find_only = |predicate: &dyn Fn(&Measure) -> bool| match Vec::from_iter(
        measures.iter().filter(|it| !it.is_identifier && predicate(it)),
    )[..]
    {
        [only] => Some(only),
        _ => None,
    };
    let is_unit_in_heading = |measure: &Measure| {
        measure.dimension == Dimension::Scalar && unit.is_some_and(|unit| measure.names_dimension(unit))
    };
    find_implied()
        .or_else(|| Measure::find_by_name(measures, words, unit))
        .or_else(|| find_only(&is_unit_in_heading))
        .or_else(|| find_only(&|measure| comparison.limit.is_year() && measure.dimension == Dimension::Date))
        .or_else(|| {
            find_only(&|_| true)
                .filter(|only| unit.is_none() || only.name.is_empty() && only.dimension == Dimension::Scalar)
        })
}
