//! Waits for navigations and popups, until the active tab's document has loaded.

use std::time::{Duration, Instant};

use chromiumoxide_cdp::cdp::browser_protocol::page::StopLoadingParams;
use futures_util::future::join_all;

use super::{
    Page, World,
    state::{Navigation, State},
};
use crate::{BrowserError, Result, script::calls};

const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(25);
const LOAD_TIMEOUT: Duration = Duration::from_secs(15);
const FRAME_LOAD_TIMEOUT: Duration = Duration::from_secs(3);
/// How long the browser may take to start a navigation that the page requested.
const NAVIGATION_START_TIMEOUT: Duration = Duration::from_millis(250);
const DOWNLOAD_START_TIMEOUT: Duration = Duration::from_secs(2);
const POPUP_TIMEOUT: Duration = Duration::from_secs(1);
/// More consecutive documents than this are treated as a redirect loop.
const MAX_DOCUMENT_COUNT: usize = 20;

impl Page {
    /// Returns the active tab's top world. Makes no CDP call unless its document is new.
    pub async fn wait_until_ready(&self) -> Result<World> {
        let deadline = self.get_deadline(NAVIGATION_TIMEOUT);
        for _ in 0..MAX_DOCUMENT_COUNT {
            let top = self.wait_for_commit(deadline).await?;
            if !self.lock_state().is_readable(&top.url, true) {
                return Err(BrowserError::OutOfScope(self.options.redactor.redact_text(&top.url, &top.origin)));
            }
            if self.is_loaded(&top) {
                return Ok(top);
            }
            match self.wait_for_load(&top, LOAD_TIMEOUT).await {
                Ok(()) => {
                    let load_time = Some(Instant::now());
                    self.lock_state().tabs.get_mut(&top.tab).into_iter().for_each(|tab| tab.load_time = load_time);
                    self.wait_for_frames(None).await;
                }
                Err(BrowserError::DocumentDetached) => {}
                Err(error) => return Err(error),
            }
        }
        Err(BrowserError::LoadTimeout)
    }

    /// Waits for each navigation that may still turn out to be a download: one that started after its tab had
    /// loaded.
    pub async fn wait_for_responses(&self) {
        let is_waiting = |state: &State| {
            state.frames.values().any(|frame| {
                let (start_time, timeout) = match frame.navigation {
                    Navigation::Idle => return false,
                    // It has not started yet, or was aborted just before the browser announces its download.
                    Navigation::Requested(time) => (time, DOWNLOAD_START_TIMEOUT),
                    Navigation::Started { start_time, .. } => (start_time, NAVIGATION_TIMEOUT),
                };
                let load_time = state.tabs.get(&frame.tab).and_then(|tab| tab.load_time);
                start_time.elapsed() < timeout && load_time.is_some_and(|time| start_time > time)
            })
        };
        let deadline = self.get_deadline(NAVIGATION_TIMEOUT);
        self.poll_until(deadline, |state| (state.get_blocking_error().is_some() || !is_waiting(state)).then_some(()))
            .await;
    }

    /// Calls `read` with the top world, and again if a navigation interrupts it.
    pub async fn read_with_retry<T, F: Future<Output = Result<T>>>(&self, read: impl Fn(World) -> F) -> Result<T> {
        for _ in 0..MAX_DOCUMENT_COUNT {
            match read(self.wait_until_ready().await?).await {
                Err(BrowserError::DocumentDetached) => tokio::time::sleep(Duration::from_millis(10)).await,
                result => return result,
            }
        }
        Err(BrowserError::LoadTimeout)
    }

    fn is_loaded(&self, world: &World) -> bool {
        self.lock_state().context_mut(world).is_some_and(|context| context.is_loaded)
    }

    async fn wait_for_load(&self, world: &World, timeout: Duration) -> Result<()> {
        self.call_with_wait(world, &calls::settle_load(timeout.as_millis() as u32), timeout).await?;
        self.lock_state().context_mut(world).into_iter().for_each(|context| context.is_loaded = true);
        Ok(())
    }

    async fn wait_for_commit(&self, deadline: Duration) -> Result<World> {
        let wait_start = Instant::now();
        let committed = self.poll_until(deadline, |state| {
            if let Some(error) = state.get_blocking_error() {
                return Some(Err(error));
            }
            state.expected_popups.retain(|(request_time, _)| request_time.elapsed() < POPUP_TIMEOUT);
            let frame = state.frames.get_mut(&state.active_tab_id)?;
            if matches!(frame.navigation, Navigation::Requested(time) if time.max(wait_start).elapsed() > NAVIGATION_START_TIMEOUT) {
                frame.navigation = Navigation::Idle;
            }
            let is_idle = frame.navigation == Navigation::Idle && state.expected_popups.is_empty();
            state.get_world(&state.active_tab_id).filter(|_| is_idle).map(Ok)
        });
        committed.await.unwrap_or_else(|| {
            if let Ok(session) = self.get_active_session() {
                self.post(&session, &StopLoadingParams::default());
            }
            Err(BrowserError::LoadTimeout)
        })
    }

    /// Waits up to `FRAME_LOAD_TIMEOUT` for the frames that started loading after `since`, or for all if it is `None`.
    pub async fn wait_for_frames(&self, since: Option<Instant>) {
        let deadline = self.get_deadline(FRAME_LOAD_TIMEOUT);
        let is_loading = |state: &State| {
            state.frames.values().filter(|frame| frame.tab == state.active_tab_id).any(|frame| match frame.navigation {
                Navigation::Idle => false,
                Navigation::Requested(time) => time.elapsed() < NAVIGATION_START_TIMEOUT,
                Navigation::Started { start_time, .. } => {
                    Some(start_time) >= since && frame.parent.is_some() && start_time.elapsed() < FRAME_LOAD_TIMEOUT
                }
            })
        };
        // A loaded frame can contain more frames.
        while self.clock.elapsed() < deadline {
            self.poll_until(deadline, |state| {
                (state.get_blocking_error().is_some() || !is_loading(state)).then_some(())
            })
            .await;
            let unloaded_worlds: Vec<World> = {
                let state = self.lock_state();
                let frames =
                    state.frames.iter().filter(|(_, frame)| frame.tab == state.active_tab_id && frame.parent.is_some());
                let unloaded_frames =
                    frames.filter(|(_, frame)| frame.context.as_ref().is_some_and(|context| !context.is_loaded));
                unloaded_frames.filter_map(|(id, _)| state.get_world(id)).collect()
            };
            let results = join_all(unloaded_worlds.iter().map(|world| self.wait_for_load(world, FRAME_LOAD_TIMEOUT)));
            let Ok(results) = tokio::time::timeout(deadline.saturating_sub(self.clock.elapsed()), results).await else {
                return unloaded_worlds.iter().for_each(|world| {
                    self.lock_state().context_mut(world).into_iter().for_each(|context| context.is_loaded = true)
                });
            };
            if !results.iter().any(Result::is_ok) {
                return;
            }
        }
    }
}
