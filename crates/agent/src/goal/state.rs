//! `GoalState` is what the loop knows about one goal: the decider's input, the history and the progress.

use std::time::Duration;

use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};
use pilothouse_core::{
    Action, Assertion, AssertionResult, Control, ControlId, Decision, DecisionInput, DeliveryStatus, EventKind,
    HistoryEntry, Input, InputKind, NextStep, NoteKind, Observation, PromptKind, PromptOutcome, Reason, get_origin,
    is_same_name,
};
use pilothouse_extraction::GoalDriver;
use pilothouse_text::goal::{self, Clause};
use tokio::time::sleep;

use super::{
    escalation::Escalation,
    evidence::{EvidenceLog, GoalOutcome, find_error_page},
    repeat_guard::RepeatGuard,
    stall_detector::StallDetector,
};
use crate::{
    RunError,
    assertions::wait_for_assertions,
    blockers::detect_goal_blocker,
    context::RunContext,
    gate::{ActionSource, StaleRetryCounter},
    options::to_duration,
    page_access::{PageSnapshot, SnapshotOptions},
    passwords::conceal_inputs,
    run_control::ResumeAction,
    task::{StepContext, TaskReport},
};

/// A step's cost must not grow with the run, so the history is bounded, and only its last entry keeps its whole diff.
const MAX_HISTORY_LENGTH: usize = 60;
const MAX_OLD_CHANGE_COUNT: usize = 4;
const WRITE_POLL_INTERVAL: Duration = Duration::from_millis(25);

#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    pub text: &'a str,
    /// The goal ends as soon as all of these pass, unless they have passed since before its first action.
    pub assertions: &'a [Assertion],
    /// Its step has `confirm: true`.
    pub confirm: bool,
    /// No later step could make the assertions pass.
    pub is_last: bool,
    /// Its answer is the result's `data`.
    pub fills_schema: bool,
}

impl<'a> Goal<'a> {
    /// A goal that is not one of the task's steps, such as a user's instruction.
    pub fn ad_hoc(text: &'a str) -> Self {
        Self { text, assertions: &[], confirm: false, is_last: false, fills_schema: false }
    }
}

pub(super) struct GoalState<'a> {
    pub context: StepContext<'a>,
    pub stall_detector: StallDetector,
    pub stale_retries: StaleRetryCounter,
    pub evidence_log: EvidenceLog,
    pub escalation: Escalation,
    pub repeat_guard: RepeatGuard,
    goal: Goal<'a>,
    /// Without the observation and the feedback. Its `inputs` are not redacted yet.
    input: DecisionInput,
    snapshot_options: SnapshotOptions,
    driver: &'a mut GoalDriver,
    assertion_results: &'a mut Vec<AssertionResult>,
    has_waited_for_assertions: bool,
    /// Whether the assertions have failed during this goal, so that their passing is its effect.
    have_assertions_failed: bool,
}

impl<'a> GoalState<'a> {
    pub fn new(context: StepContext<'a>, goal: Goal<'a>, report: &'a mut TaskReport) -> Self {
        let StepContext { run, task, .. } = context;
        // Makes the tokens of private inputs typeable on the current site.
        task.inputs.iter().flat_map(|input| &input.text).for_each(|text| drop(redact_for_current_site(run, text)));
        let input = DecisionInput {
            goal: redact_goal(run, goal.text),
            inputs: task.inputs.clone(),
            urls: task.collect_urls(),
            click_names: run.options.click_names.clone(),
            today: get_today(run.options.task.browser.timezone.as_deref()),
            ..DecisionInput::default()
        };
        let mut snapshot_options =
            SnapshotOptions { assertions: goal.assertions.to_vec(), ..SnapshotOptions::default() };
        snapshot_options.view.focus.clone_from(&input.goal);
        Self {
            driver: report.goal_drivers.push_mut(build_driver(run, &input.goal, goal)),
            assertion_results: &mut report.assertions,
            stall_detector: StallDetector::default(),
            stale_retries: StaleRetryCounter::default(),
            evidence_log: EvidenceLog::default(),
            escalation: Escalation::default(),
            repeat_guard: RepeatGuard::default(),
            has_waited_for_assertions: false,
            have_assertions_failed: false,
            context,
            goal,
            input,
            snapshot_options,
        }
    }

    pub fn input(&self) -> &DecisionInput {
        &self.input
    }

    pub fn snapshot_options(&self) -> &SnapshotOptions {
        &self.snapshot_options
    }

