//! Commands for the approvals view.

use std::path::PathBuf;

use parking_lot::Mutex;
use pilothouse_journal::{self as journal, ApprovalList};
use tauri::{AppHandle, Manager};

use crate::{
    error::{Result, run_blocking},
    files,
};

/// The approvals as of the last `load_approvals`, so that a search does not read every run again.
#[derive(Default)]
pub struct ApprovalCache(Mutex<ApprovalList>);

#[tauri::command]
#[specta::specta]
pub async fn load_approvals(app: AppHandle) -> Result<()> {
    let list = run_blocking(|| Ok(journal::list_approvals(&journal::get_default_runs_directory())?)).await?;
    *app.state::<ApprovalCache>().0.lock() = list;
    Ok(())
}

#[tauri::command]
#[specta::specta]
pub async fn search_approvals(app: AppHandle, search: String) -> ApprovalList {
    app.state::<ApprovalCache>().0.lock().filter_approvals(&search)
}

/// Saves the approvals that match `search` as CSV. Returns the path, or `None` if the user cancelled.
#[tauri::command]
#[specta::specta]
pub async fn export_approvals(app: AppHandle, search: String) -> Result<Option<PathBuf>> {
    let list = search_approvals(app.clone(), search).await;
    // Without a byte order mark, Excel does not read the file as UTF-8.
    let text = format!("\u{feff}{}", journal::format_approvals_csv(&list.approvals));
    run_blocking(move || files::save_as(&app, "approvals.csv", &text)).await
}
