//! Times the run loop against a mock decider, from the first decision request to the last action, at the server.
//!
//! Run it after `cargo build --release -p pilothouse`, with `cargo run --release --example loop_speed`.

use std::time::Duration;

use pilothouse_tests::{Case, Sandbox, ScriptedDecision, TestServer};

const RUN_COUNT: usize = 5;

const FERRY_FORM_CASE: &str = r#"
    goal = "Find ferries from Oban to Tiree on 2027-05-02 with a camper van and a dog, sort by time and open the last."
    page = '''<form action=/sailings onsubmit="hit('find')">
    <label>From <input role=combobox aria-autocomplete=list></label><div role=listbox></div>
    <label>To <input role=combobox aria-autocomplete=list></label><div role=listbox></div>
    <label>Day <input oninput="hit(this.value)"></label>
    <label>Vehicle <select onchange="hit(this.value)"><option>None<option>Car<option>Camper van</select></label>
    <label><input type=checkbox onchange="hit('dog')">Dog</label><button>Find</button></form>
    <script>for (const field of document.querySelectorAll('[role=combobox]')) {
      const list = field.parentNode.nextSibling;
      field.oninput = () => { hit(field.value); list.innerHTML = `<p role=option>${field.value} town<p role=option>${field.value} pier` };
      list.onclick = (event) => { hit(field.value = event.target.textContent); list.innerHTML = '' };
    }</script>'''
    pages."/sailings" = '''<button onclick="hit('sorted');list.append(...[...list.children].reverse())">Sort by time</button><ol id=list></ol>
    <script>for (let hour = 18; hour > 6; hour--) list.innerHTML += `<li><a href=/end onclick="hit('${hour}')">Sailing at ${hour}:30</a>`</script>'''
    pages."/end" = "<h1>The end</h1>"
    decisions = [
        {op="TYPE_TEXT", target="From", field="From", value="Oban", hit="Oban"},
        {op="CLICK", target="Oban pier", hit="Oban pier"},
        {op="TYPE_TEXT", target="To", field="To", value="Tiree", hit="Tiree"},
        {op="CLICK", target="Tiree pier", hit="Tiree pier"},
        {op="TYPE_TEXT", target="Day", field="Day", value="2027-05-02", hit="2027-05-02"},
        {op="SELECT", target="Camper van", field="Vehicle", value="Camper van", hit="Camper van"},
        {op="CLICK", target="Dog", field="Dog", value="checked", hit="dog"},
        {op="CLICK", target="Find", hit="find"},
        {op="CLICK", target="Sort by time", hit="sorted"},
        {op="CLICK", target="Sailing at 18:30", hit="18"},
    ]
"#;

/// Builds a case with eight buttons above a list of about `element_count` elements.
fn build_click_case(element_count: usize) -> Case {
    let button = |n: u32| {
        format!(
            "<button onclick=\"hit({n});done.textContent='{}'\">Buoy {n}</button>",
            if n == 8 { "The end".into() } else { n.to_string() }
        )
    };
    let row = |n| format!("<li><a href=/part/{n}>Part {n}</a>{}", format!(" <i>size {n}</i>").repeat(8));
    let (buttons, rows): (String, String) = ((1..=8).map(button).collect(), (0..element_count / 10).map(row).collect());
    let click = |n: u32| ScriptedDecision::new_click(&format!("Buoy {n}"), n.to_string());
    Case {
        goal: Some("Round the eight buoys in order.".into()),
        page: format!("<p id=done>None</p>{buttons}<ul>{rows}</ul>"),
        decisions: Some((1..=8).map(click).collect()),
        ..Case::default()
    }
}

/// Returns the duration, the number of decision requests, and the size of the largest request in bytes.
fn measure_case(case: &Case, flags: &[&str]) -> (Duration, usize, usize) {
    let (server, sandbox) = (TestServer::start(case.clone()), Sandbox::default());
    let task = serde_json::json!({"url": server.url, "goal": case.goal, "assertions": [{"textContains": "The end"}]});
    sandbox.write("task.yaml", &task.to_string());
    let decider = format!("{}/v1/systemone", server.url);
    let output = sandbox.run_pilothouse(&[&["run", "task.yaml", "--decider", &decider], flags].concat());
    let request_log = server.request_log();
    let expected_hits: Vec<String> = case.decisions.iter().flatten().map(|step| step.hit.clone()).collect();
    assert_eq!((output.exit_code, &request_log.hits), (Some(0), &expected_hits), "{}", output.stderr);
    let duration =
        request_log.last_hit_time.zip(request_log.first_decision_time).map_or_default(|(last, first)| last - first);
    (
        duration,
        request_log.decision_requests.len(),
        request_log.decision_requests.iter().map(String::len).max().unwrap_or(0),
    )
}

fn main() {
    let build_form_case = |decider_delay_ms| Case { decider_delay_ms, ..Case::parse(FERRY_FORM_CASE) };
    let scenarios: [(&str, Case, &[&str]); 6] = [
        ("10-action form, instant decider", build_form_case(0), &[]),
        ("10-action form, 178 ms a request", build_form_case(178), &[]),
        ("the same, keeping frames", build_form_case(178), &["--frames"]),
        ("8 clicks, small page", build_click_case(0), &[]),
        ("8 clicks, 5,000 elements", build_click_case(5_000), &[]),
        ("8 clicks, 50,000 elements", build_click_case(50_000), &[]),
    ];
    println!("{:34} {:>9} {:>9} {:>15}", format!("median of {RUN_COUNT}"), "time", "requests", "largest request");
    for (name, case, flags) in scenarios {
        let mut runs: Vec<_> = (0..RUN_COUNT).map(|_| measure_case(&case, flags)).collect();
        runs.sort();
        let (duration, request_count, max_request_bytes) = runs[RUN_COUNT / 2];
        println!(
            "{name:34} {:>6} ms {request_count:>9} {:>12.1} KB",
            duration.as_millis(),
            max_request_bytes as f64 / 1000.0
        );
    }
}
