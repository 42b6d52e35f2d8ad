//! End-to-end runs through the command: the shop's samples, redaction, and Playwright exports.

use pilothouse_journal::{RunDirectory, VerifyResult, verify_run};
use pilothouse_shop::{PASSWORD, Shop, build_samples};
use pilothouse_tests::{Case, Sandbox, TestServer, assert_no_leaks, recognize_video_text, run_playwright};
use serde_json::json;

/// Runs the task of `case` with `--out run` and `flags`.
fn record_case(case: &str, flags: &str) -> (TestServer, Sandbox) {
    let case = Case::parse(case);
    let (server, mut sandbox) = (TestServer::start(case.clone()), Sandbox::default());
    sandbox.set_env("SECRET_WORD", "halyard");
    sandbox.write("task.yaml", &server.expand_urls(&case.to_task_text()));
    sandbox.run_successfully(&format!("run task.yaml --out run {flags}"));
    (server, sandbox)
}

#[tokio::test(flavor = "multi_thread")]
async fn samples_run_without_api_key_and_order_requires_authorization() {
    let (shop, mut sandbox) = (Shop::start().await.unwrap(), Sandbox::default());
    sandbox.set_env("PASSWORD", PASSWORD);
    for (index, sample) in build_samples(shop.url()).iter().enumerate() {
        sandbox.write(&format!("{index}.yaml"), &sample.task.to_yaml());
    }
    let unauthorized_result =
        sandbox.run_pilothouse(&["run", "0.yaml", "--json", "--secret", "password=PASSWORD"]).json();
    assert_eq!(unauthorized_result["status"], "needs_confirmation", "{unauthorized_result}");
    assert!(unauthorized_result["message"].as_str().unwrap().contains("Place order"), "{unauthorized_result}");
    assert_eq!(shop.order_count(), 0);
    sandbox.run_successfully("run 0.yaml --secret password=PASSWORD --authorize --out order");
    sandbox.run_successfully("run 1.yaml");
    sandbox.run_successfully("run 2.yaml");
    assert!(sandbox.run_successfully("run 3.yaml").contains("$68.00"));
    assert_eq!(shop.order_count(), 1);

    sandbox.run_successfully("export order --format task --output again.yaml");
    assert!(
        sandbox
            .run_successfully("run again.yaml --json --secret password=PASSWORD --authorize --out again")
            .contains("\"model_calls\":0")
    );
    assert_eq!(shop.order_count(), 2);
    assert!(sandbox.run_successfully("diff order again").contains("same actions"));
}

#[test]
fn demo_style_masks_contacts_and_redaction_is_permanent() {
    let (_server, sandbox) = record_case(
        r#"
        page = '<body style="font:48px sans-serif"><p>Moorings<p>Write to purser@example.com<p>Call +44 20 7946 0958<p class=crew>Bosun<p>Zanzibar<p style="position:fixed;top:0;left:800px">Beacon'
        steps = [{do="wait", ms=500}]
        "#,
        "--frames",
    );
    let get_visible_words = |flags: &str| {
        sandbox.run_successfully(&format!("render run --output video.mp4{flags}"));
        let text = recognize_video_text(&sandbox.path().join("video.mp4"));
        ["Moorings", "purser", "7946", "Bosun", "Zanzibar", "Beacon"].map(|word| text.contains(word))
    };
    assert_eq!(get_visible_words(""), [true; 6]);
    sandbox.write("demo.toml", "preset = 'demo'\nfps = 2\ncards = false");
    assert_eq!(get_visible_words(" --style demo.toml"), [true, false, false, true, true, true]);
    sandbox.run_successfully("redact run --word zanzibar --selector .crew --rect 780,0,400,160");
    assert_eq!(get_visible_words(""), [true, true, true, false, false, false]);
    assert_no_leaks("Zanzibar", &sandbox.path().join("run"), "");
    sandbox.run_successfully("verify run");
}

