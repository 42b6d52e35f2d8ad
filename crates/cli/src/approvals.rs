//! `pilothouse approvals`.

use std::path::PathBuf;

use console::{Alignment, measure_text_width, pad_str};
use itertools::Itertools;
use jiff::tz::TimeZone;
use pilothouse_core::truncate;
use pilothouse_journal::{Approval, format_approvals_csv, get_default_runs_directory, list_approvals};

use crate::{
    error::{ExitResult, usage_error},
    progress::print_warning,
    terminal::{print_json, print_stderr, print_stdout, sanitize_line},
};

const HEADER: [&str; 7] = ["time", "outcome", "by", "client", "site", "amount", "action"];
/// In characters. The last column has no limit.
const MAX_CELL_LENGTH: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// List only the approvals that contain all of these words
    #[arg(value_name = "SEARCH")]
    search: Vec<String>,
    /// Print a JSON array
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV with a header row
    #[arg(long)]
    csv: bool,
    /// The directory that contains the runs [default: the one in the data directory]
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
}

pub fn execute(args: &Args) -> ExitResult {
    if let Some(directory) = args.runs.as_ref().filter(|directory| !directory.is_dir()) {
        return Err(usage_error(format!("--runs: {} is not a directory", directory.display())));
    }
    let runs_directory = args.runs.clone().unwrap_or_else(get_default_runs_directory);
    let list = list_approvals(&runs_directory)?.filter_approvals(&args.search.join(" "));
    list.errors.iter().for_each(|error| print_warning(&format!("skipped the run {error}")));
    if args.json {
        print_json(&list.approvals)?;
    } else if args.csv {
        print_stdout(format_approvals_csv(&list.approvals).trim_end())?;
    } else if list.approvals.is_empty() {
        print_stderr(if args.search.is_empty() { "No run has an approval." } else { "No approval matches." });
    } else {
        print_stdout(format_table(&list.approvals))?;
    }
    Ok(0)
}

fn format_table(approvals: &[Approval]) -> String {
    let time_zone = TimeZone::system();
    let rows = approvals.iter().map(|approval| format_cells(approval, &time_zone));
    let rows: Vec<_> = [HEADER.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; HEADER.len()] =
        std::array::from_fn(|column| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0));
    let format_row = |[cells @ .., action]: &[String; HEADER.len()]| {
        let mut padded = cells.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        format!("{}  {action}", padded.join("  "))
    };
    rows.iter().map(format_row).join("\n")
}

fn format_cells(approval: &Approval, time_zone: &TimeZone) -> [String; HEADER.len()] {
    let format_cell = |text: Option<&str>| truncate(text.unwrap_or("-"), MAX_CELL_LENGTH);
    // A rule is too long for its column, so it follows the action.
    let rule = approval.by.as_ref().filter(|by| by.starts_with("rule: "));
    let Approval { action, object, request, changes, result, .. } = approval;
    let details = [action].into_iter().chain(object).chain(request).chain(changes).chain(result).chain(rule);
    [
        approval.time.0.to_zoned_datetime(time_zone.clone()).strftime("%F %T").to_string(),
        approval.outcome.as_str().to_owned(),
        format_cell(rule.map(|_| "a rule").or(approval.by.as_deref())),
        format_cell(approval.client.as_deref()),
        format_cell(Some(&approval.site)),
        format_cell(approval.amount.as_deref()),
        details.dedup().join(" · "),
    ]
    .map(|cell| sanitize_line(&cell))
}
