use pilothouse_core::{InputValue, Line, RequestSummary};
use pilothouse_text::goal::Goal;

use super::*;

/// An action, the HTTP status of its write if it has one, and the text that the page shows after it.
type Step = (Action<Control>, Option<u16>, &'static str);

fn click(name: &str) -> Action<Control> {
    Action::Click { target: Control { id: 1, role: Role::Button, name: name.into(), ..Control::default() } }
}

fn type_text(text: &str) -> Action<Control> {
    let target = Control { id: 2, role: Role::Textbox, name: "City".into(), editable: true, ..Control::default() };
    Action::Type { target, value: InputValue::Text { text: text.into() } }
}

/// Runs `steps` on a page that keeps each clicked button, and returns `proved`, or else the cause or the error.
fn verify(goal: &str, steps: &[Step]) -> String {
    let (mut log, mut writes, mut page) = (EvidenceLog::default(), Vec::new(), Observation::default());
    for (action, status, text) in steps {
        let lines = vec![Line { text: (*text).into(), ..Line::default() }];
        let controls = Vec::from_iter(action.target().filter(|target| !target.editable).cloned());
        let after = Observation { lines, controls, ..Observation::default() };
        log.push_action(ActionRecord::new(action.clone(), &page, &after, writes.len()));
        let request = RequestSummary { method: "POST".into(), path: "/api".into(), ..RequestSummary::default() };
        writes.extend(status.map(|status| SentWrite { request, status: Some(status), step: Some(1) }));
        page = after;
        log.finish_action(&page, 0);
    }
    match log.verify_steps(&Goal::parse(goal).steps, &page, &writes) {
        Ok(verdict) => verdict.map_or_else(|cause| cause, |_| "proved".into()),
        Err(error) => error.message,
    }
}

#[test]
fn change_needs_its_value_and_its_write() {
    for (typed, status, text, expected) in [
        ("Bern", Some(200), "", "proved"),
        ("Bern", None, "Saved", "proved"),
        ("Bern", None, "Saving", "No write succeeded"),
        ("Bern", None, "Weather: sunny", "No write succeeded"),
        ("Basel", Some(200), "Saved", "\"Bern\" was not entered"),
        ("Bern", Some(500), "Saved", "POST /api returned HTTP 500"),
        ("Bern", Some(200), "The city could not be saved", "The page then showed"),
    ] {
        let actual = verify("Change my city to Bern", &[(type_text(typed), None, ""), (click("Save"), status, text)]);
        assert!(actual.starts_with(expected), "{typed}, {status:?}, {text:?}: {actual}");
    }
}

#[test]
fn write_before_the_value_is_not_evidence() {
    let steps = [(click("Save"), Some(200), ""), (type_text("Bern"), None, "")];
    assert!(verify("Change my city to Bern", &steps).starts_with("No write succeeded"));
}

#[test]
fn each_command_needs_its_own_write() {
    let goal = "Delete invoice 1041, then archive invoice 1042";
    assert_eq!(verify(goal, &[(click("Delete"), Some(200), ""), (click("Archive"), Some(200), "")]), "proved");
    assert!(
        verify(goal, &[(click("Delete"), Some(200), ""), (click("Archive"), None, "")]).contains("archive invoice")
    );
}

#[test]
fn write_that_leads_to_a_confirmation_is_not_evidence() {
    let steps = [(click("Delete"), Some(200), "Are you sure?")];
    assert!(verify("Delete invoice 1041", &steps).starts_with("No write succeeded"));
}

#[test]
fn rejected_write_that_is_repeated_with_success_is_not_an_error() {
    assert_eq!(
        verify("Delete invoice 1041", &[(click("Delete"), Some(503), ""), (click("Delete"), Some(204), "")]),
        "proved"
    );
}
