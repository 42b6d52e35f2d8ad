//! Waits that panic after a timeout, so that a broken test fails instead of hanging.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

const TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Calls `poll` until it returns a value.
#[track_caller]
pub fn wait_until<T>(description: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let start_time = Instant::now();
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(start_time.elapsed() < TIMEOUT, "timed out after {TIMEOUT:?} waiting for {description}");
        sleep(POLL_INTERVAL);
    }
}

pub async fn await_with_timeout<T>(description: &str, future: impl Future<Output = T>) -> T {
    let result = tokio::time::timeout(TIMEOUT, future).await;
    result.unwrap_or_else(|_| panic!("timed out after {TIMEOUT:?} waiting for {description}"))
}
