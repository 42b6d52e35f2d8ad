//! `PaintHistory` holds every state of the page that a captured frame can still show.
//!
//! The compositor can lag behind the page by any time, so no state is dropped because of its age. It is dropped only
//! by a fence: a screenshot, which the browser takes after it has presented all earlier states.

use std::sync::Arc;

use pilothouse_core::{Rect, TextBox};

/// What the page painted between two scans. `None` means unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PaintRecord {
    pub masks: Option<Vec<Rect>>,
    pub texts: Option<Arc<[TextBox]>>,
}

/// The union of the records that one frame can show.
pub struct FrameMasks {
    pub masks: Vec<Rect>,
    /// As `Frame::texts`.
    pub texts: Vec<Arc<[TextBox]>>,
}

/// What a fence would improve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staleness {
    None,
    /// Frames are stored with text that is no longer on the page.
    Texts,
    /// Frames are withheld, or have masks where there is no longer private content.
    Masks,
}

struct Entry {
    id: u64,
    record: PaintRecord,
    /// A frame captured from this time on cannot show `record`. Infinite until a fence.
    expiry_time: f64,
}

/// All times are milliseconds since the Unix epoch, on the browser's clock.
#[derive(Default)]
pub struct PaintHistory {
    entries: Vec<Entry>,
    last_id: u64,
    last_removed_id: u64,
    last_fence_time: f64,
    /// The entries that a frame captured before this time can show have been removed.
    start_time: f64,
}

impl PaintHistory {
    /// Returns the ID of `record`.
    pub fn push_record(&mut self, record: PaintRecord) -> u64 {
        self.last_id += 1;
        match self.entries.last_mut().filter(|last| last.expiry_time.is_infinite() && last.record == record) {
            Some(last) => last.id = self.last_id,
            None => self.entries.push(Entry { id: self.last_id, record, expiry_time: f64::INFINITY }),
        }
        self.last_id
    }

    /// Records that by `fence_time`, the browser had presented a state later than the record `last_id`.
    pub fn add_fence(&mut self, last_id: u64, fence_time: f64) {
        // Frames from before this fence can still be queued, so only what the previous fence expired is removed.
        self.start_time = self.last_fence_time;
        self.last_fence_time = self.last_fence_time.max(fence_time);
        let removed_entries = self.entries.extract_if(.., |entry| entry.expiry_time <= self.start_time);
        self.last_removed_id = removed_entries.fold(self.last_removed_id, |id, entry| id.max(entry.id));
        for entry in self.entries.iter_mut().filter(|entry| entry.id <= last_id) {
            entry.expiry_time = entry.expiry_time.min(fence_time);
        }
    }

    pub fn get_last_fence_time(&self) -> f64 {
        self.last_fence_time
    }

    /// Returns `None` if a frame captured at `capture_time` can show a state whose masks are not known. The last
    /// record must have been scanned after that frame arrived.
    pub fn get_frame_masks(&self, capture_time: f64) -> Option<FrameMasks> {
        self.merge_records(|entry| entry.expiry_time > capture_time).filter(|_| capture_time >= self.start_time)
    }

    /// Like `get_frame_masks`, for the screenshot of a fence that began after the record `last_id`.
    pub fn get_masks_after(&self, last_id: u64) -> Option<FrameMasks> {
        self.merge_records(|entry| entry.id > last_id).filter(|_| last_id >= self.last_removed_id)
    }

    fn merge_records(&self, is_shown: impl Fn(&&Entry) -> bool + Clone) -> Option<FrameMasks> {
        let records = self.entries.iter().filter(is_shown).map(|entry| &entry.record);
        records.clone().next()?;
        let mut masks = Vec::new();
        for record in records.clone() {
            masks.extend(record.masks.as_ref()?);
        }
        masks.sort_unstable_by_key(|rect: &Rect| (rect.y, rect.x, rect.width, rect.height));
        masks.dedup();
        let mut texts: Vec<_> = records.map(|record| record.texts.clone()).collect::<Option<_>>().unwrap_or_default();
        texts.dedup_by(|next, previous| Arc::ptr_eq(next, previous));
        Some(FrameMasks { masks, texts })
    }

    pub fn get_staleness(&self) -> Staleness {
        let mut records =
            self.entries.iter().filter(|entry| entry.expiry_time.is_infinite()).map(|entry| &entry.record);
        let Some(latest) = records.next_back().filter(|latest| latest.masks.is_some()) else { return Staleness::Masks };
        if records.clone().any(|record| record.masks != latest.masks) {
            Staleness::Masks
        } else if records.next().is_some() {
            Staleness::Texts
        } else {
            Staleness::None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_record(x: i32) -> PaintRecord {
        PaintRecord { masks: Some(vec![Rect { x, y: 0, width: 1, height: 1 }]), texts: Some(Arc::default()) }
    }

    fn get_mask_offsets(history: &PaintHistory, capture_time: f64) -> Option<Vec<i32>> {
        history.get_frame_masks(capture_time).map(|frame| frame.masks.iter().map(|rect| rect.x).collect())
    }

    #[test]
    fn keeps_earlier_masks_until_fence_and_for_frames_before_it() {
        let mut history = PaintHistory::default();
        history.push_record(build_record(1));
        let last_id = history.push_record(build_record(2));
        assert_eq!(get_mask_offsets(&history, 1e12), Some(vec![1, 2]));
        assert_eq!(history.get_staleness(), Staleness::Masks);

        history.push_record(build_record(2));
        history.add_fence(last_id, 100.0);
        assert_eq!(get_mask_offsets(&history, 99.0), Some(vec![1, 2]));
        assert_eq!(get_mask_offsets(&history, 100.0), Some(vec![2]));
        assert_eq!(history.get_staleness(), Staleness::None);

        history.add_fence(last_id, 200.0);
        assert_eq!(get_mask_offsets(&history, 99.0), None);
        assert!(history.get_masks_after(0).is_none() && history.get_masks_after(last_id).is_some());
    }

    #[test]
    fn withholds_frames_that_can_show_unknown_record() {
        let mut history = PaintHistory::default();
        assert_eq!(get_mask_offsets(&history, 0.0), None);
        let last_id = history.push_record(PaintRecord::default());
        history.push_record(build_record(1));
        assert_eq!(get_mask_offsets(&history, 1e12), None);
        history.add_fence(last_id, 100.0);
        assert_eq!(get_mask_offsets(&history, 99.0), None);
        assert_eq!(get_mask_offsets(&history, 100.0), Some(vec![1]));

        history.push_record(PaintRecord { texts: None, ..build_record(1) });
        assert!(history.get_frame_masks(100.0).unwrap().texts.is_empty());
        assert_eq!(history.get_staleness(), Staleness::Texts);
    }
}
