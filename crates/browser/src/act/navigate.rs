//! Actions on the browser instead of an element: navigation, history and dialogs.

use std::time::Instant;

use chromiumoxide_cdp::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, HandleJavaScriptDialogParams, NavigateParams, NavigateToHistoryEntryParams,
};
use pilothouse_core::{BrowserEvent, Dialog, Digest, Reason, parse_http_url};
use pilothouse_privacy::{ExposeSecret, field_labels::is_private_label};
use serde::de::IgnoredAny;

use super::ActionExecution;
use crate::{
    Result,
    cdp::COMMAND_TIMEOUT,
    error::{ActionFailure, reject},
    page::{Navigation, Page},
    script::calls,
};

const NETWORK_ERROR_CAUSES: [(&str, &str); 9] = [
    ("NAME_NOT_RESOLVED", "its host name was not found"),
    ("CONNECTION_REFUSED", "nothing is listening there"),
    ("UNSAFE_PORT", "browsers refuse that port"),
    ("TIMED_OUT", "its server did not answer"),
    ("DISCONNECTED", "there is no network"),
    ("ERR_CERT", "its certificate is not trusted"),
    ("PROXY", "the proxy could not be used"),
    ("TOO_MANY_REDIRECTS", "it redirects for ever"),
    ("AUTH_CREDENTIALS", "it asks for a user name and password"),
];

pub fn build_navigation_error(url: &str, error: &str) -> ActionFailure {
    let cause = NETWORK_ERROR_CAUSES
        .iter()
        .find(|(fragment, _)| error.contains(fragment))
        .map_or("the browser could not load it", |(_, cause)| cause);
    let code = if error.is_empty() { String::new() } else { format!(" ({error})") };
    reject(Reason::NavigationFailed, format!("Cannot open {url}: {cause}{code}."))
}

impl Page {
    /// Returns the open dialog, waiting up to `PageOptions::step_timeout` for one.
    pub async fn wait_for_dialog(&self) -> Result<Dialog, ActionFailure> {
        self.poll_until(self.get_deadline(self.options.step_timeout), |state| state.get_blocking_error()).await;
        self.lock_state().get_active_tab()?;
        self.get_dialog().ok_or_else(|| reject(Reason::TargetNotFound, "No dialog is open."))
    }
}

impl ActionExecution<'_> {
    pub(super) async fn navigate(&mut self, url: &str) -> Result<(), ActionFailure> {
        let url = parse_http_url(url).map_err(|error| reject(Reason::NavigationFailed, error.to_string()))?;
        let session = self.begin_navigation(url.as_str())?;
        let reply = self.page.send::<_, IgnoredAny>(&session, &NavigateParams::new(url.as_str()));
        // The reply arrives only when the server responds. Once the navigation has started, `State` tracks it.
        let navigation_start = self.page.poll_until(self.page.get_deadline(COMMAND_TIMEOUT), |state| {
            let is_requested = state
                .frames
                .get(&state.active_tab_id)
                .is_some_and(|frame| matches!(frame.navigation, Navigation::Requested(_)));
            (!is_requested || state.get_blocking_error().is_some()).then_some(())
        });
        tokio::select! {
            reply = reply => drop(reply?),
            _ = navigation_start => {}
        }
        self.settle().await
    }

    pub(super) async fn go_back(&mut self) -> Result<(), ActionFailure> {
        self.page.wait_until_ready().await?;
        let history =
            self.page.execute(&self.page.get_active_session()?, GetNavigationHistoryParams::default()).await?;
        let previous_entry =
            usize::try_from(history.current_index - 1).ok().and_then(|index| history.entries.get(index));
        let Some(entry) = previous_entry.filter(|entry| entry.url != "about:blank") else {
            return self.return_to_opener().await;
        };
        let session = self.begin_navigation(&entry.url)?;
        self.worlds = self.page.get_top_world().into_iter().collect();
        if let Some(world) = self.worlds.first() {
            // A same-document history navigation runs the page's router, whose work must be tracked for settling.
            self.page.call(world, &calls::begin_action()).await?;
        }
        self.page.execute(&session, NavigateToHistoryEntryParams::new(entry.id)).await?;
        self.page.wait_until_ready().await?;
        self.settle().await
    }

    /// Checks `url` against the scope, marks the tab's navigation as requested, and returns its session ID.
    fn begin_navigation(&mut self, url: &str) -> Result<String, ActionFailure> {
        let mut state = self.page.lock_state();
        if let Some(error) = state.get_blocking_error() {
            return Err(error.into());
        }
        if !state.is_readable(url, true) {
            state.push_event(BrowserEvent::NavigationBlocked { url: url.to_owned(), frame: false });
            return Err(reject(Reason::DomainBlocked, format!("{url} is outside the run's scope.")));
        }
        let tab_id = state.active_tab_id.clone();
        state.frame_mut(&tab_id, &tab_id).navigation = Navigation::Requested(Instant::now());
        self.mark_delivered(false);
        Ok(state.get_active_tab()?.session.clone())
    }

    pub(super) async fn handle_dialog(&mut self, accept: bool, text: Option<&str>) -> Result<(), ActionFailure> {
        let page = self.page;
        let dialog = page.wait_for_dialog().await?;
        if self.approved_digest.is_some_and(|digest| *digest != Digest::hash(&dialog.message)) {
            return Err(reject(Reason::TargetChanged, format!("The dialog now says \"{}\".", dialog.message)));
        }
        if let Some(text) =
            text.filter(|text| !text.is_empty() && !text.contains('‹') && is_private_label(&dialog.message))
        {
            page.options.redactor.add_literal("prompt", text);
        }
        let restored_text = text.map(|text| page.options.redactor.restore(text, &page.url())).transpose()?;
        let (default_text, frame) = page
            .lock_state()
            .get_active_tab()
            .map(|tab| (tab.prompt_default_text.clone(), tab.dialog_frame_id.clone()))?;
        let prompt_text =
            Some(restored_text.map_or(default_text, |restored_text| restored_text.expose_secret().to_owned()));
        let session = page.get_active_session()?;
        page.update_state(|state| {
            state.tabs.get_mut(&state.active_tab_id).into_iter().for_each(|tab| tab.dialog = None)
        });
        self.mark_sending();
        page.execute(&session, HandleJavaScriptDialogParams { accept, prompt_text }).await?;
        self.mark_delivered(true);
        let worlds = page.lock_state().get_ancestor_worlds(&frame);
        self.worlds = worlds.unwrap_or_else(|_| page.get_top_world().into_iter().collect());
        self.settle().await
    }
}
