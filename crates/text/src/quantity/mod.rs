//! Numbers with units: amounts of money, measurements, dates and times, in the formats of any locale.

mod calendar;
mod parser;
mod separator;

use std::ops::Range;

use calendar::DateReadings;
pub use parser::{find_money_amounts, is_unit, parse_quantities};
pub use separator::DecimalSeparator;
use serde::Deserialize;

const MINUS_SIGNS: [char; 5] = ['-', '−', '–', '‒', '‑'];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    /// A number without a unit.
    #[default]
    Scalar,
    Money,
    Percentage,
    Rating,
    Temperature,
    Mass,
    Length,
    Volume,
    Power,
    Data,
    /// In seconds.
    Duration,
    /// In years, with the day of the year as the fraction.
    Date,
    /// In minutes since midnight.
    TimeOfDay,
}

/// Two quantities with equal units have comparable values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unit {
    pub dimension: Dimension,
    /// A currency ("USD"), a temperature scale ("Celsius") or another notation that is never converted. Otherwise empty.
    pub scale: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    /// The value in the base unit of its dimension. It is always finite.
    pub value: f64,
    /// The value in the unit that the text uses: 2 for "2 kg", and 2000 for "2k". It is always finite.
    pub written_value: f64,
    pub unit: Unit,
    /// The byte range in the source text, including the sign and the unit.
    pub span: Range<usize>,
    digit_span: Range<usize>,
    /// The end of the digits, or of a multiplier after them.
    number_end: usize,
    dates: Option<DateReadings>,
    fraction_digit_count: usize,
    separator: DecimalSeparator,
}

impl Quantity {
    pub(crate) fn new(value: f64, dimension: Dimension, span: Range<usize>) -> Self {
        Self {
            value,
            written_value: value,
            unit: Unit { dimension, scale: "" },
            digit_span: span.clone(),
            number_end: span.end,
            dates: None,
            span,
            fraction_digit_count: 0,
            separator: DecimalSeparator::Point,
        }
    }

    pub fn dimension(&self) -> Dimension {
        self.unit.dimension
    }

    pub fn is_scalar(&self) -> bool {
        self.dimension() == Dimension::Scalar
    }

    /// Whether it is a four-digit scalar from 1000 to 2199.
    pub fn is_year(&self) -> bool {
        self.is_scalar()
            && self.span.len() == 4
            && self.fraction_digit_count == 0
            && (1000.0..2200.0).contains(&self.value)
    }

    /// Gives a scalar the unit of `other`, as the first number of "between 1 and 2 kg" needs.
    pub(crate) fn inherit_unit(&mut self, other: &Self) {
        if self.is_scalar() && other.written_value != 0.0 {
            (self.unit, self.value) = (other.unit, self.value * other.value / other.written_value);
        }
    }

    /// Formats `value`, which is in the base unit, as this quantity is formatted in its source `text`. Also returns
    /// the formatted number, which is in the unit of `text`.
    pub fn format_value(&self, text: &str, value: f64) -> (String, f64) {
        let converted = if self.value == 0.0 { value } else { value * self.written_value / self.value };
        let round_to = |precision: usize| format!("{:.precision$}", converted.abs());
        let is_exact = |precision: &usize| {
            round_to(*precision).parse().is_ok_and(|rounded: f64| (rounded - converted.abs()).abs() < 1e-6)
        };
        let needs_cents = self.dimension() == Dimension::Money && !is_exact(&0);
        let min_precision = self.fraction_digit_count.clamp(if needs_cents { 2 } else { 0 }, f64::DIGITS as usize);
        let digits = round_to((min_precision..=3).find(is_exact).unwrap_or(min_precision.max(2)));
        let (integer, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let (decimal_mark, default_group_mark) = self.separator.get_marks();
        let group_mark = text[self.digit_span.clone()].chars().find(|c| !c.is_ascii_digit() && *c != decimal_mark);
        let groups = integer.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        let mut number = Vec::from_iter(groups).join(&group_mark.unwrap_or(default_group_mark).to_string());
        if !fraction.is_empty() {
            number = format!("{number}{decimal_mark}{fraction}");
        }
        let sign = if converted < 0.0 { "-" } else { "" };
        let prefix = text[self.span.start..self.digit_span.start].replace(MINUS_SIGNS, "").replace('(', "");
        let suffix = text[self.number_end..self.span.end].replace(')', "");
        let suffix = suffix.trim_end_matches(MINUS_SIGNS).split(|c: char| c.is_ascii_digit()).next();
        (
            format!("{sign}{}{number}{}", prefix.trim_start(), suffix.unwrap_or_default().trim_end_matches([' ', '/'])),
            digits.parse().map_or(converted, |rounded: f64| rounded.copysign(converted)),
        )
    }
}
