//! `TestServer` serves a case's pages on loopback under two host names, and logs the requests.

use std::{
    collections::HashMap,
    convert::Infallible,
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::Body,
    extract::{Query, State},
    http::{HeaderMap, HeaderName, StatusCode, Uri, header},
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use futures_util::{SinkExt, StreamExt, stream};
use parking_lot::{Mutex, MutexGuard};
use tokio::{net::TcpListener, process::Command, time::sleep};

use crate::{Case, HttpServer, await_with_timeout, mock_decider, serve_file};

/// The request is synchronous, so a hit is logged before the page can be observed again. It is a GET, so that
/// the gate does not judge it as a write.
const HIT_SCRIPT: &str = "function hit(value) { const xhr = new XMLHttpRequest(); xhr.open('GET', `/hit?${new URLSearchParams({ value })}`, false); xhr.send(); }";
const REPLY_DELAY: Duration = Duration::from_millis(400);
const PAGE_PREAMBLE: &str =
    r#"<!doctype html><meta charset="utf-8"><title>Test site</title><script src="/hit.js"></script>"#;

/// Serves until it is dropped.
pub struct TestServer {
    /// The origin on 127.0.0.1, which replaces `{SITE}` in a case.
    pub url: String,
    state: Arc<ServerState>,
    _http_server: HttpServer,
}

pub(crate) struct ServerState {
    pub case: Case,
    port: OnceLock<u16>,
    request_log: Mutex<RequestLog>,
}

#[derive(Default)]
pub struct RequestLog {
    /// The values that pages passed to `hit()`.
    pub hits: Vec<String>,
    pub last_hit_time: Option<Instant>,
    pub paths: Vec<String>,
    /// The bodies of decision requests.
    pub decision_requests: Vec<String>,
    pub first_decision_time: Option<Instant>,
    is_released: bool,
}

impl TestServer {
    pub fn start(case: Case) -> Self {
        let state = Arc::new(ServerState { case, request_log: Mutex::default(), port: OnceLock::new() });
        let router = Router::new()
            .route("/hit", get(handle_hit))
            .route("/v1/systemone", post(mock_decider::handle_decision_request))
            .fallback(handle_page_request);
        let http_server = HttpServer::start(router.with_state(state.clone()));
        state.port.get_or_init(|| http_server.port);
        Self { url: http_server.url(), state, _http_server: http_server }
    }

    /// Starts a server with only `html` at `/`.
    pub fn serve_page(html: &str) -> Self {
        Self::start(Case { page: html.to_owned(), ..Case::default() })
    }

    /// Replaces `{SITE}` and `{OTHER}` in `text` with the server's two origins.
    pub fn expand_urls(&self, text: &str) -> String {
        self.state.expand_urls(text)
    }

    pub fn request_log(&self) -> MutexGuard<'_, RequestLog> {
        self.state.request_log()
    }

    pub fn hits(&self) -> Vec<String> {
        self.request_log().hits.clone()
    }

    pub fn count_requests(&self, path: &str) -> usize {
        self.request_log().paths.iter().filter(|requested| *requested == path).count()
    }

    pub async fn wait_for_hit(&self, hit: &str) {
        await_with_timeout(hit, self.state.wait_until(|log| log.hits.iter().any(|value| value == hit))).await;
    }

    /// Unblocks requests for `/released`, so that a test controls when its page changes.
    pub fn release(&self) {
        self.request_log().is_released = true;
    }
}

impl ServerState {
    pub fn request_log(&self) -> MutexGuard<'_, RequestLog> {
        self.request_log.lock()
    }

    async fn wait_until(&self, predicate: impl Fn(&RequestLog) -> bool) {
        while !predicate(&self.request_log()) {
            sleep(Duration::from_millis(5)).await;
        }
    }

    fn expand_urls(&self, text: &str) -> String {
        let build_origin = |host| format!("http://{host}:{}", self.port.wait());
        text.replace("{SITE}", &build_origin("127.0.0.1")).replace("{OTHER}", &build_origin("localhost"))
    }
}

async fn handle_hit(
    State(state): State<Arc<ServerState>>,
    Query(mut query): Query<HashMap<String, String>>,
) -> impl IntoResponse {
    let mut request_log = state.request_log();
    request_log.hits.push(query.remove("value").unwrap_or_default());
    request_log.last_hit_time = Some(Instant::now());
    [(header::CACHE_CONTROL, "no-store")]
}

