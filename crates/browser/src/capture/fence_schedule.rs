//! Decides when the screencast takes a fence. Each costs a screenshot, so a page that does not change gets none.

use std::time::Duration;

use tokio::time::Instant;

use super::paint_history::Staleness;

/// Masks trail a moving value by about this long.
const MASK_INTERVAL: Duration = Duration::from_millis(80);
/// After a fence that left the masks unknown.
const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// Stale text matters only for masks that are added later, so its fence waits for the page to be idle this long.
const TEXT_IDLE_DELAY: Duration = Duration::from_millis(150);
const MAX_TEXT_DELAY: Duration = Duration::from_millis(500);

pub struct FenceSchedule {
    earliest_time: Instant,
    stale_since: Option<Instant>,
    due_time: Option<Instant>,
}

impl FenceSchedule {
    /// A fence is due at once.
    pub fn new(now: Instant) -> Self {
        Self { earliest_time: now, stale_since: None, due_time: Some(now) }
    }

    pub fn get_due_time(&self) -> Option<Instant> {
        self.due_time
    }

    /// Call after each scan.
    pub fn record_staleness(&mut self, staleness: Staleness, now: Instant) {
        self.stale_since = (staleness != Staleness::None).then(|| self.stale_since.unwrap_or(now));
        self.due_time = self.stale_since.map(|stale_since| match staleness {
            Staleness::Masks => self.earliest_time,
            _ => (now + TEXT_IDLE_DELAY).min(stale_since + MAX_TEXT_DELAY),
        });
    }

    pub fn record_fence(&mut self, are_masks_known: bool, staleness: Staleness, now: Instant) {
        self.earliest_time = now + if are_masks_known { MASK_INTERVAL } else { RETRY_INTERVAL };
        self.stale_since = None;
        self.record_staleness(staleness, now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_no_fence_for_static_page_and_bounds_delay_for_changing_text() {
        let start = Instant::now();
        let mut schedule = FenceSchedule::new(start);
        schedule.record_fence(true, Staleness::None, start);
        assert_eq!(schedule.get_due_time(), None);
        schedule.record_staleness(Staleness::Texts, start);
        assert_eq!(schedule.get_due_time(), Some(start + TEXT_IDLE_DELAY));
        schedule.record_staleness(Staleness::Texts, start + MAX_TEXT_DELAY);
        assert_eq!(schedule.get_due_time(), Some(start + MAX_TEXT_DELAY));
        schedule.record_staleness(Staleness::Masks, start);
        assert_eq!(schedule.get_due_time(), Some(start + MASK_INTERVAL));
    }
}
