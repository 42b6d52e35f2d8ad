//! Parses a table's rows into records, and separates the summary rows from them.

use pilothouse_core::{Block, BlockKind};
use pilothouse_text::quantity::{DecimalSeparator, Dimension, is_unit};
use pilothouse_text::{Token, WordClass, split_words};

use super::record::{Cell, Record};
use crate::finding::Quote;

/// The number of rows whose cells decide what a column holds.
const SAMPLE_ROW_COUNT: usize = 50;

pub struct TableParser<'a> {
    pub url: &'a str,
    pub section: &'a str,
    pub decimal_separator: DecimalSeparator,
}

#[derive(Default)]
pub struct Table {
    pub header: Vec<String>,
    pub records: Vec<Record>,
    /// The footer rows, totals and subtotals.
    pub summaries: Vec<Record>,
}

impl TableParser<'_> {
    /// `previous_header` is that of a preceding table without rows. A grid with a fixed header is two such tables.
    pub fn parse(&self, blocks: &[&Block], previous_header: &[String]) -> Table {
        let (header, body) = self.split_header(blocks, previous_header);
        let is_row = |block: &&&Block| block.kind == BlockKind::Row;
        let unit_columns = find_unit_columns(&header, &Vec::from_iter(body.iter().filter(is_row).copied()));
        // A spanning row that follows a record, in a table that starts with a record, is a detail of that record.
        let has_groups = body.first().is_some_and(|block| is_group_title(block));
        let (mut rows, mut group_title) = (Vec::new(), None);
        for block in body {
            if is_group_title(block) {
                group_title = block.cells.first().filter(|_| has_groups);
            } else if block.kind != BlockKind::HeaderRow && block.cells != header {
                let mut cells = self.parse_cells(block, &header, &unit_columns);
                cells.extend(group_title.map(|title| self.parse_group_title(title)));
                let record = Record::new(cells, self.section, Quote::from_block(self.url, block));
                rows.extend(record.map(|record| (*block, record)));
            }
        }
        let summary_flags = flag_summaries(&rows);
        let mut table = Table { header, ..Table::default() };
        for ((_, record), is_summary) in rows.into_iter().zip(summary_flags) {
            if is_summary { &mut table.summaries } else { &mut table.records }.push(record);
        }
        unify_label_column(&mut table.records);
        table
    }

    /// Merges the header rows, so that "Revenue" under "2026" is "2026 Revenue". Returns the other rows too.
    fn split_header<'b>(&self, blocks: &'b [&'b Block], previous_header: &[String]) -> (Vec<String>, &'b [&'b Block]) {
        let is_title = |index: usize| {
            blocks[index].kind == BlockKind::SpanningRow
                && blocks.get(index + 1).is_some_and(|next| next.kind == BlockKind::HeaderRow)
        };
        let is_header = |index: &usize| blocks[*index].kind == BlockKind::HeaderRow || is_title(*index);
        let (header_rows, body) = blocks.split_at((0..blocks.len()).take_while(is_header).count());
        let mut header: Vec<String> = Vec::new();
        for row in header_rows.iter().filter(|row| row.kind == BlockKind::HeaderRow) {
            header.resize(header.len().max(row.cells.len()), String::new());
            for (name, text) in header.iter_mut().zip(&row.cells).filter(|(name, text)| !name.ends_with(*text)) {
                *name = format!("{name} {text}").trim().to_owned();
            }
        }
        match body {
            _ if !header.is_empty() => (header, body),
            [first, ..] if first.cells.len() == previous_header.len() => (previous_header.to_vec(), body),
            [first, rest @ ..] if self.is_unmarked_header(first, rest) => (first.cells.clone(), rest),
            _ => (header, body),
        }
    }

    /// Whether `first` is a header written with `td`: it has no number, and is bold or is above a numeric column.
    fn is_unmarked_header(&self, first: &Block, rest: &[&Block]) -> bool {
        let is_numeric = |text: &String| Cell::new("", text, self.decimal_separator).is_numeric_value();
        let is_numeric_column =
            |column: usize| rest.iter().take(SAMPLE_ROW_COUNT).all(|row| row.cells.get(column).is_some_and(is_numeric));
        let names_label = |text: &String| WordClass::LabelHeading.matches(&split_words(text));
        let is_property_table = first.cells.len() == 2 && !names_label(&first.cells[0]) && rest.len() < 3;
        first.kind == BlockKind::Row
            && rest.len() > 1
            && !first.cells.iter().any(is_numeric)
            && (first.is_emphasized && !rest[0].is_emphasized
                || first.cells.len() > 2 && first.cells.iter().any(names_label)
                || !is_property_table && (0..first.cells.len()).any(is_numeric_column))
    }

    /// A bare number gets the unit that its header or its row's unit column states.
    fn parse_cells(&self, row: &Block, header: &[String], unit_columns: &[Option<usize>]) -> Vec<Cell> {
        let parse_cell = |(column, text): (usize, &String)| {
            let heading = header.get(column).map_or("", String::as_str);
            let row_unit = unit_columns.get(column).copied().flatten().and_then(|index| row.cells.get(index));
            let unit = row_unit.cloned().or_else(|| find_header_unit(heading));
            let mut cell = Cell::new(heading, text, self.decimal_separator);
            if let (Some(unit), [number]) = (unit, &cell.quantities[..])
                && number.span.len() == text.len()
                && (number.is_scalar() || row_unit.is_some() && number.dimension() == Dimension::Money)
            {
                cell = Cell::new(heading, format!("{text} {unit}").trim_end(), self.decimal_separator);
            }
            let is_repeated = row.repeated_cells.iter().any(|index| *index as usize == column);
            Cell { is_in_column: !header.is_empty(), is_repeated, ..cell }
        };
        row.cells.iter().enumerate().map(parse_cell).collect()
    }

    /// Converts "Team: Sales (3)" to a cell "Sales" under the heading "Team".
    fn parse_group_title(&self, title: &str) -> Cell {
        let title = title.split_once(" (").map_or(title, |(name, _)| name);
        let (heading, text) = title.split_once(": ").unwrap_or(("", title));
        Cell { quantities: Vec::new(), ..Cell::new(heading, text, self.decimal_separator) }
    }
}

