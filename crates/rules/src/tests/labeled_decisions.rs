//! Replays the goals in `data/decisions.txt` on their pages, without a browser.
//!
//! `== fit|judge TITLE` starts a page in the notation of `page_notation`. `? GOAL > STEP; STEP` lists the expected steps
//! in order, with `|` between equally correct ones.

use pilothouse_core::{Action, Control, DecisionInput, DeliveryStatus, HistoryEntry, InputValue, NextStep};

use super::page_notation::{format_step, parse_page};
use crate::RuleDecider;
use crate::features::{Features, Weights};

/// One decision.
pub struct Sample {
    pub is_held_out: bool,
    /// The features of each candidate and whether it is correct, the chosen one first.
    pub candidates: Vec<(Features, bool)>,
    /// The goal and the chosen step, for test output.
    pub description: String,
}

pub fn collect_samples(decider: &RuleDecider, weights: &Weights) -> Vec<Sample> {
    let mut samples = Vec::new();
    for page in include_str!("../data/decisions.txt").split("\n== ").skip(1) {
        let header = page.lines().next().and_then(|line| line.split_once(' '));
        let (split, title) = header.expect("a page starts with its split and its title");
        let (goals, lines): (Vec<&str>, Vec<&str>) = page.lines().skip(1).partition(|line| line.starts_with("? "));
        for line in goals {
            let (goal, expected_steps) =
                line[2..].rsplit_once(" > ").expect("a goal is followed by \" > \" and its steps");
            let mut input = parse_page(goal, lines.iter().copied());
            input.observation.title = title.to_owned();
            // The replay stops after the first incorrect decision.
            for expected in expected_steps.split("; ") {
                let (ranked, _) = decider.rank_steps(&input, weights);
                let chosen = &ranked.candidates[0].step;
                let candidates =
                    ranked.candidates.iter().map(|it| (it.features.clone(), is_expected(&it.step, &input, expected)));
                let description = format!("{goal}: {:?}", format_step(chosen, &input));
                samples.push(Sample { is_held_out: split == "judge", candidates: candidates.collect(), description });
                let (true, NextStep::Act { action }) = (is_expected(chosen, &input, expected), chosen) else { break };
                let action = action.clone().map(|id| input.observation.get_control(id).unwrap().clone());
                apply_action(&action, &mut input);
                input.decider_state = serde_json::to_string(&ranked.saved_state).ok();
            }
        }
    }
    samples
}

fn is_expected(step: &NextStep, input: &DecisionInput, expected: &str) -> bool {
    let (actual, row) = format_step(step, input);
    expected.split(" | ").any(|accepted| {
        let (accepted, in_row) = accepted.split_once(" < ").unwrap_or((accepted, ""));
        accepted == actual && row.contains(in_row)
    })
}

fn apply_action(action: &Action<Control>, input: &mut DecisionInput) {
    let id = action.target().map(|target| target.id);
    for control in input.observation.controls.iter_mut().filter(|control| Some(control.id) == id) {
        match action {
            Action::Type { value: InputValue::Text { text }, .. } => {
                (control.value, control.filled) = (Some(text.clone()), true)
            }
            Action::Select { option, .. } => {
                control.options.iter_mut().for_each(|it| it.selected = it.label == *option)
            }
            _ => control.checked = control.checked.map(|checked| !checked),
        }
    }
    let url = input.observation.url.clone();
    input.history.push(HistoryEntry {
        action: action.clone(),
        url,
        delivery: DeliveryStatus::EffectSeen,
        error: None,
        changes: Vec::new(),
    });
}
