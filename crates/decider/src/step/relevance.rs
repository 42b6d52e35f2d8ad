//! Ranks options by the number of words that they share with the task.

use std::collections::HashSet;

use pilothouse_core::{Control, DecisionInput, Role};
use pilothouse_text::similarity::get_search_keys;

pub(super) struct Relevance(HashSet<String>);

impl Relevance {
    pub fn new(input: &DecisionInput) -> Self {
        let inputs = input.inputs.iter().map(|task_input| &task_input.name);
        let texts = std::iter::once(&input.goal).chain(&input.instructions).chain(inputs);
        Self(texts.flat_map(|text| get_search_keys(text)).collect())
    }

    pub fn score_text(&self, text: &str) -> usize {
        get_search_keys(text).iter().filter(|term| self.0.contains(*term)).collect::<HashSet<_>>().len()
    }

    /// Shared words have the highest weight, then being in the viewport, then not being a link.
    pub fn score_control(&self, control: &Control) -> usize {
        let context_score = if control.repeated { self.score_text(&control.context) } else { 0 };
        4 * (self.score_text(&control.name) + context_score)
            + 2 * usize::from(!control.off_screen)
            + usize::from(control.role != Role::Link)
    }
}

/// Splits `items` into the `count` with the highest `score` and the rest. Both parts keep their original order.
pub(super) fn partition_top<T>(items: Vec<T>, count: usize, score: impl Fn(&T) -> usize) -> (Vec<T>, Vec<T>) {
    if items.len() <= count {
        return (items, Vec::new());
    }
    let mut ranked = Vec::from_iter(items.into_iter().enumerate());
    ranked.sort_by_cached_key(|(_, item)| std::cmp::Reverse(score(item)));
    let others = ranked.split_off(count);
    let restore_order = |mut part: Vec<(usize, T)>| {
        part.sort_by_key(|(index, _)| *index);
        part.into_iter().map(|(_, item)| item).collect()
    };
    (restore_order(ranked), restore_order(others))
}
