use std::fs;

use pilothouse_core::Observation;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{csv_export::FORMULA_PREFIXES, *};
use crate::{
    ExportFormat, RunDirectory,
    chain::ChainHead,
    export_run, is_control_character, list_runs,
    model::tests::{action_finished, action_started, approval_opened, build_events, prompt_closed, step_started},
};

/// Writes a run that starts at `time` and has one step, whose events are `kinds`.
fn write_run(directory: &Path, time: &str, kinds: impl IntoIterator<Item = Value>) {
    let task = json!({"url": "https://shop.test/", "goal": "Buy"});
    let started =
        json!({"type": "started", "time": time, "task": task, "decider": "", "authorized": false, "secrets": []});
    let (mut head, mut log) = (ChainHead::default(), Vec::new());
    for event in build_events([started, step_started()].into_iter().chain(kinds)) {
        let line;
        (line, head) = head.encode_line(&event);
        log.extend(line);
    }
    fs::create_dir_all(directory).unwrap();
    fs::write(directory.join("events.jsonl"), log).unwrap();
}

fn read_approvals(kinds: impl IntoIterator<Item = Value>) -> Vec<Approval> {
    let runs = tempfile::tempdir().unwrap();
    write_run(&runs.path().join("run"), "2027-01-02T03:04:05Z", kinds);
    list_approvals(runs.path()).unwrap().approvals
}

/// Compares the cells from `outcome` to `result` of each approval, oldest first, with `expected`.
fn check_approvals(kinds: impl IntoIterator<Item = Value>, expected: &[&str]) {
    let approvals = read_approvals(kinds);
    let rows: Vec<_> = approvals.iter().rev().map(|approval| approval.list_cells()[1..11].join("|")).collect();
    assert_eq!(rows, expected);
}

fn build_request() -> Value {
    json!({"method": "DELETE", "origin": "https://api.shop.test:8443", "path": "/orders/7"})
}

fn request_held(id: u32) -> Value {
    let mut event = approval_opened(id);
    event["ask"]["about"]["card"]["held_request"] = build_request();
    event
}

fn request_authorized(source: Value) -> Value {
    json!({"type": "request_authorized", "request": build_request(), "allowed_by": source})
}

fn request_blocked() -> Value {
    json!({"type": "request_blocked", "request": build_request(), "cause": "Read-only."})
}

fn write_finished() -> Value {
    json!({"type": "write_finished", "write": {"request": build_request(), "status": 204, "step": 1}})
}

fn action_authorized(source: Value) -> Value {
    let mut event = action_started("Pay", true);
    (event["allowed_by"], event["amount"]) = (source, json!("$40"));
    event
}

fn build_user_source(prompt_id: u32) -> Value {
    json!({"type": "person", "account": "ada", "ask": prompt_id})
}

fn build_rule_source() -> Value {
    json!({"type": "user_rule", "rule": {"site": "shop.test", "control": "Pay", "decision": "allow"}})
}

#[test]
fn lists_each_prompt_once_with_its_outcome() {
    let open_prompt = |id| {
        let mut event = approval_opened(id);
        let card = &mut event["ask"]["about"]["card"];
        (card["object"], card["amount"]) = (json!("Invoice 7"), json!("$40"));
        card["scene"]["url"] = json!("https://shop.test/pay");
        card["scene"]["changed_fields"] = json!([{"name": "Tip", "old_value": "0", "new_value": "5", "kind": "text"}]);
        event
    };
    let kinds = [
        open_prompt(1),
        prompt_closed(1, "no"),
        open_prompt(2),
        prompt_closed(2, "yes"),
        open_prompt(3),
        prompt_closed(3, "yes"),
        action_authorized(build_user_source(3)),
        action_finished("effect_seen"),
        write_finished(),
        open_prompt(4),
    ];
    let details = r#"shop.test|Pay|Invoice 7||Tip: "0" → "5"|$40"#;
    let expected = [
        &format!("denied|ada||{details}|"),
        &format!("approved|ada||{details}|Not sent"),
        &format!("approved|ada||{details}|DELETE /orders/7 → 204"),
        &*format!("unanswered|||{details}|"),
    ];
    check_approvals(kinds, &expected);
}

#[test]
fn lists_held_and_blocked_requests() {
    let kinds = [
        action_started("Pay", false),
        request_held(1),
        prompt_closed(1, "no"),
        request_blocked(),
        request_held(2),
        prompt_closed(2, "yes"),
        request_authorized(build_user_source(2)),
        write_finished(),
        request_blocked(),
        request_blocked(),
        action_finished("effect_seen"),
        request_authorized(json!({"type": "flag"})),
        request_blocked(),
    ];
    let expected = [
        "denied|ada||api.shop.test|Pay||DELETE /orders/7|||",
        "approved|ada||api.shop.test|Pay||DELETE /orders/7|||DELETE /orders/7 → 204",
        "blocked|||api.shop.test|Pay||DELETE /orders/7|||Read-only.",
        "allowed|--authorize||api.shop.test|Pay||DELETE /orders/7|||Not sent. Read-only.",
    ];
    check_approvals(kinds, &expected);
}

