//! `Session` runs the same steps and the same gate one call at a time, for an MCP client.
//!
//! A client cannot approve its own action or widen the scope: `confirm` is ignored, and its URLs must be in the scope.

use std::sync::Arc;

use futures_util::future::join_all;
use pilothouse_browser::{ObserveOptions, PageReader};
use pilothouse_core::{
    Action, ActionResult, Control, ControlId, EventKind, Observation, PageContent, ParsedStep, Reason, RunResult, Tab,
    Task, parse_http_url,
};
use pilothouse_privacy::MaskedFrame;
use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;

use crate::{
    AccessRequest, InteractionMode, RunError,
    context::RunContext,
    gate::{ActionOutcome, ActionRequest, ActionSource},
    page_access::{Page, SnapshotOptions},
    passwords::conceal_task,
    result::{Totals, build_result, finish_run},
    run_control::ResumeAction,
    task::{StepContext, TaskReport, run_step, run_task},
};

pub struct Session {
    run: Arc<RunContext>,
    client_name: String,
    /// The observation that the client saw last, which its control IDs refer to.
    client_view: Arc<Observation>,
    report: TaskReport,
    _end_on_drop: DropGuard,
}

pub struct StepOutcome {
    /// `None` for a step that is not one action.
    pub result: Option<ActionResult>,
    pub observation: Observation,
}

impl Session {
    pub(crate) fn new(run: Arc<RunContext>, client_name: &str) -> Self {
        run.decisions.add_recipient(client_name);
        let (client_name, _end_on_drop) = (client_name.to_owned(), run.control.end_on_drop());
        Self { run, client_name, client_view: Arc::default(), report: TaskReport::default(), _end_on_drop }
    }

    /// Adds the site of `url` to the scope. It has no effect on a page that is already open.
    pub fn allow_site(&mut self, url: &str) {
        self.run.page.add_to_scope(url);
    }

    /// From now on, a window shows the session, answers its prompts and is asked for every access.
    pub async fn attach_host(&mut self, host: mpsc::Sender<AccessRequest>) {
        let RunContext { page, prompter, frames, .. } = &*self.run;
        page.set_host(host);
        prompter.set_mode(InteractionMode::Window);
        frames.store_all_frames(page.get_open_page().map(|page| &*page.reader)).await;
    }

    pub async fn observe(&mut self, view: &ObserveOptions) -> Result<Observation, RunError> {
        let options = SnapshotOptions { view: view.clone(), assertions: Vec::new() };
        run_call(&self.run, update_client_view(&self.run, &mut self.client_view, &options)).await
    }

    /// Runs `action` on controls from the client's last view or search. A control that has changed since is rejected.
    pub async fn act(&mut self, action: Action<ControlId>) -> Result<StepOutcome, RunError> {
        let Self { run, client_view, .. } = self;
        run_call(run, async {
            let not_found = |id| RunError::new(Reason::TargetNotFound, format!("There is no [{id}] in the last view."));
            let action = action.try_map(|id| client_view.get_control(id).cloned().ok_or_else(|| not_found(id)))?;
            let result = Box::pin(run_bound_action(build_step_context(run, &Task::default()), action)).await?;
            let observation = update_client_view(run, client_view, &SnapshotOptions::default()).await?;
            Ok(StepOutcome { result: Some(result), observation })
        })
        .await
    }

    /// Runs a step as a task file would specify it.
    pub async fn run_step(&mut self, step: ParsedStep) -> Result<StepOutcome, RunError> {
        let Self { run, client_view, report, .. } = self;
        run_call(run, async {
            let result = Box::pin(run_step(build_step_context(run, &Task::default()), step, report)).await?;
            let observation = update_client_view(run, client_view, &SnapshotOptions::default()).await?;
            Ok(StepOutcome { result, observation })
        })
        .await
    }

    /// Runs `task` in the session's tab, with the whole of each budget.
    pub async fn run_task(&mut self, task: Task) -> RunResult {
        let Self { run, report, .. } = self;
        *report = TaskReport::default();
        conceal_task(&run.options.redactor, &task);
        run.decisions.reset_budgets();
        clear_last_call(run);
        let start = Totals::read(run);
        let outcome = match run.options.parse_steps(&task) {
            Ok(steps) => run.run_interruptible(Box::pin(run_task(build_step_context(run, &task), steps, report))).await,
            Err(error) => Err(RunError::failed(error)),
        };
        build_result(run, report, run.gate.denials.apply_to_outcome(start.denial_position, outcome), &start)
    }

    /// Searches the whole page. The client can then act on the matches by ID.
    pub async fn search_controls(&mut self, query: &str) -> Result<Vec<Control>, RunError> {
        let search = async { Ok(get_permitted_reader(&self.run).await?.search_controls(query).await?.into_inner()) };
        let matches = run_call(&self.run, search).await?;
        let controls = &mut Arc::make_mut(&mut self.client_view).controls;
        controls.retain(|known| matches.iter().all(|control| control.id != known.id));
        controls.extend(matches.iter().cloned());
        Ok(matches)
    }

    pub async fn read_content(&mut self) -> Result<PageContent, RunError> {
        run_call(&self.run, async { Ok(get_permitted_reader(&self.run).await?.read_content().await?.into_inner()) })
            .await
    }

    pub async fn screenshot(&mut self) -> Result<MaskedFrame, RunError> {
        run_call(&self.run, async { Ok(get_permitted_reader(&self.run).await?.screenshot().await?) }).await
    }

