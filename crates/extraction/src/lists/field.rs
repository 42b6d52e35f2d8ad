//! Reads one named field of a record as a JSON value.

use pilothouse_text::{LEXICON, Token, WordClass};
use serde_json::Value;

use super::measure::Measure;
use super::record::Record;
use super::state::find_state;

pub fn get_field(record: &Record, name: &[Token], is_numeric: bool, is_boolean: bool) -> Option<Value> {
    let count_shared_words = |heading: &[Token]| name.iter().filter(|word| word.has_synonym_in(heading)).count();
    let matching_cell = record
        .cells
        .iter()
        .rev()
        .filter(|cell| count_shared_words(&cell.heading) > 0)
        .max_by_key(|cell| count_shared_words(&cell.heading));
    let measures = Measure::collect(&[record]);
    let numeric_value = Measure::find_by_name(&measures, &Vec::from_iter(name), None)
        .and_then(|measure| measure.read_value(record).ok()?);
    if is_boolean {
        let state = LEXICON.states.iter().find_map(|state| {
            let expected_state =
                if state.negative.occurs_in(name) { false } else { state.positive.occurs_in(name).then_some(true)? };
            Some(find_state(record, state)?.1 == expected_state)
        });
        state.or_else(|| matching_cell?.parse_boolean()).map(Value::from)
    } else if is_numeric {
        numeric_value.map(|value| value.quantity.written_value.into())
    } else {
        let is_label = name.is_empty()
            || WordClass::LabelHeading.occurs_in(name)
            || name.iter().any(|word| record.label().words.contains(word));
        let cell = matching_cell.or(numeric_value.map(|value| value.cell)).or(is_label.then(|| record.label()));
        cell.map(|cell| cell.text.as_str().into())
    }
}
