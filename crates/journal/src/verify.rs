//! Verifies the hash chain of `events.jsonl`.

use std::{fmt, path::Path};

use serde::Serialize;
use specta::Type;

use crate::{
    chain::{ChainHead, LineReader},
    error::Result,
};

const SEQ_KEY: &str = r#""seq":"#;

/// The state of a log's hash chain. Line numbers are one-based.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum VerifyResult {
    /// `head` is the last hash. The chain has no key, so only a copy of `head` that is stored elsewhere authenticates
    /// the log.
    Intact {
        events: u32,
        head: String,
    },
    /// Every hash matches, but there is no `Finished` event: the run is live, was killed, or its log was truncated.
    Unsealed {
        events: u32,
    },
    Edited {
        line: u32,
    },
    Removed {
        line: u32,
    },
    Reordered {
        line: u32,
    },
}

impl VerifyResult {
    pub fn is_intact(&self) -> bool {
        matches!(self, Self::Intact { .. })
    }
}

impl fmt::Display for VerifyResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Intact { events, head } => write!(formatter, "intact: {events} events, ending in hash {head}"),
            Self::Unsealed { events } => write!(
                formatter,
                "unsealed: {events} events match their hashes but none is final, so the run is live, was killed, or was truncated"
            ),
            Self::Edited { line } => write!(formatter, "edited: line {line} does not match its hash"),
            Self::Removed { line } => write!(formatter, "removed: an event is missing before line {line}"),
            Self::Reordered { line } => write!(formatter, "reordered: line {line} is out of order"),
        }
    }
}

pub fn verify_run(directory: &Path) -> Result<VerifyResult> {
    let mut lines = LineReader::open(directory)?;
    let (mut chain_head, mut is_sealed) = (ChainHead::default(), false);
    while let Some(line) = lines.read_line()? {
        line.check_format()?;
        let verified = line
            .split_hash()
            .map(|(body, hash)| (chain_head.advance(body), hash))
            .filter(|(next_head, hash)| next_head.hash == *hash);
        let Some((next_head, _)) = verified else {
            let actual_seq = line.peek_number(SEQ_KEY);
            return classify_mismatch(&mut lines, chain_head.seq, actual_seq);
        };
        is_sealed |= line.peek_event_type() == Some("finished");
        chain_head = next_head;
    }
    Ok(match (is_sealed, lines.has_partial_line()) {
        (false, _) => VerifyResult::Unsealed { events: chain_head.seq },
        // A crash can leave a partial line in an unsealed log. After a sealed log, trailing bytes are an edit.
        (true, true) => VerifyResult::Edited { line: chain_head.seq + 1 },
        (true, false) => VerifyResult::Intact { events: chain_head.seq, head: chain_head.hash },
    })
}

/// Classifies a hash mismatch by the line's `actual_seq`, and by whether a later line has `expected_seq`.
fn classify_mismatch(
    remaining_lines: &mut LineReader,
    expected_seq: u32,
    actual_seq: Option<u32>,
) -> Result<VerifyResult> {
    let line = expected_seq + 1;
    let Some(actual_seq) = actual_seq.filter(|actual_seq| *actual_seq != expected_seq) else {
        return Ok(VerifyResult::Edited { line });
    };
    let mut is_reordered = actual_seq < expected_seq;
    while !is_reordered && let Some(later_line) = remaining_lines.read_line()? {
        is_reordered = later_line.peek_number(SEQ_KEY) == Some(expected_seq);
    }
    Ok(if is_reordered { VerifyResult::Reordered { line } } else { VerifyResult::Removed { line } })
}