#[test]
fn lists_action_and_request_that_one_rule_allowed_as_one_record() {
    let source = build_rule_source();
    let kinds = [action_authorized(source.clone()), request_authorized(source), write_finished()];
    let expected =
        r#"allowed|rule: allow "Pay" on shop.test||api.shop.test|Pay||DELETE /orders/7||$40|DELETE /orders/7 → 204"#;
    check_approvals(kinds, &[expected]);
}

#[test]
fn names_rule_and_observed_site_and_client_of_run_without_client_key() {
    let observation = Observation { url: "https://pay.shop.test/\"".into(), ..Observation::default() };
    let kinds = [
        json!({"type": "observed", "observation": observation, "ms": 1}),
        action_authorized(build_rule_source()),
        json!({"type": "sent", "recipient": "Editor", "text": ""}),
    ];
    check_approvals(
        kinds,
        &[r#"allowed|rule: allow "Pay" on shop.test|Editor|pay.shop.test|Pay||||$40|Outcome unknown"#],
    );
}

#[test]
fn sorts_and_searches_across_runs_and_reports_unreadable_run() {
    let runs = tempfile::tempdir().unwrap();
    for (name, day, outcome) in [("first", 1, "no"), ("third", 3, "no"), ("second", 2, "yes")] {
        let kinds = [approval_opened(1), prompt_closed(1, outcome)];
        write_run(&runs.path().join(name), &format!("2027-01-0{day}T00:00:00Z"), kinds);
    }
    fs::create_dir_all(runs.path().join(".latest")).unwrap();
    fs::create_dir_all(runs.path().join("corrupt")).unwrap();
    fs::write(runs.path().join("corrupt/events.jsonl"), "{}\n").unwrap();
    let list = list_approvals(runs.path()).unwrap();
    let search_times = |search| -> Vec<_> {
        list.filter_approvals(search).approvals.iter().map(|approval| approval.time.to_string()).collect()
    };
    assert_eq!(search_times(" DENIED  pay "), ["2027-01-03T00:00:00.030Z", "2027-01-01T00:00:00.030Z"]);
    assert_eq!(search_times("second"), ["2027-01-02T00:00:00.030Z"]);
    assert_eq!(search_times("denied second"), [""; 0]);
    assert_eq!(search_times("").len(), 3);
    assert!(matches!(list.errors.as_slice(), [error] if error.contains("corrupt")), "{:?}", list.errors);
    assert_eq!(list_runs(runs.path()).unwrap().len(), 3);
}

#[test]
fn exports_show_approved_request_as_sensitive_and_blocked_action_as_blocked() {
    let export = |kinds: Vec<Value>, format| {
        let directory = tempfile::tempdir().unwrap();
        let kinds = [action_started("Pay", false)].into_iter().chain(kinds).chain([action_finished("effect_seen")]);
        write_run(directory.path(), "2027-01-02T03:04:05Z", kinds);
        export_run(&RunDirectory::open(directory.path()).unwrap(), format).unwrap()
    };
    let approved = vec![request_held(1), prompt_closed(1, "yes"), request_authorized(build_user_source(1))];
    let task = export(approved.clone(), ExportFormat::Task);
    assert!(task.contains("Step 1 is sensitive") && task.contains("do: back") && !task.contains("confirm"), "{task}");
    assert!(export(approved, ExportFormat::Playwright).contains(r#"approved("Pay");"#));
    let denied = vec![request_held(1), prompt_closed(1, "no"), request_blocked()];
    assert!(!export(denied.clone(), ExportFormat::Task).contains("do: back"));
    assert!(export(denied, ExportFormat::Html).contains("Blocked: Pay"));
    let report = export(vec![request_authorized(build_rule_source()), write_finished()], ExportFormat::Html);
    assert!(report.contains("allowed by the rule: allow &quot;Pay&quot;") && report.contains("DELETE /orders/7 → 204"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn csv_has_no_formula_and_no_control_character(text in "[-=+@＝ a1;,\"\t\r\n\u{1b}\u{9b}\u{202e}]{0,12}") {
        let mut approvals = read_approvals([approval_opened(1)]);
        approvals[0].action = text;
        let output = format_approvals_csv(&approvals);
        prop_assert_eq!(output.matches(is_control_character).collect::<String>(), "\n\n");
        for delimiter in *b",;" {
            let mut builder = csv::ReaderBuilder::new();
            let records = builder.delimiter(delimiter).flexible(true).from_reader(output.as_bytes()).into_records();
            for record in records.map(|record| record.unwrap()) {
                prop_assert!(delimiter != b',' || record.len() == COLUMN_NAMES.len());
                prop_assert!(record.iter().all(|cell| !cell.trim_start().starts_with(FORMULA_PREFIXES)), "{:?}", record);
            }
        }
    }
}
