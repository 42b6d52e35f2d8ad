//! Pauses each request that may be a write, and hands it to the gate, which releases or drops it.

mod cause;
mod paused;
mod router;

use async_trait::async_trait;
use pilothouse_policy::risk::RequestAnalysis;
use pilothouse_privacy::Redacted;
use tokio::sync::{mpsc, oneshot};

pub(crate) use self::{
    cause::CauseTracker,
    paused::Interception,
    router::{RequestRouter, build_request_patterns},
};

/// Where a page sends its paused requests.
#[derive(Clone)]
pub struct RequestSink {
    /// Once the receiver is dropped, every write is aborted.
    pub sender: mpsc::UnboundedSender<Box<dyn PausedRequest>>,
    /// Also sends the requests that are recognised as reads.
    pub includes_reads: bool,
    /// Also sends WebSocket frames.
    pub includes_frames: bool,
}

/// A request that has not left the browser. Dropping it aborts it.
#[async_trait]
pub trait PausedRequest: Send + Sync {
    fn analysis(&self) -> &Redacted<RequestAnalysis>;

    async fn find_cause(&self) -> RequestCause;

    /// Pauses the page's timeouts until the request is released or dropped. Returns `false` if the request must not
    /// wait, because the browser would send it if this process died.
    fn hold(&mut self) -> bool;

    /// Sends the request. Returns `None` if the page has withdrawn it, and otherwise a receiver of its HTTP status,
    /// which closes if there is no response.
    async fn release(self: Box<Self>) -> Option<oneshot::Receiver<u16>>;
}

/// Each number is one that was passed to `PageInput::act`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestCause {
    Action(u32),
    /// A document that loaded during the action sent it on its own.
    PageLoad(u32),
    Background,
}
