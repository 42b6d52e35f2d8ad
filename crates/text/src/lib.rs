//! Natural-language text: tokens, the lexicon, quantities, dates and the goal parser. It knows nothing of pages.

pub mod date;
pub mod goal;
pub mod lexicon;
pub mod normalize;
pub mod quantity;
pub mod similarity;
mod token;
mod tokenizer;

pub use lexicon::{LEXICON, WordClass};
pub use token::{Token, TokenKind};
pub use tokenizer::{split_sentences, split_words};

/// Parses the lexicon and compiles the patterns, so that the first real call does not pay for them.
pub fn preload() {
    goal::Goal::parse("Open version 1.5 and tell me what costs under $5");
}
