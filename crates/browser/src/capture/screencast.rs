//! `Screencast` streams masked frames of the active tab from its own task, so that it does not delay a step.

use std::{sync::Arc, time::Duration};

use chromiumoxide_cdp::cdp::browser_protocol::page::{
    ScreencastFrameAckParams, StartScreencastFormat, StartScreencastParams, StopScreencastParams,
};
use pilothouse_privacy::MaskedFrame;
use tokio::{
    sync::mpsc,
    task::{JoinHandle, JoinSet},
    time::{Instant, timeout},
};

use super::{
    Capture, JPEG_QUALITY,
    fence_schedule::FenceSchedule,
    frame_rate::{AckQueue, FrameRateMode},
    paint_history::Staleness,
    resolution::{AdaptiveResolution, has_most_text_moved},
};
use crate::{cdp::events::ScreencastFrame, page::Page};

/// A static page sends no more frames, so a new one is requested this long after one that could not be used.
pub const REFRESH_DELAY: Duration = Duration::from_millis(60);
const REFRESH_RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// Shorter than a command's timeout, which would mark the tab as unresponsive.
const FENCE_TIMEOUT: Duration = Duration::from_secs(9);
/// Masks are briefly unknown during every navigation. A substitute frame is sent only if that lasts longer than this.
const SUBSTITUTE_DELAY: Duration = Duration::from_millis(300);

pub struct Screencast {
    sender: mpsc::UnboundedSender<ScreencastMessage>,
    task: JoinHandle<()>,
}

pub enum ScreencastMessage {
    Frame {
        session: String,
        frame: ScreencastFrame,
    },
    /// Requests a new frame.
    Refresh,
    /// An action changed the page. That does not count as motion for `AdaptiveResolution`.
    ActionEffect,
}

impl Screencast {
    pub fn start(capture: Arc<Capture>, mode: FrameRateMode, on_frame: Box<dyn Fn(MaskedFrame) + Send + Sync>) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, task: tokio::spawn(stream_frames(capture, receiver, mode, on_frame)) }
    }

    pub fn send(&self, message: ScreencastMessage) {
        let _ = self.sender.send(message);
    }

    pub async fn stop(self, page: &Page) {
        self.task.abort();
        let _ = self.task.await;
        if let Ok(session) = page.get_active_session() {
            page.post(&session, &StopScreencastParams::default());
        }
    }
}

/// Converts the browser's timestamps to monotonic run time, assuming that the fastest delivery so far had no latency.
struct FrameClock {
    offset_ms: f64,
    last_ms: u32,
}

impl FrameClock {
    fn convert_timestamp(&mut self, capture_time: f64, elapsed_ms: u32) -> u32 {
        self.offset_ms = self.offset_ms.min(f64::from(elapsed_ms) - capture_time);
        self.last_ms = self.last_ms.max((capture_time + self.offset_ms) as u32);
        self.last_ms
    }
}

/// Sends frames to `on_frame`, and a substitute if they are withheld for longer than `SUBSTITUTE_DELAY`.
struct FramePublisher {
    on_frame: Box<dyn Fn(MaskedFrame) + Send + Sync>,
    clock: FrameClock,
    is_withholding: bool,
    substitute_time: Option<Instant>,
}

impl FramePublisher {
    fn publish_frame(&mut self, page: &Page, frame: MaskedFrame) {
        (self.is_withholding, self.substitute_time) = (false, None);
        self.clock.last_ms = self.clock.last_ms.max(frame.at_ms);
        (self.on_frame)(frame);
        // Wakes `Capture::wait_for_current_frame`.
        page.update_state(|_| ());
    }

    fn start_withholding(&mut self) {
        if !std::mem::replace(&mut self.is_withholding, true) {
            self.substitute_time = Some(Instant::now() + SUBSTITUTE_DELAY);
        }
    }

    fn publish_substitute(&mut self, capture: &Capture) {
        self.substitute_time = None;
        capture.get_substitute_frame(self.clock.last_ms).into_iter().for_each(&self.on_frame);
    }
}

