//! Scores a decider on the goals and questions in `tests/cases`. Its arguments go to `pilothouse run`.
//!
//! `cargo run -p pilothouse-tests --example score -- --decider typesafe`

use std::{env, process::ExitCode};

use pilothouse_tests::{Case, load_cases, run_case};

const GROUPS: [&str; 2] = ["goals/", "answers/"];
/// The sandbox removes variables with these suffixes from the environment unless a case sets them.
const PROVIDER_VARIABLE_SUFFIXES: [&str; 3] = ["_API_KEY", "_BASE_URL", "OLLAMA_HOST"];

fn main() -> ExitCode {
    let flags = Vec::from_iter(env::args().skip(1));
    let provider_variables = Vec::from_iter(
        env::vars().filter(|(name, _)| PROVIDER_VARIABLE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))),
    );
    let (mut pass_count, mut case_count) = (0, 0);
    for (name, case) in load_cases() {
        if !GROUPS.iter().any(|group| name.starts_with(group)) {
            continue;
        }
        // Score the page effects and the answer only, because each decider words its output differently.
        let mut case = Case {
            expected_output: Vec::new(),
            expected_journal: Vec::new(),
            follow_up: None,
            ..case.expect("invalid case")
        };
        if case.decisions.is_some() {
            continue;
        }
        // A decider is scored on the effect of a goal, whether or not it has evidence of completion.
        let expects_success = matches!(case.expected_status.as_deref(), None | Some("unverified"));
        if name.starts_with("goals/") && expects_success {
            case.expected_status = Some("complete|unverified".to_owned());
        }
        case.args.extend(flags.clone());
        case.env.extend(provider_variables.clone());
        let failures = run_case(&case);
        println!("{} {name}", if failures.is_empty() { "pass" } else { "FAIL" });
        failures.iter().for_each(|failure| println!("     {failure}"));
        (pass_count, case_count) = (pass_count + usize::from(failures.is_empty()), case_count + 1);
    }
    println!("{pass_count} of {case_count} passed");
    ExitCode::from(u8::from(pass_count < case_count))
}
