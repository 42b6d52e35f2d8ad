//! Receives the browser target's paused requests, which include those of workers, and finds the page of each.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use chromiumoxide_cdp::cdp::browser_protocol::{
    fetch::{ContinueRequestParams, FailRequestParams, RequestPattern},
    network::{ErrorReason, ResourceType},
    target::GetTargetInfoParams,
};
use parking_lot::Mutex;
use pilothouse_core::get_origin;
use pilothouse_policy::risk::RequestEffect;
use serde::Deserialize;
use tokio::sync::oneshot;

use super::Interception;
use crate::{
    cdp::{
        COMMAND_TIMEOUT, Cdp, Listener, ROOT_SESSION,
        events::{Event, RequestPaused, TargetInfo},
    },
    page::{Page, WeakPage},
};

/// A request of any other type is a GET for an image, a script or the like.
const WRITABLE_RESOURCE_TYPES: [ResourceType; 5] =
    [ResourceType::Document, ResourceType::Xhr, ResourceType::Fetch, ResourceType::Ping, ResourceType::Other];

pub fn build_request_patterns() -> Vec<RequestPattern> {
    let build_pattern = |resource_type| RequestPattern { resource_type: Some(resource_type), ..Default::default() };
    WRITABLE_RESOURCE_TYPES.into_iter().map(build_pattern).collect()
}

pub struct RequestRouter {
    cdp: Weak<Cdp>,
    /// Nothing but the pages uses the browser, so a request that has no page is not a user's own.
    is_exclusive: bool,
    pages: Mutex<Vec<WeakPage>>,
    /// By request ID.
    status_senders: Mutex<HashMap<String, oneshot::Sender<u16>>>,
}

impl RequestRouter {
    /// Must be the first listener of `cdp`.
    pub fn start(cdp: &Arc<Cdp>, is_exclusive: bool) -> Arc<Self> {
        let (pages, status_senders) = Default::default();
        let router = Arc::new(Self { cdp: Arc::downgrade(cdp), is_exclusive, pages, status_senders });
        cdp.add_listener(Arc::downgrade(&router) as Weak<dyn Listener>);
        router
    }

    pub fn add_page(&self, page: &Page) {
        self.pages.lock().push(page.downgrade());
    }

    /// The request must then be continued with `interceptResponse`.
    pub(super) fn subscribe_to_status(&self, request_id: &str) -> oneshot::Receiver<u16> {
        let (sender, receiver) = oneshot::channel();
        let senders = &mut *self.status_senders.lock();
        senders.retain(|_, sender| !sender.is_closed());
        senders.insert(request_id.to_owned(), sender);
        receiver
    }

    fn list_pages(&self) -> Vec<Page> {
        let pages = &mut *self.pages.lock();
        pages.retain(|page| page.upgrade().is_some());
        pages.iter().filter_map(WeakPage::upgrade).collect()
    }

    fn route_request(self: Arc<Self>, cdp: Arc<Cdp>, paused: &RequestPaused) {
        let (pages, interception) = (self.list_pages(), Interception::new(ROOT_SESSION, paused));
        let continue_request = ContinueRequestParams::new(paused.request_id.clone());
        let is_read = interception.analysis.effect == RequestEffect::Read;
        let owner = pages.iter().find(|page| page.lock_state().frames.contains_key(&paused.frame_id));
        match owner {
            _ if is_read && pages.iter().all(|page| !page.options.requests.includes_reads) => {
                cdp.post(ROOT_SESSION, &continue_request)
            }
            // The session of an attached tab has judged it already.
            Some(page) if page.browser.options.attach => cdp.post(ROOT_SESSION, &continue_request),
            Some(page) => page.send_to_gate(interception),
            None => {
                let (frame_id, url) = (paused.frame_id.clone(), paused.request.url.clone());
                tokio::spawn(async move {
                    match self.find_page_by_target(&cdp, pages, frame_id, &url).await {
                        Some(page) => page.send_to_gate(interception),
                        None if is_read || !self.is_exclusive => cdp.post(ROOT_SESSION, &continue_request),
                        None => cdp.post(
                            ROOT_SESSION,
                            &FailRequestParams::new(continue_request.request_id, ErrorReason::Aborted),
                        ),
                    }
                });
            }
        }
    }

    /// `frame_id` is a shared worker, a service worker, a frame that has just been added or removed, or a user's tab.
    async fn find_page_by_target(&self, cdp: &Cdp, pages: Vec<Page>, frame_id: String, url: &str) -> Option<Page> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct TargetInfoReply {
            target_info: TargetInfo,
        }

        let reply =
            cdp.send::<_, TargetInfoReply>(ROOT_SESSION, &GetTargetInfoParams { target_id: Some(frame_id.into()) });
        let target = tokio::time::timeout(COMMAND_TIMEOUT, reply).await.ok()?.ok().map(|reply| reply.target_info);
        if !self.is_exclusive && target.as_ref().is_some_and(|target| !target.r#type.ends_with("worker")) {
            return None;
        }
        let context = target.as_ref().and_then(|target| target.browser_context_id.as_deref());
        let origin = get_origin(target.as_ref().map_or(url, |target| target.url.trim_start_matches("blob:")));
        let is_candidate =
            |page: &&Page| page.context_id().is_none() || context.is_none() || page.context_id() == context;
        let has_origin =
            |page: &&Page| page.lock_state().frames.values().any(|frame| Some(&frame.origin) == origin.as_ref());
        let mut candidates = pages.iter().filter(is_candidate);
        candidates.clone().find(has_origin).or_else(|| candidates.next().filter(|_| self.is_exclusive)).cloned()
    }
}

impl Listener for RequestRouter {
    fn handle_event(self: Arc<Self>, session: &str, event: &Event) -> bool {
        let (Event::RequestPaused(paused), Some(cdp)) = (event, self.cdp.upgrade()) else { return false };
        if paused.is_response()
            && let Some(sender) = self.status_senders.lock().remove(&paused.request_id)
            && let Some(status) = paused.response_status_code
        {
            sender.send(status).ok();
        }
        match session {
            ROOT_SESSION if paused.is_response() => {
                cdp.post(session, &ContinueRequestParams::new(paused.request_id.clone()))
            }
            ROOT_SESSION => self.route_request(cdp, paused),
            _ => return false,
        }
        true
    }
}