    /// Whether the goal's step authorizes its sensitive actions. A client's `confirm` is ignored.
    pub fn is_confirmed(&self) -> bool {
        self.goal.confirm && self.context.source != ActionSource::Client
    }

    pub fn apply_instructions(&mut self) {
        let run = self.context.run;
        let instructions = run.control.take_instructions();
        if let Some(goal) = instructions.new_goal {
            (self.input.goal, self.input.decider_state) = (redact_goal(run, &goal), None);
            self.snapshot_options.view.focus.clone_from(&self.input.goal);
            *self.driver = build_driver(run, &self.input.goal, self.goal);
            self.evidence_log = EvidenceLog::default();
            self.stall_detector.reset();
        }
        instructions.additions.iter().for_each(|instruction| self.add_instruction(instruction));
    }

    pub fn add_instruction(&mut self, instruction: &str) {
        self.input.instructions.push(redact_goal(self.context.run, instruction));
        self.stall_detector.reset();
    }

    pub fn push_history(&mut self, entry: HistoryEntry) {
        let history = &mut self.input.history;
        history.drain(..history.len().saturating_sub(MAX_HISTORY_LENGTH - 1));
        if let Some(previous) = history.last_mut() {
            previous.changes.truncate(MAX_OLD_CHANGE_COUNT);
        }
        history.push(entry);
    }

    /// A decider that has no state leaves that of the other decider in place.
    pub fn set_decider_state(&mut self, decider_state: Option<String>) {
        self.input.decider_state = decider_state.or(self.input.decider_state.take());
    }

    pub fn reset_for_fallback(&mut self, are_actions_unproved: bool) {
        self.stale_retries = StaleRetryCounter::default();
        self.driver.reset_for_other_models(are_actions_unproved);
    }

    /// Records the page's state, and returns whether the assertions prove the goal. They cannot prove a question, and
    /// those that have passed from the start prove only a goal that is a check.
    pub fn is_proved(&mut self, snapshot: &PageSnapshot) -> bool {
        self.stall_detector.record_state(&snapshot.observation);
        self.have_assertions_failed |= !snapshot.assertions_passed && !self.goal.assertions.is_empty();
        snapshot.assertions_passed
            && !self.driver.has_questions()
            && (self.have_assertions_failed || self.parse_steps().iter().all(Clause::is_check))
    }

    /// The steps that need evidence. After a denial, the user's instructions replace those of the goal.
    fn parse_steps(&self) -> Vec<Clause> {
        let DecisionInput { goal, instructions, history, .. } = &self.input;
        let is_replaced = !instructions.is_empty() && history.iter().any(|it| it.delivery == DeliveryStatus::NotSent);
        let texts = (!is_replaced).then_some(goal).into_iter().chain(instructions);
        texts.flat_map(|text| goal::Goal::parse(text).steps).collect()
    }

    /// The error for a decider's `Blocked`. An HTTP error page is the more specific cause, but a question stays unanswered.
    pub fn explain_blocked(&self, reason: Reason, message: &str, observation: &Observation) -> RunError {
        match (reason, find_error_page(observation)) {
            (Reason::TargetNotFound | Reason::NoProgress, Some(error)) => error,
            (Reason::NotOnPage, Some(error)) => RunError::new(reason, format!("{message} {error}")),
            _ => RunError::new(reason, message),
        }
    }

    pub fn start_step(&self, snapshot: &PageSnapshot) {
        self.context.emit_step_started(self.input.goal.clone());
        self.context.run.page.emit_observation(snapshot);
    }

    pub async fn request_decision(&mut self, observation: &Observation) -> Result<Decision, RunError> {
        let run = self.context.run;
        if self.can_escalate() {
            self.escalation.record_page(&run.options.sites, observation);
        }
        let feedback = self.escalation.get_feedback().into_iter().chain(self.stall_detector.feedback().to_vec());
        let sent_writes = self.repeat_guard.describe_writes(&run.gate.list_writes());
        let mut input = DecisionInput { feedback: feedback.collect(), sent_writes, ..self.input.clone() };
        if run.page.get_open_page().is_some_and(|page| page.reader.tabs().len() > 1) {
            input.tabs = run.page.list_tabs().await?;
            // The site policy has not seen the content of an inactive tab.
            for tab in input.tabs.iter_mut().filter(|tab| !tab.active) {
                tab.url = get_origin(&tab.url).unwrap_or_default();
            }
        }
        conceal_inputs(&run.options.redactor, &mut input.inputs, observation);
        allow_literals_in_private_fields(run, &input, observation);
        let decision =
            run.decisions.request_decision(self.driver, input, observation, self.escalation.get_cause()).await;
        for (text, citation) in self.driver.take_facts() {
            run.events.emit(EventKind::Note { kind: NoteKind::Fact, text, citation: Some(citation) });
            self.stall_detector.reset();
        }
        decision
    }

