//! Limits the screencast's frame rate by delaying acknowledgements: the browser allows only a few unacknowledged
//! frames.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

/// The trade-off between the screencast's frame rate and its CPU cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRateMode {
    /// About 36 frames per second. More would queue before the display and add latency.
    Live,
    /// The same rate for frames that are only stored, so their resolution is never reduced.
    Archive,
    /// Every frame that the page renders.
    Video,
}

const MIN_ACK_INTERVAL: Duration = Duration::from_millis(28);

pub struct AckQueue {
    interval: Duration,
    pending_acks: VecDeque<i64>,
    next_ack_time: Instant,
    /// The browser may have reached its limit of unacknowledged frames and dropped the latest one.
    pub is_backlogged: bool,
}

impl AckQueue {
    pub fn new(mode: FrameRateMode) -> Self {
        let interval = if mode == FrameRateMode::Video { Duration::ZERO } else { MIN_ACK_INTERVAL };
        Self { interval, pending_acks: VecDeque::new(), next_ack_time: Instant::now(), is_backlogged: false }
    }

    pub fn push_ack(&mut self, ack_id: i64) {
        self.pending_acks.push_back(ack_id);
        self.is_backlogged = self.pending_acks.len() > 2;
    }

    pub fn get_next_ack_time(&self) -> Option<Instant> {
        (!self.pending_acks.is_empty()).then_some(self.next_ack_time)
    }

    pub fn pop_due_ack(&mut self, now: Instant) -> Option<i64> {
        let ack_id = self.pending_acks.pop_front_if(|_| self.next_ack_time <= now)?;
        // A late acknowledgement does not delay the next one.
        self.next_ack_time = (self.next_ack_time + self.interval).max(now);
        Some(ack_id)
    }

    /// Call after restarting the screencast, which invalidates pending acknowledgements.
    pub fn clear_acks(&mut self) {
        self.pending_acks.clear();
        self.is_backlogged = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_acks_except_in_video_mode() {
        for (mode, immediate_ack_count) in [(FrameRateMode::Live, 1), (FrameRateMode::Video, 3)] {
            let mut acks = AckQueue::new(mode);
            let start = acks.next_ack_time;
            (1..=3).for_each(|ack_id| acks.push_ack(ack_id));
            assert!(acks.is_backlogged);
            assert_eq!(std::iter::from_fn(|| acks.pop_due_ack(start)).count(), immediate_ack_count);
            assert_eq!(acks.pop_due_ack(start + MIN_ACK_INTERVAL), (mode == FrameRateMode::Live).then_some(2));
        }
    }
}