fn is_group_title(block: &Block) -> bool {
    let has_only_first_cell = block.cells.len() > 1 && block.cells[1..].iter().all(String::is_empty);
    block.kind == BlockKind::SpanningRow
        || has_only_first_cell && (block.is_emphasized || block.kind == BlockKind::HeaderRow)
}

/// The unit in a header such as "Weight (kg)", "Price in €" or "Revenue ($ millions)".
fn find_header_unit(heading: &str) -> Option<String> {
    let (_, suffix) = heading.rsplit_once(['(', '[']).or(heading.rsplit_once(" in "))?;
    let suffix = suffix.replace("000s", " thousand").replace("000", " thousand").replace("$M", "$ million");
    let parts = suffix.split([' ', ')', ']', ',', '\'']).filter(|part| !["", "in", "of"].contains(part));
    let mut parts = Vec::from_iter(parts.map(|part| if part == "M" { "million" } else { part }));
    // A multiplier precedes the currency: "5 million $".
    parts.sort_by_key(|part| !part.starts_with(char::is_lowercase));
    parts.iter().all(|part| is_unit(part)).then(|| parts.join(" "))
}

/// For each column, the index of the column that has its unit. A currency applies to every column that names an amount.
fn find_unit_columns(header: &[String], rows: &[&Block]) -> Vec<Option<usize>> {
    let headings = Vec::from_iter(header.iter().map(|heading| split_words(heading)));
    let get_texts = |column: usize| rows.iter().take(SAMPLE_ROW_COUNT).filter_map(move |row| row.cells.get(column));
    let is_unit_column = |column: &usize| {
        let has_only_words = get_texts(*column).all(|text| !text.contains(char::is_numeric));
        let has_only_units = get_texts(*column).all(|text| text.len() > 1 && is_unit(text));
        has_only_words && (WordClass::UnitHeading.matches(&headings[*column]) || has_only_units)
    };
    let unit_columns = Vec::from_iter((0..header.len()).filter(is_unit_column));
    let is_currency = |column: usize| {
        let parse_unit = |text| Cell::new("", &format!("1 {text}"), DecimalSeparator::Point).quantities.pop();
        WordClass::CurrencyHeading.matches(&headings[column])
            || get_texts(column).filter_map(parse_unit).any(|quantity| quantity.dimension() == Dimension::Money)
    };
    let is_amount = |column: usize| WordClass::AmountHeading.occurs_in(&headings[column]);
    let has_amount = (0..header.len()).any(is_amount);
    let is_numeric = |column: usize| get_texts(column).any(|text| text.ends_with(char::is_numeric));
    let applies_to = |unit_column: usize, column: usize| match is_currency(unit_column) && has_amount {
        true => is_amount(column),
        false if unit_column > 1 && is_numeric(unit_column - 1) => column + 1 == unit_column,
        false => column == unit_column + 1,
    };
    (0..header.len()).map(|column| unit_columns.iter().copied().find(|unit| applies_to(*unit, column))).collect()
}

