//! The messages of protocol 1, and their framing as one JSON object per line.

use std::{io, path::PathBuf};

use futures_util::{SinkExt, StreamExt};
use pilothouse_core::{Command, Event, Point};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::{ReadHalf, WriteHalf};
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec, LinesCodecError};

use crate::socket::Stream;

pub(crate) const PROTOCOL_VERSION: u32 = 1;
const MAX_LINE_BYTES: usize = 32 << 20;

/// A query's JSON result, or its error message.
pub(crate) type QueryReply = Result<serde_json::Value, String>;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum ClientMessage {
    Hello {
        protocol: u32,
        client: String,
        #[serde(rename = "folder")]
        run_directory: PathBuf,
    },
    Event {
        event: Box<Event>,
    },
    Frame {
        at_ms: u32,
        #[serde(rename = "held")]
        is_substitute: bool,
        viewport_width: u32,
        jpeg: String,
    },
    Access {
        id: u32,
        #[serde(rename = "acts")]
        is_action: bool,
        url: String,
    },
    Reply {
        id: u32,
        reply: QueryReply,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum ServerMessage {
    Command { command: Command },
    Access { id: u32, allowed: bool },
    Query { id: u32, query: Query },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Query {
    #[serde(rename = "explain")]
    ExplainPoint {
        #[serde(rename = "at")]
        point: Point,
    },
    #[serde(rename = "explain_named")]
    ExplainName {
        name: String,
    },
    Observe,
    Reveal {
        token: String,
    },
}

pub(crate) struct MessageReader(FramedRead<ReadHalf<Stream>, LinesCodec>);
pub(crate) struct MessageWriter(FramedWrite<WriteHalf<Stream>, LinesCodec>);

pub(crate) fn split_stream(stream: Stream) -> (MessageReader, MessageWriter) {
    let (read_half, write_half) = tokio::io::split(stream);
    let codec = LinesCodec::new_with_max_length(MAX_LINE_BYTES);
    (MessageReader(FramedRead::new(read_half, codec.clone())), MessageWriter(FramedWrite::new(write_half, codec)))
}

impl MessageReader {
    /// Returns `None` at the end of the stream, and for a line that exceeds `MAX_LINE_BYTES` or is not a `T`.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.0.next().await?.ok()?).ok()
    }
}

impl MessageWriter {
    pub async fn send(&mut self, message: &impl Serialize) -> Result<(), LinesCodecError> {
        self.0.send(serde_json::to_string(message).map_err(io::Error::from)?).await
    }
}

#[cfg(all(test, unix))]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    /// Decodes `input` as messages of type `T` until one fails, and returns them encoded again.
    async fn round_trip<T: Serialize + DeserializeOwned>(input: &str) -> String {
        let (stream, mut peer) = Stream::pair().unwrap();
        let echo = async {
            let (mut reader, mut writer) = split_stream(stream);
            while let Some(message) = reader.receive::<T>().await {
                writer.send(&message).await.unwrap();
            }
        };
        let mut output = String::new();
        // These fail if `echo` closes the stream before the end of `input`.
        let exchange = async {
            peer.write_all(input.as_bytes()).await.ok();
            peer.shutdown().await.ok();
            peer.read_to_string(&mut output).await.ok();
        };
        tokio::join!(echo, exchange);
        output
    }

    #[tokio::test]
    async fn encodes_protocol_1_byte_for_byte() {
        let client_lines = r#"{"type":"hello","protocol":1,"client":"c","folder":"/runs/1"}
{"type":"frame","at_ms":5,"held":true,"viewport_width":800,"jpeg":""}
{"type":"access","id":1,"acts":true,"url":"https://a.test/"}
{"type":"reply","id":2,"reply":{"Err":"e"}}
"#;
        let server_lines = r#"{"type":"access","id":1,"allowed":false}
{"type":"query","id":2,"query":{"type":"explain","at":{"x":1,"y":2}}}
{"type":"query","id":3,"query":{"type":"explain_named","name":"Pay"}}
"#;
        assert_eq!(round_trip::<ClientMessage>(client_lines).await, client_lines);
        assert_eq!(round_trip::<ServerMessage>(server_lines).await, server_lines);
    }

    #[tokio::test]
    async fn rejects_line_over_size_limit() {
        let pad_line = |length: usize| format!("1{}\n", " ".repeat(length - 1));
        assert_eq!(round_trip::<u32>(&pad_line(MAX_LINE_BYTES)).await, "1\n");
        assert_eq!(round_trip::<u32>(&pad_line(MAX_LINE_BYTES + 1)).await, "");
    }
}
