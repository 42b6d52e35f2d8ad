//! Maps video time to run time: which intervals play, pause or are shortened.

use std::ops::Range;

use pilothouse_journal::{FrameRecord, format_duration};

use crate::{
    Style,
    action_log::{ActionLog, ActionSegment},
};

// Durations at `Style::pace` 1.
const CURSOR_MOVE_MS: f64 = 650.0;
const RESULT_DWELL_MS: f64 = 650.0;
const APPROVAL_WAIT_MS: f64 = 1900.0;
const APPROVAL_ANSWER_MS: f64 = 700.0;
const FINAL_FRAME_MS: f64 = 1400.0;

const TITLE_CARD_MS: f64 = 1800.0;
const END_CARD_MS: f64 = 2800.0;
/// A wait of at least this duration is shortened, except for `IDLE_EDGE_MS` at each end.
const MIN_IDLE_MS: u32 = 2000;
const IDLE_EDGE_MS: u32 = 400;
const SHORTENED_WAIT_MS: f64 = 900.0;

/// An interval of the video over which run time advances linearly, or is constant.
#[derive(Debug)]
pub(crate) struct TimelineSpan {
    video_range: Range<f64>,
    run_range: Range<u32>,
    pub label: Option<String>,
}

/// The video times of an `ActionSegment`'s phases.
#[derive(Debug)]
pub(crate) struct SegmentTiming {
    pub segment_index: usize,
    pub start_ms: f64,
    /// When the cursor reaches the target.
    pub cursor_arrival_ms: f64,
    pub answer_ms: f64,
    pub action_ms: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    spans: Vec<TimelineSpan>,
    pub timings: Vec<SegmentTiming>,
    /// The interval between the title card and the end card.
    pub body: Range<f64>,
    pub duration_ms: f64,
}

impl Timeline {
    pub fn new(action_log: &ActionLog, frames: &[FrameRecord], ranges: &[Range<u32>], style: &Style) -> Self {
        let idle_ranges = if style.shorten_waits { find_idle_ranges(action_log, frames, ranges) } else { Vec::new() };
        let title_card_ms = if style.cards { TITLE_CARD_MS } else { 0.0 };
        let mut builder =
            TimelineBuilder { style, idle_ranges, video_ms: title_card_ms, run_ms: 0, timeline: Self::default() };
        for range in ranges {
            builder.run_ms = range.start;
            let first_index = action_log.segments.partition_point(|segment| segment.start_ms < range.start);
            let segments = action_log.segments.iter().enumerate().skip(first_index);
            for (index, segment) in segments.take_while(|(_, segment)| segment.start_ms <= range.end) {
                builder.add_segment(index, segment, range.end);
            }
            builder.play_until(range.end);
        }
        // At `pace` 0 the video still ends with one frame of the final state.
        builder.push_span(builder.run_ms, (FINAL_FRAME_MS * style.pace).max(1000.0 / f64::from(style.fps)), None);
        let end_card_ms = if style.cards { END_CARD_MS } else { 0.0 };
        Self { body: title_card_ms..builder.video_ms, duration_ms: builder.video_ms + end_card_ms, ..builder.timeline }
    }

    /// Returns the run time at video time `ms`, and the span that contains it.
    pub fn get_run_time(&self, ms: f64) -> (u32, &TimelineSpan) {
        let next_index = self.spans.partition_point(|span| span.video_range.start <= ms);
        let span @ TimelineSpan { video_range, run_range, .. } = &self.spans[next_index.saturating_sub(1)];
        let progress = ((ms - video_range.start) / (video_range.end - video_range.start)).clamp(0.0, 1.0);
        (run_range.start + (f64::from(run_range.end - run_range.start) * progress).round() as u32, span)
    }
}

struct TimelineBuilder<'a> {
    style: &'a Style,
    idle_ranges: Vec<Range<u32>>,
    /// The video time at the end of the last span.
    video_ms: f64,
    /// The run time at the end of the last span.
    run_ms: u32,
    timeline: Timeline,
}

