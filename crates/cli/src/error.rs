//! Errors and their exit codes. Only an error's own message is printed, so it must include its cause.

use std::fmt::Display;

use console::style;
use pilothouse_core::Status;

use crate::terminal::{print_stderr, sanitize_lines};

/// A subcommand's exit code, or the error that ended it.
pub type ExitResult = anyhow::Result<u8>;

/// An invalid flag or file, found before anything was started.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// An error with exit code 2.
pub fn usage_error(cause: impl Display) -> anyhow::Error {
    UsageError(cause.to_string()).into()
}

/// Prints `error` to stderr and returns its exit code.
pub fn report_error(error: anyhow::Error) -> u8 {
    print_stderr(format_args!("{} {}", style("error:").for_stderr().red().bold(), sanitize_lines(&error.to_string())));
    if error.is::<UsageError>() {
        2
    } else if error.is::<Interrupted>() {
        Status::Aborted.exit_code()
    } else {
        Status::Error.exit_code()
    }
}
