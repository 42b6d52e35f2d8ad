//! Computes the changes between two views.

use std::collections::HashMap;

use pilothouse_core::{ChangeKind, Line, LineChange, Observation};

/// Returns the removed lines, then the added lines.
///
/// If lines were only reordered, returns one change that says so, since sorting has no other visible effect.
pub fn diff_observations(before: &Observation, after: &Observation) -> Vec<LineChange> {
    // A line is marked `volatile` only after it has changed, so match its earlier value by its text without digits.
    let volatile_patterns: Vec<String> =
        before.lines.iter().chain(&after.lines).filter(|line| line.volatile).map(strip_digits).collect();
    let get_stable_lines = |observation: &'_ Observation| -> Vec<String> {
        let lines = observation
            .lines
            .iter()
            .filter(|line| volatile_patterns.is_empty() || !volatile_patterns.contains(&strip_digits(line)));
        lines.map(|line| line.text.clone()).collect()
    };
    let (old, new) = (get_stable_lines(before), get_stable_lines(after));
    let changed: Vec<LineChange> =
        subtract_lines(&old, &new, ChangeKind::Removed).chain(subtract_lines(&new, &old, ChangeKind::Added)).collect();
    if changed.is_empty() && old != new {
        vec![LineChange { kind: ChangeKind::Added, text: "(the same lines, in another order)".to_owned() }]
    } else {
        changed
    }
}

fn strip_digits(line: &Line) -> String {
    line.text.replace(|character: char| character.is_ascii_digit(), "")
}

fn subtract_lines<'a>(
    lines: &'a [String],
    others: &'a [String],
    kind: ChangeKind,
) -> impl Iterator<Item = LineChange> + 'a {
    let mut unmatched = HashMap::new();
    others.iter().for_each(|line| *unmatched.entry(line).or_insert(0) += 1);
    lines.iter().filter_map(move |line| match unmatched.get_mut(line) {
        Some(count @ 1..) => {
            *count -= 1;
            None
        }
        _ => Some(LineChange { kind, text: line.clone() }),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line that starts with `~` is volatile.
    fn assert_diff(before: &[&str], after: &[&str], expected: &[&str]) {
        let line = |text: &&str| Line {
            text: text.trim_start_matches('~').to_owned(),
            volatile: text.starts_with('~'),
            ..Line::default()
        };
        let build_observation =
            |lines: &[&str]| Observation { lines: lines.iter().map(line).collect(), ..Observation::default() };
        assert_eq!(
            diff_observations(&build_observation(before), &build_observation(after))
                .into_iter()
                .map(String::from)
                .collect::<Vec<_>>(),
            expected
        );
    }

    #[test]
    fn compares_lines_as_a_multiset() {
        assert_diff(&["a", "b"], &["a", "b"], &[]);
        assert_diff(&["a", "b"], &["a", "c"], &["- b", "+ c"]);
        assert_diff(&["row"], &["row", "row"], &["+ row"]);
        assert_diff(&["a", "b"], &["b", "a"], &["+ (the same lines, in another order)"]);
        assert_diff(&["Time 10:01", "a"], &["~Time 10:02", "a"], &[]);
    }
}
