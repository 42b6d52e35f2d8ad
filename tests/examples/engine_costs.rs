//! Measures startup against bare Chromium, exact steps against Playwright, and memory over 1,000 steps.
//!
//! Run it after `make release`, with `cargo run --release --example engine_costs`.

use std::{
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use pilothouse_browser::find_browser;
use pilothouse_tests::{Case, ChildGuard, Sandbox, ScriptedDecision, TestServer, read_memory_kilobytes, wait_until};

use serde_json::{Value, json};

const LONG_RUN_STEP_COUNT: usize = 1000;

/// Alternates `first` and `second`, so that drift in the machine's speed affects both equally.
fn measure_medians_ms(run_count: usize, first: impl Fn() -> Duration, second: impl Fn() -> Duration) -> [f64; 2] {
    let (first_times, second_times): (Vec<_>, Vec<_>) = (0..run_count).map(|_| (first(), second())).unzip();
    [first_times, second_times].map(|mut times| {
        times.sort();
        times[run_count / 2].as_secs_f64() * 1000.0
    })
}

fn measure_startup() {
    let start_server = || {
        TestServer::serve_page(
            "<h1>Tide tables</h1><button>Today</button><button>Tomorrow</button><script>onload = () => hit('loaded')</script>",
        )
    };
    let run_goal = |sandbox: &Sandbox, server: &TestServer| {
        sandbox.run_pilothouse(&["run", "--url", &server.url, "--goal", "Show today", "--decider", &server.url])
    };
    let pilothouse = || {
        let (server, sandbox, start_time) = (start_server(), Sandbox::default(), Instant::now());
        run_goal(&sandbox, &server);
        server.request_log().first_decision_time.expect("no decision request arrived") - start_time
    };
    // A mock browser records the flags that Pilothouse passes, so that bare Chromium gets the same ones.
    let mut recorder = Sandbox::default();
    recorder.write_executable("browser", "#!/bin/sh\nprintf '%s\\n' \"$@\" >flags\n");

    recorder.set_env("PILOTHOUSE_BROWSER", "./browser");
    run_goal(&recorder, &start_server());
    let flags = recorder.read("flags").expect("the mock browser did not run");
    let chromium = || {
        let (server, profile, start_time) = (start_server(), Sandbox::default(), Instant::now());
        let excluded_flags = ["--no-startup-window", "--remote-debugging", "--user-data-dir"];
        let mut command = Command::new(find_browser(None).expect("no browser found"));
        command.args(flags.lines().filter(|flag| !excluded_flags.iter().any(|prefix| flag.starts_with(prefix))));
        command
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg(&server.url)
            .env("TMPDIR", profile.path());
        let _browser = ChildGuard::spawn(command.stderr(Stdio::null()));
        wait_until("the page to load", || server.request_log().last_hit_time) - start_time
    };
    let [pilothouse, chromium] = measure_medians_ms(21, pilothouse, chromium);
    println!(
        "start to first decision {pilothouse:.0} ms; bare Chromium to the page's load {chromium:.0} ms; Pilothouse adds {:.0} ms",
        pilothouse - chromium
    );
}

fn measure_exact_steps(row_count: usize) {
    let section = |n| {
        format!(
            "<p><label>Name {n} <input></label><select aria-label='Size {n}'><option>S<option>L</select>\
             <label><input type=checkbox>Gift {n}</label><button onclick='this.title=1'>Keep {n}</button>"
        )
    };
    let row = |n| {
        format!("<tr><td>Entry {n}<td><b>a</b> <i>b</i> <u>c</u><td><a href=/{n}>Open {n}</a><td><button>Pin</button>")
    };
    let (sections, table): (String, String) = ((1..=5).map(section).collect(), (0..row_count).map(row).collect());
    let page = format!("<button onclick='hit(1)'>Mark</button>{sections}<table>{table}</table>");
    let build_steps = |n| {
        [
            json!({"do": "type", "role": "textbox", "name": format!("Name {n}"), "text": "Ada"}),
            json!({"do": "select", "role": "combobox", "name": format!("Size {n}"), "option": "L"}),
            json!({"do": "check", "role": "checkbox", "name": format!("Gift {n}")}),
            json!({"do": "click", "role": "button", "name": format!("Keep {n}")}),
        ]
    };
    let marker_step = json!({"do": "click", "role": "button", "name": "Mark"});
    let steps: Vec<Value> =
        [marker_step.clone()].into_iter().chain((1..=5).flat_map(build_steps)).chain([marker_step]).collect();
    let measure_steps = |command: &dyn Fn(&Sandbox) -> Command| {
        let (server, sandbox) = (TestServer::serve_page(&page), Sandbox::default());
        sandbox.write("task.json", &json!({"url": server.url, "steps": steps}).to_string());
        let mut child =
            command(&sandbox).stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("failed to spawn the command");
        let mut first_hit_time = None;
        while child.try_wait().expect("failed to wait for the child process").is_none() {
            first_hit_time = first_hit_time.or(server.request_log().last_hit_time);
            sleep(Duration::from_millis(20));
        }
        assert_eq!(server.hits().len(), 2, "a step did not run");
        let hit_times = first_hit_time.zip(server.request_log().last_hit_time);
        hit_times.map(|(first, last)| last - first).expect("a marker click is missing")
    };
    let pilothouse = |sandbox: &Sandbox| sandbox.build_command("run task.json");
    let playwright = |sandbox: &Sandbox| {
        let mut command = Command::new("node");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/replay-with-playwright.js"));
        command.arg(find_browser(None).expect("no browser found")).arg(sandbox.path().join("task.json"));
        command
    };
    let [pilothouse, playwright] = measure_medians_ms(7, || measure_steps(&pilothouse), || measure_steps(&playwright));
    println!(
        "21 exact steps above {row_count} rows: {pilothouse:.0} ms; Playwright {playwright:.0} ms; {:.1}x",
        playwright / pilothouse
    );
}

fn measure_memory(is_hosted: bool) {
    let build_click = |n: usize| ScriptedDecision::new_click("Onward", n.to_string());
    let page = "<p id=count>0</p><button>Help</button><button onclick='hit(++count.textContent)'>Onward</button><a href=#a>Physicians</a>";
    let server = TestServer::start(Case {
        page: page.into(),
        decisions: Some((1..=LONG_RUN_STEP_COUNT).map(build_click).collect()),
        ..Case::default()
    });
    let sandbox = Sandbox::default();
    let goal = |text| json!({"do": "goal", "goal": text});
    // The first goal shares no word with the page, so it loads the embedding model.
    let built_in = [goal("Click doctors")].into_iter().chain((0..LONG_RUN_STEP_COUNT).map(|_| goal("Click Onward")));
    let steps: Vec<Value> = if is_hosted { vec![goal("Go onward")] } else { built_in.collect() };
    sandbox.write("task.json", &json!({"url": server.url, "steps": steps}).to_string());
    let mut command =
        sandbox.build_command("run task.json --max-steps 2000 --max-model-calls 4000 --timeout-ms 600000");
    command.args(["--decider", if is_hosted { &server.url } else { "built-in" }]);
    let mut child = command.spawn().expect("failed to spawn the command");
    let memory_samples = [LONG_RUN_STEP_COUNT / 10, LONG_RUN_STEP_COUNT - 20].map(|step| {
        while server.request_log().hits.len() < step {
            assert!(child.try_wait().expect("failed to wait for the child process").is_none(), "the run ended early");
            sleep(Duration::from_millis(20));
        }
        let kilobytes = read_memory_kilobytes(&child, "VmRSS").expect("the process has exited");
        format!("{:.1} MB at step {step}", f64::from(kilobytes) / 1024.0)
    });
    child.wait().expect("failed to wait for the child process");
    println!(
        "resident memory, {} decider: {}",
        if is_hosted { "hosted" } else { "built-in" },
        memory_samples.join(", ")
    );
}

fn main() {
    measure_startup();
    [0, 500].into_iter().for_each(measure_exact_steps);
    [true, false].into_iter().for_each(measure_memory);
}
