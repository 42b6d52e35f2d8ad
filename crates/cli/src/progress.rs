//! Prints a run's progress and result.

use anyhow::Result;
use console::{Color, style};
use pilothouse_core::{
    AuthorizationSource, BrowserEvent, Citation, Event, NoteKind, PromptOutcome, Reason, RunResult, Status, truncate,
};
use pilothouse_journal::{
    ActionRecord, Change, RequestVerdict, RunModel, format_authorization, format_cost, format_denials,
    format_prompt_title, format_write,
};

use crate::terminal::{
    format_elapsed, get_serialized_name, pluralize, print_stderr, print_stdout, sanitize_line, sanitize_lines,
};

pub enum Severity {
    Action,
    Detail,
    Warning,
}

/// The progress line for `change` as plain text, or `None` if it has none. `change` must come from `model`.
pub fn describe_change(model: &RunModel, change: &Change) -> Option<(Severity, String)> {
    use Severity::{Action, Detail, Warning};
    Some(match change {
        Change::ActionStarted(id) => {
            let action = model.get_action(*id);
            let step =
                model.find_step(action.step).filter(|step| step.escalation_cause.is_some() && !step.is_overridden);
            let decider = step.and_then(|step| step.decider.as_ref());
            (Action, describe_action(action) + &decider.map_or_default(|name| format!(" (decided by {name})")))
        }
        Change::ActionFinished(id) => (Warning, model.get_action(*id).result()?.error.as_ref()?.message.clone()),
        Change::StepRepaired { original, replacement } => {
            (Warning, format!("repaired: \"{}\" is now \"{}\"", original.name, replacement.name))
        }
        Change::Paused { cause } => (Detail, format!("paused: {cause}")),
        Change::PromptOpened(_) => (Detail, "waiting for a user".to_owned()),
        Change::PromptClosed(id) => match model.get_prompt(*id).response.as_ref()?.outcome {
            PromptOutcome::Expired => (Warning, "the prompt timed out, which denies it".to_owned()),
            PromptOutcome::Invalidated => (Warning, "the page changed while the prompt was open".to_owned()),
            PromptOutcome::No => (Warning, format!("denied: {}", format_prompt_title(&model.get_prompt(*id).kind))),
            PromptOutcome::Yes => return None,
        },
        Change::RequestJudged(id) => {
            let record = model.get_request(*id);
            (if matches!(record.verdict, RequestVerdict::Blocked { .. }) { Warning } else { Detail }, record.describe())
        }
        Change::WriteFinished(write) => (Detail, write.step.map(|_| format!("sent {}", format_write(write)))?),
        Change::Note { kind: NoteKind::Warning | NoteKind::Rejection, text } => (Warning, text.clone()),
        Change::Note { text, .. } => (Detail, text.clone()),
        Change::Browser(event) => match event {
            BrowserEvent::Alert { message } => (Detail, format!("page alert: {message}")),
            BrowserEvent::Downloaded { path } => (Detail, format!("downloaded {path}")),
            BrowserEvent::DownloadFailed { name, cause } => (Warning, format!("failed to download {name}: {cause}")),
            BrowserEvent::NavigationBlocked { url, .. } => (Warning, format!("blocked, outside the scope: {url}")),
            _ => return None,
        },
        Change::State
        | Change::StepStarted { .. }
        | Change::ActionHeld { .. }
        | Change::ManualControlStarted
        | Change::Recording { .. }
        | Change::Finished
        | Change::Redacted { .. } => return None,
    })
}

fn describe_action(ActionRecord { caption, authorized_by, is_sensitive, .. }: &ActionRecord) -> String {
    let authorization = match authorized_by {
        Some(AuthorizationSource::Flag | AuthorizationSource::StepConfirm) if !is_sensitive => None,
        Some(source) => format_authorization(source),
        None => Some("by a user".to_owned()),
    };
    format!("{caption}{}", authorization.map_or_default(|text| format!(" ({text})")))
}

/// Prints a line from `describe_change`. An action's line starts with the time and the step of `event`.
pub fn print_progress(event: &Event, severity: Severity, text: &str) {
    let text = style(sanitize_line(&truncate(text, 300))).for_stderr();
    let time = style(format!("{:7.2} s", f64::from(event.at_ms) / 1000.0)).for_stderr().dim();
    match severity {
        Severity::Action => print_stderr(format_args!("{time} {:>3}  {text}", event.step)),
        Severity::Detail => print_stderr(format_args!("{:15}{}", "", text.dim())),
        Severity::Warning => print_stderr(format_args!("{:15}{}", "", text.yellow())),
    }
}

pub fn print_warning(text: &str) {
    print_stderr(format_args!("{} {}", style("warning:").for_stderr().yellow().bold(), sanitize_line(text)));
}

/// The status, reason and message as plain text: `blocked (TARGET_NOT_FOUND): …`.
pub fn format_result(result: &RunResult) -> String {
    let detail =
        if result.verified { Some("verified".to_owned()) } else { result.reason.as_ref().map(get_serialized_name) };
    let detail = detail.map_or_default(|detail| format!(" ({detail})"));
    format!("{}{detail}: {}", get_serialized_name(&result.status), result.message)
}

pub fn print_summary(result: &RunResult) {
    for outcome in &result.assertions {
        let assertion = serde_json::to_string(&outcome.assertion).unwrap_or_default();
        let label = if outcome.passed { "passed" } else { "FAILED" };
        print_stderr(format_args!("  {label} {}", sanitize_line(&assertion)));
    }
    let color = match result.status {
        Status::Complete | Status::DryRun => Color::Green,
        Status::Error | Status::Blocked | Status::BudgetExceeded => Color::Red,
        _ => Color::Yellow,
    };
    print_stderr(style(sanitize_line(&format_result(result))).for_stderr().fg(color).bold());
    for denial in format_denials(result, &result.message) {
        print_stderr(style(sanitize_line(&denial)).for_stderr().yellow());
    }
    if result.reason == Some(Reason::SensitiveAction) {
        print_stderr(
            "To allow it, add `confirm: true` to the step, pass --authorize, or approve it in the window with --inspect.",
        );
    }
    let Some(directory) = &result.run else { return };
    let metrics = &result.metrics;
    let cost = format_cost(metrics.dollars).to_lowercase();
    let (steps, calls) = (pluralize(result.steps, "step"), pluralize(metrics.model_calls, "model call"));
    let elapsed = format_elapsed(metrics.total_ms);
    let summary = format!("{steps}, {elapsed}, {calls}, cost {cost}, saved in {}", sanitize_line(directory));
    print_stderr(style(summary).for_stderr().dim());
}

pub fn print_answer(result: &RunResult) -> Result<()> {
    let data = result.data.as_ref().map(|data| format!("{data:#}"));
    let citations = (1..).zip(&result.citations);
    let citations = citations.map(|(number, Citation { quote, url, .. })| format!("[{number}] \"{quote}\" {url}"));
    result.answer.clone().or(data).into_iter().chain(citations).try_for_each(|text| print_stdout(sanitize_lines(&text)))
}
