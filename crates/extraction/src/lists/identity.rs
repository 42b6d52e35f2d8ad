//! Decides whether a list is the one that a question asks about, and whether it shows all of its records.

use pilothouse_core::{BlockKind, PageContent, truncate};
use pilothouse_text::goal::Question;
use pilothouse_text::{Token, WordClass, split_words};

use super::list::{List, ListShape};
use super::record::Record;

/// The words that name a list: its heading, or for the main list, the page's title and URL.
pub struct ListName<'a> {
    list: &'a List,
    /// The words that the headings above all of its records have in common.
    heading: Vec<Token>,
    /// The words of the URL's path.
    path: Vec<Token>,
    /// The words of the active filters, which are true of every record.
    filter_words: Vec<Token>,
    content: &'a PageContent,
}

impl<'a> ListName<'a> {
    pub fn new(list: &'a List, content: &'a PageContent) -> Self {
        let mut heading = list.records[0].section.clone();
        heading.retain(|word| list.records.iter().all(|record| record.section.contains(word)));
        let url = url::Url::parse(&content.url).ok().filter(|_| list.is_main);
        let path =
            url.map_or_default(|url| split_words(&format!("{} {}", url.path(), url.fragment().unwrap_or_default())));
        Self { list, content, heading, path, filter_words: split_words(&collect_filters(content).join(" ")) }
    }

    /// Whether the list is a list of what `noun` denotes.
    pub fn is_named_by(&self, noun: &Token) -> bool {
        let is_match = |word: &Token| {
            noun.is_synonym_of(word)
                || WordClass::GenericPerson.matches_word(noun) && WordClass::PersonNoun.matches_word(word)
        };
        let names_records = |words: &[Token]| {
            let is_list_noun = |word: &Token| {
                word.is_plural() || WordClass::ListHeading.occurs_in(words) && WordClass::EntityNoun.matches_word(word)
            };
            words.iter().any(|word| is_match(word) && is_list_noun(word))
        };
        let last_segment = self.path.iter().rfind(|word| !WordClass::ListHeading.matches_word(word));
        let is_page_name =
            names_records(&self.list.context) || last_segment.is_some_and(|word| is_match(word) && word.is_plural());
        // "All users" on the page "Customers" lists customers.
        let has_own_noun =
            self.get_noun().is_some_and(|own| !(own.stem == "user" && WordClass::PersonNoun.matches_word(noun)));
        // Nothing relates a table of labels and numbers under its own heading to the headings around it.
        let is_other_section = self.is_unstructured() && self.list.is_in_subsection && !self.is_generic();
        !self.is_enumeration()
            && (names_records(&self.heading)
                || matches!(&self.heading[..], [only] if is_match(only))
                || self.list.is_main && !has_own_noun && is_page_name && !is_other_section)
    }

    /// Whether `word` is in the page's title, headings, path or filters, and so describes every record.
    pub fn is_in_context(&self, word: &Token) -> bool {
        word.has_synonym_in(&self.list.context) || self.path.contains(word) || self.is_filtered_by(word)
    }

    /// Whether a heading or a menu of the page has `noun` in the plural, and so names another list.
    pub fn is_used_elsewhere(&self, noun: &Token) -> bool {
        let mut blocks =
            self.content.blocks.iter().filter(|block| block.is_navigation || block.kind == BlockKind::Heading);
        blocks.any(|block| split_words(&block.text).iter().any(|word| word == noun && word.is_plural()))
    }

    pub fn is_main(&self) -> bool {
        self.list.is_main
    }

    pub fn is_filtered_by(&self, word: &Token) -> bool {
        self.filter_words.contains(word)
    }

    /// Whether the heading names several kinds of record, as "Kettles and toasters" does.
    pub fn is_enumeration(&self) -> bool {
        self.heading.iter().filter(|word| word.is_plural()).count() > 1
            && self.heading.windows(2).any(|pair| {
                pair[0].is_plural() && (pair[1].normalized == "and" || pair[1].span.start > pair[0].span.end + 1)
            })
    }

