//! Renders a run as one HTML page with no scripts and no external resources.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use pilothouse_core::{
    ApprovalRequest, AuthorizationSource, BrowserEvent, Decision, EventKind, PromptOutcome, RunResult, Status,
};

use crate::{
    Change, RequestVerdict, RunDirectory, RunModel, error::Result, format_authorization, format_cost, format_denials,
    format_duration, format_option, format_prompt_title, format_status, format_write, rank_options, verify_run,
};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
/// Only this many final steps have a screenshot, which keeps the file small enough to attach.
const MAX_SCREENSHOT_COUNT: u32 = 60;
const MAX_OPTION_COUNT: usize = 3;

/// The part of the report for one step.
struct Section {
    started_ms: u32,
    title: String,
    entries: Vec<Markup>,
}

pub(super) fn render_report(run: &RunDirectory) -> Result<String> {
    let model = run.model();
    let sections = read_sections(run)?;
    let end_times = sections.values().skip(1).map(|next| next.started_ms).chain([u32::MAX]);
    let last_step = run.get_last_step();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { (model.get_title()) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                header {
                    p.muted { "Pilothouse run report" }
                    h1 { (model.get_title()) }
                    @if model.start().is_some_and(|start| start.is_read_only) { p.muted { "Read-only: writes were blocked." } }
                    (render_result(model.result()))
                    @if let Some(task) = model.task() { details { summary { "Task" } pre { (task.to_yaml()) } } }
                }
                main {
                    @for ((&step, section), end_ms) in sections.iter().zip(end_times) {
                        @let has_screenshot = last_step.saturating_sub(step) < MAX_SCREENSHOT_COUNT;
                        @let frame = run.frames().find_frame_captured_by(end_ms).filter(|_| has_screenshot);
                        (render_section(step, section, frame.map(|frame| run.frames().read_jpeg(frame)).transpose()?))
                    }
                }
                footer.muted { "Log " (verify_run(run.directory())?) }
            }
        }
    };
    Ok(page.into_string())
}

fn render_result(result: Option<&RunResult>) -> Markup {
    let Some(result) = result else { return html! { p.status.bad { "Unfinished: the run has no final event." } } };
    let metrics = [
        ("Time", format_duration(result.metrics.total_ms)),
        ("Actions", result.steps.to_string()),
        ("Model calls", result.metrics.model_calls.to_string()),
        ("Cost", format_cost(result.metrics.dollars)),
    ];
    html! {
        p.status.bad[result.status != Status::Complete] { strong { (format_status(result.status)) } " " (result.message) }
        @for denial in format_denials(result, &result.message) { p.status.bad { (denial) } }
        @if let Some(answer) = &result.answer { p { (answer) } }
        @for citation in &result.citations { blockquote { (citation.quote) br; span.muted { (citation.url) } } }
        dl { @for (name, value) in metrics { div { dt.muted { (name) } dd { (value) } } } }
    }
}

/// Returns the sections by step number. It reads the log in one pass, because the observations and decisions that a
/// `RunModel` does not retain are shown between its changes.
fn read_sections(run: &RunDirectory) -> Result<BTreeMap<u32, Section>> {
    let (mut model, mut sections) = (RunModel::default(), BTreeMap::new());
    for event in run.read_events()? {
        let event = event?;
        let change = model.apply(&event);
        let step = if let Change::WriteFinished(write) = &change { write.step } else { None };
        let section = sections.entry(step.unwrap_or(event.step)).or_insert_with(|| Section {
            started_ms: event.at_ms,
            title: "Start".to_owned(),
            entries: Vec::new(),
        });
        if let Some(title) = get_section_title(&model, &change) {
            section.title = title;
        }
        section.entries.push(match &event.kind {
            EventKind::Observed { observation, .. } => {
                html! { details { summary { "Page: " (observation.url) } pre { (observation.to_prompt_text()) } } }
            }
            EventKind::Decided { decision, .. } => render_probabilities(decision),
            _ => render_change(&model, &change),
        });
    }
    Ok(sections)
}

/// Returns `None` if `change` leaves the title as it is.
fn get_section_title(model: &RunModel, change: &Change) -> Option<String> {
    match change {
        Change::StepStarted { title, .. } => Some(title.clone()),
        Change::ActionStarted(id) => {
            let action = model.get_action(*id);
            action.authorized_by.is_some().then(|| action.caption.clone())
        }
        Change::PromptClosed(id) => {
            let prompt = model.get_prompt(*id);
            let is_denied = matches!(prompt.response.as_ref()?.outcome, PromptOutcome::No | PromptOutcome::Expired);
            prompt.approval_request().filter(|_| is_denied).map(|request| format!("Denied: {}", request.caption))
        }
        Change::ActionFinished(id) => {
            let action = model.get_action(*id);
            action.has_blocked_request.then(|| format!("Blocked: {}", action.caption))
        }
        Change::RequestJudged(id) => {
            let record = model.get_request(*id);
            let is_blocked = matches!(record.verdict, RequestVerdict::Blocked { .. });
            record.action_caption.as_ref().filter(|_| is_blocked).map(|caption| format!("Blocked: {caption}"))
        }
        _ => None,
    }
}

