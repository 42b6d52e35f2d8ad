//! Reduces the live view's resolution while most of the page is moving and frames arrive late, as they do without a
//! GPU. Moving text is illegible at any resolution.

use std::time::Duration;

use pilothouse_core::TextBox;
use tokio::time::Instant;

const REDUCED_WIDTH: i64 = 640;
/// About twice the latency of a frame on an idle machine.
const LATE_FRAME_AGE_MS: u32 = 25;
const MAX_LATE_FRAME_COUNT: u32 = 8;
const MOTION_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct AdaptiveResolution {
    /// Late frames minus timely frames since the motion began.
    late_frame_count: u32,
    last_motion_time: Option<Instant>,
}

impl AdaptiveResolution {
    /// `None` for full resolution.
    pub fn get_width_limit(&self) -> Option<i64> {
        (self.late_frame_count == MAX_LATE_FRAME_COUNT).then_some(REDUCED_WIDTH)
    }

    /// Once reduced, frames arrive on time, so only the end of the motion restores the resolution.
    pub fn record_motion(&mut self, age_ms: u32, now: Instant) {
        self.last_motion_time = Some(now);
        if self.late_frame_count < MAX_LATE_FRAME_COUNT {
            self.late_frame_count = if age_ms > LATE_FRAME_AGE_MS {
                self.late_frame_count + 1
            } else {
                self.late_frame_count.saturating_sub(1)
            };
        }
    }

    /// Returns when the motion counts as ended, unless more is recorded.
    pub fn get_motion_end(&self) -> Option<Instant> {
        self.last_motion_time.map(|time| time + MOTION_TIMEOUT)
    }
}

/// Compares by area, so that a clock or a ticker on a static page does not count as motion.
pub fn has_most_text_moved(before: &[TextBox], after: &[TextBox]) -> bool {
    let area = |text: &TextBox| f64::from(text.rect.width) * f64::from(text.rect.height);
    let unchanged_area: f64 = before.iter().zip(after).filter(|(old, new)| old == new).map(|(_, new)| area(new)).sum();
    unchanged_area * 2.0 < after.iter().map(area).sum()
}

#[cfg(test)]
mod tests {
    use pilothouse_core::Rect;

    use super::*;

    fn get_width_limit_after(ages_ms: &[u32]) -> Option<i64> {
        let mut resolution = AdaptiveResolution::default();
        ages_ms.iter().for_each(|age_ms| resolution.record_motion(*age_ms, Instant::now()));
        resolution.get_width_limit()
    }

    #[test]
    fn reduces_width_only_when_most_frames_are_late_and_keeps_it_reduced() {
        assert_eq!(get_width_limit_after(&[5; 100]), None);
        assert_eq!(get_width_limit_after(&[80, 5].repeat(50)), None);
        assert_eq!(get_width_limit_after(&[80; 7]), None);
        assert_eq!(get_width_limit_after(&[[80; 8], [5; 8]].concat()), Some(REDUCED_WIDTH));
    }

    #[test]
    fn ignores_a_small_changing_text() {
        let build_texts = |clock: &str, top| {
            let text = |text: &str, y, width| TextBox {
                text: text.into(),
                rect: Rect { x: 0, y, width, height: 20 },
                path: String::new(),
            };
            [text(clock, 0, 60), text("High water", top, 400)]
        };
        assert!(!has_most_text_moved(&build_texts("12:00", 40), &build_texts("12:01", 40)));
        assert!(has_most_text_moved(&build_texts("12:00", 40), &build_texts("12:00", 35)));
        assert!(!has_most_text_moved(&[], &[]));
    }
}
