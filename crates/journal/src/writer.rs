//! Appends events to a run.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use pilothouse_core::{Event, EventKind, NoteKind};
use pilothouse_privacy::{Redacted, Redactor};

use crate::{
    chain::{ChainHead, LineReader},
    error::{JournalError, Result, WithPath},
    files::{AppendOnlyFile, EVENTS_FILE, FRAMES_FILE, acquire_lock, create_private_directory},
    frame_writer::FrameWriter,
};

/// The writer of a run directory. The run is live until this is dropped.
#[derive(Debug)]
pub struct JournalWriter {
    directory: PathBuf,
    log: AppendOnlyFile,
    chain_head: ChainHead,
    frames: FrameWriter,
    _lock: File,
}

impl JournalWriter {
    /// Fails if `directory` cannot take a new run. It writes nothing.
    pub fn check_directory(directory: &Path) -> Result<()> {
        if directory.join(EVENTS_FILE).exists() || directory.join(FRAMES_FILE).exists() {
            return Err(JournalError::AlreadyExists(directory.to_owned()));
        }
        match directory.ancestors().find(|ancestor| ancestor.exists()) {
            Some(file) if !file.is_dir() => {
                Err(JournalError::InvalidInput(format!("{} is not a directory", file.display())))
            }
            _ => Ok(()),
        }
    }

    pub fn create(directory: impl AsRef<Path>) -> Result<Self> {
        let directory = std::path::absolute(&directory).with_path(directory.as_ref())?;
        Self::check_directory(&directory)?;
        create_private_directory(&directory)?;
        let _lock = acquire_lock(&directory)?;
        let log = AppendOnlyFile::create(directory.join(EVENTS_FILE))?;
        Ok(Self {
            frames: FrameWriter::new(directory.join(FRAMES_FILE)),
            log,
            chain_head: ChainHead::default(),
            _lock,
            directory,
        })
    }

    /// An absolute path.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Appends `event` with one write, which survives a crash of this process. After an error the log is still valid
    /// and can be appended to.
    pub fn append(&mut self, event: &Redacted<Event>) -> Result<()> {
        let (line, next_head) = self.chain_head.encode_line(event);
        self.log.append(&line)?;
        self.chain_head = next_head;
        if matches!(
            event.kind,
            EventKind::ActionStarted { .. }
                | EventKind::ActionFinished { .. }
                | EventKind::PromptOpened { .. }
                | EventKind::Finished { .. }
        ) {
            self.frames.flush_pending();
        }
        Ok(())
    }

    /// Redacts the events in the log again, for the secrets that `redactor` has gained since they were appended. If any
    /// event changes, the log is atomically replaced by one with a new hash chain.
    pub fn redact_events(&mut self, redactor: &Redactor) -> Result<()> {
        let mut lines = LineReader::open(&self.directory)?;
        let staging_directory = tempfile::tempdir_in(&self.directory).with_path(&self.directory)?;
        let (staged_path, path) = (staging_directory.path().join(EVENTS_FILE), self.directory.join(EVENTS_FILE));
        let (mut staged_log, mut chain_head) = (AppendOnlyFile::create(staged_path.clone())?, ChainHead::default());
        while let Some(line) = lines.read_line()? {
            let redacted_line;
            (redacted_line, chain_head) = chain_head.encode_line(&redactor.redact(line.parse_event()?));
            staged_log.append(&redacted_line)?;
        }
        if chain_head.hash != self.chain_head.hash {
            staged_log.sync()?;
            fs::rename(staged_path, &path).with_path(&path)?;
            (self.log, self.chain_head) = (AppendOnlyFile::resume(path, staged_log.length)?, chain_head);
        }
        Ok(())
    }

    /// Flushes the log to disk, so that it survives a power failure. This can take tens of milliseconds.
    pub fn sync(&self) -> Result<()> {
        self.log.sync()
    }

    pub fn frames(&self) -> FrameWriter {
        self.frames.clone()
    }
}

/// Appends a user's note for `step` to a run that has ended, and returns the event.
pub fn add_note(directory: &Path, step: u32, text: Redacted<String>) -> Result<Event> {
    let mut lines = LineReader::open(directory)?;
    let _lock = acquire_lock(directory)?;
    let (mut chain_head, mut at_ms) = (ChainHead::default(), 0);
    while let Some(line) = lines.read_line()? {
        line.check_format()?;
        let missing_hash_error = || JournalError::InvalidLine { line: line.number, cause: "it has no hash".into() };
        chain_head =
            ChainHead { seq: chain_head.seq + 1, hash: line.split_hash().ok_or_else(missing_hash_error)?.1.to_owned() };
        at_ms = line.peek_number(r#""at_ms":"#).unwrap_or(at_ms);
    }
    let event =
        Event { at_ms, step, kind: EventKind::Note { kind: NoteKind::User, text: text.into_inner(), citation: None } };
    AppendOnlyFile::resume(directory.join(EVENTS_FILE), lines.offset.byte_offset)?
        .append(&chain_head.encode_line(&event).0)?;
    Ok(event)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{EventReader, VerifyResult, verify_run};

    #[test]
    fn redacts_earlier_events_and_keeps_readers_and_chain_valid() {
        #[expect(clippy::disallowed_methods, reason = "the test adds its own secret")]
        let redactor = Redactor::load(&[], None).unwrap();
        let build_note = |step, text: &str| {
            let kind = EventKind::Note { kind: NoteKind::User, text: text.into(), citation: None };
            Event { at_ms: 0, step, kind }
        };
        let parent_directory = tempfile::tempdir().unwrap();
        let mut writer = JournalWriter::create(parent_directory.path().join("run")).unwrap();
        writer.append(&redactor.redact(build_note(1, "Type marmalade"))).unwrap();
        writer.append(&redactor.redact(build_note(2, "Wait"))).unwrap();
        let mut reader = EventReader::open(writer.directory()).unwrap();

        redactor.add_literal("Word", "marmalade");
        writer.redact_events(&redactor).unwrap();
        writer.append(&redactor.redact(build_note(3, "Finish"))).unwrap();

        reader.refresh().unwrap();
        for (step, text) in [(1, "Type ‹secret:word›"), (2, "Wait"), (3, "Finish")] {
            assert_eq!(reader.read_step_events(step).unwrap(), [build_note(step, text)]);
        }
        assert!(matches!(verify_run(writer.directory()).unwrap(), VerifyResult::Unsealed { .. }));
    }
}
