//! An observation, prepared for matching.

mod cells;
mod control;

use std::cell::OnceCell;

use pilothouse_core::{Control, ControlId, InputKind, LineKind, Observation, Role};
use pilothouse_text::WordClass;
use pilothouse_text::normalize::contains_phrase;
use pilothouse_text::quantity::DecimalSeparator;
use pilothouse_text::similarity::{AnalyzedText, Term, get_weighted_mean};

pub use self::cells::Cell;
pub use self::control::IndexedControl;

/// A copy of the goal starts with this many of its words, and is all of it or longer than `MIN_GOAL_COPY_BYTES`.
const GOAL_PREFIX_WORD_COUNT: usize = 3;
const MIN_GOAL_COPY_BYTES: usize = 30;
const LINK_HEAVY_LINK_COUNT: usize = 15;
const MAX_TOOLBAR_BYTES: usize = 100;
const MAX_ROW_LINE_COUNT: usize = 12;

pub struct Page<'a> {
    pub observation: &'a Observation,
    /// In document order.
    pub controls: Vec<IndexedControl<'a>>,
    /// The title, the headings and the page's entry in the site's menu.
    pub topic: AnalyzedText,
    /// The text of each line, without controls and without any copy of the goal. Empty lines are omitted.
    pub lines: Vec<String>,
    pub first_heading: Option<String>,
    /// The text that `lines` and `cells` omit.
    goal: &'a str,
    link_count: usize,
    cells: OnceCell<Vec<Cell>>,
    subjects: OnceCell<Vec<Cell>>,
    path_segments: OnceCell<Vec<Cell>>,
    body_text: OnceCell<AnalyzedText>,
    decimal_separator: OnceCell<DecimalSeparator>,
}

impl<'a> Page<'a> {
    pub fn new(observation: &'a Observation, goal: &'a str) -> Self {
        let lines =
            observation.lines.iter().map(|line| (line.kind, strip_goal_text(&observation.get_line_text(line), goal)));
        let lines: Vec<(LineKind, String)> = lines.filter(|(_, text)| !text.is_empty()).collect();
        let rows: Vec<&str> = observation.controls.iter().filter(|it| it.repeated).map(|it| &*it.context).collect();
        let headings = lines.iter().filter(|(kind, _)| *kind == LineKind::Heading).map(|(_, text)| text.as_str());
        let first_heading = headings.clone().next().map(str::to_owned);
        let headings = headings.filter(|heading| !rows.iter().any(|row| row.contains(heading)));
        let is_current = |it: &&Control| it.selected && it.role == Role::Link && it.region == Some(Role::Navigation);
        let current = observation.controls.iter().filter(is_current).map(|it| it.name.as_str());
        let topic: Vec<&str> =
            headings.chain(current).chain([observation.title.as_str()]).chain(observation.modal.as_deref()).collect();
        let path = observation.url.split(['?', '#']).next().unwrap_or_default();
        let index_control =
            |(index, control)| IndexedControl::new(index, control, &get_row_text(control, observation), path, goal);
        let mut controls: Vec<IndexedControl> = observation.controls.iter().enumerate().map(index_control).collect();
        label_range_handles(&mut controls);
        mark_search_boxes(&mut controls);
        unmark_duplicate_toolbars(&mut controls);
        let link_count = controls.iter().filter(|control| control.leaves_page()).count();
        Self {
            observation,
            controls,
            topic: AnalyzedText::new(&topic.join(" ")),
            lines: lines.into_iter().map(|(_, text)| text).collect(),
            first_heading,
            goal,
            link_count,
            cells: OnceCell::new(),
            subjects: OnceCell::new(),
            path_segments: OnceCell::new(),
            body_text: OnceCell::new(),
            decimal_separator: OnceCell::new(),
        }
    }

    /// The text outside controls.
    pub fn body_text(&self) -> &AnalyzedText {
        self.body_text.get_or_init(|| AnalyzedText::new(&self.lines.join(" ")))
    }

    /// The separator that most numbers in the controls' names and rows use.
    pub fn get_decimal_separator(&self) -> DecimalSeparator {
        let texts = self.controls.iter().flat_map(|control| [control.name.as_str(), &control.row_text]);
        *self.decimal_separator.get_or_init(|| DecimalSeparator::detect(texts, ""))
    }

    /// Whether the topic or the fields' values contain `name`.
    pub fn is_about(&self, name: &[Term]) -> bool {
        let fields = self.controls.iter().filter(|it| it.accepts_text() && !it.is_search_box());
        let values = AnalyzedText::new(&fields.filter_map(|it| it.value.as_deref()).collect::<Vec<_>>().join(" "));
        get_weighted_mean(name, |term| self.topic.get_best_similarity(term).max(values.get_best_similarity(term))) > 0.8
    }

