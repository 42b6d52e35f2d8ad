//! Suites of tasks in one command, and browsers from a WebDriver server.

use std::process::{Command, Stdio};

use pilothouse_tests::{Case, ChildGuard, Sandbox, TestServer, run_checked, take_stdout_lines};
use serde_json::json;

const PAGES: &str = r#"
page = '''<button onclick="hit(document.cookie + localStorage.length); document.cookie = 'seen=1'; localStorage.seen = 1">Mark</button>
<button onclick="for (;;);">Freeze</button>'''
"#;

fn create_suite(buttons: &[&str]) -> (TestServer, Sandbox) {
    let (server, sandbox) = (TestServer::start(Case::parse(PAGES)), Sandbox::default());
    for (index, name) in buttons.iter().enumerate() {
        let task = json!({ "url": server.url, "steps": [{ "do": "click", "name": name }] });
        sandbox.write(&format!("tasks/{index}.json"), &task.to_string());
    }
    (server, sandbox)
}

#[test]
fn tasks_are_isolated_from_each_others_state_and_hangs() {
    let (server, sandbox) = create_suite(&["Mark", "Freeze", "Mark", "<Missing> & \u{1b}"]);
    let output = sandbox.run_command_line("run tasks --jobs 3 --repeat 2 --json --junit report.xml --out runs");
    let report = output.json();
    let pass_counts: Vec<_> =
        report["tasks"].as_array().unwrap().iter().map(|task| task["passed"].as_u64().unwrap()).collect();
    assert_eq!(pass_counts, [2, 0, 2, 0], "{}", output.stderr);
    assert_eq!(server.hits(), ["0"; 4]);
    assert_eq!((output.exit_code, output.leaked_process_count), (Some(1), 0));
    assert!(sandbox.read("runs/003-2-2/events.jsonl").is_some());

    let count_script = "import sys, xml.etree.ElementTree as x; r = x.parse(sys.argv[1]); print(*(len(r.findall('.//' + n)) for n in ('testcase', 'failure', 'error')))";
    let counts = run_checked(sandbox.build_external_command("python3").args(["-c", count_script, "report.xml"]));
    assert_eq!(counts.trim(), "8 2 2");
}

#[test]
fn shards_partition_tasks() {
    let (_server, sandbox) = create_suite(&["Mark"; 5]);
    let shard = |shard| {
        let report = sandbox.run_pilothouse(&["run", "tasks", "--dry-run", "--json", "--shard", shard]).json();
        report["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| run["task"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(shard("1/2"), ["tasks/0.json", "tasks/2.json", "tasks/4.json"]);
    assert_eq!(shard("2/2"), ["tasks/1.json", "tasks/3.json"]);
    assert_eq!(sandbox.run_command_line("run tasks --shard 3/2").exit_code, Some(2));
}

#[test]
fn invalid_task_file_aborts_suite_before_start() {
    let (server, sandbox) = create_suite(&["Mark"]);
    sandbox.write("tasks/deep/late.yaml", "gaol: x");
    sandbox.run_command_line("run tasks").assert_usage_error("late.yaml: line 1: unknown key `gaol`");
    assert!(server.request_log().paths.is_empty());
}

#[test]
fn grid_failure_is_reported_as_result() {
    let (server, sandbox) = create_suite(&["Mark"]);
    let output = sandbox.run_pilothouse(&["run", "tasks/0.json", "--json", "--grid", &server.url]);
    assert_eq!((output.exit_code, &output.json()["reason"]), (Some(1), &json!("BROWSER_NOT_FOUND")));
}

#[tokio::test(flavor = "multi_thread")]
async fn each_run_creates_and_deletes_grid_session() {
    let (server, sandbox) = create_suite(&["Mark", "Mark"]);
    let mut driver = ChildGuard::spawn(Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()));
    let mut stdout_lines = take_stdout_lines(&mut driver.0);
    let port = stdout_lines
        .find_map(|line| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
    let grid_url = format!("http://127.0.0.1:{}", port.expect("ChromeDriver did not print its port"));
    sandbox.write("capabilities.json", r#"{"goog:chromeOptions": {"args": ["--headless", "--no-sandbox"]}}"#);

    let output =
        sandbox.run_pilothouse(&["run", "tasks", "--grid", &grid_url, "--grid-capabilities", "capabilities.json"]);
    let open_sessions =
        async { reqwest::get(format!("{grid_url}/sessions")).await?.json::<serde_json::Value>().await }.await;

    assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
    assert_eq!(server.hits(), ["0", "0"]);
    assert_eq!(open_sessions.unwrap()["value"], json!([]));
}
