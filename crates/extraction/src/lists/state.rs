//! Reads a `State`, such as "in stock", from records.

use std::collections::HashSet;

use pilothouse_text::goal::StateFilter;
use pilothouse_text::lexicon::State;

use super::Rejection;
use super::measure::split_first_entry;
use super::negation::is_negated_at;
use super::record::{Cell, Record};

/// Reads `state` from text such as "Sold out", or from a boolean or a count under a heading such as "In stock". Also
/// returns the cell that has it.
pub fn find_state<'a>(record: &'a Record, state: &State) -> Option<(&'a Cell, bool)> {
    let get_count = |cell: &Cell| cell.quantities.first().filter(|count| count.is_scalar()).map(|count| count.value);
    let get_from_text = |cell: &Cell| {
        if state.negative.occurs_in(&cell.words) || state.implies_negative.occurs_in(&cell.words) {
            return Some(false);
        }
        let range = state.positive.find_in(&cell.words).or(state.implies_positive.find_in(&cell.words))?;
        Some(!is_negated_at(&cell.words, range.start) && get_count(cell).is_none_or(|count| count > 0.0))
    };
    let get_from_column = |cell: &Cell| {
        let value = cell.parse_boolean().or(get_count(cell).map(|count| count > 0.0))?;
        let heading_names_state =
            split_first_entry(&state.positive).last().is_some_and(|name| name.has_synonym_in(&cell.heading));
        if state.negative.occurs_in(&cell.heading) { Some(!value) } else { heading_names_state.then_some(value) }
    };
    // "Paid search campaign" is a name.
    let is_name = |cell: &Cell| cell.is_in_column && std::ptr::eq(cell, record.label());
    let mut cells = record.cells.iter().filter(|cell| !is_name(cell));
    let from_text = cells.clone().find_map(|cell| Some((cell, get_from_text(cell)?)));
    from_text.or_else(|| cells.find_map(|cell| Some((cell, get_from_column(cell)?))))
}

/// Whether each of `records` satisfies `filter`. If only one state is marked, an unmarked record has the opposite one.
pub fn match_state(filter: &StateFilter, records: &[&Record]) -> Result<Vec<bool>, Rejection> {
    let states = Vec::from_iter(records.iter().map(|record| find_state(record, filter.state)));
    let (column, first_state) = states.iter().flatten().next().ok_or(Rejection::Unrelated)?;
    let default_state = states.iter().flatten().all(|(_, state)| state == first_state).then_some(!first_state);
    let unmarked = records.iter().zip(&states).filter(|(_, state)| state.is_none());
    let unmarked_cells = unmarked.filter_map(|(record, _)| record.find_cell(&column.heading));
    let other_values: HashSet<_> = unmarked_cells.filter(|cell| cell.is_in_column).map(|cell| &cell.text).collect();
    if default_state == Some(filter.is_positive) && other_values.len() > 1 {
        let heading = column.format_heading();
        return Err(
            format!("The column “{heading}” has several values that may or may not be the requested state.").into()
        );
    }
    let is_match = |state: Option<bool>| (state.or(default_state) == Some(filter.is_positive)) != filter.is_negated;
    Ok(states.iter().map(|state| is_match(state.map(|(_, state)| state))).collect())
}
