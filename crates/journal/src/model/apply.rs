//! How each event changes a [`RunModel`].

use pilothouse_core::{
    Action, AuthorizationSource, BrowserEvent, Control, Decision, Event, EventKind, ModelCall, NextStep, NoteKind,
};

use super::{
    ActionCompletion, ActionId, ActionRecord, Change, Cost, HeldAction, Note, PromptResponse, QuestionScore,
    RequestVerdict, RunModel, RunStart, StepRecord, TimelineEntry, Viewport,
    notes::{describe_browser_event, describe_instruction},
    score_question,
};
use crate::format_authorization;

impl RunModel {
    /// Applies the run's next event, in time that does not depend on the run's length.
    pub fn apply(&mut self, event: &Event) -> Change {
        self.last_event_ms = event.at_ms;
        self.changed_step_index = self.steps.len() - 1;
        let change = self.update_records(event);
        if change != Change::State {
            self.timeline.push(TimelineEntry { at_ms: event.at_ms, step: event.step, change: change.clone() });
        }
        change
    }

    /// Sets the URL of the current page, which is all that a reader needs of an `Observed` that it does not parse.
    pub(crate) fn set_observed_url(&mut self, url: &str) {
        url.clone_into(&mut self.state.url);
        url.clone_into(&mut self.last_step_mut().url);
    }

    fn update_records(&mut self, event: &Event) -> Change {
        let Event { at_ms, step, .. } = *event;
        match &event.kind {
            EventKind::Started { time, task, decider, authorized, secrets, read_only, client } => {
                let Viewport { width, height } = self.state.viewport;
                self.state.viewport = Viewport {
                    width: task.browser.width.unwrap_or(width),
                    height: task.browser.height.unwrap_or(height),
                };
                self.state.url = task.url.clone().unwrap_or_default();
                self.start = Some(RunStart {
                    time: *time,
                    task: task.clone(),
                    decider: decider.clone(),
                    is_authorized: *authorized,
                    secret_names: secrets.clone(),
                    is_read_only: *read_only,
                    client: client.clone(),
                });
            }
            EventKind::StepStarted { task_step, title } => {
                self.steps.push(StepRecord {
                    number: step,
                    task_step: *task_step,
                    title: title.clone(),
                    started_ms: at_ms,
                    url: self.state.url.clone(),
                    ..StepRecord::default()
                });
                return Change::StepStarted { task_step: *task_step, title: title.clone() };
            }
            EventKind::Observed { observation, ms } => {
                self.set_observed_url(&observation.url);
                if observation.width > 0 {
                    self.state.viewport = Viewport { width: observation.width, height: observation.height };
                }
                self.last_step_mut().observe_ms = Some(*ms);
            }
            EventKind::Decided { decision, ms, .. } => {
                let denied_task_step = self.denied_prompt.as_ref().map(|(task_step, _)| *task_step);
                let record = self.last_step_mut();
                record.set_decision(decision, *ms, denied_task_step == Some(record.task_step));
            }
            EventKind::ModelCalled { model_calls, .. } => {
                self.last_step_mut().add_model_calls(model_calls, model_calls.iter().map(|call| call.ms).sum());
            }
            EventKind::Sent { recipient, .. } => {
                // The call has ended, so a later goal does not follow from its denial.
                self.denied_prompt = None;
                // A log can lack `client` in `Started`.
                if let Some(start) = &mut self.start {
                    start.client.get_or_insert_with(|| recipient.clone());
                }
            }
            EventKind::Paused { cause } => {
                self.state.pause_cause = Some(cause.clone());
                return Change::Paused { cause: cause.clone() };
            }
            EventKind::ActionHeld { caption, action } => {
                let record = self.last_step_mut();
                record.title.clone_from(caption);
                record.held = Some(HeldAction { action: action.clone() });
                return Change::ActionHeld { caption: caption.clone() };
            }
            EventKind::Resumed => self.state.pause_cause = None,
            EventKind::BreakpointsSet { breakpoints } => self.state.breakpoints = breakpoints.clone(),
            EventKind::Overridden { .. } => {
                let record = self.last_step_mut();
                (record.is_overridden, record.held) = (true, None);
                self.push_note(step, NoteKind::User, "Ran another option than the decider's");
            }
            EventKind::StepRepaired { original, replacement } => {
                let text = format!("The page has drifted: \"{}\" is now \"{}\"", original.name, replacement.name);
                self.push_note(step, NoteKind::Recovery, text);
                let (original, replacement) = (original.clone().into(), replacement.clone().into());
                return Change::StepRepaired { original, replacement };
            }
            EventKind::Instructed { goal, instruction } => {
                self.state.edited_goal = goal.clone().or(self.state.edited_goal.take());
                self.push_note(step, NoteKind::User, describe_instruction(goal.as_deref(), instruction.as_deref()));
            }
            EventKind::PromptOpened { prompt } => return Change::PromptOpened(self.open_prompt(prompt, at_ms)),
            EventKind::PromptClosed { id, outcome, by } => {
                let response = PromptResponse { at_ms, outcome: *outcome, by: by.clone() };
                return self.close_prompt(step, *id, response).map_or(Change::State, Change::PromptClosed);
            }
            EventKind::ActionStarted { action, caption, authorized_by, sensitive, amount } => {
                let record = self.last_step_mut();
                record.title.clone_from(caption);
                record.held = None;
                let id = self.push_action(event, action, caption, Some(authorized_by), *sensitive);
                self.get_action_mut(id).amount.clone_from(amount);
                (self.pending_action, self.last_action) = (Some(id), Some(id));
                if matches!(authorized_by, AuthorizationSource::UserRule { .. })
                    && let Some(authorization) = format_authorization(authorized_by)
                {
                    self.push_note(step, NoteKind::Info, format!("{caption} ({authorization})"));
                }
                return Change::ActionStarted(id);
            }
            EventKind::ActionFinished { result, changes } => {
                if let Some(id) = self.pending_action.take() {
                    let completion = ActionCompletion { at_ms, result: result.clone(), changes: changes.clone() };
                    self.get_action_mut(id).completion = Some(completion);
                    self.attribute_blocked_requests(id);
                    return Change::ActionFinished(id);
                }
            }
            EventKind::RequestAuthorized { request, authorized_by, amount } => {
                let verdict = RequestVerdict::Authorized { by: authorized_by.clone(), amount: amount.clone() };
                return Change::RequestJudged(self.push_request(step, request, verdict));
            }
            EventKind::RequestBlocked { request, cause } => {
                let verdict = RequestVerdict::Blocked { cause: cause.clone() };
                return Change::RequestJudged(self.push_request(step, request, verdict));
            }
            EventKind::WriteFinished { write } => {
                self.push_write(write);
                return Change::WriteFinished(write.clone());
            }
            EventKind::ManualControlStarted => {
                self.state.is_manual_control = true;
                self.push_note(step, NoteKind::User, "Took over the page");
                return Change::ManualControlStarted;
            }
            EventKind::UserAction { action, caption } => {
                self.push_note(step, NoteKind::User, caption);
                return Change::ActionStarted(self.push_action(event, action, caption, None, false));
            }
            EventKind::ManualControlEnded => {
                self.state.is_manual_control = false;
                self.push_note(step, NoteKind::User, "Handed the page back");
            }
            EventKind::Browser { event } => {
                if let BrowserEvent::Navigated { url } = event {
                    self.state.url.clone_from(url);
                }
                if let Some((kind, text)) = describe_browser_event(event) {
                    self.push_note(step, kind, text);
                }
                self.last_step_mut().browser_events.push(event.clone());
                return Change::Browser(event.clone());
            }
            EventKind::Note { kind, text, citation } => {
                self.notes.push(Note { step, kind: *kind, text: text.clone(), citation: citation.clone() });
                return Change::Note { kind: *kind, text: text.clone() };
            }
            EventKind::Recording { on } => {
                self.state.is_recording = *on;
                return Change::Recording { is_on: *on };
            }
            EventKind::Finished { result } => {
                self.finished_ms = Some(at_ms);
                self.state.result = Some(result.clone());
                self.open_prompts.clear();
                (self.state.prompt, self.state.pause_cause, self.state.is_manual_control) = (None, None, false);
                return Change::Finished;
            }
            EventKind::Redacted { summary } => {
                self.push_note(step, NoteKind::Info, summary);
                return Change::Redacted { summary: summary.clone() };
            }
        }
        Change::State
    }

