//! The position of each part of a video frame. Lengths are in CSS pixels; `scale` converts them to video pixels.

use crate::{
    Style,
    animation::RectF,
    error::{Result, VideoError},
    style::{MAX_LONG_SIDE, MAX_SHORT_SIDE},
};

const BACKDROP_MARGIN: f32 = 32.0;
const ADDRESS_BAR_HEIGHT: f32 = 40.0;
const PANEL_WIDTH: f32 = 380.0;
const MIN_CROP_SIDE: f32 = 32.0;

#[derive(Debug)]
pub(crate) struct Layout {
    /// In video pixels.
    pub width: u32,
    pub height: u32,
    pub scale: f32,
    /// The recorded viewport, and the part of it that is shown.
    pub viewport: RectF,
    pub crop: RectF,
    /// Recorded frame pixels per CSS pixel.
    density: f32,
    pub canvas_rect: RectF,
    pub page: RectF,
    pub address_bar: Option<RectF>,
    pub footer: RectF,
    pub panel: Option<RectF>,
}

impl Layout {
    pub fn new(style: &Style, (frame_width, frame_height): (u32, u32), viewport_width: u32) -> Result<Self> {
        let density = if viewport_width == 0 { 1.0 } else { frame_width as f32 / viewport_width as f32 };
        let viewport =
            RectF { x: 0.0, y: 0.0, width: frame_width as f32 / density, height: frame_height as f32 / density };
        let crop = resolve_crop(style, viewport)?;

        let (margin, bar_height) = if style.backdrop { (BACKDROP_MARGIN, ADDRESS_BAR_HEIGHT) } else { (0.0, 0.0) };
        let footer_height = match (style.captions || style.clock, style.backdrop) {
            (false, _) => margin,
            (true, false) => 48.0,
            (true, true) => 88.0,
        };
        let gap = margin * 0.75;
        let content_width = margin * 2.0 + crop.width + if style.panel { gap + PANEL_WIDTH } else { 0.0 };
        let content_height = margin + bar_height + crop.height + footer_height;

        let requested_scales = [
            style.width.map(|width| width as f32 / content_width),
            style.height.map(|height| height as f32 / content_height),
        ];
        let max_scale = (MAX_LONG_SIDE as f32 / content_width.max(content_height))
            .min(MAX_SHORT_SIDE as f32 / content_width.min(content_height));
        let scale = requested_scales.into_iter().flatten().reduce(f32::min).unwrap_or(density).min(max_scale);
        // H.264 subsamples chroma by two, so both sides must be even.
        let round_to_even = |side: f32| (side.round() as u32).next_multiple_of(2).max(16);
        let (width, height) = match style.width.zip(style.height) {
            Some((width, height)) => (round_to_even(width as f32), round_to_even(height as f32)),
            None => (round_to_even(content_width * scale), round_to_even(content_height * scale)),
        };

        let canvas_rect = RectF { x: 0.0, y: 0.0, width: width as f32 / scale, height: height as f32 / scale };
        let x = margin + ((canvas_rect.width - content_width) / 2.0).floor().max(0.0);
        let y = margin + ((canvas_rect.height - content_height) / 2.0).floor().max(0.0);
        let page = RectF { x, y: y + bar_height, ..crop };
        let panel = RectF { x: x + page.width + gap, y, width: PANEL_WIDTH, height: bar_height + page.height };
        Ok(Self {
            width,
            height,
            scale,
            viewport,
            crop,
            density,
            canvas_rect,
            page,
            address_bar: style.backdrop.then_some(RectF { x, y, width: page.width, height: bar_height }),
            footer: RectF { x, y: page.y + page.height, width: content_width - margin * 2.0, height: footer_height },
            panel: style.panel.then_some(panel),
        })
    }

    /// Whether recorded pixels map one-to-one to video pixels while the camera shows `view`.
    pub fn is_pixel_exact(&self, view: RectF) -> bool {
        view == self.crop && self.scale == self.density
    }

    /// Converts a page position to a layout position while the camera shows `view`.
    pub fn project_point(&self, [x, y]: [f32; 2], view: RectF) -> [f32; 2] {
        let zoom = self.page.width / view.width;
        [self.page.x + (x - view.x) * zoom, self.page.y + (y - view.y) * zoom]
    }
}

fn resolve_crop(style: &Style, viewport: RectF) -> Result<RectF> {
    let Some(rect) = style.crop else { return Ok(viewport) };
    let crop = RectF { x: rect.x as f32, y: rect.y as f32, width: rect.width as f32, height: rect.height as f32 };
    let corners = [[crop.x, crop.y], [crop.x + crop.width, crop.y + crop.height]];
    if crop.width.min(crop.height) >= MIN_CROP_SIDE && corners.iter().all(|corner| viewport.contains(*corner, 0.0)) {
        return Ok(crop);
    }
    let RectF { width, height, .. } = viewport;
    Err(VideoError::Style(format!(
        "crop must be within the {width}×{height} viewport, and at least {MIN_CROP_SIDE} pixels on each side"
    )))
}
