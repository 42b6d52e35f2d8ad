//! Network requests, as the gate shows and journals them.

use std::fmt;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{VisitText, is_default};

/// A request without its headers and body.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Type, VisitText)]
pub struct RequestSummary {
    /// In upper case, after any method override. `WEBSOCKET` for a frame.
    pub method: String,
    pub origin: String,
    pub path: String,
    /// The RPC method, the GraphQL fields, or a parameter such as `action=stop`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operation: Option<String>,
}

/// `POST https://shop.example/graphql (deleteOrder)`.
impl fmt::Display for RequestSummary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}{}", self.method, self.origin, self.path)?;
        self.operation.iter().try_for_each(|operation| write!(formatter, " ({operation})"))
    }
}

/// A write that left the browser.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct SentWrite {
    pub request: RequestSummary,
    /// The HTTP status. `None` if the request failed or has no response yet.
    pub status: Option<u16>,
    /// The step whose action caused it. `None` if the page sent it on its own.
    pub step: Option<u32>,
}
