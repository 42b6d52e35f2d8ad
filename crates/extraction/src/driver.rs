//! `GoalDriver` runs one goal: it plans, delegates actions to the decider, reads pages, paginates and builds the
//! answer.

use std::collections::VecDeque;
use std::convert::Infallible;

use pilothouse_core::{
    Action, ChecklistItem, Citation, Control, ControlId, Decision, DecisionInput, MIN_CONFIDENCE, NextStep,
    PageContent, Reason,
};
use pilothouse_decider::{CallLog, DecideError, Models, RemainingBudget, build_empty_decision, retry_smaller};
use pilothouse_privacy::{Redacted, Redactor};
use pilothouse_text::goal::{Goal, Question};
use pilothouse_text::{WordClass, split_words};

use super::answer_builder::AnswerBuilder;
use super::extractor::{Extractor, ListOutcome, ReadCache};
use super::finding::{Answer, build_cited_answer};
use super::lists::{Assessment, ListResult};
use super::navigator::Navigator;
use super::page::Page;
use super::paginator::{LOAD_WAIT_MS, Paginator};
use super::{Schema, evidence, plan};

/// The number of pages that are saved from before the goal's actions dismissed something.
const MAX_PREVIOUS_PAGE_COUNT: usize = 6;
/// The question for a goal that has a schema but no question.
const DEFAULT_SCHEMA_QUESTION: &str = "Extract every record";

pub struct GoalDriver {
    goal: String,
    schema: Option<Schema>,
    plan: Goal,
    has_requested_plan: bool,
    /// `Some` once the decider has returned `Done`, with its evidence if there is any.
    action_evidence: Option<Option<String>>,
    previous_pages: VecDeque<PageContent>,
    paginator: Paginator,
    read_cache: ReadCache,
    navigator: Navigator,
    has_waited_for_load: bool,
    answer_builder: AnswerBuilder,
    /// The target of the last action that the driver chose without the decider.
    control: Option<Control>,
}

impl GoalDriver {
    /// `goal` must already be redacted.
    pub fn new(goal: &str, schema: Option<Schema>) -> Self {
        let plan = add_schema_question(Goal::parse(goal), schema.as_ref());
        Self {
            goal: goal.into(),
            schema,
            answer_builder: AnswerBuilder::new(&plan),
            plan,
            has_requested_plan: false,
            action_evidence: None,
            previous_pages: VecDeque::new(),
            paginator: Paginator::default(),
            read_cache: ReadCache::default(),
            navigator: Navigator::default(),
            has_waited_for_load: false,
            control: None,
        }
    }

    pub fn has_questions(&self) -> bool {
        !self.plan.questions.is_empty()
    }

    /// The target of the driver's own action. A next-page control may be absent from the observation.
    pub fn get_control(&self, id: ControlId) -> Option<&Control> {
        self.control.as_ref().filter(|control| control.id == id)
    }

    /// Prepares for other models, which may answer from a page that has already been read. With `are_actions_unproved`,
    /// they also decide again whether the actions are done.
    pub fn reset_for_other_models(&mut self, are_actions_unproved: bool) {
        self.read_cache = ReadCache::default();
        self.action_evidence.take_if(|_| are_actions_unproved);
        // A new plan would discard the findings so far.
        self.has_requested_plan |= self.has_questions() && !self.has_unanswered_questions();
    }

    pub fn take_facts(&mut self) -> Vec<(String, Citation)> {
        std::mem::take(&mut self.answer_builder.unreported_facts)
    }

    pub fn has_unanswered_questions(&self) -> bool {
        self.has_questions() && self.answer_builder.collect_claims(&self.plan, false).is_empty()
    }

