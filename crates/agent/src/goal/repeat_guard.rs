//! `RepeatGuard` keeps a decider from sending again a write that the other decider of the goal has already sent.

use pilothouse_core::{Action, Control, Observation, Reason, RequestSummary, Role, SentWrite};

use crate::RunError;

/// The number of recent actions whose writes a decider is told about.
const MAX_DESCRIBED_ACTION_COUNT: usize = 20;

#[derive(Default)]
pub(super) struct RepeatGuard {
    actions: Vec<GuardedAction>,
    /// The number of `actions` that precede the last change of decider.
    protected_count: usize,
}

/// An action, with what identifies the record that it changes.
pub(super) struct GuardedAction {
    caption: String,
    /// The step in which it ran, which its writes name.
    step: u32,
    /// The page's URL without its query and fragment, which a submission often changes.
    page: String,
    /// Its target, or the focused control for a key.
    control: Option<Control>,
    /// The last control of a list row that was used on this page. A confirmation is about that row.
    row: Option<Control>,
    /// It sets a field that a write may submit.
    is_entry: bool,
    is_sensitive: bool,
}

impl RepeatGuard {
    pub fn describe_action(
        &self,
        action: &Action<Control>,
        caption: &str,
        step: u32,
        observation: &Observation,
    ) -> GuardedAction {
        let page = observation.url.split(['?', '#']).next().unwrap_or_default().to_owned();
        let control = action.target().or_else(|| observation.controls.iter().find(|control| control.focused)).cloned();
        let previous_row = || self.actions.last().filter(|previous| previous.page == page)?.row.clone();
        let row = action.target().filter(|target| target.repeated).cloned().or_else(previous_row);
        let is_entry = match action {
            Action::Type { target, .. } => target.role != Role::Searchbox,
            Action::Click { target } => target.checked.is_some() || target.role == Role::Option,
            Action::Select { .. } | Action::Check { .. } | Action::Uncheck { .. } | Action::Upload { .. } => true,
            _ => false,
        };
        GuardedAction { caption: caption.to_owned(), step, page, control, row, is_entry, is_sensitive: false }
    }

    /// Records an action that reached the page.
    pub fn record_action(&mut self, action: GuardedAction, is_sensitive: bool) {
        self.actions.push(GuardedAction { is_sensitive, ..action });
    }

    pub fn protect_past_actions(&mut self) {
        self.protected_count = self.actions.len();
    }

    /// Whether an action since the last change of decider was sensitive or caused one of `writes`.
    pub fn has_unprotected_write(&self, writes: &[SentWrite]) -> bool {
        self.actions[self.protected_count..].iter().any(|action| action.has_write(writes))
    }

    /// One line for each write of the recent actions, for a decider.
    pub fn describe_writes(&self, writes: &[SentWrite]) -> Vec<String> {
        let recent_actions = &self.actions[self.actions.len().saturating_sub(MAX_DESCRIBED_ACTION_COUNT)..];
        let describe_write = |action: &GuardedAction, write: &SentWrite| {
            let status = write.status.map_or("no response".to_owned(), |status| format!("HTTP {status}"));
            format!("{} sent {} {} ({status})", action.caption, write.request.method, write.request.path)
        };
        let describe_action =
            |action: &GuardedAction| Vec::from_iter(action.list_writes(writes).map(|it| describe_write(action, it)));
        recent_actions.iter().flat_map(describe_action).collect()
    }

    /// Rejects `action` if it repeats a protected action that wrote. Otherwise returns the requests that it must not
    /// send, since another control or a key can submit the same form.
    pub fn check_action(
        &self,
        action: &GuardedAction,
        observation: &Observation,
        writes: &[SentWrite],
    ) -> Result<Vec<RequestSummary>, RunError> {
        let mut forbidden_requests = Vec::new();
        for (index, earlier) in self.actions[..self.protected_count].iter().enumerate() {
            if !earlier.has_write(writes) || self.is_another_change(index, action, observation) {
                continue;
            }
            if earlier.caption == action.caption && earlier.page == action.page {
                let message = format!("{} has already sent its write, so it is not repeated.", action.caption);
                return Err(RunError::new(Reason::NoProgress, message));
            }
            forbidden_requests.extend(earlier.list_writes(writes).map(|write| write.request.clone()));
        }
        Ok(forbidden_requests)
    }

