//! Splits a page into short passages that may each state one fact.

use std::collections::HashSet;
use std::sync::Arc;

use pilothouse_core::{Block, BlockKind};
use pilothouse_text::{Token, WordClass, split_sentences, split_words};

use super::finding::Quote;
use super::lists::{Cell, Record};
use super::outline::Outline;
use super::page::Page;

const CLAUSE_SEPARATORS: [&str; 7] = ["; ", ", and ", ", but ", ", while ", ", whereas ", " · ", " | "];
/// A block of at most this many words can be the label of the next block.
const MAX_LABEL_WORD_COUNT: usize = 5;
/// A longer sentence is a log or a listing, so its clauses are not context for each other.
const MAX_SENTENCE_BYTES: usize = 1000;

pub(super) struct Passage {
    /// The text. Its `heading` is the label or question that precedes it.
    pub cell: Cell,
    /// The words of its whole row or sentence.
    pub local_context: Arc<[Token]>,
    /// The previous sentence, the section heading, and the page's title and first heading.
    pub page_context: Arc<[Token]>,
    pub is_prose: bool,
    /// Whether it is in one of several records. The rules read those as a list, so only a model chooses it.
    pub is_in_list: bool,
    /// Whether a count in it may cover only some records, because it is in a menu or under a heading such as "Last week".
    pub may_be_partial: bool,
    /// Whether its label is only the heading above it, such as the product's name above its price.
    pub is_labelled_by_heading: bool,
    pub quote: Quote,
}

pub(super) fn split_passages(page: &Page) -> Vec<Passage> {
    let (mut passages, mut listed_texts) = (Vec::new(), HashSet::new());
    for list in &page.lists {
        // The last page of a list can have a single card, which is still one of many records.
        let is_only_record = list.records.len() == 1 && !list.is_table() && page.content.next.is_none();
        // A single line such as "Shipping: $5" is a label and its value, which the blocks below provide.
        let is_line = |record: &Record| {
            list.is_inferred && page.content.blocks.iter().any(|block| block.text == record.quote.text)
        };
        for record in
            list.records.iter().filter(|record| record.cells.len() > 1 && !(is_only_record && is_line(record)))
        {
            passages.extend(split_record(record, &list.context, is_only_record));
            listed_texts.extend(list.is_table().then_some(&record.quote.text));
        }
    }
    let blocks = &page.content.blocks;
    let record_names = collect_record_names(blocks.iter().filter(|block| !listed_texts.contains(&block.text)));
    let (mut outline, mut label, mut follows_bare_number) = (Outline::new(&page.content), "", false);
    for block in blocks {
        outline.advance(block);
        let page_context = format!("{} {record_names}", outline.format_context());
        let first_index = passages.len();
        match (block.kind, &block.cells[..]) {
            // "12 comments" states a count.
            (BlockKind::Heading, _) if block.text.starts_with(char::is_numeric) => {
                passages.extend(split_prose(page, &block.text, "", &page_context))
            }
            (BlockKind::Heading | BlockKind::HeaderRow, _) => {}
            (BlockKind::Row, _) if listed_texts.contains(&block.text) => {}
            (BlockKind::Row | BlockKind::FooterRow | BlockKind::Field, cells) => {
                passages.extend(parse_key_value_row(page, block, cells, &page_context))
            }
            (BlockKind::Item, lines @ [_, _, ..]) => {
                passages.extend(parse_key_value_row(page, block, lines, &page_context));
                let page_context = format!("{page_context} {}", lines[0]);
                let sentences = lines.iter().filter(|line| line.ends_with('.'));
                sentences.for_each(|line| passages.extend(split_prose(page, line, &lines[0], &page_context)));
            }
            // `split_record` has already added its cells.
            (BlockKind::Item, _)
                if !block.text.ends_with('.') && !block.text.contains(": ") && block.text.contains(['–', '—', '·']) =>
                {}
            _ => passages.extend(split_prose(page, &block.text, label, &page_context)),
        }
        for passage in &mut passages[first_index..] {
            passage.may_be_partial =
                block.is_navigation || WordClass::ExcerptWord.occurs_in(&split_words(outline.section()));
            passage.is_labelled_by_heading = passage.cell.heading == split_words(outline.section());
        }
        // In "42", "Users", "7", "Orders", each word labels the number before it.
        let is_short = block.kind == BlockKind::Text
            && !follows_bare_number
            && block.text.split(' ').count() <= MAX_LABEL_WORD_COUNT
            && !block.text.contains(|character: char| character == '.' || character.is_numeric())
            && !block.text.contains(": ");
        let has_own_label = !label.is_empty() && label != outline.section();
        follows_bare_number = !has_own_label
            && block.kind == BlockKind::Text
            && Cell::new("", &block.text, page.decimal_separator).is_numeric_value();
        label =
            if block.kind == BlockKind::Heading || is_short || block.text.ends_with('?') { &block.text } else { "" };
    }
    passages
}

