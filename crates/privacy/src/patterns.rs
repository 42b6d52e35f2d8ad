//! Private values that are recognized by format: cards, IBANs, SSNs, JWTs, keys and credentials in URLs.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{
    labelled::split_ranges,
    value_shape::{is_password, is_random},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PatternKind {
    Card,
    Iban,
    Ssn,
    Jwt,
    Key,
    /// A token or a nonce in a URL. It is a `Key` that is not searched for elsewhere, since it can be a record's id.
    UrlParameter,
}

impl PatternKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Card => "card",
            Self::Iban => "iban",
            Self::Ssn => "ssn",
            Self::Jwt => "jwt",
            Self::Key | Self::UrlParameter => "key",
        }
    }

    /// Whether `token` has the format `‹kind:number›` for this kind.
    pub(crate) fn matches_token(self, token: &str) -> bool {
        let number = token.strip_prefix('‹').and_then(|rest| rest.strip_prefix(self.name())?.strip_prefix(':'));
        number.and_then(|number| number.strip_suffix('›')).is_some_and(|number| number.parse::<u32>().is_ok())
    }

    pub(crate) fn is_token(token: &str) -> bool {
        [Self::Card, Self::Iban, Self::Ssn, Self::Jwt, Self::Key].iter().any(|kind| kind.matches_token(token))
    }

    /// Returns the value as it would be typed, and its form without separators.
    pub(crate) fn normalize_value(self, text: &str) -> (String, String) {
        if matches!(self, Self::Jwt | Self::Key | Self::UrlParameter) {
            return (text.to_owned(), text.split_whitespace().collect());
        }
        let value = text.replace("%20", " ").replace(['+', '\u{a0}', '\u{202f}', '\u{2009}'], " ");
        let identity = value.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_uppercase();
        (value, identity)
    }
}

const MIN_MATCH_BYTES: usize = 11;
const SEPARATORS: [&str; 10] = [" - ", " ", "-", "%20", "+", ".", "\u{a0}", "\u{202f}", "\u{2009}", "\u{2013}"];

/// Each country's IBAN length, from the ISO 13616 registry.
const IBAN_LENGTHS: &str = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 \
    DK18 DO28 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 \
    JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 \
    PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 \
    XK20 YE30";

