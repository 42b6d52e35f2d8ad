//! An interactive element of a page.

use std::{fmt, ops};

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Digest, InputKind, Rect, Role, VisitText, is_default, truncate};

/// Identifies a control for as long as the top-level document lives, including after a re-render.
pub type ControlId = u32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Control {
    pub id: ControlId,
    pub role: Role,
    pub name: String,
    pub rect: Rect,
    /// A hash of its document, role, name, destination, state and row. Input is rejected if it has changed.
    #[serde(rename = "guard")]
    pub fingerprint: Digest,
    /// A field's text or a select's chosen label. Absent when empty or private.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    /// A password, card, one-time-code, ID or key field. Its value is never read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    /// The field has a value, private or not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub filled: bool,
    /// It accepts the `type` action.
    #[serde(default, skip_serializing_if = "is_default")]
    pub editable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: Option<InputKind>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub placeholder: Option<String>,
    /// Words from its id, name, autocomplete, title and classes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hints: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checked: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expanded: Option<bool>,
    /// Selected, pressed or current.
    #[serde(default, skip_serializing_if = "is_default")]
    pub selected: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub readonly: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub focused: bool,
    /// It opens a list, menu or dialog, or shows suggestions during typing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub popup: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub draggable: bool,
    /// The validation message of an invalid field, which is empty if the page gives none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub invalid: Option<String>,
    /// A native select's options.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Vec<SelectOption>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub range: Option<Range>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub href: Option<String>,
    /// The text of its row or card.
    #[serde(default, skip_serializing_if = "is_default")]
    pub context: String,
    /// Another control has the same role and name, so only `context` distinguishes them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeated: bool,
    /// The label of its group or dialog, or else the heading above it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub section: String,
    /// The role of the nearest landmark or composite widget, such as `navigation`, `dialog` or `listbox`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub region: Option<Role>,
    /// Equal for the controls of one form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub submits: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub off_screen: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub covered_by: Option<String>,
    /// The origin of its frame, when that is not the top document.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frame: Option<String>,
}

impl Control {
    /// `button "Delete" (Invoice 1042)`, for messages and captions.
    pub fn label(&self) -> String {
        let label = format!("{} \"{}\"", self.role, truncate(&self.name, 80));
        match self.context.as_str() {
            "" => label,
            context => format!("{label} ({})", truncate(context, 80)),
        }
    }

    /// The control's entry in the view without its ID: role, name, value and states.
    pub fn display_state(&self) -> impl fmt::Display {
        fmt::from_fn(move |formatter| {
            write!(formatter, "{} \"{}\"", self.role, truncate(&self.name, 120))?;
            match &self.value {
                Some(value) => write!(formatter, " = \"{}\"", truncate(value, 200).replace('\n', "\\n"))?,
                None if self.filled => write!(formatter, " = ‹private›")?,
                None => {}
            }
            let states = [
                (self.checked == Some(true), "checked"),
                (self.checked == Some(false), "unchecked"),
                (self.expanded == Some(true), "expanded"),
                (self.expanded == Some(false), "collapsed"),
                (self.selected, "selected"),
                (self.required, "required"),
                (self.readonly, "readonly"),
                (self.disabled, "disabled"),
                (self.invalid.is_some(), "invalid"),
                (self.covered_by.is_some(), "covered"),
            ];
            states.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, state)| write!(formatter, " {state}"))
        })
    }

    /// Whether `range` of `text` is where the `Display` implementation writes an ID.
    pub fn is_id_position(text: &str, range: &ops::Range<usize>) -> bool {
        text[..range.start].ends_with('[') && text[range.end..].starts_with("] ")
    }
}

/// The control's entry in the view.
impl fmt::Display for Control {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{}] {}", self.id, self.display_state())
    }
}

/// Compares accessible names, ignoring case, surrounding whitespace, and the `:` or `*` that a form adds to a label.
pub fn is_same_name(left: &str, right: &str) -> bool {
    let normalize =
        |name: &str| name.trim_matches(|c: char| c.is_whitespace() || matches!(c, ':' | '*')).to_lowercase();
    normalize(left) == normalize(right)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct SelectOption {
    pub label: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub selected: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
}

/// The bounds of a slider or a number field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Range {
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub step: Option<f64>,
}
