//! The run directory: hash chain, crash recovery, history, redaction, diffs and exports.

use std::fs;

use pilothouse_core::{EventKind, Mask, Task};
use pilothouse_journal::{
    ExportFormat, JournalError, JournalWriter, MaskMatcher, RECORDING_FILE, RunDirectory, VerifyResult, add_note,
    delete_run, diff_runs, export_run, get_unconfirmed_action_warning, list_runs, redact_run, set_latest_run,
    verify_run,
};
use pilothouse_tests::{RunFixture, Sandbox, assert_no_leaks, build_default_options};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

const WHITE: [u8; 3] = [255; 3];

fn start_run() -> RunFixture {
    RunFixture::start(json!({"url": "http://shop.test/", "goal": "Buy a rope"}))
}

fn create_finished_run(clicks: &[&str]) -> RunFixture {
    let mut run = start_run();
    clicks.iter().fold(&mut run, |run, name| run.click(name)).finish();
    run
}

fn edit_file(run: &RunFixture, file: &str, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(run.run_directory().join(file)).unwrap();
    edit(&mut bytes);
    fs::write(run.run_directory().join(file), bytes).unwrap();
}

fn mask_word(word: &str) -> Mask {
    Mask { word: Some(word.to_owned()), ..Mask::default() }
}

fn mask_selector(selector: &str) -> Mask {
    Mask { selector: Some(selector.to_owned()), ..Mask::default() }
}

