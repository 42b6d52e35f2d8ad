//! Runs tasks: commands in, events out. It knows nothing of windows or terminals.
//!
//! The drivers (`task`, `goal`, `session`, `page_observer`) are functions over the components of a `RunContext`.

mod assertions;
mod blockers;
mod context;
mod controller;
mod decision_service;
mod denials;
mod error;
mod events;
mod exact_step;
mod frame_recorder;
mod gate;
mod goal;
mod input_files;
mod options;
mod page_access;
mod page_observer;
mod passwords;
mod prompter;
mod repair;
mod result;
mod run_control;
mod session;
mod settings;
mod setup;
mod task;
#[cfg(test)]
mod tests;
mod usage;

pub use controller::RunController;
pub use decision_service::{build_models, replay_decision};
pub use error::RunError;
pub use input_files::{InputError, read_input, read_task, resolve_file_paths};
pub use options::{AccessKind, AccessRequest, Budgets, InteractionMode, RunOptions};
pub use page_observer::{ObservedPage, PageObserver};
pub use pilothouse_extraction::Schema;
pub use pilothouse_policy::{SiteMode, SiteModes};
pub use result::build_empty_result;
pub use session::{Session, StepOutcome};
pub use settings::{SavedSecret, Settings, SettingsError, parse_rules};
pub use setup::{Run, RunHandle, SetupError, ValidatedRun};
