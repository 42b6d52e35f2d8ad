//! `PageObserver` opens one page through the gate and reads it. It stores nothing.

use pilothouse_browser::ObserveOptions;
use pilothouse_core::Observation;
use pilothouse_decider::DeciderOptions;
use tempfile::TempDir;

use crate::{
    RunError, RunOptions, SetupError, ValidatedRun, build_models, context::RunContext, page_access::SnapshotOptions,
};

pub struct PageObserver {
    run: RunContext,
    /// Receives any download that the URL starts.
    _downloads_directory: TempDir,
}

pub struct ObservedPage {
    /// A URL outside the scope that the page tried to open.
    pub blocked_url: Option<String>,
    /// `None` if the start URL redirected to `blocked_url`.
    pub observation: Option<Observation>,
}

impl PageObserver {
    /// Uses the task's `url`, and the browser, scope and redactor of `options`.
    pub fn new(options: RunOptions) -> Result<Self, SetupError> {
        let directory = tempfile::tempdir().map_err(SetupError::new)?;
        let (scope, models) =
            (options.build_scope()?, build_models(&DeciderOptions::default()).map_err(SetupError::new)?);
        let run = ValidatedRun { options, models, scope, run_directory: directory.path().to_owned(), warning: None };
        Ok(Self { run: RunContext::new(run, None).0, _downloads_directory: directory })
    }

    pub async fn observe(&self, view: ObserveOptions) -> Result<ObservedPage, RunError> {
        let (run, mut blocked_url) = (&self.run, None);
        if let Some(url) = run.options.task.url.clone() {
            let result = run.gate.open_start_url(url).await?;
            blocked_url = run.gate.take_blocked_url();
            match result.error {
                Some(_) if blocked_url.is_some() => return Ok(ObservedPage { blocked_url, observation: None }),
                Some(error) => return Err(error.into()),
                None => {}
            }
        }
        let snapshot = run.page.read_snapshot(&SnapshotOptions { view, assertions: Vec::new() }).await?;
        Ok(ObservedPage { blocked_url, observation: Some(Observation::clone(&snapshot.observation)) })
    }

    /// Call it even if `observe` failed or was cancelled.
    pub async fn close(self) {
        self.run.control.end();
        self.run.page.close().await;
    }
}