#[test]
fn format_1_run_opens_without_data_loss() {
    let run = RunDirectory::open(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1/run")).unwrap();
    assert!(matches!(verify_run(run.directory()).unwrap(), VerifyResult::Intact { events: 24, .. }));
    let stored = fs::read_to_string(run.directory().join("events.jsonl")).unwrap();
    let events: Vec<_> = run.read_events().unwrap().map(Result::unwrap).collect();
    assert_eq!(events.len(), 24);
    for (line, event) in stored.lines().zip(events) {
        assert!(contains_json(&json!(event), &serde_json::from_str::<Value>(line).unwrap()["event"]), "{line}");
    }
    assert_eq!(run.frames().records().len(), 3);
    assert!(
        run.frames()
            .read_text_boxes(&run.frames().records()[0])
            .unwrap()
            .unwrap()
            .iter()
            .any(|text_box| text_box.text.contains("Rope"))
    );

    let task = Task::parse(&export_run(&run, ExportFormat::Task).unwrap()).unwrap();
    let steps = json!([
        {"do": "type", "name": "Word", "role": "textbox", "secret": "word"},
        {"do": "type", "name": "Berth", "role": "textbox", "text": "Zürich 7"},
        {"do": "click", "name": "Pay now", "role": "button", "near": "Rope $12.00"},
    ]);
    assert_eq!(json!(task.steps), steps);
    assert!(export_run(&run, ExportFormat::Playwright).unwrap().contains(r#", "Zürich 7");"#));
    let report = export_run(&run, ExportFormat::Html).unwrap();
    assert!(["TYPE_TEXT", "Stopped for approval", "data:image/jpeg"].iter().all(|part| report.contains(part)));
    let preview = pilothouse_video::render_preview_frame(&run, &pilothouse_video::Style::demo(), 3000).unwrap();
    assert!(image::load_from_memory(&preview.jpeg).is_ok());
}

/// Returns whether `actual` contains every field of `expected`. It may have additional fields.
fn contains_json(actual: &Value, expected: &Value) -> bool {
    match expected {
        Value::Object(fields) => fields.iter().all(|(key, field)| contains_json(&actual[key], field)),
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| contains_json(&actual[index], item)),
        _ => actual == expected,
    }
}

#[test]
fn verify_reports_kind_and_line_of_tampering() {
    fn check(edit: impl FnOnce(&mut Vec<String>), expected: VerifyResult) {
        let run = create_finished_run(&["Rope", "Cleat"]);
        assert!(verify_run(&run.run_directory()).unwrap().is_intact());
        edit_file(&run, "events.jsonl", |bytes| {
            let mut lines = str::from_utf8(bytes).unwrap().split_inclusive('\n').map(str::to_owned).collect();
            edit(&mut lines);
            *bytes = lines.concat().into();
        });
        assert_eq!(verify_run(&run.run_directory()).unwrap(), expected);
    }
    check(|lines| lines[3] = lines[3].replace("Rope", "Sail"), VerifyResult::Edited { line: 4 });
    check(|lines| drop(lines.remove(0)), VerifyResult::Removed { line: 1 });
    check(|lines| drop(lines.remove(4)), VerifyResult::Removed { line: 5 });
    check(|lines| lines.swap(2, 6), VerifyResult::Reordered { line: 3 });
    check(|lines| lines.insert(3, lines[2].clone()), VerifyResult::Reordered { line: 4 });
    check(|lines| drop(lines.pop()), VerifyResult::Unsealed { events: 9 });
    check(|lines| lines.push("more".into()), VerifyResult::Edited { line: 11 });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn verify_detects_any_changed_byte(position: Index, flip in 1..=255_u8) {
        let run = create_finished_run(&["Rope"]);
        edit_file(&run, "events.jsonl", |bytes| *position.get_mut(bytes) ^= flip);
        prop_assert!(!verify_run(&run.run_directory()).is_ok_and(|result| result.is_intact()));
    }

    #[test]
    fn truncated_log_keeps_complete_lines_and_accepts_note(position: Index) {
        let run = create_finished_run(&["Rope"]);
        edit_file(&run, "events.jsonl", |bytes| bytes.truncate(position.index(bytes.len())));
        let line_count = fs::read(run.run_directory().join("events.jsonl")).unwrap().iter().filter(|byte| **byte == b'\n').count();
        prop_assert_eq!(run.open().read_events().unwrap().map(Result::unwrap).count(), line_count);
        add_note(&run.run_directory(), 1, build_default_options().redactor.redact("Seen".to_owned())).unwrap();
        prop_assert_eq!(verify_run(&run.run_directory()).unwrap(), VerifyResult::Unsealed { events: line_count as u32 + 1 });
    }

    #[test]
    fn run_is_readable_after_redacting_any_word(masked_word in "click|complete|type|rules|2027|[a-zA-Z\"\\\\é.*]{3,8}") {
        let run = create_finished_run(&[&format!("Buy {masked_word} now")]);
        redact_run(&run.run_directory(), &[mask_word(&masked_word)]).unwrap();
        prop_assert!(verify_run(&run.run_directory()).unwrap().is_intact());
        let report = export_run(&run.open(), ExportFormat::Task).unwrap();
        let name = Task::parse(&report).unwrap().steps[0].name.clone().unwrap();
        prop_assert!(name.contains("•••") && !name.contains(&masked_word));
    }
}

#[test]
fn partial_frame_does_not_affect_earlier_frames() {
    let mut run = start_run();
    run.add_frame(WHITE, None).kill();
    let first = fs::read(run.run_directory().join("frames.bin")).unwrap();
    for partial_length in [3, 16, 200] {
        edit_file(&run, "frames.bin", |bytes| *bytes = [&first, &first[..partial_length]].concat());
        assert_eq!(run.open().frames().records().len(), 1);
        assert!(image::load_from_memory(&run.open().read_frame_at(0).unwrap().unwrap()).is_ok());
    }
}

#[test]
fn live_run_is_readable_but_not_modifiable() {
    let mut run = start_run();
    let mut reader = run.open();
    run.set_time(50).click("Rope").add_frame(WHITE, None);
    reader.refresh().unwrap();
    assert!(matches!(reader.read_step_events(1).unwrap()[1].kind, EventKind::Observed { .. }));
    assert_eq!(reader.frames().find_frame(60).unwrap().at_ms, 50);
    assert!(list_runs(run.runs_directory()).unwrap()[0].live);
    assert!(matches!(redact_run(&run.run_directory(), &[mask_word("Rope")]), Err(JournalError::Locked(_))));
    assert!(matches!(delete_run(&run.run_directory()), Err(JournalError::Locked(_))));
    assert!(matches!(JournalWriter::create(run.run_directory()), Err(JournalError::AlreadyExists(_))));

    run.finish();
    assert!(matches!(delete_run(run.runs_directory()), Err(JournalError::NotARun(_))));
    delete_run(&run.run_directory()).unwrap();
    assert_eq!(list_runs(run.runs_directory()).unwrap(), []);
}

#[test]
fn rejects_newer_format_version() {
    let run = create_finished_run(&[]);
    edit_file(&run, "events.jsonl", |bytes| bytes[10] = b'2');
    assert!(matches!(verify_run(&run.run_directory()), Err(JournalError::UnsupportedFormat(2))));
}

#[test]
fn warns_only_for_sensitive_action_with_unknown_outcome() {
    for (sensitive, delivery, should_warn) in
        [(true, None, true), (true, Some("unknown"), true), (true, Some("effect_seen"), false), (false, None, false)]
    {
        let mut run = start_run();
        run.observe(&[]).start_click("Pay", sensitive);
        if let Some(delivery) = delivery {
            run.finish_action(delivery);
        }
        let task = run.kill().open().model().task().unwrap().clone();
        set_latest_run(run.runs_directory(), &task, &run.run_directory()).unwrap();
        let warning = get_unconfirmed_action_warning(run.runs_directory(), &task);
        assert_eq!(warning.map(|warning| warning.contains(": Click Pay.")), should_warn.then_some(true));
        assert_eq!(get_unconfirmed_action_warning(run.runs_directory(), &Task::default()), None);
        assert_eq!(list_runs(run.runs_directory()).unwrap()[0].approvals.len(), usize::from(sensitive));
    }
}

#[test]
fn masks_contact_details_but_not_other_numbers() {
    let matcher = MaskMatcher::new(&[], true).unwrap();
    for contact in
        ["a.b+c@mail.example.org", "+44 20 7946 0958", "(415) 555-0132", "415.555.0132", "020 7946 0958", "4155550132"]
    {
        assert_eq!(matcher.mask_text(&format!("Use {contact} today")), "Use ••• today");
    }
    for other in
        ["2027-01-02", "02.01.2027", "$1,234,567.00", "Order 1001", "127.0.0.1:41234", "@harbour", "10:30 to 11:45"]
    {
        assert_eq!(matcher.mask_text(other), other);
    }
}

#[test]
fn masks_word_in_urls_and_json_strings() {
    let matcher = MaskMatcher::new(&[mask_word("Öl \"A\" & Co")], true).unwrap();
    for encoded in ["%C3%96l+%22A%22+%26+Co", "%c3%b6l%20%22a%22%20&%20co", r#"Öl \"A\"\n& Co"#, "crew%40example.com"]
    {
        assert_eq!(matcher.mask_text(&format!("?q={encoded}&page=2")), "?q=•••&page=2");
    }
}

#[test]
fn masks_match_expected_text_boxes() {
    let texts = [
        ("main p.crew.lead", "Bosun\n"),
        ("main p b", "Zan"),
        ("main p", "zibar "),
        ("aside#help p", "Call"),
        ("aside#help a", "020 7946 0958"),
    ];
    let mut fixture = start_run();
    let run = fixture.add_frame(WHITE, Some(&texts)).open();
    let check = |masks: &[Mask], mask_contacts, expected_rows: &[i32]| {
        let rects = MaskMatcher::new(masks, mask_contacts).unwrap().find_rects(run.frames(), 0).unwrap();
        let masked_rows =
            (0..5).filter(|row| rects.iter().any(|rect| (rect.y..rect.y + rect.height).contains(&(row * 40))));
        assert_eq!(masked_rows.collect::<Vec<_>>(), expected_rows, "{masks:?}");
    };
    check(&[mask_word("ZANZIBAR")], false, &[1, 2]);
    check(&[mask_selector("main > p.lead")], false, &[0]);
    check(&[mask_selector("#help, b")], false, &[1, 3, 4]);
    check(&[mask_selector("aside .crew"), mask_word("absent")], false, &[]);
    check(&[], true, &[4]);
    assert!(MaskMatcher::new(&[mask_selector("a[href]")], false).is_err());
}

#[test]
fn redaction_removes_originals_and_is_logged() {
    let mut run = start_run();
    run.add_frame(WHITE, Some(&[("p.crew", "Bosun\n"), ("p", "Zanzibar\n"), ("p", "Rope")]));
    run.set_time(500).add_frame(WHITE, None).click("Bosun to Zanzibar").finish();
    fs::write(run.run_directory().join(RECORDING_FILE), "Zanzibar").unwrap();
    let summary = redact_run(&run.run_directory(), &[mask_word("zanzibar"), mask_selector(".crew")]).unwrap();
    assert_eq!((summary.frame_count, summary.blanked_frame_count), (2, 1));
    for word in ["Zanzibar", "Bosun"] {
        assert_no_leaks(word, &run.run_directory(), "");
    }
    assert!(verify_run(&run.run_directory()).unwrap().is_intact());
    let redacted_run = run.open();
    assert!(matches!(redacted_run.read_events().unwrap().last().unwrap().unwrap().kind, EventKind::Redacted { .. }));
    let is_dark = |ms, y| {
        image::load_from_memory(&redacted_run.read_frame_at(ms).unwrap().unwrap()).unwrap().into_luma8()[(50, y)][0]
            < 99
    };
    assert_eq!([is_dark(0, 15), is_dark(0, 55), is_dark(0, 95), is_dark(500, 95)], [true, true, false, true]);
}

#[test]
fn redacting_older_run_by_word_reports_unproven_frames_every_time() {
    let sandbox = Sandbox::default();
    fs::create_dir(sandbox.path().join("run")).unwrap();
    for name in ["run/events.jsonl", "run/frames.bin"] {
        fs::copy(format!("{}/fixtures/format-1/{name}", env!("CARGO_MANIFEST_DIR")), sandbox.path().join(name))
            .unwrap();
    }
    for word in ["Rope", "Sail"] {
        let output = sandbox.run_pilothouse(&["redact", "run", "--word", word]);
        assert_eq!(output.exit_code, Some(1));
        assert!(output.stdout.contains("3 frames are not proven clean"), "{}", output.stdout);
    }
    sandbox.run_successfully("redact run --rect 0,0,100,100");
    sandbox.run_successfully("verify run");
}

#[test]
fn redaction_rejects_tampered_log() {
    let run = create_finished_run(&["Rope"]);
    edit_file(&run, "events.jsonl", |bytes| *bytes = str::from_utf8(bytes).unwrap().replace("Rope", "Sail").into());
    assert!(redact_run(&run.run_directory(), &[mask_word("Sail")]).unwrap_err().to_string().contains("edited"));
}

#[test]
fn diff_aligns_runs_and_shows_page_at_first_difference() {
    let (left, right) =
        (create_finished_run(&["Rope", "Cart"]), create_finished_run(&["Rope", "Accept cookies", "Cart"]));
    assert!(diff_runs(&left.open(), &left.open()).unwrap().is_identical());
    let result = diff_runs(&left.open(), &right.open()).unwrap();
    assert_eq!(result.rows.iter().map(|row| row.same).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(result.first_difference, Some(1));
    assert_eq!(result.page_change, ["- Cart", "+ Accept cookies"]);
    assert!(result.to_string().contains("+   2  Click Accept cookies"));
}

#[test]
fn diff_uses_frame_text_without_observation() {
    let [left, right] = ["Rope", "Sold out"].map(|name| {
        let mut run = start_run();
        run.step = 1;
        run.add_frame(WHITE, Some(&[("h1", "Shop\n"), ("p", name)])).start_click(name, false).finish();
        run
    });
    assert_eq!(diff_runs(&left.open(), &right.open()).unwrap().page_change, ["- Rope", "+ Sold out"]);
}

#[test]
fn diff_reports_decreased_margin() {
    let [confident, uncertain] = [0.9, 0.55].map(|probability: f64| {
        let options = [("a", probability), ("b", 1.0 - probability)].map(|(name, p)| json!({"name": name, "label": name, "probability": p}));
        let questions = [json!({"id": "click_target", "title": "", "used": true, "choice": "a", "options": options})];
        let decision = json!({"pick": {"type": "done"}, "confidence": probability, "heads": questions, "irreversible": 0, "sign_in_wall": 0, "bot_wall": 0, "exchanges": []});
        let decided = json!({"type": "decided", "situation": pilothouse_core::DecisionInput::default(), "decision": decision, "ms": 1});
        let mut run = start_run();
        run.observe(&[]).emit(decided).start_click("Rope", false).finish();
        run
    });
    assert!(
        diff_runs(&confident.open(), &uncertain.open())
            .unwrap()
            .to_string()
            .contains("margin shrank from 0.80 to 0.10")
    );
    assert!(!diff_runs(&uncertain.open(), &confident.open()).unwrap().rows[0].margin_shrank);
}

#[test]
fn exported_task_has_executed_steps_without_confirm() {
    let mut run = start_run();
    run.observe(&[]).start_click("Stale", false).finish_action("stopped_by_guard");
    run.emit(json!({"type": "person_acted", "action": RunFixture::build_click_action("By hand"), "caption": ""}));
    let text = export_run(
        &run.observe(&[]).start_click("Pay", true).finish_action("effect_seen").finish().open(),
        ExportFormat::Task,
    )
    .unwrap();
    let steps: Vec<_> =
        Task::parse(&text).unwrap().steps.into_iter().map(|step| (step.name.unwrap(), step.confirm)).collect();
    assert_eq!(steps, [("By hand".to_owned(), false), ("Pay".to_owned(), false)]);
    assert!(text.contains("# Step 2 is sensitive"));
}

#[test]
fn repaired_step_is_exported_without_confirm() {
    for is_repaired in [false, true] {
        let mut run = RunFixture::start(json!({"steps": [{"do": "click", "name": "Pay", "confirm": true}]}));
        run.observe(&[]);
        if is_repaired {
            run.emit(json!({"type": "healed", "was": {"name": "Pay"}, "now": {"name": "Pay all"}}));
        }
        run.start_click(if is_repaired { "Pay all" } else { "Pay" }, true).finish_action("effect_seen").finish();
        let task = Task::parse(&export_run(&run.open(), ExportFormat::Task).unwrap()).unwrap();
        assert_eq!(task.steps[0].confirm, !is_repaired);
    }
}

#[test]
fn report_does_not_attribute_last_frame_to_earlier_step() {
    let mut run = start_run();
    run.set_time(10).click("Rope").set_time(20).click("Cart").set_time(30).add_frame(WHITE, None).finish();
    let report = export_run(&run.open(), ExportFormat::Html).unwrap();
    assert!(report.contains("The page after step 2") && report.matches("<img").count() == 1);
}

#[test]
fn report_escapes_page_text() {
    let mut run = start_run();
    run.add_frame(WHITE, None).click("<script>alert(1)</script>").finish();
    let report = export_run(&run.open(), ExportFormat::Html).unwrap();
    assert!(report.contains("&lt;script&gt;") && !report.contains("<script"));
    assert!(report.contains("src=\"data:image/jpeg;base64,/9j/"));
}