/// Whether `label` is "Total", "Total due" or "Travel subtotal", but not "Total Recall".
pub fn is_summary_label(label: &[Token]) -> bool {
    let has_no_name_after = |length: usize| {
        let is_ordinary = |word: &Token| !word.is_capitalized() || WordClass::SummaryQualifier.matches_word(word);
        label[length..].iter().all(is_ordinary)
    };
    WordClass::SummaryHeading.match_prefix(label).is_some_and(has_no_name_after)
        || label.iter().any(|word| word.stem == "subtot")
        || matches!(label, [_, last] | [_, _, last] if last.stem == "total")
}

/// Whether each row is a summary: by its markup, by its label, or because it stands out and has the sum of other rows.
fn flag_summaries(rows: &[(&Block, Record)]) -> Vec<bool> {
    let get_number = |record: &Record, column: usize| {
        let cell = record.cells.get(column).filter(|cell| cell.is_numeric_value())?;
        Some(cell.quantities.first()?.value)
    };
    let mut flags: Vec<bool> = Vec::new();
    for (index, (block, record)) in rows.iter().enumerate() {
        let own_cells = Vec::from_iter(record.cells.iter().filter(|cell| !cell.is_blank() && !cell.is_repeated));
        let text_cells = Vec::from_iter(own_cells.iter().filter(|cell| !cell.is_numeric_value()));
        // After an ID cell, "Average joe" is a customer's name.
        let label = own_cells.first().map_or(&[][..], |cell| &cell.words);
        let stands_out = block.is_emphasized && rows.iter().any(|(other, _)| !other.is_emphasized)
            || own_cells.iter().any(|cell| WordClass::SummaryHint.occurs_in(&cell.words))
            || text_cells.is_empty() && record.cells[0].is_blank();
        let is_sum_of = |others: &[usize]| {
            let is_sum_in = |column| {
                let sum: f64 = others.iter().filter_map(|other| get_number(&rows[*other].1, column)).sum();
                get_number(record, column).is_some_and(|number| number != 0.0 && (number - sum).abs() < 0.0051)
            };
            others.len() > 1 && (0..record.cells.len()).any(is_sum_in)
        };
        let is_sum = || {
            let since_summary = Vec::from_iter((0..index).rev().take_while(|other| !flags[*other]));
            let preceding = Vec::from_iter((0..index).filter(|other| !flags[*other]));
            let is_plain = |other: &usize| !rows[*other].0.is_emphasized && rows[*other].0.kind == BlockKind::Row;
            let following = Vec::from_iter((index + 1..rows.len()).take_while(is_plain));
            [since_summary, preceding, following].iter().any(|others| is_sum_of(others))
        };
        let is_indented = record.cells.iter().take(2).all(Cell::is_blank);
        let is_adjustment =
            (flags.last() == Some(&true) || is_indented) && WordClass::SecondaryPrice.match_prefix(label).is_some();
        let is_summary = block.kind == BlockKind::FooterRow
            || is_summary_label(label)
            || text_cells.iter().any(|cell| WordClass::TotalLabel.matches(&cell.words))
            || is_adjustment
            || stands_out && is_sum();
        flags.push(is_summary);
    }
    flags
}

/// Uses the same column as every record's label, so that text in a numeric column is not taken for one.
fn unify_label_column(records: &mut [Record]) {
    let sample = &records[..records.len().min(SAMPLE_ROW_COUNT)];
    let get_use_count = |index: &usize| sample.iter().filter(|record| record.label_index == *index).count();
    let Some(index) = sample.iter().rev().map(|record| record.label_index).max_by_key(get_use_count) else { return };
    records.iter_mut().filter(|record| index < record.cells.len()).for_each(|record| record.label_index = index);
}
