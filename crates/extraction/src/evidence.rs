//! The observed effects that a model may choose as evidence that a requirement is met.

use pilothouse_core::{Action, ChangeKind, Control, DecisionInput, DeliveryStatus, HistoryEntry, InputValue, truncate};
use pilothouse_decider::describe_history_entry;

const MAX_HISTORY_LENGTH: usize = 20;
const MAX_LINES_PER_ACTION: usize = 4;

/// Describes the actions that had an effect and the lines that they added and are still shown, newest first.
pub(super) fn collect_evidence(input: &DecisionInput) -> Vec<String> {
    let observation = &input.observation;
    if observation.controls.iter().any(|control| control.invalid.is_some() && control.filled) {
        return Vec::new();
    }
    let is_shown = |text: &&str| observation.lines.iter().any(|line| line.text == *text && !line.volatile);
    let mut observations = Vec::new();
    let mut next_url = &observation.url;
    for entry in input.history.iter().rev().take(MAX_HISTORY_LENGTH) {
        if entry.delivery == DeliveryStatus::EffectSeen && entry.error.is_none() && !is_undone(entry, input) {
            let description = describe_history_entry(entry);
            let added_lines = entry
                .changes
                .iter()
                .filter(|change| change.kind == ChangeKind::Added)
                .map(|change| change.text.as_str())
                .filter(is_shown)
                .take(MAX_LINES_PER_ACTION);
            observations.extend(
                added_lines.map(|line| format!("{description}, and the page now shows: {}", truncate(line, 160))),
            );
            match entry.action {
                _ if *next_url != entry.url => {
                    observations.push(format!("{description}, which led to {}", truncate(next_url, 160)))
                }
                Action::Scroll { .. } | Action::Wait { .. } => {}
                _ => observations.push(format!("{description}, and the page changed")),
            }
        }
        next_url = &entry.url;
    }
    observations
}

/// Whether the field that `entry` set is still on the page but no longer has that value.
fn is_undone(entry: &HistoryEntry, input: &DecisionInput) -> bool {
    let observation = &input.observation;
    let find_current_field = |previous: &Control| {
        observation
            .get_control(previous.id)
            .filter(|current| entry.url == observation.url && current.name == previous.name)
    };
    let Some(current) = entry.action.target().and_then(find_current_field) else { return false };
    match &entry.action {
        Action::Check { .. } => current.checked == Some(false),
        Action::Uncheck { .. } => current.checked == Some(true),
        Action::Select { option, .. } => current.value.as_ref() != Some(option),
        Action::Type { value: InputValue::Text { text }, .. } => {
            current.value.as_ref().is_some_and(|value| !value.contains(text))
        }
        _ => false,
    }
}
