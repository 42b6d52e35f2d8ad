//! The side panel: the step's probability bars, its approval, and the preceding steps.

use pilothouse_core::{Decision, PromptOutcome, QuestionResult};
use pilothouse_journal::{format_option, rank_options};

use super::{
    canvas::{
        ACCENT, Anchor, Canvas, DANGER, FOREGROUND, MUTED, RAISED_SURFACE, SUCCESS, SURFACE, WARNING,
        build_rounded_rect,
    },
    overlays::CORNER_RADIUS,
    text::Font,
};
use crate::{
    action_log::{ActionSegment, Approval},
    animation::RectF,
    composition::{Composition, PanelState},
    error::Result,
};

const PADDING: f32 = 24.0;
const MAX_QUESTION_COUNT: usize = 2;
const MAX_OPTION_COUNT: usize = 3;
const OPTION_HEIGHT: f32 = 46.0;
const APPROVAL_HEIGHT: f32 = 150.0;
const HISTORY_ROW_HEIGHT: f32 = 32.0;
const MAX_HISTORY_ROW_COUNT: usize = 7;
/// How many earlier steps are searched for the decision that filled a form's field.
const MAX_FORM_STEP_COUNT: u32 = 24;
const HEADING_FONT: Font = Font::new(15.0, MUTED).bold();

fn find_goal<'a>(composition: &Composition<'a>, segment: &ActionSegment) -> Option<&'a String> {
    let model = composition.run.model();
    let (task, task_step) = (model.task()?, model.find_step(segment.step).map_or(0, |step| step.task_step));
    task.steps.get(task_step as usize).map_or(&task.goal, |step| &step.goal).as_ref()
}

/// Returns the questions that led to `segment`, with their options by descending probability. An exact step has none.
pub(super) fn read_questions(composition: &Composition, segment: &ActionSegment) -> Result<Vec<QuestionResult>> {
    let lookback_count = if find_goal(composition, segment).is_some() { MAX_FORM_STEP_COUNT } else { 0 };
    for step in (segment.step.saturating_sub(lookback_count)..=segment.step).rev() {
        if let Some(decision) = composition.run.read_step_detail(step)?.decision {
            return Ok(select_questions(*decision, segment, step == segment.step));
        }
    }
    Ok(Vec::new())
}

/// For a field that an earlier step's decision filled, selects only that decision's question about the field.
fn select_questions(decision: Decision, segment: &ActionSegment, is_own_decision: bool) -> Vec<QuestionResult> {
    let field = segment.target.as_ref().map(|(name, _)| name).filter(|_| !decision.fills.is_empty());
    let is_about_field = |question: &QuestionResult| {
        question.id.starts_with("value_") && field.is_some_and(|name| question.title.ends_with(name))
    };
    let is_relevant = |question: &QuestionResult| {
        !question.is_unscored
            && if is_own_decision { question.used && question.choice != "no" } else { is_about_field(question) }
    };
    let mut questions: Vec<QuestionResult> =
        decision.questions.into_iter().filter(is_relevant).take(MAX_QUESTION_COUNT).collect();
    for question in &mut questions {
        if question.source == Some(pilothouse_core::ProbabilitySource::Stated) {
            question.title += " (stated)";
        }
        question.options = rank_options(question).into_iter().take(MAX_OPTION_COUNT).cloned().collect();
    }
    questions
}

pub(super) fn draw_panel(
    canvas: &mut Canvas,
    composition: &Composition,
    panel: RectF,
    content: Option<(PanelState, &[QuestionResult])>,
) {
    canvas.fill_rounded_rect(panel, if composition.style.backdrop { CORNER_RADIUS } else { 0.0 }, SURFACE);
    let total_padding = PADDING * 2.0;
    let mut remaining = RectF {
        x: panel.x + PADDING,
        y: panel.y + PADDING,
        width: panel.width - total_padding,
        height: panel.height - total_padding,
    };
    let Some((state, questions)) = content else {
        draw_paragraph(canvas, &mut remaining, "Task", HEADING_FONT);
        draw_paragraph(canvas, &mut remaining, &composition.get_title(), Font::new(20.0, FOREGROUND).with_max_lines(8));
        return;
    };
    let segment = &composition.action_log.segments[state.segment_index];
    draw_paragraph(canvas, &mut remaining, &format!("Step {}", segment.step), Font::new(24.0, FOREGROUND).bold());
    if let Some(goal) = find_goal(composition, segment) {
        draw_paragraph(canvas, &mut remaining, goal, Font::new(17.0, ACCENT).with_max_lines(3));
    }
    take_top(&mut remaining, 10.0);
    if questions.is_empty() {
        let font = Font::new(17.0, MUTED).with_max_lines(2);
        draw_paragraph(canvas, &mut remaining, "No model was asked for this step.", font);
        take_top(&mut remaining, 12.0);
    }
    let reserved_height = if segment.approval.is_some() { APPROVAL_HEIGHT } else { 0.0 };
    for question in questions {
        if remaining.height - reserved_height >= 32.0 + OPTION_HEIGHT * question.options.len() as f32 {
            draw_probability_bars(canvas, &mut remaining, question, state.bar_progress);
        }
    }
    if let Some(approval) = &segment.approval {
        let area = take_top(&mut remaining, APPROVAL_HEIGHT);
        if state.is_prompted && remaining.height >= 0.0 {
            draw_approval(canvas, area, approval, state.is_answered);
        }
    }
    draw_history(canvas, composition, remaining, state);
}

