//! Word segmentation and normalization, which use no lexicon.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The maximal runs of characters that satisfy `is_word_character`, as slices of `text`.
fn split_runs(text: &str, is_word_character: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    text.split(move |character| !is_word_character(character)).filter(|run| !run.is_empty())
}

/// The runs of letters and digits in `text`. Text that has none is split at whitespace, because a symbol such as "+"
/// or "✓" can be a whole label.
pub(crate) fn segment_words(text: &str) -> impl Iterator<Item = &str> {
    let has_alphanumeric = text.contains(char::is_alphanumeric);
    split_runs(text, move |c| if has_alphanumeric { c.is_alphanumeric() } else { !c.is_whitespace() })
}

/// The words of `text` in lowercase, without accents or punctuation, separated by single spaces.
pub fn normalize(text: &str) -> String {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase).collect()
    };
    Vec::from_iter(segment_words(&folded)).join(" ")
}

/// Like `normalize`, for keyword matching in any language. It keeps accents and vowel signs, which distinguish words,
/// and undoes spellings that would hide a keyword: compatibility characters, invisible characters, joined words
/// ("deleteDelete") and spaced letters ("D E L E T E").
pub fn normalize_multilingual(text: &str) -> String {
    let is_ignored =
        |c: &char| matches!(c, '\'' | '’' | '\u{ad}' | '\u{307}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let folded: String = split_joined_words(&Vec::from_iter(text.nfkc()))
        .flat_map(char::to_lowercase)
        .filter(|c| !is_ignored(c))
        // An uppercase Turkish label loses the difference between i and ı.
        .map(|c| if c == 'ı' { 'i' } else { c })
        .collect();
    // The Devanagari block includes marks that are not alphanumeric.
    let words =
        Vec::from_iter(split_runs(&folded, |c| c.is_alphanumeric() || matches!(c, '\u{900}'..='\u{963}' | '🗑')));
    let normalized = words.join(" ");
    let has_spaced_letters = normalized.len() > 4 && words.iter().all(|word| word.chars().count() == 1);
    if has_spaced_letters { words.concat() } else { normalized }
}

/// Inserts the space that markup omits, as after an icon's name: "deleteDelete", "Delete3 items".
fn split_joined_words(text: &[char]) -> impl Iterator<Item = char> {
    let starts_word = |index: usize| {
        let is_capitalized = text[index].is_uppercase() && text.get(index + 1).is_some_and(|next| next.is_lowercase());
        let follows_word =
            index >= 3 && text[index - 1].is_lowercase() && text[index - 3..index].iter().all(|c| c.is_alphabetic());
        follows_word && (is_capitalized || text[index].is_ascii_digit())
    };
    (0..text.len()).flat_map(move |index| starts_word(index).then_some(' ').into_iter().chain([text[index]]))
}

/// Whether `character` is in a script that puts no space between a word and its neighbor or its suffix.
pub fn is_unspaced_script(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '🗑')
}

/// The number of words in `normalized`. In an unspaced script, two characters count as one word.
pub fn count_words(normalized: &str) -> usize {
    let count = |run: &str| (run.chars().filter(|c| is_unspaced_script(*c)).count() / 2).max(1);
    normalized.split_whitespace().map(count).sum()
}

/// Whether `phrase` occurs in `normalized` as whole words.
pub fn contains_phrase(normalized: &str, phrase: &str) -> bool {
    // Labels are short and lists are long, so building a substring searcher for each `phrase` is slower than this.
    let mut suffixes = std::iter::successors(Some(normalized.as_bytes()), |suffix| {
        Some(&suffix[suffix.iter().position(|byte| *byte == b' ')? + 1..])
    });
    !phrase.is_empty() && suffixes.any(|suffix| matches!(suffix.strip_prefix(phrase.as_bytes()), Some([] | [b' ', ..])))
}

/// The English stem of `normalized`. Spaces are removed first, so "log in" and "login" have the same stem.
pub fn get_stem(normalized: &str) -> String {
    Stemmer::create(Algorithm::English).stem(&normalized.replace(' ', "")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalizes_case_accents_and_punctuation() {
        for (text, expected) in [("  Crème-Brûlée! ", "creme brulee"), ("Bob's", "bob s"), (" × ", "×"), ("", "")]
        {
            assert_eq!(normalize(text), expected);
        }
    }

    #[test]
    fn multilingual_normalization_exposes_keywords() {
        for (text, expected) in [
            ("Löschen!", "löschen"),
            ("ＤＥＬ\u{200b}ＥＴＥ", "delete"),
            ("D E L E T E", "delete"),
            ("deleteDelete3 items", "delete delete 3 items"),
            ("SİL, kaldır", "sil kaldir"),
            ("Don't", "dont"),
            ("रद्द करें", "रद्द करें"),
            ("注文を確定する。", "注文を確定する"),
        ] {
            assert_eq!(normalize_multilingual(text), expected);
        }
    }

    #[test]
    fn counts_two_unspaced_characters_as_one_word() {
        assert_eq!(["place order", "删除账户", "删", ""].map(count_words), [2, 2, 1, 0]);
    }

    #[test]
    fn matches_phrase_at_word_boundaries_only() {
        let matches = ["sign in", "in now", "sign i", "ign", ""].map(|phrase| contains_phrase("sign in now", phrase));
        assert_eq!(matches, [true, true, false, false, false]);
    }
}