    pub async fn wait_at_breakpoint(
        &self,
        decision: &Decision,
        observation: &Observation,
    ) -> Result<ResumeAction, RunError> {
        match &decision.next_step {
            NextStep::Act { action } => {
                self.context.wait_before_action(&self.bind_action(action, observation)?, Some(decision)).await
            }
            other => {
                self.context.wait_at_breakpoint(self.describe_step(other, observation), None, Some(decision)).await
            }
        }
    }

    pub fn detect_blocker(&self, decision: &Decision, observation: &Observation) -> Option<RunError> {
        detect_goal_blocker(decision, &self.input.history, observation, &self.context.run.options.redactor)
    }

    /// Lets the decider try again with `error` as feedback, or returns `error` if it has tried too often or
    /// a fallback can take over.
    pub fn retry_with_feedback(&mut self, error: RunError) -> Result<(), RunError> {
        if self.can_escalate() {
            return Err(error);
        }
        let message = self.stall_detector.retry_with_feedback(error)?;
        self.context.run.events.emit_note(NoteKind::Recovery, format!("{message} Asking again."));
        Ok(())
    }

    /// Prompts for the value of a field and adds it to the inputs. A private value becomes a secret, so it is not stored.
    pub async fn request_value(&mut self, id: ControlId, observation: &Observation) -> Result<(), RunError> {
        let (run, field) = (self.context.run, self.get_control(id, observation)?);
        let (label, name) = (field.label(), field.name);
        if self.can_escalate() && !field.private {
            return Err(RunError::new(Reason::TextRequired, format!("The decider has no text for {label}.")));
        }
        let response =
            run.prompter.prompt_user(PromptKind::Value { field: name.clone(), private: field.private }).await;
        let mut input = Input { name: name.clone(), ..Input::default() };
        match response.text.filter(|_| response.outcome == PromptOutcome::Yes) {
            Some(text) if field.private => {
                let origin = field.frame.or_else(|| get_origin(&observation.url));
                run.options.redactor.add_secret(&name, text.into(), origin.into_iter().collect());
                input.secret = Some(name);
            }
            Some(text) => input.text = Some(text),
            None if field.kind == Some(InputKind::Password) => {
                let message =
                    format!("{label} needs a password, and there is none for this site. Pass one with --secret.");
                return Err(RunError::new(Reason::SignInWall, message));
            }
            None => {
                let message = format!("{label} needs a value. Put it in the goal, or give an input named \"{name}\".");
                return Err(RunError::new(Reason::TextRequired, message));
            }
        }
        self.input.inputs.retain(|existing| !is_same_name(&existing.name, &input.name));
        self.input.inputs.push(input);
        Ok(())
    }

    /// Checks a decider's `Done` against the assertions and the evidence log. `claim` is the decider's own account,
    /// which is necessary but not sufficient, and `notes` say why it has none.
    pub async fn verify_done(&mut self, claim: Option<&str>, notes: &[String]) -> Result<GoalOutcome, RunError> {
        let run = self.context.run;
        self.check_assertions().await?;
        if self.goal.is_last && self.have_assertions_failed {
            return Ok(GoalOutcome::Proved);
        }
        self.wait_for_writes().await?;
        let snapshot = run.page.get_snapshot(&self.snapshot_options).await?;
        let writes = run.gate.list_writes();
        self.evidence_log.finish_action(&snapshot.observation, run.events.download_count());
        let verdict = self.evidence_log.verify_steps(&self.parse_steps(), &snapshot.observation, &writes)?;
        let cause = match (verdict, claim) {
            (Ok(evidence), Some(claim)) => {
                run.events.emit_note(NoteKind::Info, format!("{claim} {}", evidence.iter().join(" ")).trim_end());
                return Ok(GoalOutcome::Proved);
            }
            (Ok(_), None) => notes.join(" "),
            (Err(cause), _) => cause,
        };
        Ok(GoalOutcome::Unproved { cause, can_assertions_prove: self.have_assertions_failed })
    }

