//! What a run is started with.

use std::{path::PathBuf, time::Duration};

use pilothouse_browser::{Browser, BrowserOptions};
use pilothouse_core::{Breakpoints, Rule, Task};
use pilothouse_decider::DeciderOptions;
use pilothouse_privacy::Redactor;
use serde::{Deserialize, Serialize};
use specta::Type;
use tokio::sync::{mpsc, oneshot};

use crate::{Schema, SiteModes};

#[derive(Clone)]
pub struct RunOptions {
    pub task: Task,
    /// Has the run's secrets.
    pub redactor: Redactor,
    pub decider: DeciderOptions,
    pub browser: BrowserOptions,
    /// A suite's browser. The run gets its own cookie jar in it, and leaves it running.
    pub shared_browser: Option<Browser>,
    pub allow_domains: Vec<String>,
    pub allow_origins: Vec<String>,
    /// When given, a decider may click only controls with these names.
    pub click_names: Vec<String>,
    pub sites: SiteModes,
    /// Sensitive actions may run without asking.
    pub authorize: bool,
    /// No write leaves the browser, except signing in and recognised queries.
    pub read_only: bool,
    pub rules: Vec<Rule>,
    /// The name of the MCP client that drives the run. `ValidatedRun::start_session` sets it.
    pub client: Option<String>,
    /// The decider finds another control for an exact step whose target is not found.
    pub heal: bool,
    pub budgets: Budgets,
    /// The shape of the result's `data`.
    pub schema: Option<Schema>,
    /// The parent of run directories. By default, it is in the user's data directory.
    pub runs_directory: Option<PathBuf>,
    /// The run directory. By default, a new one in `runs_directory`.
    pub output_directory: Option<PathBuf>,
    /// By default, `downloads` in the run directory.
    pub downloads_directory: Option<PathBuf>,
    /// Stores every frame, even while not recording.
    pub keep_frames: bool,
    /// Starts with the recording on.
    pub record: bool,
    /// A window shows the live frames.
    pub has_live_view: bool,
    pub interaction_mode: InteractionMode,
    /// Holds the first action.
    pub paused: bool,
    pub breakpoints: Breakpoints,
    /// Waits this long before each action.
    pub slow_ms: u32,
    /// Is asked for permission before every read and action.
    pub host: Option<mpsc::Sender<AccessRequest>>,
}

/// Whether a user can answer prompts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InteractionMode {
    /// Every prompt is denied without being shown.
    #[default]
    NonInteractive,
    /// A user can answer prompts, but has no live view.
    PromptOnly,
    /// A user can also take manual control.
    Window,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// Actions that a decider chose.
    pub max_steps: u32,
    pub max_model_calls: u32,
    pub max_dollars: f64,
    /// The whole run, less the time spent waiting for a user.
    pub timeout_ms: u32,
    /// How long a step or an assertion waits for its target.
    pub step_timeout_ms: u32,
    /// A prompt expires after this time.
    pub ask_timeout_ms: u32,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            max_steps: 50,
            max_model_calls: 100,
            max_dollars: 1.0,
            timeout_ms: 120_000,
            step_timeout_ms: 5_000,
            ask_timeout_ms: 300_000,
        }
    }
}

pub(crate) fn to_duration(ms: u32) -> Duration {
    Duration::from_millis(ms.into())
}

/// A request to the host. Access is denied unless the reply is `true` and arrives within the timeout.
#[derive(Debug)]
pub struct AccessRequest {
    pub kind: AccessKind,
    pub url: String,
    pub reply: oneshot::Sender<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    Read,
    Act,
}
