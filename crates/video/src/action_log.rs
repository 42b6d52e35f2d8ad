//! The actions, captions, navigations and waits that a video shows. Times are in milliseconds since the run started.

use std::ops::Range;

use pilothouse_core::{Action, AuthorizationSource, BrowserEvent, Control, Point, PromptOutcome, Rect};
use pilothouse_journal::{
    ActionRecord, Change, RequestRecord, RequestVerdict, RunDirectory, RunModel, TimelineEntry, format_prompt_title,
    format_status,
};

use crate::Style;

/// An action, or an approval prompt together with the action that it authorized.
#[derive(Debug, Default)]
pub(crate) struct ActionSegment {
    pub step: u32,
    /// When the prompt opened, or else when the action started.
    pub start_ms: u32,
    /// `None` if the action never ran.
    pub executed_ms: Option<u32>,
    pub caption: String,
    /// The target's name and rectangle.
    pub target: Option<(String, Rect)>,
    pub point: Option<Point>,
    pub is_press: bool,
    /// The gate blocked a request that the action caused.
    pub has_blocked_request: bool,
    pub approval: Option<Approval>,
}

#[derive(Debug)]
pub(crate) struct Approval {
    pub explanation: String,
    pub amount: Option<String>,
    /// The time and the outcome. `None` if the prompt never closed.
    pub answer: Option<(u32, PromptOutcome)>,
    /// Names the flag, the task key or the rule that authorized the action without a prompt.
    pub preauthorization_label: Option<&'static str>,
}

/// The time and the URL of a navigation.
type Navigation = (u32, String);

/// A caption that is shown from `at_ms` until the next cue.
#[derive(Debug)]
pub(crate) struct CaptionCue {
    pub at_ms: u32,
    pub step: u32,
    pub text: String,
}

#[derive(Debug, Default)]
pub(crate) struct ActionLog {
    pub segments: Vec<ActionSegment>,
    pub cues: Vec<CaptionCue>,
    pub navigations: Vec<Navigation>,
    /// The intervals in which the run waited for a user, other than for an approval.
    pub waits: Vec<Range<u32>>,
    /// When the start URL finished loading.
    pub start_url_loaded_ms: u32,
}

impl ActionLog {
    pub fn from_model(model: &RunModel) -> Self {
        let mut action_log = Self::default();
        action_log.navigations.extend(model.task().and_then(|task| task.url.clone()).map(|url| (0, url)));
        let mut wait_start_ms = None;
        for entry @ &TimelineEntry { at_ms, step, .. } in model.timeline() {
            if let Some(text) = format_caption(model, &entry.change) {
                action_log.waits.extend(wait_start_ms.take().map(|start_ms| start_ms..at_ms));
                action_log.cues.push(CaptionCue { at_ms, step, text });
            }
            match entry.change {
                Change::Browser(BrowserEvent::Navigated { ref url }) => {
                    action_log.navigations.push((at_ms, url.clone()))
                }
                Change::ActionFinished(_) if step == 0 => action_log.start_url_loaded_ms = at_ms,
                Change::ActionHeld { .. } => wait_start_ms = Some(at_ms),
                Change::PromptOpened(id) => {
                    let prompt = model.get_prompt(id);
                    let Some(request) = prompt.approval_request() else {
                        wait_start_ms = Some(at_ms);
                        continue;
                    };
                    let approval = Some(Approval {
                        explanation: request.explanation.clone(),
                        amount: request.amount.clone(),
                        answer: prompt.response.as_ref().map(|response| (response.at_ms, response.outcome)),
                        preauthorization_label: None,
                    });
                    let segment = match request.held_request {
                        // The action has already run, so the cursor does not press again.
                        Some(_) => ActionSegment {
                            step,
                            start_ms: at_ms,
                            caption: format_prompt_title(&prompt.kind),
                            ..ActionSegment::default()
                        },
                        None => ActionSegment::new(entry, &request.action, &request.caption),
                    };
                    action_log.segments.push(ActionSegment { approval, ..segment });
                }
                Change::ActionStarted(id) => action_log.push_action(entry, model.get_action(id)),
                Change::RequestJudged(id) => action_log.mark_request_sent(at_ms, model.get_request(id)),
                _ => {}
            }
        }
        action_log
    }

    pub fn get_navigations_until(&self, until_ms: u32) -> &[Navigation] {
        &self.navigations[..self.navigations.partition_point(|(at_ms, _)| *at_ms <= until_ms)]
    }

