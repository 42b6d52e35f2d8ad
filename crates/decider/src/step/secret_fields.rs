//! Decides which fields a secret can belong in.

use pilothouse_core::{Control, DecisionInput, InputKind, InputValue, Role};
use pilothouse_privacy::field_labels::is_private_label;

const SEARCH_WORDS: [&str; 4] = ["search", "query", "filter", "find"];
/// A secret that has one of these in its name can go in a field that has any of them.
const ACCOUNT_WORDS: [&str; 8] = ["user", "username", "userid", "login", "email", "mail", "account", "id"];

fn split_words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn is_search_box(field: &Control) -> bool {
    let label = format!("{} {}", field.name, field.placeholder.as_deref().unwrap_or_default());
    field.role == Role::Searchbox
        || field.kind == Some(InputKind::Search)
        || field.region.as_ref().is_some_and(|region| region.as_str() == "search")
        || !field.private && split_words(&label).iter().any(|word| SEARCH_WORDS.contains(&word.as_str()))
}

/// Whether `value` has no secret, or only secrets that can belong in `field`.
pub(super) fn can_hold_value(input: &DecisionInput, field: &Control, value: &InputValue) -> bool {
    match value {
        InputValue::Secret { name } => can_hold_secret(input, field, name),
        InputValue::Text { text } => {
            let mut names = text.split("‹secret:").skip(1).filter_map(|rest| Some(rest.split_once('›')?.0));
            names.all(|name| can_hold_secret(input, field, name))
        }
    }
}

/// Whether typing `value` would put a secret into a search box for which the task has no input.
pub fn is_secret_search(input: &DecisionInput, field: &Control, value: &InputValue) -> bool {
    is_search_box(field) && input.find_input(field).is_none() && !can_hold_value(input, field, value)
}

fn can_hold_secret(input: &DecisionInput, field: &Control, name: &str) -> bool {
    let task_texts = || input.instructions.iter().chain([&input.goal]);
    // In "sign in as admin with password admin", the token also replaces a value that is not private.
    let token = format!("‹secret:{name}›");
    if task_texts().map(|text| text.matches(&token).count()).sum::<usize>() > 1
        && !input.secrets.iter().any(|it| it == name)
    {
        return true;
    }
    if is_search_box(field) {
        return false;
    }
    let (name_words, field_words) = (split_words(name), split_words(&format!("{} {}", field.name, field.hints)));
    let has_account_word = |words: &[String]| words.iter().any(|word| ACCOUNT_WORDS.contains(&word.as_str()));
    let is_named_by_task = || {
        let field_name = field.name.trim_end_matches([':', '*', ' ']).to_lowercase();
        task_texts()
            .map(|text| text.to_lowercase())
            .any(|text| text.contains(&field_name) && text.contains(&name.to_lowercase()))
    };
    field.private
        || name_words.iter().any(|word| field_words.contains(word))
        || !is_private_label(name)
            && (has_account_word(&name_words)
                && (has_account_word(&field_words) || field.kind == Some(InputKind::Email))
                || is_named_by_task())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{build_control, build_input};

    #[test]
    fn matches_secret_to_field() {
        let input = build_input("Sign in, then put the phrase in Notes", Vec::new());
        for (role, label, is_private, name, is_expected) in [
            ("textbox", "Code", true, "password", true),
            ("textbox", "Email", false, "username", true),
            ("textbox", "Notes", false, "phrase", true),
            ("textbox", "Notes", false, "password", false),
            ("textbox", "Email", false, "password", false),
            ("textbox", "Comment", false, "username", false),
            ("textbox", "Search users", false, "user", false),
            ("searchbox", "Password", true, "password", false),
        ] {
            let field = Control { private: is_private, ..build_control(1, role, label) };
            assert_eq!(can_hold_secret(&input, &field, name), is_expected, "{name} in {label}");
        }
    }
}
