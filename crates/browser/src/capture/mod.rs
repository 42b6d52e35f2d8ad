//! `Capture` takes screenshots and runs the screencast. A frame is returned only if all of its masks are known.

mod closed_roots;
mod fence_schedule;
mod frame_rate;
mod mask_scanner;
mod paint_history;
mod resolution;
mod screencast;

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide_cdp::cdp::browser_protocol::page::{CaptureScreenshotFormat, CaptureScreenshotParams};
use futures_util::future::join_all;
use parking_lot::Mutex;
use pilothouse_core::{Frame, Mask};
use pilothouse_privacy::MaskedFrame;

pub use self::frame_rate::FrameRateMode;
use self::{
    mask_scanner::{CompletedScan, MaskScanner},
    paint_history::{FrameMasks, PaintRecord},
    screencast::{REFRESH_DELAY, Screencast, ScreencastMessage},
};
use crate::{
    BrowserError, Result,
    cdp::{COMMAND_TIMEOUT, Listener, events::Event},
    page::{Page, State},
    script::calls,
};

const JPEG_QUALITY: i64 = 80;
const MAX_SCREENSHOT_ATTEMPTS: usize = 6;
const SCREENSHOT_RETRY_INTERVAL: Duration = Duration::from_millis(30);
const CURRENT_FRAME_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Capture {
    page: Page,
    mask_scanner: tokio::sync::Mutex<MaskScanner>,
    screencast: Mutex<Option<Screencast>>,
    last_frame: Mutex<Option<MaskedFrame>>,
    /// The `World::unique_id` of the top document in `last_frame`.
    last_world_id: Mutex<String>,
    /// When an action last had an effect.
    last_effect_time: Mutex<Option<Instant>>,
}

/// An image from the browser, and the masks that it needs.
struct UnmaskedFrame {
    base64: String,
    masks: FrameMasks,
    scan: CompletedScan,
}

impl Listener for Capture {
    fn handle_event(self: Arc<Self>, session: &str, event: &Event) -> bool {
        let Event::ScreencastFrame(frame) = event else { return false };
        let is_own = self.page.lock_state().sessions.contains_key(session);
        if is_own {
            self.send_to_screencast(ScreencastMessage::Frame { session: session.to_owned(), frame: frame.clone() });
        }
        is_own
    }
}

impl Capture {
    pub fn new(page: Page) -> Arc<Self> {
        let (mask_scanner, screencast, last_frame, last_world_id, last_effect_time) = Default::default();
        let capture = Arc::new(Self { page, mask_scanner, screencast, last_frame, last_world_id, last_effect_time });
        capture.page.browser.cdp.add_listener(Arc::downgrade(&capture) as Weak<dyn Listener>);
        capture
    }

    pub async fn add_mask(&self, mask: Mask) -> Result<()> {
        if let Some(selector) = &mask.selector {
            let call = calls::is_mask_selector_valid(selector);
            let call = &call;
            // If the page cannot be asked, an invalid selector makes every scan fail, so no frame is shown.
            if let Ok(false) = self.page.read_with_retry(|top| async move { self.page.call(&top, call).await }).await {
                return Err(BrowserError::InvalidSelector(selector.clone()));
            }
        }
        self.mask_scanner.lock().await.add_mask(mask);
        self.send_to_screencast(ScreencastMessage::Refresh);
        Ok(())
    }

    /// Falls back to the last masked frame if a new one cannot be taken.
    pub async fn take_screenshot(&self) -> Result<MaskedFrame> {
        let result = self.take_new_screenshot().await;
        if self.screencast.lock().is_none() {
            self.stop_mask_tracking().await;
        }
        result.or_else(|error| self.get_substitute_frame(self.get_elapsed_ms()).ok_or(error))
    }

    pub async fn start_screencast(
        self: &Arc<Self>,
        mode: FrameRateMode,
        on_frame: Box<dyn Fn(MaskedFrame) + Send + Sync>,
    ) {
        self.stop_screencast().await;
        // Lock before the task starts, so that its first frame cannot arrive while there is no receiver.
        let mut screencast = self.screencast.lock();
        *screencast = Some(Screencast::start(self.clone(), mode, on_frame));
    }

    pub async fn stop_screencast(&self) {
        let Some(screencast) = self.screencast.lock().take() else { return };
        screencast.stop(&self.page).await;
        self.stop_mask_tracking().await;
    }

    /// Whether the active tab's top document has not appeared in a frame yet.
    pub fn is_document_uncaptured(&self) -> bool {
        self.page.get_top_world().is_some_and(|top| top.unique_id != *self.last_world_id.lock())
    }

    pub fn record_action_effect(&self) {
        *self.last_effect_time.lock() = Some(Instant::now());
        self.send_to_screencast(ScreencastMessage::ActionEffect);
    }

    /// Waits for a screencast frame that shows the last action's effect, before the next action replaces it. Time
    /// that has passed since that effect, such as a decider's, counts towards `REFRESH_DELAY`.
    pub async fn wait_for_current_frame(&self) {
        let Some(effect_time) = self.last_effect_time.lock().take().filter(|_| self.screencast.lock().is_some()) else {
            return;
        };
        let effect_ms = effect_time.saturating_duration_since(self.page.options.epoch).as_millis() as u32;
        let has_current_frame =
            |_: &mut State| self.last_frame.lock().as_ref().is_some_and(|frame| frame.at_ms >= effect_ms).then_some(());
        if self
            .page
            .poll_until(self.page.get_deadline(REFRESH_DELAY.saturating_sub(effect_time.elapsed())), has_current_frame)
            .await
            .is_none()
        {
            self.send_to_screencast(ScreencastMessage::Refresh);
            self.page.poll_until(self.page.get_deadline(CURRENT_FRAME_TIMEOUT), has_current_frame).await;
        }
    }

