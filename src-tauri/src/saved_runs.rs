//! Commands that read and modify run directories. A live run's past steps are read the same way.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use pilothouse_agent::Settings;
use pilothouse_core::{Decision, DecisionInput, Mask, Task};
use pilothouse_journal::{self as journal, ExportFormat, Note, RunDiff, RunDirectory, RunSummary, StepDetail};
use tauri::{AppHandle, Manager};

use crate::{
    error::{Result, run_blocking},
    files,
    run_update::{Cursor, RunUpdate},
};

/// The most recently read run, kept open so that scrubbing does not index it again.
#[derive(Default)]
pub struct RunCache(Mutex<Option<RunDirectory>>);

/// Calls `query` with the cached run, after opening or refreshing it.
pub async fn query_run<T: Send + 'static>(
    app: AppHandle,
    run_id: String,
    query: impl FnOnce(&RunDirectory) -> Result<T> + Send + 'static,
) -> Result<T> {
    run_blocking(move || {
        let cache = app.state::<RunCache>();
        let mut cached = cache.0.lock();
        let run = match cached.take().filter(|run| run.directory() == Path::new(&run_id)) {
            Some(mut run) => run.refresh().map(|()| run)?,
            None => RunDirectory::open(&run_id)?,
        };
        query(cached.insert(run))
    })
    .await
}

/// Returns a copy of the run, so that a slow operation does not hold the cache's lock.
pub async fn clone_run(app: AppHandle, run_id: String) -> Result<RunDirectory> {
    query_run(app, run_id, |run| Ok(run.clone())).await
}

/// Returns the whole run, without parsing observations or decisions. Its steps lack timings, scores and costs.
#[tauri::command]
#[specta::specta]
pub async fn open_run(app: AppHandle, run_id: String) -> Result<RunUpdate> {
    // A redaction rewrites the journal, which invalidates the cached offsets.
    app.state::<RunCache>().0.lock().take();
    query_run(app, run_id, |run| Ok(RunUpdate::new(run.model(), Cursor::default()))).await
}

/// Parses the whole journal, and returns an update that completes the steps from `open_run`.
#[tauri::command]
#[specta::specta]
pub async fn read_full_steps(app: AppHandle, run_id: String) -> Result<RunUpdate> {
    let run = clone_run(app, run_id).await?;
    run_blocking(move || {
        let model = run.read_full_model()?;
        Ok(RunUpdate::new(&model, Cursor { step_count: 0, ..Cursor::after(&model) }))
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn read_step_detail(app: AppHandle, run_id: String, step: u32) -> Result<StepDetail> {
    query_run(app, run_id, move |run| Ok(run.read_step_detail(step)?)).await
}

/// Sends a recorded `input` to `decider`, without a browser.
#[tauri::command]
#[specta::specta]
pub async fn replay_decision(input: DecisionInput, decider: String) -> Result<Decision> {
    let (options, sites) = run_blocking(|| {
        let mut settings = Settings::load()?;
        settings.select_decider(decider);
        settings.select_fallback(None);
        Ok((settings.decider_options(), settings.sites))
    })
    .await?;
    Ok(pilothouse_agent::replay_decision(input, &options, &sites).await?.into_inner())
}

/// Appends a note to a run that has ended, and returns all of its notes.
#[tauri::command]
#[specta::specta]
pub async fn add_note(app: AppHandle, run_id: String, step: u32, text: String) -> Result<Vec<Note>> {
    let run = clone_run(app.clone(), run_id.clone()).await?;
    run_blocking(move || {
        let redactor = Settings::load()?.build_redactor(run.model().task().unwrap_or(&Task::default()), &[])?;
        Ok(journal::add_note(run.directory(), step, redactor.redact(text))?)
    })
    .await?;
    query_run(app, run_id, |run| Ok(run.model().notes().to_vec())).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_runs() -> Result<Vec<RunSummary>> {
    run_blocking(|| Ok(journal::list_runs(&journal::get_default_runs_directory())?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_run(run_id: PathBuf) -> Result<()> {
    run_blocking(move || Ok(journal::delete_run(&run_id)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn compare_runs(left: PathBuf, right: PathBuf) -> Result<RunDiff> {
    run_blocking(move || Ok(journal::diff_runs(&RunDirectory::open(&left)?, &RunDirectory::open(&right)?)?)).await
}

/// Returns the path of the exported file, or `None` if the user cancelled.
#[tauri::command]
#[specta::specta]
pub async fn export_run(app: AppHandle, run_id: String, format: ExportFormat) -> Result<Option<PathBuf>> {
    let default_name = match format {
        ExportFormat::Task => "replay.yaml",
        ExportFormat::Playwright => "replay.spec.ts",
        ExportFormat::Html => "report.html",
    };
    let run = clone_run(app.clone(), run_id).await?;
    run_blocking(move || {
        let text = journal::export_run(&run, format)?;
        files::save_as(&app, default_name, &text)
    })
    .await
}

/// Applies `masks` to the run permanently, and returns a summary of what was redacted.
#[tauri::command]
#[specta::specta]
pub async fn redact_run(run_id: PathBuf, masks: Vec<Mask>) -> Result<String> {
    run_blocking(move || Ok(journal::redact_run(&run_id, &masks)?.to_string())).await
}
