//! `Page`: one run's first tab and its popups, with their state and CDP sessions.

mod calls;
mod downloads;
mod intercept;
mod listener;
mod load;
mod setup;
mod state;
mod tabs;

use std::{
    ops::Deref,
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use chromiumoxide_types::Command;
use parking_lot::{Mutex, MutexGuard};
use pilothouse_core::{BrowserEvent, Dialog, Emulation, Tab, VisitText, truncate};
use pilothouse_policy::Scope;
use pilothouse_privacy::Redactor;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

use self::downloads::Downloads;
pub use self::state::{FileChooser, Navigation, State, World};
use crate::{PausableClock, RequestSink, Result, browser::BrowserInner};

const MAX_EVENT_TEXT_LENGTH: usize = 500;

pub struct PageOptions {
    pub emulation: Emulation,
    pub scope: Scope,
    pub redactor: Redactor,
    /// The directory in which downloads are saved.
    pub downloads: PathBuf,
    /// How long an action waits for its target.
    pub step_timeout: Duration,
    /// Uses a separate browser context, so that it shares no cookies or storage with other pages.
    pub isolated: bool,
    /// The instant at which `Frame::at_ms` is zero.
    pub epoch: Instant,
    pub requests: RequestSink,
}

#[derive(Clone)]
pub struct Page(Arc<PageInner>);

pub struct WeakPage(Weak<PageInner>);

impl WeakPage {
    pub fn upgrade(&self) -> Option<Page> {
        self.0.upgrade().map(Page)
    }
}

impl Deref for Page {
    type Target = PageInner;

    fn deref(&self) -> &PageInner {
        &self.0
    }
}

pub struct PageInner {
    pub browser: Arc<BrowserInner>,
    pub options: PageOptions,
    pub downloads: Downloads,
    /// Paused while a request is held for a user, since the page may be unable to respond meanwhile.
    pub clock: PausableClock,
    /// The ID of the browser context that was created for this page, if any.
    context: Option<String>,
    state: Mutex<State>,
    changed: Notify,
    call_count: AtomicU32,
}

impl Page {
    pub fn downgrade(&self) -> WeakPage {
        WeakPage(Arc::downgrade(&self.0))
    }

    pub fn context_id(&self) -> Option<&str> {
        self.context.as_deref()
    }

    /// The reading of `clock` when `timeout` has passed.
    pub fn get_deadline(&self, timeout: Duration) -> Duration {
        self.clock.elapsed() + timeout
    }

    pub fn url(&self) -> String {
        let url = {
            let state = self.lock_state();
            state.frames.get(&state.active_tab_id).map_or_default(|frame| frame.url.clone())
        };
        self.options.redactor.redact_text(&url, &url)
    }

    pub fn get_dialog(&self) -> Option<Dialog> {
        let dialog = self.lock_state().get_active_tab().ok()?.dialog.clone()?;
        Some(self.redact_value(dialog, &self.url()))
    }

    pub fn drain_events(&self) -> Vec<BrowserEvent> {
        let events = std::mem::take(&mut self.lock_state().events);
        if events.is_empty() {
            return events;
        }
        let mut events = self.redact_value(events, &self.url());
        for event in &mut events {
            if let BrowserEvent::ConsoleError { text }
            | BrowserEvent::Alert { message: text }
            | BrowserEvent::RequestFailed { url: text, .. } = event
            {
                *text = truncate(text, MAX_EVENT_TEXT_LENGTH);
            }
        }
        events
    }

    pub fn add_to_scope(&self, url: &str) {
        self.lock_state().scope.allow(url);
    }

    pub fn tabs(&self) -> Vec<Tab> {
        let state = self.lock_state();
        let url =
            |id: &String| state.frames.get(id).map(|frame| self.options.redactor.redact_text(&frame.url, &frame.url));
        let tabs = (0..).zip(state.tabs.keys());
        tabs.map(|(index, id)| Tab { index, url: url(id).unwrap_or_default(), active: *id == state.active_tab_id })
            .collect()
    }

    pub fn cdp_call_count(&self) -> u32 {
        self.call_count.load(Ordering::Relaxed)
    }

    /// Redacts `value`, which was read from `origin`. Its tokens can then be typed on that origin.
    pub fn redact_value<T: VisitText>(&self, value: T, origin: &str) -> T {
        self.options.redactor.redact_from(value, origin).into_inner()
    }

    pub fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn update_state(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock_state());
        self.changed.notify_waiters();
    }

    /// The active tab's session.
    pub fn get_active_session(&self) -> Result<String> {
        Ok(self.lock_state().get_active_tab()?.session.clone())
    }

    /// Returns the active tab's top world without waiting for it to load.
    pub fn get_top_world(&self) -> Option<World> {
        let state = self.lock_state();
        state.get_world(&state.active_tab_id)
    }

    /// Evaluates `predicate` after each state change until it returns `Some`. The caller must apply a timeout.
    pub async fn wait_until<T>(&self, mut predicate: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            let value = predicate(&mut self.lock_state());
            match value {
                Some(value) => return value,
                None => changed.await,
            }
        }
    }

    /// Like `wait_until`, but also evaluates `predicate` every 25 ms. Returns `None` after `deadline` on `clock`.
    pub async fn poll_until<T>(
        &self,
        deadline: Duration,
        mut predicate: impl FnMut(&mut State) -> Option<T>,
    ) -> Option<T> {
        loop {
            let value = tokio::time::timeout(Duration::from_millis(25), self.wait_until(&mut predicate)).await.ok();
            if value.is_some() || self.clock.elapsed() >= deadline {
                return value;
            }
        }
    }

    pub fn send<C: Command, R: DeserializeOwned>(
        &self,
        session: &str,
        command: &C,
    ) -> impl Future<Output = Result<R>> + use<C, R> {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        self.browser.cdp.send(session, command)
    }

    pub fn post(&self, session: &str, command: &impl Command) {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        self.browser.cdp.post(session, command);
    }

    pub async fn execute<C: Command>(&self, session: &str, command: C) -> Result<C::Response> {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        self.browser.cdp.call(session, command).await
    }
}
