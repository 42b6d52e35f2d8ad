//! The differences between the contexts of two approval requests for one action.

use pilothouse_core::{ActionContext, truncate};
use similar::{DiffTag, TextDiff};

/// Describes each difference, for a user who has read the request for `before`.
pub(super) fn diff_contexts(before: &ActionContext, after: &ActionContext) -> Vec<String> {
    let list_values = |context: &ActionContext| {
        let mut values = vec![
            ("Control".to_owned(), context.target.as_ref().map_or_default(|target| target.name.clone())),
            ("Destination".to_owned(), context.destination.clone().unwrap_or_default()),
        ];
        values.extend(context.fields.iter().map(|field| (field.name.clone(), field.value.clone())));
        values
    };
    let (mut remaining, mut changes) = (list_values(before), Vec::new());
    for (name, new_value) in list_values(after) {
        let old_value =
            remaining.iter().position(|value| value.0 == name).map_or_default(|index| remaining.remove(index).1);
        if old_value != new_value {
            changes.push(format!("{name}: \"{old_value}\" → \"{new_value}\""));
        }
    }
    changes.extend(remaining.into_iter().map(|(name, old_value)| format!("{name}: \"{old_value}\" is gone")));
    let get_text = |context: &ActionContext| context.dialog.clone().unwrap_or_else(|| context.nearby_text.clone());
    let (old_value, new_value) = (get_text(before), get_text(after));
    let (old_value, new_value): (Vec<&str>, Vec<&str>) =
        (old_value.split_whitespace().collect(), new_value.split_whitespace().collect());
    let edits = TextDiff::from_slices(&old_value, &new_value).ops().to_vec();
    for edit in edits.iter().filter(|edit| edit.tag() != DiffTag::Equal) {
        let (old_value, new_value) = (old_value[edit.old_range()].join(" "), new_value[edit.new_range()].join(" "));
        changes.push(format!("Text: \"{}\" → \"{}\"", truncate(&old_value, 120), truncate(&new_value, 120)));
    }
    if changes.is_empty() {
        changes.push("A private or hidden value changed.".into());
    }
    changes
}

#[cfg(test)]
mod tests {
    use pilothouse_core::Field;

    use super::*;

    fn build_context(text: &str, fields: &[(&str, &str)]) -> ActionContext {
        let field =
            |&(name, value): &(&str, &str)| Field { name: name.into(), value: value.into(), ..Field::default() };
        ActionContext {
            nearby_text: text.into(),
            fields: fields.iter().map(field).collect(),
            ..ActionContext::default()
        }
    }

    #[test]
    fn lists_changed_text_and_fields() {
        let before = build_context("Total $84.00 to Ada", &[("Seat", "4A"), ("Seat", "4B")]);
        let check = |after: ActionContext, expected: &[&str]| assert_eq!(diff_contexts(&before, &after), expected);
        check(
            build_context("Total $840.00 to Ada", &[("Seat", "4A"), ("Seat", "4B")]),
            &[r#"Text: "$84.00" → "$840.00""#],
        );
        check(build_context("Total $84.00 to Ada", &[("Seat", "4A"), ("Seat", "9C")]), &[r#"Seat: "4B" → "9C""#]);
        check(build_context("Total $84.00 to Ada", &[("Seat", "4A")]), &[r#"Seat: "4B" is gone"#]);
        check(before.clone(), &["A private or hidden value changed."]);
    }
}
