//! The state of a page's tabs and frames, maintained from CDP events.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    time::Instant,
};

use indexmap::IndexMap;
use pilothouse_core::{BrowserEvent, ControlId, Dialog};
use pilothouse_policy::Scope;

use crate::{BrowserError, Result, requests::CauseTracker};

/// Limits console errors and failed requests, so that a page that logs in a loop cannot fill the journal.
const MAX_DIAGNOSTIC_EVENT_COUNT: usize = 20;
const MAX_EVENT_COUNT: usize = 200;

pub struct State {
    pub scope: Scope,
    /// The initial URL of an attached tab. A desktop app's pages can use a scheme other than HTTP.
    pub attached_url: Option<String>,
    /// By target ID, which is also the ID of the tab's top frame.
    pub tabs: IndexMap<String, Tab>,
    pub active_tab_id: String,
    pub frames: IndexMap<String, Frame>,
    /// Tab IDs by session ID, including the sessions of cross-site frames.
    pub sessions: HashMap<String, String>,
    pub pending_target: PendingTarget,
    /// The request time of each popup that the browser has not yet created, and whether it has an HTTP URL.
    pub expected_popups: VecDeque<(Instant, bool)>,
    pub requests: HashMap<String, Request>,
    /// How many HTTP requests have been sent since the page opened.
    pub request_total: u32,
    pub causes: CauseTracker,
    /// The requests that the gate has not yet released or dropped.
    pub paused_request_count: u32,
    /// How many requests have been held for a user since the page opened.
    pub held_request_total: u32,
    pub challenged_requests: HashSet<String>,
    pub file_chooser: Option<FileChooser>,
    pub drag_data: Option<serde_json::Value>,
    pub events: Vec<BrowserEvent>,
    /// Counts the effects that an action can have outside the document: navigations, tabs, dialogs and downloads.
    pub side_effect_count: u64,
    pub is_disconnected: bool,
}

/// An intercepted chooser, and the file input that opened it.
pub struct FileChooser {
    pub frame_id: String,
    pub backend_node_id: i64,
    pub allows_multiple: bool,
}

/// The tab that is being opened or attached to.
pub enum PendingTarget {
    None,
    NextTab,
    Tab(String),
}

#[derive(Default)]
pub struct Tab {
    pub session: String,
    pub opener: Option<String>,
    /// The page opened this tab, and therefore closes it.
    pub is_owned: bool,
    /// False for a popup that has only led to a download or a blocked request.
    pub has_document: bool,
    pub dialog: Option<Dialog>,
    /// The initial text of an open `prompt` dialog.
    pub prompt_default_text: String,
    /// The frame whose script opened `dialog`.
    pub dialog_frame_id: String,
    pub is_crashed: bool,
    pub is_unresponsive: bool,
    /// The network error of its last navigation.
    pub navigation_error: Option<String>,
    /// When its current document finished loading.
    pub load_time: Option<Instant>,
    /// The highest control ID assigned in this tab.
    pub last_control_id: ControlId,
    /// The first ID of each consecutive range of control IDs, and the frame that assigned the range.
    pub control_id_owners: Vec<(ControlId, String)>,
}

#[derive(Default)]
pub struct Frame {
    pub tab: String,
    pub parent: Option<String>,
    pub url: String,
    pub origin: String,
    pub context: Option<ExecutionContext>,
    pub navigation: Navigation,
}

/// The injected script's isolated world in a frame's current document.
pub struct ExecutionContext {
    pub session: String,
    pub id: i64,
    pub unique_id: String,
    pub is_loaded: bool,
    /// The `unique_id` of the parent world in which this frame's owner element is registered.
    pub registered_parent: Option<String>,
    /// How many `LabelledText`s the redactor has received from it. It sends later ones until this acknowledges them.
    pub labelled_text_count: u32,
    /// A call timed out. The frame is skipped until it responds, so that it cannot delay every step.
    pub is_unresponsive: bool,
}

#[derive(Default, PartialEq)]
pub enum Navigation {
    #[default]
    Idle,
    /// Requested by the page. The browser may never start it, as for a `mailto:` link.
    Requested(Instant),
    Started {
        loader: String,
        start_time: Instant,
    },
}

pub struct Request {
    pub url: String,
    pub session: String,
    /// Set only for a script or a stylesheet, which the page may be waiting for.
    pub start_time: Option<Instant>,
}

/// Identifies the injected script in one document. It becomes invalid when that document is replaced.
#[derive(Clone, Debug, PartialEq)]
pub struct World {
    pub tab: String,
    pub frame: String,
    pub parent: Option<String>,
    pub session: String,
    pub context_id: i64,
    pub unique_id: String,
    pub origin: String,
    pub url: String,
}

impl State {
    pub fn new(scope: Scope) -> Self {
        Self {
            scope,
            attached_url: None,
            tabs: IndexMap::new(),
            active_tab_id: String::new(),
            frames: IndexMap::new(),
            sessions: HashMap::new(),
            pending_target: PendingTarget::None,
            expected_popups: VecDeque::new(),
            requests: HashMap::new(),
            request_total: 0,
            causes: CauseTracker::default(),
            paused_request_count: 0,
            held_request_total: 0,
            challenged_requests: HashSet::new(),
            file_chooser: None,
            drag_data: None,
            events: Vec::new(),
            side_effect_count: 0,
            is_disconnected: false,
        }
    }

    pub fn get_active_tab(&self) -> Result<&Tab> {
        match self.tabs.get(&self.active_tab_id) {
            _ if self.is_disconnected => Err(BrowserError::Lost),
            None => Err(BrowserError::TabClosed),
            Some(tab) if tab.is_crashed => Err(BrowserError::Crashed),
            Some(tab) if tab.is_unresponsive => Err(BrowserError::Unresponsive),
            Some(tab) => Ok(tab),
        }
    }

