//! A suite's statistics per task.

use console::{Alignment, measure_text_width, pad_str};
use itertools::Itertools;
use serde::Serialize;

use super::SuiteRun;
use crate::terminal::{format_elapsed, sanitize_line};

#[derive(Serialize)]
pub(super) struct Row<'a> {
    task: &'a str,
    runs: usize,
    passed: usize,
    success_rate: f64,
    median_ms: u32,
    p95_ms: u32,
    model_calls: u32,
    /// Null if any run's cost is unknown.
    dollars: Option<f64>,
}

/// Returns one row per task and the total row. `runs` must be sorted by task.
pub(super) fn build_rows<'a>(runs: &[SuiteRun<'a>]) -> (Vec<Row<'a>>, Row<'a>) {
    let tasks = runs.chunk_by(|a, b| a.task == b.task).map(|task_runs| build_row(task_runs[0].task, task_runs));
    (tasks.collect(), build_row("all", runs))
}

fn build_row<'a>(task: &'a str, runs: &[SuiteRun]) -> Row<'a> {
    let metrics = || runs.iter().map(|run| &run.result.metrics);
    let mut durations_ms: Vec<u32> = metrics().map(|metrics| metrics.total_ms).collect();
    durations_ms.sort_unstable();
    let passed = runs.iter().filter(|run| run.is_passed()).count();
    Row {
        task,
        runs: runs.len(),
        passed,
        success_rate: passed as f64 / runs.len().max(1) as f64,
        median_ms: get_percentile(&durations_ms, 50),
        p95_ms: get_percentile(&durations_ms, 95),
        model_calls: metrics().map(|metrics| metrics.model_calls).sum(),
        dollars: metrics().try_fold(0.0, |sum, metrics| Some(sum + metrics.dollars?)),
    }
}

/// Uses the nearest-rank method, so the result is always a measured value.
fn get_percentile(sorted: &[u32], percent: usize) -> u32 {
    sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(0)
}

pub(super) fn format_table(tasks: &[Row], total: &Row) -> String {
    let format_cells = |row: &Row| {
        [
            sanitize_line(row.task),
            format!("{}/{}", row.passed, row.runs),
            // Rounded down, so that 100% means no failure.
            format!("{}%", row.passed * 100 / row.runs.max(1)),
            format_elapsed(row.median_ms),
            format_elapsed(row.p95_ms),
            row.model_calls.to_string(),
            pilothouse_journal::format_cost(row.dollars),
        ]
    };
    let header = ["task", "passed", "rate", "median", "p95", "calls", "cost"].map(str::to_owned);
    let lines: Vec<_> = [header].into_iter().chain(tasks.iter().chain([total]).map(format_cells)).collect();
    let width = lines.iter().map(|[task, ..]| measure_text_width(task)).max().unwrap_or(0);
    let format_line = |[task, cells @ ..]: &[String; 7]| {
        let name = pad_str(task, width, Alignment::Left, None).into_owned();
        cells.iter().fold(name, |line, cell| format!("{line} {cell:>9}"))
    };
    lines.iter().map(format_line).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn computes_percentile_by_nearest_rank() {
        let durations_ms: Vec<u32> = (1..=40).collect();
        assert_eq!([get_percentile(&durations_ms, 50), get_percentile(&durations_ms, 95)], [20, 38]);
        assert_eq!([get_percentile(&[7], 95), get_percentile(&[], 50)], [7, 0]);
    }
}
