//! Quotes, claims and findings, and the answer that cites them.

use indexmap::IndexSet;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pilothouse_core::{Block, Citation};
use serde_json::Value;

use super::lists::Record;

/// The number of words at each end of a long quote's text fragment.
const FRAGMENT_WORD_COUNT: usize = 5;
/// A longer sequence of consecutive citation markers is formatted as a range.
const MAX_MARKER_COUNT: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// Each claim is followed by the numbers of its citations, from 1.
    pub text: String,
    pub data: Option<Value>,
    pub citations: Vec<Citation>,
}

/// Text copied from a page. It is never model output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Quote {
    pub url: String,
    pub text: String,
    /// The start and end of the URL text fragment. One fragment term cannot span cells.
    fragment_ends: (String, String),
}

impl Quote {
    pub fn from_text(url: &str, text: &str) -> Self {
        Self::from_parts(url, text, &[text])
    }

    pub fn from_block(url: &str, block: &Block) -> Self {
        match &block.cells[..] {
            [] => Self::from_text(url, &block.text),
            cells => Self::from_parts(url, &block.text, cells),
        }
    }

    pub fn from_parts(url: &str, text: &str, parts: &[impl AsRef<str>]) -> Self {
        let parts = parts.iter().map(|part| Vec::from_iter(part.as_ref().split_whitespace()));
        let fragment_ends = match &Vec::from_iter(parts.filter(|words| !words.is_empty()))[..] {
            [] => Default::default(),
            [only] if only.len() <= 2 * FRAGMENT_WORD_COUNT => (only.join(" "), String::new()),
            [first, .., last] | [first @ last] => {
                let tail = last.len().saturating_sub(FRAGMENT_WORD_COUNT);
                (first[..first.len().min(FRAGMENT_WORD_COUNT)].join(" "), last[tail..].join(" "))
            }
        };
        Self { url: url.into(), text: text.into(), fragment_ends }
    }

    pub fn to_citation(&self) -> Citation {
        let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let hash = if self.url.contains('#') { "" } else { "#" };
        let comma = if self.fragment_ends.1.is_empty() { "" } else { "," };
        let link = format!(
            "{}{hash}:~:text={}{comma}{}",
            self.url,
            encode(&self.fragment_ends.0),
            encode(&self.fragment_ends.1)
        );
        Citation { url: self.url.clone(), quote: self.text.clone(), link }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Claim {
    pub text: String,
    pub quotes: Vec<Quote>,
}

/// The answer to one question.
#[derive(Clone, Debug, Default)]
pub(super) struct Finding {
    pub claims: Vec<Claim>,
    pub number: Option<f64>,
    /// The records in the answer.
    pub records: Vec<Record>,
}

impl Finding {
    pub fn new(text: String, quotes: Vec<Quote>) -> Self {
        Self { claims: vec![Claim { text, quotes }], ..Self::default() }
    }

    pub fn text(&self) -> String {
        Vec::from_iter(self.claims.iter().map(|claim| claim.text.as_str())).join(" ")
    }

    pub fn quotes(&self) -> impl Iterator<Item = &Quote> {
        self.claims.iter().flat_map(|claim| &claim.quotes)
    }
}

/// Formats one line for each claim, and numbers the citations in order of first use.
pub(super) fn build_cited_answer(claims: &[Claim], data: Option<Value>) -> Answer {
    let mut quotes = IndexSet::new();
    let mut lines = Vec::new();
    for claim in claims {
        let numbers: IndexSet<usize> = claim.quotes.iter().map(|quote| quotes.insert_full(quote).0 + 1).collect();
        let is_consecutive = numbers.iter().zip(numbers.iter().skip(1)).all(|(a, b)| a + 1 == *b);
        let markers = match numbers.len() {
            count if count > MAX_MARKER_COUNT && is_consecutive => format!("[{}]–[{}]", numbers[0], numbers[count - 1]),
            _ => numbers.iter().map(|number| format!("[{number}]")).collect(),
        };
        lines.push(format!("{} {markers}", claim.text));
    }
    Answer { text: lines.join("\n"), data, citations: quotes.into_iter().map(Quote::to_citation).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_text_fragment_links() {
        let build_link = |url, parts: &[&str]| Quote::from_parts(url, "", parts).to_citation().link;
        assert_eq!(build_link("http://a/", &["Wi-Fi, 2"]), "http://a/#:~:text=Wi%2DFi%2C%202");
        assert_eq!(build_link("http://a/#b", &["Red", "", "$3"]), "http://a/#b:~:text=Red,%243");
        assert_eq!(build_link("u", &["a b c d e f g h i j k"]), "u#:~:text=a%20b%20c%20d%20e,g%20h%20i%20j%20k");
    }
}