    pub fn is_readable(&self, url: &str, top_level: bool) -> bool {
        let get_scheme = |url: &str| url.split_once(':').map(|(get_scheme, _)| get_scheme.to_owned());
        let is_app_page = !url.starts_with("http")
            && self.attached_url.as_deref().is_some_and(|attached_url| get_scheme(attached_url) == get_scheme(url));
        is_app_page || self.scope.allows(url, top_level)
    }

    /// Returns why the active tab cannot respond to a call, if it cannot.
    pub fn get_blocking_error(&self) -> Option<BrowserError> {
        self.get_active_tab().map_or_else(Some, |tab| tab.dialog.is_some().then_some(BrowserError::DialogOpen))
    }

    pub fn frame_mut(&mut self, tab: &str, id: &str) -> &mut Frame {
        self.frames.entry(id.to_owned()).or_insert_with(|| Frame { tab: tab.to_owned(), ..Frame::default() })
    }

    pub fn context_mut(&mut self, world: &World) -> Option<&mut ExecutionContext> {
        self.frames.get_mut(&world.frame)?.context.as_mut().filter(|context| context.unique_id == world.unique_id)
    }

    /// Returns `None` for a frame outside a strict scope, even if it loaded before the tab was attached.
    pub fn get_world(&self, id: &str) -> Option<World> {
        let frame = self.frames.get(id)?;
        let context = frame.context.as_ref().filter(|context| !context.is_unresponsive)?;
        (frame.parent.is_none() || self.is_readable(&frame.url, false)).then(|| World {
            tab: frame.tab.clone(),
            frame: id.to_owned(),
            parent: frame.parent.clone(),
            session: context.session.clone(),
            context_id: context.id,
            unique_id: context.unique_id.clone(),
            origin: frame.origin.clone(),
            url: frame.url.clone(),
        })
    }

    pub fn get_child_worlds(&self, parent: &str) -> Vec<World> {
        let children = self.frames.iter().filter(|(_, frame)| frame.parent.as_deref() == Some(parent));
        children.filter_map(|(id, _)| self.get_world(id)).collect()
    }

    /// Whether a child frame of `parent` has a document that is unresponsive or outside the scope.
    pub fn has_unreadable_child(&self, parent: &str) -> bool {
        self.frames.iter().any(|(id, frame)| {
            frame.parent.as_deref() == Some(parent) && frame.context.is_some() && self.get_world(id).is_none()
        })
    }

    /// Returns the world that contains `control`, then those of its ancestor frames.
    pub fn get_control_worlds(&self, control: ControlId) -> Result<Vec<World>> {
        let owner = self.get_active_tab()?.control_id_owners.iter().rfind(|(first, _)| *first <= control);
        self.get_ancestor_worlds(owner.map_or(&self.active_tab_id, |(_, frame)| frame))
    }

    pub fn get_ancestor_worlds(&self, frame: &str) -> Result<Vec<World>> {
        let mut worlds = vec![self.get_world(frame).ok_or(BrowserError::DocumentDetached)?];
        while let Some(parent) = worlds.last().and_then(|world| world.parent.as_deref()) {
            worlds.push(self.get_world(parent).ok_or(BrowserError::DocumentDetached)?);
        }
        Ok(worlds)
    }

    /// Records that `world` has assigned the control IDs from the tab's last one up to `next_control_id`, exclusive.
    pub fn record_control_ids(&mut self, world: &World, next_control_id: ControlId) {
        if self.context_mut(world).is_some()
            && let Some(tab) = self.tabs.get_mut(&world.tab)
            && next_control_id > tab.last_control_id + 1
        {
            if tab.control_id_owners.last().is_none_or(|(_, frame)| *frame != world.frame) {
                tab.control_id_owners.push((tab.last_control_id + 1, world.frame.clone()));
            }
            tab.last_control_id = next_control_id - 1;
        }
    }

    pub fn remove_descendant_frames(&mut self, parent: &str) {
        let children = self.frames.iter().filter(|(_, frame)| frame.parent.as_deref() == Some(parent));
        for child in children.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.frames.shift_remove(&child);
            self.remove_descendant_frames(&child);
        }
    }

    pub fn remove_tab(&mut self, id: &str) {
        let Some(tab) = self.tabs.shift_remove(id) else { return };
        self.frames.retain(|_, frame| frame.tab != id);
        self.sessions.retain(|_, owner| owner != id);
        if self.active_tab_id == id {
            let opener = tab.opener.filter(|opener| self.tabs.contains_key(opener));
            self.active_tab_id = opener.or_else(|| self.tabs.keys().last().cloned()).unwrap_or_default();
        }
        if tab.has_document {
            self.push_event(BrowserEvent::TabClosed);
        }
    }

    pub fn push_event(&mut self, event: BrowserEvent) {
        let is_diagnostic = matches!(event, BrowserEvent::ConsoleError { .. } | BrowserEvent::RequestFailed { .. });
        let is_essential = matches!(
            event,
            BrowserEvent::NavigationBlocked { frame: false, .. }
                | BrowserEvent::Downloaded { .. }
                | BrowserEvent::DownloadFailed { .. }
        );
        self.side_effect_count += u64::from(!is_diagnostic);
        if is_essential || self.events.len() < if is_diagnostic { MAX_DIAGNOSTIC_EVENT_COUNT } else { MAX_EVENT_COUNT }
        {
            self.events.push(event);
        }
    }
}
