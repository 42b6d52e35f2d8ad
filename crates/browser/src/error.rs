//! Errors of the browser or its connection. An action that a page rejects returns an `ActionError` instead.

use std::path::PathBuf;

use pilothouse_core::{ActionError, Reason, VisitText};

pub type Result<T, E = BrowserError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    #[error(
        "No Chromium, Chrome or Edge was found. Install one (on Debian: apt install chromium), or name it in the `browser` setting or PILOTHOUSE_BROWSER."
    )]
    NotFound,
    #[error("There is no browser at {}. Correct the `browser` setting or PILOTHOUSE_BROWSER, or clear it to use the one on PATH.", .0.display())]
    NotFoundAt(PathBuf),
    #[error("The browser did not start: {0}")]
    Launch(String),
    #[error("Cannot connect to the browser at {origin}: {cause}")]
    Connect { origin: String, cause: String },
    #[error("{0}")]
    NoSuchTab(String),
    #[error("The browser closed, or the connection to it was lost.")]
    Lost,
    #[error("The tab was closed.")]
    TabClosed,
    #[error("The tab crashed.")]
    Crashed,
    #[error("The page stopped responding.")]
    Unresponsive,
    #[error("The page did not finish loading: it kept navigating, or its server did not answer.")]
    LoadTimeout,
    #[error("The tab shows {0}, which is outside the run's scope.")]
    OutOfScope(String),
    #[error("A dialog is open, and must be accepted or dismissed first.")]
    DialogOpen,
    #[error("The page was replaced while it was being read.")]
    DocumentDetached,
    #[error("The page could not be read: {0}")]
    Script(String),
    #[error("The mask `{0}` is not a valid CSS selector of elements.")]
    InvalidSelector(String),
    #[error("The CDP command {method} failed: {message}")]
    Protocol { method: String, message: String },
    #[error("Cannot use {}: {cause}", .path.display())]
    File { path: PathBuf, cause: String },
}

impl BrowserError {
    pub fn reason(&self) -> Reason {
        match self {
            Self::NotFound | Self::NotFoundAt(_) => Reason::BrowserNotFound,
            Self::Launch(_)
            | Self::Connect { .. }
            | Self::NoSuchTab(_)
            | Self::Lost
            | Self::TabClosed
            | Self::Protocol { .. } => Reason::BrowserLost,
            Self::Crashed => Reason::PageCrashed,
            Self::Unresponsive | Self::Script(_) => Reason::PageUnresponsive,
            Self::LoadTimeout | Self::DocumentDetached => Reason::NavigationFailed,
            Self::OutOfScope(_) => Reason::DomainBlocked,
            Self::DialogOpen => Reason::DialogOpen,
            Self::InvalidSelector(_) => Reason::TargetNotFound,
            Self::File { .. } => Reason::DiskError,
        }
    }

    pub(crate) fn from_file(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}

impl VisitText for BrowserError {
    fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String)) {
        match self {
            Self::Launch(text)
            | Self::Connect { cause: text, .. }
            | Self::NoSuchTab(text)
            | Self::OutOfScope(text)
            | Self::Script(text)
            | Self::InvalidSelector(text)
            | Self::Protocol { message: text, .. } => visitor(text),
            Self::File { path, cause } => {
                let mut path_text = path.display().to_string();
                visitor(&mut path_text);
                *path = path_text.into();
                visitor(cause);
            }
            Self::NotFound
            | Self::NotFoundAt(_)
            | Self::Lost
            | Self::TabClosed
            | Self::Crashed
            | Self::Unresponsive
            | Self::LoadTimeout
            | Self::DialogOpen
            | Self::DocumentDetached => {}
        }
    }
}

/// Why an action did not complete.
#[derive(Debug)]
pub(crate) enum ActionFailure {
    Rejected(ActionError),
    Failed(BrowserError),
}

impl From<BrowserError> for ActionFailure {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::DocumentDetached => {
                reject(Reason::TargetChanged, "The page changed before the action could run.")
            }
            error => Self::Failed(error),
        }
    }
}

pub(crate) fn reject(reason: Reason, message: impl Into<String>) -> ActionFailure {
    ActionFailure::Rejected(ActionError { reason, message: message.into() })
}