impl TimelineBuilder<'_> {
    fn add_segment(&mut self, segment_index: usize, segment: &ActionSegment, limit_ms: u32) {
        let pace = self.style.pace;
        let previous_video_ms = self.video_ms;
        self.play_until(segment.start_ms);
        // Pause on the previous step's result as late as possible, since its frame can arrive after its action.
        self.push_span(self.run_ms, RESULT_DWELL_MS * pace - (self.video_ms - previous_video_ms), None);
        let start_ms = self.video_ms;
        self.push_span(self.run_ms, CURSOR_MOVE_MS * pace * if segment.point.is_some() { 1.0 } else { 0.5 }, None);
        let cursor_arrival_ms = self.video_ms;
        let approval = segment.approval.as_ref();
        if let Some(prompted) = approval.filter(|approval| approval.preauthorization_label.is_none()) {
            self.add_approval_wait(prompted.answer.map_or(limit_ms, |(at_ms, _)| at_ms.min(limit_ms)));
        }
        let answer_ms = self.video_ms;
        if approval.is_some() {
            self.push_span(self.run_ms, APPROVAL_ANSWER_MS * pace, None);
        }
        self.play_until(segment.executed_ms.unwrap_or(0).min(limit_ms));
        let action_ms = self.video_ms;
        self.timeline.timings.push(SegmentTiming { segment_index, start_ms, cursor_arrival_ms, answer_ms, action_ms });
    }

    fn add_approval_wait(&mut self, answered_ms: u32) {
        let wait_ms = answered_ms.saturating_sub(self.run_ms);
        let real_time_ms = f64::from(wait_ms) / self.style.speed;
        let min_readable_ms = APPROVAL_WAIT_MS * self.style.pace;
        let shortened_ms = min_readable_ms.max(SHORTENED_WAIT_MS);
        if self.style.shorten_waits && real_time_ms > shortened_ms {
            let label = format!("{} wait for approval, shortened", format_duration(wait_ms));
            self.push_span(answered_ms, shortened_ms, Some(label));
        } else {
            self.push_span(answered_ms, real_time_ms.max(min_readable_ms), None);
        }
    }

    fn play_until(&mut self, to_ms: u32) {
        let mut next_index = self.idle_ranges.partition_point(|idle| idle.end <= self.run_ms);
        while let Some(idle) = self.idle_ranges.get(next_index).filter(|idle| idle.start < to_ms) {
            let (from, to) = (idle.start.max(self.run_ms), idle.end.min(to_ms));
            if to.saturating_sub(from) >= MIN_IDLE_MS {
                self.play_linearly_until(from + IDLE_EDGE_MS);
                let length_ms = SHORTENED_WAIT_MS.min(f64::from(to - from - 2 * IDLE_EDGE_MS) / self.style.speed);
                let label = format!("{} wait, shortened", format_duration(to - from));
                self.push_span(to - IDLE_EDGE_MS, length_ms, Some(label));
            }
            next_index += 1;
        }
        self.play_linearly_until(to_ms);
    }

    fn play_linearly_until(&mut self, to_ms: u32) {
        self.push_span(to_ms, f64::from(to_ms.saturating_sub(self.run_ms)) / self.style.speed, None);
    }

    fn push_span(&mut self, to_ms: u32, length_ms: f64, label: Option<String>) {
        if length_ms > 0.0 {
            let (video_range, run_range) =
                (self.video_ms..self.video_ms + length_ms, self.run_ms..to_ms.max(self.run_ms));
            (self.video_ms, self.run_ms) = (video_range.end, run_range.end);
            self.timeline.spans.push(TimelineSpan { video_range, run_range, label });
        }
    }
}

/// Returns the intervals with no new frame or with a wait for a user, sorted and merged.
fn find_idle_ranges(action_log: &ActionLog, frames: &[FrameRecord], ranges: &[Range<u32>]) -> Vec<Range<u32>> {
    let frame_times: Vec<u32> =
        frames.iter().map(|frame| frame.at_ms).chain(ranges.last().map(|range| range.end)).collect();
    let static_ranges = frame_times.windows(2).map(|pair| pair[0]..pair[1]);
    let mut idle: Vec<_> = static_ranges
        .chain(action_log.waits.iter().cloned())
        .filter(|range| range.len() >= MIN_IDLE_MS as usize)
        .collect();
    idle.sort_by_key(|range| range.start);
    idle.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    idle
}
