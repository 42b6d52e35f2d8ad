//! Applies CDP events to the page's `State`.

use std::{sync::Arc, time::Instant};

use chromiumoxide_cdp::cdp::{
    browser_protocol::{page::HandleJavaScriptDialogParams, target::CloseTargetParams},
    js_protocol::runtime::EvaluateParams,
};
use pilothouse_core::{BrowserEvent, Dialog};

use super::{
    Page, PageInner,
    setup::DOWNLOAD_BINDING_NAME,
    state::{self, Navigation, PendingTarget, State, Tab},
};
use crate::cdp::{
    Listener, ROOT_SESSION,
    events::{ContextDescription, Event, FrameInfo, RemoteObject, TargetInfo},
};

pub const WORLD_NAME: &str = "pilothouse";
const ABORTED_ERROR: &str = "net::ERR_ABORTED";

impl Listener for PageInner {
    fn handle_event(self: Arc<Self>, session: &str, event: &Event) -> bool {
        let page = Page(self);
        let mut state = page.lock_state();
        let interception = page.find_interception(&state, session, event);
        let is_own = match state.sessions.get(session).cloned() {
            Some(_) if interception.is_some() => true,
            Some(tab) => page.handle_tab_event(&mut state, &tab, session, event),
            None => session == ROOT_SESSION && page.handle_browser_event(&mut state, event),
        };
        drop(state);
        interception.into_iter().for_each(|interception| page.send_to_gate(interception));
        if is_own {
            page.changed.notify_waiters();
        }
        is_own
    }

    fn handle_disconnect(&self) {
        self.state.lock().is_disconnected = true;
        self.changed.notify_waiters();
    }
}

impl Page {
    fn handle_browser_event(&self, state: &mut State, event: &Event) -> bool {
        match event {
            Event::Attached { session_id, target_info } => return self.register_tab(state, session_id, target_info),
            Event::Detached { session_id } => match state.sessions.get(session_id).cloned() {
                Some(tab) => state.remove_tab(&tab),
                None => return false,
            },
            Event::DownloadStarted { frame_id, guid, url, suggested_filename }
                if state.frames.contains_key(frame_id) =>
            {
                let link_url = (state.frames[frame_id].navigation == Navigation::Idle).then_some(url.as_str());
                self.downloads.handle_start(self, guid, suggested_filename, link_url);
                state.side_effect_count += 1;
                self.handle_aborted_navigation(state, frame_id);
            }
            Event::DownloadProgress { guid, state: progress, received_bytes } => {
                return self.downloads.handle_progress(self, guid, progress, *received_bytes);
            }
            _ => return false,
        }
        true
    }

    /// Claims `target` only if it is the pending target or a popup of one of the page's tabs.
    fn register_tab(&self, state: &mut State, session: &str, target: &TargetInfo) -> bool {
        let id = &target.target_id;
        let opener = target.opener_id.clone().filter(|opener| state.tabs.contains_key(opener));
        let is_popup = match &state.pending_target {
            PendingTarget::None => true,
            PendingTarget::NextTab => target.opener_id.is_some(),
            PendingTarget::Tab(target_id) => target_id != id,
        };
        if state.tabs.contains_key(id) || (is_popup && opener.is_none()) {
            return false;
        }
        if !is_popup {
            state.pending_target = PendingTarget::None;
        }
        let is_owned = opener.as_ref().map_or(!self.browser.options.attach, |opener| state.tabs[opener].is_owned);
        state.tabs.insert(
            id.clone(),
            Tab { session: session.to_owned(), opener, is_owned, has_document: !is_popup, ..Tab::default() },
        );
        state.sessions.insert(session.to_owned(), id.clone());
        state.active_tab_id.clone_from(id);
        let has_url = is_popup && state.expected_popups.pop_front().is_none_or(|(_, has_url)| has_url);
        let frame = state.frame_mut(id, id);
        frame.url.clone_from(&target.url);
        if has_url {
            frame.navigation = Navigation::Started { loader: String::new(), start_time: Instant::now() };
        }
        if is_popup {
            state.push_event(BrowserEvent::TabOpened);
            self.spawn_session_setup(session, true);
        }
        true
    }

