//! The notes of a run, and their texts.

use pilothouse_core::{BrowserEvent, Citation, NoteKind, PromptKind, PromptOutcome};
use serde::Serialize;
use specta::Type;

use crate::format::format_request_line;

/// A `Note` event, or the description of another event that a user should see.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Note {
    pub step: u32,
    pub kind: NoteKind,
    pub text: String,
    pub citation: Option<Citation>,
}

/// Formats the subject of `prompt` as one line.
pub fn format_prompt_title(prompt: &PromptKind) -> String {
    match prompt {
        PromptKind::Approval { request } => match &request.held_request {
            Some(held_request) => format!("Send {}", format_request_line(held_request)),
            None => request.caption.clone(),
        },
        PromptKind::Scope { url } => format!("Open {url}"),
        PromptKind::Site { site, recipient, .. } => format!("Send pages of {site} to {recipient}"),
        PromptKind::Value { field, .. } => format!("A value for \"{field}\""),
        PromptKind::ManualControl { reason } => reason.clone(),
    }
}

pub(super) fn describe_response(prompt: &PromptKind, outcome: PromptOutcome, by: Option<&str>) -> (NoteKind, String) {
    let (kind, label) = match outcome {
        PromptOutcome::Yes => (NoteKind::Waited, "Approved"),
        PromptOutcome::No => (NoteKind::Rejection, "Denied"),
        PromptOutcome::Expired => (NoteKind::Rejection, "Expired with no answer"),
        PromptOutcome::Invalidated => (NoteKind::Rejection, "Lapsed because the page changed"),
    };
    let author = by.map_or_default(|account| format!(" by {account}"));
    (kind, format!("{label}{author}: {}", format_prompt_title(prompt)))
}

pub(super) fn describe_instruction(goal: Option<&str>, instruction: Option<&str>) -> String {
    let goal = goal.filter(|goal| !goal.is_empty()).map(|goal| format!("New goal: {goal}"));
    let lines: Vec<_> = [goal.as_deref(), instruction].into_iter().flatten().filter(|line| !line.is_empty()).collect();
    lines.join("\n")
}

/// Returns `None` for an event that adds no note.
pub(super) fn describe_browser_event(event: &BrowserEvent) -> Option<(NoteKind, String)> {
    Some(match event {
        BrowserEvent::Alert { message } => (NoteKind::Info, format!("The page said: {message}")),
        BrowserEvent::Downloaded { path } => (NoteKind::Fact, format!("Downloaded {path}")),
        BrowserEvent::DownloadFailed { name, cause } => {
            (NoteKind::Warning, format!("Could not download {name}: {cause}"))
        }
        BrowserEvent::NavigationBlocked { url, .. } => {
            (NoteKind::Rejection, format!("Outside the scope, so never requested: {url}"))
        }
        BrowserEvent::TabOpened => (NoteKind::Info, "A tab opened".to_owned()),
        BrowserEvent::TabClosed => (NoteKind::Info, "A tab closed".to_owned()),
        BrowserEvent::Navigated { .. } | BrowserEvent::ConsoleError { .. } | BrowserEvent::RequestFailed { .. } => {
            return None;
        }
    })
}