async fn stream_frames(
    capture: Arc<Capture>,
    mut receiver: mpsc::UnboundedReceiver<ScreencastMessage>,
    mode: FrameRateMode,
    on_frame: Box<dyn Fn(MaskedFrame) + Send + Sync>,
) {
    let page = &capture.page;
    let (mut acks, mut resolution) = (AckQueue::new(mode), AdaptiveResolution::default());
    let (mut width_limit, mut last_texts) = (None, Arc::default());
    let clock = FrameClock { offset_ms: f64::INFINITY, last_ms: 0 };
    let mut publisher = FramePublisher { on_frame, clock, is_withholding: false, substitute_time: None };
    let (mut session, mut world_id) = (String::new(), String::new());
    // At most one fence, in its own task so that frames keep flowing.
    let (mut fences, mut schedule) = (JoinSet::new(), FenceSchedule::new(Instant::now()));
    let is_fence_image_usable = !capture.is_resized_by_screenshot();
    // Set while the latest frame is older than the last fence, or was withheld although no fence is needed.
    let mut refresh_time = None;
    let mut messages = Vec::new();
    loop {
        let new_document =
            page.wait_until(|state| state.get_world(&state.active_tab_id).filter(|top| top.unique_id != world_id));
        let (ack_time, motion_end) = (acks.get_next_ack_time(), resolution.get_motion_end());
        tokio::select! {
            top = new_document => {
                resolution = AdaptiveResolution::default();
                if top.session != session {
                    width_limit = None;
                    restart_screencast(page, &std::mem::replace(&mut session, top.session), &session, None);
                    acks.clear_acks();
                }
                world_id = top.unique_id;
                publisher.start_withholding();
                (fences, schedule) = (JoinSet::new(), FenceSchedule::new(Instant::now()));
                continue;
            }
            () = sleep_until(schedule.get_due_time()), if fences.is_empty() => {
                let capture = capture.clone();
                fences.spawn(async move { timeout(FENCE_TIMEOUT, capture.take_fence(is_fence_image_usable)).await });
            }
            Some(result) = fences.join_next() => {
                let frame = result.ok().and_then(|result| result.ok()?.ok()?);
                let staleness = capture.mask_scanner.lock().await.get_staleness();
                schedule.record_fence(frame.is_some(), staleness, Instant::now());
                refresh_time = (frame.is_some() || staleness != Staleness::Masks).then(Instant::now);
                if let Some(frame) = frame.filter(|_| is_fence_image_usable && publisher.is_withholding)
                    && let Ok(frame) = capture.apply_masks(frame, capture.get_elapsed_ms()).await
                {
                    publisher.publish_frame(page, frame);
                }
                if !publisher.is_withholding {
                    refresh_time = refresh_time.map(|time| time + REFRESH_DELAY);
                }
            }
            () = sleep_until(refresh_time), if receiver.is_empty() => {
                refresh_time = Some(Instant::now() + REFRESH_RETRY_INTERVAL);
                messages.push(ScreencastMessage::Refresh);
            }
            () = tokio::time::sleep(REFRESH_DELAY), if acks.is_backlogged => messages.push(ScreencastMessage::Refresh),
            () = sleep_until(publisher.substitute_time) => publisher.publish_substitute(&capture),
            () = sleep_until(ack_time) => {}
            () = sleep_until(motion_end), if receiver.is_empty() => resolution = AdaptiveResolution::default(),
            _ = receiver.recv_many(&mut messages, 16) => {}
        }
        let (mut latest_frame, mut should_refresh) = (None, false);
        for message in messages.drain(..) {
            match message {
                ScreencastMessage::Frame { session: frame_session, .. } if frame_session != session => {}
                ScreencastMessage::Frame { frame, .. } => acks.push_ack(latest_frame.insert(frame).session_id),
                ScreencastMessage::Refresh => should_refresh = true,
                ScreencastMessage::ActionEffect => resolution = AdaptiveResolution::default(),
            }
        }
        while let Some(ack_id) = acks.pop_due_ack(Instant::now()) {
            page.post(&session, &ScreencastFrameAckParams::new(ack_id));
        }
        if let Some(frame) = latest_frame {
            let capture_time = frame.metadata.timestamp * 1000.0;
            let at_ms = publisher.clock.convert_timestamp(capture_time, capture.get_elapsed_ms());
            let frame = match capture.find_masks(frame.data, capture_time).await {
                Some(frame) => capture.apply_masks(frame, at_ms).await.ok(),
                None => None,
            };
            let (staleness, is_before_fence) = {
                let scanner = capture.mask_scanner.lock().await;
                (scanner.get_staleness(), capture_time < scanner.history.get_last_fence_time())
            };
            schedule.record_staleness(staleness, Instant::now());
            let needs_refresh = staleness != Staleness::Masks && (is_before_fence || frame.is_none());
            refresh_time = needs_refresh.then(|| Instant::now() + REFRESH_DELAY);
            tracing::debug!(is_withheld = frame.is_none(), is_before_fence, "screencast frame");
            match frame {
                Some(frame) => {
                    let texts = frame.texts.last().cloned().unwrap_or_default();
                    if mode == FrameRateMode::Live && has_most_text_moved(&last_texts, &texts) {
                        resolution.record_motion(capture.get_elapsed_ms().saturating_sub(at_ms), Instant::now());
                    }
                    last_texts = texts;
                    publisher.publish_frame(page, frame);
                }
                // That fence's image, or the frame that it requested, replaces this frame.
                None if is_before_fence && staleness != Staleness::Masks => {}
                None => publisher.start_withholding(),
            }
        }
        let should_restart = should_refresh || width_limit != resolution.get_width_limit();
        if should_restart && page.lock_state().get_blocking_error().is_none() {
            width_limit = resolution.get_width_limit();
            restart_screencast(page, &session, &session, width_limit);
            acks.clear_acks();
        }
    }
}

/// Starting a screencast makes the browser send a frame, even of a static page.
fn restart_screencast(page: &Page, old_session: &str, new_session: &str, max_width: Option<i64>) {
    if !old_session.is_empty() {
        page.post(old_session, &StopScreencastParams::default());
    }
    let (format, quality) = (Some(StartScreencastFormat::Jpeg), Some(JPEG_QUALITY));
    page.post(new_session, &StartScreencastParams { format, quality, max_width, ..Default::default() });
}

/// Never resolves if `deadline` is `None`.
async fn sleep_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
