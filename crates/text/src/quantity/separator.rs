//! Detects whether a text writes a point or a comma before the fraction of a number.

use super::parser::NUMBER_PATTERN;

/// The ISO 639-1 codes of the languages that use a decimal comma.
const DECIMAL_COMMA_LANGUAGES: &str =
    "bg ca cs da de el es et fi fr hr hu id it lt lv nb nl nn no pl pt ro ru sk sl sr sv tr uk vi";

/// Decides whether an ambiguous number such as `1.250` is 1.25 or 1250.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DecimalSeparator {
    #[default]
    Point,
    Comma,
}

impl DecimalSeparator {
    /// The separator of the majority of unambiguous numbers in `texts`. The BCP 47 tag `language` breaks a tie.
    pub fn detect<'a>(texts: impl IntoIterator<Item = &'a str>, language: &str) -> Self {
        let numbers = texts.into_iter().flat_map(|text| NUMBER_PATTERN.captures_iter(text));
        let separators =
            numbers.filter(|number| number.name("date").is_none()).filter_map(|number| Self::infer(&number[0]));
        let comma_margin: i64 = separators.map(|separator| if separator == Self::Comma { 1 } else { -1 }).sum();
        let code = language.split('-').next().unwrap_or_default();
        let is_comma_language = DECIMAL_COMMA_LANGUAGES.split(' ').any(|other| other.eq_ignore_ascii_case(code))
            && !language.ends_with("CH");
        if comma_margin > 0 || comma_margin == 0 && is_comma_language { Self::Comma } else { Self::Point }
    }

    /// The separator that `number` implies, or `None` if it has no mark or is ambiguous.
    pub(super) fn infer(number: &str) -> Option<Self> {
        let offset = number.rfind(['.', ','])?;
        let (integer, mark, fraction) = (&number[..offset], &number[offset..=offset], &number[offset + 1..]);
        let (same, other) = if mark == "," { (Self::Comma, Self::Point) } else { (Self::Point, Self::Comma) };
        let may_be_group_mark = fraction.len() == 3 && integer.len() <= 3 && integer != "0";
        if integer.contains(mark) { Some(other) } else { (!may_be_group_mark).then_some(same) }
    }

    /// The decimal mark and the thousands mark.
    pub(super) fn get_marks(self) -> (char, char) {
        if self == Self::Comma { (',', '.') } else { ('.', ',') }
    }
}
