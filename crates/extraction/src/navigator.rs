//! Looks for the page that answers a question, for a decider that does not navigate. It only follows links, opens menus,
//! searches and goes back.

use std::collections::HashSet;

use pilothouse_core::{Action, Control, InputKind, InputValue, Observation, Role, get_origin};
use pilothouse_text::goal::{Question, QuestionTerm};
use pilothouse_text::lexicon::Verb;
use pilothouse_text::{Token, WordClass, split_words};

use super::lists::{ListShape, Record};
use super::page::Page;

const MAX_VISIT_COUNT: usize = 8;
const MAX_HUB_COUNT: usize = 4;
/// A link with at most this many words may be a name with a prefix, such as "team/printer".
const MAX_NAME_WORD_COUNT: usize = 2;

#[derive(Default)]
pub(super) struct Navigator {
    /// The keys of the controls that were used.
    visited: HashSet<String>,
    /// The URL of each page that the navigator left and has not returned to.
    trail: Vec<String>,
    hub_count: usize,
    has_searched: bool,
    /// Whether the search text was typed and not yet submitted.
    is_search_pending: bool,
}

/// How well a link fits a question, in lexicographic order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LinkRank {
    /// The number of matched words that identify a record, as opposed to a kind of record.
    specific_word_count: usize,
    matched_word_count: usize,
    is_full_match: bool,
    /// The number of leading path segments that it shares with the current URL.
    shared_segment_count: usize,
}

impl Navigator {
    /// Clicks the link that `question` names best. With `is_noun_required`, the link must be named for its records.
    pub fn follow_link(
        &mut self,
        question: &Question,
        page: &Page,
        observation: &Observation,
        is_noun_required: bool,
    ) -> Option<Action<Control>> {
        let names_noun = |link: &Control| {
            question
                .find_record_noun()
                .is_some_and(|noun| split_words(&link.name).iter().any(|word| *word == noun.word && word.is_plural()))
        };
        let links = self.get_unvisited_links(observation).filter(|link| !is_noun_required || names_noun(link));
        let mut ranked = Vec::from_iter(links.filter_map(|link| Some((rank_link(link, question, page)?, link))));
        // Of two records that match equally, neither is the one asked about.
        let is_ambiguous = |rank: &LinkRank, link: &Control| {
            rank.specific_word_count > 0
                && ranked.iter().any(|(other_rank, other)| {
                    other_rank == rank
                        && get_key(other, observation) != get_key(link, observation)
                        && (other.name != link.name || link.repeated && other.context != link.context)
                })
        };
        let flags = Vec::from_iter(ranked.iter().map(|(rank, link)| is_ambiguous(rank, link)));
        let mut flags = flags.into_iter();
        ranked.retain(|_| flags.next() == Some(false));
        let row_link = self.find_row_link(question, page, observation).filter(|_| !is_noun_required);
        let link = row_link.or_else(|| Some(ranked.into_iter().rev().max_by_key(|(rank, _)| *rank)?.1))?;
        Some(self.visit(link, observation))
    }

