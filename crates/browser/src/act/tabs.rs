//! Actions that change the active tab.

use chromiumoxide_cdp::cdp::browser_protocol::target::GetTargetInfoParams;
use pilothouse_core::{Reason, TabSelector};
use serde::Deserialize;

use super::ActionExecution;
use crate::{
    BrowserError, Result,
    cdp::{ROOT_SESSION, events::TargetInfo},
    error::{ActionFailure, reject},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfoReply {
    target_info: TargetInfo,
}

impl ActionExecution<'_> {
    pub(super) async fn switch_tab(&mut self, selector: Option<&TabSelector>) -> Result<(), ActionFailure> {
        let index = match selector {
            Some(selector) => self.find_tab(selector).await?,
            None => match self.page.tabs().len() as u32 {
                ..2 => return Err(reject(Reason::TargetNotFound, "No other tab is open.")),
                tab_count => (self.get_active_index()? + 1) % tab_count,
            },
        };
        self.finish_tab_change(self.page.switch_tab(index).await).await
    }

    pub(super) async fn close_tab(&mut self, selector: Option<&TabSelector>) -> Result<(), ActionFailure> {
        let index = match selector {
            Some(selector) => self.find_tab(selector).await?,
            None => self.get_active_index()?,
        };
        self.finish_tab_change(self.page.close_tab(index).await).await
    }

    /// Closes a popup that has no history, which activates its opener.
    pub(super) async fn return_to_opener(&mut self) -> Result<(), ActionFailure> {
        if self.page.lock_state().get_active_tab()?.opener.is_none() {
            return Err(reject(Reason::NavigationFailed, "There is no earlier page to go back to."));
        }
        self.close_tab(None).await
    }

    async fn finish_tab_change(&mut self, result: Result<()>) -> Result<(), ActionFailure> {
        if let Err(BrowserError::NoSuchTab(message)) = result {
            return Err(reject(Reason::TargetNotFound, message));
        }
        result?;
        self.mark_delivered(true);
        self.page.wait_until_ready().await?;
        Ok(())
    }

    fn get_active_index(&self) -> Result<u32> {
        self.page.tabs().iter().find(|tab| tab.active).map(|tab| tab.index).ok_or(BrowserError::TabClosed)
    }

    async fn find_tab(&self, selector: &TabSelector) -> Result<u32, ActionFailure> {
        let text = match selector {
            TabSelector::Index(index) => return Ok(*index),
            TabSelector::Text(text) => text,
        };
        let tab_ids: Vec<String> = self.page.lock_state().tabs.keys().cloned().collect();
        let mut matches = Vec::new();
        for (index, id) in (0..).zip(tab_ids) {
            let command = GetTargetInfoParams { target_id: Some(id.into()) };
            let tab = self.page.send::<_, TargetInfoReply>(ROOT_SESSION, &command).await?.target_info;
            if [tab.title, tab.url].iter().any(|part| part.to_lowercase().contains(&text.to_lowercase())) {
                matches.push(index);
            }
        }
        match matches[..] {
            [index] => Ok(index),
            [] => Err(reject(Reason::TargetNotFound, format!("No tab has \"{text}\" in its title or URL."))),
            _ => {
                Err(reject(Reason::AmbiguousTarget, format!("Tabs {matches:?} have \"{text}\" in their title or URL.")))
            }
        }
    }
}
