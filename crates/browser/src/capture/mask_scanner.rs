//! `MaskScanner` finds what each document has painted since the previous scan, with `js/src/capture/masks.ts`.

use std::{collections::HashMap, ops::Range, sync::Arc, time::Duration};

use futures_util::future::join_all;
use pilothouse_core::{Mask, Rect, TextBox};
use regex::Regex;

use super::{
    closed_roots::register_closed_roots,
    paint_history::{PaintHistory, PaintRecord, Staleness},
};
use crate::{
    BrowserError, Result,
    page::{Page, World},
    script::{FrameBounds, MaskScan, MaskScanRequest, Passage, Span, calls},
};

const STOP_TRACKING_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct MaskScanner {
    pub history: PaintHistory,
    word_patterns: Vec<Regex>,
    selectors: Vec<String>,
    fixed_rects: Vec<Rect>,
    added_mask_count: usize,
    /// By `World::unique_id`.
    documents: HashMap<String, DocumentState>,
    texts: Arc<[TextBox]>,
    /// A scan failed or was cancelled, so what the documents had reported to it is lost.
    is_interrupted: bool,
}

#[derive(Default)]
struct DocumentState {
    /// The number of masks and secrets at the previous scan. If it changes, all text is searched again.
    generation: usize,
    /// In the document's coordinates, as the page sent them.
    raw_texts: Vec<TextBox>,
    redacted_texts: Vec<TextBox>,
}

/// Identifies a scan whose result is in `MaskScanner::history`.
pub struct CompletedScan {
    pub record_id: u64,
    pub top: World,
    /// The visible frames that another process renders.
    pub remote_frames: Vec<World>,
    /// Milliseconds since the Unix epoch, on the browser's clock.
    pub scan_time: f64,
    pub viewport_width: u32,
}

impl FrameBounds {
    /// Maps `rect` from the frame's viewport, whose size is `viewport_size`, and rounds it outwards.
    fn map_rect(&self, rect: Rect, viewport_size: (u32, u32)) -> Rect {
        if !self.is_exact {
            return self.rect;
        }
        let map_interval = |start: i32, length: i32, origin: i32, size: i32, viewport_length: u32| {
            let scale = f64::from(size) / f64::from(viewport_length.max(1));
            let start = f64::from(origin) + f64::from(start) * scale;
            (start.floor() as i32, (start.fract().abs() + f64::from(length) * scale).ceil() as i32)
        };
        let (x, width) = map_interval(rect.x, rect.width, self.rect.x, self.rect.width, viewport_size.0);
        let (y, height) = map_interval(rect.y, rect.height, self.rect.y, self.rect.height, viewport_size.1);
        Rect { x, y, width, height }
    }
}

impl MaskScanner {
    pub fn add_mask(&mut self, mask: Mask) {
        let to_pattern = |word: String| word.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s*");
        let pattern = mask.word.map(to_pattern).filter(|pattern| !pattern.is_empty());
        self.word_patterns.extend(pattern.and_then(|pattern| Regex::new(&format!("(?i){pattern}")).ok()));
        self.selectors.extend(mask.selector);
        self.fixed_rects.extend(mask.rect.map(|[x, y, width, height]| Rect { x, y, width, height }));
        self.added_mask_count += 1;
    }

    pub fn get_staleness(&self) -> Staleness {
        if self.is_interrupted { Staleness::Masks } else { self.history.get_staleness() }
    }

    /// Adds a record to `history`. Returns `None` if the top document cannot be read.
    pub async fn scan(&mut self, page: &Page) -> Result<Option<CompletedScan>> {
        if let Some(error) = page.lock_state().get_blocking_error() {
            return Err(error);
        }
        if std::mem::replace(&mut self.is_interrupted, true) {
            self.documents.clear();
        }
        let Some(top) = page.get_top_world().filter(|top| page.lock_state().is_readable(&top.url, true)) else {
            return Ok(None);
        };
        let scan = match self.scan_frames(page, top).await {
            Err(BrowserError::DocumentDetached) => return Ok(None),
            result => result?,
        };
        self.is_interrupted = false;
        Ok(Some(scan))
    }

