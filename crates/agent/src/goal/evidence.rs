//! Decides whether a goal is proved, from what the loop observed. It applies to every decider.

use std::fmt;

use pilothouse_core::{Action, Control, InputKind, Observation, Reason, Role, SentWrite};
use pilothouse_text::{
    Token, TokenKind, WordClass,
    date::{parse_date, parse_time},
    goal::{Clause, ReferenceKind},
    lexicon::Verb,
    normalize::normalize,
    similarity::{AnalyzedText, Term},
};

use super::action_record::{ActionRecord, is_success_message};
use crate::RunError;

/// The similarity of a synonym, at which a word counts as present.
const MIN_WORD_COVERAGE: f32 = 0.85;
const MIN_ERROR_STATUS: u16 = 400;

pub(crate) enum GoalOutcome {
    Proved,
    Unproved {
        /// The missing evidence, as a sentence. It is empty if the decider gave no cause.
        cause: String,
        /// The task's assertions failed during the goal, so they prove it if they pass at the task's end.
        can_assertions_prove: bool,
    },
}

/// One observed fact that supports a step.
#[derive(Debug, PartialEq)]
pub(super) enum Evidence {
    /// A value of the goal was entered and read back.
    ValueReadBack(String),
    WriteSucceeded(SentWrite),
    Downloaded,
    /// The page's own state changed as the step asks.
    StateChanged,
}

impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ValueReadBack(value) => write!(formatter, "\"{value}\" was read back."),
            Self::WriteSucceeded(write) => write!(formatter, "{} succeeded.", write.request),
            Self::Downloaded => write!(formatter, "A file was downloaded."),
            Self::StateChanged => write!(formatter, "The page shows the requested change."),
        }
    }
}

/// The evidence for every step, or a sentence that names what is missing.
pub(super) type Verdict = Result<Vec<Evidence>, String>;

/// The actions of one goal that reached the page without an error.
#[derive(Default)]
pub(super) struct EvidenceLog {
    records: Vec<ActionRecord>,
    /// The run's download count at the last `finish_action`.
    download_count: usize,
}

impl EvidenceLog {
    /// A wait is not recorded, so what happens during it is the effect of the action before it.
    pub fn push_action(&mut self, record: ActionRecord) {
        if !matches!(record.action, Action::Wait { .. }) {
            self.records.push(record);
        }
    }

    /// Attributes `observation` and any new download to the last action.
    pub fn finish_action(&mut self, observation: &Observation, download_count: usize) {
        let previous_count = std::mem::replace(&mut self.download_count, download_count);
        if let Some(record) = self.records.last_mut() {
            record.has_download |= download_count > previous_count;
            record.update_effect(observation);
        }
    }

