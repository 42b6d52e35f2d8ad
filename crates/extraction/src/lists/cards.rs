//! Parses cards, list items and runs of plain lines into records.

use pilothouse_core::{Block, BlockKind, PageContent};
use pilothouse_text::quantity::{DecimalSeparator, Dimension, Quantity, parse_quantities};

use super::record::{Cell, Record};
use crate::attribution::find_attribution;
use crate::finding::Quote;

const SEPARATORS: [&str; 8] = [" – ", " — ", " - ", " | ", " · ", " • ", " (", "; "];
/// A longer line is prose and is not split into cells.
const MAX_LINE_BYTES: usize = 120;

pub fn parse_card(block: &Block, section: &str, url: &str, decimal_separator: DecimalSeparator) -> Option<Record> {
    let lines = match &block.cells[..] {
        [] => vec![block.text.as_str()],
        cells => cells.iter().map(String::as_str).collect(),
    };
    let mut record = Record::new(split_cells(&lines, decimal_separator), section, Quote::from_block(url, block))?;
    // "Opened 2 days ago by noor" becomes the cell "noor" under the heading "opened by". Its parts may be separate lines.
    let mut texts = lines.iter().copied().chain([block.text.as_str()]);
    let person_cell = texts.find_map(|text| {
        let (verb, name_span) = find_attribution(text)?;
        Some(Cell::new(&format!("{} by", verb.normalized), &text[name_span], decimal_separator))
    });
    record.cells.extend(person_cell.filter(|_| !block.text.ends_with('.')));
    Some(record)
}

/// Splits a card's lines, or the one line of a list item, into cells.
fn split_cells(lines: &[&str], decimal_separator: DecimalSeparator) -> Vec<Cell> {
    let mut parts = lines.to_vec();
    let comma = (lines.len() == 1 && !SEPARATORS.iter().any(|separator| lines[0].contains(separator))).then_some(", ");
    for separator in SEPARATORS.into_iter().chain(comma) {
        let should_split = |part: &'_ str| part.len() <= MAX_LINE_BYTES && (lines.len() == 1 || part != lines[0]);
        parts = parts
            .into_iter()
            .flat_map(|part| part.splitn(if should_split(part) { usize::MAX } else { 1 }, separator))
            .collect();
    }
    let mut cells: Vec<Cell> = Vec::new();
    let mut heading = "";
    for part in parts {
        let part = if part.contains('(') { part } else { part.trim_end_matches(')') };
        let price = parse_quantities(part, decimal_separator)
            .into_iter()
            .find(|quantity| quantity.dimension() == Dimension::Money);
        let pieces = match (part.split_once(": "), price) {
            (Some((label, value)), _) if !cells.is_empty() => vec![(label, value)],
            (Some((label, value)), _) if lines.len() == 1 => vec![("", label), ("", value)],
            (None, _) if !cells.is_empty() && (part.starts_with("by ") || part.starts_with("By ")) => {
                vec![("author", &part[3..])]
            }
            (None, _) if !cells.is_empty() && part.ends_with(':') => {
                heading = part;
                continue;
            }
            (_, Some(Quantity { span, .. })) if cells.is_empty() => {
                vec![("", &part[..span.start]), ("", &part[span.clone()]), ("", &part[span.end..])]
            }
            _ => vec![(std::mem::take(&mut heading), part)],
        };
        let trimmed =
            pieces.into_iter().map(|(heading, text)| (heading, text.trim_matches([' ', ',', ':', '–', '—', '·', '|'])));
        cells.extend(
            trimmed
                .filter(|(_, text)| !matches!(*text, "" | "-"))
                .map(|(heading, text)| Cell::new(heading, text, decimal_separator)),
        );
    }
    cells
}

/// Records in plain paragraphs: a line with a name and an amount, or a name with its amount in the lines below.
pub fn infer_records(content: &PageContent, decimal_separator: DecimalSeparator) -> Vec<Record> {
    let is_line = |block: &Block| {
        block.group.is_none()
            && !block.is_navigation
            && block.text.len() <= MAX_LINE_BYTES
            && !block.text.ends_with('.')
    };
    let has_unit = |cell: &Cell| {
        cell.quantities
            .iter()
            .any(|quantity| !matches!(quantity.dimension(), Dimension::Scalar | Dimension::Date | Dimension::TimeOfDay))
    };
    let build_record = |blocks: &[Block]| {
        let lines = Vec::from_iter(blocks.iter().map(|block| block.text.as_str()));
        let quote = Quote::from_parts(&content.url, &lines.join(" "), &lines);
        Record::new(split_cells(&lines, decimal_separator), "", quote)
    };
    let is_amount_only = |block: &Block| {
        let cell = Cell::new("", block.text.trim_prefix("Price: "), decimal_separator);
        cell.is_numeric_value() && has_unit(&cell)
    };
    let mut records = Vec::new();
    for run in content
        .blocks
        .chunk_by(|a, b| is_line(a) && is_line(b) && b.kind != BlockKind::Heading)
        .filter(|run| is_line(&run[0]))
    {
        let amount_indexes = Vec::from_iter((1..run.len()).filter(|index| is_amount_only(&run[*index])));
        match amount_indexes[..] {
            [] => records.extend(
                run.chunks(1)
                    .filter_map(build_record)
                    .filter(|line| line.cells.len() > 1 && line.cells.iter().any(has_unit)),
            ),
            [1] => records.extend(build_record(run)),
            _ => {
                let ends = amount_indexes.iter().skip(1).map(|next| next - 1).chain([run.len()]);
                records.extend(
                    amount_indexes
                        .iter()
                        .zip(ends)
                        .filter_map(|(index, end)| build_record(&run[index - 1..end.max(index + 1)])),
                );
            }
        }
    }
    records
}
