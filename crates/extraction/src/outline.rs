//! Tracks the headings that enclose each block of a page.

use pilothouse_core::{Block, BlockKind, PageContent};

#[derive(Clone)]
pub(super) struct Outline<'a> {
    content: &'a PageContent,
    /// The first heading of the highest level, which names the page.
    page_heading: Option<&'a Block>,
    /// The enclosing headings, outermost first.
    headings: Vec<&'a Block>,
}

impl<'a> Outline<'a> {
    pub fn new(content: &'a PageContent) -> Self {
        let headings = content.blocks.iter().filter(|block| block.kind == BlockKind::Heading && !block.is_navigation);
        Self { content, page_heading: headings.min_by_key(|block| block.heading_level), headings: Vec::new() }
    }

    /// Moves to `block`. Blocks must be passed in document order.
    pub fn advance(&mut self, block: &'a Block) {
        if block.kind == BlockKind::Heading {
            self.headings.retain(|outer| outer.heading_level < block.heading_level);
            self.headings.push(block);
        }
    }

    /// The innermost heading.
    pub fn section(&self) -> &'a str {
        self.headings.last().map_or("", |block| &block.text)
    }

    pub fn is_in_subsection(&self) -> bool {
        self.page_heading.is_some_and(|heading| heading.text != self.section() && !self.section().is_empty())
    }

    /// The page's title, its selected tabs, and the enclosing headings.
    pub fn format_context(&self) -> String {
        let headings = self.page_heading.iter().chain(&self.headings).map(|block| &block.text);
        let texts = [&self.content.title].into_iter().chain(&self.content.selected_labels).chain(headings);
        Vec::from_iter(texts.map(String::as_str)).join(" ")
    }
}
