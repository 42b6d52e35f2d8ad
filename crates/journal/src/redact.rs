//! Permanently masks the frames and the log of a recorded run.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    fmt, fs,
    path::Path,
    sync::Arc,
};

use pilothouse_core::{Digest, Event, EventKind, Frame, Mask, PromptKind, Rect, TextBox, VisitText};
use pilothouse_privacy::paint_masks;
use serde::Serialize;
use specta::Type;

use crate::{
    FrameReader, MaskMatcher, RunDirectory, VerifyResult,
    chain::ChainHead,
    error::{JournalError, Result, WithPath},
    files::{AppendOnlyFile, EVENTS_FILE, FRAMES_FILE, RECORDING_FILE, acquire_lock, open_event_log},
    frame_writer::FrameFile,
    verify_run,
};

/// Shorter text from a selector's elements would match unrelated parts of the log.
const MIN_PHRASE_LENGTH: usize = 4;
const FULL_FRAME: Rect = Rect { x: 0, y: 0, width: 1 << 16, height: 1 << 16 };

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Type)]
pub struct RedactionSummary {
    pub frame_count: u32,
    /// How many of `frame_count` were masked entirely, because their text boxes were not recorded.
    pub blanked_frame_count: u32,
    /// How many frames may still show a match, because an older version recorded only part of their text.
    pub unproven_frame_count: u32,
    pub event_count: u32,
}

impl fmt::Display for RedactionSummary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "masked {} frames and {} events", self.frame_count, self.event_count)?;
        let Self { blanked_frame_count, unproven_frame_count, .. } = self;
        if *blanked_frame_count > 0 {
            write!(formatter, "; {blanked_frame_count} frames had no recorded text and were masked entirely")?;
        }
        if *unproven_frame_count > 0 {
            write!(
                formatter,
                "; {unproven_frame_count} frames are not proven clean, because an older version recorded only part of \
                 their text: watch the video, and mask what remains with a rectangle"
            )?;
        }
        Ok(())
    }
}

/// Replaces the frames and the log in `directory` with masked copies, and appends a `Redacted` event.
pub fn redact_run(directory: &Path, masks: &[Mask]) -> Result<RedactionSummary> {
    if masks.is_empty() {
        return Err(JournalError::InvalidInput("no mask given: specify a word, a selector or a rectangle".into()));
    }
    let matcher = MaskMatcher::new(masks, false)?;
    open_event_log(directory)?;
    let _lock = acquire_lock(directory)?;
    let previous_state = match verify_run(directory)? {
        VerifyResult::Intact { head, .. } => format!("ended in hash {head}"),
        VerifyResult::Unsealed { .. } => "was unsealed".to_owned(),
        // A new chain would make a tampered log verify as intact.
        result => {
            return Err(JournalError::InvalidInput(format!("cannot redact a run that fails verification ({result})")));
        }
    };
    let run = RunDirectory::open(directory)?;
    let staging_directory = tempfile::tempdir_in(directory).with_path(directory)?;
    let mut summary = RedactionSummary::default();

    let mut frame_file = FrameFile::create(staging_directory.path().join(FRAMES_FILE))?;
    let phrases = rewrite_frames(run.frames(), &matcher, masks, &mut frame_file, &mut summary)?;
    let phrase_masks = phrases.into_iter().map(|phrase| Mask { word: Some(phrase), ..Mask::default() });
    let matcher = MaskMatcher::new(&phrase_masks.chain(masks.iter().cloned()).collect::<Vec<_>>(), false)?;

    let mut log = AppendOnlyFile::create(staging_directory.path().join(EVENTS_FILE))?;
    let mut chain_head = ChainHead::default();
    let mut append = |event: &Event| {
        let line;
        (line, chain_head) = chain_head.encode_line(event);
        log.append(&line)
    };
    let (mut at_ms, mut step) = (0, 0);
    for event in run.read_events()? {
        let mut event = event?;
        summary.event_count += u32::from(mask_event(&mut event, &matcher));
        (at_ms, step) = (event.at_ms, event.step);
        append(&event)?;
    }
    append(&Event {
        at_ms,
        step,
        kind: EventKind::Redacted { summary: format!("{summary}; before that, the log {previous_state}") },
    })?;

    log.sync()?;
    frame_file.file.sync()?;
    // The video has the unmasked frames, and can be rendered again.
    let video_path = directory.join(RECORDING_FILE);
    if video_path.exists() {
        fs::remove_file(&video_path).with_path(&video_path)?;
    }
    // Rename the log last, so that it never records a redaction that did not complete.
    for name in [FRAMES_FILE, EVENTS_FILE].into_iter().filter(|name| directory.join(name).exists()) {
        fs::rename(staging_directory.path().join(name), directory.join(name)).with_path(directory)?;
    }
    Ok(summary)
}

