//! Rasterizes a `FrameState`. Each layer is repainted only when its inputs change.

mod canvas;
mod cards;
mod overlays;
mod page;
mod panel;
mod text;

use pilothouse_core::QuestionResult;
use tiny_skia::{Color, Pixmap};

use self::{
    canvas::{BACKDROP, Canvas, Rgb},
    text::TextRenderer,
};
use crate::{
    composition::{Composition, Decorations, FrameState, PageState, PanelState},
    error::Result,
};

/// A cache of one entry.
struct LayerCache<K, V>(Option<(K, V)>);

impl<K: Clone + PartialEq, V> LayerCache<K, V> {
    fn get_or_create(&mut self, key: &K, create: impl FnOnce() -> Result<V>) -> Result<&V> {
        let entry = match self.0.take().filter(|(cached_key, _)| cached_key == key) {
            Some(entry) => entry,
            None => (key.clone(), create()?),
        };
        Ok(&self.0.insert(entry).1)
    }
}

pub(crate) struct Painter<'a> {
    composition: &'a Composition<'a>,
    text_renderer: TextRenderer,
    decoded: LayerCache<usize, Pixmap>,
    page: LayerCache<PageState, Pixmap>,
    questions: LayerCache<usize, Vec<QuestionResult>>,
    decorations: LayerCache<Decorations, Pixmap>,
}

impl<'a> Painter<'a> {
    pub fn new(composition: &'a Composition<'a>) -> Self {
        Self {
            composition,
            text_renderer: TextRenderer::new(),
            decoded: LayerCache(None),
            page: LayerCache(None),
            questions: LayerCache(None),
            decorations: LayerCache(None),
        }
    }

    pub fn paint(&mut self, state: &FrameState) -> Result<Pixmap> {
        let composition = self.composition;
        let layout = &composition.layout;
        let mut pixmap = self.paint_decorations(&state.decorations)?.clone();
        let page = self.page.get_or_create(&state.page, || {
            let frame_index = state.page.frame_index;
            let decoded = self.decoded.get_or_create(&frame_index, || page::decode_frame(composition, frame_index))?;
            Ok(page::paint_view(composition, decoded, state.page))
        })?;
        let [x, y] = [layout.page.x, layout.page.y].map(|edge| (edge * layout.scale).round() as i32);
        copy_pixels(page, &mut pixmap, x, y);

        let canvas = &mut create_canvas(composition, &mut pixmap, &mut self.text_renderer);
        if layout.address_bar.is_some() {
            overlays::round_bottom_corners(canvas, layout.page);
        }
        let view = state.page.view;
        if let Some((position, progress)) = state.click_ring.filter(|(position, _)| view.contains(*position, 0.0)) {
            overlays::draw_click_ring(canvas, layout.project_point(position, view), progress);
        }
        if let Some(position) = state.cursor.filter(|position| view.contains(*position, 0.0)) {
            overlays::draw_cursor(canvas, layout.project_point(position, view));
        }
        if let Some(text) = &state.label {
            overlays::draw_label(canvas, layout.page, text);
        }
        if let Some(time) = &state.clock {
            overlays::draw_clock(canvas, layout, time);
        }
        if let Some((card, opacity)) = state.card {
            cards::draw_card(canvas, composition, card, opacity);
        }
        Ok(pixmap)
    }

    fn paint_decorations(&mut self, decorations: &Decorations) -> Result<&Pixmap> {
        let composition = self.composition;
        self.decorations.get_or_create(decorations, || {
            let mut pixmap = create_filled_pixmap(composition.layout.width, composition.layout.height, BACKDROP);
            let canvas = &mut create_canvas(composition, &mut pixmap, &mut self.text_renderer);
            if let Some(bar) = composition.layout.address_bar {
                overlays::draw_address_bar(canvas, bar, &decorations.url);
            }
            if let Some((step, text)) = &decorations.caption {
                overlays::draw_caption(canvas, &composition.layout, *step, text);
            }
            if let Some(area) = composition.layout.panel {
                let content = match decorations.panel {
                    Some(state @ PanelState { segment_index, .. }) => {
                        let read =
                            || panel::read_questions(composition, &composition.action_log.segments[segment_index]);
                        Some((state, self.questions.get_or_create(&segment_index, read)?.as_slice()))
                    }
                    None => None,
                };
                panel::draw_panel(canvas, composition, area, content);
            }
            Ok(pixmap)
        })
    }
}

fn create_canvas<'a>(
    composition: &'a Composition,
    pixmap: &'a mut Pixmap,
    text_renderer: &'a mut TextRenderer,
) -> Canvas<'a> {
    let mask_matcher = &composition.text_mask_matcher;
    Canvas { pixmap, text_renderer, mask_matcher, scale: composition.layout.scale, opacity: 1.0 }
}

fn create_filled_pixmap(width: u32, height: u32, [red, green, blue]: Rgb) -> Pixmap {
    let mut pixmap = Pixmap::new(width.max(1), height.max(1)).expect("the layout keeps sizes in range");
    pixmap.fill(Color::from_rgba8(red, green, blue, 255));
    pixmap
}

/// Copies `from` to (`x`, `y`) of `to` row by row, which is several times faster than `draw_pixmap`.
fn copy_pixels(from: &Pixmap, to: &mut Pixmap, x: i32, y: i32) {
    let (from_width, to_width) = (from.width() as usize * 4, to.width() as usize * 4);
    let clamp_offset = |offset: i32| offset.max(0) as usize;
    let sources = from.data().chunks_exact(from_width).skip(clamp_offset(-y));
    for (source, target) in sources.zip(to.data_mut().chunks_exact_mut(to_width).skip(clamp_offset(y))) {
        let source = source.get(clamp_offset(-x) * 4..).unwrap_or_default();
        let target = target.get_mut(clamp_offset(x) * 4..).unwrap_or_default();
        let length = source.len().min(target.len());
        target[..length].copy_from_slice(&source[..length]);
    }
}
