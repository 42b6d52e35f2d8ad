//! `FrameRecorder` runs the screencast, and sends its frames to the live view and to the run directory.

use std::sync::Arc;

use parking_lot::Mutex;
use pilothouse_browser::{FrameRateMode, PageReader};
use pilothouse_core::Frame;
use pilothouse_journal::FrameWriter;
use pilothouse_privacy::MaskedFrame;
use tokio::sync::watch;

use crate::RunOptions;

pub(crate) struct FrameRecorder {
    has_live_view: bool,
    live_frame: watch::Sender<Option<Frame>>,
    state: Mutex<RecorderState>,
}

struct RecorderState {
    /// `None` after `close`, since a controller can outlive the run.
    writer: Option<FrameWriter>,
    latest_frame: Option<MaskedFrame>,
    stores_all_frames: bool,
    is_recording: bool,
}

impl FrameRecorder {
    pub fn new(writer: Option<FrameWriter>, options: &RunOptions) -> Arc<Self> {
        let (stores_all_frames, is_recording) = (options.keep_frames, options.record);
        let state = Mutex::new(RecorderState { writer, latest_frame: None, stores_all_frames, is_recording });
        Arc::new(Self { has_live_view: options.has_live_view, live_frame: watch::Sender::new(None), state })
    }

    pub fn subscribe(&self) -> watch::Receiver<Option<Frame>> {
        self.live_frame.subscribe()
    }

    pub fn is_storing(&self) -> bool {
        let state = self.state.lock();
        state.stores_all_frames || state.is_recording
    }

    /// Whether frames are shown or stored.
    pub fn is_capturing(&self) -> bool {
        self.has_live_view || self.is_storing()
    }

    pub async fn start_capture(self: &Arc<Self>, page: &dyn PageReader) {
        let mode = match (self.state.lock().is_recording, self.has_live_view) {
            (true, _) => FrameRateMode::Video,
            (false, true) => FrameRateMode::Live,
            (false, false) => FrameRateMode::Archive,
        };
        let recorder = self.clone();
        page.start_screencast(mode, Box::new(move |frame| recorder.publish_frame(frame, recorder.is_storing()))).await;
    }

    /// Stores every frame from now on. If `page` is `None`, capture starts when the page opens.
    pub async fn store_all_frames(self: &Arc<Self>, page: Option<&dyn PageReader>) {
        let was_capturing = self.is_capturing();
        self.state.lock().stores_all_frames = true;
        if let Some(page) = page.filter(|_| !was_capturing) {
            self.start_capture(page).await;
        }
    }

    /// Returns whether `is_recording` differs from the previous value.
    pub async fn set_recording(self: &Arc<Self>, page: &dyn PageReader, is_recording: bool) -> bool {
        let has_changed = std::mem::replace(&mut self.state.lock().is_recording, is_recording) != is_recording;
        match (has_changed, self.is_capturing()) {
            (true, true) => self.start_capture(page).await,
            (true, false) => page.stop_screencast().await,
            (false, _) => {}
        }
        has_changed
    }

    /// Stores a screenshot. A static page sends no screencast frames, and a short run can end before the first one.
    pub async fn save_screenshot(&self, page: &dyn PageReader) {
        if !page.has_dialog()
            && let Ok(frame) = page.screenshot().await
        {
            self.publish_frame(frame, true);
        }
    }

    /// Stores the latest frame, which needs no round trip. Returns `false` if there is none.
    pub fn save_latest_frame(&self) -> bool {
        let frame = self.state.lock().latest_frame.clone();
        frame.filter(|_| self.is_capturing()).map(|frame| self.publish_frame(frame, true)).is_some()
    }

    /// Stops storing frames. Returns the cause if any frame could not be written.
    pub fn close(&self) -> Option<String> {
        self.state.lock().writer.take()?.failure()
    }

    fn publish_frame(&self, frame: MaskedFrame, should_store: bool) {
        let mut state = self.state.lock();
        if should_store && let Some(writer) = &state.writer {
            writer.push(&frame);
        }
        self.live_frame.send_replace(Some(Frame::clone(&frame)));
        state.latest_frame = Some(frame);
    }
}
