//! Writes a GIF whose frames contain only the changed pixels, with a palette of their most frequent colors.
//!
//! User interfaces are flat colors and text. The gif crate's quantizer is designed for photographs: it shifts a flat
//! color between frames, which is visible and defeats compression.

use std::{cmp::Reverse, collections::HashMap, fs::File, io::BufWriter};

use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};

use super::{VideoFormat, VideoFrame};

type Pixel = [u8; 4];

const TRANSPARENT_INDEX: u8 = 0;
/// The minimum squared distance between palette colors, which leaves entries for rare but distinct colors.
const MIN_COLOR_DISTANCE: i32 = 60;
/// A color with at least `1 / FLAT_AREA_DIVISOR` of the changed pixels is a flat area, and is kept exactly.
const FLAT_AREA_DIVISOR: usize = 200;
/// Browsers play a shorter delay as 100 ms.
const MIN_DELAY_CENTISECONDS: u64 = 2;

pub(super) fn write(
    frames: impl Iterator<Item = VideoFrame>,
    format: VideoFormat,
    file: &mut File,
) -> Result<(), EncodingError> {
    let mut encoder = Encoder::new(BufWriter::new(file), format.width, format.height, &[])?;
    encoder.set_repeat(Repeat::Infinite)?;
    let mut displayed = vec![Pixel::default(); usize::from(format.width) * usize::from(format.height)];
    let (mut tick_count, mut elapsed_centiseconds) = (0, 0);
    let mut frames = frames.peekable();
    while let Some(frame) = frames.next() {
        tick_count += u64::from(frame.tick_count);
        let delay = (tick_count * 100 / u64::from(format.fps)).saturating_sub(elapsed_centiseconds);
        if delay >= MIN_DELAY_CENTISECONDS || elapsed_centiseconds == 0 || frames.peek().is_none() {
            let delay = delay.max(MIN_DELAY_CENTISECONDS);
            elapsed_centiseconds += delay;
            let delta = build_delta_frame(&mut displayed, frame.pixmap.data().as_chunks().0, format.width.into());
            encoder.write_frame(&Frame { delay: delay as u16, dispose: DisposalMethod::Keep, ..delta })?;
        }
    }
    encoder.into_inner()?.into_inner().map(drop).map_err(|error| error.into_error().into())
}

/// Returns a frame of the pixels that differ between `displayed` and `next`, and copies them to `displayed`.
fn build_delta_frame(displayed: &mut [Pixel], next: &[Pixel], width: usize) -> Frame<'static> {
    let mut changed = Vec::new();
    for (row, (old, new)) in
        displayed.chunks_mut(width).zip(next.chunks(width)).enumerate().filter(|(_, (a, b))| a != b)
    {
        for (column, (old, new)) in old.iter_mut().zip(new).enumerate() {
            if old != new {
                *old = *new;
                changed.push((column, row, *new));
            }
        }
    }
    let columns = || changed.iter().map(|(column, ..)| *column);
    let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
    let (top, bottom) = (changed.first().map_or(0, |pixel| pixel.1), changed.last().map_or(0, |pixel| pixel.1));
    let (width, height) = (right - left + 1, bottom - top + 1);

    let (palette, index_by_color) = build_palette(changed.iter().map(|(.., pixel)| *pixel).collect());
    let mut indexes = vec![TRANSPARENT_INDEX; width * height];
    for (column, row, pixel) in changed {
        indexes[(row - top) * width + column - left] = index_by_color[&pixel];
    }
    let frame =
        Frame::from_palette_pixels(width as u16, height as u16, indexes, palette.concat(), Some(TRANSPARENT_INDEX));
    Frame { left: left as u16, top: top as u16, ..frame }
}

/// Returns the most frequent distinct colors, and the palette index for each color in `pixels`.
fn build_palette(mut pixels: Vec<Pixel>) -> (Vec<[u8; 3]>, HashMap<Pixel, u8>) {
    pixels.sort_unstable_by_key(|pixel| u32::from_be_bytes(*pixel));
    let mut colors: Vec<&[Pixel]> = pixels.chunk_by(Pixel::eq).collect();
    colors.sort_by_key(|group| Reverse(group.len()));

    let mut palette = vec![[0; 3]];
    for group in &colors {
        let is_distinct =
            || find_nearest_color(&palette, group[0]).is_none_or(|(distance, _)| distance >= MIN_COLOR_DISTANCE);
        if palette.len() < 256 && (group.len() * FLAT_AREA_DIVISOR >= pixels.len() || is_distinct()) {
            let [red, green, blue, _] = group[0];
            palette.push([red, green, blue]);
        }
    }
    let map_to_index =
        |pixel| (pixel, find_nearest_color(&palette, pixel).map_or(TRANSPARENT_INDEX, |(_, index)| index as u8));
    let index_by_color = colors.iter().map(|group| map_to_index(group[0])).collect();
    (palette, index_by_color)
}

/// Returns the squared distance to the nearest opaque color, and its index.
fn find_nearest_color(palette: &[[u8; 3]], [red, green, blue, _]: Pixel) -> Option<(i32, usize)> {
    let square_difference = |a: u8, b: u8| (i32::from(a) - i32::from(b)).pow(2);
    let distance = |other: &[u8; 3]| {
        square_difference(red, other[0]) + square_difference(green, other[1]) + square_difference(blue, other[2])
    };
    palette.iter().enumerate().skip(1).map(|(index, other)| (distance(other), index)).min()
}
