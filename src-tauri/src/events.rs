//! Events from the shell to the interface. They share one Tauri event name, so that they arrive in order.

use serde::Serialize;
use specta::Type;
use tauri::AppHandle;
use tauri_specta::Event as _;

use crate::run_update::RunUpdate;

#[derive(Clone, Serialize, Type, tauri_specta::Event)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum AppEvent {
    /// `client` is the name of the CLI or MCP client that controls the run, or `None` if the window started it.
    RunStarted {
        run_id: String,
        client: Option<String>,
    },
    RunUpdated {
        run_id: String,
        update: Box<RunUpdate>,
    },
    RunEnded {
        run_id: String,
    },
    RenderProgress {
        run_id: String,
        progress: f64,
    },
    /// `path` and `error` are both `None` if the render was cancelled.
    RenderFinished {
        run_id: String,
        path: Option<String>,
        error: Option<String>,
    },
    CloseRequested,
}

impl AppEvent {
    /// Ignores errors, which occur only after the window has closed.
    pub fn publish(&self, app: &AppHandle) {
        self.emit(app).ok();
    }
}
