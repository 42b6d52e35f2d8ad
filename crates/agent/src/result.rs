//! The end of a run: its last frame, its result, and closing the browser.

use std::time::Duration;

use pilothouse_core::{EventKind, Metrics, NoteKind, Reason, RunResult, Status};
use pilothouse_extraction::GoalDriver;
use tokio::time::timeout;

use crate::{
    RunError,
    context::{RunContext, catch_panic},
    gate::ActionCounts,
    task::TaskReport,
    usage::Usage,
};

const FINAL_SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(2);

/// The run's counters at one time. The default is the start of the run.
#[derive(Default)]
pub(crate) struct Totals {
    elapsed_ms: u32,
    actions: ActionCounts,
    usage: Usage,
    pub denial_position: usize,
}

impl Totals {
    pub fn read(run: &RunContext) -> Self {
        Self {
            elapsed_ms: run.events.elapsed_ms(),
            actions: run.gate.counts(),
            usage: run.decisions.finalize_usage(),
            denial_position: run.gate.denials.get_position(),
        }
    }
}

/// The result of a run that did nothing.
pub fn build_empty_result(status: Status, reason: Option<Reason>, message: String) -> RunResult {
    RunResult {
        status,
        reason,
        message,
        verified: false,
        answer: None,
        data: None,
        citations: Vec::new(),
        assertions: Vec::new(),
        denials: Vec::new(),
        url: None,
        run: None,
        steps: 0,
        metrics: Metrics { tokens: Some(0), dollars: Some(0.0), ..Metrics::default() },
    }
}

/// `outcome` is a complete run's message, or its error. In both cases the result has the answers in `report`. Its
/// metrics count from `start`.
pub(crate) fn build_result(
    run: &RunContext,
    report: &TaskReport,
    outcome: Result<String, RunError>,
    start: &Totals,
) -> RunResult {
    let mut result = match outcome.map_err(|error| run.gate.mark_outcome_unknown(error)) {
        Ok(message) => build_empty_result(Status::Complete, None, message),
        Err(error) => build_empty_result(error.status, error.reason, error.message),
    };
    if let Some(answer) = GoalDriver::build_answer(&report.goal_drivers) {
        (result.answer, result.data, result.citations) = (Some(answer.text), answer.data, answer.citations);
    }
    let (page, end) = (run.page.get_open_page(), Totals::read(run));
    let usage = end.usage.since(&start.usage);
    result.verified = result.status == Status::Complete && !report.assertions.is_empty();
    result.assertions.clone_from(&report.assertions);
    result.denials = run.gate.denials.list_since(start.denial_position);
    result.url = page.map(|page| page.reader.url().into_inner());
    result.run = Some(run.run_directory.display().to_string());
    result.steps = end.actions.delivered - start.actions.delivered;
    result.metrics = Metrics {
        total_ms: end.elapsed_ms - start.elapsed_ms,
        model_calls: usage.model_calls,
        cdp_calls: page.map_or(0, |page| page.reader.cdp_call_count()),
        retries: usage.retries,
        stale_decisions: end.actions.stale - start.actions.stale,
        tokens: usage.total_tokens(),
        dollars: usage.total_dollars(),
    };
    run.options.redactor.redact(result).into_inner()
}

/// Emits `Finished`, which seals the journal, and closes the browser. It does so even if building the result panics.
pub(crate) async fn finish_run(run: &RunContext, report: &TaskReport, outcome: Result<String, RunError>) -> RunResult {
    run.control.end();
    let result = catch_panic(async {
        save_final_frame(run, outcome.as_ref().err()).await;
        run.gate.take_blocked_url();
        run.gate.flush_writes();
        if let Some(cause) = run.frames.close() {
            run.events.emit_note(NoteKind::Warning, format!("Some frames were not stored: {cause}"));
        }
        build_result(run, report, outcome, &Totals::default())
    });
    let result =
        result.await.unwrap_or_else(|error| build_result(run, &TaskReport::default(), Err(error), &Totals::default()));
    run.events.emit(EventKind::Finished { result: Box::new(result.clone()) });
    run.page.close().await;
    result
}

async fn save_final_frame(run: &RunContext, error: Option<&RunError>) {
    let Some(page) = run.page.get_open_page().filter(|_| run.frames.is_storing() || error.is_some()) else { return };
    // An unresponsive page gives no screenshot, and Stop must not wait for one if there is a recent frame.
    let is_unresponsive = error.is_some_and(|error| error.reason == Some(Reason::PageUnresponsive));
    let is_aborted = error.is_some_and(|error| error.status == Status::Aborted);
    if !(is_unresponsive || is_aborted && run.frames.save_latest_frame()) {
        timeout(FINAL_SCREENSHOT_TIMEOUT, run.frames.save_screenshot(&*page.reader)).await.ok();
    }
}
