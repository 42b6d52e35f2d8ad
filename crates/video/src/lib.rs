//! Renders a run as an MP4 or a GIF. The output is a pure function of the run directory and a [`Style`].
//!
//! `action_log` queries the run's model, `timeline` and `animation` schedule it, `composition` gives the state of each
//! video frame, `paint` rasterizes that state and `encode` writes the file.

mod action_log;
mod animation;
mod composition;
mod encode;
mod error;
mod frame_selector;
mod layout;
mod paint;
mod render;
mod style;
mod timeline;

pub use error::VideoError;
pub use render::{Preview, RenderSummary, render_preview_frame, render_video, validate_output_path};
pub use style::{CaptionEdit, Style};
