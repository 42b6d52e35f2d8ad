//! Finds the list that a question is about, joins its pages, and evaluates the question over it.

use std::collections::HashSet;

use pilothouse_text::date::DateOrder;
use pilothouse_text::goal::{Question, QuestionKind};
use pilothouse_text::lexicon::AnswerType;
use pilothouse_text::quantity::Quantity;
use pilothouse_text::{Token, WordClass};

use super::Rejection;
use super::identity::{ListName, find_unrequested_filter};
use super::list::{List, ListShape};
use super::record::Record;
use super::select::Selection;
use super::stated_size::find_stated_size;
use crate::finding::{Finding, Quote};
use crate::page::Page;

#[derive(Clone, Copy)]
pub struct ListQuery<'a> {
    pub question: &'a Question,
    /// The pages read so far. It is not empty.
    pub pages: &'a [Page],
    /// Whether the goal's own actions led to the page, so that its filters are intended.
    pub are_filters_intended: bool,
    /// The list that a model chose. Other lists are ignored.
    pub confirmed_shape: Option<&'a ListShape>,
}

/// How certainly a list is the one asked about, in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assessment {
    /// It shows only some of the records, because of a filter that the question does not ask for.
    Narrowed,
    /// A fact that the page states has priority over it.
    Weak,
    /// It fits the question, but a page that is named for the question would be better.
    Plausible,
    Identified,
}

pub struct ListResult {
    /// `Err` has the reason why the list gives no answer.
    pub finding: Result<Finding, String>,
    pub assessment: Assessment,
    /// Whether more pages cannot change `finding`.
    pub is_final: bool,
    /// `None` if a text model extracted the records.
    pub shape: Option<ListShape>,
    /// The number of records in the list, and of pages that contain part of it.
    pub record_count: usize,
    pub page_count: usize,
}

