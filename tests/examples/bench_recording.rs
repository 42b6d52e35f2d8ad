//! Compares rendering time with ffmpeg's libx264, and measures how open, verify, export and render scale with step
//! count.
//!
//! `cargo build --release -p pilothouse && cargo run --release -p pilothouse-tests --example bench_recording`
//! An optional argument sets the duration of scrolling in seconds (default: 60).

use std::{
    env,
    error::Error,
    fs,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use pilothouse_core::Frame;
use pilothouse_journal::{JournalWriter, RunDirectory};
use pilothouse_tests::{Case, Sandbox, TestServer, build_default_options, read_memory_kilobytes};
use serde_json::json;

const WORDS: [&str; 11] =
    ["harbour", "tide", "the", "northerly", "chart", "of", "anchorage", "lantern", "and", "sounding", "keel"];
const FPS: u32 = 30;

fn main() {
    let seconds: u32 =
        env::args().nth(1).map_or(60, |text| text.parse().expect("the argument must be a number of seconds"));
    let mut sandbox = Sandbox::default();
    sandbox.timeout = Duration::from_secs(1800);
    measure_rendering(&sandbox, seconds);
    measure_scaling(&sandbox);
}

fn measure_rendering(sandbox: &Sandbox, seconds: u32) {
    let generate_words =
        |seed: usize| (0..90).map(|index| WORDS[(seed * 7 + index * index / 3) % WORDS.len()]).collect::<Vec<_>>();
    let article: String =
        (0..400).map(|seed| format!("<h2>Part {seed}</h2><p>{}", generate_words(seed).join(" "))).collect();
    let page = format!(
        "<body style='font:16px/1.5 sans-serif'><button style='position:fixed;top:30%;right:10%'>Mark</button>{article}
        <script>requestAnimationFrame(function go(ms){{scrollTo(0,ms*.3);requestAnimationFrame(go)}})</script>"
    );
    let step_pair = [json!({"do": "click", "name": "Mark"}), json!({"do": "wait", "ms": 5000})];
    record_run(
        sandbox,
        "captured",
        page,
        step_pair.iter().cycle().take(seconds.div_ceil(5) as usize * 2).cloned().collect(),
    );
    let run = copy_at_full_frame_rate(sandbox, seconds).expect("failed to copy the run");
    println!("{seconds} s of 1280×800 scrolling, {} frames", run.frames().records().len());

    let render = |preset: &str, ms: u32| {
        let style = format!("{preset}-{ms}.toml");
        sandbox.write(&style, &format!("preset = '{preset}'\ntrim_end_ms = {ms}"));
        sandbox.build_command(&format!("render scroll --style {style} --output video.mp4"))
    };
    let renders = [
        ("true time", render("true-time", seconds * 1000)),
        ("true time, first tenth", render("true-time", seconds * 100)),
        ("demo", render("demo", seconds * 1000)),
    ];
    for (name, command) in renders.into_iter().chain([("libx264 veryfast", build_x264_command(sandbox, &run))]) {
        let (elapsed_seconds, peak_megabytes) = measure_command(command);
        let file_megabytes =
            fs::metadata(sandbox.path().join("video.mp4")).expect("no video was written").len() as f64 / 1e6;
        println!("  {name:<24}{elapsed_seconds:>7.1} s{peak_megabytes:>6} MB of memory{file_megabytes:>7.1} MB file");
    }
}

/// Copies the captured run with a new frame at every tick, so that a low capture rate does not reduce the rendering
/// work.
fn copy_at_full_frame_rate(sandbox: &Sandbox, seconds: u32) -> Result<RunDirectory, Box<dyn Error>> {
    let captured = RunDirectory::open(sandbox.path().join("captured"))?;
    let mut journal = JournalWriter::create(sandbox.path().join("scroll"))?;
    let redactor = build_default_options().redactor;
    for event in captured.read_events()? {
        journal.append(&redactor.redact(event?))?;
    }
    let frames = captured.frames();
    let times = (0..seconds * FPS).map(|tick| tick * 1000 / FPS);
    for (at_ms, frame) in times.zip(frames.records().iter().filter(|frame| !frame.is_substitute).cycle()) {
        let mut copy = Frame::new(frames.read_jpeg(frame)?, frame.viewport_width, at_ms);
        copy.texts.extend(frames.read_text_boxes(frame)?.map(Into::into));
        journal.frames().push(&redactor.mask_frame(copy, &[])?);
    }
    Ok(RunDirectory::open(journal.directory())?)
}

/// Builds an ffmpeg command that encodes the frames of `run`, without captions.
fn build_x264_command(sandbox: &Sandbox, run: &RunDirectory) -> Command {
    for (index, frame) in run.frames().records().iter().enumerate() {
        let jpeg = run.frames().read_jpeg(frame).expect("failed to read the frame");
        fs::write(sandbox.path().join(format!("{index}.jpg")), jpeg).expect("failed to write to the sandbox");
    }
    let command_line =
        format!("-v error -y -framerate {FPS} -i %d.jpg -c:v libx264 -preset veryfast -pix_fmt yuv420p video.mp4");
    let mut command = Command::new("ffmpeg");
    command.current_dir(sandbox.path()).args(command_line.split(' '));
    command
}

fn measure_scaling(sandbox: &Sandbox) {
    let rows: String =
        (0..30).map(|row| format!("<li><a href=#{row}>Berth {row}</a> {}", WORDS[row % WORDS.len()])).collect();
    let page = format!("<button onclick='n.textContent++'>Count</button> <b id=n>0</b><ul>{rows}</ul>");
    let step_counts = [100, 1000];
    for steps in step_counts {
        record_run(sandbox, &steps.to_string(), page.clone(), vec![json!({"do": "click", "name": "Count"}); steps]);
    }
    println!("{:<26}{:>10}{:>12}{:>8}", "Best of three", "100 steps", "1,000 steps", "ratio");
    let print_row = |name: &str, measure_seconds: &dyn Fn(usize) -> f64| {
        let [small, large] =
            step_counts.map(|steps| (0..3).map(|_| measure_seconds(steps)).fold(f64::MAX, f64::min) * 1000.0);
        println!("  {name:<24}{small:>7.1} ms{large:>9.1} ms{:>8.1}", large / small);
    };
    print_row("open", &|steps| {
        let start_time = Instant::now();
        RunDirectory::open(sandbox.path().join(steps.to_string())).expect("failed to open the run");
        start_time.elapsed().as_secs_f64()
    });
    for (name, command_line) in [
        ("verify", "verify RUN"),
        ("export task", "export RUN --format task --output out"),
        ("export playwright", "export RUN --format playwright --output out"),
        ("export html", "export RUN --format html --output out"),
        ("render", "render RUN --output video.mp4"),
    ] {
        print_row(name, &|steps| {
            measure_command(sandbox.build_command(&command_line.replace("RUN", &steps.to_string()))).0
        });
    }
}

fn record_run(sandbox: &Sandbox, name: &str, page: String, steps: Vec<serde_json::Value>) {
    let case = Case { page, steps: Some(steps.into()), ..Case::default() };
    let server = TestServer::start(case.clone());
    sandbox.write("task.yaml", &server.expand_urls(&case.to_task_text()));
    sandbox.run_successfully(&format!("run task.yaml --frames --timeout-ms 1800000 --out {name}"));
}

/// Returns the elapsed seconds and the peak resident memory in megabytes.
fn measure_command(mut command: Command) -> (f64, u32) {
    let start_time = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("failed to spawn the command");
    let mut peak_kilobytes = 0;
    while child.try_wait().expect("failed to wait for the child process").is_none() {
        peak_kilobytes = read_memory_kilobytes(&child, "VmHWM").unwrap_or(peak_kilobytes);
        sleep(start_time.elapsed() / 100);
    }
    assert!(child.wait().is_ok_and(|status| status.success()), "{command:?} failed");
    (start_time.elapsed().as_secs_f64(), peak_kilobytes / 1000)
}
