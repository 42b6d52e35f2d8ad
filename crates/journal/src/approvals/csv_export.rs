//! Formats approvals as CSV whose cells stay text in a spreadsheet and in a terminal.

use csv::{QuoteStyle, WriterBuilder};
use itertools::Itertools;

use super::{Approval, COLUMN_NAMES};
use crate::sanitize_line;

/// A spreadsheet evaluates a cell that starts with one of these. Some locales also accept the full-width forms.
pub(super) const FORMULA_PREFIXES: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Returns a header row and one row for each approval.
pub fn format_approvals_csv(approvals: &[Approval]) -> String {
    const INFALLIBLE: &str = "writing to a Vec cannot fail";
    let mut writer = WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(Vec::new());
    writer.write_record(COLUMN_NAMES).expect(INFALLIBLE);
    for approval in approvals {
        writer.write_record(approval.list_cells().iter().map(|cell| escape_cell(cell))).expect(INFALLIBLE);
    }
    String::from_utf8(writer.into_inner().expect(INFALLIBLE)).expect("every cell is UTF-8")
}

/// Puts an apostrophe before a formula. Each part after a semicolon is escaped too, because a spreadsheet whose list
/// separator is the semicolon splits there, even inside the quotes.
fn escape_cell(cell: &str) -> String {
    let escape_part = |part: &str| {
        let is_ignored = |character: char| character.is_whitespace() || matches!(character, '"' | '\u{feff}');
        let is_formula = part.trim_start_matches(is_ignored).starts_with(FORMULA_PREFIXES);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    sanitize_line(cell).split(';').map(escape_part).join(";")
}