impl ListQuery<'_> {
    /// Evaluates the question over the list that matches it best, if there is one.
    pub fn evaluate(&self) -> Option<ListResult> {
        let lists =
            self.pages[0].lists.iter().filter(|list| self.confirmed_shape.is_none_or(|shape| list.shape == *shape));
        let mut candidates = Vec::from_iter(lists.filter_map(|list| Some((list, self.evaluate_list(list)?))));
        let get_rank = |(list, result): &(&List, ListResult)| {
            (result.assessment, list.is_table(), list.records[0].cells.len() > 1)
        };
        let best_rank = candidates.iter().map(get_rank).max()?;
        candidates.retain(|candidate| get_rank(candidate) == best_rank);
        let answers: HashSet<_> =
            candidates.iter().filter_map(|(_, result)| result.finding.as_ref().ok()).map(Finding::text).collect();
        let (_, mut result) = candidates.into_iter().min_by_key(|(_, result)| result.finding.is_ok())?;
        if answers.len() > 1 {
            result.finding = Err("Several lists on the page match the question, and their answers differ.".into());
        }
        Some(result)
    }

    fn evaluate_list(&self, first: &List) -> Option<ListResult> {
        let parts = Vec::from_iter(self.pages.iter().filter_map(|page| Some((page, page.find_list(&first.shape)?))));
        let records = join_records(&parts);
        let mut results = self.find_date_orders(&records).into_iter().map(|order| match order {
            None => self.evaluate_records(self.question, &records, &parts),
            Some(order) => {
                let mut question = self.question.clone();
                question.comparisons.iter_mut().for_each(|comparison| comparison.limit.set_date_order(order));
                let mut records = Vec::from_iter(records.iter().map(|record| (*record).clone()));
                records.iter_mut().flat_map(|record| &mut record.cells).for_each(|cell| cell.set_date_order(order));
                self.evaluate_records(&question, &Vec::from_iter(&records), &parts)
            }
        });
        let result = results.next()?;
        let get_text = |result: &Option<ListResult>| Some(result.as_ref()?.finding.as_ref().ok()?.text());
        match results.next() {
            Some(other) if get_text(&other) != get_text(&result) => {
                let reason = "The answer depends on whether the list's dates have the day or the month first, and neither the \
                              dates nor the page's language show which.";
                Some(ListResult { finding: Err(reason.into()), ..result.or(other)? })
            }
            _ => result,
        }
    }

    /// The orders in which the ambiguous dates may be read. They follow the list's other dates, or else a pattern in its
    /// header, or else the page. `None` stands for a list and question without such dates.
    fn find_date_orders(&self, records: &[&Record]) -> Vec<Option<DateOrder>> {
        let get_quantities = || records.iter().flat_map(|record| &record.cells).flat_map(|cell| &cell.quantities);
        let limits = self.question.comparisons.iter().map(|comparison| &comparison.limit);
        if !get_quantities().chain(limits).any(Quantity::is_ambiguous_date) {
            return vec![None];
        }
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
        let is_implied = |order: &DateOrder| get_quantities().any(|date| date.get_implied_date_order() == Some(*order));
        match (&Vec::from_iter(orders.into_iter().filter(is_implied))[..], self.pages[0].find_date_order()) {
            (&[order], _) | (&[], Some(order)) => vec![Some(order)],
            _ => orders.map(Some).into(),
        }
    }

    fn evaluate_records(
        &self,
        question: &Question,
        records: &[&Record],
        parts: &[(&Page, &List)],
    ) -> Option<ListResult> {
        let (page, list) = parts[0];
        let name = ListName::new(list, &page.content);
        let build_result = |finding, assessment, is_final| ListResult {
            finding,
            assessment,
            is_final,
            shape: Some(list.shape.clone()),
            record_count: records.len(),
            page_count: parts.len(),
        };
        let selection = match Selection::new(question, records, &name, self.confirmed_shape.is_some()) {
            Ok(selection) => selection,
            Err(Rejection::Unrelated) => return None,
            Err(Rejection::Unanswerable(reason)) => return Some(build_result(Err(reason), Assessment::Weak, false)),
        };
        let assessment = self.assess_selection(&selection, list)?;
        let summaries = Vec::from_iter(list.summaries.iter().filter(|_| parts.len() == 1));
        let finding = match build_finding(&selection, &summaries) {
            Ok(finding) => Ok(finding),
            Err(Rejection::Unanswerable(reason)) => Err(reason),
            Err(Rejection::Unrelated) => return None,
        };
        let is_about_one_record =
            selection.is_selected_exactly && selection.named_records.len() == 1 || selection.describes_page_subject();
        if is_about_one_record && (question.kind == QuestionKind::Fact || question.is_yes_no) {
            return Some(build_result(finding, assessment.max(Assessment::Plausible), true));
        }
        let is_about_named_records =
            selection.is_selected_by_label && question.kind == QuestionKind::Fact || is_about_one_record;
        if let Some(limit) = self.find_unrequested_limit(&name, page).filter(|_| !is_about_named_records) {
            let reason = format!("The list is limited to “{limit}”, which the question does not ask for.");
            return Some(build_result(Err(reason), Assessment::Narrowed, false));
        }
        let stated_size =
            find_stated_size(&page.content, list).filter(|size| size.is_certain && size.record_count > records.len());
        if let Some(size) =
            stated_size.filter(|_| selection.counts_records() && !selection.is_filtered() && finding.is_ok())
            && !question.is_limited_to_current_page()
        {
            let finding =
                Finding::new(size.record_count.to_string(), vec![Quote::from_block(&page.content.url, size.block)]);
            return Some(build_result(
                Ok(Finding { number: Some(size.record_count as f64), ..finding }),
                assessment,
                true,
            ));
        }
        let is_affected_by_repeats =
            matches!(question.kind, QuestionKind::Count | QuestionKind::Total | QuestionKind::Average);
        let finding = match find_repeated_record(parts).filter(|_| is_affected_by_repeats) {
            Some(record)
                if find_stated_size(&page.content, list).is_none_or(|size| size.record_count != records.len()) =>
            {
                Err(format!("The record “{}” is on two pages of the list.", record.label().text))
            }
            _ => finding,
        };
        Some(build_result(finding, assessment, false))
    }

    fn assess_selection(&self, selection: &Selection, list: &List) -> Option<Assessment> {
        let (question, records) = (selection.question, selection.all_records);
        let is_single_column = records.iter().all(|record| record.cells.len() == 1);
        let is_relevant =
            selection.is_filtered() || question.terms.iter().any(|term| term.word.has_synonym_in(&records[0].section));
        // A table of labels and values describes one record.
        let is_property_table = !list.is_table()
            && records.iter().all(|record| record.cells.len() == 2)
            && records.iter().any(|record| record.cells[0].text.ends_with(':'));
        // Unrelated lines may look like a list, so one of them is not an extreme.
        let is_extreme = matches!(question.kind, QuestionKind::Minimum | QuestionKind::Maximum);
        if list.is_inferred && (records.len() < 2 || is_extreme && selection.matches.len() < 2)
            || is_single_column && (selection.is_noun_assumed || !is_relevant)
            || is_property_table
        {
            return None;
        }
        let asks_for_stated_total = question.kind == QuestionKind::Total
            && question.cue.end == question.words.len()
            && !selection.is_filtered();
        let is_bare_count =
            question.kind == QuestionKind::Count && !selection.is_filtered() && selection.is_noun_assumed;
        let is_generic = |word: &Token| WordClass::OptionalWord.matches_word(word);
        let has_own_noun = question.find_record_noun().is_some_and(|noun| !is_generic(&noun.word));
        let is_keyed_by_noun = selection.columns.iter().any(|term| selection.names_records(term));
        Some(if self.confirmed_shape.is_some() {
            Assessment::Identified
        } else if asks_for_stated_total || is_bare_count || is_single_column || list.is_inferred {
            Assessment::Weak
        } else if selection.is_named && !selection.name.may_be_excerpt()
            || !has_own_noun && list.is_main
            || is_keyed_by_noun && question.kind != QuestionKind::Count
        {
            Assessment::Identified
        } else {
            Assessment::Plausible
        })
    }

    fn find_unrequested_limit(&self, name: &ListName, page: &Page) -> Option<String> {
        let question = self.question;
        let is_about_view = self.are_filters_intended || question.is_about_current_view();
        let find_limit =
            || name.find_unrequested_limit(question).or_else(|| find_unrequested_filter(question, &page.content));
        if is_about_view { None } else { find_limit() }
    }
}