    pub async fn stop_tracking(&mut self, page: &Page) {
        self.documents.clear();
        let worlds: Vec<World> = {
            let state = page.lock_state();
            state.frames.keys().filter_map(|frame| state.get_world(frame)).collect()
        };
        let call = calls::stop_mask_tracking();
        let replies = join_all(worlds.iter().map(|world| page.call(world, &call)));
        let _ = tokio::time::timeout(STOP_TRACKING_TIMEOUT, replies).await;
    }

    async fn scan_frames(&mut self, page: &Page, top: World) -> Result<CompletedScan> {
        let secret_count = page.options.redactor.secret_count();
        let (mut scan_time, mut viewport_width) = (0.0, 0);
        let (mut masks, mut texts) = (Some(self.fixed_rects.clone()), Some(Vec::new()));
        let (mut world_ids, mut remote_frames) = (vec![top.unique_id.clone()], Vec::new());
        // The bounds are in the tab's coordinates.
        let mut frames: Vec<(World, Option<FrameBounds>)> = vec![(top.clone(), None)];
        while let Some((world, bounds)) = frames.pop() {
            let children = page.register_child_frames(&world).await;
            let scan = match (self.scan_document(page, &world, &children).await, bounds) {
                (Err(BrowserError::DocumentDetached | BrowserError::Script(_)), Some(bounds)) => {
                    self.documents.remove(&world.unique_id);
                    masks.iter_mut().for_each(|masks| masks.push(bounds.rect));
                    continue;
                }
                (result, _) => result?,
            };
            let to_tab_rect = |rect: Rect| bounds.map_or(rect, |bounds| bounds.map_rect(rect, scan.viewport_size));
            masks = masks.zip(scan.result.masks).map(|(mut masks, new_masks)| {
                masks.extend(new_masks.into_iter().map(to_tab_rect));
                masks
            });
            let document = self.documents.entry(world.unique_id.clone()).or_default();
            texts = texts.zip(scan.result.texts).map(|(mut texts, raw_texts)| {
                if document.raw_texts != raw_texts {
                    document.redacted_texts = page.redact_value(raw_texts.clone(), &world.origin);
                    document.raw_texts = raw_texts;
                }
                let to_tab_text = |text: &TextBox| TextBox { rect: to_tab_rect(text.rect), ..text.clone() };
                texts.extend(document.redacted_texts.iter().map(to_tab_text));
                texts
            });
            world_ids.extend(children.iter().map(|child| child.unique_id.clone()));
            for (child, child_bounds) in children.into_iter().zip(scan.frames) {
                let Some(FrameBounds { rect, is_exact }) = child_bounds else { continue };
                let is_exact = is_exact && bounds.is_none_or(|bounds| bounds.is_exact);
                frames.push((child, Some(FrameBounds { rect: to_tab_rect(rect), is_exact })));
            }
            if bounds.is_none() {
                (scan_time, viewport_width) = (scan.scan_time, scan.viewport_size.0);
            } else if world.session != top.session {
                remote_frames.push(world);
            }
        }
        self.documents.retain(|world_id, _| world_ids.contains(world_id));
        let texts = texts.map(|texts| {
            if *self.texts != *texts {
                self.texts = texts.into();
            }
            self.texts.clone()
        });
        // A value that became private during this scan can be in text that was searched before.
        let masks = masks.filter(|_| page.options.redactor.secret_count() == secret_count);
        let record_id = self.history.push_record(PaintRecord { masks, texts });
        Ok(CompletedScan { record_id, top, remote_frames, scan_time, viewport_width })
    }

