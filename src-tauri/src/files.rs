//! File dialogs and commands that open files. The interface has no direct file access.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use pilothouse_agent::read_input;
use pilothouse_core::{Task, parse_http_url};
use serde::Serialize;
use specta::Type;
use tauri::{AppHandle, State};
use tauri_plugin_dialog::DialogExt;

use crate::error::{Result, run_blocking};

/// The task file or run directory given on the command line.
pub struct PathArgument(pub Option<PathBuf>);

#[derive(Serialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum OpenedFile {
    /// File paths in `task` are unresolved, so they may be relative to `path`.
    Task {
        path: PathBuf,
        task: Box<Task>,
        text: String,
    },
    Run {
        directory: PathBuf,
    },
}

fn open_path(path: &Path) -> Result<OpenedFile> {
    let path = fs::canonicalize(path).with_context(|| path.display().to_string())?;
    if path.is_dir() {
        return Ok(OpenedFile::Run { directory: path });
    }
    if let Some(directory) = path.parent().filter(|_| path.ends_with("events.jsonl")) {
        return Ok(OpenedFile::Run { directory: directory.to_owned() });
    }
    let (task, text) = read_input(&path, |text| Task::parse(text).map(|task| (Box::new(task), text.to_owned())))?;
    Ok(OpenedFile::Task { path, task, text })
}

/// Blocks until the dialog closes. Returns `None` if the user cancelled.
pub fn show_open_dialog(app: &AppHandle, filter_name: &str, extensions: &[&str]) -> Option<PathBuf> {
    let dialog = app.dialog().file().set_title("Open").add_filter(filter_name, extensions);
    dialog.blocking_pick_file()?.into_path().ok()
}

/// Blocks until the dialog closes. Returns `None` if the user cancelled.
pub fn show_save_dialog(app: &AppHandle, default_name: &str) -> Option<PathBuf> {
    app.dialog().file().set_title("Save").set_file_name(default_name).blocking_save_file()?.into_path().ok()
}

/// Writes `text` to a path chosen in a save dialog. Returns the path, or `None` if the user cancelled.
pub fn save_as(app: &AppHandle, default_name: &str, text: &str) -> Result<Option<PathBuf>> {
    let Some(path) = show_save_dialog(app, default_name) else { return Ok(None) };
    fs::write(&path, text).with_context(|| path.display().to_string())?;
    Ok(Some(path))
}

#[tauri::command]
#[specta::specta]
pub async fn open_argument(argument: State<'_, PathArgument>) -> Result<Option<OpenedFile>> {
    argument.0.as_deref().map(open_path).transpose()
}

#[tauri::command]
#[specta::specta]
pub async fn open_file(app: AppHandle) -> Result<Option<OpenedFile>> {
    let pick_file =
        move || show_open_dialog(&app, "Tasks, and a run's events.jsonl", &["yaml", "yml", "json", "jsonl"]);
    run_blocking(move || pick_file().as_deref().map(open_path).transpose()).await
}

#[tauri::command]
#[specta::specta]
pub async fn show_file(path: PathBuf) -> Result<()> {
    open::that_detached(&path).map_err(|error| format!("{}: no program could open it ({error})", path.display()).into())
}

/// `link` comes from a page, so only an HTTP or HTTPS URL is opened.
#[tauri::command]
#[specta::specta]
pub async fn open_link(link: String) -> Result<()> {
    Ok(open::that_detached(parse_http_url(&link)?.as_str())?)
}
