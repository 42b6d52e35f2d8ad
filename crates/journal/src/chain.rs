//! One line of `events.jsonl`: `{"format":1,"seq":0,"event":{…},"hash":"…"}`.
//!
//! The hash is the SHA-256 of the previous line's hash followed by this line up to `,"hash"`.

use std::{
    fs::File,
    io::{BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use pilothouse_core::{Event, EventKind};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::{
    error::{JournalError, Result, WithPath},
    files::{EVENTS_FILE, open_event_log},
    migration::infer_line_structure,
};

/// The version of the run directory's format that this build writes.
pub const FORMAT_VERSION: u32 = 1;

const HASH_PREFIX: &[u8] = br#","hash":""#;
const HASH_SUFFIX: &[u8] = b"\"}\n";
const HASH_LENGTH: usize = 64;
/// `format`, `seq`, `at_ms`, `step` and the event's `type` are within this many bytes of the start of a line.
const PEEK_LENGTH: usize = 128;

/// The sequence number of the next line, and the hash of the line before it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChainHead {
    pub seq: u32,
    pub hash: String,
}

impl ChainHead {
    /// Returns the line for `event` at this head, and the head after that line.
    pub fn encode_line(&self, event: &Event) -> (Vec<u8>, ChainHead) {
        let mut line = Vec::with_capacity(1024);
        write!(line, r#"{{"format":{FORMAT_VERSION},"seq":{},"event":"#, self.seq)
            .expect("writing to a Vec cannot fail");
        serde_json::to_writer(&mut line, event).expect("an event is serializable");
        let next_head = self.advance(&line);
        line.extend([HASH_PREFIX, next_head.hash.as_bytes(), HASH_SUFFIX].concat());
        (line, next_head)
    }

    /// Returns the head after a line whose hashed bytes are `body`.
    pub fn advance(&self, body: &[u8]) -> ChainHead {
        let hash = Sha256::new().chain_update(&self.hash).chain_update(body).finalize();
        ChainHead { seq: self.seq + 1, hash: hex::encode(hash) }
    }
}

/// A complete line, including its newline.
pub(crate) struct LogLine<'a> {
    pub bytes: &'a [u8],
    /// One-based.
    pub number: usize,
}

#[derive(Deserialize)]
struct Envelope {
    event: Event,
}

impl LogLine<'_> {
    /// Returns the hashed bytes and the stored hash.
    pub fn split_hash(&self) -> Option<(&[u8], &str)> {
        let unterminated = self.bytes.strip_suffix(HASH_SUFFIX)?;
        let (rest, hash) = unterminated.split_at_checked(unterminated.len().checked_sub(HASH_LENGTH)?)?;
        Some((rest.strip_suffix(HASH_PREFIX)?, str::from_utf8(hash).ok()?))
    }

    /// Returns the text after `key` in the first `PEEK_LENGTH` bytes, without parsing the line.
    fn peek_after(&self, key: &str) -> Option<&str> {
        let prefix = &self.bytes[..self.bytes.len().min(PEEK_LENGTH)];
        prefix.utf8_chunks().next()?.valid().split_once(key).map(|(_, after)| after)
    }

    pub fn peek_number(&self, key: &str) -> Option<u32> {
        self.peek_after(key)?.split(',').next()?.parse().ok()
    }

    /// Returns the event's serialized `type`.
    pub fn peek_event_type(&self) -> Option<&str> {
        self.peek_after(r#""what":{"type":""#)?.split('"').next()
    }

    /// Returns the URL in an `Observed` event, without parsing the rest of the observation.
    pub fn peek_observed_url(&self) -> Option<String> {
        const KEY: &[u8] = br#""observation":{"url":"#;
        let start = self.bytes.windows(KEY.len()).take(PEEK_LENGTH).position(|window| window == KEY)? + KEY.len();
        String::deserialize(&mut serde_json::Deserializer::from_slice(&self.bytes[start..])).ok()
    }

    pub fn check_format(&self) -> Result<()> {
        match self.peek_number(r#"{"format":"#) {
            Some(format) if format > FORMAT_VERSION => Err(JournalError::UnsupportedFormat(format)),
            _ => Ok(()),
        }
    }

    pub fn parse_event(&self) -> Result<Event> {
        self.check_format()?;
        let Envelope { mut event } = serde_json::from_slice(self.bytes)
            .map_err(|error| JournalError::InvalidLine { line: self.number, cause: error.to_string() })?;
        if let EventKind::Observed { observation, .. } = &mut event.kind {
            infer_line_structure(observation);
        }
        Ok(event)
    }
}

/// The position of the start of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct LineOffset {
    pub byte_offset: u64,
    line_count: usize,
}

/// Reads complete lines. A last line without a newline is a partial write, and is not part of the log.
pub(crate) struct LineReader {
    reader: BufReader<File>,
    path: PathBuf,
    buffer: Vec<u8>,
    /// The end of the last line that was read.
    pub offset: LineOffset,
}

impl LineReader {
    pub fn open(directory: &Path) -> Result<Self> {
        let reader = BufReader::with_capacity(1 << 16, open_event_log(directory)?);
        Ok(Self { reader, path: directory.join(EVENTS_FILE), buffer: Vec::new(), offset: LineOffset::default() })
    }

    pub fn seek(&mut self, offset: LineOffset) -> Result<()> {
        if offset != self.offset {
            self.reader.seek(SeekFrom::Start(offset.byte_offset)).with_path(&self.path)?;
            self.offset = offset;
        }
        Ok(())
    }

    pub fn read_line(&mut self) -> Result<Option<LogLine<'_>>> {
        self.buffer.clear();
        self.reader.read_until(b'\n', &mut self.buffer).with_path(&self.path)?;
        if !self.buffer.ends_with(b"\n") {
            return Ok(None);
        }
        self.offset.line_count += 1;
        self.offset.byte_offset += self.buffer.len() as u64;
        Ok(Some(LogLine { bytes: &self.buffer, number: self.offset.line_count }))
    }

    /// Whether the last `read_line` stopped at a partial line.
    pub fn has_partial_line(&self) -> bool {
        !self.buffer.is_empty()
    }
}
