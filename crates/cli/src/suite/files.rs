//! Collects a suite's task files.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Result;
use itertools::Itertools;
use pilothouse_agent::read_task;
use pilothouse_core::Task;
use walkdir::{DirEntry, WalkDir};

use crate::error::usage_error;

pub struct TaskEntry {
    /// The file's path.
    pub name: String,
    /// The prefix of its run directories' names, which is unique across all shards.
    pub directory_prefix: String,
    pub task: Task,
}

#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) = numbers
            .filter(|(index, count)| (1..=*count).contains(index))
            .ok_or("expected i/n with i from 1 to n, such as 2/4")?;
        Ok(Self { index, count })
    }
}

/// Reads the tasks of `shard`. They are sorted by path, so that every machine computes the same shards.
pub fn collect_tasks(paths: &[PathBuf], shard: Option<Shard>) -> Result<Vec<TaskEntry>> {
    let mut files = BTreeSet::new();
    for path in paths {
        let found = if path.is_dir() { find_task_files(path).map_err(usage_error)? } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(usage_error(format!("{}: the directory contains no task file", path.display())));
        }
        files.extend(found);
    }
    let Shard { index, count } = shard.unwrap_or(Shard { index: 1, count: 1 });
    let read_entry = |(file, number): (&PathBuf, usize)| {
        let directory_prefix = format!("{number:03}-{}", file.file_stem().unwrap_or_default().to_string_lossy());
        Ok(TaskEntry {
            name: file.display().to_string(),
            directory_prefix,
            task: read_task(file).map_err(usage_error)?,
        })
    };
    files.iter().zip(1..).skip(index - 1).step_by(count).map(read_entry).collect()
}

/// Skips hidden entries, symbolic links to directories, and run directories.
fn find_task_files(directory: &Path) -> std::result::Result<Vec<PathBuf>, walkdir::Error> {
    let is_skipped = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".") || entry.path().join("events.jsonl").exists()
    };
    let is_task_file = |entry: &DirEntry| {
        let extension = entry.path().extension().unwrap_or_default();
        !entry.file_type().is_dir() && ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    let entries = WalkDir::new(directory).into_iter().filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry));
    entries.filter_ok(is_task_file).map_ok(DirEntry::into_path).collect()
}