async fn handle_page_request(
    State(state): State<Arc<ServerState>>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    state.request_log().paths.push(uri.path().to_owned());
    let get_parameter = |name: &str| query.get(name).cloned().unwrap_or_default();
    if let Ok(delay_ms) = get_parameter("ms").parse() {
        sleep(Duration::from_millis(delay_ms)).await;
    }
    match uri.path() {
        "/asked" => state.wait_until(|request_log| !request_log.decision_requests.is_empty()).await,
        "/released" => state.wait_until(|request_log| request_log.is_released).await,
        _ => {}
    }
    if let Some(file) = uri.path().strip_prefix("/npm/") {
        return serve_file(&Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules"), file);
    }
    if let Some(name) = uri.path().strip_prefix("/bundled/") {
        return serve_bundle(name).await;
    }
    let html = match uri.path() {
        "/hit.js" => return ([(header::CONTENT_TYPE, "text/javascript")], HIT_SCRIPT).into_response(),
        "/data" | "/asked" | "/released" => return get_parameter("body").into_response(),
        "/socket-port" => return start_socket_server(state).await.to_string().into_response(),
        path if let Some(script) = state.case.pages.get(path).filter(|_| path.ends_with(".js")) => {
            return ([(header::CONTENT_TYPE, "text/javascript")], script.clone()).into_response();
        }
        "/redirect" => return (StatusCode::FOUND, [(header::LOCATION, get_parameter("to"))]).into_response(),
        "/pdf" => return ([(header::CONTENT_TYPE, "application/pdf")], get_parameter("body")).into_response(),
        "/truncated" => return build_truncated_download(),
        "/events" => return build_event_stream(state),
        "/download" => {
            let attachment = format!("attachment; filename=\"{}\"", get_parameter("name"));
            return ([(header::CONTENT_DISPOSITION, attachment)], get_parameter("body").into_bytes()).into_response();
        }
        path => state.case.pages.get(path).or((path == "/").then_some(&state.case.page)),
    };
    let Some(html) = html else { return (StatusCode::NOT_FOUND, Html("Not found")).into_response() };
    let to_header = |(name, value): (&String, &String)| {
        (
            HeaderName::try_from(name).expect("invalid header name"),
            state.expand_urls(value).parse().expect("invalid header value"),
        )
    };
    let headers: HeaderMap = state.case.headers.iter().map(to_header).collect();
    (headers, Html(format!("{PAGE_PREAMBLE}{}", state.expand_urls(html)))).into_response()
}

/// Returns an attachment whose connection closes before its declared length.
fn build_truncated_download() -> Response {
    let interruption = async {
        sleep(Duration::from_millis(100)).await;
        Err(std::io::Error::other("the download is truncated on purpose"))
    };
    let body = Body::from_stream(stream::once(async { Ok("id,total") }).chain(stream::once(interruption)));
    ([(header::CONTENT_DISPOSITION, "attachment; filename=truncated.csv"), (header::CONTENT_LENGTH, "1000")], body)
        .into_response()
}

/// Returns an event stream that sends one event `REPLY_DELAY` after the first request for `/data`.
fn build_event_stream(state: Arc<ServerState>) -> Response {
    let event = async move {
        state.wait_until(|request_log| request_log.paths.iter().any(|path| path == "/data")).await;
        sleep(REPLY_DELAY).await;
        "event: update\ndata: new\n\n"
    };
    let chunks = stream::once(async { ": open\n\n" }).chain(stream::once(event)).chain(stream::pending());
    ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(chunks.map(Ok::<_, Infallible>))).into_response()
}

/// Accepts one WebSocket connection, and logs each of its frames as the path `socket:TEXT`. Returns its port.
async fn start_socket_server(state: Arc<ServerState>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("failed to bind a loopback port");
    let port = listener.local_addr().expect("the socket is not bound").port();
    tokio::spawn(async move {
        let mut socket = tokio_tungstenite::accept_async(listener.accept().await.ok()?.0).await.ok()?;
        while let Some(Ok(frame)) = socket.next().await {
            state.request_log().paths.push(format!("socket:{frame}"));
            if frame.to_text().is_ok_and(|text| text.starts_with("slow")) {
                sleep(REPLY_DELAY).await;
            }
            socket.send(frame).await.ok()?;
        }
        Some(())
    });
    port
}

/// Bundles the entry `bundled/<name>` as the global `library`, for packages with no browser build.
async fn serve_bundle(name: &str) -> Response {
    let output = Command::new("../node_modules/.bin/esbuild")
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args([&format!("bundled/{name}"), "--bundle", "--minify", "--global-name=library"])
        .output();
    let output = output.await.expect("failed to spawn esbuild");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    ([(header::CONTENT_TYPE, "text/javascript; charset=utf-8")], output.stdout).into_response()
}
