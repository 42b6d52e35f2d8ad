//! Answers questions about individual records: the value of a cell, yes or no, and which cell names a record.

use pilothouse_text::goal::{QuestionKind, QuestionTerm};
use pilothouse_text::lexicon::AnswerType;
use pilothouse_text::quantity::Dimension;
use pilothouse_text::{LEXICON, WordClass};

use super::Rejection;
use super::measure::Measure;
use super::record::{Cell, Record};
use super::select::Selection;
use super::terms::{find_role, names_column};
use crate::finding::Finding;

fn find_only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

fn is_person_column(cell: &Cell) -> bool {
    !cell.is_numeric_value()
        && (WordClass::PersonNoun.matches(&cell.heading)
            || LEXICON.person_roles.iter().any(|role| role.headings.matches(&cell.heading)))
}

impl<'a> Selection<'a> {
    /// The cell that answers "which" or "who": in the column that the question names, or else the label. Returns `None`
    /// if the question asks for a person and no cell is known to name one.
    pub fn find_subject(&self, record: &'a Record) -> Option<&'a Cell> {
        let question = self.question;
        let follows_which = |term: &&&QuestionTerm| {
            let start = question.get_phrase_start(term);
            // In "which kettle costs", "costs" is a verb.
            let is_verb = term.index > start && term.word.is_plural() && !question.is_record_noun(term);
            start > 0 && !is_verb && matches!(question.words[start - 1].normalized.as_str(), "which" | "what")
        };
        if question.answer_type != Some(AnswerType::Person) {
            let terms = Vec::from_iter(self.columns.iter().filter(follows_which).copied());
            // In "which customer placed order 7", the noun is only the start of the phrase.
            let named_cell = (1..=terms.len()).rev().find_map(|length| self.find_named_cell(record, &terms[..length]));
            return Some(
                named_cell.filter(|cell| !record.is_key(cell) || !cell.is_numeric_value()).unwrap_or(record.label()),
            );
        }
        if let Some(term) = self.columns.iter().find(|term| find_role(question, term).is_some()) {
            return record.cells.iter().find(|cell| names_column(question, term, cell));
        }
        let is_named = |cell: &&Cell| self.columns.iter().any(|term| names_column(question, term, cell));
        let person_cells = Vec::from_iter(record.cells.iter().filter(|cell| is_person_column(cell)));
        let label = record.label();
        let lists_persons = match self.name.get_noun() {
            Some(noun) => WordClass::PersonNoun.matches_word(noun),
            None => {
                person_cells.is_empty()
                    && (label.heading.is_empty() || label.heading.iter().any(|word| word.stem == "name"))
                    && record.get_dimension().is_none_or(|_| label.words.iter().all(|word| word.is_capitalized()))
            }
        };
        find_only(person_cells.iter().copied().filter(is_named))
            .or((lists_persons || is_person_column(label)).then_some(label))
            .or_else(|| find_only(person_cells.iter().copied()).filter(|_| !self.is_selected_by_label))
    }

    /// The cell whose heading has all of `terms`. Of several, it is the one with the same words and the fewest others.
    fn find_named_cell(&self, record: &'a Record, terms: &[&QuestionTerm]) -> Option<&'a Cell> {
        let is_named =
            |cell: &&Cell| !terms.is_empty() && terms.iter().all(|term| names_column(self.question, term, cell));
        let get_rank = |cell: &Cell| {
            let other_word_count =
                cell.heading.iter().filter(|word| !word.has_synonym_in(&self.question.words)).count();
            (terms.iter().filter(|term| !cell.heading.contains(&term.word)).count(), other_word_count)
        };
        let best_rank = record.cells.iter().filter(is_named).map(get_rank).min();
        let find_measured = || {
            Measure::find_by_name(&self.measures, &Vec::from_iter(terms.iter().map(|term| &term.word)), None)
                .filter(|measure| terms.iter().all(|term| measure.score_name(&term.word) > 0))?
                .find_cell(record)
        };
        match best_rank {
            Some(best_rank) => {
                find_only(record.cells.iter().filter(is_named).filter(|cell| get_rank(cell) == best_rank))
            }
            None => find_measured(),
        }
    }

    /// The cells of `record` that `terms` name, or else the only one of the question's answer type.
    pub fn find_requested_cells(&self, record: &'a Record, terms: &[&QuestionTerm]) -> Option<Vec<&'a Cell>> {
        let question = self.question;
        let attributes = Vec::from_iter(terms.iter().copied().filter(|term| !self.names_records(term)));
        // "The order date" is a column even though "order" also names the records.
        let named_cell = self.find_named_cell(record, terms).filter(|_| !attributes.is_empty());
        if let Some(cell) = named_cell.or_else(|| self.find_named_cell(record, &attributes)) {
            return Some(vec![cell]);
        }
        if !attributes.is_empty() {
            let phrases = attributes.chunk_by(|a, b| a.index + 1 == b.index);
            let is_enumeration = question.words.iter().any(|word| word.normalized == "and");
            return phrases.map(|phrase| self.find_named_cell(record, phrase).filter(|_| is_enumeration)).collect();
        }
        let find_measured = |dimensions: &[Dimension]| {
            let dimension =
                dimensions.iter().find(|dimension| self.measures.iter().any(|it| it.dimension == **dimension))?;
            Measure::find_by_name(&self.measures, &[], Some(*dimension))?.find_cell(record)
        };
        let has_generic_heading = |cell: &&Cell| {
            !cell.heading.is_empty()
                && !self.repeats_question(cell)
                && cell.heading.iter().all(|word| {
                    WordClass::OptionalWord.matches_word(word) && (question.words.contains(word) || word.stem == "valu")
                })
        };
        let cell = match question.answer_type {
            Some(AnswerType::Amount) => find_measured(&[Dimension::Money]),
            Some(AnswerType::Extent) => {
                find_measured(if ["big", "large"].contains(&question.words.get(1)?.normalized.as_str()) {
                    &[Dimension::Data, Dimension::Volume]
                } else {
                    &[Dimension::Duration, Dimension::Length]
                })
            }
            // "When was it shipped" is not answered by the column "Ordered".
            Some(AnswerType::Time) => find_measured(&[Dimension::Date]).filter(|cell| {
                !question.terms.iter().any(|term| {
                    WordClass::StatusWord.contains(&term.word.normalized)
                        && !WordClass::Participle.matches_word(&term.word)
                }) && cell.heading.iter().all(|word| {
                    word.is_stop_word()
                        || WordClass::PrimaryHeading.matches_word(word)
                        || word.stem == "date"
                        || word.stem == "year"
                })
            }),
            Some(AnswerType::Location) => {
                find_only(record.cells.iter().filter(|cell| WordClass::LocationNoun.occurs_in(&cell.heading)))
            }
            _ => find_only(record.cells.iter().filter(has_generic_heading)),
        };
        cell.map(|cell| vec![cell])
    }

    /// The requested cell of the record that the question identifies. If several records match, they must agree.
    pub fn look_up_cell(&self) -> Result<Finding, Rejection> {
        let find_cells = |record: &&'a Record| {
            let cells = match self.question.answer_type {
                Some(AnswerType::Person) => {
                    let subject = self.find_subject(record)?;
                    let is_accounted_for =
                        |term: &&QuestionTerm| self.names_records(term) || names_column(self.question, term, subject);
                    let repeats_question = record.is_key(subject) && self.repeats_question(subject);
                    (self.columns.iter().all(is_accounted_for) && !repeats_question).then(|| vec![subject])?
                }
                _ => self.find_requested_cells(record, &self.columns)?,
            };
            Some((*record, cells))
        };
        let found = Vec::from_iter(self.matches.iter().filter_map(find_cells));
        let (record, cells) = found
            .first()
            .filter(|(_, cells)| self.is_filtered() || self.describes_page_subject() && !cells[0].is_blank())
            .ok_or(Rejection::Unrelated)?;
        let join_texts = |cells: &[&Cell]| Vec::from_iter(cells.iter().map(|cell| cell.text.as_str())).join(", ");
        let text = join_texts(cells);
        // The whole of a truncated value is on the record's own page.
        if cells.iter().any(|cell| cell.is_truncated()) {
            return Err(Rejection::Unrelated);
        }
        if let Some((other, _)) = found.iter().find(|(_, cells)| join_texts(cells) != text) {
            let (first, second) = (&record.label().text, &other.label().text);
            return Err(format!("Several records match the question, such as “{first}” and “{second}”.").into());
        }
        if let Some(cell) = cells.iter().find(|cell| cell.is_blank()) {
            return Err(format!(
                "The record “{}” has no value under “{}”.",
                record.label().text,
                cell.format_heading()
            )
            .into());
        }
        let number = find_only(cells.iter().flat_map(|cell| &cell.quantities))
            .filter(|quantity| !matches!(quantity.dimension(), Dimension::Date | Dimension::TimeOfDay));
        let quotes = found.iter().map(|(record, _)| record.quote.clone()).collect();
        Ok(Finding { number: number.map(|quantity| quantity.written_value), ..Finding::new(text, quotes) })
    }

    pub fn answer_yes_or_no(&self) -> Result<Finding, Rejection> {
        let is_unused = |term: &&QuestionTerm| !self.names_records(term);
        let asks_existence =
            self.question.words.iter().any(|word| word.normalized == "there" || word.normalized == "any");
        if self.condition_count == 0 && !asks_existence
            || self.named_records.is_empty()
            || self.columns.iter().any(is_unused)
        {
            return Err(Rejection::Unrelated);
        }
        let is_universal =
            self.question.words.iter().any(|word| ["all", "every", "both"].contains(&word.normalized.as_str()));
        let is_true_of_all = self.matches.len() == self.named_records.len();
        let is_true = match self.is_selected_by_label && !asks_existence {
            _ if is_universal => is_true_of_all,
            true if !is_true_of_all && !self.matches.is_empty() => {
                return Err("The question matches several records, and is true of only some.".to_owned().into());
            }
            _ => !self.matches.is_empty(),
        };
        let cited_records = if is_true { &self.matches } else { &self.named_records };
        let answer_word = if is_true { "Yes" } else { "No" };
        let text = match cited_records[..] {
            [only] => format!("{answer_word}: {}", only.quote.text),
            _ => answer_word.to_owned(),
        };
        Ok(Finding::new(text, cited_records.iter().map(|record| record.quote.clone()).collect()))
    }

    /// The subject of `record`, its ID and label, and the other cells that the question requests, except `value`.
    pub fn describe_record(&self, record: &'a Record, value: Option<&Cell>) -> Result<String, Rejection> {
        let question = self.question;
        let is_listing = matches!(question.kind, QuestionKind::List | QuestionKind::Fact);
        let terms =
            Vec::from_iter(self.columns.iter().copied().filter(|term| is_listing || term.index < question.cue.start));
        let subject = self.find_subject(record).ok_or(Rejection::Unrelated)?;
        let is_named_id =
            |cell: &&Cell| record.is_key(cell) && terms.iter().any(|term| cell.heading.contains(&term.word));
        let id = record.cells.iter().find(is_named_id).filter(|_| std::ptr::eq(subject, record.label()));
        let asks_for_cell = question.answer_type.is_some_and(|it| it != AnswerType::Person)
            && !terms.iter().any(|term| names_column(question, term, subject));
        let phrases = terms.chunk_by(|a, b| a.index + 1 == b.index);
        let mut requested =
            Vec::from_iter(phrases.filter_map(|phrase| self.find_requested_cells(record, phrase)).flatten());
        if requested.is_empty() && asks_for_cell {
            requested = self.find_requested_cells(record, &[]).ok_or(Rejection::Unrelated)?;
        }
        let mut texts: Vec<&str> = Vec::new();
        for cell in id.into_iter().chain([subject, record.label()]).chain(requested) {
            let is_value = value.is_some_and(|value| std::ptr::eq(value, cell)) && !texts.is_empty();
            let is_known = is_listing && self.matches.len() == 1 && !texts.is_empty() && self.repeats_question(cell);
            if !cell.is_blank() && !texts.contains(&cell.text.as_str()) && !is_value && !is_known {
                texts.push(&cell.text);
            }
        }
        Ok(texts.join(", "))
    }
}
