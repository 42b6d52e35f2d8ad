//! Parses what a page states about the size of its list: "Page 2 of 3", "11–20 of 45" or "45 users".

use std::sync::LazyLock;

use pilothouse_core::{Block, BlockKind, PageContent};
use pilothouse_text::{WordClass, split_words};
use regex::Regex;

use super::identity::ListName;
use super::list::List;

const MAX_STATEMENT_BYTES: usize = 160;
const NUMBER: &str = r"(?<count>\d{1,3}(?:[,.']\d{3})+|\d+)";

fn compile_pattern(pattern: &str) -> Regex {
    Regex::new(&pattern.replace("NUMBER", NUMBER)).expect("a valid pattern")
}

static PAGE_POSITION: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"(?i-u)\bpage (\d+) ?(?:of|/) ?(\d+)"));
static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    compile_pattern(
        r"(?i-u)(?:\b\d+ ?(?:-|(?u:–)|\.\.|to) ?|\b(?:showing|displaying|viewing) (?:the )?(?:first |top |latest )?)\d+\)? (?:[a-z]+ )?(?:out )?of (?:about )?NUMBER",
    )
});
/// A count with its noun, which only page numbers may precede.
static COUNTED_NOUN: LazyLock<Regex> = LazyLock::new(|| {
    compile_pattern(
        r"(?i-u)^(?:(?:\d+|(?u:…)|total:?|found) )*NUMBER (?:total )?(?<noun>[a-z]+)(?: found| in total| total)?\.?(?: show all)?$",
    )
});
static HEADING_COUNT: LazyLock<Regex> =
    LazyLock::new(|| compile_pattern(r"(?i-u)^(?:[a-z]+ )*(?<noun>[a-z]+) \((?:total:? )?NUMBER(?: [a-z]+)?\)$"));

pub struct StatedSize<'a> {
    pub record_count: usize,
    pub block: &'a Block,
    /// Whether it is exact and certainly about the list, as a range such as "11–20 of 45" is.
    pub is_certain: bool,
}

fn get_statements(content: &PageContent) -> impl Iterator<Item = &Block> + Clone {
    content.blocks.iter().filter(|block| block.text.len() < MAX_STATEMENT_BYTES && block.kind != BlockKind::Field)
}

/// The number of the current page, and the number of pages.
pub fn find_page_position(content: &PageContent) -> Option<(usize, usize)> {
    let captures = get_statements(content).find_map(|block| PAGE_POSITION.captures(&block.text))?;
    captures[1].parse().ok().zip(captures[2].parse().ok())
}

/// The number of records that `content` states for `list`. A range is about the main list.
pub fn find_stated_size<'a>(content: &'a PageContent, list: &List) -> Option<StatedSize<'a>> {
    let name = ListName::new(list, content);
    let parse_statement = |block: &'a Block, pattern: &Regex| {
        let captures = pattern.captures(&block.text)?;
        let (text, record_count) = (&block.text, captures["count"].replace([',', '.', '\''], "").parse().ok()?);
        let is_estimate =
            text.contains("about") || text[captures.name("count")?.end()..].starts_with(['+', 'k', 'K', 'M']);
        let noun = captures.name("noun").and_then(|noun| split_words(noun.as_str()).pop());
        let names_list = noun.as_ref().is_some_and(|noun| name.is_named_by(noun));
        // "7 items" in a cart is the sum of its quantities.
        let has_quantities = list.records[0].cells.iter().any(|cell| WordClass::QuantityHeading.matches(&cell.heading));
        let is_generic = noun.as_ref().is_none_or(|noun| WordClass::RecordNoun.matches_word(noun) && !has_quantities);
        let is_certain = !is_estimate && list.is_main && (noun.is_none() || names_list);
        (names_list || is_generic && list.is_main).then_some(StatedSize { record_count, block, is_certain })
    };
    let is_own_heading =
        |block: &&Block| block.kind == BlockKind::Heading && split_words(&block.text) == list.records[0].section;
    let mut blocks = get_statements(content);
    (blocks.clone().find_map(|block| parse_statement(block, &RANGE)))
        .or_else(|| {
            blocks
                .clone()
                .filter(|block| block.kind == BlockKind::Text)
                .find_map(|block| parse_statement(block, &COUNTED_NOUN))
        })
        .or_else(|| parse_statement(blocks.find(is_own_heading)?, &HEADING_COUNT))
}
