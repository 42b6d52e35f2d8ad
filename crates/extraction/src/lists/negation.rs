//! Detects negation in the text of a cell.

use pilothouse_text::{Token, WordClass, split_words};

const NEGATIVE_PREFIXES: [&str; 5] = ["un", "in", "non", "dis", "de"];
/// The number of words after a negation that it applies to, as in "No pets allowed".
const NEGATION_SCOPE_WORD_COUNT: usize = 3;

/// The rest of a word such as "inactive". It is meaningful only if it matches a word of the question or of a heading.
pub fn strip_negative_prefix(word: &Token) -> Option<Token> {
    let bases = NEGATIVE_PREFIXES.iter().filter_map(|prefix| word.normalized.strip_prefix(prefix));
    bases.filter(|base| base.len() > 3).find_map(|base| split_words(base).pop())
}

/// Whether a negation or a word such as "partly" applies to `words[index]`. A capitalized word may be part of a title,
/// so only the word directly before it counts.
pub fn is_negated_at(words: &[Token], index: usize) -> bool {
    let scope = if words[index].is_capitalized() { 1 } else { NEGATION_SCOPE_WORD_COUNT };
    let mut before = words[..index].iter().rev().take(scope).take_while(|word| word.normalized != "but");
    before.any(|word| WordClass::CellNegation.contains(&word.normalized))
}

/// Whether `words` deny or exclude something, as "Not included" and "Unavailable" do.
pub fn is_denial(words: &[Token]) -> bool {
    words.iter().any(|word| WordClass::CellNegation.contains(&word.normalized)) || WordClass::DenialValue.matches(words)
}
