//! `IndexedControl`: a control with its analyzed text.

use std::cell::OnceCell;
use std::ops::Deref;

use pilothouse_core::{Control, InputKind, Role};
use pilothouse_text::WordClass;
use pilothouse_text::lexicon::Verb;
use pilothouse_text::similarity::{AnalyzedText, Term};

use super::strip_goal_text;
use crate::scorer::MIN_SYNONYM_SCORE;
use crate::state::Attempt;

/// The maximum length of a row that serves as its control's caption.
const MAX_CAPTION_BYTES: usize = 40;
const MAX_EDITOR_TERM_COUNT: usize = 5;
const MIN_RECORD_WORD_COUNT: usize = 3;
/// The input types whose names describe a field's purpose.
const DESCRIPTIVE_KINDS: &[InputKind] = &[
    InputKind::Date,
    InputKind::Time,
    InputKind::Email,
    InputKind::Tel,
    InputKind::Url,
    InputKind::Password,
    InputKind::Color,
];

pub struct IndexedControl<'a> {
    pub control: &'a Control,
    /// The index in `Page::controls`.
    pub index: usize,
    /// The page's URL, without its query and fragment.
    path: &'a str,
    pub label: AnalyzedText,
    pub row: AnalyzedText,
    /// The row's source text, for parsing prices and dates.
    pub row_text: String,
    pub group: AnalyzedText,
    /// The placeholder, id, classes and input type.
    pub hint_text: AnalyzedText,
    /// Whether other controls have the same name, so that only the row identifies it.
    pub repeated: bool,
    pub(super) is_search: bool,
    option_labels: OnceCell<Vec<AnalyzedText>>,
}

impl Deref for IndexedControl<'_> {
    type Target = Control;

    fn deref(&self) -> &Control {
        self.control
    }
}

impl<'a> IndexedControl<'a> {
    pub(super) fn new(index: usize, control: &'a Control, row: &str, path: &'a str, goal: &str) -> Self {
        let placeholder = control.placeholder.as_deref().unwrap_or_default();
        let kind = control.kind.as_ref().filter(|kind| DESCRIPTIVE_KINDS.contains(kind)).map_or("", InputKind::as_str);
        let is_field = control.editable || control.kind.is_some() && control.role != Role::Button;
        let name = if is_field { strip_goal_text(&control.name, goal) } else { control.name.clone() };
        let hints = if name == control.name { control.hints.as_str() } else { "" };
        let name = ["(required)", "(optional)"].iter().fold(name, |name, marker| name.replace(marker, ""));
        let caption = if control.range.is_some() && row.len() <= MAX_CAPTION_BYTES { row } else { "" };
        let name = [&name, placeholder, caption, hints].into_iter().find(|name| !name.is_empty());
        Self {
            control,
            index,
            path,
            label: AnalyzedText::new(name.unwrap_or_default()),
            row: AnalyzedText::new(&strip_goal_text(row, goal)),
            row_text: row.to_owned(),
            group: AnalyzedText::new(&strip_goal_text(&control.section, goal)),
            hint_text: AnalyzedText::new(&format!("{placeholder} {hints} {kind}")),
            repeated: control.repeated,
            is_search: false,
            option_labels: OnceCell::new(),
        }
    }

    /// The labels of a native select's options.
    pub fn option_labels(&self) -> &[AnalyzedText] {
        self.option_labels.get_or_init(|| self.options.iter().map(|option| AnalyzedText::new(&option.label)).collect())
    }

    /// The row if it is short enough to be a caption, or else the label.
    pub fn caption(&self) -> &AnalyzedText {
        if self.row.normalized.len() <= MAX_CAPTION_BYTES + self.name.len()
            && !self.label.contains(WordClass::ExpandLabel)
        {
            &self.row
        } else {
            &self.label
        }
    }

    /// Identifies the control across observations. A link or a site menu has the same key on every page.
    pub fn key(&self) -> Attempt {
        Attempt::Control(match &self.href {
            Some(url) if self.leaves_page() => format!("{url} {}", self.name),
            _ if self.is_in_region(&[Role::Navigation]) && self.popup && !self.repeated => {
                format!("{} {}", self.name, self.rect.x)
            }
            _ => format!("{} {} {}", self.path, self.id, self.role),
        })
    }

    pub fn is_kind(&self, kind: InputKind) -> bool {
        self.kind == Some(kind)
    }

    /// Whether its role or input type is one of `roles`, which are spelled as in the lexicon.
    pub fn has_any_role(&self, roles: &[String]) -> bool {
        roles
            .iter()
            .any(|role| role == self.role.as_str() || self.kind.as_ref().is_some_and(|kind| role == kind.as_str()))
    }

    pub fn is_in_region(&self, regions: &[Role]) -> bool {
        self.region.as_ref().is_some_and(|region| regions.contains(region))
    }

    /// Whether it is in a site-wide landmark, and not in the page's content.
    pub fn is_site_wide(&self) -> bool {
        self.is_in_region(&[Role::Navigation, Role::Banner, Role::ContentInfo, Role::Complementary, Role::MenuBar])
    }

    pub fn has_label_or_hint(&self, class: WordClass) -> bool {
        self.label.contains(class) || self.hint_text.contains(class)
    }

