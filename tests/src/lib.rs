//! Shared utilities for the end-to-end tests: a loopback server with a mock decider, and a sandbox for the binaries.
//!
//! `cases/README.md` describes a case's fields.

mod case;
mod case_runner;
mod django;
mod driver;
mod fixture;
mod http;
mod leaks;
mod mock_decider;
mod playwright;
mod process;
mod sandbox;
mod server;
mod video;
mod wait;

pub use case::{Case, ScriptedDecision, load_cases};
pub use case_runner::run_case;
pub use django::Django;
pub use driver::{RunDriver, build_default_options, set_up_case};
pub use fixture::RunFixture;
pub use http::{HttpServer, serve_file};
pub use leaks::assert_no_leaks;
pub use playwright::run_playwright;
pub use process::{ChildGuard, find_processes, read_memory_kilobytes, run_checked, take_stdout_lines};
pub use sandbox::{CommandOutput, Sandbox, get_binary_path, install_python_package};
pub use server::TestServer;
pub use video::recognize_video_text;
pub use wait::{await_with_timeout, wait_until};
