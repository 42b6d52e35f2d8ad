//! The error type of every command.

use std::fmt::Display;

use serde::Serialize;
use specta::Type;

/// A capitalized message that the interface shows to the user as it is.
#[derive(Debug, Serialize, Type)]
#[serde(transparent)]
pub struct CommandError(pub String);

impl<E: Display> From<E> for CommandError {
    fn from(error: E) -> Self {
        // The alternate format prints the cause of an `anyhow` error after its context.
        let message = format!("{error:#}");
        let mut chars = message.chars();
        Self(chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect())
    }
}

pub type Result<T> = std::result::Result<T, CommandError>;

/// Runs `job` on the blocking thread pool. Use it for disk, keychain and file dialog calls.
pub async fn run_blocking<T: Send + 'static>(job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(job).await?
}
