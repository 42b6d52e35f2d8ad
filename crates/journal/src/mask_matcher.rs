//! Matches masks against the frames and the text of a recorded run.

use std::{
    borrow::Cow,
    collections::{HashMap, hash_map::Entry},
    ops::Range,
};

use itertools::Itertools;
use parking_lot::Mutex;
use pilothouse_core::{Mask, Rect, TextBox};
use regex::Regex;

use crate::{
    FrameReader, FrameRecord,
    error::{JournalError, Result},
};

pub(crate) const MASKED_TEXT: &str = "•••";
const EMAIL_PATTERN: &str = r"[\p{L}\d._%+-]+(?:@|%40)[\p{L}\d-]+(?:\.[\p{L}\d-]+)+";
/// Matches a country code, the 3-3-4 grouping, a leading trunk zero, or ten consecutive digits, but no date or price.
const PHONE_PATTERN: &str = concat!(
    r"\+[0-9](?:[ \u{a0}().-]{0,2}[0-9]){6,14}",
    r"|(?:\([0-9]{2,4}\)[ \u{a0}]?[0-9]{3,4}|\b[0-9]{3}[ \u{a0}.-][0-9]{3})[ \u{a0}.-][0-9]{4}\b",
    r"|\b0[1-9](?:[ \u{a0}.-]?[0-9]){7,9}\b|\b[0-9]{10}\b",
);
/// Zero or more spaces between words, as a page, a URL or a JSON string encodes them.
const SEPARATOR_PATTERN: &str = r"(?:\s|\+|%20|\\[nrt])*";
/// In CSS pixels. Glyphs extend beyond their boxes, and JPEG compression blurs them further.
const MASK_MARGIN: i32 = 3;
/// The compositor can scroll ahead of the page, so an image can show the text of the next frame within this time. In an
/// older run, it can also show that of the previous frame.
const MAX_TEXT_SKEW_MS: u32 = 80;

/// A set of masks, compiled for matching against the text boxes of one run's frames.
#[derive(Debug, Default)]
pub struct MaskMatcher {
    rects: Vec<Rect>,
    pattern: Option<Regex>,
    /// Each selector is a list of compound selectors, outermost ancestor first.
    selectors: Vec<Vec<String>>,
    /// The matches in each text record, which many frames share.
    rects_by_record: Mutex<HashMap<usize, Vec<Rect>>>,
}

impl MaskMatcher {
    /// `mask_contacts` adds email addresses and phone numbers.
    pub fn new(masks: &[Mask], mask_contacts: bool) -> Result<Self> {
        let mut matcher = Self::default();
        let mut patterns =
            if mask_contacts { vec![EMAIL_PATTERN.to_owned(), PHONE_PATTERN.to_owned()] } else { Vec::new() };
        for mask in masks {
            mask.validate().map_err(|cause| JournalError::InvalidInput(format!("invalid mask: {cause}")))?;
            matcher.rects.extend(mask.rect.map(|[x, y, width, height]| Rect { x, y, width, height }));
            patterns.extend(mask.word.as_deref().map(build_word_pattern));
            for selector in mask.selector.iter().flat_map(|list| list.split(',')) {
                matcher.selectors.push(parse_selector(selector)?);
            }
        }
        if !patterns.is_empty() {
            let pattern = Regex::new(&format!("(?i){}", patterns.join("|")));
            matcher.pattern =
                Some(pattern.map_err(|error| JournalError::InvalidInput(format!("too much text to mask: {error}")))?);
        }
        Ok(matcher)
    }

    /// Whether [`Self::find_rects`] has the data to find every match in `frame`.
    pub fn can_mask(&self, frame: &FrameRecord) -> bool {
        frame.has_text_boxes() || !self.needs_text_boxes()
    }

    /// Whether `frame` is from an older run, whose record can lack a match that is painted.
    pub fn may_miss_text(&self, frame: &FrameRecord) -> bool {
        self.needs_text_boxes() && frame.has_text_boxes() && !frame.is_text_complete
    }

