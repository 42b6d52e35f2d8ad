use std::{
    io,
    path::{Path, PathBuf},
};

use crate::chain::FORMAT_VERSION;

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("{} already contains a run; a run is never overwritten", .0.display())]
    AlreadyExists(PathBuf),
    #[error("{} is not a run directory: it has no events.jsonl", .0.display())]
    NotARun(PathBuf),
    #[error("the run in {} is in progress: another writer has its lock", .0.display())]
    Locked(PathBuf),
    #[error("this run is in format {0}, which needs a newer Pilothouse; this version reads up to {FORMAT_VERSION}")]
    UnsupportedFormat(u32),
    #[error("line {line} of events.jsonl is invalid: {cause}")]
    InvalidLine { line: usize, cause: String },
    #[error("{}: {source}", .path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{0}")]
    InvalidInput(String),
}

pub type Result<T, E = JournalError> = std::result::Result<T, E>;

/// Adds the path of a file to its IO error.
pub(crate) trait WithPath<T> {
    fn with_path(self, path: &Path) -> Result<T>;
}

impl<T> WithPath<T> for io::Result<T> {
    fn with_path(self, path: &Path) -> Result<T> {
        self.map_err(|source| JournalError::Io { path: path.to_owned(), source })
    }
}