    async fn take_new_screenshot(&self) -> Result<MaskedFrame> {
        for _ in 0..MAX_SCREENSHOT_ATTEMPTS {
            if let Some(frame) = self.take_fence(true).await? {
                return self.apply_masks(frame, self.get_elapsed_ms()).await;
            }
            tokio::time::sleep(SCREENSHOT_RETRY_INTERVAL).await;
        }
        Err(BrowserError::Script(format!(
            "screenshot failed: the positions of private content were unknown in {MAX_SCREENSHOT_ATTEMPTS} attempts"
        )))
    }

    /// Whether the browser resizes the page to take a screenshot of its surface, as it does if the emulated pixel
    /// ratio is not the display's. Input that arrives meanwhile lands at the wrong point.
    fn is_resized_by_screenshot(&self) -> bool {
        let browser = &self.page.browser.options;
        let is_scaled = self.page.options.emulation.scale.is_some_and(|scale| scale != 1.0);
        is_scaled || browser.headed || browser.attach || browser.cdp_url.is_some()
    }

    /// Takes a screenshot, which proves that no later frame shows a state from before it. Returns `None` if its masks
    /// are not known. Unless `from_surface`, the image is of the browser's window, and must not be used.
    async fn take_fence(&self, from_surface: bool) -> Result<Option<UnmaskedFrame>> {
        let page = &self.page;
        let is_resized = from_surface && self.is_resized_by_screenshot();
        let before = {
            let mut scanner = self.mask_scanner.lock().await;
            let Some(mut before) = scanner.scan(page).await? else { return Ok(None) };
            if is_resized {
                // Screencast frames do not match the page's coordinates during a resize.
                before.record_id = scanner.history.push_record(PaintRecord::default());
            }
            before
        };
        // A screenshot waits only for the top document's process.
        let call = calls::wait_for_presentation();
        join_all(before.remote_frames.iter().map(|world| page.call(world, &call))).await;
        let command = CaptureScreenshotParams {
            format: Some(CaptureScreenshotFormat::Jpeg),
            quality: Some(if from_surface { JPEG_QUALITY } else { 0 }),
            from_surface: Some(from_surface),
            ..Default::default()
        };
        let reply = page.send::<_, serde_json::Value>(&before.top.session, &command);
        let base64 = match page.await_reply(&before.top, reply, COMMAND_TIMEOUT).await {
            Ok(reply) => reply["data"].as_str().unwrap_or_default().to_owned(),
            // The browser copies the window only after it has presented a new frame, so a failed copy is a fence too.
            Err(BrowserError::Protocol { message, .. }) if !from_surface && message.contains("Unable to capture") => {
                String::new()
            }
            Err(BrowserError::DocumentDetached) => return Ok(None),
            Err(error) => return Err(error),
        };
        let mut scanner = self.mask_scanner.lock().await;
        let Some(scan) = scanner.scan(page).await? else { return Ok(None) };
        scanner.history.add_fence(before.record_id, scan.scan_time);
        let masks = scanner.history.get_masks_after(before.record_id);
        if is_resized {
            scanner.history.push_record(PaintRecord::default());
            self.send_to_screencast(ScreencastMessage::Refresh);
        }
        Ok(masks.map(|masks| UnmaskedFrame { base64, masks, scan }))
    }

    /// Returns `None` if the masks of the screencast frame `base64` are not known.
    async fn find_masks(&self, base64: String, capture_time: f64) -> Option<UnmaskedFrame> {
        let mut scanner = self.mask_scanner.lock().await;
        let scan = scanner.scan(&self.page).await.ok()??;
        Some(UnmaskedFrame { base64, masks: scanner.history.get_frame_masks(capture_time)?, scan })
    }

    async fn stop_mask_tracking(&self) {
        self.mask_scanner.lock().await.stop_tracking(&self.page).await;
    }

    async fn apply_masks(&self, frame: UnmaskedFrame, at_ms: u32) -> Result<MaskedFrame> {
        let UnmaskedFrame { base64, masks: FrameMasks { masks, texts }, scan } = frame;
        *self.last_world_id.lock() = scan.top.unique_id;
        let redactor = self.page.options.redactor.clone();
        let task = tokio::task::spawn_blocking(move || {
            let jpeg = BASE64_STANDARD.decode(base64).ok()?;
            redactor.mask_frame(Frame { texts, ..Frame::new(jpeg, scan.viewport_width, at_ms) }, &masks).ok()
        });
        let frame = task.await.ok().flatten();
        let frame = frame.ok_or_else(|| BrowserError::Script("the captured frame is not a valid JPEG".to_owned()))?;
        Ok(self.last_frame.lock().insert(frame).clone())
    }

    fn send_to_screencast(&self, message: ScreencastMessage) {
        if let Some(screencast) = self.screencast.lock().as_ref() {
            screencast.send(message);
        }
    }

    fn get_substitute_frame(&self, at_ms: u32) -> Option<MaskedFrame> {
        Some(self.last_frame.lock().clone()?.into_substitute(at_ms))
    }

    fn get_elapsed_ms(&self) -> u32 {
        self.page.options.epoch.elapsed().as_millis() as u32
    }
}