    /// Scans `world`, and makes it track the private spans in the text that it reports.
    async fn scan_document(&mut self, page: &Page, world: &World, children: &[World]) -> Result<MaskScan> {
        let redactor = &page.options.redactor;
        let generation = self.added_mask_count + redactor.secret_count();
        let previous_generation = self.documents.get(&world.unique_id).map(|document| document.generation);
        if previous_generation != Some(generation) {
            self.documents.insert(world.unique_id.clone(), DocumentState { generation, ..DocumentState::default() });
        }
        let has_unreadable_frame = page.lock_state().has_unreadable_child(&world.frame);
        let request = MaskScanRequest {
            frame_ids: children.iter().map(|child| child.frame.as_str()).collect(),
            selectors: &self.selectors,
            should_restart: previous_generation.is_none(),
            resend_text: previous_generation != Some(generation),
            has_unreadable_frame,
        };
        let mut scan = page.call(world, &calls::scan_masks(request)).await?;
        let find_ranges = |text: &str, is_joined: bool| {
            let words = self.word_patterns.iter().flat_map(|pattern| pattern.find_iter(text).map(|word| word.range()));
            // Joining blocks makes long words, which a nearby "key" would turn into credentials.
            let spans = if is_joined { redactor.find_spans_without_context(text) } else { redactor.find_spans(text) };
            spans.into_iter().chain(words).collect()
        };
        let spans: Vec<Span> = scan.passages.iter().flat_map(|passage| find_spans(passage, &find_ranges)).collect();
        if !spans.is_empty() {
            scan.result = page.call(world, &calls::mark_spans(&spans)).await?.unwrap_or_default();
        }
        if scan.may_have_new_closed_roots && register_closed_roots(page, world).await? {
            scan.result.masks = None;
        }
        Ok(scan)
    }
}

/// A value can be split across inline elements or blocks, so the text is searched with each separator between blocks.
fn find_spans(passage: &Passage, find_ranges: &impl Fn(&str, bool) -> Vec<Range<usize>>) -> Vec<Span> {
    let mut spans = Vec::new();
    let has_several_blocks = passage.pieces.iter().skip(1).any(|piece| piece.starts_with('\n'));
    for separator in ["\n", "", " "].into_iter().take(if has_several_blocks { 3 } else { 1 }) {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for piece in &passage.pieces {
            text.push_str(if piece.starts_with('\n') { separator } else { "" });
            starts.push(text.len());
            text.push_str(piece.get(1..).unwrap_or_default());
        }
        let to_position = |offset: usize, index: usize| {
            (index as u32, text[starts[index].min(offset)..offset].encode_utf16().count() as u32)
        };
        for range in find_ranges(&text, separator != "\n") {
            let first = starts.partition_point(|start| *start <= range.start).saturating_sub(1);
            let last = starts.partition_point(|start| *start < range.end).saturating_sub(1);
            if separator == "\n" || first != last {
                let (start, end) = (to_position(range.start, first), to_position(range.end, last));
                spans.push(Span { passage_id: passage.id, start, end });
            }
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    type Position = (u32, u32);

    fn assert_spans(pieces: &[&str], expected: &[(Position, Position)]) {
        let passage = Passage { id: 1, pieces: pieces.iter().map(|piece| (*piece).to_owned()).collect() };
        let find_ranges = |text: &str, _: bool| {
            text.match_indices("SECRET").map(|(offset, word)| offset..offset + word.len()).collect()
        };
        let spans = find_spans(&passage, &find_ranges);
        assert_eq!(spans.iter().map(|span| (span.start, span.end)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn spans_use_utf16_offsets_within_pieces() {
        assert_spans(&["\n🙂 SECRET"], &[((0, 3), (0, 9))]);
        assert_spans(&["\nis SEC", " RET!"], &[((0, 3), (1, 3))]);
        assert_spans(&["\nSEC", "\nRET", "\nother"], &[((0, 0), (1, 3))]);
        assert_spans(&["\nnothing", "\nhere"], &[]);
    }
}
