//! A DevTools protocol (CDP) client: it sends typed commands, and routes replies and the events in `events.rs`.

pub mod events;
pub mod transport;

use std::{
    borrow::Cow,
    collections::HashMap,
    sync::{
        Arc, LazyLock, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use chromiumoxide_cdp::cdp::{
    browser_protocol::target::DetachFromTargetParams, js_protocol::runtime::RunIfWaitingForDebuggerParams,
};
use chromiumoxide_types::Command;
use futures_util::StreamExt;
use parking_lot::Mutex;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};

use self::{events::Event, transport::Transport};
use crate::{BrowserError, Result};

/// The session ID of the browser itself, as opposed to a tab or a frame.
pub const ROOT_SESSION: &str = "";
/// The timeout of a command that does not wait for the page.
pub const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);

/// Receives each event before any later reply is delivered, so its state is current when a reply arrives.
pub trait Listener: Send + Sync {
    /// Returns whether the event belongs to this listener. If so, no later listener receives it.
    fn handle_event(self: Arc<Self>, session: &str, event: &Event) -> bool;

    fn handle_disconnect(&self) {}
}

struct PendingCall {
    session: String,
    reply: oneshot::Sender<Result<Box<RawValue>, String>>,
}

pub struct Cdp {
    outgoing: mpsc::UnboundedSender<String>,
    next_id: AtomicU64,
    /// `None` once the connection is lost.
    pending_calls: Mutex<Option<HashMap<u64, PendingCall>>>,
    listeners: Mutex<Vec<Weak<dyn Listener>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a, P> {
    id: u64,
    method: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    session_id: &'a str,
    params: &'a P,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u64>,
    #[serde(default)]
    session_id: &'a str,
    result: Option<Box<RawValue>>,
    error: Option<ProtocolError>,
}

#[derive(Deserialize)]
struct ProtocolError {
    message: String,
}

const DETACHED_MESSAGE: &str = "Session with given id not found.";

impl Cdp {
    pub fn start(Transport { outgoing, mut incoming }: Transport) -> Arc<Self> {
        let pending_calls = Mutex::new(Some(HashMap::new()));
        let cdp = Arc::new(Self { outgoing, next_id: AtomicU64::new(1), pending_calls, listeners: Mutex::default() });
        let router = Arc::downgrade(&cdp);
        tokio::spawn(async move {
            while let (Some(message), Some(cdp)) = (incoming.next().await, router.upgrade()) {
                cdp.route_message(&replace_lone_surrogates(&message));
            }
            if let Some(cdp) = router.upgrade() {
                cdp.pending_calls.lock().take();
                cdp.get_listeners().iter().for_each(|listener| listener.handle_disconnect());
            }
        });
        cdp
    }

    pub fn add_listener(&self, listener: Weak<dyn Listener>) {
        self.listeners.lock().push(listener);
    }

    pub fn is_connected(&self) -> bool {
        self.pending_calls.lock().is_some()
    }

    /// Sends `command` immediately, so that commands can be pipelined. The returned future has no timeout.
    pub fn send<C: Command, R: DeserializeOwned>(
        &self,
        session: &str,
        command: &C,
    ) -> impl Future<Output = Result<R>> + use<C, R> {
        let method = command.identifier();
        let reply = self.send_raw(session, &method, command);
        async move {
            let to_protocol_error = |message: String| BrowserError::Protocol { method: method.to_string(), message };
            match reply.await.map_err(|_| BrowserError::Lost)? {
                Ok(result) => serde_json::from_str(result.get()).map_err(|error| to_protocol_error(error.to_string())),
                Err(message) if is_detached_error(&message) => Err(BrowserError::DocumentDetached),
                Err(message) => Err(to_protocol_error(message)),
            }
        }
    }

    /// Sends `command` and ignores its reply.
    pub fn post(&self, session: &str, command: &impl Command) {
        drop(self.send_raw(session, &command.identifier(), command));
    }

    pub async fn call<C: Command>(&self, session: &str, command: C) -> Result<C::Response> {
        tokio::time::timeout(COMMAND_TIMEOUT, self.send(session, &command))
            .await
            .map_err(|_| BrowserError::Unresponsive)?
    }