    pub(super) fn get_step_mut(&mut self, index: usize) -> &mut StepRecord {
        self.changed_step_index = self.changed_step_index.min(index);
        &mut self.steps[index]
    }

    pub(super) fn get_action_mut(&mut self, id: ActionId) -> &mut ActionRecord {
        &mut self.get_step_mut(id.step_index).actions[id.index]
    }

    fn last_step_mut(&mut self) -> &mut StepRecord {
        self.steps.last_mut().expect("steps always contains step 0")
    }

    pub(super) fn push_note(&mut self, step: u32, kind: NoteKind, text: impl Into<String>) {
        self.notes.push(Note { step, kind, text: text.into(), citation: None });
    }

    fn push_action(
        &mut self,
        event: &Event,
        action: &Action<Control>,
        caption: &str,
        authorized_by: Option<&AuthorizationSource>,
        is_sensitive: bool,
    ) -> ActionId {
        let step_index = self.steps.len() - 1;
        let actions = &mut self.steps[step_index].actions;
        actions.push(ActionRecord {
            step: event.step,
            started_ms: event.at_ms,
            action: Box::new(action.clone()),
            caption: caption.to_owned(),
            authorized_by: authorized_by.cloned(),
            is_sensitive,
            url: self.state.url.clone(),
            amount: None,
            has_blocked_request: false,
            completion: None,
        });
        ActionId { step_index, index: actions.len() - 1 }
    }
}

impl StepRecord {
    fn set_decision(&mut self, decision: &Decision, duration_ms: f64, follows_denial: bool) {
        let title_prefix = match decision.next_step {
            NextStep::Act { .. } => "",
            NextStep::Done { .. } if follows_denial => "Ended after a denial: ",
            NextStep::Done { .. } => "Done: ",
            NextStep::Blocked { .. } => "Stuck: ",
            NextStep::NeedsText { .. } => "Needs a value: ",
        };
        self.title.insert_str(0, title_prefix);
        self.confidence = Some(decision.confidence);
        (self.decider, self.escalation_cause) = (decision.decider.clone(), decision.escalation_cause.clone());
        let used_questions = decision.questions.iter().filter(|question| question.used);
        self.min_score = used_questions.filter_map(score_question).reduce(QuestionScore::min);
        self.add_model_calls(&decision.model_calls, duration_ms);
    }

    fn add_model_calls(&mut self, calls: &[ModelCall], duration_ms: f64) {
        self.cost = Some(calls.iter().fold(self.cost.unwrap_or(Cost::ZERO), Cost::add_call));
        *self.model_ms.get_or_insert_default() += duration_ms;
    }
}