    /// The complete or partial answer to all goals of a task. It makes no model call.
    pub fn build_answer<'a>(drivers: impl IntoIterator<Item = &'a Self>) -> Option<Answer> {
        let drivers = Vec::from_iter(drivers);
        let answered_drivers = Vec::from_iter(
            drivers.iter().filter(|driver| driver.has_questions() && !driver.has_unanswered_questions()),
        );
        let claims = Vec::from_iter(
            answered_drivers
                .iter()
                .flat_map(|driver| driver.answer_builder.collect_claims(&driver.plan, answered_drivers.len() > 1)),
        );
        (!claims.is_empty())
            .then(|| build_cited_answer(&claims, drivers.iter().find_map(|driver| driver.answer_builder.data.clone())))
    }

    /// Returns the next decision. `content` is awaited only if the goal has questions. `redactor` redacts the inputs
    /// that are derived from `input`.
    pub async fn decide(
        &mut self,
        models: &Models,
        redactor: &Redactor,
        input: &Redacted<DecisionInput>,
        content: impl Future<Output = Result<Redacted<PageContent>, DecideError>>,
        budget: RemainingBudget,
    ) -> Result<Decision, DecideError> {
        let (mut call_log, mut read_cache) = (CallLog::new(budget), std::mem::take(&mut self.read_cache));
        let mut extractor = Extractor {
            models,
            redactor,
            call_log: &mut call_log,
            question_results: Vec::new(),
            read_cache: &mut read_cache,
            are_filters_intended: false,
        };
        let outcome = self.decide_next_step(&mut extractor, input, content).await.map(|mut decision| {
            decision.questions.append(&mut extractor.question_results);
            let are_actions_done = self.action_evidence.is_some();
            let requirements = self.answer_builder.build_checklist(&self.plan, are_actions_done);
            // A decider's own checklist is more detailed than `plan.actions`, so it replaces them.
            let listed_count = if decision.checklist.is_empty() { 0 } else { self.plan.actions.len() };
            let is_new = |item: &ChecklistItem| decision.checklist.iter().all(|existing| existing.text != item.text);
            let added = Vec::from_iter(requirements.into_iter().skip(listed_count).filter(is_new));
            decision.checklist.extend(added);
            decision
        });
        self.read_cache = read_cache;
        call_log.attach_to_result(outcome)
    }

    async fn decide_next_step(
        &mut self,
        extractor: &mut Extractor<'_>,
        input: &Redacted<DecisionInput>,
        content: impl Future<Output = Result<Redacted<PageContent>, DecideError>>,
    ) -> Result<Decision, DecideError> {
        if let Some(model) = extractor.models.text_model()
            && !std::mem::replace(&mut self.has_requested_plan, true)
            && let Some(plan) = plan::request_plan(model, &input.goal, extractor.call_log).await?
        {
            self.plan = add_schema_question(plan, self.schema.as_ref());
            self.answer_builder = AnswerBuilder::new(&self.plan);
        }
        if !self.has_questions() || input.observation.dialog.is_some() {
            return self.decide_action(extractor, input).await;
        }
        let content = content.await?.into_inner();
        if self.plan.action_text.is_some() && self.action_evidence.is_none() {
            let decision = self.decide_action(extractor, input).await?;
            if self.action_evidence.is_none() {
                if is_dismissal(&decision, input) {
                    self.save_previous_page(content);
                }
                return Ok(decision);
            }
        }
        extractor.are_filters_intended = self.plan.action_text.is_some();
        self.paginator.record_page(Page::new(content), input);
        self.answer_questions(extractor, input).await
    }

    /// Decides one step of the goal's actions. A verifier gives `Done` evidence only if every action has some.
    async fn decide_action(
        &mut self,
        extractor: &mut Extractor<'_>,
        input: &Redacted<DecisionInput>,
    ) -> Result<Decision, DecideError> {
        let action_text = self.plan.action_text.as_ref().filter(|_| self.has_questions());
        let narrowed_input = action_text
            .map(|goal| extractor.redactor.redact(DecisionInput { goal: goal.clone(), ..input.clone().into_inner() }));
        let mut decision =
            extractor.models.decide_with_log(narrowed_input.as_ref().unwrap_or(input), extractor.call_log).await?;
        self.action_evidence = None;
        let NextStep::Done { evidence } = &mut decision.next_step else { return Ok(decision) };
        if let Some(mut verifier) = extractor.get_verifier() {
            if decision.confidence < MIN_CONFIDENCE {
                return Ok(decision);
            }
            let observations = evidence::collect_evidence(input);
            if !observations.is_empty() && !self.plan.actions.is_empty() && verifier.call_log.check_budget().is_ok() {
                let chosen_indexes = retry_smaller!(verifier.choose_evidence(&self.plan.actions, &observations).await)?;
                let lines = self
                    .plan
                    .actions
                    .iter()
                    .zip(chosen_indexes)
                    .map(|(action, index)| Some(format!("{action} → {}", observations[index?])));
                *evidence = lines.collect::<Option<Vec<_>>>().map(|lines| lines.join("\n"));
            }
        }
        self.action_evidence = Some(evidence.clone());
        Ok(decision)
    }

    /// Saves `content`, because the message that an action dismisses may have the answer. It needs no model call.
    fn save_previous_page(&mut self, content: PageContent) {
        if self.previous_pages.front().is_none_or(|last| last.blocks != content.blocks) {
            self.previous_pages.push_front(content);
            self.previous_pages.truncate(MAX_PREVIOUS_PAGE_COUNT);
        }
    }

    async fn answer_questions(
        &mut self,
        extractor: &mut Extractor<'_>,
        input: &Redacted<DecisionInput>,
    ) -> Result<Decision, DecideError> {
        if let Some(action) = self.navigator.submit_search(&input.observation) {
            return Ok(self.build_navigation_decision(action));
        }
        self.answer_builder.partial_claims.clear();
        let mut pending = Vec::new();
        for (index, question) in self.answer_builder.get_open_questions(&self.plan) {
            let list_result = extractor.assess_list(question, &self.paginator.pages).await?;
            let is_list_question = question.is_aggregate() || question.is_yes_no;
            let finding =
                match list_result.as_ref().filter(|result| is_list_question && result.assessment != Assessment::Weak) {
                    Some(result) if result.is_final => result.finding.clone().ok(),
                    Some(result) => {
                        self.answer_builder.record_partial_result(result);
                        None
                    }
                    None => extractor.find_fact(question, self.paginator.current_page()).await?,
                };
            if finding.is_none() && !question.is_limited_to_current_page() {
                pending.push((question.clone(), list_result));
            }
            self.answer_builder.record_finding(index, question, finding);
        }
        let can_navigate = extractor.models.capabilities().navigates;
        if let Some(action) = self.find_reading_action(&pending, input, extractor.models) {
            return Ok(self.build_navigation_decision(action));
        }
        self.answer_builder.partial_claims.clear();
        let mut narrowed_reason = None;
        for (index, question) in self.answer_builder.get_open_questions(&self.plan) {
            let mut finding = match extractor.evaluate_list(question, &self.paginator).await? {
                ListOutcome::Found(finding) => Some(finding),
                ListOutcome::Unanswerable(reason) => return Ok(build_blocked_decision(reason)),
                ListOutcome::Narrowed(reason) => {
                    narrowed_reason = Some(reason);
                    None
                }
                ListOutcome::Absent => None,
            };
            for content in self.previous_pages.iter().filter(|_| !question.is_aggregate()) {
                if finding.is_none() {
                    finding = extractor.find_fact(question, &Page::new(content.clone())).await?;
                }
            }
            self.answer_builder.record_finding(index, question, finding);
        }
        let open_questions = self.answer_builder.get_open_questions(&self.plan);
        // The schema's properties define what "extract the details" means.
        let is_defined_by_schema =
            |question: &Question| self.schema.is_some() && WordClass::ExtractionVerb.occurs_in(&question.words);
        let Some((_, unanswered)) = open_questions.into_iter().find(|(_, question)| !is_defined_by_schema(question))
        else {
            return self.finish(extractor).await;
        };
        let message = narrowed_reason.unwrap_or_else(|| format!("The page does not answer this: {}", unanswered.text));
        if !can_navigate {
            let unanswered = unanswered.clone();
            // "Find the cheapest train to Milan" is also an instruction, and running it may load the list.
            if self.plan.action_text.is_none() && WordClass::RetrievalVerb.match_prefix(&unanswered.words).is_some() {
                self.plan.action_text = Some(unanswered.text.clone());
                let decision = self.decide_action(extractor, input).await?;
                if matches!(decision.next_step, NextStep::Act { .. }) {
                    return Ok(decision);
                }
            }
            // After the goal's own actions, another page would show the state from before them.
            let may_explore = !extractor.are_filters_intended && !unanswered.is_limited_to_current_page();
            let action = may_explore.then(|| self.navigator.explore(&unanswered, &input.observation)).flatten();
            return Ok(match action.or_else(|| self.navigator.go_back(&input.observation)) {
                Some(action) => self.build_navigation_decision(action),
                None => build_blocked_decision(message),
            });
        }
        let instruction = format!("This page does not show the answer to: {} Go to a page that does.", unanswered.text);
        let mut search_input = input.clone().into_inner();
        search_input.instructions.push(instruction);
        let decision =
            extractor.models.decide_with_log(&extractor.redactor.redact(search_input), extractor.call_log).await?;
        Ok(match decision.next_step {
            NextStep::Done { .. } | NextStep::Blocked { .. } => {
                Decision { next_step: build_blocked_decision(message).next_step, ..decision }
            }
            _ => decision,
        })
    }

    /// The action that brings more of the answer to the first of the `pending` questions: a link that it names, or the
    /// rest of its list.
    fn find_reading_action(
        &mut self,
        pending: &[(Question, Option<ListResult>)],
        input: &DecisionInput,
        models: &Models,
    ) -> Option<Action<Control>> {
        let can_navigate = models.capabilities().navigates;
        // A list that is being read is finished before any other question leaves the page.
        let (question, list_result) =
            pending.iter().rev().max_by_key(|(_, result)| result.as_ref().map(|it| it.assessment))?;
        let (page, observation) = (self.paginator.current_page(), &input.observation);
        if list_result.is_none() && page.is_loading() && !std::mem::replace(&mut self.has_waited_for_load, true) {
            return Some(Action::Wait { ms: LOAD_WAIT_MS });
        }
        let link = match list_result.as_ref().map(|result| result.assessment) {
            _ if can_navigate => None,
            None => self.navigator.follow_link(question, page, observation, false),
            Some(Assessment::Narrowed) => self
                .navigator
                .clear_filter(observation)
                .or_else(|| self.navigator.follow_link(question, page, observation, true)),
            Some(Assessment::Weak | Assessment::Plausible) if !self.paginator.is_paginating() => {
                self.navigator.follow_link(question, page, observation, true)
            }
            Some(_) => None,
        };
        let should_paginate = match list_result {
            Some(result) => result.assessment != Assessment::Narrowed && !result.is_final,
            None => {
                self.paginator.is_paginating()
                    || mentions_list(question, page)
                    || question.is_aggregate() && models.text_model().is_some()
                    || !can_navigate && !self.navigator.has_left_start_page()
            }
        };
        let shape = list_result.as_ref().and_then(|result| result.shape.as_ref());
        link.or_else(|| should_paginate.then(|| self.paginator.get_next_action(input, shape))?)
    }

    fn build_navigation_decision(&mut self, action: Action<Control>) -> Decision {
        self.control = action.target().cloned();
        let Ok(action) = action.try_map(|control| Ok::<_, Infallible>(control.id));
        Decision {
            notes: vec!["Loading more content: a question is still unanswered.".into()],
            ..build_empty_decision(NextStep::Act { action }, 1.0)
        }
    }

    async fn finish(&mut self, extractor: &mut Extractor<'_>) -> Result<Decision, DecideError> {
        let result = self
            .answer_builder
            .finalize(&self.goal, &self.plan, self.schema.as_ref(), self.paginator.current_page(), extractor)
            .await?;
        if let Err(reason) = result {
            return Ok(build_blocked_decision(reason));
        }
        let quote_evidence = "The answer cites quotes that were copied from the page.";
        let evidence = match &self.action_evidence {
            Some(evidence) => evidence.as_ref().map(|evidence| format!("{evidence}\n{quote_evidence}")),
            None => Some(quote_evidence.to_owned()),
        };
        Ok(build_empty_decision(NextStep::Done { evidence }, 1.0))
    }
}