    /// Reads `urls` concurrently, each in a temporary page.
    pub async fn read_urls(&mut self, urls: &[String]) -> Result<Vec<Result<PageContent, RunError>>, RunError> {
        let run = &*self.run;
        run_call(run, async {
            build_step_context(run, &Task::default()).emit_step_started(format!("Read {} pages", urls.len()));
            let mut pages = TemporaryPages(Vec::new());
            for _ in urls {
                pages.0.push(run.page.open_page().await?);
            }
            let mut contents = Vec::new();
            for result in join_all(pages.0.iter().zip(urls).map(|(page, url)| read_url(run, page, url))).await {
                contents.push(match result {
                    Ok((observation, content)) => run.decisions.check_site_policy(&observation).await.map(|()| content),
                    Err(error) => Err(run.options.redactor.redact(error).into_inner()),
                });
            }
            Ok(contents)
        })
        .await
    }

    pub async fn list_tabs(&mut self) -> Result<Vec<Tab>, RunError> {
        let run = &*self.run;
        run_call(run, run.page.list_tabs()).await
    }

    pub async fn switch_tab(&mut self, index: u32) -> Result<(), RunError> {
        run_call(&self.run, self.run.gate.switch_tab(index)).await
    }

    pub async fn close_tab(&mut self, index: u32) -> Result<(), RunError> {
        run_call(&self.run, self.run.gate.close_tab(index)).await
    }

    /// Journals `text` as sent to the client.
    pub fn log_sent_text(&self, text: &str) {
        self.run.events.emit(EventKind::Sent { recipient: self.client_name.clone(), text: text.to_owned() });
    }

    pub async fn close(mut self) -> RunResult {
        const MESSAGE: &str = "The session has ended.";
        self.report.assertions.clear();
        let is_aborted = self.run.control.is_stopped() || self.run.gate.has_unconfirmed_action();
        let outcome = if is_aborted { Err(RunError::aborted(MESSAGE)) } else { Ok(MESSAGE.into()) };
        finish_run(&self.run, &self.report, self.run.gate.denials.apply_to_outcome(0, outcome)).await
    }
}

fn build_step_context<'a>(run: &'a RunContext, task: &'a Task) -> StepContext<'a> {
    StepContext { run, task, source: ActionSource::Client, index: 0 }
}

/// Runs one call with the run's timeout, and redacts its error.
async fn run_call<T>(run: &RunContext, call: impl Future<Output = Result<T, RunError>> + Send) -> Result<T, RunError> {
    clear_last_call(run);
    let resumed_call = async {
        run.wait_until_resumed().await?;
        call.await
    };
    let denial_position = run.gate.denials.get_position();
    let result =
        run.gate.denials.apply_to_outcome(denial_position, run.run_interruptible(Box::pin(resumed_call)).await);
    result.map_err(|error| run.options.redactor.redact(run.gate.mark_outcome_unknown(error)).into_inner())
}

/// The page may have changed since the last call, and the client has been told how that call ended.
fn clear_last_call(run: &RunContext) {
    run.page.invalidate_snapshot();
    run.gate.clear_last_action();
}

async fn run_bound_action(context: StepContext<'_>, action: Action<Control>) -> Result<ActionResult, RunError> {
    let run = context.run;
    context.emit_step_started(run.events.describe_action(&action));
    context.check_client_action(&action).await?;
    let before = run.page.take_snapshot(&SnapshotOptions::default()).await?;
    run.page.emit_observation(&before);
    if context.wait_before_action(&action, None).await? == ResumeAction::Redecide {
        return Err(RunError::new(Reason::TargetChanged, "A user changed the page. Observe it again."));
    }
    match run.gate.execute_action(ActionRequest::new(action, context.source, false), Some(&before)).await? {
        ActionOutcome::Attempted { result: ActionResult { error: Some(error), .. }, .. }
        | ActionOutcome::Stale(error) => Err(error.into()),
        ActionOutcome::Attempted { result, .. } => Ok(result),
        ActionOutcome::Denied { instruction } => Err(RunError::denied_with(&instruction)),
    }
}

async fn update_client_view(
    run: &RunContext,
    client_view: &mut Arc<Observation>,
    options: &SnapshotOptions,
) -> Result<Observation, RunError> {
    let observation = run.page.take_snapshot(options).await?.observation;
    run.decisions.check_site_policy(&observation).await?;
    *client_view = observation;
    Ok(Observation::clone(client_view))
}

/// Returns the reader if the site policy lets the client read the current page.
async fn get_permitted_reader(run: &RunContext) -> Result<&dyn PageReader, RunError> {
    build_step_context(run, &Task::default()).check_client_access().await?;
    run.page.get_reader().await
}

async fn read_url(run: &RunContext, page: &Page, url: &str) -> Result<(Observation, PageContent), RunError> {
    run.gate.open_url_for_reading(page, parse_http_url(url).map_err(RunError::failed)?.into()).await?;
    let view = ObserveOptions::default();
    let (observation, content) = tokio::try_join!(page.reader.observe(&view), page.reader.read_content())?;
    Ok((observation.into_inner(), content.into_inner()))
}

/// Closes its pages even if the call is cancelled.
struct TemporaryPages(Vec<Page>);

impl Drop for TemporaryPages {
    fn drop(&mut self) {
        for page in self.0.drain(..) {
            tokio::spawn(async move { page.input.close_page().await });
        }
    }
}