    /// Polls until each write of the last action has a response, or until the step timeout.
    async fn wait_for_writes(&self) -> Result<(), RunError> {
        let run = self.context.run;
        let deadline = run.control.clock().elapsed() + to_duration(run.options.budgets.step_timeout_ms);
        while self.evidence_log.has_pending_write(&run.gate.list_writes()) && run.control.clock().elapsed() < deadline {
            sleep(WRITE_POLL_INTERVAL).await;
            run.page.invalidate_snapshot();
            run.wait_until_resumed().await?;
        }
        Ok(())
    }

    /// Only the first check waits for the step timeout.
    async fn check_assertions(&mut self) -> Result<(), RunError> {
        let Goal { assertions, is_last, .. } = self.goal;
        if !is_last || assertions.is_empty() {
            return Ok(());
        }
        let has_waited = std::mem::replace(&mut self.has_waited_for_assertions, true);
        let timeout =
            if has_waited { Duration::ZERO } else { to_duration(self.context.run.options.budgets.step_timeout_ms) };
        wait_for_assertions(self.context, assertions, timeout, self.assertion_results).await
    }

    /// An `id` is valid only for the `observation` that it was chosen from, or for the driver's pagination control.
    pub fn get_control(&self, id: ControlId, observation: &Observation) -> Result<Control, RunError> {
        let control = observation.get_control(id).or_else(|| self.driver.get_control(id));
        let not_offered =
            || RunError::new(Reason::InvalidAnswer, format!("The decider picked [{id}], which was not offered."));
        control.cloned().ok_or_else(not_offered)
    }

    /// Resolves the control IDs of `action`. The task's input for a field replaces any other text.
    pub fn bind_action(
        &self,
        action: &Action<ControlId>,
        observation: &Observation,
    ) -> Result<Action<Control>, RunError> {
        let mut bound = action.clone().try_map(|id| self.get_control(id, observation))?;
        if let Action::Type { target, value } = &mut bound
            && let Some(exact) = self.input.find_input(target).and_then(Input::to_value)
        {
            *value = exact;
        }
        Ok(bound)
    }

    pub fn describe_step(&self, next_step: &NextStep, observation: &Observation) -> String {
        let events = &self.context.run.events;
        let description = match next_step {
            NextStep::Act { action } => {
                self.bind_action(action, observation).map(|action| events.describe_action(&action))
            }
            NextStep::NeedsText { target } => {
                self.get_control(*target, observation).map(|field| format!("Ask for the value of {}", field.label()))
            }
            NextStep::Done { .. } => Ok("Finish".into()),
            NextStep::Blocked { message, .. } => Ok(format!("Give up: {message}")),
        };
        description.unwrap_or_else(|error| error.message)
    }
}

fn build_driver(run: &RunContext, redacted_text: &str, goal: Goal) -> GoalDriver {
    GoalDriver::new(redacted_text, run.options.schema.clone().filter(|_| goal.fills_schema))
}

/// Replaces private values in a user's `text` with tokens that may be typed on the current page's origin.
fn redact_for_current_site(run: &RunContext, text: &str) -> String {
    let (redactor, url) = (&run.options.redactor, run.page.get_url());
    let redacted = redactor.redact_text(text, &url);
    redactor.allow_literals(&redacted, &url);
    redacted
}

/// Like `redact_for_current_site`, for a goal or an instruction, which can spell out a password.
fn redact_goal(run: &RunContext, text: &str) -> String {
    run.options.redactor.add_goal_literals(text);
    redact_for_current_site(run, text)
}

/// A sign-in can move to another origin in the scope, which must then get the password in the goal or in an input.
fn allow_literals_in_private_fields(run: &RunContext, input: &DecisionInput, observation: &Observation) {
    let input_texts = input.inputs.iter().flat_map(|input| &input.text);
    for text in input_texts.chain(&input.instructions).chain([&input.goal]) {
        for field in observation.controls.iter().filter(|field| field.private) {
            run.options.redactor.allow_literals(text, field.frame.as_ref().unwrap_or(&observation.url));
        }
    }
}

/// The ISO 8601 date in `timezone`, or else in the system's time zone.
pub(crate) fn get_today(timezone: Option<&str>) -> String {
    let zone = timezone.and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(TimeZone::system);
    Timestamp::now().to_zoned_datetime(zone).date().to_string()
}
