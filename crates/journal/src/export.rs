//! Exports a run as a task, a Playwright test or an HTML report.

mod html;
mod playwright;
mod replay;
mod row_text;
mod task;

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    RunDirectory,
    error::{JournalError, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    /// Exact steps that replay with no model.
    Task,
    Playwright,
    /// One self-contained report.
    Html,
}

impl FromStr for ExportFormat {
    type Err = JournalError;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "task" => Ok(Self::Task),
            "playwright" => Ok(Self::Playwright),
            "html" => Ok(Self::Html),
            _ => Err(JournalError::InvalidInput(format!("unknown format {name}: expected task, playwright or html"))),
        }
    }
}

/// Returns the contents of the exported file.
pub fn export_run(run: &RunDirectory, format: ExportFormat) -> Result<String> {
    match format {
        ExportFormat::Task => Ok(task::render_task(&replay::Replay::from_run(run)?)),
        ExportFormat::Playwright => {
            Ok(playwright::render_test(&replay::Replay::from_run(run)?, run.model().get_title()))
        }
        ExportFormat::Html => html::render_report(run),
    }
}
