//! Runs many tasks, or one task repeatedly. The runs share a browser process but no state.

mod files;
mod junit;
mod summary;

use std::{fs::File, io::Write, path::PathBuf, time::Instant};

use anyhow::Result;
use clap::value_parser;
use futures_util::{StreamExt, future, stream};
use indicatif::{ProgressBar, ProgressStyle};
use pilothouse_agent::{RunOptions, build_empty_result};
use pilothouse_browser::Browser;
use pilothouse_core::{RunResult, Status};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use self::files::{Shard, TaskEntry};
use crate::{
    error::{ExitResult, usage_error},
    progress::format_result,
    run::{OutputFlags, RunConfig},
    runner::execute_run,
    signals,
    terminal::{format_elapsed, print_json, print_stderr, print_stdout, sanitize_line},
};

const MAX_RUN_COUNT: usize = 100_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Suites")]
pub struct SuiteFlags {
    /// How many tasks run at once [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=64))]
    jobs: Option<u16>,
    /// How many times each task runs [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    repeat: Option<u32>,
    /// Run the i-th of n shares of the tasks
    #[arg(long, value_name = "i/n")]
    shard: Option<Shard>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl SuiteFlags {
    pub fn requires_suite(&self) -> bool {
        self.repeat.is_some() || self.shard.is_some() || self.junit.is_some()
    }
}

/// One run of one task.
#[derive(Serialize)]
struct SuiteRun<'a> {
    task: &'a str,
    /// The repetition number, from 1.
    round: u32,
    #[serde(flatten)]
    result: RunResult,
}

impl SuiteRun<'_> {
    fn is_passed(&self) -> bool {
        self.result.status.exit_code() == 0
    }
}

struct Suite<'a> {
    run_config: RunConfig,
    output: &'a OutputFlags,
    browser: Mutex<Option<Browser>>,
    stop_token: CancellationToken,
}

pub async fn execute(paths: &[PathBuf], run_config: RunConfig, flags: &SuiteFlags, output: &OutputFlags) -> ExitResult {
    let browser = &run_config.resolved.browser;
    if output.record.is_some() || browser.attach || browser.keep_open || browser.profile.is_some() {
        return Err(usage_error("--record, --attach, --keep-open and --profile are for one run, not a suite"));
    }
    let entries = files::collect_tasks(paths, flags.shard)?;
    let round_count = if output.dry_run { 1 } else { flags.repeat.unwrap_or(1) };
    let run_count = entries.len() * round_count as usize;
    if run_count > MAX_RUN_COUNT {
        return Err(usage_error(format!("the suite has {run_count} runs, and the limit is {MAX_RUN_COUNT}")));
    }
    let schedule = (1..=round_count).flat_map(|round| entries.iter().map(move |entry| (entry, round)));
    let suite = Suite { run_config, output, browser: Mutex::default(), stop_token: signals::cancel_on_interrupt()? };
    for entry in &entries {
        let validated = suite.build_options(entry, 1).and_then(|options| options.validate().map_err(usage_error));
        validated.map_err(|error| usage_error(format!("{}: {error}", entry.name)))?;
    }
    let create_file =
        |path: &PathBuf| File::create(path).map_err(|error| usage_error(format!("{}: {error}", path.display())));
    let report = flags.junit.as_ref().map(create_file).transpose()?;

    let started = Instant::now();
    let progress_bar =
        ProgressBar::new(run_count as u64).with_style(ProgressStyle::with_template("{bar:40} {pos}/{len} {eta} left")?);
    let mut runs: Vec<SuiteRun> = stream::iter(schedule)
        .take_while(|_| future::ready(!suite.stop_token.is_cancelled()))
        .map(|(entry, round)| suite.run_entry(entry, round))
        .buffer_unordered(flags.jobs.unwrap_or(1).into())
        .inspect(|run| print_run_result(run, &progress_bar))
        .collect()
        .await;
    progress_bar.finish_and_clear();
    if let Some(browser) = suite.browser.lock().await.take() {
        browser.close().await;
    }

    runs.sort_by_key(|run| (run.task, run.round));
    if let Some(mut report) = report {
        report.write_all(junit::build_report(&runs, started.elapsed()).to_string()?.as_bytes())?;
    }
    let first_failure = runs.iter().find(|run| !run.is_passed()).or(runs.first()).map(|run| run.result.status);
    let status =
        if suite.stop_token.is_cancelled() { Status::Aborted } else { first_failure.unwrap_or(Status::Complete) };
    let (tasks, total) = summary::build_rows(&runs);
    if output.json {
        print_json(&json!({ "status": status, "total": total, "tasks": tasks, "runs": runs }))?;
    } else {
        print_stdout(summary::format_table(&tasks, &total))?;
    }
    Ok(status.exit_code())
}

fn print_run_result(run: &SuiteRun, progress_bar: &ProgressBar) {
    let (task, elapsed) = (run.task, format_elapsed(run.result.metrics.total_ms));
    let line = match run.is_passed() {
        true => format!("ok    {task} ({elapsed})"),
        false => format!("FAIL  {task} ({elapsed}) {}", format_result(&run.result)),
    };
    progress_bar.suspend(|| print_stderr(sanitize_line(&line)));
    progress_bar.inc(1);
}

impl Suite<'_> {
    fn build_options(&self, entry: &TaskEntry, round: u32) -> Result<RunOptions> {
        let options = self.run_config.build_options(entry.task.clone())?;
        let get_subdirectory = |directory: &PathBuf| directory.join(format!("{}-{round}", entry.directory_prefix));
        Ok(RunOptions {
            output_directory: self.output.out.as_ref().map(get_subdirectory),
            downloads_directory: options.downloads_directory.as_ref().map(get_subdirectory),
            ..options
        })
    }

    /// Converts an error into this run's result, so that the other runs continue.
    async fn run_entry<'a>(&self, entry: &'a TaskEntry, round: u32) -> SuiteRun<'a> {
        let result = self
            .try_run(entry, round)
            .await
            .unwrap_or_else(|error| build_empty_result(Status::Error, None, error.to_string()));
        SuiteRun { task: &entry.name, round, result }
    }

    async fn try_run(&self, entry: &TaskEntry, round: u32) -> Result<RunResult> {
        let mut options = self.build_options(entry, round)?;
        if self.output.dry_run {
            return Ok(options.validate()?.dry_run());
        }
        // Certificate trust applies to the whole browser, so a task with a certificate launches its own.
        if self.run_config.grid.is_none() && entry.task.browser.certificate.is_none() {
            options.shared_browser = Some(self.get_shared_browser().await?);
        }
        execute_run(options, self.run_config.grid.as_ref(), self.output.inspect, &self.stop_token, |_, _| {}).await
    }

    async fn get_shared_browser(&self) -> Result<Browser> {
        let mut shared = self.browser.lock().await;
        match shared.take() {
            Some(browser) if browser.is_alive() => return Ok(shared.insert(browser).clone()),
            Some(dead) => dead.close().await,
            None => {}
        }
        Ok(shared.insert(Browser::start(&self.run_config.resolved.browser).await?).clone())
    }
}
