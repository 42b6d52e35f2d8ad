//! Runs one case and collects its failures.

use std::{fs, time::Duration};

use rustix::process::Signal as OsSignal;
use serde_json::Value;

use crate::{
    Case, CommandOutput, Sandbox, TestServer,
    case::{FollowUp, Signal},
    leaks::find_leaks,
    run_playwright,
    video::check_video,
};

const PROVIDER_KEY: &str = "scripted-provider-key-5150";
const EXIT_CODES: [(&str, i32); 10] = [
    ("complete", 0),
    ("dry_run", 0),
    ("error", 1),
    ("needs_confirmation", 3),
    ("needs_login", 4),
    ("needs_input", 5),
    ("blocked", 6),
    ("budget_exceeded", 7),
    ("unverified", 10),
    ("aborted", 130),
];

struct CaseRunner<'a> {
    case: &'a Case,
    server: TestServer,
    sandbox: Sandbox,
    failures: Vec<String>,
}

/// Returns the failure messages of `case`, which are empty if it passes.
pub fn run_case(case: &Case) -> Vec<String> {
    let mut runner =
        CaseRunner { case, server: TestServer::start(case.clone()), sandbox: Sandbox::default(), failures: Vec::new() };
    runner.set_up();
    match &case.expected_view {
        Some(expected_view) => runner.check_view(expected_view),
        None => runner.run_task(),
    }
    runner.check_effects();
    match case.follow_up {
        Some(FollowUp::Render) => runner.check_render(),
        Some(FollowUp::Replay) => runner.check_replay(),
        Some(FollowUp::Tamper) => runner.check_tamper_detection(),
        None => {}
    }
    runner.check_leaks();
    runner.failures
}

