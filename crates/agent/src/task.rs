//! Runs a task: opens its start URL, runs each step, and checks its assertions.

use std::time::Duration;

use pilothouse_core::{Action, ActionResult, AssertionResult, Control, Decision, EventKind, ParsedStep, Reason, Task};
use pilothouse_extraction::GoalDriver;
use tokio::time::sleep;

use crate::{
    RunError,
    assertions::{wait_for_assertions, wait_for_text},
    context::RunContext,
    exact_step::run_exact_step,
    gate::ActionSource,
    goal::{Goal, GoalOutcome, get_today, run_goal},
    options::to_duration,
    page_access::SnapshotOptions,
    run_control::{PendingStep, ResumeAction},
};

/// How long a recording shows the start page at least. Otherwise the first action could fall within one video frame.
const MIN_FIRST_FRAME_DURATION: Duration = Duration::from_millis(100);

/// The step of a task that a driver is running.
#[derive(Clone, Copy)]
pub(crate) struct StepContext<'a> {
    pub run: &'a RunContext,
    pub task: &'a Task,
    /// Who wrote the task: `Task` for a user, or `Client`.
    pub source: ActionSource,
    /// The zero-based index in `task`.
    pub index: u32,
}

/// What a task has found so far. The caller owns it, so that it survives the task's cancellation.
#[derive(Default)]
pub(crate) struct TaskReport {
    pub goal_drivers: Vec<GoalDriver>,
    pub assertions: Vec<AssertionResult>,
}

impl StepContext<'_> {
    pub fn emit_step_started(&self, title: String) {
        self.run.events.emit(EventKind::StepStarted { task_step: self.index, title });
    }

    pub async fn wait_before_action(
        &self,
        action: &Action<Control>,
        decision: Option<&Decision>,
    ) -> Result<ResumeAction, RunError> {
        self.wait_at_breakpoint(self.run.events.describe_action(action), Some(action), decision).await
    }

    pub async fn wait_at_breakpoint(
        &self,
        caption: String,
        action: Option<&Action<Control>>,
        decision: Option<&Decision>,
    ) -> Result<ResumeAction, RunError> {
        let pending = PendingStep { caption, action, decision, url: self.run.page.get_url(), task_step: self.index };
        self.run.control.wait_at_breakpoint(pending).await
    }

    /// Applies the site policy to a client's step, since even a wait or an assertion reveals what a page says.
    pub async fn check_client_access(&self) -> Result<(), RunError> {
        if self.source != ActionSource::Client {
            return Ok(());
        }
        let snapshot = self.run.page.get_snapshot(&SnapshotOptions::default()).await?;
        self.run.decisions.check_site_policy(&snapshot.observation).await
    }

    /// Like `check_client_access`, but a client may always leave a page.
    pub async fn check_client_action<T: Sync>(&self, action: &Action<T>) -> Result<(), RunError> {
        if matches!(action, Action::Navigate { .. } | Action::Back | Action::SwitchTab { .. } | Action::CloseTab { .. })
        {
            Ok(())
        } else {
            self.check_client_access().await
        }
    }
}

/// Returns the message of a complete run.
pub(crate) async fn run_task(
    context: StepContext<'_>,
    steps: Vec<ParsedStep>,
    report: &mut TaskReport,
) -> Result<String, RunError> {
    let run = context.run;
    let result = Box::pin(run_steps(context, steps, report)).await;
    // The downloads of earlier steps are kept even if a later step fails.
    if let Some(page) = run.page.get_open_page() {
        let failure = page.reader.wait_for_downloads().await.into_inner();
        run.gate.emit_browser_events();
        failure.filter(|_| result.as_ref().err().is_none_or(|error| error.reason.is_none())).map_or(Ok(()), Err)?;
    }
    result
}

