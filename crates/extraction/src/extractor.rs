//! Answers one question from page content, with rules and with the available models.

use std::collections::{HashMap, HashSet};

use pilothouse_core::QuestionResult;
use pilothouse_decider::{CallLog, DecideError, Models, retry_smaller};
use pilothouse_privacy::Redactor;
use pilothouse_text::goal::{Question, QuestionKind};

use super::fact::{rank_candidates, select_candidate};
use super::finding::{Claim, Finding};
use super::generation;
use super::lists::{Assessment, ListQuery, ListResult, ListShape, find_unrequested_filter};
use super::page::Page;
use super::paginator::Paginator;
use super::verifier::{Choice, ModelVerifier};

/// The number of a page's lists that a model chooses among.
const MAX_LIST_COUNT: usize = 12;

pub(super) struct Extractor<'a> {
    pub models: &'a Models,
    pub redactor: &'a Redactor,
    pub call_log: &'a mut CallLog,
    pub question_results: Vec<QuestionResult>,
    pub read_cache: &'a mut ReadCache,
    /// Whether the goal's own actions led to the page, so that its filters are intended.
    pub are_filters_intended: bool,
}

/// Prevents a repeated model request. Each key is a page's fingerprint and a question's text.
#[derive(Default)]
pub(super) struct ReadCache {
    attempted_reads: HashSet<(u64, String)>,
    list_choices: HashMap<(u64, String), Choice>,
}

pub(super) enum ListOutcome {
    Found(Finding),
    /// The list exists but cannot give a correct answer, for this reason.
    Unanswerable(String),
    /// The page shows only some of the records, for this reason. Another page may show all of them.
    Narrowed(String),
    Absent,
}

