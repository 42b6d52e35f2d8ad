//! Decodes and masks a recorded frame, and scales it to the camera's view.

use tiny_skia::{BlendMode, FilterQuality, IntSize, Paint, Pattern, Pixmap, Rect, SpreadMode, Transform};

use super::{canvas::BACKDROP, copy_pixels, create_filled_pixmap};
use crate::{
    composition::{Composition, PageState},
    error::Result,
};

/// The color of the masks that are painted during recording.
const MASK_COLOR: [u8; 3] = [52, 58, 70];

pub(super) fn decode_frame(composition: &Composition, index: usize) -> Result<Pixmap> {
    let frames = composition.run.frames();
    let frame = &frames.records()[index];
    let mut image = image::load_from_memory(&frames.read_jpeg(frame)?)?;
    // The shader skips source pixels at a large reduction, so downscale with a filter first.
    let displayed_width = composition.layout.viewport.width * composition.layout.scale;
    let required_width = displayed_width * composition.style.zoom as f32;
    if required_width < image.width() as f32 * 0.7 {
        image = image.resize(required_width.ceil() as u32, u32::MAX, image::imageops::FilterType::CatmullRom);
    }
    let size = IntSize::from_wh(image.width(), image.height()).expect("a decoded image is not empty");
    let mut pixmap = Pixmap::from_vec(image.into_rgba8().into_raw(), size).expect("RGBA has four bytes per pixel");

    let viewport_width =
        if frame.viewport_width == 0 { composition.layout.viewport.width } else { frame.viewport_width as f32 };
    let density = size.width() as f32 / viewport_width;
    let mut paint = Paint { anti_alias: false, ..Paint::default() };
    paint.set_color_rgba8(MASK_COLOR[0], MASK_COLOR[1], MASK_COLOR[2], 255);
    for mask in composition.mask_matcher.find_rects(frames, index)? {
        let [x, y, width, height] = [mask.x, mask.y, mask.width, mask.height].map(|length| length as f32 * density);
        if let Some(area) = Rect::from_ltrb(x.floor(), y.floor(), (x + width).ceil(), (y + height).ceil()) {
            pixmap.fill_rect(area, &paint, Transform::identity(), None);
        }
    }
    Ok(pixmap)
}

/// Returns the image for the layout's `page` rectangle.
pub(super) fn paint_view(composition: &Composition, decoded: &Pixmap, state: PageState) -> Pixmap {
    let layout = &composition.layout;
    let [width, height] = [layout.page.width, layout.page.height].map(|side| (side * layout.scale).round() as u32);
    let mut pixmap = create_filled_pixmap(width, height, BACKDROP);
    // A tab with another aspect ratio is scaled to fit the layout's viewport.
    let fit_scale =
        (layout.viewport.width / decoded.width() as f32).min(layout.viewport.height / decoded.height() as f32);
    let zoom = layout.page.width * layout.scale / state.view.width;
    let (scale, x, y) = (fit_scale * zoom, -state.view.x * zoom, -state.view.y * zoom);
    if (scale - 1.0).abs() * (decoded.width() as f32) < 1.0 {
        copy_pixels(decoded, &mut pixmap, x.round() as i32, y.round() as i32);
        return pixmap;
    }
    let quality = if state.is_moving { FilterQuality::Bilinear } else { FilterQuality::Bicubic };
    let transform = Transform::from_row(scale, 0.0, 0.0, scale, x, y);
    let shader = Pattern::new(decoded.as_ref(), SpreadMode::Pad, quality, 1.0, transform);
    let paint = Paint { shader, blend_mode: BlendMode::Source, anti_alias: false, ..Paint::default() };
    let (right, bottom) = (x + decoded.width() as f32 * scale, y + decoded.height() as f32 * scale);
    if let Some(area) = Rect::from_ltrb(x, y, right.ceil(), bottom.ceil()) {
        pixmap.fill_rect(area, &paint, Transform::identity(), None);
    }
    pixmap
}