static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x-u)
        (?<jwt> eyJ[\w-]{6,} \. [\w-]{2,} (?: \.[\w-]* ) (?: \.[\w-]+ \.[\w-]+ )? )
        | (?<key_block> -{4,5}\ ?BEGIN[\w\ ]* (?:PRIVATE\ KEY|SECRET\ KEY|Static\ key) [\w\ ]* -{4,5}
            (?: -{0,3} (?u:[^-]) )* (?: -{4,5}\ ?END[\w\ ]*-{4,5} )? )
        | Private-Lines:\ \d+\s+ (?<putty_key> [\w+/=]{16,} (?: \s+ [\w+/=]{16,} )* (?: \s+ [\w+/]+=+ )? )
        | (?<authenticator_url> otpauth(?:-migration)? (?: :// | %3[Aa]%2[Ff]%2[Ff] ) (?u:[^\s"'<>‹])+ )
        | :// [\w.%+~$@-]* : (?<url_password> (?u:[^\s/"<>‹])+ ) @ [\w\[]
        | (?i: password | passwd | pwd ) = (?<assigned_password> (?u:[^\s&;"'<>‹]){4,} )
        | (?: hooks\.slack\.com/services | discord(?:app)?\.com/api/webhooks ) / (?<webhook> [\w/-]{24,} )
        | (?<issued> [sr]k_(?:live|test)_\w{10,} | (?:gh[pousr]|github_pat|npm|hf|whsec|shp(?:at|ca|pa|ss)|gsk|do[opr]_v1
                |glsa|lin_api|ntn|sbp|sntry[su]|dckr_pat)_\w{24,} | AGE-SECRET-KEY-1\w+
            | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | SG\.[\w-]{16,}\.[\w-]{16,} )
        | (?<dashed> (?:sk|gl(?:pat|rt|dt|ptt)|xox[abeprs]|xapp|xai|pypi|tskey|GOCSPX|PMAK)-[\w-]{16,} | (?:ya29|hv[sb])\.[\w-]{20,} )
        | (?i: bearer%20 | authorization:\ basic\  | (?: (?:api|secret|access|private|auth|account)[_-]?key | secret ) = )
            (?<labelled> \w[\w+/%-]{15,}=* )
        | (?i: [?&;\#] (?: [\w-]* (?:token|csrf|nonce|signature|sess(?:ion)?_?id) | sid | sig | key ) = )
            (?<url_parameter> [\w%+/~:-]{16,} (?: \.[\w%-]+ )* =* )
        | (?i: ssn | social\ security(?:\ number)? ) [\ :=\#|]{1,3} (?<ssn> \d{9} )"#,
    )
    .expect("the expression is fixed")
});

pub(crate) fn find(text: &str, mut on_match: impl FnMut(Range<usize>, PatternKind)) {
    if text.len() < MIN_MATCH_BYTES {
        return;
    }
    find_credentials(text, &mut on_match);
    let mut offset = 0;
    while let Some(skipped) = text.as_bytes()[offset..].iter().position(u8::is_ascii_digit) {
        let start = offset + skipped;
        // The digits of `%20` belong to the escape.
        let start = (start + 1..=start + 2).find(|&end| is_escape(text.as_bytes(), end)).unwrap_or(start);
        let matched = match_iban(text, start).or_else(|| match_card(text, start)).or_else(|| match_ssn(text, start));
        offset = matched.as_ref().map_or(start + count_digits(text, start), |(range, _)| range.end);
        if let Some((range, kind)) = matched {
            on_match(range, kind);
        }
    }
}

fn find_credentials(text: &str, on_match: &mut dyn FnMut(Range<usize>, PatternKind)) {
    // Much cheaper than setting up captures for the many texts that have no match.
    if !CREDENTIALS.is_match(text) {
        return;
    }
    for groups in CREDENTIALS.captures_iter(text) {
        for name in CREDENTIALS.capture_names().flatten() {
            let Some(matched) = groups.name(name) else { continue };
            let starts_word = is_word_start(text, matched.start());
            match name {
                "jwt" => on_match(matched.range(), PatternKind::Jwt),
                "ssn" if is_whole_word(text, &matched.range()) => on_match(matched.range(), PatternKind::Ssn),
                "key_block" => on_match(trim_key_block(text, matched.range()), PatternKind::Key),
                "putty_key" | "authenticator_url" | "webhook" => on_match(matched.range(), PatternKind::Key),
                "url_password" | "assigned_password" if !is_placeholder(matched.as_str()) => {
                    on_match(matched.range(), PatternKind::Key)
                }
                "issued" if starts_word => on_match(matched.range(), PatternKind::Key),
                "dashed" | "labelled" if starts_word && is_random_like(matched.as_str()) => {
                    on_match(matched.range(), PatternKind::Key)
                }
                "url_parameter" if starts_word && is_random_like(matched.as_str()) => {
                    on_match(matched.range(), PatternKind::UrlParameter)
                }
                // The parameter's match hides any match within its value, so search the value again.
                "url_parameter" => find_credentials(matched.as_str(), &mut |range, kind| {
                    on_match(matched.start() + range.start..matched.start() + range.end, kind)
                }),
                _ => {}
            }
        }
    }
}

/// A block without its end marker ends at the last word that could be part of its body.
fn trim_key_block(text: &str, block: Range<usize>) -> Range<usize> {
    if text[block.clone()].ends_with("----") {
        return block;
    }
    let words = split_ranges(&text[block.clone()], char::is_whitespace);
    let body =
        words.filter(|word| word.len() >= MIN_MATCH_BYTES || text[block.start..][word.clone()].ends_with(['-', '=']));
    block.start..block.start + body.last().map_or(block.len(), |word| word.end)
}

/// Whether `text` is in the position of a password but is a placeholder, a flag's value, or a port and a query.
fn is_placeholder(text: &str) -> bool {
    text.starts_with(['{', '[', '*', '•'])
        || text.split_once(['?', '#']).is_some_and(|(port, query)| port.parse::<u16>().is_ok() && query.contains('='))
        || text.starts_with("${")
        || ["true", "false", "null", "none"].contains(&text.to_ascii_lowercase().as_str())
}

/// Returns the parts of the key `text` that identify it when they appear alone: the lines of a key block, the key in an
/// authenticator URL, or else all of it. A word, such as the password `postgres`, has none.
pub(crate) fn split_key(text: &str) -> Vec<&str> {
    if text.starts_with("otpauth") {
        let parameters = text.split(['?', '&', ';']);
        parameters.filter_map(|parameter| parameter.strip_prefix("secret=")).collect()
    } else if text.starts_with("----") || text.contains('\n') {
        text.split_whitespace().filter(|line| is_random(line, 6) || line.ends_with('=')).collect()
    } else {
        Vec::from_iter((is_password(text) || is_random(text, 12)).then_some(text))
    }
}

/// Distinguishes a key from a slug such as `sk-learn-in-10-minutes`.
fn is_random_like(text: &str) -> bool {
    text.split(['-', '_'])
        .any(|part| part.len() >= 16 || part.len() >= 8 && part.contains(|c: char| c.is_ascii_digit()))
}

/// Whether `range` is a whole word or number, and not part of a longer one.
pub(crate) fn is_whole_word(text: &str, range: &Range<usize>) -> bool {
    let continues = match text.as_bytes()[range.end..] {
        [b'.', next, ..] => next.is_ascii_digit(),
        [next, ..] => next.is_ascii_alphanumeric(),
        [] => false,
    };
    !continues && is_word_start(text, range.start)
}

fn is_word_start(text: &str, start: usize) -> bool {
    match text.as_bytes()[..start] {
        [.., b'\\', b'n' | b'r' | b't'] | [] => true,
        [.., digit, b'.'] => !digit.is_ascii_digit(),
        [.., last] => !last.is_ascii_alphanumeric() || is_escape(text.as_bytes(), start),
    }
}

/// Whether a percent escape ends at `end`.
fn is_escape(bytes: &[u8], end: usize) -> bool {
    matches!(bytes.get(..end), Some([.., b'%', high, low]) if high.is_ascii_hexdigit() && low.is_ascii_hexdigit())
}

fn count_digits(text: &str, start: usize) -> usize {
    text.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

fn find_separator(text: &str, offset: usize) -> Option<&'static str> {
    SEPARATORS.into_iter().find(|separator| text[offset..].starts_with(separator))
}

/// The runs of digits from `start` on, for as long as one kind of separator joins them.
fn find_digit_groups(text: &str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let first = start..start + count_digits(text, start);
    let separator = find_separator(text, first.end);
    std::iter::successors(Some(first), move |last| {
        let start = last.end + separator.filter(|separator| text[last.end..].starts_with(separator))?.len();
        Some(start..start + count_digits(text, start)).filter(|group| !group.is_empty())
    })
}

fn match_card(text: &str, start: usize) -> Option<(Range<usize>, PatternKind)> {
    if !matches!(count_digits(text, start), 4 | 13..=19) {
        return None;
    }
    let mut digits = String::new();
    for group in find_digit_groups(text, start).take(5) {
        digits.push_str(&text[group.clone()]);
        if is_card(&digits) && is_whole_word(text, &(start..group.end)) {
            return Some((start..group.end, PatternKind::Card));
        }
        if !(4..=6).contains(&group.len()) {
            break;
        }
    }
    None
}

/// An issuer's prefix at one of that issuer's lengths, and the Luhn check.
fn is_card(digits: &str) -> bool {
    let Some(Ok(prefix)) = digits.get(..4).map(str::parse::<u16>) else { return false };
    let issued = matches!(
        (prefix, digits.len()),
        (4000..=4999, 13) | (3000..=3999, 14 | 15) | (2200..=2720 | 3000..=6999 | 8100..=8171, 16) | (4000..=6999, 17..=19)
    );
    let apply_weight = |(index, digit): (usize, u8)| u32::from(digit - b'0') << (index % 2);
    issued
        && digits.bytes().rev().enumerate().map(apply_weight).map(|value| value / 10 + value % 10).sum::<u32>() % 10
            == 0
}

fn match_ssn(text: &str, start: usize) -> Option<(Range<usize>, PatternKind)> {
    let mut parts = find_digit_groups(text, start);
    let mut part = |length: usize| parts.next().filter(|part| part.len() == length);
    let (area, group, serial) = (part(3)?, part(2)?, part(4)?);
    let range = start..serial.end;
    let issued = !matches!(&text[area], "000" | "666") && &text[group] != "00" && &text[serial] != "0000";
    let in_longer_code = text[..start].ends_with('-') || text[range.end..].starts_with('-');
    (issued && !in_longer_code && is_whole_word(text, &range)).then_some((range, PatternKind::Ssn))
}

/// `check` is where the check digits would start, after the country's two letters.
fn match_iban(text: &str, check: usize) -> Option<(Range<usize>, PatternKind)> {
    let start = check.checked_sub(2)?;
    let country = text.get(start..check).filter(|country| country.bytes().all(|byte| byte.is_ascii_alphabetic()))?;
    let entry = IBAN_LENGTHS.as_bytes().chunks(5).find(|entry| entry[..2].eq_ignore_ascii_case(country.as_bytes()))?;
    let length = usize::from((entry[2] - b'0') * 10 + entry[3] - b'0');
    let (mut values, mut end) = (Vec::with_capacity(length), start);
    while values.len() < length {
        end += find_separator(text, end).map_or(0, str::len);
        values.push(text[end..].chars().next()?.to_digit(36)?);
        end += 1;
    }
    values.rotate_left(4);
    let remainder = values.iter().fold(0, |sum, &value| (sum * if value < 10 { 10 } else { 100 } + value) % 97);
    (remainder == 1 && is_word_start(text, start)).then_some((start..end, PatternKind::Iban))
}
