//! `ActionRecord`: what the loop observed of one action, for `EvidenceLog`.

use pilothouse_core::{Action, Control, InputKind, InputValue, LineKind, Observation, Role};
use pilothouse_text::{WordClass, similarity::AnalyzedText};

/// A longer line is content, and not a message about an action.
const MAX_MESSAGE_BYTES: usize = 200;
/// An action that adds more lines has loaded other content, in which only alerts and the first heading are messages.
const MAX_RESPONSE_LINE_COUNT: usize = 6;

pub(super) struct ActionRecord {
    pub action: Action<Control>,
    /// The length of `Gate::list_writes` before the action.
    pub first_write_index: usize,
    pub has_download: bool,
    /// The value that the field had after a `Type` or `Select`, or the name of the control that was activated.
    pub read_back: String,
    pub effect: Effect,
    before: PageSummary,
}

/// The difference between the page before an action, and the page before the next action or at the goal's end.
#[derive(Default)]
pub(super) struct Effect {
    /// The new alerts, and the new text if there is little of it.
    pub messages: Vec<AnalyzedText>,
    /// The first of `messages` that reports an error, as the page words it.
    pub error: Option<String>,
    /// The text of the new lines, and the names of the new links.
    pub added_text: AnalyzedText,
    pub removed_text: AnalyzedText,
    pub has_navigated: bool,
    /// A new dialog, confirmation prompt or empty text field waits for further input.
    pub is_awaiting_input: bool,
    /// The target is no longer on the page.
    pub is_target_gone: bool,
    /// The target has another name or state, as a "Star" button has once it reads "Unstar".
    pub is_target_changed: bool,
}

struct PageSummary {
    url: String,
    texts: Vec<String>,
    alerts: Vec<String>,
    modal: Option<String>,
    field_names: Vec<String>,
    has_filled_password: bool,
}

impl PageSummary {
    fn new(observation: &Observation) -> Self {
        let lines = observation.lines.iter().filter(|line| !line.volatile).map(|line| observation.get_line_text(line));
        let controls = || observation.controls.iter();
        let links = controls().filter(|control| control.role == Role::Link).map(|link| link.name.clone());
        Self {
            url: observation.url.clone(),
            texts: lines.chain(links).filter(|text| !text.is_empty()).collect(),
            alerts: observation.alerts.clone(),
            modal: observation.modal.clone(),
            field_names: controls().filter(|control| control.editable).map(|field| field.name.clone()).collect(),
            has_filled_password: controls().any(|field| field.kind == Some(InputKind::Password) && field.filled),
        }
    }
}

impl ActionRecord {
    pub fn new(action: Action<Control>, before: &Observation, after: &Observation, first_write_index: usize) -> Self {
        let current = find_target(&action, &before.url, after);
        let read_back = match (&action, current) {
            (Action::Type { .. } | Action::Select { .. }, Some(field)) if !field.private && field.value.is_some() => {
                field.value.clone()
            }
            // The browser has compared a private value with the input, and a field that submits at once is cleared.
            (Action::Type { value: InputValue::Text { text }, .. } | Action::Select { option: text, .. }, _) => {
                Some(text.clone())
            }
            (Action::AcceptDialog { text }, _) => text.clone(),
            (Action::Click { target } | Action::Check { target }, _) if target.href.is_none() || target.repeated => {
                Some(format!("{} {}", target.name, target.context))
            }
            _ => action.target().map(|target| target.name.clone()),
        };
        Self {
            action,
            first_write_index,
            has_download: false,
            read_back: read_back.unwrap_or_default(),
            effect: Effect::default(),
            before: PageSummary::new(before),
        }
    }

