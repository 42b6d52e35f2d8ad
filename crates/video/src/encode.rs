//! Encodes painted frames as an MP4 or a GIF.

mod gif;
mod h264;
mod mp4;

use std::{fs::File, io, path::Path};

use tiny_skia::Pixmap;

/// An image and its duration.
pub(crate) struct VideoFrame {
    pub pixmap: Pixmap,
    /// One tick is `1 / fps` seconds.
    pub tick_count: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct VideoFormat {
    pub width: u16,
    pub height: u16,
    pub fps: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Container {
    Mp4,
    Gif,
}

impl Container {
    pub fn from_path(path: &Path) -> io::Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("mp4") => Ok(Self::Mp4),
            Some("gif") => Ok(Self::Gif),
            _ => Err(io::Error::other("the file name must end in .mp4 or .gif")),
        }
    }

    pub fn write(
        self,
        frames: impl Iterator<Item = VideoFrame>,
        format: VideoFormat,
        file: &mut File,
        temporary_directory: &Path,
    ) -> io::Result<()> {
        match self {
            Self::Mp4 => mp4::write(frames, format, file, temporary_directory),
            Self::Gif => gif::write(frames, format, file).map_err(io::Error::other),
        }
    }
}
