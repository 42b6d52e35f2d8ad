//! Appends frames to `frames.bin`, and throttles them once the file is large.

use std::{
    fmt::Display,
    path::PathBuf,
    sync::{Arc, Weak},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use pilothouse_core::{Frame, TextBox};
use pilothouse_privacy::MaskedFrame;

use crate::{
    error::Result,
    files::AppendOnlyFile,
    frame_format::{RecordKind, encode_record},
};

/// The maximum by which the video of a killed run is shorter than the run.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(200);
/// Every frame is written until the file has this size.
const FULL_RATE_BYTES: u64 = 512 << 20;
/// Beyond `FULL_RATE_BYTES`, the minimum interval between frames doubles each time the file grows by this size.
const DOUBLING_BYTES: u64 = 64 << 20;
const INITIAL_INTERVAL_MS: u32 = 100;
const MAX_DOUBLING_COUNT: u64 = 10;

/// Appends each frame with one write. Frames are throttled only after the file reaches `FULL_RATE_BYTES`.
#[derive(Clone, Debug)]
pub struct FrameWriter(Arc<Mutex<WriterState>>);

#[derive(Debug)]
struct WriterState {
    path: PathBuf,
    file: Option<FrameFile>,
    /// The latest frame's `at_ms`, and the instant at which it was pushed.
    latest_arrival: (u32, Instant),
    /// The latest frame, until the minimum interval after `last_written_ms` has passed.
    pending_frame: Option<MaskedFrame>,
    last_written_ms: u32,
    drop_reason: Option<String>,
}

impl FrameWriter {
    pub(crate) fn new(path: PathBuf) -> Self {
        let state = WriterState {
            path,
            file: None,
            latest_arrival: (0, Instant::now()),
            pending_frame: None,
            last_written_ms: 0,
            drop_reason: None,
        };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Drops `frame` if it cannot be written, since recording must not fail a run. See [`Self::get_drop_reason`].
    pub fn push(&self, frame: &MaskedFrame) {
        let state = &mut *self.0.lock();
        if state.file.is_none() {
            match FrameFile::create(state.path.clone()) {
                Ok(file) => state.file = Some(file),
                Err(error) => return state.record_drop(error),
            }
            let weak_state = Arc::downgrade(&self.0);
            thread::spawn(move || run_heartbeat(&weak_state));
        }
        state.latest_arrival = (frame.at_ms, Instant::now());
        if state.pending_frame.replace(frame.clone()).is_some() {
            state.record_drop(format_args!(
                "the frame rate was reduced after frames.bin reached {} MB",
                FULL_RATE_BYTES >> 20
            ));
        }
        state.write_pending_if_due(frame.at_ms);
    }

    /// Returns why the first dropped frame was dropped.
    pub fn get_drop_reason(&self) -> Option<String> {
        self.0.lock().drop_reason.clone()
    }

    /// Writes the pending frame regardless of the minimum interval.
    pub(crate) fn flush_pending(&self) {
        self.0.lock().write_pending();
    }
}

impl WriterState {
    fn write_pending_if_due(&mut self, now_ms: u32) {
        let excess_bytes = self.file.as_ref().and_then(|frames| frames.file.length.checked_sub(FULL_RATE_BYTES));
        let interval_ms = excess_bytes
            .map_or(0, |excess_bytes| INITIAL_INTERVAL_MS << (excess_bytes / DOUBLING_BYTES).min(MAX_DOUBLING_COUNT));
        if now_ms.saturating_sub(self.last_written_ms) >= interval_ms {
            self.write_pending();
        }
    }

    fn write_pending(&mut self) {
        let Some((file, frame)) = self.file.as_mut().zip(self.pending_frame.take()) else { return };
        self.last_written_ms = frame.at_ms;
        if let Err(error) = file.write_frame(&frame, true) {
            self.record_drop(error);
        }
    }

    fn record_drop(&mut self, cause: impl Display) {
        self.drop_reason.get_or_insert_with(|| cause.to_string());
    }
}

/// Writes heartbeat records until the writer is dropped. A static page sends no frames to give the run's duration.
fn run_heartbeat(weak_state: &Weak<Mutex<WriterState>>) {
    loop {
        thread::sleep(HEARTBEAT_INTERVAL);
        let Some(state) = weak_state.upgrade() else { return };
        let state = &mut *state.lock();
        let (at_ms, arrival_time) = state.latest_arrival;
        let now_ms = at_ms.saturating_add(arrival_time.elapsed().as_millis() as u32);
        state.write_pending_if_due(now_ms);
        if let Some(file) = &mut state.file {
            // The next heartbeat supersedes a failed one.
            file.write_heartbeat(now_ms).ok();
        }
    }
}

#[derive(Debug)]
pub(crate) struct FrameFile {
    pub file: AppendOnlyFile,
    /// The latest `TextBoxes` records, as many as the last frame had.
    texts: Vec<Arc<[TextBox]>>,
    text_count: Option<usize>,
}

impl FrameFile {
    pub fn create(path: PathBuf) -> Result<Self> {
        Ok(Self { file: AppendOnlyFile::create(path)?, texts: Vec::new(), text_count: None })
    }

    /// `is_text_complete` is false only for the frames of an older run, which have one text record at most.
    pub fn write_frame(&mut self, frame: &Frame, is_text_complete: bool) -> Result<()> {
        // If a write fails, the next frame writes all of its records.
        let written_texts = std::mem::take(&mut self.texts);
        let is_written = |count: &usize| {
            let written = &written_texts[written_texts.len() - count..];
            written.iter().zip(&frame.texts).all(|(a, b)| Arc::ptr_eq(a, b))
        };
        let written_count = (0..=written_texts.len().min(frame.texts.len())).rfind(is_written).unwrap_or(0);
        for texts in &frame.texts[written_count..] {
            let json = serde_json::to_vec(texts).expect("text boxes are serializable");
            self.file.append(&encode_record(RecordKind::TextBoxes, frame.at_ms, 0, &json))?;
        }
        self.texts.clone_from(&frame.texts);
        if is_text_complete && self.text_count != Some(frame.texts.len()) {
            let count = (frame.texts.len() as u32).to_le_bytes();
            self.file.append(&encode_record(RecordKind::TextCount, frame.at_ms, 0, &count))?;
            self.text_count = Some(frame.texts.len());
        } else if !is_text_complete && frame.texts.is_empty() {
            self.file.append(&encode_record(RecordKind::TextBoxes, frame.at_ms, 0, &[]))?;
        }
        let kind = if frame.is_substitute { RecordKind::SubstituteImage } else { RecordKind::Image };
        self.file.append(&encode_record(kind, frame.at_ms, frame.viewport_width, &frame.jpeg))
    }

    pub fn write_heartbeat(&mut self, at_ms: u32) -> Result<()> {
        self.file.append(&encode_record(RecordKind::Heartbeat, at_ms, 0, &[]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FrameReader, files::FRAMES_FILE};

    #[test]
    fn writes_each_text_record_once_and_reads_back_every_state_of_a_frame() {
        let directory = tempfile::tempdir().unwrap();
        let build_state = |text: &str| -> Arc<[TextBox]> {
            [TextBox { text: text.into(), rect: Default::default(), path: String::new() }].into()
        };
        let states = ["a", "b", "c", "d"].map(build_state);
        let ranges = [0..1, 0..2, 0..3, 2..3, 2..3, 0..0, 3..4];
        let mut file = FrameFile::create(directory.path().join(FRAMES_FILE)).unwrap();
        for range in ranges.clone() {
            file.write_frame(&Frame { texts: states[range].to_vec(), ..Frame::new([0], 1, 0) }, true).unwrap();
        }
        let reader = FrameReader::open(directory.path()).unwrap();
        assert_eq!(reader.records().len(), ranges.len());
        for (record, range) in reader.records().iter().zip(ranges) {
            assert!(record.get_text_indexes().eq(range.clone()));
            assert!(range.into_iter().all(|index| *reader.read_text_record(index).unwrap() == *states[index]));
        }
    }

    #[test]
    fn throttles_large_file_but_flushes_latest_frame() {
        let directory = tempfile::tempdir().unwrap();
        let writer = FrameWriter::new(directory.path().join(FRAMES_FILE));
        #[expect(clippy::disallowed_methods, reason = "the frames show no secret")]
        let redactor = pilothouse_privacy::Redactor::load(&[], None).unwrap();
        let push = |at_ms| writer.push(&redactor.mask_frame(Frame::new([0], 1, at_ms), &[]).unwrap());
        [0, 10].into_iter().for_each(push);
        assert_eq!(writer.get_drop_reason(), None);
        writer.0.lock().file.as_mut().unwrap().file.length = FULL_RATE_BYTES + MAX_DOUBLING_COUNT * DOUBLING_BYTES;
        [20, 30, 200_000, 200_010, 200_020].into_iter().for_each(push);
        writer.flush_pending();
        let written_times: Vec<u32> =
            FrameReader::open(directory.path()).unwrap().records().iter().map(|frame| frame.at_ms).collect();
        assert_eq!(written_times, [0, 10, 200_000, 200_020]);
        assert!(writer.get_drop_reason().unwrap().contains("frame rate was reduced"));
    }
}
