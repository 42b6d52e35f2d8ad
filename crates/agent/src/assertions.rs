//! Polling the page for text or for a task's assertions.

use std::time::Duration;

use itertools::Itertools;
use pilothouse_core::{Assertion, AssertionResult, NoteKind, Reason};
use tokio::time::sleep;

use crate::{
    RunError, blockers::resolve_blocker, options::to_duration, page_access::evaluate_assertions, task::StepContext,
};

const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Polls until the visibility of `text` is `is_visible`. Returns `TARGET_NOT_FOUND` after the step timeout.
pub(crate) async fn wait_for_text(context: StepContext<'_>, text: &str, is_visible: bool) -> Result<(), RunError> {
    let (run, change) = (context.run, if is_visible { "appear" } else { "disappear" });
    context.emit_step_started(format!("Wait for \"{text}\" to {change}"));
    let (clock, timeout) = (run.control.clock(), to_duration(run.options.budgets.step_timeout_ms));
    let mut start = clock.elapsed();
    loop {
        run.wait_until_resumed().await?;
        context.check_client_access().await?;
        let page = run.page.get_reader().await?;
        let is_met = !page.has_dialog() && page.is_text_visible(text).await? == is_visible;
        let elapsed = clock.elapsed() - start;
        run.page.invalidate_snapshot();
        if is_met {
            run.events.emit_note(NoteKind::Waited, format!("Waited {} ms for \"{text}\".", elapsed.as_millis()));
            return Ok(());
        }
        if elapsed >= timeout {
            if !resolve_blocker(context).await? {
                return Err(RunError::new(
                    Reason::TargetNotFound,
                    format!("\"{text}\" did not {change} within {timeout:?}."),
                ));
            }
            start = clock.elapsed();
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// Polls until all `assertions` pass in one evaluation, and writes each evaluation to `results`. Returns
/// `ASSERTION_FAILED` after `timeout`.
pub(crate) async fn wait_for_assertions(
    context: StepContext<'_>,
    assertions: &[Assertion],
    timeout: Duration,
    results: &mut Vec<AssertionResult>,
) -> Result<(), RunError> {
    let (run, clock) = (context.run, context.run.control.clock());
    let deadline = clock.elapsed() + timeout;
    loop {
        context.check_client_access().await?;
        let passed = evaluate_assertions(run.page.get_reader().await?, assertions).await?;
        *results = assertions
            .iter()
            .cloned()
            .zip(passed)
            .map(|(assertion, passed)| AssertionResult { assertion, passed })
            .collect();
        if results.iter().all(|result| result.passed) {
            return Ok(());
        }
        if clock.elapsed() >= deadline {
            let failed = results.iter().filter(|result| !result.passed);
            let failed = failed.map(|result| serde_json::to_string(&result.assertion).unwrap_or_default()).join(" or ");
            return Err(RunError::new(Reason::AssertionFailed, format!("The page does not meet {failed}.")));
        }
        sleep(POLL_INTERVAL).await;
        run.page.invalidate_snapshot();
        run.wait_until_resumed().await?;
    }
}
