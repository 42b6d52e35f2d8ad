//! Groups a page's blocks into lists of records.

use std::ops::Range;
use std::sync::LazyLock;

use indexmap::IndexMap;
use pilothouse_core::{Block, BlockKind, PageContent, truncate};
use pilothouse_text::quantity::{DecimalSeparator, Dimension};
use pilothouse_text::{Token, WordClass, split_words};
use regex::Regex;

use super::cards::{infer_records, parse_card};
use super::record::Record;
use super::table::{Table, TableParser, is_summary_label};
use crate::outline::Outline;

const SAMPLE_RECORD_COUNT: usize = 3;
/// How much more a table's cell counts than an item's toward being the main list. Menus are lists of items too.
const TABLE_WEIGHT: usize = 3;

static VIEW_ALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^(?:view|see|show|browse) (?:all|full)\b[ a-z0-9()]{0,30}").expect("a valid pattern")
});

/// What identifies a list across groups and pages: the first of these variants that applies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ListShape {
    Header(Vec<String>),
    /// The dimension of a quantity that at least half of the records have.
    Dimension(Dimension),
    Section {
        has_columns: bool,
        heading_stems: String,
    },
}

#[derive(Clone, Debug)]
pub struct List {
    /// Equal for all parts of one list, on one page or several.
    pub shape: ListShape,
    /// The page's title, its selected tabs, and the headings that enclose the list.
    pub context: Vec<Token>,
    pub records: Vec<Record>,
    /// The footer rows, totals and subtotals.
    pub summaries: Vec<Record>,
    /// Whether it was inferred from consecutive paragraphs without list markup.
    pub is_inferred: bool,
    /// Whether it is the page's largest list, which the page's title and URL name.
    pub is_main: bool,
    /// Whether its heading is not the page's first one.
    pub is_in_subsection: bool,
    /// A lower bound on the number of its records, which exceeds those of a virtualized list.
    pub min_length: usize,
    /// The text of a link beside it that opens the full list, such as "View all".
    pub view_all_label: Option<String>,
}

impl List {
    pub fn is_table(&self) -> bool {
        matches!(self.shape, ListShape::Header(_))
    }

    /// Its heading, its columns and its first records, for a model.
    pub fn describe(&self) -> String {
        let heading = Vec::from_iter(self.records[0].section.iter().map(|word| word.text.as_str())).join(" ");
        let columns = if let ListShape::Header(header) = &self.shape {
            format!(", with the columns {}", header.join(" | "))
        } else {
            String::new()
        };
        let samples = Vec::from_iter(
            self.records.iter().take(SAMPLE_RECORD_COUNT).map(|record| truncate(&record.quote.text, 120)),
        );
        format!(
            "{} records under “{}”{}: {}",
            self.records.len(),
            truncate(&heading, 80),
            truncate(&columns, 200),
            samples.join("; ")
        )
    }
}

/// The blocks of one table or marked-up list, and the outline at its first block.
struct Group<'a> {
    outline: Outline<'a>,
    blocks: Vec<&'a Block>,
    /// The index of its first block.
    start: usize,
}