    pub fn send_raw(
        &self,
        session: &str,
        method: &str,
        params: &impl Serialize,
    ) -> oneshot::Receiver<Result<Box<RawValue>, String>> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (reply, receiver) = oneshot::channel();
        if let Some(pending_calls) = self.pending_calls.lock().as_mut() {
            pending_calls.insert(id, PendingCall { session: session.to_owned(), reply });
            tracing::trace!(id, method, "sent");
            let request = Request { id, method, session_id: session, params };
            // If the writer task has ended, the reader is about to end too, which fails the pending call.
            let _ = self.outgoing.send(serde_json::to_string(&request).expect("protocol types are plain data"));
        }
        receiver
    }

    fn get_listeners(&self) -> Vec<Arc<dyn Listener>> {
        let mut listeners = self.listeners.lock();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.iter().filter_map(Weak::upgrade).collect()
    }

    fn route_message(&self, message: &str) {
        let Ok(envelope) = serde_json::from_str::<Envelope>(message) else { return };
        if let Some(id) = envelope.id {
            tracing::trace!(id, "received");
            if let Some(call) = self.pending_calls.lock().as_mut().and_then(|pending_calls| pending_calls.remove(&id)) {
                let error = envelope.error.map_or_default(|error| error.message);
                let _ = call.reply.send(envelope.result.ok_or(error));
            }
            return;
        }
        let Ok(event) = serde_json::from_str::<Event>(message) else { return };
        let is_claimed =
            self.get_listeners().into_iter().any(|listener| listener.handle_event(envelope.session_id, &event));
        match event {
            Event::Attached { session_id, .. } if !is_claimed => self.release_target(envelope.session_id, &session_id),
            Event::Detached { session_id } => self.fail_pending_calls(&session_id),
            _ => {}
        }
    }

    /// Resumes and detaches from a tab or worker that no listener claimed.
    pub fn release_target(&self, parent: &str, session: &str) {
        self.post(session, &RunIfWaitingForDebuggerParams::default());
        self.post(parent, &DetachFromTargetParams { session_id: Some(session.to_owned().into()) });
    }

    /// Fails the calls to a detached `session`, to which the browser never replies.
    fn fail_pending_calls(&self, session: &str) {
        let mut pending_calls = self.pending_calls.lock();
        for (_, call) in pending_calls.iter_mut().flat_map(|calls| calls.extract_if(|_, call| call.session == session))
        {
            let _ = call.reply.send(Err(DETACHED_MESSAGE.to_owned()));
        }
    }
}

fn is_detached_error(message: &str) -> bool {
    const MESSAGE_FRAGMENTS: [&str; 7] = [
        DETACHED_MESSAGE,
        "context was destroyed",
        "Cannot find context",
        "uniqueContextId not found",
        "navigated or closed",
        "Promise was collected",
        "Not attached to an active page",
    ];
    MESSAGE_FRAGMENTS.iter().any(|fragment| message.contains(fragment))
}

/// Replaces escapes of unpaired UTF-16 surrogates with U+FFFD. A page's strings can contain them; a `String` cannot.
pub fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F]\w\w")
            .expect("a valid pattern")
    });
    if !json.contains("\\ud") {
        return json.into();
    }
    ESCAPE.replace_all(json, |captures: &Captures| {
        captures.get(1).map_or("\u{fffd}", |valid_escape| valid_escape.as_str()).to_owned()
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::replace_lone_surrogates;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn parses_any_utf16_string_as_its_lossy_form(units in prop::collection::vec(prop_oneof![0xd7fe..0xe002u16, Just(92), Just(117), Just(100)], 0..8)) {
            let escape_unit = |unit: &u16| match unit {
                92 => "\\\\".to_owned(),
                0..128 => char::from(*unit as u8).to_string(),
                _ => format!("\\u{unit:04x}"),
            };
            let json = format!("\"{}\"", units.iter().map(escape_unit).collect::<String>());
            prop_assert_eq!(serde_json::from_str::<String>(&replace_lone_surrogates(&json)).unwrap(), String::from_utf16_lossy(&units));
        }
    }
}