fn render_section(step: u32, section: &Section, jpeg: Option<Vec<u8>>) -> Markup {
    html! {
        section {
            div {
                h2 { span.number { (step) } (section.title) span.muted { (format_duration(section.started_ms)) } }
                @for entry in &section.entries { (entry) }
            }
            @if let Some(jpeg) = jpeg {
                img alt={ "The page after step " (step) } src={ "data:image/jpeg;base64," (STANDARD.encode(jpeg)) };
            }
        }
    }
}

fn render_change(model: &RunModel, change: &Change) -> Markup {
    html! {
        @match change {
            Change::PromptOpened(id) => @if let Some(request) = model.get_prompt(*id).approval_request() {
                p.status.bad { "Stopped for approval: " (format_prompt_title(&model.get_prompt(*id).kind)) ". " (request.explanation) }
                (render_approval_details(request))
            } @else {
                p { "Waited for a user." }
            },
            Change::PromptClosed(id) => @if let Some(response) = &model.get_prompt(*id).response {
                p { "Answer: " (format_outcome(response.outcome)) @if let Some(by) = &response.by { ", by " (by) } }
            },
            Change::ActionStarted(id) => {
                @let action = model.get_action(*id);
                @match &action.authorized_by {
                    None => p { "A user: " (action.caption) },
                    Some(AuthorizationSource::User { .. }) => {}
                    Some(source) => @if let Some(text) = format_authorization(source).filter(|_| action.is_sensitive) {
                        p { "Sensitive, and " (text) "." }
                    },
                }
            }
            Change::RequestJudged(id) => {
                @let record = model.get_request(*id);
                @let is_blocked = matches!(record.verdict, RequestVerdict::Blocked { .. });
                p.status[is_blocked].bad[is_blocked] { (record.describe()) }
            }
            Change::WriteFinished(write) => @if write.step.is_some() { p { "Sent " code { (format_write(write)) } } },
            Change::ActionFinished(id) => @if let Some(completion) = &model.get_action(*id).completion {
                @if let Some(error) = &completion.result.error { p.status.bad { (error.message) } }
                @if !completion.changes.is_empty() {
                    details { summary { "What changed" } pre { (completion.changes.iter().join("\n")) } }
                }
            },
            Change::StepRepaired { original, replacement } => {
                p { "Healed: “" (original.name) "” is now “" (replacement.name) "”." }
            }
            Change::Note { text, .. } => p { (text) },
            Change::Redacted { summary } => p.muted { "Redacted: " (summary) },
            Change::Browser(BrowserEvent::ConsoleError { text }) => pre { "Console: " (text) },
            Change::Browser(BrowserEvent::RequestFailed { url, cause }) => {
                pre { "Request failed: " (url) " (" (cause) ")" }
            }
            Change::Browser(BrowserEvent::NavigationBlocked { url, .. }) => p { "Refused, outside the scope: " (url) },
            Change::Browser(BrowserEvent::Alert { message }) => p { "Alert: " (message) },
            _ => {}
        }
    }
}

fn render_approval_details(request: &ApprovalRequest) -> Markup {
    html! {
        @if let Some(object) = &request.object { p { "Object: " (object) } }
        @if let Some(amount) = &request.amount { p { "Amount: " (amount) } }
        @for change in &request.context.changed_fields { p { "Changes " (change) } }
    }
}

fn format_outcome(outcome: PromptOutcome) -> &'static str {
    match outcome {
        PromptOutcome::Yes => "Yes",
        PromptOutcome::No => "No",
        PromptOutcome::Expired => "Expired",
        PromptOutcome::Invalidated => "Lapsed",
    }
}

/// Omits unused and unscored questions, and risk questions whose choice is `no`.
fn render_probabilities(decision: &Decision) -> Markup {
    html! {
        @if let (Some(decider), Some(cause)) = (&decision.decider, &decision.escalation_cause) {
            p.muted { "Decided by the fallback, " (decider) ". " (cause) }
        }
        @for question in decision.questions.iter().filter(|question| question.used && !question.is_unscored && question.choice != "no") {
            table {
                caption.muted {
                    (question.title)
                    @if question.source == Some(pilothouse_core::ProbabilitySource::Stated) { " (stated by the model)" }
                    @if let Some(reason) = &question.reason { ": " (reason) }
                }
                @for option in rank_options(question).into_iter().take(MAX_OPTION_COUNT) {
                    tr.muted[option.name != question.choice] {
                        td { (format_option(question, option)) }
                        td { progress value=(option.probability) {} }
                        td { (format!("{:.2}", option.probability)) }
                    }
                }
            }
        }
    }
}
