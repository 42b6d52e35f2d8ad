//! Formats a page's content as text of a bounded size.

use std::cmp::Reverse;

use itertools::Itertools;
use pilothouse_core::{Block, BlockKind, Control, PageContent, truncate};
use pilothouse_text::similarity::get_coverage;

use super::tools::ContentKind;

const MAX_CHUNK_BYTES: usize = 12_000;
const MAX_EXCERPT_BYTES: usize = 4_000;

pub fn format_search_result(control: &Control) -> String {
    match control.context.as_str() {
        "" => control.to_string(),
        row => format!("{control} in: {}", truncate(row, 120)),
    }
}

fn format_block(block: &Block) -> String {
    match block.kind {
        BlockKind::Heading => format!("# {}", block.text),
        BlockKind::HeaderRow | BlockKind::Row | BlockKind::FooterRow => block.cells.join(" | "),
        BlockKind::Item => format!("- {}", block.text),
        BlockKind::Text | BlockKind::SpanningRow | BlockKind::Field => block.text.clone(),
    }
}

fn format_heading(content: &PageContent) -> String {
    format!("{} <{}>", content.title, content.url).trim_start().to_owned()
}

/// The chunk of `content` with the one-based `number`. Chunks end at line breaks where possible.
pub fn format_chunk(content: &PageContent, kind: ContentKind, number: usize) -> Result<String, String> {
    let is_requested = |block: &&Block| match kind {
        ContentKind::Text => true,
        ContentKind::Tables => {
            matches!(block.kind, BlockKind::HeaderRow | BlockKind::Row | BlockKind::SpanningRow | BlockKind::FooterRow)
        }
        ContentKind::Lists => block.kind == BlockKind::Item,
    };
    let blocks: Vec<&Block> = content.blocks.iter().filter(is_requested).collect();
    let groups = blocks.chunk_by(|a, b| a.group == b.group);
    let text = groups.map(|group| group.iter().copied().map(format_block).join("\n")).join("\n\n");
    let chunks = split_chunks(&text);
    let count = chunks.len();
    let chunk = chunks.get(number.wrapping_sub(1)).ok_or_else(|| format!("page must be 1 to {count}, got {number}"))?;
    let mut lines =
        vec![format_heading(content), if chunk.is_empty() { "There is none on this page." } else { chunk }.to_owned()];
    if number < count {
        lines.push(format!("Page {number} of {count}. Call extract with page {} for more.", number + 1));
    } else {
        lines.extend(content.truncated.then(|| "The page holds more than could be read.".to_owned()));
        lines.extend(content.next.as_ref().map(|next| format!("The list goes on behind {}.", next.label())));
    }
    Ok(lines.join("\n"))
}

fn split_chunks(mut text: &str) -> Vec<&str> {
    let mut chunks = Vec::new();
    while text.len() > MAX_CHUNK_BYTES {
        let limit = text.floor_char_boundary(MAX_CHUNK_BYTES);
        let (chunk, rest) = text.split_at(text[..limit].rfind('\n').map_or(limit, |end| end + 1));
        chunks.push(chunk);
        text = rest;
    }
    chunks.push(text);
    chunks
}

/// The blocks that best match `query`, up to `MAX_EXCERPT_BYTES`, in document order. Ties go to earlier blocks.
pub fn format_excerpt(content: &PageContent, query: &str) -> String {
    let mut lines: Vec<(usize, String)> =
        content.blocks.iter().map(|block| truncate(&format_block(block), 1000)).enumerate().collect();
    lines.sort_by_cached_key(|(_, text)| Reverse((get_coverage(query, text) * 100.0) as u32));
    let mut byte_count = 0;
    lines.retain(|(_, text)| {
        byte_count += text.len() + 1;
        byte_count <= MAX_EXCERPT_BYTES
    });
    lines.sort();
    let omitted_count = Some(content.blocks.len() - lines.len()).filter(|count| *count > 0);
    let lines = [format_heading(content)].into_iter().chain(lines.into_iter().map(|(_, text)| text));
    lines.chain(omitted_count.map(|count| format!("… {count} more passages"))).join("\n")
}
