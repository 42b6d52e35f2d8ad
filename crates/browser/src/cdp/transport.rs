//! CDP transports: a pipe to a launched browser, or a WebSocket.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt, stream::BoxStream};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::{Message, protocol::WebSocketConfig};
use url::Url;

use crate::{BrowserError, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub struct Transport {
    pub outgoing: mpsc::UnboundedSender<String>,
    pub incoming: BoxStream<'static, String>,
}

/// Each message is JSON terminated by NUL.
#[cfg(unix)]
pub fn connect_pipe(mut writer: tokio::net::unix::pipe::Sender, reader: tokio::net::unix::pipe::Receiver) -> Transport {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

    let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while queue.recv_many(&mut batch, 64).await > 0 {
            let bytes: String = batch.drain(..).map(|message| message + "\0").collect();
            if writer.write_all(bytes.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    let messages =
        futures_util::stream::unfold(BufReader::with_capacity(1 << 16, reader).split(0), |mut messages| async {
            let bytes = messages.next_segment().await.ok()??;
            Some((String::from_utf8_lossy_owned(bytes), messages))
        });
    Transport { outgoing, incoming: messages.boxed() }
}

/// `endpoint` is a WebSocket URL, or the HTTP URL of a browser's debugging port.
pub async fn connect_websocket(endpoint: &str) -> Result<Transport> {
    // A hosted browser's URL contains its API key, so errors include only the origin.
    let origin = Url::parse(endpoint).map_or("an invalid URL".to_owned(), |url| url.origin().ascii_serialization());
    let connect = async {
        let socket_url =
            if endpoint.starts_with("http") { discover_socket_url(endpoint).await? } else { endpoint.to_owned() };
        let limits = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let connected = tokio_tungstenite::connect_async_with_config(socket_url, Some(limits), true).await;
        connected.map_err(|error| error.to_string())
    };
    let connected = tokio::time::timeout(CONNECT_TIMEOUT, connect)
        .await
        .unwrap_or_else(|_| Err(format!("timed out after {CONNECT_TIMEOUT:?}")));
    let (socket, _) = connected.map_err(|cause| BrowserError::Connect { origin, cause })?;
    let (mut writer, reader) = socket.split();
    let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
    tokio::spawn(async move {
        while let Some(message) = queue.recv().await {
            if writer.send(Message::text(message)).await.is_err() {
                break;
            }
        }
        let _ = writer.close().await;
    });
    let messages = reader.take_while(|message| std::future::ready(message.is_ok())).filter_map(|message| async {
        match message {
            Ok(Message::Text(text)) => Some(text.to_string()),
            _ => None,
        }
    });
    Ok(Transport { outgoing, incoming: messages.boxed() })
}

async fn discover_socket_url(endpoint: &str) -> Result<String, String> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        web_socket_debugger_url: String,
    }

    let mut url = Url::parse(endpoint).map_err(|error| error.to_string())?;
    url.set_path(&format!("{}/json/version", url.path().trim_end_matches('/')));
    let reply = reqwest::get(url)
        .await
        .map_err(|_| "the request for /json/version failed; start the browser with --remote-debugging-port")?;
    let version: Version =
        reply.json().await.map_err(|_| "the response for /json/version is not from a DevTools port")?;
    Ok(version.web_socket_debugger_url)
}