impl CaseRunner<'_> {
    fn set_up(&mut self) {
        let Self { case, server, sandbox, .. } = self;
        case.env.iter().for_each(|(name, value)| sandbox.set_env(name, &server.expand_urls(value)));
        if case.decisions.is_some() {
            sandbox.set_env("TYPESAFE_BASE_URL", &server.url);
            sandbox.set_env("TYPESAFE_API_KEY", PROVIDER_KEY);
        }
        sandbox.timeout = case.timeout_seconds.map_or(sandbox.timeout, Duration::from_secs);
        case.files.iter().for_each(|(name, text)| sandbox.write(name, &server.expand_urls(text)));
    }

    fn check(&mut self, condition: bool, build_message: impl FnOnce() -> String) {
        self.failures.extend((!condition).then(build_message));
    }

    fn check_contains(&mut self, description: &str, text: &str, expected_parts: &[String]) {
        for part in expected_parts.iter().map(|part| self.server.expand_urls(part)).filter(|part| !text.contains(part))
        {
            self.failures.push(format!(
                "{description} does not contain {part:?}: {}",
                text.chars().take(1500).collect::<String>()
            ));
        }
    }

    fn run_command(&mut self, args: &[&str], extra_args: &[String], signal: Option<Signal>) -> CommandOutput {
        let extra_args: Vec<String> = extra_args.iter().map(|arg| self.server.expand_urls(arg)).collect();
        let args: Vec<&str> = args.iter().copied().chain(extra_args.iter().map(String::as_str)).collect();
        let signal = signal.map(|signal| match signal {
            Signal::Interrupt => OsSignal::INT,
            Signal::Terminate => OsSignal::TERM,
            Signal::Kill => OsSignal::KILL,
        });
        let poll_signal = || signal.filter(|_| self.server.hits().iter().any(|hit| hit == "interrupt"));
        let output = self.sandbox.run_pilothouse_with_signal(&args, poll_signal);
        self.check(!output.timed_out, || format!("`{}` timed out", args[0]));
        self.check(output.leaked_process_count == 0, || {
            format!("{} processes were left running", output.leaked_process_count)
        });
        self.check(!output.stderr.contains("panicked at"), || format!("the command panicked: {}", output.stderr));
        output
    }

    fn run_successfully(&mut self, args: &[&str], extra_args: &[String]) -> CommandOutput {
        let output = self.run_command(args, extra_args, None);
        self.check(output.exit_code == Some(0), || {
            format!("`{}` exited {:?}: {}", args[0], output.exit_code, output.stderr)
        });
        output
    }

    fn check_view(&mut self, expected_view: &[String]) {
        let (case, url) = (self.case, self.server.url.clone());
        let view = self.run_successfully(&["observe", &url], &case.args).stdout;
        self.check_contains("the view", &view, expected_view);
        for text in &case.forbidden_view {
            self.check(!view.contains(text), || format!("the view contains {text:?}: {view}"));
        }
        let length = view.chars().count();
        self.check(length <= case.max_view_length.unwrap_or(60_000), || {
            format!("the view has {length} characters, more than max_view_length")
        });
    }

    fn run_task(&mut self) {
        let case = self.case;
        self.sandbox.write("task.yaml", &self.server.expand_urls(&case.to_task_text()));

        let mut args = vec!["run", "task.yaml", "--json", "--out", "run"];
        if case.decisions.is_some() && !case.omit_decider_flag {
            args.extend(["--decider", "typesafe"]);
        }
        args.extend(case.video.iter().flat_map(|_| ["--record", "video.mp4"]));
        let output = self.run_command(&args, &case.args, case.signal);

        let expected_output: Vec<String> =
            case.expected_output.iter().map(|text| self.server.expand_urls(text).to_lowercase()).collect();
        self.check_contains(
            "the output",
            &format!("{}{}", output.stdout, output.stderr).to_lowercase(),
            &expected_output,
        );
        self.check_contains(
            "the journal",
            &self.sandbox.read("run/events.jsonl").unwrap_or_default(),
            &case.expected_journal,
        );
        match (case.expected_exit_code, serde_json::from_str(&output.stdout)) {
            _ if case.signal == Some(Signal::Kill) => {}
            (Some(exit_code), _) => self.check(output.exit_code == Some(exit_code), || {
                format!("expected exit code {exit_code}, got {:?}", output.exit_code)
            }),
            (None, Ok(result)) => self.check_result(&result, output.exit_code),
            (None, Err(_)) => {
                self.failures.push(format!("no JSON result (exit {:?}): {}", output.exit_code, output.stderr))
            }
        }
    }

    fn check_result(&mut self, result: &Value, exit_code: Option<i32>) {
        let case = self.case;
        let [status, reason, message, answer] =
            ["status", "reason", "message", "answer"].map(|key| result[key].as_str().unwrap_or_default());
        let expected = case.expected_status.as_deref().unwrap_or("complete");
        self.check(expected.split('|').any(|item| item == status), || {
            format!("expected status {expected}, got {status} ({reason}: {message})")
        });
        if let Some(expected) = &case.expected_reason {
            self.check(expected.split('|').any(|item| item == reason), || {
                format!("expected reason {expected}, got {reason} ({message})")
            });
        }
        self.check(exit_code.is_some_and(|exit_code| EXIT_CODES.contains(&(status, exit_code))), || {
            format!("exit code {exit_code:?} does not match status {status}")
        });
        let expected_verified = status == "complete" && !case.assertions.is_empty();
        self.check(result["verified"] == expected_verified, || {
            format!("verified is {} with {status}", result["verified"])
        });
        self.check_contains("the message", message, &case.expected_message);

        let answer = strip_citation_markers(answer);
        self.check_contains("the answer", &answer, &case.expected_answer);
        for text in &case.forbidden_answer {
            self.check(!answer.contains(text), || format!("the answer contains {text:?}: {answer}"));
        }
        let quotes: Vec<&str> =
            result["citations"].as_array().into_iter().flatten().flat_map(|item| item["quote"].as_str()).collect();
        self.check_contains("the citation text", &quotes.join(" "), &case.expected_citations);
        for (pointer, expected) in &case.expected_result {
            let actual = result.pointer(pointer);
            self.check(actual == Some(expected), || format!("expected {expected} at {pointer}, got {actual:?}"));
        }
        if let Some(video) = &case.video {
            self.failures.extend(check_video(&self.sandbox.path().join("video.mp4"), video));
        }
    }

    fn check_effects(&mut self) {
        let (case, hits, paths) = (self.case, self.server.hits(), self.server.request_log().paths.clone());
        if let Some(expected) = &case.expected_hits {
            let expected: Vec<String> = expected.iter().map(|hit| self.server.expand_urls(hit)).collect();
            self.check(hits == expected, || format!("expected hits {expected:?}, got {hits:?}"));
        }
        for path in &case.expected_paths {
            let count = self.server.count_requests(path);
            self.check(count == 1, || format!("expected 1 request for {path}, got {count}"));
        }
        for path in &case.forbidden_paths {
            self.check(!paths.contains(path), || format!("{path} was requested"));
        }
        let request_count = self.server.request_log().decision_requests.len();
        self.check(case.max_decider_calls.is_none_or(|max_count| request_count <= max_count), || {
            format!("{request_count} decision requests exceed max_decider_calls")
        });
        for (name, expected) in &case.expected_files {
            let actual = self.sandbox.read(name);
            self.check(actual.as_ref() == Some(expected), || {
                format!("expected {expected:?} in {name}, got {actual:?}")
            });
        }
        for name in &case.forbidden_files {
            self.check(!self.sandbox.path().join(name).exists(), || format!("{name} was written"));
        }
    }

    fn check_leaks(&mut self) {
        let requests = self.server.request_log().decision_requests.concat();
        for text in self.case.forbidden_text.iter().map(String::as_str).chain([PROVIDER_KEY]) {
            self.failures.extend(find_leaks(text, self.sandbox.path(), &requests));
        }
    }

    fn check_render(&mut self) {
        let [first, second] = ["first.mp4", "second.mp4"].map(|name| {
            self.run_successfully(&["render", "run", "--output", name], &[]);
            self.sandbox.path().join(name)
        });
        self.failures.extend(check_video(&first, &self.case.video.clone().unwrap_or_default()));
        self.check(fs::read(first).ok() == fs::read(second).ok(), || "two renders of the run differ".into());
    }

    fn check_replay(&mut self) {
        self.run_successfully(&["export", "run", "--format", "task", "--output", "replay.yaml"], &[]);
        let first = std::mem::take(&mut self.server.request_log().hits);
        let replay = self.run_successfully(&["run", "replay.yaml", "--json", "--out", "replay"], &self.case.args);
        let second = self.server.hits();
        self.check(second == first, || format!("expected hits {first:?} on replay, got {second:?}"));
        self.check(replay.exit_code != Some(0) || replay.json()["metrics"]["model_calls"] == 0, || {
            "the replay called a model".into()
        });
        self.run_successfully(&["export", "run", "--format", "playwright", "--output", "replay.spec.js"], &[]);
        self.server.request_log().hits.clear();
        self.failures.extend(run_playwright(&self.sandbox, &[("AUTHORIZE", "1")]).err());
        let third = self.server.hits();
        self.check(third == first, || format!("expected hits {first:?} under Playwright, got {third:?}"));
    }

    /// Checks that `verify` detects a one-character edit that leaves every line valid JSON.
    fn check_tamper_detection(&mut self) {
        self.run_successfully(&["verify", "run"], &[]);
        let log = self.sandbox.read("run/events.jsonl").unwrap_or_default();
        self.sandbox.write("run/events.jsonl", &log.replacen(r#""caption":""#, r#""caption":" "#, 1));
        let output = self.run_command(&["verify", "run"], &[], None);
        self.check(output.exit_code != Some(0), || "`verify` accepts an edited log".into());
    }
}

/// Removes markers such as `[2]`, so that their digits cannot match an expected answer.
fn strip_citation_markers(answer: &str) -> String {
    regex::Regex::new(r"\[\d+\](\([^)]*\))?").expect("invalid pattern").replace_all(answer, "").into_owned()
}