    /// Whether `action` is known to differ from the action at `index`: it has a new value, is about another row, or is
    /// on another page and does not enter the old values again.
    fn is_another_change(&self, index: usize, action: &GuardedAction, observation: &Observation) -> bool {
        let (earlier, (before, after)) = (&self.actions[index], self.actions.split_at(index + 1));
        let later_entries = Vec::from_iter(after.iter().chain([action]).filter(|it| it.is_entry));
        let is_old_value = |entry: &&GuardedAction| {
            before.iter().any(|old| old.is_entry && old.caption.to_lowercase() == entry.caption.to_lowercase())
        };
        let get_form = |action: &GuardedAction| action.control.as_ref().and_then(|control| control.form);
        let is_new_value = |entry: &&GuardedAction| {
            // Outside a form, only a field that was entered before the write is known to belong to it.
            let get_name = |action: &GuardedAction| action.control.as_ref().map(|control| control.name.clone());
            let is_in_form =
                get_form(action).is_some() || before.iter().any(|old| old.is_entry && get_name(old) == get_name(entry));
            entry.page == action.page && get_form(entry) == get_form(action) && is_in_form && !is_old_value(entry)
        };
        let rows = earlier.row.as_ref().zip(action.row.as_ref());
        // A write may change its own row's text, so the rows must differ in words, or the old one must still be shown.
        let strip_numbers = |row: &Control| row.context.replace(|character: char| character.is_ascii_digit(), "");
        let is_shown = |old: &Control| observation.controls.iter().any(|control| control.context == old.context);
        let is_another_row = rows.is_some_and(|(old, new)| {
            old.id != new.id
                && old.context != new.context
                && (is_shown(old) || strip_numbers(old) != strip_numbers(new))
        });
        // A confirmation page may have the URL of the form that led to it.
        let is_control_gone = |old: &Control| observation.controls.iter().all(|control| control.name != old.name);
        let is_another_page = earlier.page != action.page
            || earlier.caption != action.caption && earlier.control.as_ref().is_some_and(is_control_gone);
        later_entries.iter().any(is_new_value)
            || is_another_row
            || is_another_page && !later_entries.iter().any(is_old_value)
    }
}

impl GuardedAction {
    fn list_writes<'a>(&self, writes: &'a [SentWrite]) -> impl Iterator<Item = &'a SentWrite> + use<'a> {
        let step = self.step;
        writes.iter().filter(move |write| write.step == Some(step))
    }

    /// A sensitive action may have changed something without a request that is recognised as a write.
    fn has_write(&self, writes: &[SentWrite]) -> bool {
        self.is_sensitive || self.list_writes(writes).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use pilothouse_core::{InputValue, describe_action};

    use super::*;

    /// Each step is `PAGE CONTROL`, `PAGE CONTROL@ROW`, `PAGE FIELD=TEXT` or `PAGE Enter`, and ends in `!` if it writes.
    /// The last step belongs to another decider.
    #[track_caller]
    fn assert_verdict(steps: &str, expected: &str) {
        let (mut guard, mut writes, mut verdict) = (RepeatGuard::default(), Vec::new(), "");
        for (step, text) in (0..).zip(steps.split(", ")) {
            let (url, target) = text.trim_end_matches('!').split_once(' ').unwrap();
            let (name, detail) = target.split_once(['@', '=']).unwrap_or((target, ""));
            let (repeated, context) = (target.contains('@'), detail.to_owned());
            let control = Control { id: step, name: name.into(), repeated, context, ..Control::default() };
            let action = match target {
                "Enter" => Action::Press { key: target.into() },
                _ if target.contains('=') => {
                    Action::Type { target: control, value: InputValue::Text { text: detail.into() } }
                }
                _ => Action::Click { target: control },
            };
            let controls = vec![Control { name: "Save".into(), ..Control::default() }];
            let observation = Observation { url: url.into(), controls, ..Observation::default() };
            guard.protect_past_actions();
            let action = guard.describe_action(&action, &describe_action(&action, str::to_owned), step, &observation);
            verdict = match guard.check_action(&action, &observation, &writes) {
                Err(_) => "rejected",
                Ok(requests) if requests.is_empty() => "allowed",
                Ok(_) => "request forbidden",
            };
            guard.record_action(action, false);
            writes.extend(text.ends_with('!').then(|| SentWrite {
                request: Default::default(),
                status: None,
                step: Some(step),
            }));
        }
        assert_eq!(verdict, expected, "{steps}");
    }

    #[test]
    fn stops_repeated_write() {
        assert_verdict("/a Save!, /a?saved Save", "rejected");
        assert_verdict("/a Note=hi, /a Save!, /b New, /a Note=Hi, /a Save", "rejected");
        assert_verdict("/a Archive@one!, /a Archive@one", "rejected");
        assert_verdict("/a Note=hi, /a Save!, /a Enter", "request forbidden");
        assert_verdict("/a Note=hi, /a Save!, /b Note=hi, /b Submit", "request forbidden");
    }

    #[test]
    fn allows_different_write() {
        assert_verdict("/a Save, /a Save", "allowed");
        assert_verdict("/a Note=milk, /a Save!, /a Note=eggs, /a Save", "allowed");
        assert_verdict("/a Delete@one, /a Confirm!, /a Delete@two, /a Confirm", "allowed");
        assert_verdict("/a Go!, /a Confirm", "allowed");
        assert_verdict("/a Save!, /b Save", "allowed");
    }
}