    /// The writes that the action at `index` caused, among all the run's `writes`.
    fn get_writes<'a>(&self, index: usize, writes: &'a [SentWrite]) -> impl Iterator<Item = &'a SentWrite> + use<'a> {
        let end = self.records.get(index + 1).map_or(writes.len(), |next| next.first_write_index);
        let start = self.records.get(index).map_or(end, |record| record.first_write_index);
        writes.get(start..end).unwrap_or_default().iter().filter(|write| write.step.is_some())
    }

    pub fn has_pending_write(&self, writes: &[SentWrite]) -> bool {
        self.get_writes(self.records.len().saturating_sub(1), writes).any(|write| write.status.is_none())
    }

    pub fn find_last_write_error(&self, writes: &[SentWrite]) -> Option<String> {
        self.find_write_error(self.records.len().checked_sub(1)?, writes)
    }

    /// Describes a write of the action at `index` that the server rejected and that no later write repeated with
    /// success. The writes of a link are ignored, because they belong to the page that it opens.
    fn find_write_error(&self, index: usize, writes: &[SentWrite]) -> Option<String> {
        let record = &self.records[index];
        let is_retried = |failed: &SentWrite| {
            let mut later = writes.iter().skip(record.first_write_index);
            later.any(|write| write.request == failed.request && has_succeeded(write))
        };
        let mut failures =
            self.get_writes(index, writes).filter(|write| !is_link_navigation(record) && !is_retried(write));
        failures.find_map(|write| Some(format!("{} returned HTTP {}.", write.request, write.status?)))
    }

    /// Returns an error if the page or the server reported one, and otherwise the verdict on `steps`.
    pub fn verify_steps(
        &self,
        steps: &[Clause],
        observation: &Observation,
        writes: &[SentWrite],
    ) -> Result<Verdict, RunError> {
        if let Some(message) = (0..self.records.len()).find_map(|index| self.find_write_error(index, writes)) {
            return Err(RunError::new(Reason::ValueRejected, message));
        }
        // A server may send a working single-page app with the status 404.
        let was_used = self.records.last().is_some_and(|last| !last.effect.has_navigated && !last.is_submission());
        if let Some(error) = find_error_page(observation).filter(|_| !was_used) {
            return Err(error);
        }
        Ok(self.check_final_state(steps, observation, writes).and_then(|()| {
            let (mut evidence, mut next_index) = (Vec::new(), 0);
            for (index, step) in steps.iter().enumerate() {
                let check = StepCheck { log: self, step, later_steps: &steps[index + 1..], observation, writes };
                evidence.extend(check.verify_step(&mut next_index)?);
            }
            Ok(evidence)
        }))
    }

    fn check_final_state(&self, steps: &[Clause], page: &Observation, writes: &[SentWrite]) -> Result<(), String> {
        let Some(last) = self.records.last() else { return Ok(()) };
        if self.has_pending_write(writes) && !is_link_navigation(last) {
            return Err("A write has no response.".into());
        }
        // The results of a search, and a page that was only opened, may contain any words.
        let only_reads = steps.last().is_none_or(|step| matches!(step.verb, Verb::Search | Verb::Arrange | Verb::Open));
        let is_own_text = |error: &&String| {
            let mut values = steps.iter().flat_map(|step| &step.tokens).filter(|token| token.is_verbatim());
            values.any(|it| AnalyzedText::new(&it.text).contains(WordClass::ErrorMessage) && error.contains(&it.text))
        };
        if let Some(error) = last.effect.error.as_ref().filter(|error| !only_reads && !is_own_text(error)) {
            return Err(format!("The page then showed: {error}"));
        }
        let unsubmitted = self.records.iter().rev().take_while(|record| !record.is_activation());
        let mut seen_ids = Vec::new();
        for (record, field) in unsubmitted.filter_map(|record| Some((record, record.action.target()?))) {
            if !seen_ids.contains(&field.id) && record.is_undone(page) {
                return Err(format!("{} did not keep its value.", field.label()));
            }
            seen_ids.push(field.id);
        }
        Ok(())
    }
}

/// The check of one step against the log.
struct StepCheck<'a> {
    log: &'a EvidenceLog,
    step: &'a Clause,
    later_steps: &'a [Clause],
    /// The page at the goal's end.
    observation: &'a Observation,
    writes: &'a [SentWrite],
}

