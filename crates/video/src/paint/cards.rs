//! The title card and the end card.

use pilothouse_core::Status;
use pilothouse_journal::{format_cost, format_denials, format_duration, format_status};

use super::{
    canvas::{ACCENT, Anchor, BACKDROP, Canvas, FOREGROUND, MUTED, RAISED_SURFACE, Rgb, SUCCESS, WARNING},
    text::Font,
};
use crate::{
    animation::RectF,
    composition::{Card, Composition},
};

/// Cards are laid out for this size, and scaled to the video's.
const REFERENCE_SIZE: [f32; 2] = [1200.0, 640.0];
const CONTENT_WIDTH: f32 = 1040.0;

pub(super) fn draw_card(canvas: &mut Canvas, composition: &Composition, card: Card, opacity: f32) {
    let RectF { width, height, .. } = composition.layout.canvas_rect;
    canvas.opacity = opacity;
    canvas.fill_rounded_rect(RectF { x: -1.0, y: -1.0, width: width + 2.0, height: height + 2.0 }, 0.0, BACKDROP);
    let fit_scale = (width / REFERENCE_SIZE[0]).min(height / REFERENCE_SIZE[1]).min(1.2);
    canvas.scale *= fit_scale;
    // The text fades out before the background does.
    canvas.opacity = (opacity * 5.0 - 4.0).max(0.0);
    let x = (width / fit_scale - CONTENT_WIDTH) / 2.0;
    let area = RectF { x, y: 0.0, width: CONTENT_WIDTH, height: height / fit_scale };
    match card {
        Card::Title => draw_title_card(canvas, composition, area),
        Card::End => draw_end_card(canvas, composition, area),
    }
}

/// Draws a horizontal rule and `lines`, vertically centered together with `reserved_height` below them. Returns the y
/// coordinate of the reserved area.
fn draw_text_stack(
    canvas: &mut Canvas,
    area: RectF,
    rule_color: Rgb,
    lines: &[(&str, Font)],
    reserved_height: f32,
) -> f32 {
    let get_visible_lines = || lines.iter().filter(|(text, _)| !text.is_empty());
    let height: f32 =
        get_visible_lines().map(|(text, font)| canvas.measure_text(text, *font, CONTENT_WIDTH)[1] + 14.0).sum();
    let mut y = (area.height - height - reserved_height) / 2.0 + 16.0;
    canvas.fill_rounded_rect(RectF { y: y - 32.0, width: 56.0, height: 6.0, ..area }, 3.0, rule_color);
    for (text, font) in get_visible_lines() {
        y += canvas.draw_text(text, *font, CONTENT_WIDTH, [area.x, y + font.size * 0.675], Anchor::Left)[1] + 14.0;
    }
    y
}

fn draw_title_card(canvas: &mut Canvas, composition: &Composition, area: RectF) {
    let title = composition.get_title();
    let size = if title.chars().count() > 70 { 40.0 } else { 56.0 };
    let lines = [
        (title.as_str(), Font::new(size, FOREGROUND).bold().with_max_lines(4)),
        ("Recorded with Pilothouse", Font::new(24.0, MUTED)),
    ];
    draw_text_stack(canvas, area, ACCENT, &lines, 0.0);
}

fn draw_end_card(canvas: &mut Canvas, composition: &Composition, area: RectF) {
    let (heading, detail) = (Font::new(56.0, FOREGROUND).bold(), Font::new(24.0, MUTED).with_max_lines(3));
    let Some(result) = composition.run.model().result() else {
        let lines = [("Unfinished", heading), ("The run has no final event.", detail)];
        draw_text_stack(canvas, area, WARNING, &lines, 0.0);
        return;
    };
    let status_label = if result.verified { "Complete and verified" } else { format_status(result.status) };
    let color = if result.status == Status::Complete { SUCCESS } else { WARNING };
    let message = result.answer.as_ref().unwrap_or(&result.message);
    let denial = format_denials(result, message).pop();
    let denial_line = denial.as_deref().map(|text| (text, Font::new(24.0, WARNING).with_max_lines(2)));
    let lines: Vec<_> = [(status_label, heading), (message, detail)].into_iter().chain(denial_line).collect();
    let y = draw_text_stack(canvas, area, color, &lines, 140.0);
    canvas.fill_rounded_rect(RectF { y: y + 20.0, height: 1.0, ..area }, 0.0, RAISED_SURFACE);
    let metrics = [
        (format_duration(result.metrics.total_ms), "Run time"),
        (result.steps.to_string(), "Actions"),
        (result.metrics.model_calls.to_string(), "Model calls"),
        (format_cost(result.metrics.dollars), "Cost"),
    ];
    let column_width = CONTENT_WIDTH / metrics.len() as f32;
    for (index, (value, name)) in metrics.iter().enumerate() {
        let x = area.x + column_width * index as f32;
        canvas.draw_text(value, Font::new(40.0, FOREGROUND).bold(), column_width, [x, y + 76.0], Anchor::Left);
        canvas.draw_text(name, Font::new(20.0, MUTED), column_width, [x, y + 120.0], Anchor::Left);
    }
}