/// Writes the masked frames to `frame_file`. Returns the text that selectors matched, which the log may also contain.
fn rewrite_frames(
    frames: &FrameReader,
    matcher: &MaskMatcher,
    masks: &[Mask],
    frame_file: &mut FrameFile,
    summary: &mut RedactionSummary,
) -> Result<BTreeSet<String>> {
    let mut phrases = BTreeSet::new();
    let mut masked_texts: BTreeMap<usize, Arc<[TextBox]>> = BTreeMap::new();
    for (index, frame) in frames.records().iter().enumerate() {
        let can_mask = matcher.can_mask(frame);
        let rects = if can_mask { matcher.find_rects(frames, index)? } else { vec![FULL_FRAME] };
        summary.frame_count += u32::from(!rects.is_empty());
        summary.blanked_frame_count += u32::from(!can_mask);
        summary.unproven_frame_count += u32::from(matcher.may_miss_text(frame));
        let mut masked_frame =
            paint_masks(Frame::new(frames.read_jpeg(frame)?, frame.viewport_width, frame.at_ms), &rects)
                .map_err(|error| JournalError::InvalidInput(format!("cannot decode frame {index}: {error}")))?;
        masked_frame.is_substitute = frame.is_substitute;
        masked_texts = masked_texts.split_off(&frame.get_text_indexes().start);
        for text_index in frame.get_text_indexes() {
            let texts = match masked_texts.entry(text_index) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let boxes = frames.read_text_record(text_index)?;
                    phrases.extend(collect_selected_phrases(&boxes, matcher));
                    entry.insert(mask_text_boxes(boxes, matcher, masks).into())
                }
            };
            masked_frame.texts.push(texts.clone());
        }
        frame_file.write_frame(&masked_frame, frame.is_text_complete)?;
    }
    frame_file.write_heartbeat(frames.heartbeat_ms())?;
    Ok(phrases)
}

fn collect_selected_phrases(boxes: &[TextBox], matcher: &MaskMatcher) -> Vec<String> {
    let text: String = boxes
        .iter()
        .map(|text_box| if matcher.matches_selector(text_box) { text_box.text.as_str() } else { "\n" })
        .collect();
    text.lines().map(str::trim).filter(|line| line.chars().count() >= MIN_PHRASE_LENGTH).map(str::to_owned).collect()
}

/// Clears the text of each masked box, but keeps its rectangle.
fn mask_text_boxes(mut boxes: Vec<TextBox>, matcher: &MaskMatcher, masks: &[Mask]) -> Vec<TextBox> {
    for index in matcher.find_box_ranges(&boxes).into_iter().flatten() {
        boxes[index].text = "\n".to_owned();
    }
    for [x, y, width, height] in masks.iter().filter_map(|mask| mask.rect) {
        let overlaps = |rect: Rect| {
            rect.x < x.saturating_add(width)
                && x < rect.x + rect.width
                && rect.y < y.saturating_add(height)
                && y < rect.y + rect.height
        };
        for text_box in boxes.iter_mut().filter(|text_box| overlaps(text_box.rect)) {
            text_box.text = "\n".to_owned();
        }
    }
    for text_box in &mut boxes {
        text_box.path = matcher.mask_text(&text_box.path).into_owned();
    }
    boxes
}

