//! `MaskedFrame`, the proof that a frame's masks have been painted.

use std::{io, ops::Deref};

use image::{ImageError, ImageFormat, Rgb};
use jpeg_encoder::{ColorType, Encoder};
use pilothouse_core::{Frame, Rect};

use crate::Redactor;

const MASK_COLOR: Rgb<u8> = Rgb([52, 58, 70]);
const JPEG_QUALITY: u8 = 88;

/// A frame whose private regions are painted over. Only a [`Redactor`] constructs one.
#[derive(Clone, Debug)]
pub struct MaskedFrame(Frame);

impl Redactor {
    /// Paints `masks` onto `frame`. They are the regions where the page shows what `find_spans` reports.
    pub fn mask_frame(&self, frame: Frame, masks: &[Rect]) -> Result<MaskedFrame, ImageError> {
        paint_masks(frame, masks).map(MaskedFrame)
    }
}

impl MaskedFrame {
    /// The same image, as the substitute for a frame at `at_ms` that could not be masked.
    pub fn into_substitute(self, at_ms: u32) -> Self {
        Self(Frame { at_ms: at_ms.max(self.at_ms), is_substitute: true, ..self.0 })
    }

    pub fn into_inner(self) -> Frame {
        self.0
    }
}

impl Deref for MaskedFrame {
    type Target = Frame;

    fn deref(&self) -> &Frame {
        &self.0
    }
}

/// Paints `masks`, which are in CSS pixels, onto `frame`. With no masks, the JPEG is not decoded.
pub fn paint_masks(frame: Frame, masks: &[Rect]) -> Result<Frame, ImageError> {
    if masks.is_empty() {
        return Ok(frame);
    }
    let mut image = image::load_from_memory_with_format(&frame.jpeg, ImageFormat::Jpeg)?.into_rgb8();
    let (width, height) = image.dimensions();
    let scale = f64::from(width) / f64::from(frame.viewport_width.max(1));
    let to_pixel_range = |start: i32, length: i32, limit: u32| {
        let end = (f64::from(start) + f64::from(length)) * scale;
        (f64::from(start) * scale) as u32..(end.ceil() as u32).min(limit)
    };
    for mask in masks {
        for y in to_pixel_range(mask.y, mask.height, height) {
            for x in to_pixel_range(mask.x, mask.width, width) {
                image.put_pixel(x, y, MASK_COLOR);
            }
        }
    }
    let mut jpeg = Vec::with_capacity(frame.jpeg.len());
    // Three times as fast as `image`'s encoder, which would limit the frame rate. A JPEG's dimensions fit in 16 bits.
    let encoder = Encoder::new(&mut jpeg, JPEG_QUALITY);
    encoder.encode(&image, width as u16, height as u16, ColorType::Rgb).map_err(io::Error::other)?;
    Ok(Frame { jpeg: jpeg.into(), ..frame })
}
