//! Validates a run before a browser starts, and starts it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use pilothouse_core::{Event, EventKind, Frame, NoteKind, ParsedStep, RunResult, Status, Task, Timestamp};
use pilothouse_decider::Models;
use pilothouse_journal::{
    JournalWriter, generate_run_path, get_default_runs_directory, get_unconfirmed_action_warning, set_latest_run,
};
use pilothouse_policy::{Scope, risk};
use tokio::{
    sync::{mpsc, watch},
    task::JoinHandle,
};

use crate::{
    RunController, RunOptions, Session, build_models,
    context::RunContext,
    denials::conclude_task,
    gate::ActionSource,
    passwords::conceal_task,
    result::{build_empty_result, finish_run},
    task::{StepContext, TaskReport, run_task},
};

/// Invalid options or an invalid task.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

impl SetupError {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

pub struct ValidatedRun {
    pub(crate) options: RunOptions,
    pub(crate) models: Models,
    pub(crate) scope: Scope,
    pub(crate) run_directory: PathBuf,
    pub(crate) warning: Option<String>,
}

/// What the window, the terminal or the IPC client has of a run. Its events and frames are redacted.
pub struct RunHandle {
    pub controller: RunController,
    /// Closes after `Finished`.
    pub events: mpsc::UnboundedReceiver<Event>,
    /// The latest frame only.
    pub frames: watch::Receiver<Option<Frame>>,
    pub run_directory: PathBuf,
}

pub struct Run {
    pub handle: RunHandle,
    /// Resolves after the browser has closed.
    pub result: JoinHandle<RunResult>,
}

impl RunOptions {
    /// Checks the options and the task. It starts nothing and writes nothing.
    pub fn validate(self) -> Result<ValidatedRun, SetupError> {
        let models = build_models(&self.decider).map_err(SetupError::new)?;
        self.validate_with_models(models)
    }

    /// Like `validate`, with `models` instead of those that `self.decider` names.
    pub fn validate_with_models(mut self, models: Models) -> Result<ValidatedRun, SetupError> {
        let steps = self.parse_steps(&self.task)?;
        let needs_url = !self.browser.attach && models.find_text_writer().is_none();
        if !steps.is_empty() && self.task.collect_urls().is_empty() && needs_url {
            return Err(SetupError::new("The task has no start URL. Give it a `url`."));
        }
        for key in models.keys() {
            self.redactor.add_secret("provider key", key, Vec::new());
        }
        let scope = self.build_scope()?;
        let run_directory =
            self.output_directory.clone().unwrap_or_else(|| generate_run_path(&self.get_runs_directory()));
        JournalWriter::check_directory(&run_directory).map_err(SetupError::new)?;
        if let Some(certificate) = &self.task.browser.certificate {
            require_file(certificate, "certificate")?;
            self.browser.certificate = Some(certificate.into());
        }
        let warning = get_unconfirmed_action_warning(&self.get_runs_directory(), &self.task);
        Ok(ValidatedRun { options: self, models, scope, run_directory, warning })
    }

    pub(crate) fn build_scope(&self) -> Result<Scope, SetupError> {
        Scope::new(&self.task, &self.allow_domains, &self.allow_origins).map_err(SetupError::new)
    }

    /// Parses the steps of `task`, and checks that the secrets and files that they name exist.
    pub(crate) fn parse_steps(&self, task: &Task) -> Result<Vec<ParsedStep>, SetupError> {
        if *task == Task::default() {
            return Ok(Vec::new());
        }
        task.validate().map_err(SetupError::new)?;
        let uploads = task.steps.iter().flat_map(|step| &step.file).flat_map(|file| file.as_slice());
        for file in uploads.filter(|file| !self.is_in_downloads_directory(file)) {
            require_file(file, "file to upload")?;
        }
        let known = self.redactor.secret_names();
        match task.collect_secret_names().into_iter().find(|name| !known.contains(name)) {
            Some(name) => Err(SetupError(format!(
                "The task needs the secret \"{name}\". Pass --secret {name}=VARIABLE, or save it with `pilothouse secret`."
            ))),
            None => task.parse_steps().map_err(SetupError::new),
        }
    }