/// Masks the text of `event`, and returns whether `event` changed.
fn mask_event(event: &mut Event, matcher: &MaskMatcher) -> bool {
    let mut is_changed = false;
    event.visit_text(&mut |text| {
        if let Cow::Owned(masked_text) = matcher.mask_text(text) {
            is_changed |= *text != masked_text;
            *text = masked_text;
        }
    });
    if let EventKind::PromptOpened { prompt } = &mut event.kind
        && let PromptKind::Approval { request } = &mut prompt.kind
    {
        // The screenshot has no text boxes to match.
        is_changed |= request.screenshot.take().is_some();
        // Format 1 allows a dialog's message as the digest, and one lowercase word deserializes as a hash.
        let digest = &mut request.context.digest;
        if matcher.mask_text(digest.as_str()) != digest.as_str() {
            *digest = Digest::hash(digest.as_str());
            is_changed = true;
        }
    }
    is_changed
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use sha2::{Digest as _, Sha256};
    use tempfile::TempDir;

    use super::*;

    /// Writes `kinds` as format-1 lines without deserializing them, then a `finished` event with `data`.
    fn write_run(kinds: &[Value], data: Value) -> TempDir {
        let result = json!({
            "status": "complete", "message": "", "verified": false, "data": data, "citations": [], "assertions": [],
            "steps": 0, "metrics": pilothouse_core::Metrics::default(),
        });
        let (mut log, mut hash) = (String::new(), String::new());
        for (seq, kind) in kinds.iter().chain([&json!({"type": "finished", "result": result})]).enumerate() {
            let body = format!(r#"{{"format":1,"seq":{seq},"event":{}"#, json!({"at_ms": 0, "step": 1, "what": kind}));
            hash = hex::encode(Sha256::digest(hash + &body));
            log += &format!("{body},\"hash\":\"{hash}\"}}\n");
        }
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join(EVENTS_FILE), log).unwrap();
        directory
    }

    /// Asserts that the run verifies and opens before and after redacting `word`, and returns the redacted log.
    fn redact_word(directory: &Path, word: &str) -> String {
        let assert_readable = || {
            assert!(verify_run(directory).unwrap().is_intact());
            assert!(RunDirectory::open(directory).unwrap().model().result().is_some());
        };
        assert_readable();
        let summary = redact_run(directory, &[Mask { word: Some(word.to_owned()), ..Mask::default() }]).unwrap();
        assert_eq!(summary.event_count, 1);
        assert_readable();
        fs::read_to_string(directory.join(EVENTS_FILE)).unwrap()
    }

    #[test]
    fn removes_word_from_format_1_digest_and_drops_screenshot() {
        for digest in ["https://example.com/users/alice/42/delete", "Delete alice?", "deletealice"] {
            let request = json!({
                "caption": "Open", "action": {"do": "back"}, "scene": {"url": "", "title": "", "digest": digest},
                "endings": [], "why": "", "changed": [], "picture": "SCREENSHOT",
            });
            let prompt = json!({"id": 1, "expires_in_ms": 0, "about": {"type": "approval", "card": request}});
            let directory = write_run(&[json!({"type": "asked", "ask": prompt})], Value::Null);
            let log = redact_word(directory.path(), "alice");
            assert!(!log.contains("alice") && !log.contains("SCREENSHOT"), "{log}");
        }
    }

    #[test]
    fn masks_keys_and_values_of_extracted_data() {
        let directory = write_run(&[], json!({"alice": {"type": "alice", "picture": "kept"}}));
        assert!(redact_word(directory.path(), "alice").contains(r#"{"•••":{"type":"•••","picture":"kept"}}"#));
    }
}