impl Extractor<'_> {
    pub fn get_verifier(&mut self) -> Option<ModelVerifier<'_>> {
        Some(ModelVerifier {
            answerer: self.models.decider().as_question_answerer()?,
            question_results: &mut self.question_results,
            call_log: self.call_log,
        })
    }

    fn build_query<'q>(
        &self,
        question: &'q Question,
        pages: &'q [Page],
        confirmed_shape: Option<&'q ListShape>,
    ) -> ListQuery<'q> {
        ListQuery { question, pages, are_filters_intended: self.are_filters_intended, confirmed_shape }
    }

    /// Evaluates `question` over the `pages` read so far. For a question about a whole list, a model confirms the list
    /// first. If it is unsure or absent, the rules choose.
    pub async fn assess_list(
        &mut self,
        question: &Question,
        pages: &[Page],
    ) -> Result<Option<ListResult>, DecideError> {
        let choice =
            if question.is_aggregate() { self.choose_list(question, &pages[0]).await? } else { Choice::Unsure };
        Ok(match choice {
            Choice::Chosen(index) => self.build_query(question, pages, Some(&pages[0].lists[index].shape)).evaluate(),
            Choice::Absent => None,
            Choice::Unsure => self.build_query(question, pages, None).evaluate(),
        })
    }

    async fn choose_list(&mut self, question: &Question, page: &Page) -> Result<Choice, DecideError> {
        // A list that grows or is paged keeps its headings and shape, so it is confirmed once.
        let key = (page.get_layout_fingerprint(), question.text.clone());
        if let Some(choice) = self.read_cache.list_choices.get(&key) {
            return Ok(*choice);
        }
        if !(1..=MAX_LIST_COUNT).contains(&page.lists.len()) {
            return Ok(Choice::Unsure);
        }
        let descriptions = Vec::from_iter(page.lists.iter().map(|list| list.describe()));
        let choice = match (self.models.text_model(), self.get_verifier()) {
            (_, Some(mut verifier)) => verifier.choose_list(&question.text, page, &descriptions).await?,
            (Some(model), None) => generation::choose_list(model, question, page, &descriptions, self.call_log).await?,
            (None, None) => Choice::Unsure,
        };
        if matches!(choice, Choice::Absent) {
            self.call_log.notes.push(format!("The model finds no list on this page for: {}", question.text));
        }
        self.read_cache.list_choices.insert(key, choice);
        Ok(choice)
    }

    pub fn find_fact_by_rules(&self, question: &Question, page: &Page) -> Option<Finding> {
        let list_result = self.build_query(question, std::slice::from_ref(page), None).evaluate();
        if let Some(list_result) = list_result.filter(|_| !question.is_aggregate()) {
            match list_result.finding {
                Ok(finding) if list_result.is_final => return Some(finding),
                _ if list_result.assessment >= Assessment::Plausible => return None,
                _ => {}
            }
        }
        let get_similarities = |word: &str, others: &[&str]| self.models.decider().get_similarities(word, others);
        Some(select_candidate(question, &rank_candidates(question, page), &get_similarities)?.to_finding())
    }

    /// Finds the answer that `page` states. Returns `None` if this page was already read for `question`.
    pub async fn find_fact(&mut self, question: &Question, page: &Page) -> Result<Option<Finding>, DecideError> {
        if !self.read_cache.attempted_reads.insert((page.fingerprint, question.text.clone())) {
            return Ok(None);
        }
        // One span cannot answer for a paginated list, and models count unreliably.
        if question.is_aggregate() && (question.kind != QuestionKind::Count || page.content.next.is_some()) {
            return Ok(self.find_fact_by_rules(question, page));
        }
        let mut is_absent_from_spans = false;
        if let Some(mut verifier) = self.get_verifier() {
            let candidates = rank_candidates(question, page);
            match retry_smaller!(verifier.choose_span(question, page, &candidates).await)? {
                Choice::Chosen(index) => return Ok(Some(candidates[index].to_finding())),
                Choice::Absent => is_absent_from_spans = true,
                Choice::Unsure => {}
            }
        }
        let rule_finding = if is_absent_from_spans { None } else { self.find_fact_by_rules(question, page) };
        let (None, Some(model)) = (&rule_finding, self.models.text_model()) else { return Ok(rule_finding) };
        let claims = retry_smaller!(generation::generate_claims(model, question, page, self.call_log).await)?;
        Ok(self.verify_claims(claims).await?.map(|claims| Finding { claims, ..Finding::default() }))
    }

    /// Returns `claims`, or `None` if it is empty or the verifier finds a claim that its quotes do not support.
    pub async fn verify_claims(&mut self, claims: Vec<Claim>) -> Result<Option<Vec<Claim>>, DecideError> {
        if let Some(mut verifier) = self.get_verifier().filter(|_| !claims.is_empty())
            && !verifier.are_claims_supported(&claims).await?
        {
            self.call_log
                .notes
                .push("The decider found a claim that its quotes do not support, so it was rejected.".into());
            return Ok(None);
        }
        Ok((!claims.is_empty()).then_some(claims))
    }

    /// Evaluates `question` over the list, after pagination has ended.
    pub async fn evaluate_list(
        &mut self,
        question: &Question,
        paginator: &Paginator,
    ) -> Result<ListOutcome, DecideError> {
        let pages = if question.is_limited_to_current_page() { &paginator.pages[..1] } else { &paginator.pages };
        let page = paginator.current_page();
        let mut list_result = self.assess_list(question, pages).await?;
        if let (None, Some(model)) = (&list_result, self.models.text_model())
            && question.is_aggregate()
            && !matches!(self.choose_list(question, &pages[0]).await?, Choice::Absent)
            && (self.are_filters_intended || find_unrequested_filter(question, &page.content).is_none())
            && self.read_cache.attempted_reads.insert((page.fingerprint, format!("list {}", question.text)))
        {
            list_result =
                retry_smaller!(generation::evaluate_cited_records(model, question, pages, self.call_log).await)?;
        }
        let Some(list_result) = list_result else { return Ok(ListOutcome::Absent) };
        let needs_all_pages = !list_result.is_final && !question.is_limited_to_current_page();
        let incomplete_reason = paginator.get_incomplete_reason(&list_result).filter(|_| needs_all_pages);
        Ok(match (list_result.finding, incomplete_reason) {
            (Err(reason), _) if list_result.assessment == Assessment::Narrowed => ListOutcome::Narrowed(reason),
            (Err(reason), _) => ListOutcome::Unanswerable(reason),
            (_, Some(reason)) => ListOutcome::Unanswerable(format!("The list could not be read completely: {reason}.")),
            (Ok(finding), None) => ListOutcome::Found(finding),
        })
    }
}
