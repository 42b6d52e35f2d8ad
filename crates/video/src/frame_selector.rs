//! Selects the recorded frame for each time in the run.

use std::collections::HashSet;

use pilothouse_journal::{FrameReader, MaskMatcher};

use crate::{
    action_log::ActionLog,
    error::{Result, VideoError},
};

/// How long after a navigation the search for its first frame continues.
const MAX_NAVIGATION_FRAME_DELAY_MS: u32 = 1000;

pub(crate) struct FrameSelector<'a> {
    frames: &'a FrameReader,
    /// For each frame, the index of the latest frame to which the style's masks can be applied.
    fallback_indexes: Vec<usize>,
    /// The time of each navigation, and the index of the new page's first frame.
    navigation_frames: Vec<(u32, usize)>,
}

impl<'a> FrameSelector<'a> {
    /// A run can act on a new page before that page's first frame arrives. A paced video would pause there with the
    /// cursor on the old page, so with `paced_log` that frame is shown from the time of the navigation.
    pub fn new(frames: &'a FrameReader, mask_matcher: &MaskMatcher, paced_log: Option<&ActionLog>) -> Result<Self> {
        let navigation_frames =
            paced_log.map(|action_log| find_navigation_frames(frames, action_log)).transpose()?.unwrap_or_default();
        Ok(Self { frames, fallback_indexes: compute_fallback_indexes(frames, mask_matcher)?, navigation_frames })
    }

    /// Returns the frame's index, and whether it is a substitute for a later frame.
    pub fn select_frame(&self, run_ms: u32) -> (usize, bool) {
        let navigation_frame =
            self.navigation_frames[..self.navigation_frames.partition_point(|(at_ms, _)| *at_ms <= run_ms)].last();
        let due_index =
            self.frames.find_index(run_ms).max(navigation_frame.map(|(_, first_index)| *first_index)).unwrap_or(0);
        let selected_index = self.fallback_indexes[due_index];
        (selected_index, selected_index != due_index || self.frames.records()[selected_index].is_substitute)
    }
}

fn compute_fallback_indexes(frames: &FrameReader, mask_matcher: &MaskMatcher) -> Result<Vec<usize>> {
    let frames = frames.records();
    if frames.is_empty() {
        return Err(VideoError::NoFrames);
    }
    let mut fallback_index = frames.iter().position(|frame| mask_matcher.can_mask(frame)).ok_or_else(|| {
        let advice = "set mask_contacts = false and mask by rectangle only";
        VideoError::Style(format!("this run's frames have no recorded text, so {advice}"))
    })?;
    let select_fallback = |(index, frame)| {
        if mask_matcher.can_mask(frame) {
            fallback_index = index;
        }
        fallback_index
    };
    Ok(frames.iter().enumerate().map(select_fallback).collect())
}

/// A frame belongs to the new page if more than a third of the old page's text boxes have moved or disappeared.
fn find_navigation_frames(frames: &FrameReader, action_log: &ActionLog) -> Result<Vec<(u32, usize)>> {
    let records = frames.records();
    let read_positioned_text = |index: usize| -> Result<HashSet<_>> {
        let boxes = frames.read_text_boxes(&records[index])?.unwrap_or_default();
        Ok(boxes.into_iter().map(|text_box| (text_box.text, text_box.rect.x, text_box.rect.y)).collect())
    };
    let mut navigation_frames: Vec<(u32, usize)> = Vec::new();
    for &(navigation_ms, _) in &action_log.navigations {
        let earlier_count = action_log.segments.partition_point(|segment| segment.start_ms < navigation_ms);
        let action_ms = action_log.segments[..earlier_count].last().and_then(|segment| segment.executed_ms);
        let Some(previous_index) = action_ms.and_then(|ms| frames.find_index(ms)) else { continue };
        let previous_index = previous_index.max(navigation_frames.last().map_or(0, |(_, first_index)| *first_index));
        let previous_text = read_positioned_text(previous_index)?;
        let start_index = frames.find_index(navigation_ms).unwrap_or(0).max(previous_index);
        let deadline_ms = navigation_ms + MAX_NAVIGATION_FRAME_DELAY_MS;
        for index in (start_index..records.len()).take_while(|index| records[*index].at_ms < deadline_ms) {
            if !records[index].is_substitute
                && previous_text.difference(&read_positioned_text(index)?).count() * 3 > previous_text.len()
            {
                navigation_frames.push((navigation_ms, index));
                break;
            }
        }
    }
    Ok(navigation_frames)
}
