//! Decides each step of stored runs again, without a browser, and prints the first decision of each run that differs.
//!
//! `cargo run -p pilothouse-rules --example replay_runs -- [--all] RUN_DIRECTORY...`. `--all` prints every decision.

use std::path::Path;

use pilothouse_core::{Decision, DecisionInput, Event, EventKind, NextStep, Observation, ScoredOption};
use pilothouse_decider::testing::redact;
use pilothouse_decider::{CallLog, Decider};
use pilothouse_rules::RuleDecider;

const PRINTED_OPTION_COUNT: usize = 4;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (flags, directories): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|it| it == "--all");
    let (decider, mut same_count) = (RuleDecider::new(), 0);
    for directory in &directories {
        same_count += usize::from(replay_run(&decider, Path::new(directory), !flags.is_empty()).await?);
    }
    println!("{same_count} of {} runs are decided as before.", directories.len());
    Ok(())
}

/// Returns whether every decision is the recorded one.
async fn replay_run(
    decider: &RuleDecider,
    directory: &Path,
    prints_all: bool,
) -> Result<bool, Box<dyn std::error::Error>> {
    let (mut observation, mut decider_state) = (Observation::default(), None);
    for line in std::fs::read_to_string(directory.join("events.jsonl"))?.lines() {
        let event: Event = serde_json::from_value(serde_json::from_str::<serde_json::Value>(line)?["event"].take())?;
        let (input, recorded) = match event.kind {
            EventKind::Observed { observation: current, .. } => {
                observation = Observation::clone(&current);
                continue;
            }
            EventKind::Decided { input, decision, .. } if !decision.questions.is_empty() => (input, decision),
            _ => continue,
        };
        let state = decider_state.take().filter(|_| input.decider_state.is_some());
        let input = DecisionInput { observation: observation.clone(), decider_state: state, ..*input };
        let decision = decider.decide(&redact(input.clone()), None, &mut CallLog::default()).await?;
        let is_same = match (&decision.next_step, &recorded.next_step) {
            (NextStep::Blocked { .. }, NextStep::Blocked { .. }) => true,
            (NextStep::Done { evidence }, NextStep::Done { evidence: before }) => {
                evidence.is_some() || before.is_none()
            }
            (current, before) => current == before,
        };
        if prints_all || !is_same {
            println!("{} step {}: {}", directory.display(), event.step, input.goal);
            println!("  before: {}", format_step(&recorded.next_step, &observation));
            println!("  now:    {} {:?}", format_step(&decision.next_step, &observation), decision.notes);
            print_options(&decision);
        }
        if !is_same {
            return Ok(false);
        }
        decider_state = decision.decider_state.or(input.decider_state);
    }
    Ok(true)
}

fn format_step(step: &NextStep, observation: &Observation) -> String {
    let NextStep::Act { action } = step else { return format!("{step:?}") };
    format!("{:?}", action.clone().map(|id| observation.get_control(id).map(|it| it.label()).unwrap_or_default()))
}

fn print_options(decision: &Decision) {
    let questions = decision.questions.iter().filter(|question| question.id.contains("target"));
    let mut options = Vec::from_iter(questions.flat_map(|question| &question.options));
    options.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    for ScoredOption { label, probability, explanation, .. } in
        options.into_iter().filter(|it| it.explanation.is_some()).take(PRINTED_OPTION_COUNT)
    {
        let features = explanation
            .iter()
            .flat_map(|it| &it.features)
            .map(|it| format!("{} {:+.1}", it.name, it.value * it.weight));
        println!("    {probability:.2} {label}: {}", Vec::from_iter(features).join(", "));
    }
}
