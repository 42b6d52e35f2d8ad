//! A clock for timeouts, which is paused while a run waits for a user.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

#[derive(Clone)]
pub struct PausableClock(watch::Sender<ClockState>);

struct ClockState {
    /// The time that elapsed before `since`.
    accumulated: Duration,
    since: Instant,
    pause_count: u32,
}

impl ClockState {
    fn elapsed(&self) -> Duration {
        if self.pause_count == 0 { self.accumulated + self.since.elapsed() } else { self.accumulated }
    }
}

/// Pauses the clock until it is dropped.
pub struct PauseGuard(PausableClock);

impl PausableClock {
    pub fn start() -> Self {
        Self(watch::Sender::new(ClockState { accumulated: Duration::ZERO, since: Instant::now(), pause_count: 0 }))
    }

    pub fn elapsed(&self) -> Duration {
        self.0.borrow().elapsed()
    }

    pub fn pause(&self) -> PauseGuard {
        self.add_pauses(1);
        PauseGuard(self.clone())
    }

    /// Resolves when `elapsed` reaches `time`.
    pub async fn sleep_until(&self, time: Duration) {
        let mut state = self.0.subscribe();
        while let Some(remaining) = time.checked_sub(self.elapsed()).filter(|remaining| !remaining.is_zero()) {
            sleep(remaining).await;
            state.wait_for(|state| state.pause_count == 0).await.ok();
        }
    }

    fn add_pauses(&self, count: i32) {
        self.0.send_modify(|state| {
            *state = ClockState {
                accumulated: state.elapsed(),
                since: Instant::now(),
                pause_count: state.pause_count.saturating_add_signed(count),
            }
        });
    }
}

impl Drop for PauseGuard {
    fn drop(&mut self) {
        self.0.add_pauses(-1);
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn stays_paused_until_every_guard_is_dropped() {
        let (clock, interval) = (PausableClock::start(), Duration::from_millis(10));
        let (prompt_guard, manual_guard) = (clock.pause(), clock.pause());
        let paused_at = clock.elapsed();
        drop(prompt_guard);
        assert!(timeout(interval * 5, clock.sleep_until(paused_at + interval)).await.is_err());
        assert_eq!(clock.elapsed(), paused_at);
        drop(manual_guard);
        clock.sleep_until(paused_at + interval).await;
        assert!(clock.elapsed() >= paused_at + interval);
    }
}
