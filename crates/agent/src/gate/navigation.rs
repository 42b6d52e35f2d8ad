//! The gate's navigation and tab operations: the start URL, URLs outside the scope, and a client's tabs.

use std::{sync::Arc, time::Duration};

use pilothouse_core::{
    Action, ActionResult, AuthorizationSource, BrowserEvent, EventKind, NoteKind, PromptKind, Reason,
};
use pilothouse_policy::risk;
use tokio::time::sleep;

use super::{ActionRequest, ActionSource, AuthorizedAction, Gate};
use crate::{AccessKind, RunError, page_access::Page};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

impl Gate {
    /// Opens the start URL of a task that a user wrote. It is not classified, and does not count as an action.
    pub async fn open_start_url(&self, url: String) -> Result<ActionResult, RunError> {
        let counts = self.counts();
        let authorized = self.authorize_url(url, AuthorizationSource::Rules);
        let (result, _) = self.dispatch_action(authorized, None).await?;
        self.state.lock().counts = counts;
        Ok(result)
    }

    /// Authorizes opening `url`, which a user wrote or approved.
    fn authorize_url(&self, url: String, source: AuthorizationSource) -> AuthorizedAction {
        let request = ActionRequest {
            is_start_url: true,
            ..ActionRequest::new(Action::Navigate { url }, ActionSource::Task, false)
        };
        let context = self.build_minimal_context(&request.action);
        AuthorizedAction::non_sensitive(Arc::new(self.state.lock().history.assess_action(request, context)), source)
    }

    /// Journals the browser's events. A blocked top-level navigation ends the run, unless a user adds its URL to the
    /// scope. Returns whether such a URL was then opened.
    pub async fn handle_browser_events(&self) -> Result<bool, RunError> {
        let Some(page) = self.page.get_open_page() else { return Ok(false) };
        let mut has_navigated = false;
        while let Some(url) = self.take_blocked_url() {
            let response = self.prompter.prompt_user(PromptKind::Scope { url: url.clone() }).await;
            let Some(user) = response.get_authorization() else {
                let message = format!("{url} is outside this run's scope. To allow it, pass --allow-domain.");
                return Err(RunError::new(Reason::DomainBlocked, message));
            };
            page.input.0.add_to_scope(&url);
            self.page.add_to_scope(&url);
            self.dispatch_action(self.authorize_url(url, user), None).await?;
            has_navigated = true;
        }
        Ok(has_navigated)
    }

    /// Journals the browser's events, and returns the URL of the last top-level navigation that the scope blocked.
    pub fn take_blocked_url(&self) -> Option<String> {
        self.emit_browser_events();
        self.state.lock().blocked_url.take()
    }

    /// Resolves when `take_blocked_url` would return a URL.
    pub(super) async fn wait_for_blocked_url(&self) {
        loop {
            self.emit_browser_events();
            if self.state.lock().blocked_url.is_some() {
                return;
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    pub fn emit_browser_events(&self) {
        let Some(page) = self.page.get_open_page() else { return };
        for event in page.reader.drain_events().into_inner() {
            if let BrowserEvent::NavigationBlocked { url, frame: false } = &event {
                self.state.lock().blocked_url = Some(url.clone());
            }
            self.events.emit(EventKind::Browser { event });
        }
    }

    /// Opens `url` in `page`, a temporary page that a client reads. A sensitive URL is rejected without a prompt, since
    /// several of these pages load concurrently and no user sees them.
    pub async fn open_url_for_reading(&self, page: &Page, url: String) -> Result<(), RunError> {
        self.page.check_host_access(AccessKind::Read, url.clone()).await?;
        let action = Action::Navigate { url: url.clone() };
        if let Some(risk) = risk::assess_action(&action, &*page.reader.read_action_context(&action).await??, None).risk
        {
            return Err(RunError::new(Reason::SensitiveAction, format!("{url} was not opened. {}", risk.explanation)));
        }
        self.write_note(format!("Reading {url} in a separate tab."))?;
        let result = page.input.send_action(self.authorize_url(url, AuthorizationSource::Rules), 0).await?;
        result.error.map_or(Ok(()), |error| Err(error.into()))
    }

    pub async fn switch_tab(&self, index: u32) -> Result<(), RunError> {
        let page = self.page.get_page(AccessKind::Act).await?;
        self.write_note(format!("Switching to tab {index}."))?;
        Ok(page.input.0.switch_tab(index).await?)
    }

    pub async fn close_tab(&self, index: u32) -> Result<(), RunError> {
        let page = self.page.get_page(AccessKind::Act).await?;
        self.write_note(format!("Closing tab {index}."))?;
        Ok(page.input.0.close_tab(index).await?)
    }

    /// Journals an operation that is not a step's action. Fails if the journal cannot be written.
    fn write_note(&self, text: String) -> Result<(), RunError> {
        self.events.emit_note(NoteKind::Info, text);
        self.events.ensure_written(false)
    }
}