    fn handle_tab_event(&self, state: &mut State, tab: &str, session: &str, event: &Event) -> bool {
        match event {
            Event::Attached { session_id, target_info } if target_info.r#type == "iframe" => {
                state.sessions.insert(session_id.clone(), tab.to_owned());
                let frame = state.frame_mut(tab, &target_info.target_id);
                frame.parent = frame.parent.take().or(target_info.parent_frame_id.clone()).or(Some(tab.to_owned()));
                self.spawn_session_setup(session_id, false);
            }
            Event::Attached { session_id, .. } => {
                // The hook does not run in a worker, so none of a worker's frames can be attributed or held.
                if self.options.requests.includes_frames {
                    self.post(session_id, &EvaluateParams::new("WebSocket.prototype.send = () => {}"));
                }
                return false;
            }
            Event::Detached { session_id } => {
                state.sessions.remove(session_id);
                remove_session_contexts(state, session_id);
            }
            Event::Crashed {} => match state.tabs.get_mut(tab).filter(|tab| tab.session == session) {
                Some(tab) => tab.is_crashed = true,
                None => remove_session_contexts(state, session),
            },
            Event::ContextCreated { context } => add_context(state, tab, session, context),
            Event::ContextDestroyed { execution_context_unique_id: destroyed_id } => {
                for frame in state.frames.values_mut() {
                    frame.context.take_if(|context| context.unique_id == *destroyed_id);
                }
            }
            Event::ContextsCleared {} => remove_session_contexts(state, session),
            Event::ExceptionThrown { exception_details } => {
                state.push_event(BrowserEvent::ConsoleError { text: exception_details.format_message() })
            }
            Event::ConsoleApiCalled { r#type, args } if r#type == "error" => {
                let text = args.iter().map(RemoteObject::to_text).collect::<Vec<_>>().join(" ");
                state.push_event(BrowserEvent::ConsoleError { text });
            }
            Event::DialogOpening { r#type, message, .. } if r#type == "alert" => {
                self.post(session, &HandleJavaScriptDialogParams::new(true));
                state.push_event(BrowserEvent::Alert { message: message.clone() });
            }
            Event::DialogOpening { r#type, message, default_prompt, frame_id } => {
                state.tabs[tab].dialog_frame_id = frame_id.as_deref().unwrap_or(tab).to_owned();
                state.tabs[tab].prompt_default_text = default_prompt.clone().unwrap_or_default();
                state.tabs[tab].dialog = Some(Dialog { kind: r#type.as_str().into(), message: message.clone() });
                state.side_effect_count += 1;
                // A dialog blocks every tab that shares its process, so its tab must become the active one.
                tab.clone_into(&mut state.active_tab_id);
            }
            Event::DialogClosed {} => state.tabs[tab].dialog = None,
            Event::WindowOpening { url } => state.expected_popups.push_back((Instant::now(), url.starts_with("http"))),
            Event::FileChooserOpened { frame_id, mode, backend_node_id } => {
                let (frame_id, allows_multiple) = (frame_id.clone(), mode == "selectMultiple");
                state.file_chooser =
                    Some(state::FileChooser { frame_id, backend_node_id: *backend_node_id, allows_multiple })
            }
            Event::BindingCalled { name, payload, .. } if name == DOWNLOAD_BINDING_NAME => {
                self.downloads.handle_report(self, state, payload)
            }
            Event::DragIntercepted { data } => state.drag_data = Some(data.clone()),
            // `Capture` is the listener for these.
            Event::ScreencastFrame(_) => return false,
            Event::RequestPaused(paused) => self.handle_paused_request(state, session, paused),
            Event::AuthRequired { request_id, auth_challenge } => {
                self.handle_auth_challenge(state, session, request_id, auth_challenge)
            }
            other => {
                self.handle_navigation_event(state, tab, other);
                self.handle_network_event(state, session, other);
            }
        }
        true
    }

    fn handle_navigation_event(&self, state: &mut State, tab: &str, event: &Event) {
        match event {
            Event::FrameAttached { frame_id, parent_frame_id } => {
                state.frame_mut(tab, frame_id).parent = Some(parent_frame_id.clone())
            }
            // A swap only moves the frame to another process.
            Event::FrameDetached { frame_id, reason } if reason != "swap" => {
                state.frames.shift_remove(frame_id);
                state.remove_descendant_frames(frame_id);
            }
            Event::NavigationRequested { frame_id, url, disposition }
                if disposition == "currentTab" && url.starts_with("http") =>
            {
                let frame = state.frame_mut(tab, frame_id);
                if frame.navigation == Navigation::Idle {
                    frame.navigation = Navigation::Requested(Instant::now());
                }
            }
            Event::NavigationStarted { frame_id, loader_id, navigation_type } => {
                let is_same_document = navigation_type.to_lowercase().ends_with("samedocument");
                // The browser turns a link's download into a navigation if it redirects to another origin.
                if state.frame_mut(tab, frame_id).navigation == Navigation::Idle && frame_id == tab {
                    self.downloads.cancel_request();
                }
                let started = Navigation::Started { loader: loader_id.clone(), start_time: Instant::now() };
                state.frame_mut(tab, frame_id).navigation =
                    if is_same_document { Navigation::Requested(Instant::now()) } else { started };
            }
            Event::Navigated { frame } => commit_navigation(state, tab, frame),
            Event::NavigatedWithinDocument { frame_id, url } => {
                let frame = state.frame_mut(tab, frame_id);
                if matches!(frame.navigation, Navigation::Requested(_)) {
                    frame.navigation = Navigation::Idle;
                }
                if std::mem::replace(&mut frame.url, url.clone()) != *url && frame_id == tab {
                    state.push_event(BrowserEvent::Navigated { url: url.clone() });
                }
            }
            Event::StoppedLoading { frame_id } => {
                let has_loader = |frame: &&mut state::Frame| matches!(&frame.navigation, Navigation::Started { loader, .. } if !loader.is_empty());
                if let Some(frame) = state.frames.get_mut(frame_id).filter(has_loader) {
                    frame.navigation = Navigation::Idle;
                }
            }
            _ => {}
        }
    }

    fn handle_network_event(&self, state: &mut State, session: &str, event: &Event) {
        match event {
            Event::RequestSent { request_id, request, r#type } if request.url.starts_with("http") => {
                let start_time = matches!(r#type.as_deref(), Some("Script" | "Stylesheet")).then(Instant::now);
                let request = state::Request { url: request.url.clone(), session: session.to_owned(), start_time };
                state.request_total += 1;
                state.requests.insert(request_id.clone(), request);
            }
            Event::ResponseReceived { response }
                if response.status >= 400 && !response.url.ends_with("/favicon.ico") =>
            {
                state.push_event(BrowserEvent::RequestFailed {
                    url: response.url.clone(),
                    cause: format!("HTTP {}", response.status),
                });
            }
            Event::RequestFinished { request_id } => drop(state.requests.remove(request_id)),
            Event::RequestFailed { request_id, error_text } => {
                if let Some(request) = state.requests.remove(request_id).filter(|_| error_text != ABORTED_ERROR) {
                    state.push_event(BrowserEvent::RequestFailed { url: request.url, cause: error_text.clone() });
                }
                // A document request's ID equals its loader ID.
                let is_loading_request = |frame: &state::Frame| matches!(&frame.navigation, Navigation::Started { loader, .. } if loader == request_id);
                let Some((id, frame)) = state.frames.iter_mut().find(|(_, frame)| is_loading_request(frame)) else {
                    return;
                };
                if error_text == ABORTED_ERROR {
                    // Another navigation may have aborted this one.
                    frame.navigation = Navigation::Requested(Instant::now());
                } else if let Some(tab) = state.tabs.get_mut(id) {
                    tab.navigation_error = Some(error_text.clone());
                }
            }
            _ => {}
        }
    }

    /// Sets `frame` to `Navigation::Idle` after a download or a blocked request. Closes a popup with no document.
    pub fn handle_aborted_navigation(&self, state: &mut State, frame: &str) {
        if let Some(frame) = state.frames.get_mut(frame) {
            frame.navigation = Navigation::Idle;
        }
        if let Some(tab) = state.tabs.get(frame).filter(|tab| !tab.has_document) {
            match tab.opener.clone() {
                // Closing the popup would abort a download that is streaming through its session.
                Some(opener) if self.downloads.is_streaming() => state.active_tab_id = opener,
                _ => {
                    self.post(ROOT_SESSION, &CloseTargetParams::new(frame.to_owned()));
                    state.remove_tab(frame);
                }
            }
        }
    }
}

fn remove_session_contexts(state: &mut State, session: &str) {
    for frame in state.frames.values_mut() {
        frame.context.take_if(|context| context.session == session);
    }
    state.requests.retain(|_, request| request.session != session);
}

fn add_context(state: &mut State, tab: &str, session: &str, context: &ContextDescription) {
    let id = &context.aux_data.frame_id;
    if context.aux_data.is_default {
        // The page cannot forge this origin, and it is opaque for a sandboxed frame.
        state.frame_mut(tab, id).origin.clone_from(&context.origin);
    } else if context.name == WORLD_NAME {
        let (session, unique_id) = (session.to_owned(), context.unique_id.clone());
        let context = state::ExecutionContext {
            session,
            id: context.id,
            unique_id,
            is_loaded: false,
            registered_parent: None,
            labelled_text_count: 0,
            is_unresponsive: false,
        };
        state.frame_mut(tab, id).context = Some(context);
        if let Some(tab) = state.tabs.get_mut(id) {
            (tab.last_control_id, tab.control_id_owners) = (0, Vec::new());
        }
    }
}

fn commit_navigation(state: &mut State, tab: &str, info: &FrameInfo) {
    let url = info.unreachable_url.clone().unwrap_or_else(|| format!("{}{}", info.url, info.url_fragment));
    state.remove_descendant_frames(&info.id);
    let frame = state.frame_mut(tab, &info.id);
    frame.url.clone_from(&url);
    frame.parent = info.parent_id.clone().or(frame.parent.take());
    let is_blank = url == "about:blank";
    if !is_blank || !matches!(&frame.navigation, Navigation::Started { loader, .. } if loader.is_empty()) {
        frame.navigation = Navigation::Idle;
    }
    if let Some(tab) = state.tabs.get_mut(&info.id).filter(|_| !is_blank) {
        tab.has_document = true;
        tab.navigation_error = info.unreachable_url.as_ref().map(|_| tab.navigation_error.take().unwrap_or_default());
        state.push_event(BrowserEvent::Navigated { url });
    }
}
