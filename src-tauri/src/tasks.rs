//! Commands that parse, validate and save the task in the editor.

use std::{convert::Infallible, fs, path::PathBuf};

use anyhow::Context;
use pilothouse_agent::read_input;
use pilothouse_core::Task;
use serde::de::IgnoredAny;
use tauri::AppHandle;

use crate::{
    error::{Result, run_blocking},
    files::show_save_dialog,
};

#[tauri::command]
#[specta::specta]
pub async fn parse_task(text: String) -> Result<Task> {
    Ok(Task::parse(&text)?)
}

#[tauri::command]
#[specta::specta]
pub async fn format_task(task: Task) -> String {
    task.to_yaml()
}

#[tauri::command]
#[specta::specta]
pub async fn validate_task(task: Task) -> Result<()> {
    Ok(task.validate()?)
}

/// Returns `task` with its file paths made absolute. `path` is the task's own file.
#[tauri::command]
#[specta::specta]
pub async fn resolve_file_paths(task: Task, path: PathBuf) -> Task {
    pilothouse_agent::resolve_file_paths(task, &path)
}

/// Shows a save dialog. Returns `None` if the user cancelled.
#[tauri::command]
#[specta::specta]
pub async fn choose_task_file(app: AppHandle) -> Result<Option<PathBuf>> {
    run_blocking(move || Ok(show_save_dialog(&app, "task.yaml"))).await
}

/// Writes `text`, which must parse to `task`, and returns the text written.
///
/// Fails if `expected_text` is given and the file exists with other contents.
#[tauri::command]
#[specta::specta]
pub async fn save_task(path: PathBuf, task: Task, mut text: String, expected_text: Option<String>) -> Result<String> {
    task.validate()?;
    if Task::parse(&text)? != task {
        return Err(format!(
            "{}: this change cannot be applied to its text. Make it in the YAML editor.",
            path.display()
        )
        .into());
    }
    if path.extension().is_some_and(|extension| extension == "json")
        && serde_json::from_str::<IgnoredAny>(&text).is_err()
    {
        text = serde_json::to_string_pretty(&task)? + "\n";
    }
    run_blocking(move || {
        let current_text = read_input(&path, |text| Ok::<_, Infallible>(text.to_owned())).ok();
        if expected_text.zip(current_text).is_some_and(|(expected, current)| expected != current) {
            return Err(format!(
                "{}: it has changed since it was opened. Open it again, or use Save as.",
                path.display()
            )
            .into());
        }
        fs::write(&path, &text).with_context(|| path.display().to_string())?;
        Ok(text)
    })
    .await
}
