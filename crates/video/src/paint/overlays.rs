//! Draws the address bar, the footer, and the overlays on the page.

use tiny_skia::PathBuilder;

use super::{
    canvas::{ACCENT, Anchor, BACKDROP, Canvas, FOREGROUND, MUTED, RAISED_SURFACE, SURFACE, WARNING, build_polyline},
    text::Font,
};
use crate::{animation::RectF, layout::Layout};

pub(super) const CORNER_RADIUS: f32 = 12.0;
const CLOCK_WIDTH: f32 = 110.0;
const CURSOR_OUTLINE: [[f32; 2]; 7] =
    [[0.0, 0.0], [0.0, 22.0], [5.3, 17.2], [9.0, 25.6], [12.9, 23.9], [9.2, 15.7], [16.2, 15.7]];

pub(super) fn draw_address_bar(canvas: &mut Canvas, bar: RectF, url: &str) {
    canvas.fill_rounded_rect(RectF { height: bar.height + CORNER_RADIUS * 2.0, ..bar }, CORNER_RADIUS, RAISED_SURFACE);
    let center_y = bar.y + bar.height / 2.0;
    let width = (bar.width - 32.0).min(520.0);
    let field = RectF { x: bar.x + (bar.width - width) / 2.0, y: center_y - 13.0, width, height: 26.0 };
    canvas.fill_rounded_rect(field, 13.0, SURFACE);
    canvas.draw_text(url, Font::new(14.0, MUTED), width - 24.0, [bar.x + bar.width / 2.0, center_y], Anchor::Center);
}

pub(super) fn round_bottom_corners(canvas: &mut Canvas, page: RectF) {
    let bottom = page.y + page.height;
    for (x, inward) in [(page.x, 1.0), (page.x + page.width, -1.0)] {
        let (arc_end_x, outside_x) = (x + CORNER_RADIUS * inward, x - inward);
        let mut path = build_polyline(&[
            [arc_end_x, bottom],
            [arc_end_x, bottom + 1.0],
            [outside_x, bottom + 1.0],
            [outside_x, bottom - CORNER_RADIUS],
        ]);
        path.line_to(x, bottom - CORNER_RADIUS);
        path.quad_to(x, bottom, arc_end_x, bottom);
        canvas.fill_path(path.finish(), BACKDROP);
    }
}

/// Returns the footer's font size and horizontal padding.
fn get_footer_metrics(layout: &Layout) -> (f32, f32) {
    if layout.address_bar.is_some() { (26.0, 0.0) } else { (18.0, 16.0) }
}

pub(super) fn draw_caption(canvas: &mut Canvas, layout: &Layout, step: u32, text: &str) {
    let (footer, (size, padding)) = (layout.footer, get_footer_metrics(layout));
    let (mut x, center_y) = (footer.x + padding, footer.y + footer.height / 2.0);
    if step > 0 {
        let (number, font, height) = (step.to_string(), Font::new(size * 0.72, BACKDROP).bold(), size * 1.4);
        let width = (canvas.measure_text(&number, font, 200.0)[0] + size * 0.6).max(height);
        canvas.fill_rounded_rect(RectF { x, y: center_y - height / 2.0, width, height }, height / 2.0, ACCENT);
        canvas.draw_text(&number, font, 200.0, [x + width / 2.0 + 0.5, center_y], Anchor::Center);
        x += width + size * 0.6;
    }
    let max_width = footer.x + footer.width - padding - CLOCK_WIDTH - x;
    canvas.draw_text(text, Font::new(size, FOREGROUND), max_width, [x, center_y], Anchor::Left);
}

pub(super) fn draw_clock(canvas: &mut Canvas, layout: &Layout, time: &str) {
    let (footer, (size, padding)) = (layout.footer, get_footer_metrics(layout));
    let position = [footer.x + footer.width - padding, footer.y + footer.height / 2.0];
    canvas.draw_text(time, Font::new(size * 0.9, MUTED).tabular(), CLOCK_WIDTH, position, Anchor::Right);
}

pub(super) fn draw_label(canvas: &mut Canvas, page: RectF, text: &str) {
    let (font, max_width) = (Font::new(19.0, WARNING).bold(), page.width - 48.0);
    let width = canvas.measure_text(text, font, max_width)[0] + 40.0;
    let (center_x, center_y) = (page.x + page.width / 2.0, page.y + page.height - 44.0);
    let background = RectF { x: center_x - width / 2.0, y: center_y - 22.0, width, height: 44.0 };
    canvas.fill_rounded_rect(background, 22.0, BACKDROP);
    canvas.draw_text(text, font, max_width, [center_x, center_y], Anchor::Center);
}

pub(super) fn draw_click_ring(canvas: &mut Canvas, position: [f32; 2], progress: f32) {
    let radius = 10.0 + 30.0 * (1.0 - (1.0 - progress).powi(3));
    canvas.opacity = (1.0 - progress) * 0.3;
    canvas.fill_circle(position, radius, ACCENT);
    canvas.opacity = 1.0 - progress;
    canvas.stroke_path(PathBuilder::from_circle(position[0], position[1], radius), 3.5, ACCENT);
    canvas.opacity = 1.0;
}

pub(super) fn draw_cursor(canvas: &mut Canvas, [x, y]: [f32; 2]) {
    let build_arrow = |y_offset: f32| {
        let mut path = build_polyline(&CURSOR_OUTLINE.map(|[dx, dy]| [x + dx * 1.15, y + dy * 1.15 + y_offset]));
        path.close();
        path.finish()
    };
    canvas.opacity = 0.16;
    canvas.stroke_path(build_arrow(2.0), 7.0, [0; 3]);
    canvas.opacity = 1.0;
    canvas.stroke_path(build_arrow(0.0), 4.0, [255; 3]);
    canvas.fill_path(build_arrow(0.0), BACKDROP);
}
