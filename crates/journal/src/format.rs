//! Formats a run's statuses, durations, costs, options, writes and denials for every view.

use pilothouse_core::{
    AuthorizationSource, Denial, QuestionResult, RequestSummary, RunResult, ScoredOption, SentWrite, Status,
};

/// Returns the options of `question` by descending probability.
pub fn rank_options(question: &QuestionResult) -> Vec<&ScoredOption> {
    let mut options: Vec<_> = question.options.iter().collect();
    options.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    options
}

/// Returns the label of `option`, or the name of an operation, whose label is a sentence for the model.
pub fn format_option<'a>(question: &QuestionResult, option: &'a ScoredOption) -> &'a str {
    if question.id == "operation" { &option.name } else { &option.label }
}

pub fn format_status(status: Status) -> &'static str {
    match status {
        Status::Complete => "Complete",
        Status::DryRun => "Valid",
        Status::Error => "Failed",
        Status::NeedsConfirmation => "Stopped for approval",
        Status::NeedsLogin => "Stopped at a sign-in",
        Status::NeedsInput => "Stopped for input",
        Status::Blocked => "Blocked",
        Status::BudgetExceeded => "Out of budget",
        Status::Unverified => "Done, but not verified",
        Status::Aborted => "Stopped by a user",
    }
}

pub fn format_duration(ms: u32) -> String {
    match ms {
        ..60_000 => format!("{:.1} s", f64::from(ms) / 1000.0),
        _ => format!("{} min {} s", ms / 60_000, ms / 1000 % 60),
    }
}

/// `None` is a cost that a provider did not report.
pub fn format_cost(dollars: Option<f64>) -> String {
    match dollars {
        None => "Unknown".to_owned(),
        Some(0.0) => "$0".to_owned(),
        Some(cost) if cost < 0.1 => format!("${cost:.4}"),
        Some(cost) => format!("${cost:.2}"),
    }
}

/// `allowed by --authorize`. Returns `None` for a harmless action, which needs no authorization.
pub fn format_authorization(source: &AuthorizationSource) -> Option<String> {
    Some(match source {
        AuthorizationSource::Rules => return None,
        AuthorizationSource::Flag => "allowed by --authorize".to_owned(),
        AuthorizationSource::StepConfirm => "confirmed in the task".to_owned(),
        AuthorizationSource::UserRule { rule } => format!("allowed by the rule: {rule}"),
        AuthorizationSource::User { account, .. } => format!("approved by {account}"),
    })
}

/// `POST /orders → 201`.
pub fn format_write(write: &SentWrite) -> String {
    let status = write.status.map_or("no response".to_owned(), |status| status.to_string());
    format!("{} → {status}", format_request_line(&write.request))
}

/// `request` without its origin: `POST /graphql (deleteOrder)`.
pub(crate) fn format_request_line(request: &RequestSummary) -> String {
    RequestSummary { origin: String::new(), ..request.clone() }.to_string()
}

/// Describes each denial in `result` that `shown_text`, the message beside them, does not mention.
pub fn format_denials(result: &RunResult, shown_text: &str) -> Vec<String> {
    result.denials.iter().filter(|denial| !shown_text.contains(&denial.action)).map(format_denial).collect()
}

fn format_denial(denial: &Denial) -> String {
    let Denial { action, is_expired, instruction, ran_instead } = denial;
    let label = if *is_expired { "Expired with no answer" } else { "Denied" };
    let replacement = match ran_instead.as_slice() {
        [] if instruction.is_some() => " Nothing ran instead.".to_owned(),
        [] => String::new(),
        captions => format!(" Ran instead: {}.", captions.join("; ")),
    };
    let instruction = instruction.as_ref().map_or_default(|text| format!(" Instruction: \"{text}\"."));
    format!("{label}: {}.{replacement}{instruction}", action.trim_end_matches('.'))
}

/// Whether `character` can move a terminal's cursor, start an escape sequence or reorder a line.
pub fn is_control_character(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces line breaks and control characters, so that a page cannot recolor, erase or forge the output.
pub fn sanitize_line(text: &str) -> String {
    let sanitize = |character: char| match is_control_character(character) {
        false => character,
        true if character.is_whitespace() => ' ',
        true => '\u{fffd}',
    };
    text.chars().map(sanitize).collect()
}