    /// Whether it has a value that is typed, selected or set by sliding.
    pub fn is_field(&self) -> bool {
        let has_field_role = matches!(self.role, Role::Textbox | Role::Searchbox | Role::SpinButton | Role::Slider);
        self.editable || !self.options.is_empty() || has_field_role
    }

    pub fn accepts_text(&self) -> bool {
        self.editable && !self.readonly
    }

    pub fn is_password(&self) -> bool {
        self.is_kind(InputKind::Password)
    }

    pub fn is_search_box(&self) -> bool {
        self.is_search
    }

    /// Whether it is a scripted replacement for a `<select>`.
    pub fn is_dropdown(&self) -> bool {
        let has_dropdown_hints = || {
            self.form.is_some()
                && !self.submits
                && !self.is_toggle()
                && self.hint_text.contains(WordClass::DropdownHint)
                && !self.label.contains(WordClass::DropdownHint)
        };
        !self.accepts_text()
            && self.options.is_empty()
            && !self.leaves_page()
            && (self.popup || self.role == Role::Combobox || has_dropdown_hints())
    }

    /// Whether it accepts several suggestions, as a "Tags" field does.
    pub fn is_multi_value(&self) -> bool {
        self.accepts_text()
            && self.popup
            && self.label.normalized.ends_with('s')
            && !self.label.normalized.ends_with("ss")
            && !self.is_search_box()
    }

    /// Whether it has a checked state. A button that opens a menu is excluded.
    pub fn is_toggle(&self) -> bool {
        self.checked.is_some() && !(self.popup && self.role == Role::Button)
    }

    /// Whether it is a checkbox that only selects its row for a bulk action.
    pub fn selects_row(&self) -> bool {
        self.is_toggle() && self.verb() == Some(Verb::Choose)
    }

    pub fn is_in_dialog(&self) -> bool {
        self.is_in_region(&[Role::Dialog, Role::AlertDialog])
    }

    pub fn encloses(&self, other: &Self) -> bool {
        let (outer, inner) = (self.rect, other.rect);
        self.index < other.index
            && inner.width > 0
            && outer.x <= inner.x
            && inner.x + inner.width <= outer.x + outer.width
            && outer.y <= inner.y
            && inner.y + inner.height <= outer.y + outer.height
    }

    pub fn is_on(&self) -> bool {
        self.checked.unwrap_or(self.selected)
    }

    pub fn leaves_page(&self) -> bool {
        let is_other_page = |href: &String| match href.split_once('#') {
            Some((base, fragment)) => {
                fragment.starts_with(['/', '!']) || base.split('?').next() != Some(self.path) && !base.is_empty()
            }
            None => !href.starts_with("javascript:"),
        };
        self.href.as_ref().is_some_and(is_other_page)
    }

    /// Whether it is a link that also has a menu, or an entry with a submenu.
    pub fn opens_on_hover(&self) -> bool {
        self.popup && (self.leaves_page() || self.role == Role::MenuItem && self.is_in_region(&[Role::Menu]))
    }

    /// Whether it is a link with the size of the list that it opens: "Trash (1)".
    pub fn is_list_link(&self) -> bool {
        let count = self.name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
        self.leaves_page() && count.is_some_and(|(_, count)| count.parse::<u32>().is_ok())
    }

    /// Whether it opens a menu or a section.
    pub fn is_menu(&self) -> bool {
        let starts_with_expander =
            self.label.normalized.split(' ').next().is_some_and(|it| WordClass::ExpandLabel.contains(it));
        let is_labeled =
            starts_with_expander || self.label.terms.len() <= 2 && self.label.contains(WordClass::ExpandLabel);
        !self.is_toggle() && (self.popup || self.expanded.is_some() || is_labeled && !self.leaves_page())
    }

    /// Whether it reveals the fields of a record, as an Edit button or a pencil icon does.
    pub fn is_editor(&self) -> bool {
        let is_edit = |term: &Term| term.get_similarity(&Term::new("edit")) > MIN_SYNONYM_SCORE;
        let is_labeled =
            self.label.terms.first().is_some_and(is_edit) && self.label.terms.len() <= MAX_EDITOR_TERM_COUNT;
        let is_icon = (self.is_icon() || self.name == self.hints) && self.hint_text.terms.iter().any(is_edit);
        (is_labeled || is_icon) && !self.label.contains(WordClass::SaveLabel) && !self.submits && !self.is_toggle()
    }

    /// Whether its row looks like a record, with a number or a date and several words besides its own name.
    pub fn has_record_row(&self) -> bool {
        let is_other_word = |word: &&str| word.contains(char::is_alphabetic) && !self.name.contains(word);
        !self.is_site_wide()
            && self.row_text.contains(|c: char| c.is_ascii_digit())
            && self.row_text.split(' ').filter(is_other_word).count() >= MIN_RECORD_WORD_COUNT
    }

    /// The verb that the label starts with.
    pub fn verb(&self) -> Option<Verb> {
        Verb::from_spelling(self.label.normalized.split(' ').next()?)
    }

    /// Whether its name is a symbol or an emoji, so that only its hints describe it.
    pub fn is_icon(&self) -> bool {
        !self.name.contains(char::is_alphanumeric)
    }

    /// Whether an exploratory click on it could have side effects.
    pub fn is_risky(&self) -> bool {
        self.submits || self.is_toggle() || self.label.contains(WordClass::RiskyLabel) && !self.is_site_wide()
    }
}
