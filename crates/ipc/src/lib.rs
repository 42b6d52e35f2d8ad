//! The socket through which the window displays and controls a run of another process. `docs/desk.md` has the protocol.

mod client;
mod pending;
mod protocol;
mod server;
mod socket;

pub use client::IpcClient;
pub use server::{IpcServer, RemoteRun, RemoteRunController};
pub use socket::get_socket_path;
