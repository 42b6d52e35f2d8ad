//! `WriteLog` journals the writes that left the browser, and the requests that did not.

use std::{collections::HashSet, sync::Arc};

use parking_lot::Mutex;
use pilothouse_core::{EventKind, RequestSummary, SentWrite};
use tokio::sync::oneshot;

use crate::events::EventSink;

pub(super) struct WriteLog {
    events: Arc<EventSink>,
    state: Mutex<LogState>,
}

#[derive(Default)]
struct LogState {
    /// Each write, and whether it has been journaled.
    writes: Vec<(SentWrite, bool)>,
    /// The background writes that have been recorded. Recording each repetition would let a poll fill the journal.
    background_writes: HashSet<String>,
    /// Each blocked request, with the step in which it was recorded.
    blocked_requests: HashSet<(String, u32)>,
}

impl WriteLog {
    pub fn new(events: Arc<EventSink>) -> Arc<Self> {
        Arc::new(Self { events, state: Mutex::default() })
    }

    pub fn list_writes(&self) -> Vec<SentWrite> {
        self.state.lock().writes.iter().map(|(write, _)| write.clone()).collect()
    }

    /// Lists the write at once. The future journals it when `status` resolves.
    pub fn record_sent(
        self: &Arc<Self>,
        request: &RequestSummary,
        step: Option<u32>,
        status: oneshot::Receiver<u16>,
    ) -> impl Future<Output = ()> + use<> {
        let state = &mut *self.state.lock();
        let index =
            (step.is_some() || state.background_writes.insert(request.to_string())).then_some(state.writes.len());
        state.writes.extend(index.map(|_| (SentWrite { request: request.clone(), status: None, step }, false)));
        let log = self.clone();
        async move {
            let Some(index) = index else { return };
            let status = status.await.ok();
            let entry = &mut log.state.lock().writes[index];
            entry.0.status = status;
            log.emit_write(entry);
        }
    }

    pub fn record_blocked(&self, request: &RequestSummary, cause: String) {
        if self.state.lock().blocked_requests.insert((request.to_string(), self.events.current_step())) {
            self.events.emit(EventKind::RequestBlocked { request: request.clone(), cause });
        }
    }

    /// Journals the writes that have no response yet.
    pub fn flush(&self) {
        self.state.lock().writes.iter_mut().for_each(|entry| self.emit_write(entry));
    }

    fn emit_write(&self, (write, is_journaled): &mut (SentWrite, bool)) {
        if !std::mem::replace(is_journaled, true) {
            self.events.emit(EventKind::WriteFinished { write: write.clone() });
        }
    }
}
