//! Reads the frames of a live or finished run.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use pilothouse_core::TextBox;

use crate::{
    error::{Result, WithPath},
    files::FRAMES_FILE,
    frame_format::{self, HEADER_LENGTH, RecordKind},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct ByteRange {
    offset: u64,
    length: u32,
}

/// A frame's metadata and its position in `frames.bin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameRecord {
    pub at_ms: u32,
    /// The image is an earlier one, repeated because the masks' positions were not known.
    pub is_substitute: bool,
    /// In CSS pixels, the unit of text boxes and points.
    pub viewport_width: u32,
    jpeg: ByteRange,
    /// The start and end of its range in `FrameReader::text_records`.
    text_range: (usize, usize),
    /// The run recorded all painted text. An older one recorded only the text that a model may read.
    pub(crate) is_text_complete: bool,
}

impl FrameRecord {
    pub(crate) fn has_text_boxes(&self) -> bool {
        !self.get_text_indexes().is_empty()
    }

    /// Identifies the states of the page that the image can show, for `FrameReader::read_text_record`.
    pub(crate) fn get_text_indexes(&self) -> Range<usize> {
        self.text_range.0..self.text_range.1
    }
}

/// An index of a run's frames, oldest first. It is empty for a run without frames.
#[derive(Clone, Debug)]
pub struct FrameReader {
    path: PathBuf,
    records: Vec<FrameRecord>,
    text_records: Vec<ByteRange>,
    /// From the latest `RecordKind::TextCount`.
    text_count: Option<usize>,
    scanned_length: u64,
    heartbeat_ms: u32,
}

impl FrameReader {
    pub fn open(directory: &Path) -> Result<Self> {
        let mut reader = Self {
            path: directory.join(FRAMES_FILE),
            records: Vec::new(),
            text_records: Vec::new(),
            text_count: None,
            scanned_length: 0,
            heartbeat_ms: 0,
        };
        reader.refresh()?;
        Ok(reader)
    }

    /// Indexes the frames that were appended since the last call.
    pub fn refresh(&mut self) -> Result<()> {
        match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result.and_then(|file| self.scan_records(file)).with_path(&self.path),
        }
    }

    /// Stops at the first incomplete record, which is being written or was truncated by a crash.
    fn scan_records(&mut self, mut file: File) -> io::Result<()> {
        let file_length = file.metadata()?.len();
        let mut bytes = [0; HEADER_LENGTH];
        while self.scanned_length + HEADER_LENGTH as u64 <= file_length {
            file.seek(SeekFrom::Start(self.scanned_length))?;
            file.read_exact(&mut bytes)?;
            let Some(header) = frame_format::decode_header(&bytes) else { break };
            let range = ByteRange { offset: self.scanned_length + HEADER_LENGTH as u64, length: header.length };
            let end = range.offset + u64::from(range.length);
            if end > file_length {
                break;
            }
            match header.kind {
                RecordKind::Image | RecordKind::SubstituteImage => self.records.push(FrameRecord {
                    // Timestamps can decrease across tabs, so the order of the records takes precedence.
                    at_ms: header.at_ms.max(self.records.last().map_or(0, |frame| frame.at_ms)),
                    is_substitute: header.kind == RecordKind::SubstituteImage,
                    viewport_width: header.viewport_width,
                    jpeg: range,
                    text_range: self.get_current_text_range(),
                    is_text_complete: self.text_count.is_some(),
                }),
                RecordKind::TextBoxes => self.text_records.push(range),
                RecordKind::TextCount if range.length == 4 => {
                    let mut count = [0; 4];
                    file.read_exact(&mut count)?;
                    self.text_count = Some(u32::from_le_bytes(count) as usize);
                }
                RecordKind::TextCount => break,
                RecordKind::Heartbeat => {}
            }
            self.heartbeat_ms = self.heartbeat_ms.max(header.at_ms);
            self.scanned_length = end;
        }
        Ok(())
    }

    fn get_current_text_range(&self) -> (usize, usize) {
        let end = self.text_records.len();
        let start = end.checked_sub(self.text_count.unwrap_or(1));
        let is_known = |start: &usize| self.text_records[*start..].iter().all(|range| range.length > 0);
        (start.filter(is_known).unwrap_or(end), end)
    }

    pub fn records(&self) -> &[FrameRecord] {
        &self.records
    }

    /// The latest time at which the recorder is known to have been running.
    pub(crate) fn heartbeat_ms(&self) -> u32 {
        self.heartbeat_ms
    }

    /// Returns the index in [`Self::records`] of the frame that is displayed at `ms`, or 0 before the first frame.
    pub fn find_index(&self, ms: u32) -> Option<usize> {
        (!self.records.is_empty()).then(|| self.records.partition_point(|frame| frame.at_ms <= ms).saturating_sub(1))
    }

    pub fn find_frame(&self, ms: u32) -> Option<&FrameRecord> {
        self.find_index(ms).map(|index| &self.records[index])
    }

    /// Like [`Self::find_frame`], but never returns a frame after `ms`: a stopped run may have only its last frame.
    pub(crate) fn find_frame_captured_by(&self, ms: u32) -> Option<&FrameRecord> {
        self.find_frame(ms).filter(|frame| frame.at_ms <= ms)
    }

    pub fn read_jpeg(&self, frame: &FrameRecord) -> Result<Vec<u8>> {
        self.read_range(frame.jpeg).with_path(&self.path)
    }

    /// Returns the latest text that `frame` can show, or `None` if its text was not recorded.
    pub fn read_text_boxes(&self, frame: &FrameRecord) -> Result<Option<Vec<TextBox>>> {
        frame.get_text_indexes().next_back().map(|index| self.read_text_record(index)).transpose()
    }

    pub(crate) fn read_text_record(&self, index: usize) -> Result<Vec<TextBox>> {
        let bytes = self.read_range(self.text_records[index]);
        bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).with_path(&self.path)
    }

    fn read_range(&self, range: ByteRange) -> io::Result<Vec<u8>> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(range.offset))?;
        let mut bytes = vec![0; range.length as usize];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
