//! Reads the value that a superlative or a limit compares from a control's row.

use pilothouse_text::date::find_dates;
use pilothouse_text::lexicon::Metric;
use pilothouse_text::quantity::{DecimalSeparator, Dimension, Quantity, parse_quantities};

use crate::context::RuleContext;
use crate::page::IndexedControl;

/// The metric that the unit in `text` implies, such as `Price` for "$100".
pub fn infer_metric(text: &str) -> Option<Metric> {
    let mut metrics = [Metric::Price, Metric::Duration, Metric::Rating].into_iter();
    metrics.find(|metric| find_value(text, DecimalSeparator::Point, *metric).is_some())
}

/// The value of `metric` in the name or row of `control`. A duration is in minutes, and a date in hours from today.
pub fn read_metric(ctx: &RuleContext, control: &IndexedControl, metric: Metric) -> Option<f64> {
    let text = format!("{} {}", control.name, control.row_text);
    if metric == Metric::Date {
        return find_dates(&text, ctx.today).first().map(|date| date.duration_since(ctx.today).as_hours() as f64);
    }
    find_value(&text, ctx.page.get_decimal_separator(), metric)
}

/// The numbers that `text` writes in digits, without conversion of their units.
pub fn find_numbers(text: &str) -> Vec<f64> {
    let (text, quantities) = parse_row(text, DecimalSeparator::Point);
    let has_digits = |quantity: &&Quantity| text[quantity.span.clone()].contains(|c: char| c.is_ascii_digit());
    quantities.iter().filter(has_digits).map(|quantity| quantity.written_value).collect()
}

/// The quantities of `row`, and the text that their spans index. A row joins its cells with spaces, so with a decimal
/// point, a space after a digit is replaced to keep "$120 250 sold" from being read as 120250.
fn parse_row(row: &str, separator: DecimalSeparator) -> (String, Vec<Quantity>) {
    let mut text = String::with_capacity(row.len());
    for character in row.chars() {
        let ends_number = character == ' ' && text.ends_with(|c: char| c.is_ascii_digit());
        text.push(if ends_number && separator == DecimalSeparator::Point { '\t' } else { character });
    }
    let quantities = parse_quantities(&text, separator);
    (text, quantities)
}

fn find_value(row: &str, separator: DecimalSeparator, metric: Metric) -> Option<f64> {
    let (text, quantities) = parse_row(row, separator);
    let price = quantities.iter().find(|it| it.dimension() == Dimension::Money).map(|it| it.value);
    match metric {
        Metric::Price => price,
        Metric::Duration => quantities.iter().find(|it| is_in_minutes_or_hours(it)).map(|it| it.value / 60.0),
        Metric::Rating => quantities.iter().find(|it| is_rating(&text, it)).map(|it| it.written_value),
        Metric::Number | Metric::Date => price.or_else(|| find_numbers(row).first().copied()),
    }
}

fn is_in_minutes_or_hours(quantity: &Quantity) -> bool {
    let seconds_per_unit = (quantity.value / quantity.written_value).round();
    quantity.dimension() == Dimension::Duration && (quantity.value == 0.0 || [60.0, 3600.0].contains(&seconds_per_unit))
}

/// Also accepts a scalar that its context marks as a rating: "8/10", "Rated 4.5".
fn is_rating(text: &str, quantity: &Quantity) -> bool {
    let (before, after) = (text[..quantity.span.start].to_lowercase(), text[quantity.span.end..].trim_start());
    quantity.dimension() == Dimension::Rating
        || ["rating", "rated", "★"].iter().any(|prefix| before.trim_end_matches([' ', ':']).ends_with(prefix))
        || ["/10", "/ 10", "out of"].iter().any(|suffix| after.starts_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_metric_from_a_row() {
        for (row, metric, expected) in [
            ("Kettle CHF 1'019.90", Metric::Price, Some(1019.9)),
            ("Kettle $120 250 sold", Metric::Price, Some(120.0)),
            ("Kettle 250 sold", Metric::Price, None),
            ("Kettle 250 sold", Metric::Number, Some(250.0)),
            ("2 stops 2h 30m", Metric::Duration, Some(150.0)),
            ("Duration: 0h 47m $80", Metric::Duration, Some(47.0)),
            ("0 hours 5 min", Metric::Duration, Some(5.0)),
            ("Duration: 0h 0m", Metric::Duration, Some(0.0)),
            ("$80 4.5 stars", Metric::Rating, Some(4.5)),
            ("Room 12 8.5/10", Metric::Rating, Some(8.5)),
            ("Room 12 Rating: 4", Metric::Rating, Some(4.0)),
        ] {
            assert_eq!(find_value(row, DecimalSeparator::Point, metric), expected, "{metric:?} in {row:?}");
        }
    }
}