fn build_finding(selection: &Selection, summaries: &[&Record]) -> Result<Finding, Rejection> {
    let question = selection.question;
    match question.kind {
        _ if question.is_yes_no => selection.answer_yes_or_no(),
        // "Who works in Sales" and "What is sold out" ask for all records that match.
        QuestionKind::Fact if !selection.is_selected_by_label => selection.look_up_cell().or_else(|rejection| {
            // "The revenue of North" asks for one value.
            let lists_records = question.get_requested_terms().iter().all(|term| term.word.is_plural())
                || question.answer_type == Some(AnswerType::Person)
                    && question.terms.iter().any(|term| term.word.is_plural());
            if lists_records { selection.list_records() } else { Err(rejection) }
        }),
        QuestionKind::Fact => selection.look_up_cell(),
        QuestionKind::List if question.answer_type == Some(AnswerType::Person) && selection.is_selected_by_label => {
            selection.look_up_cell()
        }
        QuestionKind::List => selection.list_records(),
        QuestionKind::Count => selection.count_records(),
        _ => selection.aggregate_measure(summaries),
    }
}

/// The records of all `parts`, without those that a scrolled view shares with the view before it.
fn join_records<'a>(parts: &[(&Page, &'a List)]) -> Vec<&'a Record> {
    let (mut records, mut previous_texts) = (Vec::new(), HashSet::new());
    for (page, list) in parts {
        records.extend(
            list.records
                .iter()
                .filter(|record| !(page.overlaps_previous && previous_texts.contains(&record.quote.text))),
        );
        previous_texts = list.records.iter().map(|record| &record.quote.text).collect();
    }
    records
}

/// A record that is on two pages, in a list whose records are otherwise distinct. It may be pinned, or a coincidence.
fn find_repeated_record<'a>(parts: &[(&Page, &'a List)]) -> Option<&'a Record> {
    let (mut earlier_texts, mut repeated) = (HashSet::new(), None);
    for (_, list) in parts.iter().filter(|(page, _)| !page.overlaps_previous) {
        let texts: HashSet<_> = list.records.iter().map(|record| &record.quote.text).collect();
        if texts.len() < list.records.len() {
            return None;
        }
        repeated = repeated.or(list.records.iter().find(|record| earlier_texts.contains(&record.quote.text)));
        earlier_texts.extend(texts);
    }
    repeated
}
