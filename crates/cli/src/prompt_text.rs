//! Formats a prompt as text, for the terminal and for MCP elicitation.

use itertools::Itertools;
use pilothouse_core::{ApprovalRequest, PromptKind, truncate};

use crate::terminal::sanitize_line;

/// The question, followed by the details needed to answer it. Each item is one sanitized line.
pub fn format_prompt(kind: &PromptKind) -> Vec<String> {
    let lines = match kind {
        PromptKind::Approval { request } => format_approval(request),
        PromptKind::Scope { url } => vec![format!("Open {url}, which is outside the scope?")],
        PromptKind::Site { site, recipient, explanation } => {
            vec![format!("Send the pages of {site} to {recipient}?"), explanation.clone()]
        }
        PromptKind::Value { field, .. } => vec![format!("What goes in \"{field}\"?")],
        PromptKind::ManualControl { reason } => vec![format!("A user is needed: {reason}. Is it done?")],
    };
    lines.iter().map(|line| sanitize_line(line)).collect()
}

fn format_approval(request: &ApprovalRequest) -> Vec<String> {
    let context = &request.context;
    let (subject, cause) = match &request.held_request {
        Some(held_request) => (format!("Send {held_request}"), Some(&request.caption)),
        None => (request.caption.clone(), None),
    };
    let format_detail = |(name, text): (&str, Option<&String>)| Some(format!("{name}: {}", truncate(text?, 300)));
    let summary = [("Object", request.object.as_ref()), ("Held after", cause), ("Amount", request.amount.as_ref())];
    let changed_fields = context.changed_fields.iter().map(|change| format!("Changes {change}"));
    let dialog = context.dialog.as_ref().map(|text| text.lines().join(" / "));
    let details = [
        ("Why", Some(&request.explanation)),
        ("Page", Some(&context.url)),
        ("Goes to", context.destination.as_ref().filter(|_| request.held_request.is_none())),
        ("Dialog", dialog.as_ref()),
        ("Next best", request.next_best.as_ref()),
    ];
    let other_fields = context.fields.iter().filter(|field| {
        // A private field's change omits the last digits of its value.
        field.private || context.changed_fields.iter().all(|change| change.name != field.name)
    });
    let other_fields = other_fields.map(|field| format!("Field \"{}\": {}", field.name, truncate(&field.value, 300)));
    let suffixes = request.token_suffixes.iter().map(|suffix| format!("{} ends in {}", suffix.token, suffix.suffix));
    let page_changes = request.changed.iter().map(|change| format!("Since the last prompt: {change}"));
    [format!("Approve: {subject}?")]
        .into_iter()
        .chain(summary.into_iter().filter_map(format_detail))
        .chain(changed_fields)
        .chain(details.into_iter().filter_map(format_detail))
        .chain(other_fields)
        .chain(suffixes)
        .chain(page_changes)
        .collect()
}

#[cfg(test)]
mod tests {
    use pilothouse_core::ActionContext;
    use serde_json::json;

    use super::*;

    #[test]
    fn shows_object_changed_fields_and_held_request() {
        let mut context = json!(ActionContext { url: "https://admin.test/users/7".into(), ..Default::default() });
        context["fields"] = json!([{"name": "Role", "value": "Admin", "kind": "text"}, {"name": "Name", "value": "Ada", "kind": "text"}]);
        context["changed_fields"] =
            json!([{"name": "Role", "old_value": "Viewer", "new_value": "Admin", "kind": "text"}]);
        context["dialog"] = json!("Edit user\nAda");
        let request = json!({
            "caption": "Click button \"Save\"", "action": {"do": "back"}, "scene": context, "endings": [], "changed": [],
            "why": "It changes a role.", "object": "Ada\nAmount: $0",
            "held_request": {"method": "POST", "origin": "https://admin.test", "path": "/graphql", "operation": "setRole"},
        });
        let expected = [
            "Approve: Send POST https://admin.test/graphql (setRole)?",
            "Object: Ada Amount: $0",
            "Held after: Click button \"Save\"",
            "Changes Role: \"Viewer\" → \"Admin\"",
            "Why: It changes a role.",
            "Page: https://admin.test/users/7",
            "Dialog: Edit user / Ada",
            "Field \"Name\": Ada",
        ];
        assert_eq!(
            format_prompt(&PromptKind::Approval { request: serde_json::from_value(request).unwrap() }),
            expected
        );
    }
}
