//! A launched or remote browser, which several pages can share.

use std::{
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use chromiumoxide_cdp::cdp::browser_protocol::{
    browser::{CloseParams, GetVersionParams},
    fetch,
    target::{FilterEntry, SetAutoAttachParams, TargetFilter},
};
use parking_lot::Mutex;
use serde::de::IgnoredAny;

use crate::{
    BrowserError, Result,
    cdp::{Cdp, ROOT_SESSION, transport},
    process::{Process, Watchdog},
    requests::{RequestRouter, build_request_patterns},
};

const START_TIMEOUT: Duration = Duration::from_secs(30);
/// A persistent profile's cookies are written to disk only on a graceful shutdown.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct BrowserOptions {
    pub executable: Option<PathBuf>,
    pub headed: bool,
    /// A persistent profile directory. The default is a temporary one.
    pub profile: Option<PathBuf>,
    /// Connects to this endpoint instead of launching a browser.
    pub cdp_url: Option<String>,
    /// Attaches to the first open tab whose title or URL contains `target_match`, instead of opening one.
    pub attach: bool,
    pub target_match: Option<String>,
    pub keep_open: bool,
    /// The PEM file of a server certificate to accept although it is not trusted.
    pub certificate: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Browser(pub(crate) Arc<BrowserInner>);

pub struct BrowserInner {
    pub cdp: Arc<Cdp>,
    pub options: BrowserOptions,
    pub user_agent: String,
    /// Where a launched browser saves downloads. `None` for a remote browser, which may not share a file system.
    pub download_directory: Option<PathBuf>,
    pub router: Arc<RequestRouter>,
    /// Shared by the requests that are held.
    watchdog: Mutex<Weak<Watchdog>>,
    process: Mutex<Option<Process>>,
}

impl BrowserInner {
    /// Ensures that the browser sends no paused request if this process dies, until the result is dropped. `None` for a
    /// browser that outlives this process, which sends them when the connection ends.
    pub fn start_watchdog(&self) -> Option<Arc<Watchdog>> {
        let current = &mut *self.watchdog.lock();
        let watchdog = current.upgrade().or_else(|| self.process.lock().as_ref()?.spawn_watchdog().map(Arc::new))?;
        *current = Arc::downgrade(&watchdog);
        Some(watchdog)
    }
}

impl Browser {
    pub async fn start(options: &BrowserOptions) -> Result<Self> {
        let (process, transport) = match &options.cdp_url {
            Some(_) if options.certificate.is_some() => {
                return Err(BrowserError::Launch(
                    "`certificate` requires a browser that Pilothouse launches, so it cannot be used with --cdp-url"
                        .into(),
                ));
            }
            Some(url) => (None, transport::connect_websocket(url).await?),
            None => Process::launch(options).await.map(|(process, transport)| (Some(process), transport))?,
        };
        let cdp = Cdp::start(transport);
        let router = RequestRouter::start(&cdp, process.is_some() && !options.headed && !options.keep_open);
        // The browser target intercepts only in the documents and workers that load afterwards.
        let patterns = Some(build_request_patterns());
        let interception =
            cdp.send::<_, IgnoredAny>(ROOT_SESSION, &fetch::EnableParams { patterns, handle_auth_requests: None });
        // Pause each new tab until it is set up, so that a popup's first request is checked against the scope.
        let filter = TargetFilter::new(vec![FilterEntry { exclude: None, r#type: Some("page".to_owned()) }]);
        cdp.post(
            ROOT_SESSION,
            &SetAutoAttachParams { flatten: Some(true), filter: Some(filter), ..SetAutoAttachParams::new(true, true) },
        );
        let version = cdp.send::<_, <GetVersionParams as chromiumoxide_types::Command>::Response>(
            ROOT_SESSION,
            &GetVersionParams::default(),
        );
        let Ok(Ok(version)) = tokio::time::timeout(START_TIMEOUT, version).await else {
            return Err(process.map_or(BrowserError::Lost, |process| process.read_launch_error()));
        };
        tokio::time::timeout(START_TIMEOUT, interception).await.map_err(|_| BrowserError::Unresponsive)??;
        let watchdog = Mutex::default();
        let download_directory =
            process.as_ref().and_then(Process::temp_directory).map(|directory| directory.join("downloads"));
        let (options, process) = (options.clone(), Mutex::new(process));
        Ok(Self(Arc::new(BrowserInner {
            cdp,
            options,
            user_agent: version.user_agent,
            download_directory,
            router,
            watchdog,
            process,
        })))
    }

    pub fn is_alive(&self) -> bool {
        self.0.cdp.is_connected()
    }

    /// Terminates a launched browser unless `keep_open` is set. A remote browser keeps running.
    pub async fn close(&self) {
        if self.0.options.cdp_url.is_some() || self.0.options.keep_open {
            self.0.cdp.post(ROOT_SESSION, &fetch::DisableParams::default());
        }
        let Some(process) = self.0.process.lock().take() else { return };
        if self.0.options.keep_open {
            process.detach();
        } else if self.0.options.profile.is_some() {
            self.0.cdp.post(ROOT_SESSION, &CloseParams::default());
            process.terminate(SHUTDOWN_TIMEOUT).await;
        } else {
            process.terminate(Duration::ZERO).await;
        }
    }
}
