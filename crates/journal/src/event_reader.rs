//! Reads `events.jsonl`, parsing its large events only on demand.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use pilothouse_core::Event;

use crate::{
    RunModel, StepDetail,
    chain::{LineOffset, LineReader},
    error::Result,
};

/// An index of a run's events. Observations and decisions are nearly all of the log's bytes, so they stay on disk.
#[derive(Clone, Debug)]
pub struct EventReader {
    directory: PathBuf,
    model: RunModel,
    offsets_by_step: HashMap<u32, Vec<LineOffset>>,
    end_offset: LineOffset,
    /// The offset and the hash of the last indexed line, which change if the log is redacted again.
    last_line: Option<(LineOffset, String)>,
}

impl EventReader {
    pub fn open(directory: &Path) -> Result<Self> {
        let mut reader = Self {
            directory: directory.to_owned(),
            model: RunModel::default(),
            offsets_by_step: HashMap::new(),
            end_offset: LineOffset::default(),
            last_line: None,
        };
        reader.refresh()?;
        Ok(reader)
    }

    /// Indexes the events that were appended since the last call, or all of them if the log has been replaced.
    pub fn refresh(&mut self) -> Result<()> {
        let mut lines = LineReader::open(&self.directory)?;
        if let Some((offset, hash)) = &self.last_line {
            lines.seek(*offset)?;
            if lines.read_line()?.is_none_or(|line| line.split_hash().is_none_or(|(_, stored)| stored != hash)) {
                *self = Self::open(&self.directory)?;
                return Ok(());
            }
        }
        lines.seek(self.end_offset)?;
        while let Some(line) = lines.read_line()? {
            let hash = line.split_hash().map(|(_, hash)| hash.to_owned());
            let is_large = match line.peek_event_type() {
                Some("observed" | "decided" | "consulted") => true,
                // The first one names the client, if `Started` does not.
                Some("sent") => self.model.get_client().is_some(),
                _ => false,
            };
            let step = if is_large && let Some(step) = line.peek_number(r#""step":"#) {
                line.peek_observed_url().iter().for_each(|url| self.model.set_observed_url(url));
                step
            } else {
                let event = line.parse_event()?;
                self.model.apply(&event);
                event.step
            };
            self.offsets_by_step.entry(step).or_default().push(self.end_offset);
            self.last_line = hash.map(|hash| (self.end_offset, hash));
            self.end_offset = lines.offset;
        }
        Ok(())
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The model of every event except `Observed`, `Decided`, `ModelCalled` and `Sent`.
    pub fn model(&self) -> &RunModel {
        &self.model
    }

    /// Parses the whole log, so that the steps also have their timings, scores and costs.
    pub fn read_full_model(&self) -> Result<RunModel> {
        let mut model = RunModel::default();
        for event in self.read_events()? {
            model.apply(&event?);
        }
        Ok(model)
    }

    /// Streams every event from disk.
    pub fn read_events(&self) -> Result<impl Iterator<Item = Result<Event>> + use<>> {
        let mut lines = LineReader::open(&self.directory)?;
        Ok(std::iter::from_fn(move || lines.read_line().transpose().map(|line| line?.parse_event())))
    }

    pub fn read_step_events(&self, step: u32) -> Result<Vec<Event>> {
        let mut lines = LineReader::open(&self.directory)?;
        let mut events = Vec::new();
        for &offset in self.offsets_by_step.get(&step).into_iter().flatten() {
            lines.seek(offset)?;
            events.extend(lines.read_line()?.map(|line| line.parse_event()).transpose()?);
        }
        Ok(events)
    }

    pub fn read_step_detail(&self, step: u32) -> Result<StepDetail> {
        let mut detail = StepDetail::new(step);
        self.read_step_events(step)?.iter().for_each(|event| detail.apply(event));
        Ok(detail)
    }

    /// The highest step number of any event.
    pub(crate) fn get_last_step(&self) -> u32 {
        self.offsets_by_step.keys().copied().max().unwrap_or(0)
    }
}
