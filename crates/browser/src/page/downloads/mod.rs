//! `Downloads` tracks a page's downloads, and saves each in `PageOptions::downloads` under a safe, unused name.

mod files;
mod names;

use std::{
    collections::HashMap,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide_cdp::cdp::browser_protocol::{
    browser::CancelDownloadParams,
    fetch::{FailRequestParams, TakeResponseBodyAsStreamParams},
    io::{CloseParams, ReadParams},
    network::ErrorReason,
    target::CloseTargetParams,
};
use mailparse::parse_content_disposition;
use parking_lot::Mutex;
use pilothouse_core::{ActionError, BrowserEvent, Reason};

use self::names::{get_download_name, get_file_name, get_header, sanitize_file_name};
use super::{Page, state::State};
use crate::{
    cdp::{ROOT_SESSION, events::RequestPaused, replace_lone_surrogates},
    script::DownloadReport,
};

/// A download fails if neither its response nor more of its body arrives for this long.
const STALL_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_REPORT_DELAY: Duration = Duration::from_secs(5);
const CHUNK_BYTES: i64 = 1 << 20;
const INCOMPLETE_CAUSE: &str = "the server refused it, or the transfer was cut short";

/// The `page` parameter of each method is the page that owns this value.
#[derive(Default)]
pub struct Downloads(Mutex<DownloadState>);

#[derive(Default)]
struct DownloadState {
    /// By download or request ID.
    transfers: HashMap<String, Transfer>,
    /// Link downloads that the page requested and the browser has not started.
    requested_count: usize,
    /// The URL and time of each download that the browser started before the page's report arrived.
    early_starts: Vec<(String, Instant)>,
    /// When a download last started or received data, on the page's clock.
    last_progress_time: Duration,
    fetched_count: u32,
    failure: Option<ActionError>,
}

struct Transfer {
    suggested_name: String,
    /// Its body is read through the session of the tab that requested it.
    is_streamed: bool,
    received_bytes: f64,
}

#[derive(Debug, thiserror::Error)]
enum DownloadError {
    #[error("{0}")]
    Transfer(String),
    #[error("the download directory cannot be written: {0}")]
    Disk(#[from] io::Error),
}

impl DownloadError {
    fn from_transfer(cause: impl ToString) -> Self {
        Self::Transfer(cause.to_string())
    }
}

impl DownloadState {
    fn is_idle(&self) -> bool {
        self.transfers.is_empty() && self.requested_count == 0
    }

    fn add_transfer(&mut self, page: &Page, id: &str, suggested_name: &str, is_streamed: bool) {
        let transfer = Transfer { suggested_name: suggested_name.to_owned(), is_streamed, received_bytes: 0.0 };
        self.transfers.insert(id.to_owned(), transfer);
        self.last_progress_time = page.clock.elapsed();
    }

    fn record_result(&mut self, state: &mut State, name: String, result: Result<PathBuf, DownloadError>) {
        state.push_event(match result {
            Ok(path) => BrowserEvent::Downloaded { path: path.display().to_string() },
            Err(error) => {
                let is_disk_error = matches!(error, DownloadError::Disk(_));
                let reason = if is_disk_error { Reason::DiskError } else { Reason::DownloadFailed };
                self.failure
                    .get_or_insert(ActionError { reason, message: format!("Cannot download {name}: {error}.") });
                BrowserEvent::DownloadFailed { name, cause: error.to_string() }
            }
        });
    }
}

impl Downloads {
    pub(super) fn is_streaming(&self) -> bool {
        self.0.lock().transfers.values().any(|transfer| transfer.is_streamed)
    }

    /// Returns the first failure since the previous call. Its message is not redacted.
    pub fn take_failure(&self) -> Option<ActionError> {
        self.0.lock().failure.take()
    }

    /// Waits until every download has been saved or has failed. Returns whether any was pending.
    pub async fn wait_until_idle(&self, page: &Page) -> bool {
        let was_pending = !self.0.lock().is_idle();
        let is_finished = |state: &mut State| {
            let downloads = self.0.lock();
            let is_stalled = page.clock.elapsed() > downloads.last_progress_time + STALL_TIMEOUT;
            (downloads.is_idle() || is_stalled || state.is_disconnected).then_some(())
        };
        if was_pending {
            page.poll_until(Duration::MAX, is_finished).await;
            page.update_state(|state| self.abandon_pending(page, state));
        }
        was_pending
    }

    fn abandon_pending(&self, page: &Page, state: &mut State) {
        let downloads = &mut *self.0.lock();
        let mut names = vec!["a file".to_owned(); std::mem::take(&mut downloads.requested_count)];
        for (guid, transfer) in downloads.transfers.drain() {
            page.post(
                ROOT_SESSION,
                &CancelDownloadParams { guid, browser_context_id: page.context.clone().map(Into::into) },
            );
            names.push(transfer.suggested_name);
        }
        for name in names {
            let cause = format!("no data arrived for {} s, or the browser closed", STALL_TIMEOUT.as_secs());
            downloads.record_result(state, name, Err(DownloadError::Transfer(cause)));
        }
    }

    /// Stops expecting one link's download, if any is expected.
    pub(super) fn cancel_request(&self) {
        let downloads = &mut *self.0.lock();
        downloads.requested_count = downloads.requested_count.saturating_sub(1);
    }

    /// Handles a `DownloadReport` from the injected script.
    pub(super) fn handle_report(&self, page: &Page, state: &mut State, payload: &str) {
        let Ok(report) = serde_json::from_str(&replace_lone_surrogates(payload)) else { return };
        if !matches!(report, DownloadReport::Requested { .. }) {
            self.cancel_request();
        }
        let downloads = &mut *self.0.lock();
        match report {
            DownloadReport::Requested { url_prefix } => {
                downloads.early_starts.retain(|(_, time)| time.elapsed() < MAX_REPORT_DELAY);
                match downloads.early_starts.iter().position(|(url, _)| url.starts_with(&url_prefix)) {
                    Some(index) => drop(downloads.early_starts.remove(index)),
                    None => downloads.requested_count += 1,
                }
                downloads.last_progress_time = page.clock.elapsed();
            }
            DownloadReport::Cancelled => {}
            DownloadReport::Failed { name, cause } => {
                downloads.record_result(state, name, Err(DownloadError::Transfer(cause)));
            }
            DownloadReport::Fetched { name, content_disposition, base64 } => {
                let name = get_file_name(parse_content_disposition(&content_disposition)).unwrap_or(name);
                downloads.fetched_count += 1;
                let id = format!("fetched-{}", downloads.fetched_count);
                downloads.add_transfer(page, &id, &name, false);
                spawn_save(page, id, &name, move |directory, name| {
                    let mut file = files::create_partial_file(directory)?;
                    file.write_all(&BASE64_STANDARD.decode(base64).map_err(DownloadError::from_transfer)?)?;
                    Ok(files::rename_file(file.into_temp_path(), directory, name)?)
                });
            }
        }
    }

    /// Handles `Browser.downloadWillBegin`. `link_url` is `None` for the response to a navigation.
    pub(super) fn handle_start(&self, page: &Page, id: &str, name: &str, link_url: Option<&str>) {
        let downloads = &mut *self.0.lock();
        downloads.add_transfer(page, id, name, false);
        match link_url {
            Some(_) if downloads.requested_count > 0 => downloads.requested_count -= 1,
            Some(url) => downloads.early_starts.push((url.to_owned(), Instant::now())),
            None => {}
        }
    }

    /// Handles `Browser.downloadProgress`. Returns whether `id` is one of this page's downloads.
    pub(super) fn handle_progress(&self, page: &Page, id: &str, progress: &str, received_bytes: f64) -> bool {
        let Some(name) = self.record_progress(page, id, received_bytes) else { return false };
        let source = page.browser.download_directory.clone().unwrap_or_default().join(id);
        match progress {
            "inProgress" => {}
            "completed" => {
                spawn_save(page, id.to_owned(), &name, |directory, name| Ok(files::move_file(source, directory, name)?))
            }
            _ => spawn_save(page, id.to_owned(), &name, |_, _| Err(DownloadError::from_transfer(INCOMPLETE_CAUSE))),
        }
        true
    }

    /// Returns the suggested name of the transfer `id`, if it is pending.
    fn record_progress(&self, page: &Page, id: &str, received_bytes: f64) -> Option<String> {
        let downloads = &mut *self.0.lock();
        let transfer = downloads.transfers.get_mut(id)?;
        if std::mem::replace(&mut transfer.received_bytes, received_bytes) < received_bytes {
            downloads.last_progress_time = page.clock.elapsed();
        }
        Some(transfer.suggested_name.clone())
    }

    /// Streams a response that a remote browser would display as a PDF, or save to its own disk. Returns false
    /// if it is not a download.
    pub(super) fn intercept_response(
        &self,
        page: &Page,
        state: &mut State,
        session: &str,
        paused: &RequestPaused,
    ) -> bool {
        let Some(name) = get_download_name(paused, state.tabs.contains_key(&paused.frame_id)) else { return false };
        self.0.lock().add_transfer(page, &paused.request_id, &name, true);
        state.side_effect_count += 1;
        page.handle_aborted_navigation(state, &paused.frame_id);
        let empty_popup =
            state.tabs.get(&paused.frame_id).is_some_and(|tab| !tab.has_document).then(|| paused.frame_id.clone());
        let (page, session, paused) = (page.clone(), session.to_owned(), paused.clone());
        tokio::spawn(async move {
            let result = stream_response(&page, &session, &paused, &name).await;
            page.post(&session, &FailRequestParams::new(paused.request_id.clone(), ErrorReason::Aborted));
            empty_popup.into_iter().for_each(|popup| page.post(ROOT_SESSION, &CloseTargetParams::new(popup)));
            page.downloads.finish(&page, &paused.request_id, result);
        });
        true
    }

    /// Removes `id` under the state's lock, so that `wait_until_idle` cannot return before the event is queued.
    fn finish(&self, page: &Page, id: &str, result: Result<PathBuf, DownloadError>) {
        page.update_state(|state| {
            let downloads = &mut *self.0.lock();
            if let Some(transfer) = downloads.transfers.remove(id) {
                downloads.record_result(state, transfer.suggested_name, result);
            }
        });
    }
}

fn build_file_name(page: &Page, suggested_name: &str) -> String {
    sanitize_file_name(&page.options.redactor.redact_text(suggested_name, ""))
}

/// Calls `save` on a blocking thread with the download directory and the file name, then finishes the transfer `id`.
fn spawn_save(
    page: &Page,
    id: String,
    suggested_name: &str,
    save: impl FnOnce(&Path, &str) -> Result<PathBuf, DownloadError> + Send + 'static,
) {
    let (page, suggested_name) = (page.clone(), suggested_name.to_owned());
    tokio::task::spawn_blocking(move || {
        let result = save(&page.options.downloads, &build_file_name(&page, &suggested_name));
        page.downloads.finish(&page, &id, result);
    });
}

async fn stream_response(
    page: &Page,
    session: &str,
    paused: &RequestPaused,
    suggested_name: &str,
) -> Result<PathBuf, DownloadError> {
    let body = page.execute(session, TakeResponseBodyAsStreamParams::new(paused.request_id.clone())).await;
    let stream = body.map_err(DownloadError::from_transfer)?.stream;
    let directory = &page.options.downloads;
    let (mut file, mut byte_count) = (files::create_partial_file(directory)?, 0);
    loop {
        let command = ReadParams { size: Some(CHUNK_BYTES), ..ReadParams::new(stream.clone()) };
        // `send` has no timeout of its own, so a slow server is limited only by `STALL_TIMEOUT`.
        let read = page.send::<_, <ReadParams as chromiumoxide_types::Command>::Response>(session, &command);
        let chunk = tokio::time::timeout(STALL_TIMEOUT, read).await.map_err(DownloadError::from_transfer)?;
        let chunk = chunk.map_err(|_| DownloadError::from_transfer(INCOMPLETE_CAUSE))?;
        let bytes = match chunk.base64_encoded {
            Some(true) => BASE64_STANDARD.decode(chunk.data).map_err(DownloadError::from_transfer)?,
            _ => chunk.data.into(),
        };
        file.write_all(&bytes)?;
        byte_count += bytes.len();
        page.downloads.record_progress(page, &paused.request_id, byte_count as f64);
        if chunk.eof {
            break;
        }
    }
    page.post(session, &CloseParams::new(stream));
    // `Content-Length` counts encoded bytes, and the stream has decoded ones.
    let declared_length =
        get_header(paused, "content-length").filter(|_| get_header(paused, "content-encoding").is_none());
    if declared_length.and_then(|length| length.trim().parse().ok()).is_some_and(|length: usize| byte_count < length) {
        return Err(DownloadError::from_transfer(INCOMPLETE_CAUSE));
    }
    Ok(files::rename_file(file.into_temp_path(), directory, &build_file_name(page, suggested_name))?)
}