    fn push_action(&mut self, entry: &TimelineEntry, record: &ActionRecord) {
        let source = record.authorized_by.as_ref();
        // The navigation to the start URL is not shown as an action.
        if record.step == 0 && source.is_some() {
            return;
        }
        let was_prompted = matches!(source, Some(AuthorizationSource::User { .. }));
        let prompt_segment = self.segments.pop_if(|segment| was_prompted && segment.executed_ms.is_none());
        let segment = prompt_segment.unwrap_or_else(|| ActionSegment {
            approval: source.and_then(|source| Approval::from_preauthorization(source, entry.at_ms)),
            ..ActionSegment::new(entry, &record.action, &record.caption)
        });
        let point = record.result().and_then(|result| result.point).or(segment.point);
        let (executed_ms, has_blocked_request) = (Some(entry.at_ms), record.has_blocked_request);
        self.segments.push(ActionSegment { executed_ms, point, has_blocked_request, ..segment });
    }

    /// Marks the segment of the prompt that approved `record` as executed.
    fn mark_request_sent(&mut self, at_ms: u32, record: &RequestRecord) {
        if let RequestVerdict::Authorized { by: AuthorizationSource::User { .. }, .. } = record.verdict
            && let Some(segment) = self.segments.last_mut()
        {
            segment.executed_ms.get_or_insert(at_ms);
        }
    }
}

impl ActionSegment {
    fn new(entry: &TimelineEntry, action: &Action<Control>, caption: &str) -> Self {
        let target = action.target().filter(|control| !control.off_screen);
        let get_center = |rect: Rect| Point { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 };
        Self {
            step: entry.step,
            start_ms: entry.at_ms,
            caption: caption.to_owned(),
            point: target.map(|control| get_center(control.rect)),
            target: action.target().map(|control| (control.name.clone(), control.rect)),
            is_press: !matches!(action, Action::Hover { .. } | Action::Scroll { .. }),
            ..Self::default()
        }
    }
}

impl Approval {
    fn from_preauthorization(source: &AuthorizationSource, at_ms: u32) -> Option<Self> {
        let (label, explanation) = match source {
            AuthorizationSource::Flag => ("Allowed by --authorize", String::new()),
            AuthorizationSource::StepConfirm => ("Allowed by the task", String::new()),
            AuthorizationSource::UserRule { rule } => ("Allowed by a rule", rule.to_string()),
            AuthorizationSource::Rules | AuthorizationSource::User { .. } => return None,
        };
        Some(Self {
            explanation,
            amount: None,
            answer: Some((at_ms, PromptOutcome::Yes)),
            preauthorization_label: Some(label),
        })
    }
}

fn format_caption(model: &RunModel, change: &Change) -> Option<String> {
    Some(match change {
        Change::StepStarted { title, .. } => title.clone(),
        Change::ActionStarted(id) => model.get_action(*id).caption.clone(),
        Change::ActionHeld { caption } => format!("Paused before: {caption}"),
        Change::PromptOpened(id) => match model.get_prompt(*id).approval_request() {
            Some(_) => format!("Waiting for approval: {}", format_prompt_title(&model.get_prompt(*id).kind)),
            None => "Waiting for a user".to_owned(),
        },
        Change::RequestJudged(id) => {
            let record = model.get_request(*id);
            let caption = record.action_caption.as_ref()?;
            match record.verdict {
                RequestVerdict::Authorized { .. } => caption.clone(),
                RequestVerdict::Blocked { .. } => format!("Blocked: {caption}"),
            }
        }
        Change::ManualControlStarted => "A user has the page".to_owned(),
        Change::Finished => format_status(model.result()?.status).to_owned(),
        _ => return None,
    })
}

/// Returns the intervals in which Record was on, or the whole run if it never was, clipped to the trim and to
/// `from_ms`.
pub(crate) fn get_visible_ranges(run: &RunDirectory, style: &Style, from_ms: u32) -> Vec<Range<u32>> {
    let frames = run.frames().records();
    let end_ms = frames.last().map_or(0, |frame| frame.at_ms).max(run.get_end_ms());
    let mut ranges: Vec<Range<u32>> = Vec::new();
    let mut start_ms = None;
    for entry in run.model().timeline().iter().filter(|_| !style.whole_run) {
        match entry.change {
            Change::Recording { is_on: true } => start_ms = start_ms.or(Some(entry.at_ms)),
            Change::Recording { is_on: false } => ranges.extend(start_ms.take().map(|start_ms| start_ms..entry.at_ms)),
            _ => {}
        }
    }
    ranges.extend(start_ms.or(ranges.is_empty().then_some(0)).map(|start_ms| start_ms..end_ms));
    let first_ms = frames.first().map_or(0, |frame| frame.at_ms).max(style.trim_start_ms).max(from_ms);
    let last_ms = style.trim_end_ms.unwrap_or(u32::MAX);
    let clipped_ranges = ranges.iter().map(|range| range.start.max(first_ms)..range.end.min(last_ms));
    clipped_ranges.filter(|range| range.start <= range.end).collect()
}
