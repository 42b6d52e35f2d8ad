//! Finds one secret in text, in any encoding that a page or a URL may use.

use std::ops::Range;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use pilothouse_core::Control;
use regex::{Regex, RegexBuilder};

use crate::patterns::is_whole_word;

/// From this many characters, a secret is found inside other words too.
const MIN_SUBSTRING_LENGTH: usize = 6;
/// A shorter secret would occur in any text, so it matches only as a whole value.
const MIN_WORD_LENGTH: usize = 3;
/// A secret that is truncated at the end of a text matches from this many bytes.
const MIN_PREFIX_BYTES: usize = 10;
/// A long secret is matched in chunks, which keeps each expression small.
const MAX_CHUNK_LENGTH: usize = 128;

const PERCENT: &str = "%(?:25)*";
const BACKSLASHES: &str = r"(?:\\|%5c)+";
const WHITESPACE: &str = r"(?:\s|\+|%(?:25)*(?:20|2b|09|0a|0d|c2%a0)|\\+[nrt]|&nbsp;)*";
/// What line wrapping, or one element per character, puts between characters.
const BREAK: &str = r"[ \n\u{ad}\u{200b}]?";

pub(crate) struct SecretMatcher {
    plain: String,
    length: usize,
    patterns: Vec<Regex>,
}

impl SecretMatcher {
    pub(crate) fn new(secret: &str) -> Self {
        let plain = secret.trim();
        let characters: Vec<char> = plain.chars().collect();
        let length = characters.len();
        let size = length.div_ceil(length.div_ceil(MAX_CHUNK_LENGTH).max(1)).max(1);
        let mut patterns: Vec<Regex> =
            characters.chunks(size).map(|chunk| compile(&build_escaped_pattern(chunk, length))).collect();
        if length > MIN_WORD_LENGTH {
            patterns.push(compile(&build_encoded_pattern(secret, length)));
        }
        Self { plain: plain.to_owned(), length, patterns }
    }

    pub(crate) fn find(&self, text: &str, mut on_match: impl FnMut(Range<usize>)) {
        for pattern in &self.patterns {
            let mut offset = 0;
            while let Some(range) = pattern.find_at(text, offset).map(|matched| matched.range()) {
                if self.is_match_valid(text, &range) {
                    offset = range.end;
                    on_match(range);
                } else {
                    offset = text.ceil_char_boundary(range.start + 1);
                }
            }
        }
        self.find_truncated(text).map(on_match);
    }

    fn is_match_valid(&self, text: &str, range: &Range<usize>) -> bool {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        match self.length {
            MIN_SUBSTRING_LENGTH.. => true,
            // A short numeric secret must not replace a control's ID that equals it.
            MIN_WORD_LENGTH.. => is_whole_word(text, range) && !Control::is_id_position(text, range),
            _ => (before.is_empty() || before.ends_with('=')) && (after.is_empty() || after.starts_with('&')),
        }
    }

    fn find_truncated(&self, text: &str) -> Option<Range<usize>> {
        let text = text.trim_end_matches(['…', '.']);
        let head = self
            .plain
            .get(..self.plain.ceil_char_boundary(MIN_PREFIX_BYTES))
            .filter(|head| head.len() >= MIN_PREFIX_BYTES)?;
        let tail = text.ceil_char_boundary(text.len().saturating_sub(self.plain.len()));
        let start = tail + text[tail..].find(head)?;
        self.plain.starts_with(&text[start..]).then_some(start..text.len())
    }
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).size_limit(usize::MAX).build().expect("every character of the secret is escaped")
}

/// Each character may be plain or escaped on its exact, since no two encoders escape the same set.
fn build_escaped_pattern(chunk: &[char], length: usize) -> String {
    let mut parts: Vec<String> =
        chunk.iter().map(|&character| build_character_pattern(character, length > MIN_WORD_LENGTH)).collect();
    parts.dedup_by(|a, b| a == WHITESPACE && b == WHITESPACE);
    if parts == [WHITESPACE] {
        return r"[^\s\S]".to_owned();
    }
    format!("(?i){}", parts.join(if length >= 8 { BREAK } else { "" }))
}

fn build_character_pattern(character: char, any_case: bool) -> String {
    if character.is_whitespace() {
        return WHITESPACE.to_owned();
    }
    let plain = regex::escape(&character.to_string());
    let code = u32::from(character);
    let mut forms = vec![
        if any_case { plain.clone() } else { format!("(?-i:{plain})") },
        character.to_string().bytes().map(|byte| format!("{PERCENT}{byte:02x}")).collect(),
    ];
    if !character.is_ascii_alphanumeric() {
        forms
            .push(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{BACKSLASHES}u{unit:04x}")).collect());
        forms.push(format!("&#(?:0*{code}|x0*{code:x});"));
    }
    match character {
        '"' | '\\' | '/' | '\'' => forms.insert(0, format!("{BACKSLASHES}(?:{plain}|%{code:02x})")),
        '\u{8}' => forms.push(format!("{BACKSLASHES}b")),
        '\u{80}'..='\u{ff}' => forms.push(format!("{PERCENT}{code:02x}")),
        _ => {}
    }
    let entity = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    if let Some((_, name)) = entity.iter().find(|(escaped, _)| *escaped == character) {
        forms.insert(0, (*name).to_owned());
    }
    // Some capitals are not a simple fold away, as SS from ß.
    if any_case && !character.is_ascii() {
        forms.extend(
            [character.to_uppercase().to_string(), character.to_lowercase().to_string()].map(|s| regex::escape(&s)),
        );
    }
    format!("(?:{})", forms.join("|"))
}

/// Base64 in either alphabet, wherever in a longer message the secret starts, and hex.
fn build_encoded_pattern(secret: &str, length: usize) -> String {
    let utf8 = secret.as_bytes().to_vec();
    // `btoa` takes one byte a character.
    let latin1 = secret.chars().map(|character| u8::try_from(character).ok()).collect::<Option<Vec<u8>>>();
    let alignments = if length >= MIN_SUBSTRING_LENGTH { 3 } else { 1 };
    let mut forms: Vec<String> = [Some(&utf8), latin1.as_ref().filter(|bytes| **bytes != utf8)]
        .into_iter()
        .flatten()
        .flat_map(|bytes| (0..alignments).map(|offset| build_base64_pattern(bytes, offset)))
        .collect();
    if length >= MIN_SUBSTRING_LENGTH {
        forms.push(format!("(?i-u:{})", utf8.iter().map(|byte| format!("{byte:02x}")).collect::<String>()));
    }
    forms.join("|")
}

fn build_base64_pattern(bytes: &[u8], offset: usize) -> String {
    // A digit at either end also contains bits of the neighbouring byte, so it can be any digit.
    const SHARED: &str = "[A-Za-z0-9+/_-]?";
    let digits = STANDARD_NO_PAD.encode([&[0; 2][..offset], bytes].concat());
    let bits = (offset + bytes.len()) * 8;
    let exact = digits[(offset * 8).div_ceil(6)..bits / 6]
        .replace('+', "(?:[-+ ]|%2[bB])")
        .replace('/', r"(?:[_/]|\\/|%2[fF])");
    let shared = |is_shared: bool| if is_shared { SHARED } else { "" };
    format!("{}{exact}{}", shared(offset > 0), shared(!bits.is_multiple_of(6)))
}
