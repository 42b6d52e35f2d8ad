//! Finds the quantities in a text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{DecimalSeparator, Dimension, MINUS_SIGNS, Quantity, Unit};
use crate::date::DateOrder;
use crate::normalize::is_unspaced_script;
use crate::{LEXICON, WordClass, split_words};

const MAX_UNIT_LENGTH: usize = 14;
const MAX_CURRENCY_PREFIX_LENGTH: usize = 4;
/// The limit is far below `f64::MAX`, so that a caller's sums and products of quantities are finite too.
const MAX_MAGNITUDE: f64 = 1e100;

pub(super) static NUMBER_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let months = Vec::from_iter(WordClass::Month.entries().iter().map(|name| &name[..3])).join("|");
    // "Zero" and "one" are omitted, because they are seldom quantities: "which one".
    let cardinals = WordClass::Cardinal.entries()[2..].join("|");
    let pattern = r"(?xi-u)
        (?<date> \d{4}-\d\d-\d\d | \d{4}/\d\d?/\d\d?\b | \d\d?[./]\d\d?[./]\d{4} | \d\d?-(?:\d\d?|MONTHS)-\d{4}\b
            | \d\d?/\d\d?/\d\d\b | \d\d?(?:st|nd|rd|th|\.)?\x20[a-z]{3,9}\.?,?\x20\d{4}\b
            | \b(?:MONTHS)[a-z]*\.?\x20(?:\d\d?(?:st|nd|rd|th)?,?\x20)?\d{4}\b )
        | (?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?)|\b)(?:\x20?(?<meridiem>[ap])(?:m\b|\.m\.))?
        | (?<full_hour>\d\d?)\x20?(?<full_hour_meridiem>[ap])(?:m\b|\.m\.)
        | , \x20 (?<named_time>noon|midnight)\b
        | (?<spaced> \d{1,3}(?:(?u:[\x20\u{a0}\u{202f}'’])\d{3})+\b(?:[.,]\d+)? )
        | \d+(?:[.,]\d+)*
        | \b(?:CARDINALS)\b";
    Regex::new(&pattern.replace("MONTHS", &months).replace("CARDINALS", &cardinals))
        .expect("the number pattern is valid")
});

/// Maps a lowercase spelling to its unit and its size in the base unit.
static UNITS: LazyLock<HashMap<String, (Unit, f64)>> = LazyLock::new(|| {
    let entries = LEXICON.units.iter().flat_map(|(spellings, (dimension, scale, size))| {
        let unit = Unit { dimension: *dimension, scale };
        spellings.split(" | ").map(move |spelling| (spelling.to_lowercase(), (unit, *size)))
    });
    entries.collect()
});

/// The quantities in `text`, in order. `separator` applies to ambiguous numbers only. A number that is malformed
/// ("1.2.3"), part of an identifier ("XY101") or larger than 1e100 is omitted. The text "Free" is an amount of 0.
pub fn parse_quantities(text: &str, separator: DecimalSeparator) -> Vec<Quantity> {
    if text.len() < MAX_UNIT_LENGTH && WordClass::FreePrice.matches(&split_words(text)) {
        return vec![Quantity::new(0.0, Dimension::Money, 0..text.len())];
    }
    let mut quantities = parse_accounting_negative(text, separator)
        .map_or_else(|| scan_quantities(text, separator), |negative| vec![negative]);
    quantities.retain(|it| it.value.abs() <= MAX_MAGNITUDE && it.written_value.abs() <= MAX_MAGNITUDE);
    quantities
}

/// The byte ranges of the numbers in `text` that have a currency. It includes those whose value is malformed or too
/// large, because they still show that something has a price.
pub fn find_money_amounts(text: &str) -> Vec<Range<usize>> {
    let quantities = scan_quantities(text, DecimalSeparator::detect([text], ""));
    quantities.into_iter().filter(|it| it.dimension() == Dimension::Money).map(|amount| amount.span).collect()
}

/// Like `parse_quantities`, but the value of a malformed number is NaN, and a value may be infinite.
fn scan_quantities(text: &str, separator: DecimalSeparator) -> Vec<Quantity> {
    let mut quantities: Vec<Quantity> = Vec::new();
    let mut offset = 0;
    // A locale with a decimal comma writes the day before the month.
    let date_order = if separator == DecimalSeparator::Comma { DateOrder::DayFirst } else { DateOrder::MonthFirst };
    while let Some(captures) = NUMBER_PATTERN.captures_at(text, offset) {
        let mut span = captures.get_match().range();
        // A number after a currency is an amount, even if it starts what looks like a date: "$10 March 2025".
        let follows_currency = captures[0].starts_with(|c: char| c.is_ascii_digit())
            && match_currency_before(&text[offset..span.start]).is_some();
        let get_number = |group| captures.name(group).filter(|_| !follows_currency)?.as_str().parse::<f64>().ok();
        let date = captures
            .name("date")
            .filter(|_| !follows_currency)
            .and_then(|date| Quantity::parse_date(text, date.range(), date_order));
        let is_rejected_date_or_time = captures.name("date").is_some() && date.is_none()
            || follows_currency && captures.name("hour").or(captures.name("full_hour")).is_some();
        // "Model 3 250" is two numbers, except in a locale that groups digits with spaces.
        let is_two_numbers = captures.name("spaced").is_some()
            && captures[0].contains(' ')
            && separator == DecimalSeparator::Point
            && text[offset..span.start].trim_end().ends_with(char::is_alphabetic)
            && !follows_currency;
        if is_rejected_date_or_time || is_two_numbers {
            let digit_count = captures[0].find(|c: char| !c.is_ascii_digit()).unwrap_or(span.len());
            span.end = span.start + digit_count.max(1);
        }
        let quantity = match (date, get_number("hour").or(get_number("full_hour"))) {
            (Some(date), _) => Some(date),
            _ if let Some(name) = captures.name("named_time") => {
                let minutes = if name.as_str().eq_ignore_ascii_case("noon") { 720.0 } else { 0.0 };
                Some(Quantity::new(minutes, Dimension::TimeOfDay, name.range()))
            }
            (_, Some(hour)) => {
                let is_pm = captures
                    .name("meridiem")
                    .or(captures.name("full_hour_meridiem"))
                    .map(|letter| letter.as_str().eq_ignore_ascii_case("p"));
                let hour = is_pm.map_or(hour, |is_pm| hour % 12.0 + if is_pm { 12.0 } else { 0.0 });
                let minutes =
                    hour * 60.0 + get_number("minute").unwrap_or(0.0) + get_number("second").unwrap_or(0.0) / 60.0;
                // "59:10" beside "1:02:03" is minutes and seconds, so the two notations are not comparable.
                let scale = if captures.name("second").is_some() { "h:m:s" } else { "" };
                let unit = Unit { dimension: Dimension::TimeOfDay, scale };
                Some(Quantity { unit, ..Quantity::new(minutes, unit.dimension, span.clone()) })
            }
            _ => parse_number(text, span.clone(), separator).and_then(|it| attach_sign_and_unit(text, offset, it)),
        };
        offset = quantity.as_ref().map_or(span.end, |quantity| quantity.span.end);
        match (quantities.last_mut(), quantity) {
            // In "5m 30s", "m" is minutes.
            (Some(minutes), Some(seconds))
                if text[minutes.number_end..seconds.span.start].trim_end() == "m"
                    && seconds.dimension() == Dimension::Duration =>
            {
                minutes.written_value += seconds.value / 60.0;
                (minutes.value, minutes.unit) = (minutes.written_value * 60.0, seconds.unit);
                minutes.span.end = seconds.span.end;
            }
            (Some(duration), Some(part)) if continues_duration(text, duration, &part) => {
                let seconds =
                    if part.dimension() == Dimension::Duration { part.value } else { part.written_value * 60.0 };
                duration.written_value = match duration.value {
                    0.0 => part.written_value,
                    value => duration.written_value * (value + seconds) / value,
                };
                duration.value += seconds;
                duration.span.end = part.span.end;
            }
            (_, quantity) => quantities.extend(quantity),
        }
    }
    quantities
}

/// Whether `part` is the next component of `duration`, as "30m" is in "2h 30m" and in "0h 30m".
fn continues_duration(text: &str, duration: &Quantity, part: &Quantity) -> bool {
    let is_smaller = part.dimension() == Dimension::Duration && (part.value < duration.value || duration.value == 0.0)
        || text[part.span.clone()].ends_with('m');
    duration.dimension() == Dimension::Duration
        && duration.value >= 0.0
        && is_smaller
        && text[duration.span.end..part.span.start].trim().is_empty()
}

/// The scalar at `span`. Its value is NaN if its last group of thousands does not have three digits.
fn parse_number(text: &str, span: Range<usize>, default_separator: DecimalSeparator) -> Option<Quantity> {
    let number = &text[span.clone()];
    let separator = DecimalSeparator::infer(number).unwrap_or(default_separator);
    let (integer, fraction) = number.rsplit_once(separator.get_marks().0).unwrap_or((number, ""));
    let value = if integer.rsplit_once(|c: char| !c.is_alphanumeric()).is_some_and(|(_, group)| group.len() != 3) {
        f64::NAN
    } else {
        let parse_cardinal = || WordClass::Cardinal.index_of(&number.to_lowercase()).map(|value| value as f64);
        let digits = integer.replace(|c: char| !c.is_ascii_digit(), "");
        format!("{digits}.{fraction}").parse().ok().or_else(parse_cardinal)?
    };
    Some(Quantity { fraction_digit_count: fraction.len(), separator, ..Quantity::new(value, Dimension::Scalar, span) })
}

/// Extends `quantity` by its sign, multipliers and unit, which start at or after `min_offset`. Returns `None` if the
/// number is part of an identifier.
fn attach_sign_and_unit(text: &str, min_offset: usize, mut quantity: Quantity) -> Option<Quantity> {
    let mut is_negative = false;
    // After a letter or a digit, a dash is a hyphen.
    let mut strip_sign = |end: usize| {
        // A detached dash is a sign only at the start of the text: in "Tea - $5" it is a separator.
        let detached = text[..end].trim_end().strip_suffix(MINUS_SIGNS).filter(|rest| rest.is_empty());
        let rest =
            text[..end].strip_suffix(MINUS_SIGNS).filter(|rest| !rest.ends_with(char::is_alphanumeric)).or(detached);
        let sign_offset = rest.map(str::len).filter(|offset| *offset >= min_offset);
        is_negative |= sign_offset.is_some();
        &text[min_offset..sign_offset.unwrap_or(end)]
    };
    let mut before = strip_sign(quantity.span.start);
    let follows_letter = before.ends_with(char::is_alphabetic);
    let currency = match_currency_before(before);
    if let Some((offset, unit)) = currency {
        (before, quantity.unit) = (strip_sign(min_offset + offset), unit);
    }
    quantity.span.start = min_offset + before.len();
    while let Some((length, (unit, size))) =
        match_multiplier_letter(text, &quantity).or_else(|| match_unit_after(&text[quantity.span.end..]))
    {
        let is_multiplier = unit.dimension == Dimension::Scalar;
        if !is_multiplier && !quantity.is_scalar() {
            break;
        }
        quantity.span.end += length;
        quantity.value *= size;
        if !is_multiplier {
            quantity.unit = unit;
            break;
        }
        (quantity.written_value, quantity.number_end) = (quantity.value, quantity.span.end);
        quantity.fraction_digit_count = 0;
    }
    let is_money = quantity.dimension() == Dimension::Money;
    // A price can follow a letter directly ("月額980円"), but in "XY101 $ 5" the currency belongs to the next number.
    let precedes_number = text[quantity.span.end..].trim_start().starts_with(|c: char| c.is_ascii_digit());
    let is_joined_price = is_money && (!precedes_number || before.ends_with(is_unspaced_script));
    if follows_letter && currency.is_none() && !is_joined_price {
        return None;
    }
    if is_negative {
        (quantity.value, quantity.written_value) = (-quantity.value, -quantity.written_value);
    }
    Some(quantity)
}

/// The length and size of the multiplier in "1.2M", "$5m" or "3.4B". These letters are also metres and bytes, so without
/// a currency only "M" counts, and "B" after a number that is not a plausible count of bytes.
fn match_multiplier_letter(text: &str, quantity: &Quantity) -> Option<(usize, (Unit, f64))> {
    let rest = text[quantity.span.end..].trim_prefix([' ', '\u{a0}']);
    let is_attached = rest.len() == text.len() - quantity.span.end;
    let mut characters = rest.chars();
    let is_money = quantity.dimension() == Dimension::Money;
    let size = match characters.next()? {
        'M' => 1e6,
        'm' if is_money => 1e6,
        'B' if is_money || is_attached && (quantity.fraction_digit_count > 0 || quantity.value < 10.0) => 1e9,
        'T' if is_money => 1e12,
        _ => return None,
    };
    let is_word_end = characters.next().is_none_or(|next| !next.is_alphanumeric());
    is_word_end.then_some((text.len() - rest.len() + 1 - quantity.span.end, (Unit::default(), size)))
}

/// Parses accounting notation for a negative number, which must be all of `text`: "($5)", "$(5)", "(5) €" or "5-".
fn parse_accounting_negative(text: &str, separator: DecimalSeparator) -> Option<Quantity> {
    let is_parenthesized = text.find('(').zip(text.rfind(')')).is_some_and(|(open, close)| {
        open < close && text[open..close].contains(|character: char| character.is_ascii_digit())
    });
    // Spaces replace the marks, so that the offsets stay valid for `text`.
    let unsigned = match text.strip_suffix(MINUS_SIGNS).filter(|rest| !rest.ends_with([',', '.', ' '])) {
        Some(rest) => rest.to_owned(),
        None if is_parenthesized => text.replace(['(', ')'], " "),
        None => return None,
    };
    let [quantity] = &scan_quantities(&unsigned, separator)[..] else { return None };
    let is_amount = matches!(quantity.dimension(), Dimension::Money | Dimension::Scalar | Dimension::Percentage);
    (is_amount && quantity.value >= 0.0 && !quantity.is_year() && unsigned.trim() == &unsigned[quantity.span.clone()])
        .then(|| Quantity {
            value: -quantity.value,
            written_value: -quantity.written_value,
            span: 0..text.len(),
            ..quantity.clone()
        })
}

/// Whether all of `text` is a currency, a unit or a multiplier.
pub fn is_unit(text: &str) -> bool {
    find_unit(text).is_some()
}

/// Looks up `spelling` in any case, except that the English word "try" is not the currency TRY.
fn find_unit(spelling: &str) -> Option<(Unit, f64)> {
    UNITS.get(&spelling.to_lowercase()).copied().filter(|_| spelling != "try")
}

/// The start offset and the unit of the currency that `text` ends with.
fn match_currency_before(text: &str) -> Option<(usize, Unit)> {
    let text = text.trim_end();
    let starts = Vec::from_iter(text.char_indices().rev().take(MAX_CURRENCY_PREFIX_LENGTH).map(|(start, _)| start));
    starts.into_iter().rev().find_map(|start| {
        let (unit, _) = find_unit(&text[start..])?;
        let is_inside_word = text[..start].ends_with(|c: char| c.is_alphabetic() && !is_unspaced_script(c))
            && text[start..].starts_with(char::is_alphabetic);
        (unit.dimension == Dimension::Money && !is_inside_word).then_some((start, unit))
    })
}

/// The end offset, the unit and the size of the unit or multiplier that `text` starts with.
fn match_unit_after(text: &str) -> Option<(usize, (Unit, f64))> {
    let rest = text.strip_prefix(",-").or(text.strip_prefix(".-")).unwrap_or(text);
    let rest = rest.strip_prefix('-').unwrap_or(rest.trim_start());
    let ends = Vec::from_iter(rest.char_indices().take(MAX_UNIT_LENGTH).map(|(offset, c)| offset + c.len_utf8()));
    ends.into_iter().rev().find_map(|end| {
        let (unit, size) = find_unit(&rest[..end])?;
        let precedes_number =
            unit.dimension != Dimension::Duration && rest[end..].starts_with(|c: char| c.is_ascii_digit());
        let is_inside_word = rest[..end].ends_with(|c: char| c.is_ascii_alphabetic())
            && rest[end..].starts_with(|c: char| c.is_alphabetic() && !is_unspaced_script(c));
        (!precedes_number && !is_inside_word).then_some((text.len() - rest.len() + end, (unit, size)))
    })
}
