//! Shapes and rasterizes text in any script.

use std::{collections::HashMap, rc::Rc};

use cosmic_text::{
    Align, Attrs, Buffer, Color, Ellipsize, EllipsizeHeightLimit, Family, FeatureTag, FontFeatures, FontSystem,
    Metrics, Shaping, SwashCache, Weight, fontdb::Database,
};
use tiny_skia::{ColorU8, Pixmap};

use super::canvas::Rgb;

const FONTS: [&[u8]; 2] =
    [include_bytes!("../../fonts/Inter-Medium.otf"), include_bytes!("../../fonts/Inter-SemiBold.otf")];
const FAMILY: &str = "Inter";
pub(super) const LINE_HEIGHT: f32 = 1.35;
const MAX_CACHE_ENTRY_COUNT: usize = 128;
/// In characters. It exceeds what any text area can show, and bounds the time spent on shaping.
const MAX_TEXT_LENGTH: usize = 400;

#[derive(Clone, Copy, Debug)]
pub(super) struct Font {
    pub size: f32,
    pub is_bold: bool,
    pub color: Rgb,
    pub max_line_count: usize,
    /// Fixed-width digits, for numbers that change between frames.
    pub is_tabular: bool,
}

impl Font {
    pub const fn new(size: f32, color: Rgb) -> Self {
        Self { size, is_bold: false, color, max_line_count: 1, is_tabular: false }
    }

    pub const fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }

    pub const fn with_max_lines(self, max_line_count: usize) -> Self {
        Self { max_line_count, ..self }
    }

    pub const fn tabular(self) -> Self {
        Self { is_tabular: true, ..self }
    }
}

pub(super) struct TextRenderer {
    /// Only the embedded font, which gives the same pixels on every machine.
    embedded_fonts: FontSystem,
    /// The embedded and the system fonts, loaded for the first text with a missing glyph.
    system_fonts: Option<FontSystem>,
    cache: HashMap<String, Rc<Pixmap>>,
}

impl TextRenderer {
    pub fn new() -> Self {
        Self { embedded_fonts: create_font_system(Database::new()), system_fonts: None, cache: HashMap::new() }
    }

    /// Wraps `text` to `width` pixels, and truncates it with an ellipsis after `font.max_line_count` lines.
    pub fn render_text(&mut self, text: &str, font: Font, width: f32) -> Rc<Pixmap> {
        let key = format!("{font:?}{width} {text}");
        if let Some(pixmap) = self.cache.get(&key) {
            return pixmap.clone();
        }
        let text: String = text.chars().take(MAX_TEXT_LENGTH).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let mut fonts = &mut self.embedded_fonts;
        let mut buffer = shape_text(fonts, &text, font, width);
        if buffer.layout_runs().flat_map(|run| run.glyphs).any(|glyph| glyph.glyph_id == 0) {
            fonts = self.system_fonts.get_or_insert_with(load_system_fonts);
            buffer = shape_text(fonts, &text, font, width);
        }
        if self.cache.len() >= MAX_CACHE_ENTRY_COUNT {
            self.cache.clear();
        }
        self.cache.entry(key).or_insert(Rc::new(rasterize_text(fonts, &mut buffer, font))).clone()
    }
}

fn create_font_system(mut fonts: Database) -> FontSystem {
    FONTS.iter().for_each(|font| fonts.load_font_data(font.to_vec()));
    FontSystem::new_with_locale_and_db("en-US".to_owned(), fonts)
}

fn load_system_fonts() -> FontSystem {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    let same_family_faces = fonts.faces().filter(|face| face.families.iter().any(|(name, _)| name == FAMILY));
    for id in same_family_faces.map(|face| face.id).collect::<Vec<_>>() {
        fonts.remove_face(id);
    }
    create_font_system(fonts)
}

fn shape_text(fonts: &mut FontSystem, text: &str, font: Font, width: f32) -> Buffer {
    let mut features = FontFeatures::new();
    features.set(FeatureTag::new(b"tnum"), font.is_tabular.into());
    let weight = if font.is_bold { Weight::SEMIBOLD } else { Weight::MEDIUM };
    let attributes = Attrs::new().family(Family::Name(FAMILY)).weight(weight).font_features(features);
    let size = font.size.max(1.0);
    let mut buffer = Buffer::new_empty(Metrics::new(size, (size * LINE_HEIGHT).round()));
    buffer.set_size(Some(width.max(size)), None);
    buffer.set_ellipsize(Ellipsize::End(EllipsizeHeightLimit::Lines(font.max_line_count)));
    buffer.set_text(text, &attributes, Shaping::Advanced, Some(Align::Left));
    buffer.shape_until_scroll(fonts, false);
    buffer
}

fn rasterize_text(fonts: &mut FontSystem, buffer: &mut Buffer, font: Font) -> Pixmap {
    let (width, height) = buffer
        .layout_runs()
        .fold((1.0_f32, 1.0), |(width, _), run| (width.max(run.line_w), run.line_top + run.line_height));
    let mut pixmap = Pixmap::new(width.ceil() as u32 + 1, height.ceil() as u32).expect("the size is not zero");
    let (width, height) = (pixmap.width() as i32, pixmap.height() as i32);
    let pixels = pixmap.pixels_mut();
    let [red, green, blue] = font.color;
    buffer.draw(fonts, &mut SwashCache::new(), Color::rgb(red, green, blue), |x, y, _, _, glyph_color| {
        if (0..width).contains(&x) && (0..height).contains(&y) {
            let pixel = &mut pixels[(y * width + x) as usize];
            // The boxes of adjacent glyphs overlap, so keep the pixel with the higher alpha.
            if glyph_color.a() > pixel.alpha() {
                *pixel = ColorU8::from_rgba(glyph_color.r(), glyph_color.g(), glyph_color.b(), glyph_color.a())
                    .premultiply();
            }
        }
    });
    pixmap
}
