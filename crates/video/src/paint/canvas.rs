//! Drawing primitives in layout units, and the color palette.

use pilothouse_journal::MaskMatcher;
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Stroke, Transform};

use super::text::{Font, TextRenderer};
use crate::animation::RectF;

pub(super) type Rgb = [u8; 3];

pub(super) const BACKDROP: Rgb = [14, 19, 27];
pub(super) const SURFACE: Rgb = [26, 33, 45];
pub(super) const RAISED_SURFACE: Rgb = [42, 52, 68];
pub(super) const FOREGROUND: Rgb = [238, 242, 247];
pub(super) const MUTED: Rgb = [148, 160, 178];
pub(super) const ACCENT: Rgb = [84, 168, 255];
pub(super) const SUCCESS: Rgb = [76, 200, 142];
pub(super) const WARNING: Rgb = [247, 186, 74];
pub(super) const DANGER: Rgb = [247, 118, 110];

/// The horizontal alignment of text to its position. The position's y is the vertical center of the first line.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Left = 0,
    Center = 1,
    Right = 2,
}

pub(super) struct Canvas<'a> {
    pub pixmap: &'a mut Pixmap,
    pub text_renderer: &'a mut TextRenderer,
    /// Applied to all text, so that a caption does not show what is masked in the frame.
    pub mask_matcher: &'a MaskMatcher,
    pub scale: f32,
    pub opacity: f32,
}

impl Canvas<'_> {
    pub fn fill_path(&mut self, path: Option<Path>, color: Rgb) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, &self.create_paint(color), FillRule::EvenOdd, self.get_transform(), None);
        }
    }

    pub fn stroke_path(&mut self, path: Option<Path>, width: f32, color: Rgb) {
        if let Some(path) = path {
            let stroke = Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
            self.pixmap.stroke_path(&path, &self.create_paint(color), &stroke, self.get_transform(), None);
        }
    }

    pub fn fill_rounded_rect(&mut self, area: RectF, radius: f32, color: Rgb) {
        self.fill_path(build_rounded_rect(area, radius), color);
    }

    pub fn fill_circle(&mut self, [x, y]: [f32; 2], radius: f32, color: Rgb) {
        self.fill_path(PathBuilder::from_circle(x, y, radius), color);
    }

    pub fn draw_checkmark(&mut self, [x, y]: [f32; 2], size: f32, color: Rgb) {
        let points = [[-0.5, 0.02], [-0.15, 0.36], [0.5, -0.34]].map(|[dx, dy]| [x + dx * size, y + dy * size]);
        self.stroke_path(build_polyline(&points).finish(), size / 5.5, color);
    }

    /// Returns the width and height that [`Self::draw_text`] would use.
    pub fn measure_text(&mut self, text: &str, font: Font, width: f32) -> [f32; 2] {
        let rendered = self.render_text(text, font, width);
        [rendered.width(), rendered.height()].map(|side| side as f32 / self.scale)
    }

    /// Draws `text` at integer pixel coordinates, which keeps it sharp. Returns its width and height.
    pub fn draw_text(&mut self, text: &str, font: Font, width: f32, [x, y]: [f32; 2], anchor: Anchor) -> [f32; 2] {
        let rendered = self.render_text(text, font, width);
        let left = x * self.scale - rendered.width() as f32 * f32::from(anchor as u8) / 2.0;
        let top = (y - font.size * super::text::LINE_HEIGHT / 2.0) * self.scale;
        let paint = PixmapPaint { opacity: self.opacity, ..PixmapPaint::default() };
        let (left, top) = (left.round() as i32, top.round() as i32);
        self.pixmap.draw_pixmap(left, top, Pixmap::as_ref(&rendered), &paint, Transform::identity(), None);
        [rendered.width(), rendered.height()].map(|side| side as f32 / self.scale)
    }

    fn render_text(&mut self, text: &str, font: Font, width: f32) -> std::rc::Rc<Pixmap> {
        self.text_renderer.render_text(
            &self.mask_matcher.mask_text(text),
            Font { size: font.size * self.scale, ..font },
            width * self.scale,
        )
    }

    fn create_paint(&self, [red, green, blue]: Rgb) -> Paint<'static> {
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, (self.opacity * 255.0).round() as u8);
        paint
    }

    fn get_transform(&self) -> Transform {
        Transform::from_scale(self.scale, self.scale)
    }
}

pub(super) fn build_polyline(points: &[[f32; 2]]) -> PathBuilder {
    let mut path = PathBuilder::new();
    for &[x, y] in points {
        if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
    }
    path
}

pub(super) fn build_rounded_rect(RectF { x, y, width, height }: RectF, radius: f32) -> Option<Path> {
    let radius = radius.min(width / 2.0).min(height / 2.0);
    // The distance from the corner to a cubic Bézier's control points that approximates a circular arc.
    let handle = radius * 0.448;
    let (right, bottom) = (x + width, y + height);
    let mut path = PathBuilder::new();
    path.move_to(x + radius, y);
    path.line_to(right - radius, y);
    path.cubic_to(right - handle, y, right, y + handle, right, y + radius);
    path.line_to(right, bottom - radius);
    path.cubic_to(right, bottom - handle, right - handle, bottom, right - radius, bottom);
    path.line_to(x + radius, bottom);
    path.cubic_to(x + handle, bottom, x, bottom - handle, x, bottom - radius);
    path.line_to(x, y + radius);
    path.cubic_to(x, y + handle, x + handle, y, x + radius, y);
    path.close();
    path.finish()
}
