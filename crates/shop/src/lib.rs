//! A small demo shop on loopback, and sample tasks for it.

mod catalog;
mod customer;
mod pages;
mod routes;
mod samples;

use std::{io, net::Ipv4Addr};

pub use samples::{Sample, build_samples};
use tokio::{net::TcpListener, task::AbortHandle};

use crate::routes::{Orders, build_router};

/// The demo account's credentials.
const EMAIL: &str = "demo@example.com";
pub const PASSWORD: &str = "fair-winds-2718";

/// The server, which stops when this is dropped.
#[derive(Debug)]
pub struct Shop {
    url: String,
    orders: Orders,
    server: AbortHandle,
}

impl Shop {
    /// Starts on a free port.
    pub async fn start() -> io::Result<Self> {
        Self::start_on_port(0).await
    }

    pub async fn start_on_port(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let url = format!("http://{}/", listener.local_addr()?);
        let orders = Orders::default();
        let server = tokio::spawn(axum::serve(listener, build_router(orders.clone())).into_future()).abort_handle();
        Ok(Self { url, orders, server })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn order_count(&self) -> usize {
        self.orders.lock().len()
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.server.abort();
    }
}
