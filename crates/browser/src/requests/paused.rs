//! The `PausedRequest` of an HTTP request or a WebSocket frame.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use chromiumoxide_cdp::cdp::browser_protocol::{
    fetch::{ContinueRequestParams, FailRequestParams},
    network::ErrorReason,
};
use pilothouse_policy::risk::{RawRequest, RequestAnalysis, RequestEffect, WEBSOCKET_METHOD};
use pilothouse_privacy::Redacted;
use serde::{Deserialize, de::IgnoredAny};
use tokio::{sync::oneshot, time::timeout};

use super::{PausedRequest, RequestCause};
use crate::{
    PauseGuard,
    cdp::{COMMAND_TIMEOUT, events::RequestPaused},
    page::{Page, State, World},
    process::Watchdog,
    script::{ReportedCause, calls},
};

/// A page cannot reply during a synchronous request or a navigation.
const CAUSE_TIMEOUT: Duration = Duration::from_millis(250);

/// A paused request whose page may not be known yet. Nothing in it is redacted.
pub struct Interception {
    pub analysis: RequestAnalysis,
    source: RequestSource,
}

enum RequestSource {
    Http { session: String, request_id: String, frame_id: String, url: String, body_length: u32, is_document: bool },
    Frame { world: World, id: u32, cause: ReportedCause },
}

impl RequestSource {
    /// False for a worker's request, and once the frame or its tab is gone.
    fn has_frame(&self, state: &State) -> bool {
        matches!(self, Self::Http { frame_id, .. } if state.frames.contains_key(frame_id))
    }
}

impl Interception {
    pub fn new(session: &str, paused: &RequestPaused) -> Self {
        let request = &paused.request;
        let body = request.post_data.as_deref().unwrap_or_default();
        let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let source = RequestSource::Http {
            session: session.to_owned(),
            request_id: paused.request_id.clone(),
            frame_id: paused.frame_id.clone(),
            url: request.url.clone(),
            body_length: body.encode_utf16().count() as u32,
            is_document: paused.resource_type == "Document",
        };
        Self { analysis: RawRequest { method: &request.method, url: &request.url, headers, body }.analyze(), source }
    }

    /// `payload` is the argument of the binding that `js/src/act/requests.ts` calls.
    pub fn from_frame(world: World, payload: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct HeldFrame {
            id: u32,
            url: String,
            text: String,
            cause: ReportedCause,
        }

        let HeldFrame { id, url, text, cause } = serde_json::from_str(payload).ok()?;
        let analysis = RawRequest { method: WEBSOCKET_METHOD, url: &url, headers: Vec::new(), body: &text }.analyze();
        Some(Self { analysis, source: RequestSource::Frame { world, id, cause } })
    }
}

impl Page {
    /// Must not be called while the page's state is locked.
    pub fn send_to_gate(&self, Interception { analysis, source }: Interception) {
        let redactor = &self.options.redactor;
        let mut analysis = redactor.redact(analysis).into_inner();
        analysis.truncate();
        let (recent_action, had_frame) = {
            let state = &mut *self.lock_state();
            state.paused_request_count += 1;
            (state.causes.get_recent_action(), source.has_frame(state))
        };
        let (page, analysis) = (self.clone(), redactor.redact(analysis));
        let request = PageRequest {
            page,
            analysis,
            source,
            recent_action,
            had_frame,
            is_released: false,
            timeout_pause: None,
            watchdog: None,
        };
        self.options.requests.sender.send(Box::new(request)).ok();
    }

    /// Waits until the gate has released or dropped every request. The gate's prompts have their own timeout.
    pub async fn wait_for_gate(&self) {
        self.wait_until(|state| (state.paused_request_count == 0).then_some(())).await;
    }

    fn resolve_frame(&self, world: &World, id: u32, should_send: bool) {
        self.post_call(world, &calls::resolve_frame(id, should_send));
    }
}

struct PageRequest {
    page: Page,
    analysis: Redacted<RequestAnalysis>,
    source: RequestSource,
    recent_action: Option<u32>,
    had_frame: bool,
    is_released: bool,
    timeout_pause: Option<PauseGuard>,
    watchdog: Option<Arc<Watchdog>>,
}

#[async_trait]
impl PausedRequest for PageRequest {
    fn analysis(&self) -> &Redacted<RequestAnalysis> {
        &self.analysis
    }

    async fn find_cause(&self) -> RequestCause {
        let page = &self.page;
        let report = match &self.source {
            RequestSource::Frame { cause, .. } => Some(*cause),
            // A page does not poll by navigating, so even a late submission is the last action's.
            RequestSource::Http { frame_id, is_document: true, .. } => {
                let state = page.lock_state();
                let action =
                    state.tabs.contains_key(frame_id).then(|| state.causes.action_number()).or(self.recent_action);
                return action.map_or(RequestCause::Background, RequestCause::Action);
            }
            RequestSource::Http { frame_id, url, body_length, .. } => {
                let (world, call) =
                    (page.lock_state().get_world(frame_id), calls::take_request_cause(url, *body_length));
                match world.filter(|_| self.analysis.effect != RequestEffect::Read) {
                    Some(world) => {
                        timeout(CAUSE_TIMEOUT, page.call(&world, &call)).await.ok().and_then(Result::ok).flatten()
                    }
                    None => None,
                }
            }
        };
        page.lock_state().causes.attribute_request(&self.analysis.summary, report, self.recent_action)
    }

    fn hold(&mut self) -> bool {
        self.watchdog = self.page.browser.start_watchdog();
        let can_hold = self.watchdog.is_some() || matches!(self.source, RequestSource::Frame { .. });
        if can_hold {
            self.timeout_pause = Some(self.page.clock.pause());
            self.page.lock_state().held_request_total += 1;
        }
        can_hold
    }

    async fn release(mut self: Box<Self>) -> Option<oneshot::Receiver<u16>> {
        if self.timeout_pause.is_some() && self.had_frame && !self.source.has_frame(&self.page.lock_state()) {
            return None;
        }
        self.is_released = true;
        let page = &self.page;
        let (session, request_id) = match &self.source {
            RequestSource::Http { session, request_id, .. } => (session, request_id),
            RequestSource::Frame { world, id, .. } => {
                page.resolve_frame(world, *id, true);
                return Some(oneshot::channel().1);
            }
        };
        let is_write = self.analysis.effect.is_write();
        let status = if is_write { page.browser.router.subscribe_to_status(request_id) } else { oneshot::channel().1 };
        let command = ContinueRequestParams {
            intercept_response: Some(is_write),
            ..ContinueRequestParams::new(request_id.clone())
        };
        // Without a reply, the request may have been sent.
        let reply = timeout(COMMAND_TIMEOUT, page.send::<_, IgnoredAny>(session, &command)).await;
        (!matches!(reply, Ok(Err(crate::BrowserError::Protocol { .. })))).then_some(status)
    }
}

impl Drop for PageRequest {
    fn drop(&mut self) {
        let page = &self.page;
        match &self.source {
            _ if self.is_released => {}
            // An aborted navigation commits no error page, so its form keeps its values.
            RequestSource::Http { session, request_id, frame_id, is_document, .. } => {
                page.post(session, &FailRequestParams::new(request_id.clone(), ErrorReason::Aborted));
                if *is_document {
                    page.handle_aborted_navigation(&mut page.lock_state(), frame_id);
                }
            }
            RequestSource::Frame { world, id, .. } => page.resolve_frame(world, *id, false),
        }
        page.update_state(|state| state.paused_request_count -= 1);
    }
}
