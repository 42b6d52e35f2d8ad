//! `PageAccess` opens the browser and the page, asks the host before each use, and caches the latest snapshot.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use pilothouse_browser::{Browser, BrowserError, ObserveOptions, PageOptions, PageReader, PausedRequest, RequestSink};
use pilothouse_core::{Assertion, ControlId, EventKind, Observation, Reason, RuleDecision, Tab};
use pilothouse_policy::{Scope, find_url_restriction};
use tokio::{
    sync::{OnceCell, SetOnce, mpsc, oneshot},
    time::timeout,
};

use crate::{
    AccessKind, AccessRequest, RunError, RunOptions,
    events::{EventSink, get_elapsed_ms},
    frame_recorder::FrameRecorder,
    gate::GatedInput,
    options::to_duration,
};

const HOST_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct PageAccess {
    options: Arc<RunOptions>,
    events: Arc<EventSink>,
    frames: Arc<FrameRecorder>,
    downloads_directory: PathBuf,
    requests: RequestSink,
    /// The browser that this run started. Unset if the run uses `options.shared_browser`.
    own_browser: OnceCell<Browser>,
    page: SetOnce<Page>,
    scope: Mutex<Scope>,
    host: Mutex<Option<mpsc::Sender<AccessRequest>>>,
    /// The snapshot after the last action, which the next step reuses.
    cached_snapshot: Mutex<Option<PageSnapshot>>,
}

pub(crate) struct Page {
    pub reader: Arc<dyn PageReader>,
    /// Only the `gate` module can send input through it.
    pub input: GatedInput,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct SnapshotOptions {
    pub view: ObserveOptions,
    /// Evaluated concurrently with the observation.
    pub assertions: Vec<Assertion>,
}

#[derive(Clone)]
pub(crate) struct PageSnapshot {
    pub observation: Arc<Observation>,
    pub options: SnapshotOptions,
    /// `options.assertions` is not empty, and all of them passed.
    pub assertions_passed: bool,
    read_ms: f64,
}

impl PageAccess {
    pub fn new(
        options: Arc<RunOptions>,
        scope: Scope,
        run_directory: &Path,
        events: Arc<EventSink>,
        frames: Arc<FrameRecorder>,
        request_sender: mpsc::UnboundedSender<Box<dyn PausedRequest>>,
    ) -> Self {
        // Only a rule that names a request can apply to a read.
        let includes_reads =
            options.rules.iter().any(|rule| rule.request.is_some() && rule.decision != RuleDecision::Allow);
        Self {
            requests: RequestSink { sender: request_sender, includes_reads, includes_frames: options.read_only },
            downloads_directory: options.downloads_directory.clone().unwrap_or_else(|| run_directory.join("downloads")),
            own_browser: OnceCell::new(),
            page: SetOnce::new(),
            scope: Mutex::new(scope),
            host: Mutex::new(options.host.clone()),
            cached_snapshot: Mutex::default(),
            options,
            events,
            frames,
        }
    }

    /// Asks the host, then returns the run's page, which the first call opens. `AccessKind::Act` invalidates the
    /// cached snapshot.
    pub async fn get_page(&self, kind: AccessKind) -> Result<&Page, RunError> {
        if kind == AccessKind::Act {
            self.invalidate_snapshot();
        }
        self.check_host_access(kind, self.get_url()).await?;
        if self.page.get().is_none() {
            // Boxed, since the future that starts a browser is large and every use of the page would contain it.
            self.set_page(Box::pin(self.open_page()).await?).await?;
        }
        Ok(self.page.wait().await)
    }

    pub async fn get_reader(&self) -> Result<&dyn PageReader, RunError> {
        Ok(&*self.get_page(AccessKind::Read).await?.reader)
    }

    /// The run's page if it is open, without asking the host. For a user's own commands and the run's bookkeeping.
    /// The URL of a tab on a restricted site is empty.
    pub async fn list_tabs(&self) -> Result<Vec<Tab>, RunError> {
        let mut tabs = self.get_reader().await?.tabs().into_inner();
        for tab in tabs.iter_mut().filter(|tab| find_url_restriction(&self.options.sites, &tab.url).is_some()) {
            tab.url.clear();
        }
        Ok(tabs)
    }

    pub fn get_open_page(&self) -> Option<&Page> {
        self.page.get()
    }

    pub async fn wait_until_open(&self) -> &Page {
        self.page.wait().await
    }

    /// The active tab's URL, or an empty string before the page is open.
    pub fn get_url(&self) -> String {
        self.page.get().map_or_default(|page| page.reader.url().into_inner())
    }

    /// Opens a new page with the run's options, and starts the browser if necessary.
    pub async fn open_page(&self) -> Result<Page, RunError> {
        let options = &self.options;
        let browser = match &options.shared_browser {
            Some(browser) => browser,
            None => self.own_browser.get_or_try_init(|| Browser::start(&options.browser)).await?,
        };
        let page_options = PageOptions {
            emulation: options.task.browser.clone(),
            scope: self.scope.lock().clone(),
            redactor: options.redactor.clone(),
            downloads: self.downloads_directory.clone(),
            step_timeout: to_duration(options.budgets.step_timeout_ms),
            isolated: options.shared_browser.is_some(),
            epoch: self.events.epoch(),
            requests: self.requests.clone(),
        };
        Ok(GatedInput::open_page(browser, page_options).await?)
    }

