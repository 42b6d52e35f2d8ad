use std::{ops::Deref, path::Path};

use crate::{EventReader, FrameReader, error::Result};

/// A run on disk: its frames, and its [`EventReader`], to which it dereferences.
#[derive(Clone, Debug)]
pub struct RunDirectory {
    events: EventReader,
    frames: FrameReader,
}

impl RunDirectory {
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { events: EventReader::open(directory.as_ref())?, frames: FrameReader::open(directory.as_ref())? })
    }

    /// Indexes the events and frames that were appended since the last call.
    pub fn refresh(&mut self) -> Result<()> {
        self.events.refresh()?;
        self.frames.refresh()
    }

    pub fn frames(&self) -> &FrameReader {
        &self.frames
    }

    /// Returns the JPEG that is displayed at `ms`, or `None` if the run has no frames.
    pub fn read_frame_at(&self, ms: u32) -> Result<Option<Vec<u8>>> {
        self.frames.find_frame(ms).map(|frame| self.frames.read_jpeg(frame)).transpose()
    }

    /// Returns the time at which the run finished, or else the latest time at which it was live.
    pub fn get_end_ms(&self) -> u32 {
        let model = self.model();
        model.finished_ms().unwrap_or_else(|| self.frames.heartbeat_ms().max(model.last_event_ms()))
    }
}

impl Deref for RunDirectory {
    type Target = EventReader;

    fn deref(&self) -> &EventReader {
        &self.events
    }
}
