//! Reading the files that a user passes to a run.

use std::{fs::File, io::Read, path::Path};

use pilothouse_core::{Assertion, FilePaths, MAX_TASK_FILE_BYTES, Task, TaskError, parse_yaml};

#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct InputError {
    path: String,
    cause: String,
}

/// Reads a task file. Relative paths in it are resolved against its directory.
pub fn read_task(path: &Path) -> Result<Task, InputError> {
    Ok(resolve_file_paths(read_input(path, Task::parse)?, path))
}

/// Reads a list of assertions. An empty list is an error, because the run would pass without checking anything.
pub fn read_assertions(path: &Path) -> Result<Vec<Assertion>, InputError> {
    read_input(path, |text| match parse_yaml::<Vec<Assertion>>(text)? {
        assertions if assertions.is_empty() => {
            Err(TaskError::new("the file has no assertions; list at least one, such as `- textContains: Saved`"))
        }
        assertions => {
            let task = Task { assertions, ..Task::default() };
            task.validate().map(|()| task.assertions)
        }
    })
}

/// Resolves the paths in `task` against the directory of `path`, its file.
pub fn resolve_file_paths(mut task: Task, path: &Path) -> Task {
    let directory = path.parent().unwrap_or(path);
    let uploads = task.steps.iter_mut().flat_map(|step| &mut step.file).flat_map(FilePaths::as_mut_slice);
    for file in uploads.chain(&mut task.browser.certificate) {
        *file = directory.join(&file).display().to_string();
    }
    task
}

/// Passes the text of the file to `parse`. Any error includes `path`.
pub fn read_input<T, E: ToString>(path: &Path, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T, InputError> {
    let to_error = |cause: String| InputError { path: path.display().to_string(), cause };
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_TASK_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| to_error(error.to_string()))? > MAX_TASK_FILE_BYTES {
        return Err(to_error(format!("the file is larger than {} MiB", MAX_TASK_FILE_BYTES >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => parse(&text).map_err(|error| to_error(error.to_string())),
        _ => Err(to_error("it is not UTF-8 text; save it as UTF-8".to_owned())),
    }
}
