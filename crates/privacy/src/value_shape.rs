//! Tests of whether a value has the shape of a credential. None is sufficient without a context that names one.

/// Whether `text` looks generated: long, and not made of words and numbers, as a slug or a file name is.
pub(crate) fn is_random(text: &str, min_length: usize) -> bool {
    let bytes = text.as_bytes();
    let length = bytes.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    if length < min_length || has_file_extension(text) {
        return false;
    }
    let count_pairs = |test: fn(u8, u8) -> bool| bytes.array_windows().filter(|&&[a, b]| test(a, b)).count();
    let transition_count = count_pairs(|a, b| {
        a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit()
            || is_camel_case_boundary(a, b)
    });
    let (letter_count, nonword_count) = count_letters(text);
    is_uuid(text)
        || letter_count > 0 && length >= 16 && bytes.iter().all(u8::is_ascii_hexdigit)
        || transition_count * 3 >= length
        || nonword_count * 5 >= letter_count * 2 && (transition_count >= 4 || nonword_count >= 8)
}

/// Whether `text` has an unbroken run that mixes letters and digits as no name does. It may consist of words.
pub(crate) fn has_mixed_run(text: &str) -> bool {
    let is_mixed = |run: &str| {
        let has_both_cases = run.contains(char::is_uppercase) && run.contains(char::is_lowercase);
        has_digit(run) && run.contains(char::is_alphabetic) && run.len() >= if has_both_cases { 10 } else { 16 }
    };
    !has_file_extension(text) && text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_mixed)
}

pub(crate) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// Whether `text` can be an authenticator key: base32 in one case, optionally in groups.
pub(crate) fn is_authenticator_key(text: &str) -> bool {
    text.chars().all(|c| matches!(c, 'a'..='z' | 'A'..='Z' | '2'..='7' | ' ' | '-' | '='))
        && !(text.contains(char::is_uppercase) && text.contains(char::is_lowercase))
        && is_random(text, 16)
}

pub(crate) fn is_recovery_code(text: &str) -> bool {
    let length = text.bytes().filter(u8::is_ascii_alphanumeric).count();
    let (letter_count, nonword_count) = count_letters(text);
    // "10-digit" is a number and a word.
    let is_number = letter_count == 0 && !is_date(text);
    let has_mixed_group = text.split([' ', '-']).any(|group| has_digit(group) && group.contains(char::is_alphabetic));
    length >= 6
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == ' ')
        && (is_number || has_mixed_group || nonword_count >= 8)
}

/// Whether `text` is no ordinary word, date, version, address or placeholder.
pub(crate) fn is_password(text: &str) -> bool {
    let is_version = text.strip_prefix('v').is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit() || c == '.'));
    let is_email = text.split_once('@').is_some_and(|(_, host)| has_file_extension(host));
    let is_measure = text.split_once('-').is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    let has_symbol = text.trim_end_matches(['!', '?', '*']).contains(|c| "!@#$%^&*+=?~".contains(c));
    text.chars().count() >= 6
        && text.contains(char::is_alphanumeric)
        && !text.contains(['‹', '›', '•', ' '])
        && !text.starts_with(['<', '{', '['])
        && !["://", "***", "${"].iter().any(|part| text.contains(part))
        && !(is_version || is_email || is_measure || is_date(text))
        && (has_digit(text) || has_symbol || text.matches('-').count() >= 2 || count_letters(text).1 >= 8)
}

pub(crate) fn is_pin(text: &str) -> bool {
    (3..=12).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` has the word count and the word lengths of a BIP 39 phrase, and none of the commonest words of prose.
pub(crate) fn is_seed_phrase(text: &str) -> bool {
    let is_seed_word = |word: &str| {
        (3..=8).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_lowercase())
            && !["the", "and", "your"].contains(&word)
    };
    matches!(text.split_whitespace().count(), 12 | 15 | 18 | 21 | 24) && text.split_whitespace().all(is_seed_word)
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether `text` is numbers of a date's or a time's lengths, with separators.
fn is_date(text: &str) -> bool {
    let parts = || text.trim_end_matches('Z').split(['-', '/', '.', ':', 'T']);
    parts().all(|part| part.len() <= 4 && part.parse::<u16>().is_ok()) && parts().any(|part| part.len() <= 2)
}

fn has_file_extension(text: &str) -> bool {
    text.rsplit_once('.')
        .is_some_and(|(_, extension)| (2..=7).contains(&extension.len()) && extension.chars().all(char::is_lowercase))
}

fn is_camel_case_boundary(first: u8, second: u8) -> bool {
    first.is_ascii_lowercase() && second.is_ascii_uppercase()
}

/// Returns the number of ASCII letters in `text`, and how many of them are in runs that cannot be pronounced.
fn count_letters(text: &str) -> (usize, usize) {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let is_word = |run: &[u8]| {
        let max_consonant_count = if run.len() >= 6 { 4 } else { 3 };
        (3..=15).contains(&run.len())
            && run.iter().filter(|byte| is_vowel(byte)).count() * 5 >= run.len()
            && run.split(is_vowel).all(|consonants| consonants.len() <= max_consonant_count)
    };
    let runs = text.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    runs.flat_map(|run| run.chunk_by(|a, b| !is_camel_case_boundary(*a, *b)))
        .fold((0, 0), |(total, nonword), run| (total + run.len(), nonword + if is_word(run) { 0 } else { run.len() }))
}
