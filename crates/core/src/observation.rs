//! A snapshot of the active tab: its controls, and the lines of the view that a decider gets.

use std::fmt;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Control, ControlId, DialogKind, VisitText, is_default, role::impl_type_as_string};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Observation {
    pub url: String,
    pub title: String,
    /// The BCP 47 tag that ambiguous dates follow: the task's locale, or else the page's, or else the browser's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub locale: String,
    /// The HTTP status of the top document, if it is 400 or more.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error_status: Option<u16>,
    pub width: u32,
    pub height: u32,
    /// Pixels that the page, or its main scroll container, can still scroll up.
    pub above: u32,
    /// Pixels that it can still scroll down.
    pub below: u32,
    /// In document order: all that are on screen, and as many off screen as the token budget allows.
    pub controls: Vec<Control>,
    /// The view, already within its token budget.
    pub lines: Vec<Line>,
    /// The text of visible alerts, status regions and validation messages.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alerts: Vec<String>,
    /// The label and text of an open modal dialog in the page.
    #[serde(default, skip_serializing_if = "is_default")]
    pub modal: Option<String>,
    /// An open JavaScript dialog. It blocks the page, so `controls` is empty.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dialog: Option<Dialog>,
    /// The URLs of the visible frames.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frames: Vec<String>,
}

impl Observation {
    pub fn get_control(&self, id: ControlId) -> Option<&Control> {
        self.controls.iter().find(|control| control.id == id)
    }

    /// The controls that `line` lists, in order.
    pub fn get_line_controls(&self, line: &Line) -> impl Iterator<Item = &Control> {
        line.control_ids.iter().filter_map(|id| self.get_control(*id))
    }

    /// The text of `line` without the heading prefix and the controls' entries.
    pub fn get_line_text(&self, line: &Line) -> String {
        let text = match line.kind {
            LineKind::Heading => line.text.replacen(Line::HEADING_PREFIX, "", 1),
            _ => line.text.clone(),
        };
        let text = self.get_line_controls(line).fold(text, |text, control| text.replace(&control.to_string(), ""));
        text.trim().to_owned()
    }

    /// The view as it is sent to a model.
    pub fn to_prompt_text(&self) -> String {
        let lines: Vec<&str> = self.lines.iter().map(|line| line.text.as_str()).collect();
        lines.join("\n")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Line {
    /// Formatted for a model. Code reads `kind`, `control_ids` and `Observation::get_line_text` instead of parsing it.
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: LineKind,
    /// The controls whose entries are in `text`, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub control_ids: Vec<ControlId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub off_screen: bool,
    /// The page updates it without input, like a clock, so a change to it is not an action's effect.
    #[serde(default, skip_serializing_if = "is_default")]
    pub volatile: bool,
}

impl Line {
    /// Precedes the text of a `LineKind::Heading`.
    pub const HEADING_PREFIX: &str = "# ";

    /// The line that replaces `count` omitted items.
    pub fn new_omission(count: u32) -> Self {
        let (text, kind) = (format!("… +{count} more items"), LineKind::Omission { count });
        Self { text, kind, off_screen: true, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    #[default]
    Text,
    Heading,
    /// Precedes the lines of an embedded frame.
    Frame,
    /// Replaces `count` items that the view omits.
    Omission {
        count: u32,
    },
}

/// A line that an action added to the view or removed from it. It is serialized as `+ text` or `- text`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, VisitText)]
#[serde(from = "String", into = "String")]
pub struct LineChange {
    pub kind: ChangeKind,
    /// The `Line::text`.
    pub text: String,
}

impl_type_as_string!(LineChange);

#[derive(Clone, Copy, Debug, PartialEq, Eq, VisitText)]
pub enum ChangeKind {
    Added,
    Removed,
}

impl fmt::Display for LineChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", if self.kind == ChangeKind::Added { '+' } else { '-' }, self.text)
    }
}

impl From<LineChange> for String {
    fn from(change: LineChange) -> Self {
        change.to_string()
    }
}

impl From<String> for LineChange {
    fn from(serialized: String) -> Self {
        let (kind, text) = match serialized.strip_prefix("- ") {
            Some(text) => (ChangeKind::Removed, text),
            None => (ChangeKind::Added, serialized.strip_prefix("+ ").unwrap_or(&serialized)),
        };
        Self { kind, text: text.to_owned() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Dialog {
    pub kind: DialogKind,
    pub message: String,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Role;

    #[test]
    fn line_text_excludes_markup_but_keeps_similar_page_text() {
        let control = Control { id: 12, role: Role::Link, name: "Edit".into(), ..Control::default() };
        let heading = Line {
            text: format!("# Note [3] {control}"),
            kind: LineKind::Heading,
            control_ids: vec![12],
            ..Line::default()
        };
        let text = Line { text: "# of items: [12]".into(), ..Line::default() };
        let observation = Observation { controls: vec![control], ..Observation::default() };
        assert_eq!(observation.get_line_text(&heading), "Note [3]");
        assert_eq!(observation.get_line_text(&text), "# of items: [12]");
    }

    #[test]
    fn line_change_round_trips_through_its_string_form() {
        for (serialized, kind, text) in [("+ - a", ChangeKind::Added, "- a"), ("- + b", ChangeKind::Removed, "+ b")] {
            let change: LineChange = serde_json::from_value(serialized.into()).unwrap();
            assert_eq!(change, LineChange { kind, text: text.into() });
            assert_eq!(serde_json::to_value(change).unwrap(), serialized);
        }
    }
}
