//! Lists, names and deletes the runs in a runs directory.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU32, Ordering},
    thread,
};

use pilothouse_core::Status;
use serde::Serialize;
use specta::Type;

use crate::{
    Approval, EventReader, JournalError,
    approvals::collect_approvals,
    error::{Result, WithPath},
    files::{FRAMES_FILE, acquire_lock, is_locked, open_event_log},
    format_denials,
};

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct RunSummary {
    pub dir: String,
    pub title: String,
    pub url: Option<String>,
    /// An RFC 3339 time.
    pub started: String,
    pub decider: String,
    /// The name of the MCP client that drove the run.
    pub client: Option<String>,
    pub is_read_only: bool,
    /// `None` while the run is live, and if it was killed.
    pub status: Option<Status>,
    pub live: bool,
    pub message: String,
    pub steps: u32,
    pub duration_ms: u32,
    pub kilobytes: u32,
    pub has_frames: bool,
    pub approvals: Vec<Approval>,
    /// What was denied and what ran instead, one text for each denial.
    pub denials: Vec<String>,
    /// The caption of an approved action whose delivery is unknown.
    pub unknown_outcome: Option<String>,
}

pub fn get_default_runs_directory() -> PathBuf {
    dirs::data_dir().unwrap_or_default().join("pilothouse").join("runs")
}

/// Returns a unique path in `runs_directory`. The names sort by time.
pub fn generate_run_path(runs_directory: &Path) -> PathBuf {
    static NEXT_RUN_NUMBER: AtomicU32 = AtomicU32::new(1);
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    runs_directory.join(format!("{time}-{}-{}", std::process::id(), NEXT_RUN_NUMBER.fetch_add(1, Ordering::Relaxed)))
}

/// Returns the runs in `runs_directory`, newest first. It skips entries that cannot be read as a run.
pub fn list_runs(runs_directory: &Path) -> Result<Vec<RunSummary>> {
    let mut summaries: Vec<_> =
        map_runs(runs_directory, build_summary)?.into_iter().filter_map(|(_, run)| run.ok()).collect();
    summaries
        .sort_by_cached_key(|run| std::cmp::Reverse((run.started.parse::<jiff::Timestamp>().ok(), run.dir.clone())));
    Ok(summaries)
}

/// Opens the runs in `runs_directory` in parallel, and returns each one's directory with the result of `summarize`.
pub(crate) fn map_runs<T: Send>(
    runs_directory: &Path,
    summarize: fn(&EventReader) -> T,
) -> Result<Vec<(PathBuf, Result<T>)>> {
    let directories: Vec<PathBuf> = match fs::read_dir(runs_directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_path(runs_directory)?.flatten().map(|entry| entry.path()).collect(),
    };
    let read_runs = |directories: &[PathBuf]| -> Vec<_> {
        let read_run = |directory: &PathBuf| match EventReader::open(directory) {
            Err(JournalError::NotARun(_)) => None,
            reader => Some((directory.clone(), reader.map(|reader| summarize(&reader)))),
        };
        directories.iter().filter_map(read_run).collect()
    };
    let thread_count = thread::available_parallelism().map_or(1, usize::from);
    Ok(thread::scope(|scope| {
        let chunks = directories.chunks(directories.len().div_ceil(thread_count).max(1));
        let threads: Vec<_> = chunks.map(|chunk| scope.spawn(move || read_runs(chunk))).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("reading a run does not panic")).collect()
    }))
}

fn build_summary(reader: &EventReader) -> RunSummary {
    let (directory, model) = (reader.directory(), reader.model());
    let live = is_locked(directory);
    RunSummary {
        dir: directory.display().to_string(),
        title: model.get_title().to_owned(),
        url: model.task().and_then(|task| task.url.clone()),
        started: model.start().map_or_default(|start| start.time.to_string()),
        decider: model.start().map_or_default(|start| start.decider.clone()),
        client: model.get_client().cloned(),
        is_read_only: model.start().is_some_and(|start| start.is_read_only),
        status: model.result().map(|result| result.status),
        live,
        message: model.result().map_or_default(|result| result.message.clone()),
        steps: reader.get_last_step(),
        duration_ms: model.last_event_ms(),
        kilobytes: get_disk_usage(directory).div_ceil(1000).try_into().unwrap_or(u32::MAX),
        has_frames: directory.join(FRAMES_FILE).exists(),
        approvals: collect_approvals(reader),
        denials: model.result().map_or_default(|result| format_denials(result, "")),
        unknown_outcome: model.find_unconfirmed_action().filter(|_| !live).map(|action| action.caption.clone()),
    }
}

/// Deletes the run in `directory`. Fails if the run is live, or if `directory` contains no run.
pub fn delete_run(directory: &Path) -> Result<()> {
    open_event_log(directory)?;
    drop(acquire_lock(directory)?);
    fs::remove_dir_all(directory).with_path(directory)
}

fn get_disk_usage(directory: &Path) -> u64 {
    let get_entry_size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => get_disk_usage(&entry.path()),
        metadata => metadata.map_or(0, |metadata| metadata.len()),
    };
    fs::read_dir(directory).into_iter().flatten().flatten().map(get_entry_size).sum()
}
