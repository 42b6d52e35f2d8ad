//! The part of a page that an action affects.

use std::fmt;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Control, Digest, InputKind, VisitText, is_default, truncate};

/// The gate classifies an action by this, and an approval prompt shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct ActionContext {
    pub url: String,
    pub title: String,
    /// The control that the action reaches. For a key it is the focused control; for a drag, the drop target.
    pub target: Option<Control>,
    /// The target's visible text, which can differ from its accessible name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub visible_text: String,
    /// The form that the action would submit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub submits: Option<Submission>,
    /// The fields of the target's form, dialog or section.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Vec<Field>,
    /// The fields whose values differ from those that they appeared with, and the one that the action would change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed_fields: Vec<FieldChange>,
    /// The heading or label of that form, dialog or section.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heading: String,
    /// The page's main heading.
    #[serde(default, skip_serializing_if = "is_default")]
    pub page_heading: String,
    /// The text of the record that contains the target.
    #[serde(default, skip_serializing_if = "is_default")]
    pub row: String,
    /// The text of each selected row of a table, to which a bulk action applies.
    #[serde(default, skip_serializing_if = "is_default")]
    pub selected_rows: Vec<String>,
    /// The target declares that it opens a dialog.
    #[serde(default, skip_serializing_if = "is_default")]
    pub opens_dialog: bool,
    /// The target is the input of a terminal or a code console.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_console: bool,
    /// The target is the input of a code editor.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_code_editor: bool,
    /// The text of that form, dialog or section, with one block on each line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nearby_text: String,
    /// The text of the page dialog around the target, or of the open browser dialog.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dialog: Option<String>,
    /// Card or account fields are among `fields`, or a payment frame is next to them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub payment_fields: bool,
    /// The URL of the link, the form or the navigation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub destination: Option<String>,
    /// A hash of the target, every field's value (including private ones) and the nearby text, excluding clocks.
    pub digest: Digest,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Submission {
    /// `get`, `post` or `dialog`, or the override in a `_method` field or `data-method`.
    pub method: String,
    /// The name of the button that submits it.
    pub button: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Field {
    pub name: String,
    /// For a private field, at most a card or account's last four characters.
    pub value: String,
    pub kind: InputKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct FieldChange {
    pub name: String,
    /// `checked` or `unchecked` for a toggle. A private field's value is `‹private›` unless it is empty.
    pub old_value: String,
    pub new_value: String,
    pub kind: InputKind,
    /// The labels of its group, its column and its row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: String,
    /// Words from its `name`, `id` and `autocomplete` attributes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hints: String,
}

impl FieldChange {
    /// Its name, or else whatever else identifies it.
    pub fn get_label(&self) -> &str {
        [&self.name, &self.group, &self.hints]
            .into_iter()
            .find(|label| !label.is_empty())
            .map_or("A field", |label| label)
    }
}

/// `Role: "Viewer" → "Admin"`.
impl fmt::Display for FieldChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (old_value, new_value) = (truncate(&self.old_value, 80), truncate(&self.new_value, 80));
        write!(formatter, "{}: \"{old_value}\" → \"{new_value}\"", truncate(self.get_label(), 80))
    }
}
