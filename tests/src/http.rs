//! A loopback HTTP server that needs no async runtime from its caller.

use std::{fs, net::TcpListener, path::Path};

use axum::{
    Router,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use tokio::runtime::{Builder, Runtime};

/// Serves until it is dropped.
pub struct HttpServer {
    pub port: u16,
    runtime: Option<Runtime>,
}

impl HttpServer {
    /// Serves `router` on a free port.
    pub fn start(router: Router) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("failed to bind a loopback port");
        listener.set_nonblocking(true).expect("failed to configure the socket");
        let port = listener.local_addr().expect("the socket is not bound").port();
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("no Tokio runtime");
        runtime.spawn(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            axum::serve(listener.tap_io(|socket| drop(socket.set_nodelay(true))), router).await
        });
        Self { port, runtime: Some(runtime) }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// Responds with the file at `url_path` under `root`, or with 404.
pub fn serve_file(root: &Path, url_path: &str) -> Response {
    let path = root.join(url_path.trim_start_matches('/'));
    let content_type = match path.extension().and_then(|extension| extension.to_str()) {
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("html") => "text/html; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    match fs::read(path) {
        Ok(bytes) if !url_path.contains("..") => ([(header::CONTENT_TYPE, content_type)], bytes).into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
