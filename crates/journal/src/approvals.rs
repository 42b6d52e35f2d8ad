//! The approvals of all runs: what a user was asked, and what a flag, a task or a rule decided without a prompt.

mod csv_export;
mod fold;
#[cfg(test)]
mod tests;

use std::{cmp::Reverse, path::Path};

use pilothouse_core::Timestamp;
use serde::Serialize;
use specta::Type;

pub use self::csv_export::format_approvals_csv;
pub(crate) use self::fold::collect_approvals;
use crate::{error::Result, history::map_runs};

const COLUMN_NAMES: [&str; 14] = [
    "time",
    "outcome",
    "by",
    "client",
    "site",
    "action",
    "object",
    "request",
    "changes",
    "amount",
    "result",
    "run_title",
    "run",
    "step",
];

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Approval {
    /// When it was decided, or when the prompt opened if it has no answer.
    pub time: Timestamp,
    pub outcome: ApprovalOutcome,
    /// An account, `--authorize`, `confirm: true`, or `rule: ` and the rule. `None` if nobody decided.
    pub by: Option<String>,
    /// The name of the MCP client that drove the run.
    pub client: Option<String>,
    /// The host of the request, or else of the page.
    pub site: String,
    /// The caption of the action. For a request without a known action, its method and path.
    pub action: String,
    /// The record or the page that was acted on.
    pub object: Option<String>,
    /// The request that was held, allowed or blocked.
    pub request: Option<String>,
    /// The changed fields, each with its old and new value.
    pub changes: Vec<String>,
    pub amount: Option<String>,
    /// What followed: the writes with their statuses, an error, or why a request was blocked.
    pub result: Option<String>,
    pub run_title: String,
    /// The run directory.
    pub run: String,
    pub step: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalOutcome {
    /// By a user.
    Approved,
    /// By a flag, the task or a rule.
    Allowed,
    Denied,
    Expired,
    /// The page changed while the prompt was open.
    Invalidated,
    /// The prompt is open, or the run was killed during it.
    Unanswered,
    /// The gate aborted a request without a prompt.
    Blocked,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct ApprovalList {
    /// Newest first.
    pub approvals: Vec<Approval>,
    /// An error message for each run that cannot be read, and whose approvals are therefore missing.
    pub errors: Vec<String>,
}

impl ApprovalOutcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Allowed => "allowed",
            Self::Denied => "denied",
            Self::Expired => "expired",
            Self::Invalidated => "invalidated",
            Self::Unanswered => "unanswered",
            Self::Blocked => "blocked",
        }
    }
}

impl Approval {
    /// The text of each of `COLUMN_NAMES`.
    fn list_cells(&self) -> [String; COLUMN_NAMES.len()] {
        let get_text = |text: &Option<String>| text.clone().unwrap_or_default();
        [
            self.time.to_string(),
            self.outcome.as_str().to_owned(),
            get_text(&self.by),
            get_text(&self.client),
            self.site.clone(),
            self.action.clone(),
            get_text(&self.object),
            get_text(&self.request),
            self.changes.join("; "),
            get_text(&self.amount),
            get_text(&self.result),
            self.run_title.clone(),
            self.run.clone(),
            self.step.to_string(),
        ]
    }

    /// The lowercase text that a search reads. It omits the path of the runs directory, which every approval shares.
    fn build_search_text(&self) -> String {
        let [cells @ .., _run, _step] = self.list_cells();
        let run_name = Path::new(&self.run).file_name().unwrap_or_default();
        format!("{} {}", cells.join(" "), run_name.display()).to_lowercase()
    }
}

impl ApprovalList {
    /// Returns the approvals that contain every word of `search`, ignoring case.
    pub fn filter_approvals(&self, search: &str) -> Self {
        let search = search.to_lowercase();
        let is_match = |approval: &&Approval| {
            let text = approval.build_search_text();
            search.split_whitespace().all(|word| text.contains(word))
        };
        Self { approvals: self.approvals.iter().filter(is_match).cloned().collect(), errors: self.errors.clone() }
    }
}

pub fn list_approvals(runs_directory: &Path) -> Result<ApprovalList> {
    let mut list = ApprovalList::default();
    for (directory, approvals) in map_runs(runs_directory, collect_approvals)? {
        match approvals {
            // Reversed, so that the stable sort puts the later of two simultaneous approvals first.
            Ok(approvals) => list.approvals.extend(approvals.into_iter().rev()),
            Err(error) => list.errors.push(format!("{}: {error}", directory.display())),
        }
    }
    list.approvals.sort_by_key(|approval| Reverse(approval.time.0));
    list.errors.sort();
    Ok(list)
}
