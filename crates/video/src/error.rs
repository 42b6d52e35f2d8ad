use std::{io, path::PathBuf};

use pilothouse_journal::JournalError;

#[derive(Debug, thiserror::Error)]
pub enum VideoError {
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error("this run has no frames; run it with --record or --frames")]
    NoFrames,
    #[error("invalid style: {0}")]
    Style(String),
    #[error("cannot write the video to {}: {cause}", .path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error("cannot decode a frame of the run: {0}")]
    FrameDecode(#[from] image::ImageError),
    #[error("rendering was cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, VideoError>;
