//! BERT's uncased WordPiece tokenizer.
//!
//! `rten-text` 0.27 yields other ids: it does not split between ideographs, and it keeps the leading pieces of a word
//! whose remainder is unknown.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const UNKNOWN_ID: i32 = 100;
const START_ID: i32 = 101;
const END_ID: i32 = 102;
/// Labels are short, and inference time grows with the number of pieces.
const MAX_PIECE_COUNT: usize = 48;
const MAX_WORD_BYTES: usize = 100;

pub struct WordPiece {
    ids: HashMap<String, i32>,
}

impl WordPiece {
    /// `vocabulary` has one piece on each line, in the order of their ids.
    pub fn new(vocabulary: &str) -> Self {
        Self { ids: vocabulary.lines().map(str::to_owned).zip(0..).collect() }
    }

    pub fn encode(&self, text: &str) -> Vec<i32> {
        let mut spaced = String::new();
        for c in text.nfd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase) {
            let is_ideograph = ('\u{3400}'..='\u{9fff}').contains(&c);
            if c.is_alphanumeric() && !is_ideograph { spaced.push(c) } else { spaced.extend([' ', c, ' ']) }
        }
        let ids = spaced.split_whitespace().flat_map(|word| self.encode_word(word).unwrap_or_else(|| vec![UNKNOWN_ID]));
        [START_ID].into_iter().chain(ids.take(MAX_PIECE_COUNT)).chain([END_ID]).collect()
    }

    fn encode_word(&self, word: &str) -> Option<Vec<i32>> {
        let mut ids = Vec::new();
        let mut rest = Some(word).filter(|word| word.len() <= MAX_WORD_BYTES)?;
        while !rest.is_empty() {
            let prefix = if ids.is_empty() { "" } else { "##" };
            let mut ends = rest.char_indices().map(|(offset, c)| offset + c.len_utf8()).rev();
            let (end, id) = ends.find_map(|end| Some((end, *self.ids.get(&format!("{prefix}{}", &rest[..end]))?)))?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodes_longest_known_pieces_and_unknown_words() {
        let tokenizer = WordPiece::new("site\n##ma\n##map\ncafe\n!");
        assert_eq!(tokenizer.encode("Sitemap CAFÉ! ☃"), [START_ID, 0, 2, 3, 4, UNKNOWN_ID, END_ID]);
    }
}
