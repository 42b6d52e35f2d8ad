//! Parses tables, cards and lists into records, and evaluates questions over them.

mod aggregate;
mod cards;
mod evaluation;
mod field;
mod filter;
mod grouping;
mod identity;
mod list;
mod lookup;
mod measure;
mod negation;
mod record;
mod reduce;
mod select;
mod state;
mod stated_size;
mod table;
mod terms;

pub(super) use evaluation::{Assessment, ListQuery, ListResult};
pub(super) use field::get_field;
pub(super) use identity::find_unrequested_filter;
pub(super) use list::{List, ListShape, parse_lists};
pub(super) use record::{Cell, Record};
pub(super) use reduce::{AggregationRow, reduce};
pub(super) use stated_size::{find_page_position, find_stated_size};
pub(super) use terms::find_role;

/// Why a list gives no answer to a question.
#[derive(Clone, Debug)]
enum Rejection {
    /// The question is not about this list.
    Unrelated,
    /// The question is about this list, but the answer would be a guess, for this reason.
    Unanswerable(String),
}

impl From<String> for Rejection {
    fn from(reason: String) -> Self {
        Self::Unanswerable(reason)
    }
}
