//! Measures time, memory and leaked processes for 200 tasks at four jobs, where one task hangs or crashes its tab.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::Instant,
};

use pilothouse_tests::{Case, Sandbox, TestServer, read_memory_kilobytes};
use serde_json::json;

const TASK_COUNT: usize = 200;
const CRASHING_TASK_INDEX: usize = 60;
const PAGES: &str = r#"
page = '''<label>Name <input id=n></label><button onclick="hit(n.value)">Go</button>
<button onclick="for (const kept = [];;) kept.push(new Array(1e7).fill(0.5))">Crash</button>'''
"#;

fn main() {
    let (server, sandbox) = (TestServer::start(Case::parse(PAGES)), Sandbox::default());
    for index in 0..TASK_COUNT {
        let button = if index == CRASHING_TASK_INDEX { "Crash" } else { "Go" };
        let steps = json!([{ "do": "type", "name": "Name", "text": index }, { "do": "click", "name": button }]);
        sandbox.write(&format!("tasks/{index:03}.json"), &json!({ "url": server.url, "steps": steps }).to_string());
    }
    let (mut command, start_time) = (sandbox.build_command("run tasks --jobs 4"), Instant::now());
    let mut suite = command.stderr(Stdio::piped()).spawn().expect("failed to spawn the command");
    let stderr = BufReader::new(suite.stderr.take().expect("stderr is not piped"));
    for (line, finished_count) in stderr.lines().map_while(Result::ok).zip(1..) {
        if !line.starts_with("ok") {
            println!("{line}");
        }
        if finished_count % 40 == 30 {
            let kilobytes = read_memory_kilobytes(&suite, "VmRSS").unwrap_or_default();
            println!("after {finished_count} tasks: {kilobytes} kB resident");
        }
    }
    suite.wait().expect("failed to wait for the child process");
    let (seconds, click_count) = (start_time.elapsed().as_secs_f64(), server.hits().len());
    println!(
        "{TASK_COUNT} tasks in {seconds:.1} s; {click_count} reached the site; {} leaked processes",
        sandbox.count_leaked_processes()
    );
}