impl StepCheck<'_> {
    /// `next_index` is the first action that no earlier command has used as its evidence.
    fn verify_step(&self, next_index: &mut usize) -> Verdict {
        let (step, records) = (self.step, &self.log.records);
        let values = step.find_assigned_values();
        let entry_indexes: Vec<Option<usize>> =
            values.iter().map(|it| self.find_entry(it)).collect::<Result<_, _>>()?;
        let mut evidence = Vec::from_iter(values.iter().map(|value| Evidence::ValueReadBack(value.text.clone())));
        let last_entry_index = entry_indexes.into_iter().flatten().max();
        // An unknown verb may be the name of a link, or ask in another language to open a page.
        let is_named_link = |record: &ActionRecord| {
            step.phrases.is_empty()
                && self.names_verb(record)
                && record.action.target().is_some_and(|it| it.role != Role::Button)
        };
        let is_navigation = step.verb_token().is_some_and(|verb| verb.as_verb().is_none())
            && (records.iter().any(is_named_link) || !records.is_empty() && records.iter().all(is_link_navigation));
        // "Accept the terms" may be a checkbox of a form that another step has submitted.
        let is_checked =
            |record: &ActionRecord| matches!(record.action, Action::Check { .. }) && self.names_verb(record);
        match step.verb {
            _ if step.is_check() || is_navigation => {}
            Verb::SignIn if self.is_sign_in_form_shown() => return Err("The page still asks for the password.".into()),
            Verb::Set | Verb::Enable | Verb::Disable => evidence.extend(self.verify_setting(last_entry_index)?),
            Verb::Check if step.phrases.iter().any(|it| it.preposition == "as") => {
                evidence.extend(self.verify_setting(None)?)
            }
            Verb::Other if records[..*next_index].iter().any(is_checked) => {}
            Verb::Edit if values.is_empty() && step.phrases.iter().all(|it| it.preposition != "to") => {}
            Verb::Create | Verb::Edit | Verb::Remove | Verb::Buy | Verb::Submit | Verb::Other => {
                // "And save it" shares the submission of the step before it.
                let shares_action = step.verb == Verb::Submit || step.phrases.is_empty();
                let start = last_entry_index.unwrap_or(next_index.saturating_sub(usize::from(shares_action)));
                let (index, confirmation) = self.find_confirmation(start, &values)?;
                *next_index = index + 1;
                evidence.push(confirmation);
            }
            _ => {}
        }
        Ok(evidence)
    }

    /// The index of the last action that entered `value`, or `None` if a field had it without one.
    fn find_entry(&self, value: &Token) -> Result<Option<usize>, String> {
        let records = &self.log.records;
        let squash = |text: &str| normalize(text).replace(' ', "");
        let contains_value = |text: &str| squash(text).contains(&squash(&value.text));
        // A field may format a date or a number, and an option may paraphrase any value that is not quoted.
        let is_formatted = value.as_number().is_some()
            || parse_date(&value.text, Default::default()).is_some()
            || parse_time(&value.text).is_some();
        let is_equivalent = |record: &ActionRecord| match &record.action {
            Action::Type { target, .. } => is_formatted || target.private,
            _ => value.kind != TokenKind::Quoted && (record.is_entry() || is_formatted && record.is_activation()),
        };
        let entered: String = records.iter().filter(|it| it.is_entry()).map(|it| it.read_back.as_str()).collect();
        let find_split_entry = || records.iter().rposition(ActionRecord::is_entry).filter(|_| contains_value(&entered));
        let exact = records.iter().rposition(|record| record.is_entry() && contains_value(&record.read_back));
        let index = exact
            .or_else(|| records.iter().position(|record| contains_value(&record.read_back)))
            .or_else(find_split_entry)
            .or_else(|| records.iter().position(is_equivalent));
        let has_value = |control: &Control| {
            control.value.as_deref().is_some_and(contains_value)
                || control.checked.unwrap_or(control.selected) && contains_value(&control.name)
        };
        if index.is_some() || self.observation.controls.iter().any(has_value) {
            Ok(index)
        } else {
            Err(format!("\"{}\" was not entered.", value.text))
        }
    }

    /// Whether the label of the action's target contains the step's verb.
    fn names_verb(&self, record: &ActionRecord) -> bool {
        let label = AnalyzedText::new(record.action.target().map_or("", |target| &target.name));
        label.get_coverage(self.step.verb_terms()) >= MIN_WORD_COVERAGE
    }

    fn is_sign_in_form_shown(&self) -> bool {
        let has_password = self.observation.controls.iter().any(|it| it.kind == Some(InputKind::Password));
        has_password && self.later_steps.is_empty()
    }

    /// A setting that was read back needs further evidence only if a submission followed it or its form needs one.
    fn verify_setting(&self, entry_index: Option<usize>) -> Result<Option<Evidence>, String> {
        let records = &self.log.records;
        let is_setting = |record: &ActionRecord| record.is_entry() || record.is_activation() && self.names_verb(record);
        let Some(start) = entry_index.or_else(|| records.iter().rposition(is_setting)) else {
            // Nothing was entered, so either the setting had its value, or a button or a link changed it.
            let is_shown = !self.later_steps.is_empty() || self.observation.controls.iter().any(|it| self.is_named(it));
            return if is_shown { Ok(None) } else { self.find_confirmation(0, &[]).map(|(_, it)| Some(it)) };
        };
        // A later step says how the form is submitted, and is checked by itself.
        if self.later_steps.iter().any(|step| !step.verb.sets_value()) {
            return Ok(None);
        }
        if records[start..]
            .iter()
            .any(|record| record.is_activation() && (record.is_submission() || self.names_verb(record)))
        {
            return self.find_confirmation(start, &self.step.find_assigned_values()).map(|(_, it)| Some(it));
        }
        let write = (start..records.len()).find_map(|index| self.find_successful_write(index));
        // Text that is only in a field has not changed a record.
        let is_draft = matches!(&records[start].action, Action::Type { target, .. } if self.names_record_of(target));
        match self.find_save_button(&records[start]) {
            _ if write.is_some() => Ok(write),
            Some(button) => Err(format!("The change was not saved with {}.", button.label())),
            None if is_draft => Err("The value is in its field, but no write has saved it.".into()),
            None => Ok(None),
        }
    }

    /// Whether `control` has a value or the requested state, and its name, value or row has a word of the step.
    fn is_named(&self, control: &Control) -> bool {
        let value = control.value.as_deref().unwrap_or_default();
        let text = AnalyzedText::new(&format!("{} {value} {}", control.name, control.context));
        let mut words = self.step.phrases.iter().flat_map(|phrase| self.step.collect_terms(phrase.range.clone()));
        let has_state = match (self.step.verb, control.checked) {
            (Verb::Enable, Some(is_checked)) => is_checked,
            (Verb::Disable, Some(is_checked)) => !is_checked,
            (_, checked) => control.filled || checked.is_some() || control.selected && control.role != Role::Link,
        };
        has_state && words.any(|term| term.is_content_word() && text.get_best_similarity(&term) >= MIN_WORD_COVERAGE)
    }

    /// Whether the step names a record that `field` belongs to. In "the number of guests", the name is the field's label.
    fn names_record_of(&self, field: &Control) -> bool {
        let label = AnalyzedText::new(&field.name);
        let mut records = self.step.find_references().into_iter().filter(|it| it.kind == ReferenceKind::Record);
        records.any(|record| label.get_coverage(&self.step.collect_terms(record.name)) < MIN_WORD_COVERAGE)
    }

    /// The button that would save the field of `entry`.
    fn find_save_button(&self, entry: &ActionRecord) -> Option<&Control> {
        let form = entry.action.target()?.form;
        self.observation.controls.iter().find(|control| {
            let is_labeled = AnalyzedText::new(&control.name).contains(WordClass::SaveLabel);
            let is_in_form = control.form == form || control.form.is_none();
            control.role == Role::Button && !control.disabled && is_in_form && (is_labeled || is_dialog_submit(control))
        })
    }

    fn find_successful_write(&self, index: usize) -> Option<Evidence> {
        let is_own = !self.log.records[index].is_sign_in() || index + 1 == self.log.records.len();
        let mut writes = self.log.get_writes(index, self.writes);
        writes.find(|write| is_own && has_succeeded(write)).cloned().map(Evidence::WriteSucceeded)
    }

    /// The first action from `start` that executed the step, with its evidence.
    fn find_confirmation(&self, start: usize, values: &[&Token]) -> Result<(usize, Evidence), String> {
        let records = &self.log.records;
        let last_index = records.iter().rposition(|record| record.is_activation() || record.is_entry());
        let confirm = |index: usize| {
            let record = &records[index];
            let names_verb = self.names_verb(record);
            let is_last = Some(index) == last_index;
            let is_selection = record.is_entry() && !matches!(record.action, Action::Type { .. });
            if !(record.is_submission() || names_verb && record.is_activation() || is_last || is_selection) {
                return None;
            }
            let write = self.find_successful_write(index).filter(|_| !is_link_navigation(record) || names_verb);
            let is_setting = is_selection
                && matches!(self.step.verb, Verb::Edit | Verb::Other)
                && records[index..].iter().all(|later| !later.is_submission())
                && self.find_save_button(record).is_none()
                && record.action.target().is_some_and(|field| !field.repeated || self.step.verb == Verb::Other);
            // A write that only led to a confirmation page has not executed the command.
            let is_unconfirmed = record.effect.added_text.contains(WordClass::ConfirmationPrompt);
            let has_changed_state = is_setting || record.is_activation() && self.has_changed_as_asked(record, values);
            write
                .filter(|_| !is_unconfirmed)
                .or(record.has_download.then_some(Evidence::Downloaded))
                .or(has_changed_state.then_some(Evidence::StateChanged))
                .map(|evidence| (index, evidence))
        };
        (start..records.len())
            .find_map(confirm)
            .ok_or_else(|| format!("No write succeeded for \"{}\", and the page does not confirm it.", self.step.text))
    }

    fn has_changed_as_asked(&self, record: &ActionRecord, values: &[&Token]) -> bool {
        let (step, effect) = (self.step, &record.effect);
        let references = step.find_references();
        let name = step.collect_terms(references.iter().take(1).flat_map(|reference| reference.name.clone()));
        let contains = |text: &AnalyzedText, terms: &[Term]| text.get_coverage(terms) >= MIN_WORD_COVERAGE;
        if contains(&AnalyzedText::new("sign out"), step.verb_terms()) {
            return self.observation.controls.iter().any(is_sign_in_control);
        }
        if effect.is_awaiting_input || effect.error.is_some() {
            return false;
        }
        let is_about_step = |message: &AnalyzedText| {
            let mut words = step.terms.iter().filter(|term| term.is_content_word());
            let mentions_step = words.any(|term| message.get_best_similarity(term) >= MIN_WORD_COVERAGE);
            is_success_message(message)
                || mentions_step && !effect.has_navigated && !message.contains(WordClass::BusyMessage)
        };
        // Closing a menu or a dialog is also the effect of cancelling it.
        let is_in_popup = record.action.target().is_some_and(|target| {
            matches!(target.region, Some(Role::Menu | Role::Dialog | Role::AlertDialog))
                || target.role == Role::MenuItem
        });
        let is_dismissal = name.is_empty() && values.is_empty() && matches!(step.verb, Verb::Other | Verb::Submit);
        // A button that only disappears has not created a record with the step's values.
        let needs_values = step.verb == Verb::Create
            && !values.is_empty()
            && record.action.target().is_some_and(|target| !target.submits);
        let is_replaced =
            effect.is_target_gone && !effect.has_navigated && !needs_values && (!is_in_popup || is_dismissal);
        let shows_values = !values.is_empty()
            && record.is_submission()
            && values.iter().any(|value| contains(&effect.added_text, value.terms()));
        let is_removed = step.verb == Verb::Remove
            && !is_link_navigation(record)
            && contains(&effect.removed_text, &name)
            && !contains(&effect.added_text, &name);
        // "Continue" and "Submit" ask for no more than the form's next page.
        let has_advanced = step.verb == Verb::Submit && step.phrases.is_empty() && effect.is_target_gone;
        effect.messages.iter().any(is_about_step)
            || effect.is_target_changed
            || is_replaced
            || shows_values
            || is_removed
            || has_advanced
    }
}

/// The error for a page whose HTTP status is one.
pub(super) fn find_error_page(observation: &Observation) -> Option<RunError> {
    let message = format!("{} is an error page: HTTP {}.", observation.url, observation.error_status?);
    Some(RunError::new(Reason::NavigationFailed, message))
}

fn has_succeeded(write: &SentWrite) -> bool {
    write.status.is_some_and(|status| status < MIN_ERROR_STATUS)
}

fn is_link_navigation(record: &ActionRecord) -> bool {
    let is_link = |target: &Control| target.href.as_ref().is_some_and(|href| !href.ends_with('#'));
    record.action.target().is_some_and(|target| target.role == Role::Link && is_link(target))
}

fn is_dialog_submit(button: &Control) -> bool {
    button.region == Some(Role::Dialog) && AnalyzedText::new(&button.name).is(WordClass::SubmitLabel)
}

fn is_sign_in_control(control: &Control) -> bool {
    control.kind == Some(InputKind::Password)
        || AnalyzedText::new(&control.name).get_coverage(&[Term::new("sign in")]) >= MIN_WORD_COVERAGE
}

#[cfg(test)]
mod tests;