/// A file size limit simulates a full disk: both make a write fail partway.
#[test]
fn full_disk_stops_run_and_partial_journal_renders() {
    let server = TestServer::serve_page("<button onclick='hit(1)'>Count</button>");
    let (sandbox, steps) = (Sandbox::default(), vec![json!({"do": "click", "name": "Count"}); 30]);
    sandbox.write(
        "task.json",
        &json!({"url": server.url, "browser": {"width": 320, "height": 240}, "steps": steps}).to_string(),
    );
    let browser = pilothouse_browser::find_browser(None).unwrap();
    sandbox.write_executable(
        "browser",
        &format!("#!/bin/sh\nulimit -S -f unlimited\nexec '{}' \"$@\"", browser.display()),
    );

    let script =
        r#"trap '' XFSZ; ulimit -S -f 16; "$PILOTHOUSE" run task.json --browser ./browser --frames --out run --json"#;
    let output = sandbox.build_external_command("sh").args(["-c", script]).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.code() == Some(1) && stdout.contains("DISK_ERROR"), "{stdout}");

    let run = RunDirectory::open(sandbox.path().join("run")).unwrap();
    let logged_actions = run.model().actions().filter(|action| action.step > 0);
    assert!((1..=logged_actions.count()).contains(&server.hits().len()), "no click ran, or a click was not journaled");
    assert!(matches!(
        verify_run(run.directory()).unwrap(),
        VerifyResult::Unsealed { .. } | VerifyResult::Intact { .. }
    ));
    sandbox.run_successfully("render run --output video.mp4");
}

#[test]
fn playwright_export_replays_run_only_when_authorized() {
    let (server, sandbox) = record_case(
        r#"
        page = '''<label>Note <input onchange="hit(this.value)"></label><label>Word <input type=password onchange="hit(this.value.length)"></label>
        <label>Berth <select onchange="hit(this.value)"><option>A<option>B</select></label><label><input type=checkbox onchange="hit('power')">Power</label>
        <table><tr><td>Anchor<td><button onclick="hit('anchor')">Choose</button><tr><td>Buoy<td><button onclick="hit('buoy')">Choose</button></table>
        <iframe src=/inner></iframe><button onclick="hit(confirm('Cast off?'))">Leave</button><a href=/till target=_blank>Till</a>'''
        pages."/inner" = '''<button onclick="hit('inner')">Ring</button>'''
        pages."/till" = '''<button onclick="hit('paid');document.body.append('Receipt')">Pay now</button>'''
        steps = [
            {do="type", name="Note", text="`${a}` \"b\" \\"}, {do="type", name="Word", secret="word"}, {do="check", name="Power"},
            {do="select", name="Berth", option="B"}, {do="click", name="Choose", near="Buoy"}, {do="click", name="Ring"},
            {do="click", name="Leave"}, {do="dismiss_dialog"}, {do="click", name="Till"}, {do="click", name="Pay now"},
        ]
        assertions = [{textContains="Receipt"}, {urlContains="/till"}]
        "#,
        "--authorize --secret word=SECRET_WORD",
    );
    let recorded_hits = std::mem::take(&mut server.request_log().hits);
    sandbox.run_successfully("export run --format playwright --output run.spec.js");
    assert!(!sandbox.read("run.spec.js").unwrap().contains("halyard"));
    run_playwright(&sandbox, &[("AUTHORIZE", "1")]).unwrap();
    assert_eq!(std::mem::take(&mut server.request_log().hits), recorded_hits);
    assert!(run_playwright(&sandbox, &[]).unwrap_err().contains("set AUTHORIZE=1"));
    assert!(!server.hits().contains(&"paid".to_owned()));
}

#[test]
fn chromium_seeks_recording_and_decodes_expected_colors() {
    let (_server, sandbox) = record_case(
        r#"
        page = '''<body style="background:rgb(220,40,40)"><button onclick="document.body.style.background='rgb(40,80,220)'">Go</button>'''
        steps = [{do="wait", ms=500}, {do="click", name="Go"}, {do="wait", ms=1000}]
        "#,
        "--record video.mp4",
    );
    sandbox.write("seek.spec.js", include_str!("../scripts/seek-video.js"));
    run_playwright(&sandbox, &[]).unwrap();
}
