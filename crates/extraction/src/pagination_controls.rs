//! Finds a list's pagination controls.

use std::sync::LazyLock;

use pilothouse_core::{Control, Observation};
use pilothouse_text::{WordClass, split_words};
use regex::Regex;

use super::lists::{List, find_page_position};
use super::page::Page;

static PAGE_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)(?:[?&]p=|\b(?:pg|page|paged)[=/-])(\d+)").expect("a valid pattern"));

pub(super) struct PaginationControls<'a> {
    pub page: &'a Page,
    pub observation: &'a Observation,
}

impl<'a> PaginationControls<'a> {
    /// The control that leads toward the first page. A button qualifies only if the current page is shown not to be the
    /// first.
    pub fn find_previous(&self) -> Option<&'a Control> {
        let is_later_number = |control: &Control| control.selected && get_page_number(control) > Some(1);
        let is_disabled_next =
            |control: &Control| control.disabled && WordClass::NextPageLink.matches(&split_words(&control.name));
        let is_after_first_page = find_page_position(&self.page.content).is_some_and(|(number, _)| number > 1)
            || self.observation.controls.iter().any(|control| is_later_number(control) || is_disabled_next(control));
        let is_safe = |control: &&Control| {
            control.href.as_ref().is_some_and(|href| !href.contains('#')) || is_after_first_page && self.has_list()
        };
        let first = self.find_by_number(1).filter(|_| self.has_list());
        self.find_by_class(WordClass::PreviousPageLink).filter(is_safe).or(first.filter(is_safe))
    }

    /// The control that opens the next page, whose page number is `number`.
    pub fn find_next(&self, number: usize) -> Option<&'a Control> {
        let is_last = find_page_position(&self.page.content).is_some_and(|(current, last)| current == last);
        let next = self.page.content.next.as_ref().filter(|control| self.can_change_page(control));
        next.or_else(|| self.find_by_class(WordClass::LoadMoreLink))
            .or_else(|| self.find_by_number(number))
            .filter(|control| !is_last && (control.href.is_some() || self.has_list()))
    }

    /// The "View all" control of `list`. It must be the only one with its name in the list's section.
    pub fn find_view_all(&self, list: &List) -> Option<&'a Control> {
        let label = list.view_all_label.as_ref()?;
        let is_in_section =
            |control: &Control| !control.repeated || split_words(&control.section) == list.records[0].section;
        self.get_usable_controls().find(|control| control.name.starts_with(label) && is_in_section(control))
    }

    /// Without a list, a "Next" button belongs to a form, which extraction must not submit.
    fn has_list(&self) -> bool {
        self.page.lists.iter().any(|list| {
            list.records.iter().any(|record| record.cells.len() > 1)
                || !list.is_inferred && !self.observation.controls.iter().any(|control| control.editable)
        })
    }

    fn can_change_page(&self, control: &Control) -> bool {
        let is_current_url = |href: &str| {
            url::Url::parse(&self.observation.url).and_then(|current_url| Ok(current_url.join(href)? == current_url))
        };
        control.href.as_ref().is_none_or(|href| href.contains('#') || is_current_url(href) != Ok(true))
    }

    fn get_usable_controls(&self) -> impl Iterator<Item = &'a Control> {
        let controls = self.observation.controls.iter();
        controls.filter(|control| {
            !control.disabled && !control.selected && !control.editable && self.can_change_page(control)
        })
    }

    fn find_by_class(&self, class: WordClass) -> Option<&'a Control> {
        self.get_usable_controls().find(|control| !control.repeated && class.matches(&split_words(&control.name)))
    }

    fn find_by_number(&self, number: usize) -> Option<&'a Control> {
        self.get_usable_controls().find(|control| get_page_number(control) == Some(number))
    }
}

/// The page that `control` opens, if its name is "Page N" or "N". A bare number whose context has words may be a
/// record's ID, so it counts only if the URL has the same page number.
fn get_page_number(control: &Control) -> Option<usize> {
    let digits = control.name.trim_prefix("Page ");
    let page_number = digits.parse().ok()?;
    let find_in_url = || Some(PAGE_PARAMETER.captures(control.href.as_ref()?)?.get(1)?.as_str());
    let is_page_link =
        digits != control.name || !control.context.contains(char::is_lowercase) || find_in_url() == Some(digits);
    is_page_link.then_some(page_number)
}