pub fn parse_lists(content: &PageContent, decimal_separator: DecimalSeparator) -> Vec<List> {
    let mut outline = Outline::new(content);
    let mut groups = IndexMap::<u32, Group>::new();
    let blocks = Vec::from_iter(content.blocks.iter().filter(|block| !block.is_navigation));
    for (index, block) in blocks.iter().copied().enumerate() {
        outline.advance(block);
        if let Some(id) = block.group {
            groups
                .entry(id)
                .or_insert_with(|| Group { outline: outline.clone(), blocks: Vec::new(), start: index })
                .blocks
                .push(block);
        }
    }
    let mut lists = IndexMap::<ListShape, List>::new();
    let mut add_list =
        |mut table: Table, outline: &Outline, min_length: u32, view_all_label: Option<String>, is_inferred: bool| {
            table.records.retain(|record| !is_link_or_related(record));
            let Some(shape) = detect_shape(&table) else { return };
            // The labels of a chart's axis are not records.
            if table.records.iter().all(|record| record.cells.len() == 1 && record.cells[0].is_numeric_value()) {
                return;
            }
            if let Some(existing) = lists.get(&shape) {
                // Without a header or a common unit, two lists under one heading are one list only if their records are alike.
                let is_unlike = matches!(shape, ListShape::Section { .. })
                    && get_median_cell_count(&existing.records) != get_median_cell_count(&table.records);
                if is_inferred || is_unlike && count_cells(&table.records) <= count_cells(&existing.records) {
                    return;
                } else if is_unlike {
                    lists.shift_remove(&shape);
                }
            }
            let list = lists.entry(shape.clone()).or_insert_with(|| List {
                shape,
                context: split_words(&outline.format_context()),
                records: Vec::new(),
                summaries: Vec::new(),
                is_inferred,
                is_main: false,
                is_in_subsection: outline.is_in_subsection(),
                min_length: 0,
                view_all_label: None,
            });
            // Only the context that all of its parts have describes a list of several sections.
            let context = split_words(&outline.format_context());
            list.context.retain(|word| context.contains(word));
            list.records.append(&mut table.records);
            list.summaries.append(&mut table.summaries);
            list.min_length += min_length as usize;
            list.view_all_label = list.view_all_label.take().or(view_all_label);
        };
    let mut previous_header = Vec::new();
    for Group { outline, blocks: group_blocks, start } in groups.values() {
        let view_all_label = find_view_all_label(&blocks, *start..start + group_blocks.len());
        let blocks = group_blocks;
        let (url, section) = (content.url.as_str(), outline.section());
        let table = if blocks[0].kind == BlockKind::Item {
            split_summaries(blocks.iter().filter_map(|block| parse_card(block, section, url, decimal_separator)))
        } else {
            TableParser { url, section, decimal_separator }.parse(blocks, &previous_header)
        };
        // Some grids have a table for the header and another for each row.
        let has_only_row = blocks.len() == 1 && table.header == previous_header;
        previous_header = if table.records.is_empty() || has_only_row { table.header.clone() } else { Vec::new() };
        add_list(table, outline, blocks[0].min_list_length, view_all_label, false);
    }
    add_list(split_summaries(infer_records(content, decimal_separator)), &Outline::new(content), 0, None, true);

    if let Some(main) = lists
        .values_mut()
        .rev()
        .max_by_key(|list| count_cells(&list.records) * if list.is_table() { TABLE_WEIGHT } else { 1 })
    {
        main.is_main = true;
    }
    lists.into_values().collect()
}

fn count_cells(records: &[Record]) -> usize {
    records.iter().map(|record| record.cells.len()).sum()
}

fn get_median_cell_count(records: &[Record]) -> Option<usize> {
    let mut counts = Vec::from_iter(records.iter().map(|record| record.cells.len()));
    counts.sort_unstable();
    counts.get(counts.len() / 2).copied()
}

/// The text of a link such as "View all" that is beside the list at `range` of `blocks`, or is its last item.
fn find_view_all_label(blocks: &[&Block], range: Range<usize>) -> Option<String> {
    let neighbors = [range.start.checked_sub(1), Some(range.end - 1), Some(range.end)].into_iter().flatten();
    let mut candidates = neighbors.filter_map(|index| blocks.get(index)).filter(|block| block.kind != BlockKind::Row);
    candidates.find_map(|block| Some(VIEW_ALL.find(&block.text)?.as_str().trim().to_owned()))
}

fn split_summaries(records: impl IntoIterator<Item = Record>) -> Table {
    let mut table = Table::default();
    for record in records {
        let label = &record.label().words;
        let is_adjustment = !table.summaries.is_empty() && WordClass::SecondaryPrice.match_prefix(label).is_some();
        if is_summary_label(label) || is_adjustment { &mut table.summaries } else { &mut table.records }.push(record);
    }
    table
}

/// Whether `record` is a filter such as "Under $25", a "View all" link, or a recommendation.
fn is_link_or_related(record: &Record) -> bool {
    let label = record.label();
    [WordClass::LessThan, WordClass::GreaterThan].iter().any(|class| class.matches(&label.words))
        || record.cells.len() == 1 && VIEW_ALL.is_match(&label.text)
        || WordClass::RelatedSection.occurs_in(&record.section)
}

fn detect_shape(Table { header, records, .. }: &Table) -> Option<ListShape> {
    let first = records.first()?;
    let is_common = |dimension: &Dimension| {
        2 * records.iter().filter(|record| record.get_dimension() == Some(*dimension)).count() >= records.len()
    };
    let dimension = records.iter().take(3).filter_map(Record::get_dimension).find(is_common);
    let section_words = first.section.iter().take_while(|word| !word.starts_with_digit() && word.stem != "page");
    Some(match dimension {
        _ if !header.is_empty() => ListShape::Header(header.clone()),
        Some(dimension) => ListShape::Dimension(dimension),
        None => ListShape::Section {
            has_columns: first.cells.len() > 1,
            heading_stems: section_words.map(|word| word.stem.as_str()).collect(),
        },
    })
}
