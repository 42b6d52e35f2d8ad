//! Collects the pages of a list, and reports whether the list is complete.

use pilothouse_core::{Action, Control, DecisionInput, DeliveryStatus, Direction, HistoryEntry, Observation, Role};
use pilothouse_text::{WordClass, split_words};

use super::lists::{List, ListResult, ListShape, find_page_position, find_stated_size};
use super::page::Page;
use super::pagination_controls::PaginationControls;

const MAX_PAGE_COUNT: usize = 40;
/// A list with this many records may load more when it is scrolled to its end.
const MIN_INFINITE_LIST_LENGTH: usize = 10;
/// If the end of the page is more than this many viewports away, press End instead of scrolling.
const MAX_SCROLL_SCREEN_COUNT: u32 = 3;
pub(super) const LOAD_WAIT_MS: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum PaginationAction {
    PreviousPage,
    NextPage,
    /// Replaces an excerpt with the full list.
    ViewAll,
    ScrollDown,
    /// Moves the focus out of a field, which would consume the End key.
    BlurField,
    JumpToEnd,
    /// Returns to the top of a virtualized list whose middle `JumpToEnd` skipped.
    JumpToStart,
    /// Waits at the end of a page that shows a loading message.
    WaitForLoad,
}

#[derive(Debug, Default)]
pub(super) struct Paginator {
    pub pages: Vec<Page>,
    /// The requested action, and the last history entry before it.
    pending: Option<(PaginationAction, Option<HistoryEntry>)>,
    /// The actions that loaded nothing since the last successful one. Only `ScrollDown` is repeated.
    failed_actions: Vec<PaginationAction>,
    may_go_back: bool,
    /// Set when pagination ends: `Ok` at the end of the list, or else the reason.
    end: Option<Result<(), String>>,
    /// Whether the next page was requested and has not loaded yet.
    is_waiting: bool,
    /// Whether the list drops records as it scrolls, so that it must be read one viewport at a time.
    is_virtualized: bool,
    /// Whether the first page was scrolled, or records after it were skipped.
    must_restart: bool,
}

impl Paginator {
    /// Records the current `page`. If no pagination action is pending, it starts a new list.
    pub fn record_page(&mut self, mut page: Page, input: &DecisionInput) {
        let (Some((attempted, before)), Some(last)) = (self.pending.take(), self.pages.last()) else {
            *self = Self {
                pages: vec![page],
                may_go_back: true,
                must_restart: input.observation.above > 0,
                ..Self::default()
            };
            return;
        };
        let is_same = |earlier: &Page| earlier.get_list_fingerprint() == page.get_list_fingerprint();
        let (is_unchanged, is_repeat) = (is_same(last), self.pages.iter().any(is_same));
        self.is_waiting = false;
        match attempted {
            // The decision became stale, so the action never ran.
            _ if is_unchanged && input.history.last() == before.as_ref() => {}
            PaginationAction::PreviousPage if is_unchanged => self.may_go_back = false,
            PaginationAction::ViewAll if is_unchanged => self.failed_actions.push(attempted),
            PaginationAction::PreviousPage | PaginationAction::ViewAll => self.pages = vec![page],
            PaginationAction::JumpToStart if input.observation.above > 0 => {
                self.end = Some(Err("it drops records as it scrolls".into()));
            }
            PaginationAction::JumpToStart => (self.pages, self.must_restart) = (vec![page], false),
            PaginationAction::NextPage if is_unchanged && self.failed_actions.contains(&attempted) => {
                self.end = Some(Err("its next page did not open".into()));
            }
            PaginationAction::NextPage if is_unchanged => {
                self.failed_actions.push(attempted);
                (self.is_waiting, self.pending) = (true, Some((attempted, before)));
            }
            PaginationAction::NextPage if is_repeat => self.end = Some(Ok(())),
            PaginationAction::ScrollDown if is_unchanged => {
                let has_moved = input.history.last().is_some_and(|entry| entry.delivery == DeliveryStatus::EffectSeen);
                self.end = (!has_moved).then_some(Ok(()));
            }
            _ if is_unchanged => self.failed_actions.push(attempted),
            _ => {
                if attempted != PaginationAction::NextPage && has_dropped_first_record(last, &page) {
                    let has_gap = !has_shared_record(last, &page);
                    if has_gap && attempted != PaginationAction::JumpToEnd {
                        self.end = Some(Err("it drops records as it scrolls".into()));
                    }
                    (self.is_virtualized, page.overlaps_previous) = (true, true);
                    self.must_restart |= has_gap;
                } else if attempted != PaginationAction::NextPage || has_appended_records(last, &page) {
                    page.overlaps_previous = last.overlaps_previous;
                    self.pages.pop();
                }
                self.pages.push(page);
                self.failed_actions.clear();
                self.may_go_back = false;
            }
        }
    }

