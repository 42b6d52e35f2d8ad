//! The run's end of the socket. It forwards events and frames, and requests access before every read and action.

use std::{collections::HashSet, io, path::Path, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use pilothouse_agent::{AccessKind, AccessRequest, RunController, RunHandle};
use pilothouse_core::{Command, Event, EventKind, Frame};
use pilothouse_privacy::ExposeSecret;
use serde::Serialize;
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};

use crate::{
    pending::PendingRequests,
    protocol::{
        ClientMessage, MessageReader, MessageWriter, PROTOCOL_VERSION, Query, QueryReply, ServerMessage, split_stream,
    },
    socket::{self, Stream},
};

/// A write that blocks for this long disconnects the server.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct IpcClient {
    stream: Stream,
    access_requests: mpsc::Receiver<AccessRequest>,
}

impl IpcClient {
    /// Connects to the server at `path`. The run sends its access requests through the returned sender.
    pub async fn connect(path: &Path) -> io::Result<(Self, mpsc::Sender<AccessRequest>)> {
        let stream = socket::connect(path).await?;
        let (access_sender, access_requests) = mpsc::channel(1);
        Ok((Self { stream, access_requests }, access_sender))
    }

    /// Streams the run to the server, starting with `past_events`, which the caller has already taken from `handle`.
    /// After this call, `handle.events` yields each event only after it has been sent to the server.
    pub fn attach_run(self, client_name: &str, past_events: Vec<Event>, handle: &mut RunHandle) {
        let (relay, relayed_events) = mpsc::unbounded_channel();
        let (reader, writer) = split_stream(self.stream);
        let (reply_sender, replies) = mpsc::unbounded_channel();
        let connection = Connection {
            writer: Some(writer),
            controller: handle.controller.clone(),
            pending_accesses: PendingRequests::new(),
            open_prompt_ids: HashSet::new(),
        };
        let hello = ClientMessage::Hello {
            protocol: PROTOCOL_VERSION,
            client: client_name.to_owned(),
            run_directory: handle.run_directory.clone(),
        };
        tokio::spawn(run_read_loop(
            reader,
            handle.controller.clone(),
            connection.pending_accesses.clone(),
            reply_sender,
        ));
        let events = std::mem::replace(&mut handle.events, relayed_events);
        let sources = Sources { events, frames: handle.frames.clone(), access_requests: self.access_requests, replies };
        tokio::spawn(connection.run_write_loop(hello, past_events, sources, relay));
    }
}

/// The channels whose items are written to the socket.
struct Sources {
    events: mpsc::UnboundedReceiver<Event>,
    frames: watch::Receiver<Option<Frame>>,
    access_requests: mpsc::Receiver<AccessRequest>,
    /// The item `None` means that the server has disconnected.
    replies: mpsc::UnboundedReceiver<Option<ClientMessage>>,
}

struct Connection {
    /// `None` after a disconnect.
    writer: Option<MessageWriter>,
    controller: RunController,
    pending_accesses: PendingRequests<bool>,
    open_prompt_ids: HashSet<u32>,
}

impl Connection {
    async fn run_write_loop(
        mut self,
        hello: ClientMessage,
        past_events: Vec<Event>,
        mut sources: Sources,
        relay: mpsc::UnboundedSender<Event>,
    ) {
        self.send(hello).await;
        for event in past_events {
            self.send_event(event).await;
        }
        loop {
            if self.writer.is_none() {
                // Ends `run_read_loop`, so that a server that recovers from a stall cannot send commands.
                sources.replies.close();
            }
            tokio::select! {
                // Events go first, so that the server has every earlier event when it gets an access request.
                biased;
                event = sources.events.recv() => {
                    let Some(event) = event else { return };
                    self.send_event(event.clone()).await;
                    relay.send(event).ok();
                }
                Some(AccessRequest { kind, url, reply }) = sources.access_requests.recv() => {
                    if let Some(id) = self.pending_accesses.register(reply) {
                        self.send(ClientMessage::Access { id, is_action: matches!(kind, AccessKind::Act), url }).await;
                    }
                }
                Some(reply) = sources.replies.recv() => match reply {
                    Some(reply) => self.send(reply).await,
                    None => self.handle_disconnect(),
                },
                Ok(()) = sources.frames.changed(), if self.writer.is_some() => {
                    let frame = sources.frames.borrow_and_update().clone();
                    if let Some(Frame { jpeg, at_ms, is_substitute, viewport_width, .. }) = frame {
                        let jpeg = STANDARD.encode(jpeg);
                        self.send(ClientMessage::Frame { at_ms, is_substitute, viewport_width, jpeg }).await;
                    }
                }
            }
        }
    }

    async fn send_event(&mut self, event: Event) {
        match &event.kind {
            EventKind::PromptOpened { prompt } => _ = self.open_prompt_ids.insert(prompt.id),
            EventKind::PromptClosed { id, .. } => _ = self.open_prompt_ids.remove(id),
            _ => {}
        }
        self.send(ClientMessage::Event { event: Box::new(event) }).await;
    }

    async fn send(&mut self, message: ClientMessage) {
        let Some(writer) = &mut self.writer else { return self.handle_disconnect() };
        if !matches!(timeout(WRITE_TIMEOUT, writer.send(&message)).await, Ok(Ok(()))) {
            self.handle_disconnect();
        }
    }

    /// Dismisses the open prompts, and denies all access requests. `send` calls it again for each later prompt.
    fn handle_disconnect(&mut self) {
        self.pending_accesses.close();
        for id in self.open_prompt_ids.drain() {
            self.controller.send(Command::Dismiss { id });
        }
        if self.writer.take().is_some() {
            // A run that the server paused would wait indefinitely. Once resumed, it fails at its next access request.
            self.controller.send(Command::HandBack);
            self.controller.send(Command::Resume);
        }
    }
}

async fn run_read_loop(
    mut reader: MessageReader,
    controller: RunController,
    pending_accesses: PendingRequests<bool>,
    replies: mpsc::UnboundedSender<Option<ClientMessage>>,
) {
    loop {
        let message = tokio::select! {
            message = reader.receive() => message,
            () = replies.closed() => return,
        };
        match message {
            Some(ServerMessage::Command { command }) => controller.send(command),
            Some(ServerMessage::Access { id, allowed }) => pending_accesses.resolve(id, allowed),
            Some(ServerMessage::Query { id, query }) => {
                let (controller, replies) = (controller.clone(), replies.clone());
                tokio::spawn(async move {
                    replies.send(Some(ClientMessage::Reply { id, reply: run_query(&controller, query).await })).ok()
                });
            }
            None => break,
        }
    }
    replies.send(None).ok();
}

async fn run_query(controller: &RunController, query: Query) -> QueryReply {
    fn to_reply(result: Result<impl Serialize, impl ToString>) -> QueryReply {
        serde_json::to_value(result.map_err(|error| error.to_string())?).map_err(|error| error.to_string())
    }
    match query {
        Query::ExplainPoint { point } => to_reply(controller.explain_point(point).await),
        Query::ExplainName { name } => to_reply(controller.explain_name(&name).await),
        Query::Observe => to_reply(controller.observe().await),
        Query::Reveal { token } => {
            to_reply(controller.reveal(&token).as_ref().map(ExposeSecret::expose_secret).ok_or("no such token"))
        }
    }
}