    /// Makes `page` the run's page. The task's masks are added before any frame is captured, and a page that rejects
    /// one is closed.
    pub async fn set_page(&self, page: Page) -> Result<(), RunError> {
        for mask in &self.options.task.masks {
            if let Err(error) = page.reader.add_mask(mask.clone()).await {
                page.input.close_page().await;
                return Err(RunError::failed(error));
            }
        }
        let reader = page.reader.clone();
        if self.page.set(page).is_ok() && self.frames.is_capturing() {
            self.frames.start_capture(&*reader).await;
        }
        Ok(())
    }

    /// Adds the site of `url` to the scope of pages that are opened later.
    pub fn add_to_scope(&self, url: &str) {
        self.scope.lock().allow(url);
    }

    pub fn set_host(&self, host: mpsc::Sender<AccessRequest>) {
        *self.host.lock() = Some(host);
    }

    pub async fn check_host_access(&self, kind: AccessKind, url: String) -> Result<(), RunError> {
        let Some(host) = self.host.lock().clone() else { return Ok(()) };
        let (reply, receiver) = oneshot::channel();
        let request =
            async { host.send(AccessRequest { kind, url, reply }).await.is_ok() && receiver.await == Ok(true) };
        match timeout(HOST_TIMEOUT, request).await {
            Ok(true) => Ok(()),
            _ => Err(RunError::new(Reason::SitePolicy, "The host app revoked access to the browser, or disconnected.")),
        }
    }

    pub fn check_browser_alive(&self) -> Result<(), RunError> {
        let browser = self.options.shared_browser.as_ref().or(self.own_browser.get());
        if browser.is_none_or(Browser::is_alive) { Ok(()) } else { Err(BrowserError::Lost.into()) }
    }

    /// Removes and returns the cached snapshot if it was taken with `options`. Otherwise reads the page.
    pub async fn take_snapshot(&self, options: &SnapshotOptions) -> Result<PageSnapshot, RunError> {
        let cached = self.cached_snapshot.lock().take();
        match cached.filter(|snapshot| snapshot.options == *options) {
            Some(snapshot) => Ok(snapshot),
            None => self.read_snapshot(options).await,
        }
    }

    /// Like `take_snapshot`, but leaves the result in the cache.
    pub async fn get_snapshot(&self, options: &SnapshotOptions) -> Result<PageSnapshot, RunError> {
        let snapshot = self.take_snapshot(options).await?;
        Ok(self.cached_snapshot.lock().insert(snapshot).clone())
    }

    /// Like `take_snapshot` with the default options, but reads the page if the cached snapshot lacks `control`.
    pub async fn take_snapshot_with(&self, control: Option<ControlId>) -> Result<PageSnapshot, RunError> {
        let lacks_control =
            |cached: &mut PageSnapshot| control.is_some_and(|id| cached.observation.get_control(id).is_none());
        self.cached_snapshot.lock().take_if(lacks_control);
        self.take_snapshot(&SnapshotOptions::default()).await
    }

    /// Reads the page, bypassing the cache.
    pub async fn read_snapshot(&self, options: &SnapshotOptions) -> Result<PageSnapshot, RunError> {
        let reader = self.get_reader().await?;
        let start = Instant::now();
        let (observation, results) =
            tokio::join!(reader.observe(&options.view), evaluate_assertions(reader, &options.assertions));
        let observation = Arc::new(observation?.into_inner());
        let assertions_passed = !options.assertions.is_empty() && !results?.contains(&false);
        Ok(PageSnapshot { observation, options: options.clone(), assertions_passed, read_ms: get_elapsed_ms(start) })
    }

    /// Must be called after time passes without an action, since the page can change on its own.
    pub fn invalidate_snapshot(&self) {
        *self.cached_snapshot.lock() = None;
    }

    pub fn emit_observation(&self, snapshot: &PageSnapshot) {
        let observation = Box::new(Observation::clone(&snapshot.observation));
        self.events.emit(EventKind::Observed { observation, ms: snapshot.read_ms });
    }

    /// Closes the page, and the browser unless it is shared.
    pub async fn close(&self) {
        if let Some(page) = self.page.get() {
            page.input.close_page().await;
        }
        if let Some(browser) = self.own_browser.get() {
            browser.close().await;
        }
    }
}

/// While a JavaScript dialog is open, the page cannot be read, so every assertion fails.
pub(crate) async fn evaluate_assertions(
    page: &dyn PageReader,
    assertions: &[Assertion],
) -> Result<Vec<bool>, RunError> {
    if assertions.is_empty() || page.has_dialog() {
        return Ok(vec![false; assertions.len()]);
    }
    Ok(page.evaluate_assertions(assertions).await?)
}
