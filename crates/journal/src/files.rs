//! The files of a run directory: their names, permissions, lock and append-only writes.

use std::{
    fs::{DirBuilder, File, OpenOptions, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::error::{JournalError, Result, WithPath};

pub(crate) const EVENTS_FILE: &str = "events.jsonl";
pub(crate) const FRAMES_FILE: &str = "frames.bin";
/// The video that the window writes into the directory of a run that it recorded.
pub const RECORDING_FILE: &str = "recording.mp4";
const LOCK_FILE: &str = "lock";

/// Creates `directory` and its parents, with mode 0700 on Unix.
pub(crate) fn create_private_directory(directory: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory).with_path(directory)
}

fn build_private_file_options() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub(crate) fn open_event_log(directory: &Path) -> Result<File> {
    let path = directory.join(EVENTS_FILE);
    match File::open(&path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Err(JournalError::NotARun(directory.to_owned()))
        }
        result => result.with_path(&path),
    }
}

/// Takes the run's exclusive write lock. The operating system releases it when the file closes or the process exits.
pub(crate) fn acquire_lock(directory: &Path) -> Result<File> {
    let path = directory.join(LOCK_FILE);
    let file = build_private_file_options().create(true).append(true).open(&path).with_path(&path)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(JournalError::Locked(directory.to_owned())),
        Err(TryLockError::Error(error)) => Err(error).with_path(&path),
    }
}

pub(crate) fn is_locked(directory: &Path) -> bool {
    File::open(directory.join(LOCK_FILE))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// A file that grows only by complete records.
#[derive(Debug)]
pub(crate) struct AppendOnlyFile {
    file: File,
    path: PathBuf,
    pub length: u64,
}

impl AppendOnlyFile {
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = build_private_file_options().create_new(true).append(true).open(&path).with_path(&path)?;
        Ok(Self { file, path, length: 0 })
    }

    /// Opens `path` for appending, and truncates it to `length` bytes to remove a partial record.
    pub fn resume(path: PathBuf, length: u64) -> Result<Self> {
        let file = File::options().append(true).open(&path).with_path(&path)?;
        file.set_len(length).with_path(&path)?;
        Ok(Self { file, path, length })
    }

    pub fn append(&mut self, record: &[u8]) -> Result<()> {
        if let Err(error) = self.file.write_all(record) {
            // A full disk leaves a partial record, which would make every later record unreadable.
            self.file.set_len(self.length).with_path(&self.path)?;
            return Err(error).with_path(&self.path);
        }
        self.length += record.len() as u64;
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_all().with_path(&self.path)
    }
}
