//! Counts, sums and ranks records that the rules or a text model extracted.

use pilothouse_text::goal::QuestionKind;
use pilothouse_text::quantity::{Dimension, Quantity};

use super::measure::describe_mismatch;
use super::record::Record;
use crate::finding::{Claim, Finding, Quote};

const MAX_DATE_BYTES: usize = 40;

pub struct AggregationRow<'a> {
    pub label: String,
    pub quote: &'a Quote,
    pub record: Option<&'a Record>,
    /// The source text of the value, and the parsed value.
    pub value: Option<(&'a str, &'a Quantity)>,
}

/// Aggregates `rows`, which must not be empty. For `Minimum` and `Maximum`, returns the rows at `ranks` and any that
/// tie with the last.
pub fn reduce(
    kind: QuestionKind,
    ranks: std::ops::Range<usize>,
    mut rows: Vec<AggregationRow>,
) -> Result<Finding, String> {
    let collect_quotes = |rows: &[AggregationRow]| Vec::from_iter(rows.iter().map(|row| row.quote.clone()));
    let collect_records = |rows: &[AggregationRow]| Vec::from_iter(rows.iter().filter_map(|row| row.record.cloned()));
    let count = Some(rows.len() as f64);
    match kind {
        QuestionKind::Count => {
            return Ok(Finding {
                number: count,
                records: collect_records(&rows),
                ..Finding::new(rows.len().to_string(), collect_quotes(&rows))
            });
        }
        QuestionKind::List | QuestionKind::Fact => {
            let claims = rows.iter().map(|row| Claim { text: row.label.clone(), quotes: vec![row.quote.clone()] });
            return Ok(Finding { claims: claims.collect(), number: count, records: collect_records(&rows) });
        }
        _ => {}
    }
    let record_count = rows.len();
    rows.retain(|row| row.value.is_some());
    let values = Vec::from_iter(rows.iter().filter_map(|row| row.value));
    let Some(&(text, reference)) = values.iter().find(|(_, quantity)| quantity.value != 0.0).or(values.first()) else {
        return Err("No record has the requested value.".into());
    };
    if let Some((other, _)) = values.iter().find(|(_, other)| other.value != 0.0 && other.unit != reference.unit) {
        return Err(describe_mismatch(text, other));
    }
    let omission_note = if rows.len() < record_count { " (leaving out records that show no value)" } else { "" };
    if matches!(kind, QuestionKind::Total | QuestionKind::Average) {
        let total: f64 = values.iter().map(|(_, quantity)| quantity.value).sum();
        let (formatted, number) =
            reference.format_value(text, if kind == QuestionKind::Average { total / rows.len() as f64 } else { total });
        // Append the plain number, because the page's separators are ambiguous in other locales.
        let plain_number = if values.len() > 1 && (formatted.contains(',') || number.abs() >= 1000.0) {
            format!(" ({number:.*})", if number.fract() == 0.0 { 0 } else { 2 })
        } else {
            String::new()
        };
        return Ok(Finding {
            number: Some(number),
            records: collect_records(&rows),
            ..Finding::new(format!("{formatted}{plain_number}{omission_note}"), collect_quotes(&rows))
        });
    }
    let get_sort_key = |row: &AggregationRow| {
        row.value
            .map_or(0.0, |(_, quantity)| if kind == QuestionKind::Maximum { -quantity.value } else { quantity.value })
    };
    rows.sort_by(|a, b| get_sort_key(a).total_cmp(&get_sort_key(b)));
    let ranked_rows = rows.get(ranks.start..ranks.end.min(rows.len())).filter(|ranked_rows| !ranked_rows.is_empty());
    let last = ranked_rows.and_then(<[_]>::last).ok_or_else(|| {
        format!("The list has {} records with a value, too few for rank {}.", rows.len(), ranks.start + 1)
    })?;
    let tie_count = rows.iter().skip(ranks.end).take_while(|row| get_sort_key(row) == get_sort_key(last)).count();
    let winners = &rows[ranks.start..ranks.end.min(rows.len()) + tie_count];
    let descriptions = winners.iter().filter_map(|row| {
        let (text, quantity) = row.value?;
        // The whole text of a date includes its time.
        let is_date = quantity.dimension() == Dimension::Date;
        Some(format!(
            "{} ({})",
            row.label,
            if is_date && text.len() <= MAX_DATE_BYTES { text } else { &text[quantity.span.clone()] }
        ))
    });
    let finding =
        Finding::new(format!("{}{omission_note}", Vec::from_iter(descriptions).join("; ")), collect_quotes(&rows));
    Ok(Finding {
        number: winners.first().and_then(|row| row.value).map(|(_, quantity)| quantity.written_value),
        records: collect_records(winners),
        ..finding
    })
}
