//! Opens, switches and closes tabs. Only tabs that the page opened are closed.

use std::{
    convert::Infallible,
    sync::{Arc, Weak},
    time::Duration,
};

use chromiumoxide_cdp::cdp::browser_protocol::{
    browser::{SetDownloadBehaviorBehavior, SetDownloadBehaviorParams},
    target::{
        ActivateTargetParams, AttachToTargetParams, CloseTargetParams, CreateBrowserContextParams, CreateTargetParams,
        DetachFromTargetParams, DisposeBrowserContextParams, GetTargetsParams,
    },
};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::Deserialize;

use super::{Page, PageInner, PageOptions, State, state::PendingTarget};
use crate::{
    BrowserError, PausableClock, Result,
    browser::BrowserInner,
    cdp::{COMMAND_TIMEOUT, Listener, ROOT_SESSION, events::TargetInfo},
    script::calls,
};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// The tab strip and the address bar of a headed window.
const WINDOW_FRAME_HEIGHT: u32 = 140;

impl Page {
    pub async fn open(browser: Arc<BrowserInner>, options: PageOptions) -> Result<Self> {
        let context = create_context(&browser, &options).await?;
        let state = Mutex::new(State::new(options.scope.clone()));
        let clock = PausableClock::start();
        let (downloads, changed, call_count) = Default::default();
        let page =
            Self(Arc::new(PageInner { browser, options, downloads, clock, context, state, changed, call_count }));
        page.browser.cdp.add_listener(Arc::downgrade(&page.0) as Weak<dyn Listener>);
        page.browser.router.add_page(&page);
        if let Some(directory) = &page.browser.download_directory {
            let behavior = SetDownloadBehaviorParams {
                behavior: SetDownloadBehaviorBehavior::AllowAndName,
                browser_context_id: page.context.clone().map(Into::into),
                download_path: Some(directory.display().to_string()),
                events_enabled: Some(true),
            };
            page.post(ROOT_SESSION, &behavior);
        }
        let target =
            if page.browser.options.attach { page.find_matching_tab().await? } else { page.create_tab().await? };
        let is_attached = page.lock_state().tabs.contains_key(&target);
        page.lock_state().pending_target =
            if is_attached { PendingTarget::None } else { PendingTarget::Tab(target.clone()) };
        if !is_attached {
            page.execute(
                ROOT_SESSION,
                AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(target) },
            )
            .await?;
        }
        let setup = tokio::time::timeout(2 * COMMAND_TIMEOUT, page.set_up_session(&page.get_active_session()?, true));
        let setup_result = tokio::select! {
            result = setup => result,
            never = page.reload_if_discarded() => match never {},
        };
        if let Err(error) = setup_result.unwrap_or(Err(BrowserError::Unresponsive)) {
            page.close().await;
            return Err(error);
        }
        Ok(page)
    }

    /// A discarded tab has no renderer, so attaching reports it as crashed. Activating it reloads it.
    async fn reload_if_discarded(&self) -> Infallible {
        let tab_id = self
            .wait_until(|state| {
                let tab = state.tabs.get_mut(&state.active_tab_id).filter(|_| self.browser.options.attach)?;
                std::mem::take(&mut tab.is_crashed).then(|| state.active_tab_id.clone())
            })
            .await;
        self.post(ROOT_SESSION, &ActivateTargetParams::new(tab_id));
        std::future::pending().await
    }

    async fn create_tab(&self) -> Result<String> {
        let mut tab = CreateTargetParams::new("about:blank");
        tab.browser_context_id = self.context.clone().map(Into::into);
        if self.browser.options.cdp_url.is_none() {
            let (width, height) = self.get_viewport_size();
            (tab.new_window, tab.width, tab.height) =
                (Some(true), Some(width.into()), Some((height + WINDOW_FRAME_HEIGHT).into()));
        }
        let options = &self.browser.options;
        // Nothing else opens tabs in a headless browser with a temporary profile, so claim the next tab instead of
        // attaching twice.
        if self.context.is_none() && options.cdp_url.is_none() && options.profile.is_none() && !options.headed {
            self.lock_state().pending_target = PendingTarget::NextTab;
        }
        Ok(self.execute(ROOT_SESSION, tab).await?.target_id.into())
    }

    async fn find_matching_tab(&self) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Targets {
            target_infos: Vec<TargetInfo>,
        }

        let reply =
            tokio::time::timeout(COMMAND_TIMEOUT, self.send::<_, Targets>(ROOT_SESSION, &GetTargetsParams::default()));
        let targets = reply.await.map_err(|_| BrowserError::Unresponsive)??.target_infos;
        let query = self.browser.options.target_match.as_deref().unwrap_or_default();
        let matches = |tab: &&TargetInfo| {
            tab.r#type == "page"
                && !tab.url.starts_with("devtools:")
                && (tab.url.contains(query) || tab.title.contains(query))
        };
        let mut state = self.lock_state();
        // A task with no URL has an empty scope, and applies to the tab's current page.
        let tab_in_scope =
            targets.iter().filter(matches).find(|tab| tab.url != "about:blank" && state.scope.allows(&tab.url, true));
        let tab = tab_in_scope.or_else(|| {
            targets.iter().find(matches).filter(|tab| state.scope.is_empty() || !tab.url.starts_with("http"))
        });
        let tab = tab.ok_or_else(|| {
            BrowserError::NoSuchTab(format!("No open tab within the run's scope has \"{query}\" in its title or URL."))
        })?;
        state.attached_url = Some(tab.url.clone());
        state.scope.allow(&tab.url);
        Ok(tab.target_id.clone())
    }

    fn get_tab_id(&self, index: u32) -> Result<String> {
        let id = self.lock_state().tabs.keys().nth(index as usize).cloned();
        id.ok_or_else(|| BrowserError::NoSuchTab(format!("There is no tab {index}.")))
    }

    pub async fn switch_tab(&self, index: u32) -> Result<()> {
        let id = self.get_tab_id(index)?;
        self.update_state(|state| state.active_tab_id.clone_from(&id));
        self.execute(ROOT_SESSION, ActivateTargetParams::new(id)).await.map(drop)
    }

    pub async fn close_tab(&self, index: u32) -> Result<()> {
        let id = self.get_tab_id(index)?;
        if self.lock_state().tabs.get(&id).is_none_or(|tab| tab.opener.is_none()) {
            return Err(BrowserError::NoSuchTab("The run's first tab stays open until the run ends.".to_owned()));
        }
        self.execute(ROOT_SESSION, CloseTargetParams::new(id.clone())).await?;
        self.update_state(|state| state.remove_tab(&id));
        Ok(())
    }

    /// Closes the tabs that the page opened, and removes the injected scripts from any other.
    pub async fn close(&self) {
        let options = &self.browser.options;
        // Terminating the browser is faster than closing its only page.
        if options.cdp_url.is_none() && !options.keep_open && self.context.is_none() {
            return;
        }
        let tabs: Vec<_> =
            self.lock_state().tabs.iter().map(|(id, tab)| (id.clone(), tab.session.clone(), tab.is_owned)).collect();
        let releases = join_all(
            tabs.into_iter()
                .map(|(id, session, is_owned)| self.release_tab(id, session, is_owned && !options.keep_open)),
        );
        let _ = tokio::time::timeout(2 * CLOSE_TIMEOUT, releases).await;
        if let Some(context) = self.context.clone().filter(|_| !options.keep_open) {
            let _ = self.execute(ROOT_SESSION, DisposeBrowserContextParams::new(context)).await;
        }
    }

    async fn release_tab(&self, id: String, session: String, should_close: bool) {
        if should_close {
            self.post(ROOT_SESSION, &CloseTargetParams::new(id.clone()));
        } else {
            let worlds: Vec<_> = {
                let state = self.lock_state();
                state
                    .frames
                    .iter()
                    .filter(|(_, frame)| frame.tab == id)
                    .filter_map(|(frame, _)| state.get_world(frame))
                    .collect()
            };
            let detach = calls::detach();
            let detach_calls = join_all(worlds.iter().map(|world| self.call(world, &detach)));
            let _ = tokio::time::timeout(CLOSE_TIMEOUT, detach_calls).await;
            // Detaching ends interception, emulation and script injection.
            self.post(ROOT_SESSION, &DetachFromTargetParams { session_id: Some(session.into()) });
        }
        self.poll_until(self.get_deadline(CLOSE_TIMEOUT), |state| {
            (state.is_disconnected || !state.tabs.contains_key(&id)).then_some(())
        })
        .await;
    }
}

async fn create_context(browser: &BrowserInner, options: &PageOptions) -> Result<Option<String>> {
    let proxy_server = options.emulation.proxy.clone();
    if proxy_server.is_some() && (browser.options.attach || browser.options.profile.is_some()) {
        return Err(BrowserError::Launch(
            "a task's `proxy` requires a temporary profile, so it cannot be used with --attach or --profile".into(),
        ));
    }
    if browser.options.attach || !(options.isolated || proxy_server.is_some()) {
        return Ok(None);
    }
    // By default, Chromium bypasses the proxy for loopback addresses.
    let proxy_bypass_list = proxy_server.as_ref().map(|_| "<-loopback>".to_owned());
    let dispose_on_detach = Some(!browser.options.keep_open);
    let context =
        CreateBrowserContextParams { dispose_on_detach, proxy_server, proxy_bypass_list, ..Default::default() };
    Ok(Some(browser.cdp.call(ROOT_SESSION, context).await?.browser_context_id.into()))
}