    pub fn current_page(&self) -> &Page {
        self.pages.last().expect("record_page is called first")
    }

    pub fn is_paginating(&self) -> bool {
        self.pages.len() > 1 || self.pending.is_some()
    }

    /// The action that loads more of the list, or `None` at its end. `shape` identifies the list, if it is known.
    pub fn get_next_action(&mut self, input: &DecisionInput, shape: Option<&ListShape>) -> Option<Action<Control>> {
        if self.is_waiting {
            return Some(Action::Wait { ms: LOAD_WAIT_MS });
        }
        if self.end.is_some() {
            return None;
        }
        let controls = PaginationControls { page: self.current_page(), observation: &input.observation };
        let list = shape.and_then(|shape| self.current_page().find_list(shape));
        let may_view_all = self.pages.len() == 1 && !self.failed_actions.contains(&PaginationAction::ViewAll);
        let is_excerpt = |list: &&List| {
            find_stated_size(&self.current_page().content, list)
                .is_none_or(|size| size.record_count > list.records.len())
        };
        let view_all = list.filter(is_excerpt).and_then(|list| controls.find_view_all(list)).filter(|_| may_view_all);
        let (attempted, action) =
            match (controls.find_previous().filter(|_| self.may_go_back), controls.find_next(self.pages.len() + 1)) {
                (Some(target), _) => (PaginationAction::PreviousPage, Action::Click { target: target.clone() }),
                (_, Some(_)) if self.pages.len() >= MAX_PAGE_COUNT => {
                    self.end = Some(Err(format!("it has more than {MAX_PAGE_COUNT} pages")));
                    return None;
                }
                (_, Some(target)) => (PaginationAction::NextPage, Action::Click { target: target.clone() }),
                _ if let Some(target) = view_all => {
                    (PaginationAction::ViewAll, Action::Click { target: target.clone() })
                }
                _ => self.get_scroll_action(controls.observation)?,
            };
        self.pending = Some((attempted, input.history.last().cloned()));
        Some(action)
    }

    /// A long list without pagination controls may load more records when its end is in the viewport.
    fn get_scroll_action(&self, observation: &Observation) -> Option<(PaginationAction, Action<Control>)> {
        let list = find_long_list(self.current_page()).filter(|_| self.pages.len() == 1 || self.is_virtualized)?;
        let is_untried = |candidate| !self.failed_actions.contains(&candidate);
        let build_key_press = |key: &str| Action::Press { key: key.into() };
        if self.is_virtualized && self.must_restart {
            return Some((PaginationAction::JumpToStart, build_key_press("Home")));
        }
        if self.is_virtualized || list.min_length > list.records.len() {
            // A control in the list identifies its scroll container.
            let is_in_list = |control: &&Control| {
                !control.off_screen
                    && list.records.iter().any(|record| {
                        control.name.contains(&record.label().text) || control.context.contains(&record.label().text)
                    })
            };
            let target = observation.controls.iter().rfind(is_in_list).cloned();
            return Some((PaginationAction::ScrollDown, Action::Scroll { direction: Direction::Down, target }));
        }
        if observation.below == 0 {
            let mut visible_lines = observation.lines.iter().filter(|line| !line.off_screen);
            let is_loading =
                visible_lines.any(|line| WordClass::LoadingMessage.match_prefix(&split_words(&line.text)).is_some());
            return (is_loading && is_untried(PaginationAction::WaitForLoad))
                .then_some((PaginationAction::WaitForLoad, Action::Wait { ms: LOAD_WAIT_MS }));
        }
        let ignores_end_key = |control: &Control| matches!(control.role, Role::Link | Role::Button | Role::Checkbox);
        let is_in_field = observation.controls.iter().any(|control| control.focused && !ignores_end_key(control));
        Some(match observation.below > observation.height.saturating_mul(MAX_SCROLL_SCREEN_COUNT) {
            true if is_in_field && is_untried(PaginationAction::BlurField) => {
                (PaginationAction::BlurField, build_key_press("Tab"))
            }
            true if !is_in_field && is_untried(PaginationAction::JumpToEnd) => {
                (PaginationAction::JumpToEnd, build_key_press("End"))
            }
            _ => (PaginationAction::ScrollDown, Action::Scroll { direction: Direction::Down, target: None }),
        })
    }