fn add_schema_question(mut plan: Goal, schema: Option<&Schema>) -> Goal {
    if schema.is_some() && plan.questions.is_empty() {
        plan.questions.push(Question::parse(DEFAULT_SCHEMA_QUESTION));
    }
    plan
}

/// Whether `question` names a list on `page`, or a column or value of one, so that its next page may have the answer.
fn mentions_list(question: &Question, page: &Page) -> bool {
    let records = page.lists.iter().filter(|list| list.records.len() > 1).map(|list| &list.records[0]);
    let mut word_lists = records
        .flat_map(|record| record.cells.iter().flat_map(|cell| [&cell.heading, &cell.words]).chain([&record.section]));
    word_lists.any(|words| question.terms.iter().any(|term| term.word.has_synonym_in(words)))
}

/// Whether `decision` closes a message or goes back. After any other action, the earlier page is out of date.
fn is_dismissal(decision: &Decision, input: &DecisionInput) -> bool {
    match &decision.next_step {
        NextStep::Act { action: Action::Click { target } } => {
            input.observation.get_control(*target).is_some_and(|control| {
                let words = split_words(&control.name);
                WordClass::CloseLabel.matches(&words)
                    || matches!(&words[..], [word] if ["ok", "done"].contains(&word.normalized.as_str()))
            })
        }
        NextStep::Act { action: Action::Press { key } } => key == "Escape",
        NextStep::Act { action } => *action == Action::Back,
        _ => false,
    }
}

fn build_blocked_decision(message: String) -> Decision {
    build_empty_decision(NextStep::Blocked { reason: Reason::NotOnPage, message }, 1.0)
}