    fn get_runs_directory(&self) -> PathBuf {
        self.runs_directory.clone().unwrap_or_else(get_default_runs_directory)
    }

    /// Such a file need not exist yet, since an earlier step may download it.
    fn is_in_downloads_directory(&self, file: &str) -> bool {
        let to_absolute = |path: &Path| std::path::absolute(path).ok();
        let paths = to_absolute(file.as_ref()).zip(self.downloads_directory.as_deref().and_then(to_absolute));
        paths.is_some_and(|(file, directory)| file.starts_with(directory))
    }
}

fn require_file(path: &str, description: &str) -> Result<(), SetupError> {
    if Path::new(path).is_file() {
        Ok(())
    } else {
        Err(SetupError(format!("The {description}, {path}, does not exist.")))
    }
}

impl ValidatedRun {
    /// Present if an earlier run of this task sent a sensitive action and did not learn its outcome.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    pub fn dry_run(&self) -> RunResult {
        let mut result = build_empty_result(Status::DryRun, None, "The task is valid.".into());
        result.url.clone_from(&self.options.task.url);
        self.options.redactor.redact(result).into_inner()
    }

    /// Must be called within a Tokio runtime. Any later failure, including a panic, is reported in the result.
    pub fn start(self) -> Result<Run, SetupError> {
        let steps = self.options.parse_steps(&self.options.task)?;
        let (run, handle) = self.create_context()?;
        if let Err(error) = set_latest_run(&run.options.get_runs_directory(), &run.options.task, &run.run_directory) {
            tracing::warn!("A later run of this task cannot be warned about this one: {error}");
        }
        Ok(Run { handle, result: tokio::spawn(run_to_completion(run, steps)) })
    }

    /// Starts a run that the client drives one call at a time. The first call starts the browser.
    pub fn start_session(mut self, client_name: &str) -> Result<(Session, RunHandle), SetupError> {
        self.options.client = Some(client_name.to_owned());
        let (run, handle) = self.create_context()?;
        Ok((Session::new(run, client_name), handle))
    }

    pub(crate) fn create_context(mut self) -> Result<(Arc<RunContext>, RunHandle), SetupError> {
        let journal = JournalWriter::create(&self.run_directory).map_err(SetupError::new)?;
        self.run_directory = journal.directory().to_owned();
        let (decider_name, warning) = (self.models.name().to_owned(), self.warning.clone());
        let (run, events) = RunContext::new(self, Some(journal));
        let run = Arc::new(run);
        // Overlaps with the browser's launch, so the first classification does not wait for it.
        tokio::task::spawn_blocking(risk::preload);
        emit_start_events(&run, decider_name, warning);
        let (controller, frames) = (RunController::start(&run), run.frames.subscribe());
        let handle = RunHandle { controller, events, frames, run_directory: run.run_directory.clone() };
        Ok((run, handle))
    }
}

pub(crate) async fn run_to_completion(run: Arc<RunContext>, steps: Vec<ParsedStep>) -> RunResult {
    let _end_on_drop = run.control.end_on_drop();
    let context = StepContext { run: &run, task: &run.options.task, source: ActionSource::Task, index: 0 };
    let mut report = TaskReport::default();
    let work = async {
        let outcome = Box::pin(run_task(context, steps, &mut report)).await;
        conclude_task(context, outcome, &mut report).await
    };
    let outcome = run.run_interruptible(Box::pin(work)).await;
    finish_run(&run, &report, outcome).await
}

fn emit_start_events(run: &RunContext, decider: String, warning: Option<String>) {
    let RunContext { options, events, .. } = run;
    events.emit(EventKind::Started {
        time: Timestamp(jiff::Timestamp::now()),
        task: Box::new(conceal_task(&options.redactor, &options.task)),
        decider,
        authorized: options.authorize,
        secrets: options.redactor.secret_names(),
        read_only: options.read_only,
        client: options.client.clone(),
    });
    if let Some(warning) = warning {
        events.emit_note(NoteKind::Warning, warning);
    }
    if options.record {
        events.emit(EventKind::Recording { on: true });
    }
    if options.breakpoints != Default::default() {
        events.emit(EventKind::BreakpointsSet { breakpoints: options.breakpoints.clone() });
    }
    if options.paused {
        run.control.pause("Started paused");
    }
}
