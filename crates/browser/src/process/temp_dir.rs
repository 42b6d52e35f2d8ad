//! A private temporary directory for one browser's profile, downloads and log.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::TempDir;

const PREFIX: &str = "pilothouse-browser-";
const LOCK_FILE_NAME: &str = "in-use";
/// Chromium creates a Unix socket about 50 bytes below its `TMPDIR`, and a socket's path holds 107 bytes.
const MAX_SOCKET_DIRECTORY_BYTES: usize = 55;

pub struct BrowserTempDir {
    directory: TempDir,
    _lock: File,
}

impl BrowserTempDir {
    pub fn new() -> io::Result<Self> {
        Self::create_in(std::env::temp_dir())
    }

    /// Creates a directory for the browser's own temporary files, if the path of this one is too long for its socket.
    pub fn create_socket_directory(&self) -> io::Result<Option<Self>> {
        let is_too_long = cfg!(target_os = "linux") && self.path().as_os_str().len() > MAX_SOCKET_DIRECTORY_BYTES;
        is_too_long.then(|| Self::create_in("/tmp".into())).transpose()
    }

    fn create_in(parent: PathBuf) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let directory = builder.prefix(PREFIX).tempdir_in(&parent)?;
        let lock = File::create(directory.path().join(LOCK_FILE_NAME))?;
        lock.lock()?;
        std::thread::spawn(move || remove_stale_directories(&parent));
        Ok(Self { directory, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Disables cleanup, for a browser that outlives this process.
    pub fn keep(mut self) {
        let _ = fs::remove_file(self.path().join(LOCK_FILE_NAME));
        self.directory.disable_cleanup(true);
    }
}

/// Removes the directories of killed processes, whose profiles contain cookies.
fn remove_stale_directories(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if !entry.file_name().to_string_lossy().starts_with(PREFIX) {
            continue;
        }
        let Ok(lock) = File::open(entry.path().join(LOCK_FILE_NAME)) else { continue };
        let age =
            lock.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|modified| modified.elapsed().ok());
        // A directory that was just created may not be locked yet.
        if age > Some(Duration::from_secs(5)) && lock.try_lock().is_ok() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
