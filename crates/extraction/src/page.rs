//! Page content with its parsed lists and its number format.

use std::hash::{DefaultHasher, Hash, Hasher};

use pilothouse_core::{PageContent, truncate};
use pilothouse_text::date::DateOrder;
use pilothouse_text::quantity::{DecimalSeparator, parse_quantities};
use pilothouse_text::{Token, WordClass, split_words};

use super::lists::{List, ListShape, parse_lists};
use super::outline::Outline;

#[derive(Debug)]
pub(super) struct Page {
    pub content: PageContent,
    pub decimal_separator: DecimalSeparator,
    pub lists: Vec<List>,
    /// A hash of the text, which prevents reading the same page twice.
    pub fingerprint: u64,
    /// The words of its title, its main heading and its selected tabs.
    pub name_words: Vec<Token>,
    /// Whether it is a scrolled view of a virtualized list, which shares records with the view before it.
    pub overlaps_previous: bool,
}

impl Page {
    pub fn new(content: PageContent) -> Self {
        let get_texts = || content.blocks.iter().map(|block| block.text.as_str());
        let decimal_separator = DecimalSeparator::detect(get_texts(), &content.lang);
        Self {
            lists: parse_lists(&content, decimal_separator),
            fingerprint: hash_texts(get_texts()),
            name_words: split_words(&Outline::new(&content).format_context()),
            overlaps_previous: false,
            decimal_separator,
            content,
        }
    }

    /// Its title, path and filters, for a model that confirms the page.
    pub fn describe(&self) -> serde_json::Value {
        let PageContent { title, url, filters, selected_labels, .. } = &self.content;
        serde_json::json!({"title": truncate(title, 200), "url": truncate(url, 200), "filters": filters, "selected": selected_labels})
    }

    pub fn is_loading(&self) -> bool {
        let is_message =
            |text: &str| text.len() < 40 && WordClass::LoadingMessage.match_prefix(&split_words(text)).is_some();
        self.content.blocks.is_empty() || self.content.blocks.iter().any(|block| is_message(&block.text))
    }

    pub fn find_list(&self, shape: &ListShape) -> Option<&List> {
        self.lists.iter().find(|list| list.shape == *shape)
    }

    /// The order of ambiguous dates: that of a pattern or another date on the page, or else of its language.
    pub fn find_date_order(&self) -> Option<DateOrder> {
        let mut texts = self.content.blocks.iter().map(|block| block.text.as_str());
        let find_implied =
            |text| parse_quantities(text, self.decimal_separator).iter().find_map(|date| date.get_implied_date_order());
        (texts.clone().find_map(DateOrder::from_hint))
            .or_else(|| texts.find_map(find_implied))
            .or(DateOrder::from_locale(&self.content.lang))
            .or((self.decimal_separator == DecimalSeparator::Comma).then_some(DateOrder::DayFirst))
    }

    /// A hash of its name and of the shapes of its lists.
    pub fn get_layout_fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.name_words.iter().filter(|word| !word.starts_with_digit()).for_each(|word| word.stem.hash(&mut hasher));
        self.content.filters.hash(&mut hasher);
        self.lists.iter().for_each(|list| list.shape.hash(&mut hasher));
        hasher.finish()
    }

    /// Like `fingerprint`, but ignores text outside the lists, such as a clock.
    pub fn get_list_fingerprint(&self) -> u64 {
        let records = self.lists.iter().filter(|list| !list.is_inferred).flat_map(|list| &list.records);
        let mut texts =
            records.filter(|record| record.cells.len() > 1).map(|record| record.quote.text.as_str()).peekable();
        if texts.peek().is_some() { hash_texts(texts) } else { self.fingerprint }
    }
}

fn hash_texts<'a>(texts: impl Iterator<Item = &'a str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    texts.for_each(|text| text.hash(&mut hasher));
    hasher.finish()
}
