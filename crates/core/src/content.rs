//! The text of a whole page.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Control, VisitText, is_default};

/// A whole page as blocks of text, for extraction and for answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct PageContent {
    pub url: String,
    pub title: String,
    pub lang: String,
    pub blocks: Vec<Block>,
    /// The values of the search fields and filter controls that are set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub filters: Vec<String>,
    /// The names of the selected tabs and navigation links.
    #[serde(default, skip_serializing_if = "is_default")]
    pub selected_labels: Vec<String>,
    /// The control that leads to the next page of a list.
    pub next: Option<Control>,
    /// The page exceeds the size limit, so `blocks` is incomplete.
    pub truncated: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type, VisitText)]
pub struct Block {
    pub kind: BlockKind,
    pub text: String,
    /// A row's cells, or the separate lines of a list item or card.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cells: Vec<String>,
    /// Equal for the rows of one table and the items of one list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: Option<u32>,
    /// From 1 for a heading, and otherwise 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heading_level: u32,
    /// The indexes of the `cells` that a `rowspan` repeats from the row above.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeated_cells: Vec<u32>,
    /// A lower bound on the size of its list, from ARIA attributes or from the space reserved for unrendered rows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_list_length: u32,
    /// It is a row that is styled as a total.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_emphasized: bool,
    /// It is in a menu, a sidebar or another region that is not the page's content.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_navigation: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type, VisitText)]
#[serde(rename_all = "snake_case")]
pub enum BlockKind {
    Heading,
    #[default]
    Text,
    HeaderRow,
    Row,
    /// A row whose only cell spans the table, such as a group's title.
    SpanningRow,
    FooterRow,
    /// A label and its value, from a description list, a property table or a form.
    Field,
    /// A list item, or one of several similar cards.
    Item,
}
