//! The credentials that a context has identified, which are then found in any text, with or without that context.

use std::{
    collections::BTreeSet,
    ops::{
        Bound::{Included, Unbounded},
        Range,
    },
};

use crate::patterns::is_whole_word;

/// The length of the prefix that `LearnedValues::prefix_filter` hashes. A shorter value is not learned.
const MIN_VALUE_BYTES: usize = 4;
/// A shorter value matches only as a whole word.
const MIN_SUBSTRING_BYTES: usize = 10;
/// A value that an ellipsis or the end of the text truncates matches from this many bytes.
const MIN_PREFIX_BYTES: usize = 12;
const MAX_VALUE_BYTES: usize = 8192;
const FILTER_BITS: u32 = 16;

/// Matching ignores ASCII case and whitespace. Adding a value needs no rebuild, and a search is one pass over the text.
#[derive(Default)]
pub(crate) struct LearnedValues {
    /// Lowercase, without whitespace.
    values: BTreeSet<Vec<u8>>,
    /// Whether some value starts with a prefix that has this hash. It is empty while `values` is.
    prefix_filter: Vec<bool>,
}

impl LearnedValues {
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// Adds `value`, and its form in a URL.
    pub(crate) fn insert(&mut self, value: &str) {
        let encoded: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        for form in [value, &encoded, &encoded.replace('+', "%20")] {
            let bytes: Vec<u8> = normalize_bytes(form).map(|(_, byte)| byte).collect();
            if let Some(prefix) = bytes.first_chunk().filter(|_| bytes.len() <= MAX_VALUE_BYTES) {
                self.prefix_filter.resize(1 << FILTER_BITS, false);
                self.prefix_filter[hash_prefix(*prefix)] = true;
                self.values.insert(bytes);
            }
        }
    }

    pub(crate) fn find(&self, text: &str, mut on_match: impl FnMut(Range<usize>)) {
        if self.values.is_empty() {
            return;
        }
        let (offsets, bytes): (Vec<usize>, Vec<u8>) = normalize_bytes(text).unzip();
        let mut index = 0;
        while let Some(prefix) = bytes[index..].first_chunk() {
            let length = self.prefix_filter[hash_prefix(*prefix)].then(|| self.match_length(&bytes[index..])).flatten();
            let range = length.map(|length| offsets[index]..text.ceil_char_boundary(offsets[index + length - 1] + 1));
            match length.zip(range) {
                Some((length, range)) if length >= MIN_SUBSTRING_BYTES || is_whole_word(text, &range) => {
                    on_match(range);
                    index += length;
                }
                _ => index += 1,
            }
        }
    }

    /// The length of the longest value that `text` starts with, or of a truncated one.
    fn match_length(&self, text: &[u8]) -> Option<usize> {
        let count_common = |value: &Vec<u8>| value.iter().zip(text).take_while(|(a, b)| a == b).count();
        let find_previous = |bound: &[u8]| self.values.range::<[u8], _>((Unbounded, Included(bound))).next_back();
        let next = self.values.range::<[u8], _>((Included(text), Unbounded)).next();
        let common_length = find_previous(text).into_iter().chain(next).map(count_common).max()?;
        let rest = &text[common_length..];
        let is_truncated = rest.is_empty() || ["…", "..."].iter().any(|ellipsis| rest.starts_with(ellipsis.as_bytes()));
        if common_length >= MIN_PREFIX_BYTES && is_truncated {
            return Some(common_length);
        }
        // The greatest value up to `text` can be an extension of a shorter one that matches.
        let mut bound = &text[..common_length];
        loop {
            let value = find_previous(bound)?;
            if text.starts_with(value) {
                return Some(value.len());
            }
            bound = &text[..count_common(value)];
        }
    }
}

/// The lowercase bytes of `text` other than ASCII whitespace, each with its offset.
fn normalize_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    text.bytes().map(|byte| byte.to_ascii_lowercase()).enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace())
}

fn hash_prefix(prefix: [u8; MIN_VALUE_BYTES]) -> usize {
    (u32::from_le_bytes(prefix).wrapping_mul(0x9e37_79b1) >> (u32::BITS - FILTER_BITS)) as usize
}