    /// Sets `effect` to the difference from `observation`.
    pub fn update_effect(&mut self, observation: &Observation) {
        let (before, after) = (&self.before, PageSummary::new(observation));
        let subtract = |texts: &[String], others: &[String]| -> Vec<String> {
            texts.iter().filter(|text| !others.contains(text)).cloned().collect()
        };
        let (added, has_navigated) = (subtract(&after.texts, &before.texts), after.url != before.url);
        let heading = observation.lines.iter().find(|line| line.kind == LineKind::Heading);
        let heading = heading.map(|line| observation.get_line_text(line));
        let is_response = added.len() <= MAX_RESPONSE_LINE_COUNT;
        let is_name = |text: &String| observation.controls.iter().any(|control| control.name == *text);
        let notices = added.iter().filter(|text| !is_name(text) && (is_response || heading.as_ref() == Some(text)));
        let alerts = subtract(&after.alerts, &before.alerts);
        let messages = Vec::from_iter(alerts.iter().chain(notices).filter(|text| text.len() <= MAX_MESSAGE_BYTES));
        let is_error = |text: &&&String| {
            // On a page that a link has opened, "Invalid dates" is a title, and "1 failed" may be any other content.
            let is_content = !alerts.contains(text) && (has_navigated && !self.is_submission() || !is_response);
            let text = AnalyzedText::new(text);
            text.contains(WordClass::ErrorMessage) && !is_content && !is_success_message(&text)
        };
        let added_text = AnalyzedText::new(&added.join(" "));
        let has_new_modal = after.modal.is_some() && after.modal != before.modal;
        let is_new_blank_field = |field: &Control| {
            field.editable && !field.filled && !before.field_names.contains(&field.name) && !has_navigated
        };
        let target = self.action.target().zip(Some(find_target(&self.action, &before.url, observation)));
        self.effect = Effect {
            error: messages.iter().find(is_error).map(|text| (*text).clone()),
            messages: messages.into_iter().map(|text| AnalyzedText::new(text)).collect(),
            removed_text: AnalyzedText::new(&subtract(&before.texts, &after.texts).join(" ")),
            is_awaiting_input: observation.dialog.is_some()
                || added_text.contains(WordClass::ConfirmationPrompt)
                || (has_new_modal || observation.controls.iter().any(is_new_blank_field))
                    && !is_success_message(&added_text),
            is_target_gone: target.is_some_and(|(_, current)| current.is_none()),
            is_target_changed: target.is_some_and(|(old, current)| current.is_some_and(|new| has_changed(old, new))),
            added_text,
            has_navigated,
        };
    }

    /// Whether it sets a field's value.
    pub fn is_entry(&self) -> bool {
        match &self.action {
            Action::Type { .. } | Action::Select { .. } | Action::Check { .. } | Action::Uncheck { .. } => true,
            Action::Click { target } => target.checked.is_some() || target.role == Role::Option,
            action => matches!(action, Action::Upload { .. }),
        }
    }

    /// Whether it can execute a command.
    pub fn is_activation(&self) -> bool {
        use Action::{AcceptDialog, Click, Drag, Press};
        matches!(self.action, Click { .. } | Press { .. } | AcceptDialog { .. } | Drag { .. }) && !self.is_entry()
    }

    /// Whether it submits a form or confirms a prompt.
    pub fn is_submission(&self) -> bool {
        match &self.action {
            Action::Click { target } => {
                let label = AnalyzedText::new(&target.name);
                let is_confirmation = label.contains(WordClass::SubmitLabel) || label.contains(WordClass::ConfirmLabel);
                target.submits || is_confirmation && target.role != Role::Link
            }
            Action::Press { key } => key.ends_with("Enter"),
            action => matches!(action, Action::AcceptDialog { .. }),
        }
    }

    /// Whether it submits a sign-in form, so that its write is no evidence for any other step.
    pub fn is_sign_in(&self) -> bool {
        self.before.has_filled_password && self.before.field_names.len() <= 2 && self.is_submission()
    }

    /// Whether the field that it set is in `observation` with another value.
    pub fn is_undone(&self, observation: &Observation) -> bool {
        let Some(field) = find_target(&self.action, &self.before.url, observation) else { return false };
        match &self.action {
            Action::Check { .. } => field.checked == Some(false) && field.role != Role::Radio,
            Action::Uncheck { .. } => field.checked == Some(true),
            Action::Select { option, .. } => field.options.iter().any(|it| it.label == *option && !it.selected),
            Action::Type { .. } => !field.filled && !field.popup && !self.read_back.is_empty(),
            _ => false,
        }
    }
}

pub(super) fn is_success_message(text: &AnalyzedText) -> bool {
    text.contains(WordClass::SuccessMessage)
        && !text.contains(WordClass::Negation)
        && !text.contains(WordClass::FailureWord)
}

/// The target of `action` in `observation`, if that is still the page at `url`.
fn find_target<'a>(action: &Action<Control>, url: &str, observation: &'a Observation) -> Option<&'a Control> {
    let target = action.target().filter(|_| observation.url == url)?;
    observation.get_control(target.id).filter(|current| current.role == target.role)
}

fn has_changed(old: &Control, new: &Control) -> bool {
    let label = AnalyzedText::new(&new.name);
    let is_transient = label.contains(WordClass::BusyMessage) || label.contains(WordClass::ConfirmLabel);
    !is_transient && (old.name != new.name || old.checked != new.checked || old.selected != new.selected)
}