    /// The link that opens the only record of a table that `question` names, whatever the link's own name is.
    fn find_row_link<'a>(&self, question: &Question, page: &Page, observation: &'a Observation) -> Option<&'a Control> {
        let name = split_words(find_record_name(question)?);
        let has_name = |record: &&Record| {
            record.cells.iter().any(|cell| record.is_key(cell) && name.iter().all(|word| cell.words.contains(word)))
        };
        let mut records = page
            .lists
            .iter()
            .filter(|list| list.is_main && list.is_table())
            .flat_map(|list| &list.records)
            .filter(has_name);
        let record = records.next().filter(|_| records.next().is_none())?;
        let key_texts =
            Vec::from_iter(record.cells.iter().filter(|cell| record.is_key(cell)).map(|cell| cell.text.as_str()));
        let is_in_row = |link: &&Control| {
            key_texts.iter().all(|text| {
                link.name == *text
                    || link.context.contains(text)
                    || !link.repeated && key_texts.contains(&link.name.as_str())
            })
        };
        let opens_record = |link: &&Control| {
            key_texts.contains(&link.name.as_str()) || WordClass::DetailLink.matches(&split_words(&link.name))
        };
        self.get_unvisited_links(observation).filter(opens_record).find(is_in_row)
    }

    /// Clicks the tab or link that removes a list's filter.
    pub fn clear_filter(&mut self, observation: &Observation) -> Option<Action<Control>> {
        let is_reset = |link: &&Control| WordClass::ClearFilterLink.matches(&get_name_words(link, |_| true));
        let link = self.get_unvisited_links(observation).find(is_reset)?;
        Some(self.visit(link, observation))
    }

    /// The Enter key that follows the text that `explore` typed.
    pub fn submit_search(&mut self, observation: &Observation) -> Option<Action<Control>> {
        let has_focus = observation.controls.iter().any(|control| control.focused && is_search_field(control));
        (std::mem::take(&mut self.is_search_pending) && has_focus).then(|| Action::Press { key: "Enter".into() })
    }

    /// Searches for the record that `question` names, or else opens a page or menu that leads to other pages.
    pub fn explore(&mut self, question: &Question, observation: &Observation) -> Option<Action<Control>> {
        // "What is the price?" would be answered by any page with a price.
        let content_term_count =
            question.terms.iter().filter(|term| !WordClass::OptionalWord.matches_word(&term.word)).count();
        if content_term_count < 2 && !question.is_aggregate() || content_term_count == 0 {
            return None;
        }
        let field = observation.controls.iter().find(|control| is_search_field(control));
        if let (Some(field), Some(text), false) = (field, find_record_name(question), self.has_searched) {
            (self.has_searched, self.is_search_pending) = (true, true);
            self.trail.push(observation.url.clone());
            return Some(Action::Type { target: field.clone(), value: InputValue::Text { text: text.into() } });
        }
        let get_hub_index = |control: &Control| WordClass::HubLink.index_of_match(&split_words(&control.name));
        let is_closed_menu = |control: &&Control| {
            control.expanded == Some(false)
                && control.region == Some(Role::Navigation)
                && self.is_unvisited(control, observation)
        };
        let hubs = self.get_unvisited_links(observation).filter(|link| get_hub_index(link).is_some());
        let hub =
            hubs.min_by_key(|link| get_hub_index(link)).or_else(|| observation.controls.iter().find(is_closed_menu));
        let hub = hub.filter(|_| self.hub_count < MAX_HUB_COUNT)?;
        self.hub_count += 1;
        Some(self.visit(hub, observation))
    }

    /// Returns to the page before the last visit that changed the URL.
    pub fn go_back(&mut self, observation: &Observation) -> Option<Action<Control>> {
        std::iter::from_fn(|| self.trail.pop()).find(|url| *url != observation.url).map(|_| Action::Back)
    }

    pub fn has_left_start_page(&self) -> bool {
        !self.trail.is_empty()
    }

    fn visit(&mut self, control: &Control, observation: &Observation) -> Action<Control> {
        self.visited.insert(get_key(control, observation));
        self.trail.push(observation.url.clone());
        Action::Click { target: control.clone() }
    }

    fn is_unvisited(&self, control: &Control, observation: &Observation) -> bool {
        let key = get_key(control, observation);
        self.visited.len() < MAX_VISIT_COUNT
            && !self.visited.contains(&key)
            && key != observation.url
            && !self.trail.contains(&key)
            && !control.disabled
            && control.expanded != Some(true)
            && control.covered_by.is_none()
    }

    fn get_unvisited_links<'a>(&self, observation: &'a Observation) -> impl Iterator<Item = &'a Control> {
        let is_link = |control: &&Control| match resolve_href(control, observation) {
            Some(url) => get_origin(url.as_str()) == get_origin(&observation.url),
            None => {
                let is_in_navigation =
                    control.region == Some(Role::Navigation) && !control.editable && control.checked.is_none();
                !control.submits
                    && !control.selected
                    && (matches!(control.role, Role::Link | Role::Tab | Role::TreeItem) || is_in_navigation)
            }
        };
        observation.controls.iter().filter(is_link).filter(move |control| self.is_unvisited(control, observation))
    }
}

/// The destination of a link. A link to `#` or to a script has none.
fn resolve_href(control: &Control, observation: &Observation) -> Option<url::Url> {
    let url = url::Url::parse(&observation.url).ok()?.join(control.href.as_ref()?).ok()?;
    (url.fragment() != Some("") && url.scheme() != "javascript").then_some(url)
}

fn get_key(control: &Control, observation: &Observation) -> String {
    resolve_href(control, observation).map_or_else(|| format!("{} {}", control.name, control.context), String::from)
}

fn is_search_field(control: &Control) -> bool {
    let is_named_search = || {
        split_words(&format!("{} {}", control.name, control.placeholder.as_deref().unwrap_or_default()))
            .iter()
            .any(|word| word.stem == "search")
    };
    control.editable
        && (control.role == Role::Searchbox || control.kind == Some(InputKind::Search) || is_named_search())
}

/// The words of a link's name without stop words, and without the numbers for which `is_count` holds.
fn get_name_words(link: &Control, is_count: impl Fn(&Token) -> bool) -> Vec<Token> {
    let mut words = split_words(&link.name);
    words.retain(|word| {
        !(word.starts_with_digit() && is_count(word)) && (!word.is_stop_word() || word.normalized == "all")
    });
    words
}