    /// Returns the rectangles to mask in the frame at `index`, in CSS pixels.
    pub fn find_rects(&self, frames: &FrameReader, index: usize) -> Result<Vec<Rect>> {
        let mut rects = self.rects.clone();
        let records = frames.records();
        let is_within_skew = |frame: &&FrameRecord| {
            self.needs_text_boxes() && frame.at_ms.abs_diff(records[index].at_ms) <= MAX_TEXT_SKEW_MS
        };
        let first_index = if records[index].is_text_complete { index } else { index.saturating_sub(1) };
        let adjacent_frames = records[first_index..records.len().min(index + 2)].iter().filter(is_within_skew);
        let mut rects_by_record = self.rects_by_record.lock();
        for text_index in adjacent_frames.flat_map(FrameRecord::get_text_indexes).unique() {
            let matched_rects = match rects_by_record.entry(text_index) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.match_text_boxes(&frames.read_text_record(text_index)?)),
            };
            rects.extend(matched_rects.iter());
        }
        Ok(rects)
    }

    fn match_text_boxes(&self, boxes: &[TextBox]) -> Vec<Rect> {
        let ranges = self.find_box_ranges(boxes).into_iter();
        ranges.flat_map(|range| boxes[range].chunk_by(|a, b| a.rect.y == b.rect.y).map(get_padded_bounds)).collect()
    }

    /// Replaces each masked word in `text` with `•••`.
    pub fn mask_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.pattern.as_ref().map_or(text.into(), |pattern| pattern.replace_all(text, MASKED_TEXT))
    }

    /// Returns the index ranges of `boxes` that a word or a selector matches. A word can span several boxes.
    pub(crate) fn find_box_ranges(&self, boxes: &[TextBox]) -> Vec<Range<usize>> {
        let mut ranges: Vec<_> = (0..boxes.len())
            .filter(|index| self.matches_selector(&boxes[*index]))
            .map(|index| index..index + 1)
            .collect();
        let Some(pattern) = &self.pattern else { return ranges };
        // Whether a space separates adjacent boxes depends on CSS that is not recorded, so match both ways.
        for separator in ["", " "] {
            let mut text = String::new();
            let mut end_offsets = Vec::with_capacity(boxes.len());
            for text_box in boxes {
                text.extend([&text_box.text, separator]);
                end_offsets.push(text.len());
            }
            let get_box_index = |offset: usize| end_offsets.partition_point(|end| *end <= offset);
            ranges.extend(
                pattern.find_iter(&text).map(|word| get_box_index(word.start())..get_box_index(word.end() - 1) + 1),
            );
        }
        ranges
    }

    pub(crate) fn matches_selector(&self, text_box: &TextBox) -> bool {
        self.selectors.iter().any(|chain| {
            let mut elements = text_box.path.split(' ');
            chain.iter().all(|compound| {
                elements.any(|element| split_compound(compound).all(|part| split_compound(element).contains(&part)))
            })
        })
    }

    fn needs_text_boxes(&self) -> bool {
        self.pattern.is_some() || !self.selectors.is_empty()
    }
}

/// Matches `word` with any separator in place of each of its spaces.
fn build_word_pattern(word: &str) -> String {
    word.split_whitespace().map(|part| part.chars().map(build_character_pattern).join("")).join(SEPARATOR_PATTERN)
}

/// Matches `character` literally, percent-encoded as in a URL, or escaped as in the JSON text of a model request.
fn build_character_pattern(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let percent_encode = |text: String| text.bytes().map(|byte| format!("%{byte:02x}")).collect::<String>();
    let [lower, upper] = [character.to_lowercase().collect(), character.to_uppercase().collect()].map(percent_encode);
    format!(r"(?:\\?{}|{lower}|{upper})", regex::escape(&character.to_string()))
}

/// Treats `>` as a descendant combinator, which can only mask more.
fn parse_selector(selector: &str) -> Result<Vec<String>> {
    let chain: Vec<String> = selector.split([' ', '>']).filter(|part| !part.is_empty()).map(str::to_owned).collect();
    if chain.is_empty() || !chain.concat().chars().all(|c| c.is_alphanumeric() || "#.-_".contains(c)) {
        let cause = "a selector for a recorded run can have only tags, #ids, .classes and nesting";
        return Err(JournalError::InvalidInput(format!("cannot mask `{}`: {cause}", selector.trim())));
    }
    Ok(chain)
}

/// Splits `p#total.big` into `p`, `#total` and `.big`.
fn split_compound(element: &str) -> impl Iterator<Item = &str> {
    let prefix_offsets = element.match_indices(['#', '.']).map(|(offset, _)| offset);
    let boundaries = [0].into_iter().chain(prefix_offsets).chain([element.len()]);
    boundaries.tuple_windows().map(|(start, end)| &element[start..end]).filter(|part| !part.is_empty())
}

fn get_padded_bounds(boxes: &[TextBox]) -> Rect {
    let [left, top, right, bottom] = boxes.iter().fold([i32::MAX, i32::MAX, i32::MIN, i32::MIN], |bounds, text_box| {
        let Rect { x, y, width, height } = text_box.rect;
        [bounds[0].min(x), bounds[1].min(y), bounds[2].max(x + width), bounds[3].max(y + height)]
    });
    Rect {
        x: left - MASK_MARGIN,
        y: top - MASK_MARGIN,
        width: right - left + 2 * MASK_MARGIN,
        height: bottom - top + 2 * MASK_MARGIN,
    }
}
