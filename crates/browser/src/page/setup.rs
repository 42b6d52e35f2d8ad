//! Sets up the session of a tab or a cross-site frame before any of its scripts run.

use chromiumoxide_cdp::cdp::{
    browser_protocol::{
        emulation::{
            MediaFeature, SetDeviceMetricsOverrideParams, SetEmulatedMediaParams, SetFocusEmulationEnabledParams,
            SetLocaleOverrideParams, SetTimezoneOverrideParams, SetUserAgentOverrideParams,
        },
        fetch::{self, RequestPattern, RequestStage},
        inspector,
        network::{self, ResourceType, SetBypassServiceWorkerParams},
        page::{self, AddScriptToEvaluateOnNewDocumentParams, GetFrameTreeParams, SetPrerenderingAllowedParams},
        target::{FilterEntry, SetAutoAttachParams, TargetFilter},
    },
    js_protocol::runtime::{self, AddBindingParams, RunIfWaitingForDebuggerParams},
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, try_join_all},
};
use serde::{Deserialize, de::IgnoredAny};

use super::{Page, listener::WORLD_NAME};
use crate::{Result, cdp::events::FrameInfo, requests::build_request_patterns, script::calls};

const AGENT_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/agent.js"));
const HOOK_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/hook.js"));
/// `js/src/act/requests.ts` declares it.
pub(super) const FRAME_BINDING_NAME: &str = "reportFrame";
/// `js/src/act/downloads.ts` declares it.
pub(super) const DOWNLOAD_BINDING_NAME: &str = "reportDownload";
const DEFAULT_VIEWPORT_SIZE: (u32, u32) = (1280, 800);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameTree {
    frame: FrameInfo,
    #[serde(default)]
    child_frames: Vec<FrameTree>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameTreeReply {
    frame_tree: FrameTree,
}

type PendingReplies = Vec<BoxFuture<'static, Result<IgnoredAny>>>;

impl Page {
    pub(super) fn get_viewport_size(&self) -> (u32, u32) {
        let emulation = &self.options.emulation;
        (emulation.width.unwrap_or(DEFAULT_VIEWPORT_SIZE.0), emulation.height.unwrap_or(DEFAULT_VIEWPORT_SIZE.1))
    }

    pub(super) fn spawn_session_setup(&self, session: &str, is_tab: bool) {
        tokio::spawn(self.set_up_session(session, is_tab));
    }

    /// Sends all setup commands immediately, then resumes the target. The future resolves when they have succeeded.
    pub(super) fn set_up_session(&self, session: &str, is_tab: bool) -> impl Future<Output = Result<()>> + use<> {
        let mut replies: PendingReplies = vec![self.send(session, &page::EnableParams::default()).boxed()];
        let tree = self.send::<_, FrameTreeReply>(session, &GetFrameTreeParams::default());
        self.post(session, &runtime::EnableParams::default());
        self.post(session, &inspector::EnableParams::default());
        self.enable_interception(session, &mut replies);
        // Without a shared file system, a link's download must be fetched in the page.
        let observe_downloads = calls::observe_downloads(self.browser.download_directory.is_none());
        let agent = format!("{AGENT_SCRIPT};{}", observe_downloads.to_expression());
        for (source, world_name) in [(agent, Some(WORLD_NAME.to_owned())), (HOOK_SCRIPT.to_owned(), None)] {
            let script = AddScriptToEvaluateOnNewDocumentParams::new(source);
            let script = AddScriptToEvaluateOnNewDocumentParams { world_name, run_immediately: Some(true), ..script };
            replies.push(self.send(session, &script).boxed());
        }
        // A service worker never starts if it is attached to and detached from while it waits.
        let exclude = |kind: &str| FilterEntry { exclude: Some(true), r#type: Some(kind.to_owned()) };
        let filter = TargetFilter::new(vec![
            exclude("service_worker"),
            exclude("browser"),
            exclude("tab"),
            FilterEntry::default(),
        ]);
        self.post(
            session,
            &SetAutoAttachParams { flatten: Some(true), filter: Some(filter), ..SetAutoAttachParams::new(true, true) },
        );
        self.apply_emulation(session, is_tab, &mut replies);
        self.post(session, &RunIfWaitingForDebuggerParams::default());
        let (page, session) = (self.clone(), session.to_owned());
        async move {
            page.add_frames(&session, &tree.await?.frame_tree);
            try_join_all(replies).await.map(drop)
        }
    }

    fn enable_interception(&self, session: &str, replies: &mut PendingReplies) {
        let buffers = network::EnableParams {
            max_total_buffer_size: Some(0),
            max_resource_buffer_size: Some(0),
            max_post_data_size: Some(0),
            ..Default::default()
        };
        self.post(session, &buffers);
        let build_document_pattern = |stage| RequestPattern {
            url_pattern: None,
            resource_type: Some(ResourceType::Document),
            request_stage: Some(stage),
        };
        // `Fetch.authRequired` fires only for an intercepted request.
        let mut patterns = vec![if self.options.emulation.http_auth.is_some() {
            RequestPattern::default()
        } else {
            build_document_pattern(RequestStage::Request)
        }];
        if self.browser.options.attach {
            patterns.extend(build_request_patterns());
        }
        let frame_binding_name = self.options.requests.includes_frames.then_some(FRAME_BINDING_NAME);
        for name in frame_binding_name.into_iter().chain([DOWNLOAD_BINDING_NAME]) {
            let execution_context_name = Some(WORLD_NAME.to_owned());
            let binding = AddBindingParams { execution_context_name, ..AddBindingParams::new(name) };
            replies.push(self.send(session, &binding).boxed());
        }
        if self.browser.download_directory.is_none() {
            patterns.push(build_document_pattern(RequestStage::Response));
        }
        replies.push(
            self.send(session, &fetch::EnableParams { patterns: Some(patterns), handle_auth_requests: Some(true) })
                .boxed(),
        );
        // A service worker can serve a navigation without a request to block. Only a persistent profile or a remote
        // browser can have one outside the scope.
        let options = &self.browser.options;
        if (options.profile.is_some() || options.cdp_url.is_some()) && !self.options.scope.is_anywhere() {
            self.post(session, &SetBypassServiceWorkerParams::new(true));
        }
    }

    fn apply_emulation(&self, session: &str, is_tab: bool, replies: &mut PendingReplies) {
        let emulation = &self.options.emulation;
        // An attached tab keeps its size unless the task sets one.
        let has_explicit_size = emulation.width.is_some() || emulation.height.is_some() || emulation.scale.is_some();
        if is_tab && (has_explicit_size || !self.browser.options.attach) {
            let (width, height) = self.get_viewport_size();
            let mut metrics = SetDeviceMetricsOverrideParams::new(width, height, emulation.scale.unwrap_or(1.0), false);
            // A headless browser's screen is 800 by 600, which some pages treat as a tablet.
            if !self.browser.options.headed {
                (metrics.screen_width, metrics.screen_height) = (Some(width.into()), Some(height.into()));
            }
            replies.push(self.send(session, &metrics).boxed());
        }
        if is_tab {
            self.post(session, &SetPrerenderingAllowedParams::new(false));
            self.post(session, &SetFocusEmulationEnabledParams::new(true));
        }
        if let Some(locale) = &emulation.locale {
            // Ignore the reply: for a second tab in one process, it is an error that the override is already set.
            self.post(session, &SetLocaleOverrideParams { locale: Some(locale.clone()) });
            let agent = SetUserAgentOverrideParams::new(self.browser.user_agent.clone());
            self.post(session, &SetUserAgentOverrideParams { accept_language: Some(locale.clone()), ..agent });
        }
        if let Some(timezone) = &emulation.timezone {
            replies.push(self.send(session, &SetTimezoneOverrideParams::new(timezone)).boxed());
        }
        if let Some(scheme) = &emulation.color_scheme {
            let features = Some(vec![MediaFeature::new("prefers-color-scheme", scheme)]);
            self.post(session, &SetEmulatedMediaParams { media: None, features });
        }
    }

    /// Adds the frames that existed before the session was attached, for which there were no events.
    fn add_frames(&self, session: &str, tree: &FrameTree) {
        {
            let mut state = self.lock_state();
            let Some(tab) = state.sessions.get(session).cloned() else { return };
            let frame = state.frame_mut(&tab, &tree.frame.id);
            frame.parent = tree.frame.parent_id.clone().or(frame.parent.take());
            if frame.url.is_empty() && tree.frame.url.len() > 1 {
                frame.url = format!("{}{}", tree.frame.url, tree.frame.url_fragment);
            }
        }
        tree.child_frames.iter().for_each(|child| self.add_frames(session, child));
    }
}
