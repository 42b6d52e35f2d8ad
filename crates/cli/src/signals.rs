//! Handles SIGINT and SIGTERM. The first signal requests a graceful stop, and the second exits the process.

use std::io;

use pilothouse_core::Status;
use tokio_util::sync::CancellationToken;

/// Returns a token that the first signal cancels. Call it before starting anything that needs cleanup.
pub fn cancel_on_interrupt() -> io::Result<CancellationToken> {
    let stop_token = CancellationToken::new();
    let (mut signals, task_token) = (Signals::listen()?, stop_token.clone());
    tokio::spawn(async move {
        signals.recv().await;
        task_token.cancel();
        signals.recv().await;
        std::process::exit(Status::Aborted.exit_code().into());
    });
    Ok(stop_token)
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn recv(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn recv(&mut self) {
        self.0.recv().await;
    }
}
