//! The position of the cursor and the camera's view at each time in the video.

use pilothouse_core::Point;

use crate::{
    action_log::ActionLog,
    timeline::{SegmentTiming, Timeline},
};

/// The duration of a move when `Style::pace` allots it less.
const MIN_MOVE_MS: f64 = 350.0;
const ZOOM_HOLD_MS: f64 = 120.0;
const ZOOM_OUT_MS: f64 = 480.0;
/// The camera stays zoomed in for a next target that starts within this time.
const MAX_ZOOMED_GAP_MS: f64 = 1500.0;

/// A rectangle in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RectF {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl RectF {
    pub fn contains(&self, [x, y]: [f32; 2], margin: f32) -> bool {
        (self.x + margin..=self.x + self.width - margin).contains(&x)
            && (self.y + margin..=self.y + self.height - margin).contains(&y)
    }

    fn zoom_at(&self, [x, y]: [f32; 2], zoom: f32) -> Self {
        let (width, height) = (self.width / zoom, self.height / zoom);
        let x = (x - width / 2.0).min(self.x + self.width - width).max(self.x);
        let y = (y - height / 2.0).min(self.y + self.height - height).max(self.y);
        Self { x, y, width, height }
    }

    fn to_array(self) -> [f32; 4] {
        [self.x, self.y, self.width, self.height]
    }
}

/// Keyframes as `(ms, value)`, with eased interpolation between them.
#[derive(Debug)]
struct Track<const N: usize>(Vec<(f64, [f32; N])>);

impl<const N: usize> Track<N> {
    fn new(value: [f32; N]) -> Self {
        Self(vec![(0.0, value)])
    }

    /// Adds a transition to `value`. It is delayed if it would start before the previous one ends.
    fn add_transition(&mut self, from_ms: f64, to_ms: f64, value: [f32; N]) {
        let (last_ms, last_value) = self.0[self.0.len() - 1];
        self.0.extend([(from_ms.max(last_ms), last_value), (to_ms.max(last_ms), value)]);
    }

    fn get_value(&self, ms: f64) -> [f32; N] {
        let next = self.0.partition_point(|(keyframe_ms, _)| *keyframe_ms <= ms).max(1);
        let (from_ms, start) = self.0[next - 1];
        let Some(&(to_ms, end)) = self.0.get(next) else { return start };
        let progress = ease((ms - from_ms) / (to_ms - from_ms));
        std::array::from_fn(|index| start[index] + (end[index] - start[index]) * progress)
    }
}

/// The smootherstep function of `progress`, which is clamped to 0..=1.
pub(crate) fn ease(progress: f64) -> f32 {
    let progress = progress.clamp(0.0, 1.0) as f32;
    progress * progress * progress * (progress * (progress * 6.0 - 15.0) + 10.0)
}

pub(crate) fn to_position(point: Point) -> [f32; 2] {
    [point.x as f32, point.y as f32]
}

#[derive(Debug)]
pub(crate) struct Animation {
    cursor: Track<2>,
    camera: Track<4>,
}

impl Animation {
    pub fn new(action_log: &ActionLog, timeline: &Timeline, page: RectF, zoom: f32) -> Self {
        let mut cursor = Track::new([page.x + page.width * 0.55, page.y + page.height * 0.7]);
        let mut camera = Track::new(page.to_array());
        let get_target = |timing: &SegmentTiming| {
            action_log.segments[timing.segment_index].point.map(to_position).filter(|point| page.contains(*point, 0.0))
        };
        let mut retained_view = None;
        for (index, timing) in timeline.timings.iter().enumerate() {
            let Some(point) = get_target(timing) else { continue };
            let segment = &action_log.segments[timing.segment_index];
            let start_ms = timing.start_ms.min(timing.cursor_arrival_ms - MIN_MOVE_MS);
            cursor.add_transition(start_ms, timing.cursor_arrival_ms, point);

            let target_width = segment.target.as_ref().map_or(0, |(_, rect)| rect.width) as f32;
            let fitted_zoom = (page.width / (target_width + 80.0)).clamp(1.0, zoom);
            let view = retained_view.take().unwrap_or_else(|| page.zoom_at(point, fitted_zoom));
            camera.add_transition(start_ms, timing.cursor_arrival_ms, view.to_array());
            let can_retain_view = |next: &SegmentTiming| {
                let count_navigations = |ms| action_log.get_navigations_until(ms).len();
                next.start_ms - timing.action_ms < MAX_ZOOMED_GAP_MS
                    && count_navigations(segment.start_ms)
                        == count_navigations(action_log.segments[next.segment_index].start_ms)
                    && get_target(next).is_some_and(|point| view.contains(point, 24.0))
            };
            if timeline.timings.get(index + 1).is_some_and(can_retain_view) {
                retained_view = Some(view);
            } else {
                let zoom_out_ms = timing.action_ms + ZOOM_HOLD_MS;
                camera.add_transition(zoom_out_ms, zoom_out_ms + ZOOM_OUT_MS, page.to_array());
            }
        }
        Self { cursor, camera }
    }

    pub fn get_cursor(&self, ms: f64) -> [f32; 2] {
        self.cursor.get_value(ms)
    }

    pub fn get_view(&self, ms: f64) -> RectF {
        let [x, y, width, height] = self.camera.get_value(ms);
        RectF { x, y, width, height }
    }
}
