//! A captured image of the viewport.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Rect, VisitText};

#[derive(Clone, Debug)]
pub struct Frame {
    pub jpeg: Arc<[u8]>,
    /// Milliseconds since the run started.
    pub at_ms: u32,
    /// An earlier image, repeated because the masks' positions at `at_ms` were not known.
    pub is_substitute: bool,
    /// In CSS pixels.
    pub viewport_width: u32,
    /// The redacted text of each state of the page that the image can show, oldest first, for masks that are added
    /// later. Empty if it is not known. Consecutive frames share the `Arc` of a state.
    pub texts: Vec<Arc<[TextBox]>>,
}

impl Frame {
    pub fn new(jpeg: impl Into<Arc<[u8]>>, viewport_width: u32, at_ms: u32) -> Self {
        Self { jpeg: jpeg.into(), at_ms, is_substitute: false, viewport_width, texts: Vec::new() }
    }
}

/// A run of text in a frame, and the area that it can be painted in. An image has no text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct TextBox {
    /// Ends with a line break when it is the last of its block.
    pub text: String,
    pub rect: Rect,
    /// Its element and that element's ancestors as `tag#id.class`, outermost first, separated by spaces.
    pub path: String,
}
