//! Commands that preview and render videos.

use std::{collections::HashSet, fs, path::PathBuf};

use anyhow::Context;
use parking_lot::Mutex;
use pilothouse_journal::RECORDING_FILE;
use pilothouse_video::{Style, render_preview_frame, validate_output_path};
use tauri::{AppHandle, Manager, State, ipc::Response};

use crate::{
    error::{Result, run_blocking},
    events::AppEvent,
    files, saved_runs,
};

const MIN_PROGRESS_INCREMENT: f64 = 0.01;

/// The ids of the runs that are being rendered. Removing an id cancels its render.
#[derive(Default)]
pub struct ActiveRenders(Mutex<HashSet<String>>);

/// Renders the run to `output`, publishing `RenderProgress` events and then one `RenderFinished`.
pub async fn write_video(app: AppHandle, run_id: String, style: Style, output: PathBuf) {
    let renders = app.state::<ActiveRenders>();
    renders.0.lock().insert(run_id.clone());
    AppEvent::RenderProgress { run_id: run_id.clone(), progress: 0.0 }.publish(&app);
    let path = output.display().to_string();
    let result = encode_video(app.clone(), run_id.clone(), style, output).await;
    let is_cancelled = !renders.0.lock().remove(&run_id);
    let path = result.is_ok().then_some(path);
    let error = result.err().filter(|_| !is_cancelled).map(|error| error.0);
    AppEvent::RenderFinished { run_id, path, error }.publish(&app);
}

async fn encode_video(app: AppHandle, run_id: String, style: Style, output: PathBuf) -> Result<()> {
    let run = saved_runs::clone_run(app.clone(), run_id.clone()).await?;
    let mut published_progress = 0.0;
    let on_progress = move |progress: f64| {
        if progress - published_progress >= MIN_PROGRESS_INCREMENT {
            published_progress = progress;
            AppEvent::RenderProgress { run_id: run_id.clone(), progress }.publish(&app);
        }
        app.state::<ActiveRenders>().0.lock().contains(&run_id)
    };
    run_blocking(move || Ok(pilothouse_video::render_video(&run, &style, &output, on_progress).map(drop)?)).await
}

/// Returns the path of the recording in the run's directory, if there is one.
#[tauri::command]
#[specta::specta]
pub async fn find_recording(run_id: PathBuf) -> Option<PathBuf> {
    Some(run_id.join(RECORDING_FILE)).filter(|path| path.is_file())
}

/// Shows a save dialog and renders to the chosen path. `default_name` ends in `.mp4` or `.gif`.
#[tauri::command]
#[specta::specta]
pub async fn render_video(app: AppHandle, run_id: String, style: Style, default_name: String) -> Result<()> {
    style.validate()?;
    let dialog_app = app.clone();
    if let Some(output) = run_blocking(move || Ok(files::show_save_dialog(&dialog_app, &default_name))).await? {
        validate_output_path(&output)?;
        write_video(app, run_id, style, output).await;
    }
    Ok(())
}

#[tauri::command]
#[specta::specta]
pub fn cancel_video(renders: State<ActiveRenders>, run_id: String) {
    renders.0.lock().remove(&run_id);
}

/// Returns the video's duration in milliseconds (4 bytes, little-endian), followed by its frame at `ms` as a JPEG.
#[tauri::command]
pub async fn preview_video(app: AppHandle, run_id: String, style: Style, ms: u32) -> Result<Response> {
    let preview = saved_runs::query_run(app, run_id, move |run| Ok(render_preview_frame(run, &style, ms)?)).await?;
    Ok(Response::new([&preview.duration_ms.to_le_bytes(), preview.jpeg.as_slice()].concat()))
}

#[tauri::command]
#[specta::specta]
pub async fn open_style(app: AppHandle) -> Result<Option<Style>> {
    run_blocking(move || {
        let Some(path) = files::show_open_dialog(&app, "Video styles", &["toml"]) else { return Ok(None) };
        let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        Ok(Some(Style::from_toml(&text).map_err(|error| format!("{}: {error}", path.display()))?))
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn save_style(app: AppHandle, style: Style) -> Result<Option<PathBuf>> {
    style.validate()?;
    run_blocking(move || files::save_as(&app, "style.toml", &style.to_toml())).await
}