    /// The plural noun that the heading gives the records, unless it is as general as "Products".
    pub fn get_noun(&self) -> Option<&Token> {
        self.heading.iter().find(|word| word.is_plural() && !WordClass::OptionalWord.matches_word(word))
    }

    /// Whether the list is a log of events, whose records mention things without being those things.
    pub fn is_feed(&self) -> bool {
        WordClass::FeedHeading.occurs_in(&self.heading)
    }

    /// Whether the list has no header and no common unit, so that nothing shows its items to be records of one kind.
    pub fn is_unstructured(&self) -> bool {
        matches!(self.list.shape, ListShape::Section { .. })
    }

    /// Whether the heading says no more than "Catalogue" or "Results".
    pub fn is_generic(&self) -> bool {
        self.heading.iter().all(|word| word.is_stop_word() || WordClass::OptionalWord.matches_word(word))
    }

    /// The heading, if it limits the list in a way that `question` does not, as "Open issues" and "Top sellers" do.
    pub fn find_unrequested_limit(&self, question: &Question) -> Option<String> {
        let is_limit = |pair: &[Token]| {
            let is_excerpt = self.list.is_in_subsection && WordClass::ExcerptWord.matches_word(&pair[0]);
            let is_requested = pair[0].has_synonym_in(&question.words)
                && !question.terms.iter().any(|term| term.is_negated && term.word == pair[0]);
            (is_excerpt || WordClass::StatusWord.contains(&pair[0].normalized)) && !is_requested
        };
        let has_limit = self.heading.windows(2).any(is_limit) && self.heading.iter().any(Token::is_plural);
        has_limit.then(|| Vec::from_iter(self.heading.iter().map(|word| word.text.as_str())).join(" "))
    }

    /// Whether the heading suggests that a longer list exists, as "Recent orders" does.
    pub fn may_be_excerpt(&self) -> bool {
        WordClass::ExcerptWord.occurs_in(&self.heading)
    }
}

/// Whether all labels end in the same word. "Blue kettle" and "Red kettle" show that the records are not toasters.
pub fn labels_share_last_word(records: &[&Record]) -> bool {
    let get_last_word = |record: &Record| {
        record.label().words.iter().rfind(|word| !word.starts_with_digit() && word.normalized.len() > 3).cloned()
    };
    let first = records.first().and_then(|record| get_last_word(record));
    records.len() > 1 && first.is_some() && records.iter().all(|record| get_last_word(record) == first)
}

/// The page's active filters: its filter controls, a selected tab that names a status, and the URL's search parameters.
fn collect_filters(content: &PageContent) -> Vec<String> {
    let is_status = |label: &&String| WordClass::StatusWord.occurs_in(&split_words(label));
    let url = url::Url::parse(&content.url).ok();
    let parameters = url.iter().flat_map(|url| url.query_pairs());
    let values =
        parameters.filter(|(name, _)| WordClass::FilterParameter.contains(name)).map(|(_, value)| value.into_owned());
    let mut filters = Vec::from_iter(
        content.filters.iter().chain(content.selected_labels.iter().filter(is_status)).cloned().chain(values),
    );
    filters.retain(|filter| {
        let words = split_words(filter);
        words.iter().any(|word| word.normalized.contains(char::is_alphanumeric))
            && !WordClass::UniversalQuantifier.occurs_in(&words)
    });
    filters
}

/// An active filter of the page that `question` does not ask for, so that the page shows only some of its records.
pub fn find_unrequested_filter(question: &Question, content: &PageContent) -> Option<String> {
    let is_requested = |word: &Token| {
        word.has_synonym_in(&question.words) && !question.terms.iter().any(|term| term.is_negated && term.word == *word)
    };
    let is_unrequested = |filter: &String| {
        let words = split_words(filter);
        // A tab's number is its count of records.
        let is_incidental = |word: &Token| (word.starts_with_digit() || word.is_stop_word()) && words.len() > 1;
        let is_condition = |word: &&Token| !is_incidental(word) && !WordClass::FilterWord.matches_word(word);
        !words.iter().filter(is_condition).all(is_requested)
    };
    collect_filters(content).into_iter().find(is_unrequested).map(|filter| truncate(&filter, 60))
}
