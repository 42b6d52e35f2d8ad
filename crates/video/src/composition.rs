//! Combines a run and a style into a pure function from video time to `FrameState`.

use image::GenericImageView;
use pilothouse_journal::{MaskMatcher, RunDirectory, format_duration};

use crate::{
    Style,
    action_log::{ActionLog, get_visible_ranges},
    animation::{Animation, RectF, ease, to_position},
    error::{Result, VideoError},
    frame_selector::FrameSelector,
    layout::Layout,
    timeline::{SegmentTiming, Timeline},
};

const CARD_FADE_MS: f64 = 320.0;
const CLICK_RING_MS: f64 = 450.0;
const BAR_ANIMATION_MS: f64 = 380.0;
/// A frame that is shown for less than this is scaled with the bilinear filter.
const FAST_SCALE_THRESHOLD_MS: u32 = 120;
const SUBSTITUTE_LABEL: &str = "Frame held: masking was not certain";

/// Everything that one video frame depends on. Consecutive equal states are painted and encoded once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FrameState {
    pub page: PageState,
    pub decorations: Decorations,
    pub clock: Option<String>,
    /// Marks a substitute frame or a shortened wait.
    pub label: Option<String>,
    pub cursor: Option<[f32; 2]>,
    /// The ring's position, and its animation progress from 0 to 1.
    pub click_ring: Option<([f32; 2], f32)>,
    /// The card and its opacity.
    pub card: Option<(Card, f32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PageState {
    /// An index into `FrameReader::records`.
    pub frame_index: usize,
    pub view: RectF,
    pub is_moving: bool,
}

/// The address bar, the caption and the side panel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decorations {
    pub url: String,
    pub caption: Option<(u32, String)>,
    pub panel: Option<PanelState>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PanelState {
    pub segment_index: usize,
    /// From 0 to 1.
    pub bar_progress: f32,
    pub is_prompted: bool,
    pub is_answered: bool,
    pub is_executed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Card {
    Title,
    End,
}

pub(crate) struct Composition<'a> {
    pub run: &'a RunDirectory,
    pub style: &'a Style,
    pub action_log: ActionLog,
    pub layout: Layout,
    pub mask_matcher: MaskMatcher,
    /// Masks the text that the renderer draws. It includes the task's word masks, which the frames already have.
    pub text_mask_matcher: MaskMatcher,
    pub timeline: Timeline,
    animation: Animation,
    frame_selector: FrameSelector<'a>,
    /// False for a run of a minute or more, where tenths would force a static page to be encoded ten times a second.
    clock_has_tenths: bool,
}

impl<'a> Composition<'a> {
    pub fn new(run: &'a RunDirectory, style: &'a Style) -> Result<Self> {
        style.validate()?;
        let frames = run.frames();
        let mask_matcher = MaskMatcher::new(&style.masks, style.mask_contacts)?;
        let masks = style.masks.iter().chain(run.model().task().into_iter().flat_map(|task| &task.masks));
        let word_masks: Vec<_> = masks.filter(|mask| mask.word.is_some()).cloned().collect();
        let text_mask_matcher = MaskMatcher::new(&word_masks, style.mask_contacts)?;
        let action_log = ActionLog::from_model(run.model());
        let frame_selector = FrameSelector::new(frames, &mask_matcher, (style.pace > 0.0).then_some(&action_log))?;
        let ranges = get_visible_ranges(run, style, if style.pace > 0.0 { action_log.start_url_loaded_ms } else { 0 });
        let Some(range) = ranges.first() else {
            let duration = format_duration(run.get_end_ms());
            return Err(VideoError::Style(format!(
                "no recorded part of this {duration} run is between trim_start_ms and trim_end_ms"
            )));
        };
        let middle_frame = frames.find_frame(range.start.midpoint(range.end)).ok_or(VideoError::NoFrames)?;
        // A live view can downscale `middle_frame`, but never the first frame of the same viewport.
        let viewport_width = middle_frame.viewport_width;
        let first_frame = frames.records().iter().find(|record| record.viewport_width == viewport_width);
        let read_size = |record| Result::Ok(image::load_from_memory(&frames.read_jpeg(record)?)?.dimensions());
        let frame_size = read_size(middle_frame)?.max(read_size(first_frame.unwrap_or(middle_frame))?);
        let layout = Layout::new(style, frame_size, viewport_width)?;
        let timeline = Timeline::new(&action_log, frames.records(), &ranges, style);
        let animation = Animation::new(&action_log, &timeline, layout.crop, style.zoom as f32);
        let clock_has_tenths = run.get_end_ms() < 60_000;
        Ok(Self {
            run,
            style,
            action_log,
            layout,
            mask_matcher,
            text_mask_matcher,
            timeline,
            animation,
            frame_selector,
            clock_has_tenths,
        })
    }

    pub fn get_frame_state(&self, ms: f64) -> FrameState {
        let (run_ms, span) = self.timeline.get_run_time(ms);
        let (frame_index, is_substitute) = self.frame_selector.select_frame(run_ms);
        let view = self.animation.get_view(ms);
        let lookahead_ms = ms + f64::from(FAST_SCALE_THRESHOLD_MS);
        let is_short_lived =
            self.frame_selector.select_frame(self.timeline.get_run_time(lookahead_ms).0).0 != frame_index;
        let is_moving =
            view != self.animation.get_view(ms + 1.0) || (is_short_lived && !self.layout.is_pixel_exact(view));
        let timings = &self.timeline.timings;
        let timing = timings[..timings.partition_point(|timing| timing.start_ms <= ms)].last();
        FrameState {
            page: PageState { frame_index, view, is_moving },
            decorations: Decorations {
                url: self.format_url(run_ms),
                caption: self.get_caption(run_ms, timing),
                panel: timing.filter(|_| self.style.panel).map(|timing| PanelState {
                    segment_index: timing.segment_index,
                    bar_progress: if self.style.pace > 0.0 {
                        ease((ms - timing.start_ms) / BAR_ANIMATION_MS)
                    } else {
                        1.0
                    },
                    is_prompted: ms >= timing.cursor_arrival_ms,
                    is_answered: ms >= timing.answer_ms,
                    is_executed: ms >= timing.action_ms,
                }),
            },
            clock: self.style.clock.then(|| self.format_clock(run_ms)),
            label: if is_substitute { Some(SUBSTITUTE_LABEL.to_owned()) } else { span.label.clone() },
            cursor: self.style.cursor.then(|| self.animation.get_cursor(ms)),
            click_ring: timing.and_then(|timing| self.get_click_ring(ms, timing)),
            card: self.get_card(ms),
        }
    }

    fn format_url(&self, run_ms: u32) -> String {
        let navigations = self.action_log.get_navigations_until(run_ms);
        // The query and the fragment can contain data that the page does not display.
        let url = navigations.last().and_then(|(_, url)| url.split(['?', '#']).next()).unwrap_or_default();
        url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/').to_owned()
    }

    fn get_caption(&self, run_ms: u32, timing: Option<&SegmentTiming>) -> Option<(u32, String)> {
        let (step, text) = if self.style.pace > 0.0 {
            let segment = &self.action_log.segments[timing?.segment_index];
            (segment.step, &segment.caption)
        } else {
            let cues = &self.action_log.cues;
            cues[..cues.partition_point(|cue| cue.at_ms <= run_ms)].last().map(|cue| (cue.step, &cue.text))?
        };
        self.style.captions.then(|| (step, self.get_caption_text(step, text).to_owned()))
    }

    pub fn get_title(&self) -> String {
        self.style.title.clone().unwrap_or_else(|| self.run.model().get_title().to_owned())
    }

    pub fn get_caption_text<'b>(&'b self, step: u32, caption: &'b str) -> &'b str {
        self.style.caption_edits.iter().find(|edit| edit.step == step).map_or(caption, |edit| &edit.text)
    }

    fn format_clock(&self, run_ms: u32) -> String {
        let whole_seconds = format!("{}:{:02}", run_ms / 60_000, run_ms / 1000 % 60);
        if self.clock_has_tenths { format!("{whole_seconds}.{}", run_ms / 100 % 10) } else { whole_seconds }
    }

    fn get_click_ring(&self, ms: f64, timing: &SegmentTiming) -> Option<([f32; 2], f32)> {
        let segment = &self.action_log.segments[timing.segment_index];
        let progress = (ms - timing.action_ms) / CLICK_RING_MS;
        let is_visible =
            self.style.cursor && segment.is_press && segment.executed_ms.is_some() && (0.0..1.0).contains(&progress);
        segment.point.filter(|_| is_visible).map(|point| (to_position(point), progress as f32))
    }

    fn get_card(&self, ms: f64) -> Option<(Card, f32)> {
        let body = &self.timeline.body;
        let cards =
            [(Card::Title, ease((body.start - ms) / CARD_FADE_MS)), (Card::End, ease((ms - body.end) / CARD_FADE_MS))];
        cards.into_iter().find(|(_, opacity)| self.style.cards && *opacity > 0.0)
    }
}