/// Removes `height` from the top of `remaining`, and returns the removed rectangle.
fn take_top(remaining: &mut RectF, height: f32) -> RectF {
    let top = RectF { height, ..*remaining };
    (remaining.y, remaining.height) = (remaining.y + height, remaining.height - height);
    top
}

fn draw_paragraph(canvas: &mut Canvas, remaining: &mut RectF, text: &str, font: Font) {
    let [_, height] =
        canvas.draw_text(text, font, remaining.width, [remaining.x, remaining.y + font.size * 0.6], Anchor::Left);
    take_top(remaining, height + 6.0);
}

fn draw_probability_bars(canvas: &mut Canvas, remaining: &mut RectF, question: &QuestionResult, bar_progress: f32) {
    draw_paragraph(canvas, remaining, &question.title, HEADING_FONT);
    for option in &question.options {
        let row = take_top(remaining, OPTION_HEIGHT);
        let (text_color, bar_color) =
            if option.name == question.choice { (FOREGROUND, ACCENT) } else { (MUTED, MUTED) };
        let (font, center_y) = (Font::new(18.0, text_color), row.y + 13.0);
        canvas.draw_text(format_option(question, option), font, row.width - 60.0, [row.x, center_y], Anchor::Left);
        let probability = format!("{:.2}", option.probability);
        canvas.draw_text(&probability, font.tabular(), 60.0, [row.x + row.width, center_y], Anchor::Right);
        let track = RectF { y: row.y + 29.0, height: 7.0, ..row };
        canvas.fill_rounded_rect(track, 3.5, RAISED_SURFACE);
        let width = row.width * option.probability.clamp(0.0, 1.0) as f32 * bar_progress;
        canvas.fill_rounded_rect(RectF { width, ..track }, 3.5, bar_color);
    }
    take_top(remaining, 16.0);
}

fn draw_approval(canvas: &mut Canvas, area: RectF, approval: &Approval, is_answered: bool) {
    let (outcome_label, color) = match approval.answer.filter(|_| is_answered) {
        None => ("Waiting for approval", WARNING),
        Some((_, PromptOutcome::Yes)) => (approval.preauthorization_label.unwrap_or("Approved"), SUCCESS),
        Some((_, PromptOutcome::No)) => ("Denied", DANGER),
        Some((_, PromptOutcome::Expired)) => ("No answer, so denied", DANGER),
        Some((_, PromptOutcome::Invalidated)) => ("The page changed", WARNING),
    };
    let details = [
        (approval.amount.as_deref(), Font::new(26.0, FOREGROUND).bold()),
        (Some(&approval.explanation), Font::new(16.0, MUTED).with_max_lines(2)),
    ];
    let details = details.into_iter().filter_map(|(text, font)| Some((text.filter(|text| !text.is_empty())?, font)));
    let lines: Vec<_> = [(outcome_label, Font::new(19.0, color).bold())].into_iter().chain(details).collect();
    let mut remaining = RectF { x: area.x + 18.0, y: area.y + 18.0, width: area.width - 36.0, ..area };
    let height =
        lines.iter().map(|(text, font)| canvas.measure_text(text, *font, remaining.width)[1] + 6.0).sum::<f32>() + 27.0;
    canvas.opacity = 0.1;
    canvas.fill_rounded_rect(RectF { height, ..area }, 10.0, color);
    canvas.opacity = 1.0;
    canvas.stroke_path(build_rounded_rect(RectF { height, ..area }, 10.0), 1.5, color);
    lines.into_iter().for_each(|(text, font)| draw_paragraph(canvas, &mut remaining, text, font));
}

/// Draws the latest steps, aligned to the bottom of the panel.
fn draw_history(canvas: &mut Canvas, composition: &Composition, remaining: RectF, state: PanelState) {
    let row_count = (((remaining.height - 20.0) / HISTORY_ROW_HEIGHT) as usize)
        .min(MAX_HISTORY_ROW_COUNT)
        .min(state.segment_index + 1);
    let top = remaining.y + remaining.height + 6.0 - HISTORY_ROW_HEIGHT * row_count as f32;
    if row_count > 0 {
        canvas.fill_rounded_rect(RectF { y: top - 12.0, height: 1.0, ..remaining }, 0.0, RAISED_SURFACE);
    }
    for (row, index) in (state.segment_index + 1 - row_count..=state.segment_index).enumerate() {
        let (segment, is_current) = (&composition.action_log.segments[index], index == state.segment_index);
        let marker_position = [remaining.x + 7.0, top + HISTORY_ROW_HEIGHT * (row as f32 + 0.5)];
        match segment.executed_ms {
            _ if is_current && !state.is_executed => canvas.fill_circle(marker_position, 4.5, ACCENT),
            Some(_) if !segment.has_blocked_request => canvas.draw_checkmark(marker_position, 12.0, SUCCESS),
            _ => canvas.fill_circle(marker_position, 4.5, DANGER),
        }
        let font = Font::new(16.0, if is_current { FOREGROUND } else { MUTED });
        let caption = composition.get_caption_text(segment.step, &segment.caption);
        canvas.draw_text(caption, font, remaining.width - 26.0, [remaining.x + 26.0, marker_position[1]], Anchor::Left);
    }
}