    pub fn get_control(&self, id: ControlId) -> Option<&IndexedControl<'a>> {
        self.controls.iter().find(|control| control.id == id)
    }

    pub fn enabled(&self) -> impl Iterator<Item = &IndexedControl<'a>> + Clone {
        self.controls.iter().filter(|control| !control.disabled)
    }

    /// The enabled controls that are not fields.
    pub fn clickable(&self) -> impl Iterator<Item = &IndexedControl<'a>> + Clone {
        self.enabled().filter(|control| !control.is_field())
    }

    /// The clickable controls that do not navigate to another host.
    pub fn explorable(&self) -> impl Iterator<Item = &IndexedControl<'a>> + Clone {
        let get_host = |url: &'a str| url.split('/').nth(2);
        let current = get_host(&self.observation.url);
        self.clickable().filter(move |control| {
            !control.leaves_page() || control.control.href.as_deref().and_then(get_host) == current
        })
    }

    /// Whether the control links to a subpath of this page, as a project's "Issues" link does.
    pub fn links_to_subpath(&self, control: &IndexedControl) -> bool {
        let current = self.observation.url.split('?').next().unwrap_or_default().trim_end_matches('/');
        current.matches('/').count() > 2
            && control
                .href
                .as_ref()
                .and_then(|href| href.strip_prefix(current))
                .is_some_and(|rest| rest.len() > 1 && rest.starts_with('/'))
    }

    /// Whether the page has so many links that its other controls are unlikely to be a step's target.
    pub fn is_link_heavy(&self) -> bool {
        self.link_count >= LINK_HEAVY_LINK_COUNT
    }

    /// The first heading, the document's title and the text of an open dialog.
    pub fn get_title(&self) -> AnalyzedText {
        let titles = self.first_heading.iter().chain([&self.observation.title]).chain(&self.observation.modal);
        AnalyzedText::new(&Vec::from_iter(titles.map(String::as_str)).join(" "))
    }

    /// Whether it lists the results of a search, so that its title may repeat the query.
    pub fn is_search_results(&self) -> bool {
        let has_parameters = self.observation.url.contains('?');
        let is_query_field =
            |it: &IndexedControl| it.is_search_box() || it.accepts_text() && self.is_search_form(it.form);
        let has_query = self.controls.iter().any(|control| control.filled && is_query_field(control));
        has_parameters && has_query
            || (has_parameters || has_query) && self.get_title().contains(WordClass::SearchResultsTitle)
    }

    /// Whether each submit button of `form` searches or filters.
    pub fn is_search_form(&self, form: Option<u32>) -> bool {
        let mut buttons = self.controls.iter().filter(|it| it.submits && !it.editable && it.form == form).peekable();
        buttons.peek().is_some() && buttons.all(|button| button.label.contains(WordClass::SearchField))
    }

    /// Whether the view omits items that are off screen.
    pub fn has_omission(&self) -> bool {
        self.observation.lines.iter().any(|line| matches!(line.kind, LineKind::Omission { .. }))
    }

    pub fn has_password_field(&self) -> bool {
        self.enabled().any(|control| control.is_password() && control.covered_by.is_none())
    }
}

/// Appends "minimum" and "maximum" to the labels of a range's two handles, which often have the same name.
fn label_range_handles(controls: &mut [IndexedControl]) {
    let sliders: Vec<usize> =
        controls.iter().filter(|control| control.role == Role::Slider).map(|control| control.index).collect();
    if let [low, high] = sliders[..]
        && controls[low].name == controls[high].name
        && controls[low].rect.y == controls[high].rect.y
    {
        for (index, end) in [(low, "minimum"), (high, "maximum")] {
            controls[index].label = AnalyzedText::new(&format!("{} {end}", controls[index].label.normalized));
        }
    }
}

/// Clears `repeated` on a toolbar that appears above and below the content, because its copies are not rows.
fn unmark_duplicate_toolbars(controls: &mut [IndexedControl]) {
    let is_copy = |control: &IndexedControl| {
        let toolbar: Vec<&IndexedControl> = controls.iter().filter(|it| it.context == control.context).collect();
        let duplicates = || controls.iter().filter(|it| it.name == control.name && it.role == control.role);
        toolbar.iter().any(|it| it.leaves_page())
            && duplicates().count() == 2
            && duplicates().all(|it| it.context == control.context && it.href == control.href)
            && control.context.split(' ').all(|word| toolbar.iter().any(|it| it.name.contains(word)))
    };
    let is_short =
        |control: &&IndexedControl| control.repeated && (1..=MAX_TOOLBAR_BYTES).contains(&control.context.len());
    let copies: Vec<usize> = controls.iter().filter(is_short).filter(|it| is_copy(it)).map(|it| it.index).collect();
    for index in copies {
        (controls[index].repeated, controls[index].row) = (false, AnalyzedText::default());
    }
}

