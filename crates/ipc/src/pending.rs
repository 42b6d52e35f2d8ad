//! Matches replies to requests by ID.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// The requests that await a reply of type `T`. The state is `None` after `close`.
#[derive(Clone)]
pub(crate) struct PendingRequests<T>(Arc<Mutex<Option<State<T>>>>);

struct State<T> {
    last_id: u32,
    senders: HashMap<u32, oneshot::Sender<T>>,
}

impl<T> PendingRequests<T> {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(State { last_id: 0, senders: HashMap::new() }))))
    }

    /// Returns the new request's ID. After `close`, drops `sender` and returns `None`.
    pub fn register(&self, sender: oneshot::Sender<T>) -> Option<u32> {
        let mut guard = self.0.lock();
        let state = guard.as_mut()?;
        state.last_id += 1;
        state.senders.insert(state.last_id, sender);
        Some(state.last_id)
    }

    pub fn resolve(&self, id: u32, reply: T) {
        if let Some(sender) = self.0.lock().as_mut().and_then(|state| state.senders.remove(&id)) {
            sender.send(reply).ok();
        }
    }

    /// Fails every pending request and every later one.
    pub fn close(&self) {
        self.0.lock().take();
    }
}