/// Whether `term` identifies a record, as opposed to a kind of record or a status.
fn is_specific(term: &QuestionTerm) -> bool {
    let classes = [WordClass::OptionalWord, WordClass::EntityNoun, WordClass::StatusWord];
    !term.word.is_plural() && !classes.iter().any(|class| class.matches_word(&term.word))
}

fn rank_link(link: &Control, question: &Question, page: &Page) -> Option<LinkRank> {
    let all_words = split_words(&link.name);
    // "3 Open" and "Issues 3" have a count, but "Issue 3" and "#3" have an ID.
    let has_count = all_words.iter().any(|word| word.is_plural() || WordClass::StatusWord.matches_word(word))
        && all_words.len() <= 3;
    let mut words = get_name_words(link, |_| has_count);
    words.retain(|word| !WordClass::ListingLabel.contains(&word.normalized) || question.words.contains(word));
    let is_column_header =
        page.lists.iter().any(|list| matches!(&list.shape, ListShape::Header(header) if header.contains(&link.name)));
    if is_column_header || is_command(&all_words) {
        return None;
    }
    let is_matched =
        |term: &&QuestionTerm| words.contains(&term.word) || words.len() == 1 && term.word.has_synonym_in(&words);
    let matched = Vec::from_iter(question.terms.iter().filter(|term| !term.is_negated).filter(is_matched));
    let is_full_match = words.iter().all(|word| word.has_synonym_in(&question.words));
    let focus = question.get_requested_terms();
    let is_identifying = |term: &QuestionTerm| is_specific(term) && focus.iter().all(|other| other.index != term.index);
    let specific = Vec::from_iter(matched.iter().filter(|term| is_identifying(term)));
    // A link with other words must have a whole name of the question: "slow export", not only "export".
    let names = Vec::from_iter(question.terms.iter().filter(|term| is_identifying(term)));
    let has_name = names.chunk_by(|a, b| a.index + 1 == b.index).any(|name| {
        let is_long_enough = name.len() > 1
            || words.len() <= MAX_NAME_WORD_COUNT
            || name[0].word.is_capitalized()
            || question.words.get(name[0].index + 1).is_some_and(|next| WordClass::EntityNoun.matches_word(next))
                && !question.is_aggregate();
        is_long_enough && name.iter().all(|term| words.contains(&term.word))
    });
    let is_new = |term: &&QuestionTerm| !WordClass::OptionalWord.matches_word(&term.word) || term.word.is_plural();
    let is_on_page = !specific.is_empty() && specific.iter().all(|term| page.name_words.contains(&term.word));
    // A number alone may be a page number or a count.
    let is_bare_number = all_words.len() == 1
        && all_words[0].starts_with_digit()
        && !link.name.starts_with('#')
        && !link.context.contains(char::is_lowercase);
    if !matched.iter().any(is_new) || !is_full_match && !has_name || is_on_page || is_bare_number {
        return None;
    }
    let segments = |url: &str| Vec::from_iter(url.split(['/', '?']).map(str::to_owned));
    let destination = url::Url::parse(&page.content.url).ok()?.join(link.href.as_deref().unwrap_or_default()).ok()?;
    let shared_segments =
        segments(destination.as_str()).into_iter().zip(segments(&page.content.url)).take_while(|(a, b)| a == b);
    Some(LinkRank {
        specific_word_count: specific.len(),
        matched_word_count: matched.len(),
        is_full_match,
        shared_segment_count: shared_segments.count(),
    })
}

/// Whether a link's name is a command such as "Close issue". A long name that starts with "Add" is a record's title.
fn is_command(words: &[Token]) -> bool {
    let Some(first) = words.first().filter(|first| !WordClass::EntityNoun.contains(&first.normalized)) else {
        return false;
    };
    let phrase = Vec::from_iter(words.iter().take(2).map(|word| word.normalized.as_str())).join(" ");
    match Verb::from_spelling(&phrase).or(Verb::from_spelling(&first.normalized)) {
        Some(Verb::Open | Verb::Find) | None => WordClass::RiskyLabel.contains(&first.normalized),
        Some(Verb::Remove | Verb::Buy | Verb::Submit | Verb::SignIn) => true,
        Some(_) => words.len() <= 3,
    }
}

/// The words that name the record of a question about one record, as "slow export" in "the owner of the slow export ticket".
fn find_record_name(question: &Question) -> Option<&str> {
    let focus = question.get_requested_terms();
    let is_name = |term: &&QuestionTerm| is_specific(term) && focus.iter().all(|other| other.index != term.index);
    let terms =
        Vec::from_iter(question.terms.iter().filter(is_name).filter(|_| !question.is_aggregate() && !focus.is_empty()));
    let name =
        terms.chunk_by(|a, b| a.index + 1 == b.index).max_by_key(|name| (name[0].word.is_capitalized(), name.len()))?;
    Some(&question.text[name[0].word.span.start..name.last()?.word.span.end])
}