/// Sets `is_search`. A search box may have no such label: it may be the only field of a search form, or a filter
/// outside any form.
fn mark_search_boxes(controls: &mut [IndexedControl]) {
    let is_search = |field: &IndexedControl| {
        let form_controls = controls.iter().filter(|it| it.form == field.form);
        let is_alone = || match field.form {
            Some(_) => form_controls.clone().filter(|it| it.accepts_text()).count() == 1,
            None => field.name.is_empty(),
        };
        let has_button = || form_controls.clone().any(|it| it.submits && it.label.normalized == "search");
        let has_save_button =
            || form_controls.clone().any(|it| it.submits && it.label.contains(WordClass::CreateOrSaveLabel));
        field.role == Role::Searchbox
            || field.is_kind(InputKind::Search)
            || field.label.contains(WordClass::SearchField)
                && !field.is_kind(InputKind::TextArea)
                && (field.form.is_none() || !has_save_button() || has_button())
            || (field.is_in_region(&[Role::Search]) || field.form.is_some() && has_button()) && is_alone()
            || field.form.is_none()
                && !field.popup
                && ["search", "filter"].iter().any(|it| contains_phrase(&field.hints, it))
    };
    let indexes: Vec<usize> =
        controls.iter().filter(|it| it.accepts_text() && is_search(it)).map(|it| it.index).collect();
    indexes.into_iter().for_each(|index| controls[index].is_search = true);
}

/// Removes a copy of `goal` from `text`. A page may print its own instructions, and they do not describe the adjacent
/// control.
fn strip_goal_text(text: &str, goal: &str) -> String {
    let prefix: Vec<&str> = goal.split_whitespace().take(GOAL_PREFIX_WORD_COUNT).collect();
    let Some(start) = text.find(&prefix.join(" ")).filter(|_| prefix.len() == GOAL_PREFIX_WORD_COUNT) else {
        return text.to_owned();
    };
    let length: usize =
        text[start..].chars().zip(goal.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let is_whole = length == goal.len()
        && (goal.ends_with('.') || goal.split(' ').count() >= 2 * GOAL_PREFIX_WORD_COUNT)
        || length > MIN_GOAL_COPY_BYTES;
    if is_whole { format!("{}{}", &text[..start], &text[start + length..]).trim().to_owned() } else { text.to_owned() }
}

/// The control's context. If similar controls have the same context, returns the text since the previous one of them.
fn get_row_text(control: &Control, observation: &Observation) -> String {
    // Similar controls may differ by a number: "Book for $80", "Book for $95".
    let strip_numbers = |name: &str| name.replace(|c: char| c.is_ascii_digit() || ".,".contains(c), "");
    let is_duplicate = |other: &&Control| {
        other.id != control.id
            && other.context == control.context
            && strip_numbers(&other.name) == strip_numbers(&control.name)
    };
    let may_have_duplicates =
        !control.context.is_empty() && control.checked.is_none() && !strip_numbers(&control.name).is_empty();
    let duplicates = observation.controls.iter().filter(|_| may_have_duplicates).filter(is_duplicate);
    let duplicates: Vec<ControlId> = duplicates.map(|duplicate| duplicate.id).collect();
    let Some(line) =
        observation.lines.iter().position(|line| !duplicates.is_empty() && line.control_ids.contains(&control.id))
    else {
        return control.context.clone();
    };
    let before = observation.lines[..=line].iter().rev().take(MAX_ROW_LINE_COUNT);
    let row_lines = before.take_while(|line| !duplicates.iter().any(|duplicate| line.control_ids.contains(duplicate)));
    // A toolbar under a table does not belong to the table's rows.
    if row_lines.clone().skip(1).filter(|line| !line.control_ids.is_empty() && line.text.contains(" | ")).count() > 1 {
        return control.context.clone();
    }
    let mut texts: Vec<String> = row_lines.map(|line| observation.get_line_text(line)).collect();
    texts.reverse();
    Some(texts.join(" ")).filter(|row| !row.trim().is_empty()).unwrap_or_else(|| control.context.clone())
}