    /// The reason why `list_result` covers only part of the list, or `None` if it is complete.
    pub fn get_incomplete_reason<'a>(&'a self, list_result: &ListResult) -> Option<String> {
        let find_list = |page: &'a Page| match &list_result.shape {
            Some(shape) => page.find_list(shape),
            None => page.lists.iter().find(|list| list.is_main),
        };
        let (page, list) = (self.current_page(), find_list(self.current_page()));
        let stated_records = list.and_then(|list| Some(find_stated_size(&page.content, list)?.record_count));
        let min_length = self.pages.iter().filter_map(|page| Some(find_list(page)?.min_length)).max();
        let describe_shortfall = |stated_count: Option<usize>, read_count, noun| {
            stated_count
                .filter(|stated_count| read_count < *stated_count)
                .map(|stated_count| format!("only {read_count} of its {stated_count} {noun} could be read"))
        };
        let is_size_confirmed = stated_records == Some(list_result.record_count);
        match &self.end {
            Some(Err(reason)) if !is_size_confirmed => Some(reason.clone()),
            _ if list_result.page_count < self.pages.len() => {
                Some(format!("{} does not contain the rest of it", page.content.url))
            }
            _ if self.pages.iter().any(|page| page.content.truncated) => Some("a page is too long to read".into()),
            _ if is_size_confirmed => None,
            _ if self.pages.len() == 1
                && let Some(label) = list.and_then(|list| list.view_all_label.as_ref()) =>
            {
                Some(format!("the rest of it is behind “{label}”"))
            }
            _ => describe_shortfall(find_page_position(&page.content).map(|(_, last)| last), self.pages.len(), "pages")
                .or(describe_shortfall(stated_records, list_result.record_count, "records"))
                .or(describe_shortfall(min_length, list_result.record_count, "or more records")),
        }
    }
}

/// A list that may load more records when it is scrolled.
fn find_long_list(page: &Page) -> Option<&List> {
    let is_long = |list: &&List| list.records.len() >= MIN_INFINITE_LIST_LENGTH && list.records[0].cells.len() > 1;
    page.lists.iter().find(|list| list.min_length > list.records.len()).or(page.lists.iter().find(is_long))
}

fn has_shared_record(before: &Page, after: &Page) -> bool {
    let lists = find_long_list(before).and_then(|old| Some((old, after.find_list(&old.shape)?)));
    lists.is_some_and(|(old, new)| {
        old.records.iter().any(|record| new.records.iter().any(|other| other.quote.text == record.quote.text))
    })
}

/// Detects a virtualized list, which keeps only the records near the viewport.
fn has_dropped_first_record(before: &Page, after: &Page) -> bool {
    find_long_list(before).is_some_and(|old| {
        let mut records = after.lists.iter().filter(|list| list.shape == old.shape).flat_map(|list| &list.records);
        !records.any(|record| record.quote.text == old.records[0].quote.text)
    })
}

/// Detects "Load more", after which the page has its old records followed by new ones.
fn has_appended_records(before: &Page, after: &Page) -> bool {
    after.lists.iter().any(|list| {
        let old = before.lists.iter().find(|old| old.shape == list.shape && old.records.len() < list.records.len());
        old.is_some_and(|old| old.records.iter().zip(&list.records).all(|(old, new)| old.quote.text == new.quote.text))
    })
}
