//! The compact `state` of a model request. Irrelevant text reduces accuracy.

use pilothouse_core::{
    ChangeKind, DecisionInput, DeliveryStatus, Dialog, HistoryEntry, Input, Observation, describe_action, truncate,
};
use serde_json::{Value, json};

use crate::SizeLimit;

const MAX_PAGE_BYTES: usize = 6000;
const MAX_HISTORY_LENGTH: usize = 10;
const MIN_HISTORY_LENGTH: usize = 2;
/// The number of added lines, and of removed lines, that describe an action's effect.
const MAX_CHANGE_COUNT: usize = 3;

/// The fields that stay the same during a goal are first, for prompt caching.
pub(super) fn build_state(input: &DecisionInput, hint: Option<&str>, size_limit: SizeLimit) -> Value {
    let observation = &input.observation;
    let format_input = |task_input: &Input| {
        let secret = task_input.secret.as_ref().map(|name| format!("‹secret:{name}›"));
        format!(
            "{}: {}",
            task_input.name,
            secret.or_else(|| Some(truncate(task_input.text.as_ref()?, 200))).unwrap_or_default()
        )
    };
    let history_length = size_limit.scale(MAX_HISTORY_LENGTH).max(MIN_HISTORY_LENGTH);
    let entries = &input.history[input.history.len().saturating_sub(history_length)..];
    let next_urls = entries.iter().skip(1).map(|entry| &entry.url).chain([&observation.url]);
    let history = entries.iter().zip(next_urls).map(|(entry, next_url)| {
        format!("{}{}", describe_history_entry(entry), describe_effect(entry, next_url, size_limit))
    });
    let format_dialog = |dialog: &Dialog| format!("{}: {}", dialog.kind, truncate(&dialog.message, 1000));
    let mut state = json!({
        "goal": input.goal,
        "also": input.instructions,
        "inputs": Vec::from_iter(input.inputs.iter().map(format_input)),
        "secrets": input.secrets,
        "today": input.today,
        "history": Vec::from_iter(history),
        "writes_already_sent": input.sent_writes[input.sent_writes.len().saturating_sub(history_length)..],
        "setbacks": input.feedback,
        "advice": hint,
        "url": truncate(&observation.url, 300),
        "title": truncate(&observation.title, 200),
        "dialog": observation.dialog.as_ref().map(format_dialog),
        "modal": observation.modal.as_ref().map(|modal| truncate(modal, 300)),
        "alerts": Vec::from_iter(observation.alerts.iter().take(5).map(|alert| truncate(alert, 200))),
        "page": format_page(observation, size_limit.scale(MAX_PAGE_BYTES)),
    });
    if let Some(fields) = state.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
    }
    state
}

/// The page's lines, limited to about `max_bytes`. Lines in the viewport have priority.
fn format_page(observation: &Observation, max_bytes: usize) -> String {
    let visible_bytes: usize =
        observation.lines.iter().filter(|line| !line.off_screen).map(|line| line.text.len() + 1).sum();
    let mut remaining_bytes = [max_bytes, max_bytes.saturating_sub(visible_bytes)];
    let mut text = String::new();
    let mut omitted_count = 0;
    for line in &observation.lines {
        let remaining_bytes = &mut remaining_bytes[usize::from(line.off_screen)];
        if *remaining_bytes == 0 {
            omitted_count += 1;
            continue;
        }
        text += &truncate(&line.text, *remaining_bytes);
        text.push('\n');
        *remaining_bytes = remaining_bytes.saturating_sub(line.text.len() + 1);
    }
    if omitted_count > 0 {
        text += &format!("… +{omitted_count} more lines");
    }
    text
}

/// The page that the action of `entry` opened, or else the lines that it added and removed.
fn describe_effect(entry: &HistoryEntry, next_url: &str, size_limit: SizeLimit) -> String {
    if entry.url != next_url {
        return format!(" → opened {}", truncate(next_url, 160));
    }
    let describe_changes = |(kind, verb): (ChangeKind, &str)| {
        let changes =
            entry.changes.iter().filter(|change| change.kind == kind).take(size_limit.scale(MAX_CHANGE_COUNT));
        let lines = Vec::from_iter(changes.map(|change| truncate(change.text.trim(), 100)));
        (!lines.is_empty()).then(|| format!(" → {verb}: {}", lines.join(" | ")))
    };
    [(ChangeKind::Added, "added"), (ChangeKind::Removed, "removed")].into_iter().filter_map(describe_changes).collect()
}

/// Formats the action of `entry` and its outcome for a model.
pub fn describe_history_entry(entry: &HistoryEntry) -> String {
    let outcome = match (&entry.error, entry.delivery) {
        (Some(error), _) => format!(" → failed: {}", truncate(error, 160)),
        (None, DeliveryStatus::NoEffect) => " → nothing changed".to_owned(),
        _ => String::new(),
    };
    format!("{}{outcome}", describe_action(&entry.action, str::to_owned))
}