async fn run_steps(
    mut context: StepContext<'_>,
    steps: Vec<ParsedStep>,
    report: &mut TaskReport,
) -> Result<String, RunError> {
    let StepContext { run, task, .. } = context;
    if steps.iter().any(|step| matches!(step, ParsedStep::Goal { .. })) {
        // Both run while the browser starts. The first date of a process reads the time zone database.
        tokio::task::spawn_blocking(|| drop(get_today(None)));
        run.control.spawn_until_end(run.decisions.preload());
    }
    open_start_url(context, steps.first(), report).await?;
    let (step_count, mut unverified_goal) = (steps.len(), None);
    let data_step = run.options.schema.as_ref().and_then(|_| find_data_step(&steps));
    for (index, step) in steps.into_iter().enumerate() {
        context.index = index as u32;
        let ParsedStep::Goal { goal: text, confirm } = step else {
            run_step(context, step, report).await?;
            continue;
        };
        let (is_last, fills_schema) = (index + 1 == step_count, data_step == Some(index));
        let goal = Goal { text: &text, assertions: &task.assertions, confirm, is_last, fills_schema };
        let outcome = run_goal(context, goal, report).await?;
        // Assertions can verify an action, but not that a question was answered.
        let is_unanswered = report.goal_drivers.last().is_some_and(GoalDriver::has_unanswered_questions);
        let cause = match outcome {
            GoalOutcome::Unproved { cause, can_assertions_prove: false } => Some(cause),
            _ => is_unanswered.then(String::new),
        };
        unverified_goal = unverified_goal.or(cause.map(|cause| (text, cause)));
    }
    run.wait_until_resumed().await?;
    if !task.assertions.is_empty() {
        let timeout = to_duration(run.options.budgets.step_timeout_ms);
        wait_for_assertions(context, &task.assertions, timeout, &mut report.assertions).await?;
    }
    match unverified_goal {
        Some((goal, cause)) => Err(build_unverified_error(&goal, &cause)),
        None if task.assertions.is_empty() => Ok("Every step is done.".into()),
        None => Ok("Every step is done, and every assertion passed.".into()),
    }
}

fn build_unverified_error(goal: &str, cause: &str) -> RunError {
    RunError::unverified(format!("The decider says that \"{goal}\" is done, but nothing proves it. {cause}").trim_end())
}

/// Runs one step without the task's assertions. Only an action has a result.
pub(crate) async fn run_step(
    context: StepContext<'_>,
    step: ParsedStep,
    report: &mut TaskReport,
) -> Result<Option<ActionResult>, RunError> {
    match step {
        ParsedStep::Act { action, confirm } => {
            return run_exact_step(context, &action, confirm, report).await.map(Some);
        }
        ParsedStep::WaitForText(text) => wait_for_text(context, &text, true).await?,
        ParsedStep::WaitUntilGone(text) => wait_for_text(context, &text, false).await?,
        ParsedStep::WaitForUser(reason) => {
            context.emit_step_started(format!("Wait for a person: {reason}"));
            context.run.gate.request_manual_control(RunError::new(Reason::PersonRequired, reason)).await?;
        }
        ParsedStep::Goal { goal, confirm } => {
            let outcome = run_goal(context, Goal { confirm, ..Goal::ad_hoc(&goal) }, report).await?;
            if let GoalOutcome::Unproved { cause, .. } = outcome {
                return Err(build_unverified_error(&goal, &cause));
            }
        }
    }
    Ok(None)
}

/// A user's start URL is trusted. A client's is an ordinary step, which the gate classifies.
async fn open_start_url(
    context: StepContext<'_>,
    first_step: Option<&ParsedStep>,
    report: &mut TaskReport,
) -> Result<(), RunError> {
    let run = context.run;
    let Some(url) = resolve_start_url(context, first_step).await? else { return run.page.get_reader().await.map(drop) };
    if context.source == ActionSource::Client {
        return run_exact_step(context, &Action::Navigate { url }, false, report).await.map(drop);
    }
    let result = run.gate.open_start_url(url).await?;
    let has_navigated = run.gate.handle_browser_events().await?;
    if let Some(error) = result.error.filter(|_| !has_navigated) {
        return Err(error.into());
    }
    if run.frames.is_storing() {
        run.frames.save_screenshot(run.page.get_reader().await?).await;
        sleep(MIN_FIRST_FRAME_DURATION).await;
    }
    Ok(())
}

/// `None` if the task starts on the current page.
async fn resolve_start_url(
    context: StepContext<'_>,
    first_step: Option<&ParsedStep>,
) -> Result<Option<String>, RunError> {
    let StepContext { run, task, source, .. } = context;
    let has_page = run.options.browser.attach || run.page.get_open_page().is_some();
    let (None, Some(ParsedStep::Goal { goal, .. }), false) = (&task.url, first_step, has_page) else {
        return Ok(task.url.clone());
    };
    if let Some(url) = task.collect_urls().into_iter().next() {
        return Ok(Some(url));
    }
    let url = run.decisions.propose_start_url(goal).await?;
    // A model never widens a scope that the operator specified, or a client's scope.
    if run.options.allow_domains.is_empty() && run.options.allow_origins.is_empty() && source == ActionSource::Task {
        run.page.add_to_scope(&url);
    }
    Ok(Some(url))
}

/// The index of the step that fills the schema: the last goal with a question, or else the last goal.
fn find_data_step(steps: &[ParsedStep]) -> Option<usize> {
    let goals = steps.iter().enumerate().filter_map(|(index, step)| match step {
        ParsedStep::Goal { goal, .. } => Some((GoalDriver::new(goal, None).has_questions(), index)),
        _ => None,
    });
    goals.max().map(|(_, index)| index)
}
