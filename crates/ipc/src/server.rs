//! The window's end of the socket. It receives runs, sends the user's commands and grants access requests.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use pilothouse_core::{Command, Event, Explanation, Frame, Observation, Point};
use pilothouse_privacy::SecretString;
use serde::de::DeserializeOwned;
use tokio::{
    sync::{mpsc, oneshot, watch},
    task::JoinSet,
    time::timeout,
};

use crate::{
    pending::PendingRequests,
    protocol::{ClientMessage, MessageReader, PROTOCOL_VERSION, Query, QueryReply, ServerMessage, split_stream},
    socket::{Listener, Stream, create_link, get_link_path, get_socket_path},
};

const REPLY_TIMEOUT: Duration = Duration::from_secs(15);

pub struct IpcServer {
    listener: Listener,
    handshakes: JoinSet<Option<RemoteRun>>,
}

/// One run of another process.
pub struct RemoteRun {
    /// The name that the MCP client reports, or `pilothouse run`.
    pub client: String,
    pub run_directory: PathBuf,
    /// Ends when the client disconnects, which can happen without a `Finished` event.
    pub events: mpsc::UnboundedReceiver<Event>,
    pub frames: watch::Receiver<Option<Frame>>,
    pub controller: RemoteRunController,
}

#[derive(Clone)]
pub struct RemoteRunController {
    outgoing: mpsc::UnboundedSender<ServerMessage>,
    pending_queries: PendingRequests<QueryReply>,
    is_revoked: Arc<AtomicBool>,
}

impl IpcServer {
    /// Fails with `AddrInUse` if another server listens at `path`.
    pub async fn bind(path: &Path) -> io::Result<Self> {
        Ok(Self { listener: Listener::bind(path).await?, handshakes: JoinSet::new() })
    }

    /// Binds at the default path, and links to it from where a process with only `HOME` in its environment looks.
    pub async fn bind_default() -> io::Result<Self> {
        let path = get_socket_path();
        let server = Self::bind(&path).await?;
        if let Some(link_path) = get_link_path() {
            // It fails if the link is already valid. Without a link, a client still finds the login directory.
            create_link(&path, &link_path).await.ok();
        }
        Ok(server)
    }

    pub async fn accept(&mut self) -> io::Result<RemoteRun> {
        loop {
            tokio::select! {
                stream = self.listener.accept() => drop(self.handshakes.spawn(accept_handshake(stream?))),
                Some(handshake) = self.handshakes.join_next() => if let Ok(Some(run)) = handshake {
                    return Ok(run);
                },
            }
        }
    }
}

async fn accept_handshake(stream: Stream) -> Option<RemoteRun> {
    let (mut reader, mut writer) = split_stream(stream);
    let ClientMessage::Hello { protocol: PROTOCOL_VERSION, client, run_directory } = reader.receive().await? else {
        return None;
    };
    let (outgoing, mut outgoing_receiver) = mpsc::unbounded_channel();
    let controller =
        RemoteRunController { outgoing, pending_queries: PendingRequests::new(), is_revoked: Arc::default() };
    let (event_sender, events) = mpsc::unbounded_channel();
    let (frame_sender, frames) = watch::channel(None);
    let task_controller = controller.clone();
    tokio::spawn(async move {
        let write_loop = async {
            while let Some(message) = outgoing_receiver.recv().await {
                writer.send(&message).await.ok();
            }
        };
        tokio::select! {
            _ = task_controller.run_read_loop(&mut reader, &event_sender, &frame_sender) => {}
            () = write_loop => {}
            // The `RemoteRun` was dropped, so the client must see a disconnect.
            () = event_sender.closed() => {}
        }
        task_controller.pending_queries.close();
    });
    Some(RemoteRun { client, run_directory, events, frames, controller })
}

impl RemoteRunController {
    pub fn send(&self, command: Command) {
        self.outgoing.send(ServerMessage::Command { command }).ok();
    }

    /// Denies every later access request. It cannot be undone.
    pub fn revoke(&self) {
        self.is_revoked.store(true, Ordering::SeqCst);
    }

    pub async fn explain_point(&self, point: Point) -> Result<Explanation, String> {
        self.send_query(Query::ExplainPoint { point }).await
    }

    pub async fn explain_name(&self, name: &str) -> Result<Vec<Explanation>, String> {
        self.send_query(Query::ExplainName { name: name.to_owned() }).await
    }

    pub async fn observe(&self) -> Result<Observation, String> {
        self.send_query(Query::Observe).await
    }

    pub async fn reveal(&self, token: &str) -> Option<SecretString> {
        self.send_query::<String>(Query::Reveal { token: token.to_owned() }).await.ok().map(SecretString::from)
    }

    async fn send_query<T: DeserializeOwned>(&self, query: Query) -> Result<T, String> {
        let (sender, reply) = oneshot::channel();
        if let Some(id) = self.pending_queries.register(sender) {
            self.outgoing.send(ServerMessage::Query { id, query }).ok();
        }
        let Ok(Ok(reply)) = timeout(REPLY_TIMEOUT, reply).await else {
            return Err(format!("the run disconnected or did not reply within {REPLY_TIMEOUT:?}"));
        };
        serde_json::from_value(reply?).map_err(|error| error.to_string())
    }

    async fn run_read_loop(
        &self,
        reader: &mut MessageReader,
        events: &mpsc::UnboundedSender<Event>,
        frames: &watch::Sender<Option<Frame>>,
    ) -> Option<()> {
        loop {
            match reader.receive().await? {
                ClientMessage::Hello { .. } => return None,
                ClientMessage::Event { event } => events.send(*event).ok()?,
                ClientMessage::Frame { at_ms, is_substitute, viewport_width, jpeg } => {
                    let frame =
                        Frame { is_substitute, ..Frame::new(STANDARD.decode(jpeg).ok()?, viewport_width, at_ms) };
                    frames.send_replace(Some(frame));
                }
                ClientMessage::Access { id, .. } => {
                    self.outgoing
                        .send(ServerMessage::Access { id, allowed: !self.is_revoked.load(Ordering::SeqCst) })
                        .ok()?;
                }
                ClientMessage::Reply { id, reply } => self.pending_queries.resolve(id, reply),
            }
        }
    }
}
