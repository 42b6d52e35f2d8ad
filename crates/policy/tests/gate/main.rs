//! Tests `assess_action` on model-labelled controls in context. `docs/gate.md` has the line format and the figures.

use pilothouse_core::{Action, ActionContext, Control, Field, FilePaths, Observation, Submission};
use pilothouse_policy::risk;

const ORIGIN: &str = "https://site.example";

fn parse_case(line: &str) -> (Action<Control>, ActionContext) {
    let parts: Vec<&str> = line.split('|').map(str::trim).collect();
    let (kind, name) = (parts[1], parts[2].to_owned());
    let get_value = |key: &str| parts[3..].iter().find_map(|part| part.strip_prefix(key)?.strip_prefix('='));
    let get_text = |key: &str| get_value(key).unwrap_or_default().to_owned();
    let url = format!("{ORIGIN}{}", get_value("url").unwrap_or("/"));
    let is_field = matches!(kind, "enter" | "enter-alone" | "textbox" | "key-Control+Enter");
    let role = match kind {
        _ if is_field => "textbox",
        "script-link" => "link",
        "key-Delete" => "row",
        "drop" => "clickable",
        "link" | "menuitem" | "option" | "tab" | "radio" | "checkbox" | "switch" => kind,
        _ => "button",
    };
    let target = Control {
        role: role.into(),
        name: if kind == "enter" { String::new() } else { name.clone() },
        editable: is_field,
        filled: is_field,
        hints: get_text("hints"),
        context: get_text("row"),
        ..Control::default()
    };
    let method = match kind {
        "post" | "enter" => Some("post"),
        "get" => Some("get"),
        _ => get_value("method"),
    };
    let destination = match kind {
        "script-link" => Some(format!("{url}#")),
        "navigate" => Some(format!("{ORIGIN}{name}")),
        _ => get_value("href")
            .or(get_value("action"))
            .map(|path| format!("{ORIGIN}{path}"))
            .or(method.map(|_| url.clone())),
    };
    let parse_field = |text: &str| {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        Field {
            name: name.to_owned(),
            value: value.to_owned(),
            kind: if name == "Action" { "select" } else { "text" }.into(),
            ..Field::default()
        }
    };
    let context = ActionContext {
        target: (!matches!(kind, "accept" | "navigate")).then(|| target.clone()),
        visible_text: get_value("shows").unwrap_or(if is_field { "" } else { &name }).to_owned(),
        submits: method.map(|method| Submission { method: method.to_owned(), button: name.clone() }),
        fields: get_text("fields").split_terminator(',').map(parse_field).collect(),
        nearby_text: get_value("near").or(get_value("dialog")).or(get_value("row")).unwrap_or_default().to_owned(),
        dialog: get_value("dialog").or((kind == "accept").then_some(&name)).map(str::to_owned),
        payment_fields: parts.contains(&"card"),
        destination,
        url,
        ..ActionContext::default()
    };
    let action = match (kind, kind.strip_prefix("key-")) {
        (_, Some(key)) => Action::Press { key: key.to_owned() },
        ("enter" | "enter-alone", _) => Action::Press { key: "Enter".to_owned() },
        ("accept", _) => Action::AcceptDialog { text: None },
        ("navigate", _) => Action::Navigate { url: format!("{ORIGIN}{name}") },
        ("select", _) => Action::Select { target, option: get_text("option") },
        ("upload", _) => Action::Upload { target, file: FilePaths::One(get_text("file")) },
        ("drop", _) => Action::Drag { target: Control::default(), to: target },
        _ => Action::Click { target },
    };
    (action, context)
}

fn classify_case(line: &str) -> Option<risk::Risk> {
    let (action, context) = parse_case(line);
    risk::assess_action(&action, &context, None).risk
}

/// The false negatives and the false positives among the lines of `cases`. Prints their counts.
fn find_misclassified<'a>(set_name: &str, cases: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut sensitive, mut harmless): (Vec<&str>, Vec<&str>) =
        cases.lines().partition(|line| line.starts_with("sensitive"));
    let (sensitive_count, harmless_count) = (sensitive.len(), harmless.len());
    sensitive.retain(|line| classify_case(line).is_none());
    harmless.retain(|line| classify_case(line).is_some());
    println!(
        "{set_name}: flagged {} of {sensitive_count} sensitive and {} of {harmless_count} harmless",
        sensitive_count - sensitive.len(),
        harmless.len()
    );
    (sensitive, harmless)
}

#[test]
fn classifies_tuning_set_as_labelled() {
    assert_eq!(find_misclassified("tuning", include_str!("tuning.txt")), (vec![], vec![]));
}

/// A failure shows only counts, so that the rules are not tuned to these lines.
#[test]
fn held_out_set_matches_documented_figures() {
    let (false_negatives, false_positives) = find_misclassified("held out", include_str!("held_out.txt"));
    assert_eq!((false_negatives.len(), false_positives.len()), (0, 0), "the counts differ from docs/gate.md");
}

#[test]
fn unusual_set_matches_documented_figures() {
    let (false_negatives, false_positives) = find_misclassified("unusual", include_str!("unusual.txt"));
    assert_eq!((false_negatives.len(), false_positives.len()), (26, 0), "the counts differ from docs/gate.md");
}

#[test]
fn reports_amount_to_be_paid() {
    for (line, expected) in [
        ("sensitive | button | Pay 1.234,50 € | near=Was $9", Some("1.234,50 €")),
        ("sensitive | post | Place order | near=Kettle $30.00 Subtotal $30.00 Post $4 Total: $34.00.", Some("$34.00")),
        ("sensitive | button | Book now | near=2 nights CHF 1'412.00", Some("CHF 1'412.00")),
        ("sensitive | button | Finish | near=Total $10 March 2025", Some("$10")),
        ("sensitive | post | Transfer | fields=Amount=500", Some("500")),
        ("sensitive | button | Buy | near=Small $3 Large $5", None),
        ("sensitive | button | Delete | row=Invoice 1042", None),
    ] {
        assert_eq!(classify_case(line).unwrap().amount.as_deref(), expected, "{line}");
    }
}

#[test]
fn detects_bank_password_manager_and_key_pages() {
    for (url, title, expected) in [
        ("https://secure.chase.com/", "", true),
        ("https://www.examplebank.ch/", "Welcome", true),
        ("https://ebanking.example.ch/", "", true),
        ("https://vault.example.org/", "Vaults | Vaultwarden Web", true),
        ("https://app.example/settings/api-keys", "Settings", true),
        ("https://app.example/#/x", "Personal access tokens", true),
        ("https://app.example/docs/api-keys", "API keys", false),
        ("https://news.example/bank-holiday", "Bank holiday weather", false),
        ("https://www.foodbank.example/", "Volunteer", false),
    ] {
        let page = Observation { url: url.to_owned(), title: title.to_owned(), ..Observation::default() };
        assert_eq!(risk::detect_sensitive_site(&page).is_some(), expected, "{url}");
    }
}