/// The values of the fields that name the page's record, such as its "Username". Several values of one field are
/// several records, and name none.
fn collect_record_names<'a>(blocks: impl Iterator<Item = &'a Block>) -> String {
    let is_name = |block: &&Block| {
        let label = block.cells.first().map_or_default(|label| split_words(label));
        matches!(block.kind, BlockKind::Field | BlockKind::Row)
            && (WordClass::LabelHeading.matches(&label) && label[0].stem != "descript"
                || label.last().is_some_and(|word| word.stem == "name"))
    };
    let fields = Vec::from_iter(blocks.filter(is_name));
    let is_unique = |field: &&&Block| fields.iter().filter(|other| other.cells[0] == field.cells[0]).count() == 1;
    Vec::from_iter(fields.iter().filter(is_unique).filter_map(|field| field.cells.get(1).map(String::as_str))).join(" ")
}

fn split_record(record: &Record, context: &[Token], is_only_record: bool) -> Vec<Passage> {
    let local_context: Arc<[Token]> = record.cells.iter().flat_map(|cell| &cell.words).cloned().collect();
    let headings = record.cells.iter().flat_map(|cell| &cell.heading);
    let page_context: Arc<[Token]> = record.section.iter().chain(context).chain(headings).cloned().collect();
    let build_passage = |cell: &Cell| Passage {
        cell: cell.clone(),
        local_context: local_context.clone(),
        page_context: page_context.clone(),
        is_prose: false,
        is_in_list: !is_only_record,
        may_be_partial: false,
        is_labelled_by_heading: false,
        quote: record.quote.clone(),
    };
    record.cells.iter().filter(|cell| !cell.text.is_empty()).map(build_passage).collect()
}

/// The passage for a row that has exactly a label and a value.
fn parse_key_value_row(page: &Page, block: &Block, cells: &[String], page_context: &str) -> Option<Passage> {
    let [label, value] = Vec::from_iter(cells.iter().filter(|cell| !cell.is_empty()))[..] else { return None };
    // A statistics tile has its number above its label.
    let is_tile = block.kind == BlockKind::Item
        && !value.contains(char::is_numeric)
        && Cell::new("", label, page.decimal_separator).is_numeric_value();
    let (label, value) = if is_tile { (value, label) } else { (label, value) };
    Some(Passage {
        cell: Cell::new(label, value, page.decimal_separator),
        local_context: Arc::default(),
        page_context: split_words(page_context).into(),
        is_prose: value.ends_with('.'),
        is_in_list: false,
        may_be_partial: false,
        is_labelled_by_heading: false,
        quote: Quote::from_block(&page.content.url, block),
    })
}

fn split_prose(page: &Page, text: &str, label: &str, page_context: &str) -> Vec<Passage> {
    let mut passages = Vec::new();
    let mut previous = "";
    let split_long_sentence =
        |sentence| if str::len(sentence) > MAX_SENTENCE_BYTES { split_clauses(sentence) } else { vec![sentence] };
    for sentence in split_sentences(text).filter(|sentence| !sentence.ends_with('?')).flat_map(split_long_sentence) {
        let local_context: Arc<[Token]> = split_words(sentence).into();
        let page_context: Arc<[Token]> = split_words(&format!("{page_context} {previous}")).into();
        for clause in split_clauses(sentence) {
            let byline = clause.strip_prefix("By ").filter(|name| split_words(name).iter().all(Token::is_capitalized));
            let inline_label = clause
                .split_once(": ")
                .filter(|(label, _)| label.split(' ').count() <= MAX_LABEL_WORD_COUNT)
                .or(byline.map(|name| ("author", name)));
            let (label, text) = inline_label.unwrap_or((if previous.is_empty() { label } else { "" }, clause));
            let cell = Cell::new(label, text, page.decimal_separator);
            let is_prose = inline_label.is_none()
                && (sentence.ends_with('.')
                    || cell.words.iter().any(Token::is_stop_word)
                    || cell.words.len() > MAX_LABEL_WORD_COUNT);
            let quote = Quote::from_text(&page.content.url, sentence);
            passages.push(Passage {
                cell,
                local_context: local_context.clone(),
                page_context: page_context.clone(),
                is_prose,
                is_in_list: false,
                may_be_partial: false,
                is_labelled_by_heading: false,
                quote,
            });
        }
        previous = sentence;
    }
    passages
}

fn split_clauses(sentence: &str) -> Vec<&str> {
    CLAUSE_SEPARATORS
        .into_iter()
        .fold(vec![sentence], |parts, separator| parts.into_iter().flat_map(|part| part.split(separator)).collect())
}
