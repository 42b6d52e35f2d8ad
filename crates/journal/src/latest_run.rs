//! Tracks each task's latest run, so that the next run can warn of an action whose outcome is unknown.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pilothouse_core::Task;
use sha2::{Digest, Sha256};

use crate::{
    EventReader,
    error::{Result, WithPath},
    files::{create_private_directory, is_locked},
};

/// Has one file for each task, which contains the path of the task's latest run.
const LATEST_DIRECTORY: &str = ".latest";

/// Records `run_directory`, which can be outside `runs_directory`, as the latest run of `task`.
pub fn set_latest_run(runs_directory: &Path, task: &Task, run_directory: &Path) -> Result<()> {
    create_private_directory(&runs_directory.join(LATEST_DIRECTORY))?;
    let pointer_path = get_pointer_path(runs_directory, task);
    fs::write(&pointer_path, run_directory.to_string_lossy().as_bytes()).with_path(&pointer_path)
}

/// Returns a warning if the latest run of `task` has ended with a sensitive action whose outcome is unknown.
pub fn get_unconfirmed_action_warning(runs_directory: &Path, task: &Task) -> Option<String> {
    let run_directory = fs::read_to_string(get_pointer_path(runs_directory, task)).ok()?;
    let reader = EventReader::open(run_directory.as_ref()).ok().filter(|reader| !is_locked(reader.directory()))?;
    let caption = &reader.model().find_unconfirmed_action()?.caption;
    Some(format!(
        "The last time this task ran, an approved action was sent and its outcome is unknown: {caption}. \
         Check whether it happened before you allow it again. That run is in {run_directory}."
    ))
}

fn get_pointer_path(runs_directory: &Path, task: &Task) -> PathBuf {
    let digest = Sha256::digest(serde_json::to_vec(task).expect("a task is serializable"));
    runs_directory.join(LATEST_DIRECTORY).join(hex::encode(&digest[..16]))
}
