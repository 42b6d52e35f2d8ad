//! Closing the window. The interface confirms first, because it tracks unsaved changes.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tauri::{AppHandle, Manager, State, async_runtime::spawn};
use tokio::time::timeout;

use crate::{events::AppEvent, live_runs::LiveRuns};

const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(60);

/// Set until the interface responds to the last `CloseRequested` event.
#[derive(Default)]
pub struct CloseRequestPending(AtomicBool);

/// Asks the interface to close. If the previous request is still pending, the interface has hung, so this quits.
#[tauri::command]
#[specta::specta]
pub fn request_close(app: AppHandle) {
    if app.state::<CloseRequestPending>().0.swap(true, Ordering::Relaxed) {
        spawn(quit(app));
    } else {
        AppEvent::CloseRequested.publish(&app);
    }
}

#[tauri::command]
#[specta::specta]
pub fn acknowledge_close(pending: State<CloseRequestPending>) {
    pending.0.store(false, Ordering::Relaxed);
}

/// Stops every run, waits up to `SHUTDOWN_TIMEOUT` for journals and videos to be written, and exits.
#[tauri::command]
#[specta::specta]
pub async fn quit(app: AppHandle) {
    timeout(SHUTDOWN_TIMEOUT, app.state::<LiveRuns>().stop_all()).await.ok();
    app.exit(0);
}
