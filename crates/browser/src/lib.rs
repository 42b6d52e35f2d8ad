//! Chromium over CDP: tabs, frames, input, settling and the screencast.
//!
//! All page text and pixels that leave this crate are redacted (see `boundary.rs`), and every wait has a timeout.

mod act;
mod boundary;
mod browser;
mod capture;
mod cdp;
mod clock;
mod error;
mod page;
mod process;
mod read;
mod requests;
mod script;

pub use boundary::{PageInput, PageReader};
pub use browser::{Browser, BrowserOptions};
pub use capture::FrameRateMode;
pub use clock::{PausableClock, PauseGuard};
pub use error::{BrowserError, Result};
pub use page::PageOptions;
pub use process::find_browser;
pub use read::{ObserveOptions, diff_observations};
pub use requests::{PausedRequest, RequestCause, RequestSink};
