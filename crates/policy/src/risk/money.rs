//! Selects the amount of money that an action involves.

use pilothouse_core::ActionContext;
use pilothouse_text::quantity::find_money_amounts;

use super::keywords::{KeywordClass, NormalizedText};

/// How far before an amount a keyword such as "total" can be.
const MAX_TOTAL_DISTANCE_BYTES: usize = 40;

/// The byte offset and the text of each amount of money in `text` that is written in digits.
pub(super) fn find_amounts(text: &str) -> Vec<(usize, &str)> {
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    // The parser loads the lexicon on its first call, which most labels do not need.
    if !has_digit(text) {
        return Vec::new();
    }
    let amounts = find_money_amounts(text).into_iter().map(|span| (span.start, &text[span]));
    amounts.filter(|(_, amount)| has_digit(amount)).collect()
}

/// The last amount in `text` that is labelled as a total.
pub(super) fn find_total(text: &str) -> Option<&str> {
    let mut previous_end = 0;
    let mut total = None;
    for (start, amount) in find_amounts(text) {
        let label_start = text.ceil_char_boundary(start.saturating_sub(MAX_TOTAL_DISTANCE_BYTES)).max(previous_end);
        if NormalizedText::new(&text[label_start..start]).contains(KeywordClass::Total) {
            total = Some(amount);
        }
        previous_end = start + amount.len();
    }
    total
}

/// The amount in `text`, unless it has several that differ.
fn find_unique_amount(text: &str) -> Option<&str> {
    let amounts = find_amounts(text);
    let (_, first) = *amounts.first()?;
    amounts.iter().all(|(_, amount)| *amount == first).then_some(first)
}

/// The amount in the control's label, in an amount field or in the surrounding text, in that order. `None` if it is
/// ambiguous.
pub(super) fn find_action_cost(context: &ActionContext) -> Option<String> {
    let label = context.submits.as_ref().map_or(&context.visible_text, |form| &form.button);
    let mut amount_fields = context
        .fields
        .iter()
        .filter(|field| !field.value.is_empty() && NormalizedText::new(&field.name).contains(KeywordClass::Amount));
    let row_text = context.target.as_ref().map(|target| target.context.as_str());
    let mut surrounding_texts = [context.dialog.as_deref(), row_text, Some(&context.nearby_text)].into_iter().flatten();
    find_unique_amount(label)
        .or_else(|| amount_fields.next().map(|field| field.value.as_str()))
        .or_else(|| surrounding_texts.find_map(|text| find_total(text).or_else(|| find_unique_amount(text))))
        .map(str::to_owned)
}
