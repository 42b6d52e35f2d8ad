//! Makes one decision: restores the saved state, verifies the last action, and ranks the candidates of all rules.

use std::cmp::Ordering;
use std::ops::Range;

use jiff::civil::Date;
use pilothouse_core::{ChecklistItem, ChecklistStatus, DecisionInput, DeliveryStatus, HistoryEntry, NextStep, Reason};
use pilothouse_text::WordClass;
use pilothouse_text::goal::{Clause, Goal, Qualifier, is_conjoined_label};
use pilothouse_text::normalize::{contains_phrase, normalize};

use super::categories::find_categories;
use super::context::{Candidate, RuleContext, RuleResult};
use super::features::{Feature, Features, STOP_LOGIT, Weights};
use super::model::Embedder;
use super::page::Page;
use super::rules::{CONTINUATION_RULES, STEP_RULES, overlay, verify};
use super::state::{PlanState, SavedState, StepState};

/// A candidate with one of these features competes with the search for a better control, and does not preempt it.
const DOUBTFUL_FEATURES: [Feature; 3] = [Feature::Paraphrase, Feature::UnseenContainer, Feature::UnknownForm];
/// The cost of a decision is proportional to the goal's word count times the page's control count.
const MAX_GOAL_BYTES: usize = 2000;
/// Far more than a goal needs, because each round consumes a token or completes a step.
const MAX_ROUND_COUNT: usize = 400;

pub struct RankedSteps {
    /// In descending order of logit. The first is chosen.
    pub candidates: Vec<Candidate>,
    pub checklist: Vec<ChecklistItem>,
    pub warnings: Vec<String>,
    pub saved_state: Option<SavedState>,
}

pub fn evaluate_rules(
    input: &DecisionInput,
    page: &Page,
    embedder: Option<&Embedder>,
    weights: &Weights,
) -> RankedSteps {
    let today: Date = input.today.parse().unwrap_or_default();
    let (mut state, mut unverified_entry) = restore_state(input);
    state.dirty_form.iter_mut().for_each(|dirty_form| dirty_form.relocate_field(input, page));
    let goal = join_instructions(input);
    if goal.len() > MAX_GOAL_BYTES {
        return reject_goal(format!(
            "The goal has {} bytes, and the built-in decider's limit is {MAX_GOAL_BYTES}. Split it into steps.",
            goal.len()
        ));
    }
    let names = page
        .controls
        .iter()
        .flat_map(|control| control.options.iter().map(|it| &it.label).chain([&control.label.normalized]));
    if state.step.consumed_tokens.is_empty() && !state.step.done {
        state.labels.extend(names.filter(|name| is_conjoined_label(&goal, name)).map(|name| normalize(name)));
    }
    let mut plan = Goal::parse_instructions(&goal, &state.labels);
    state.categories.extend(find_categories(&plan, page));
    plan.steps.iter_mut().for_each(|step| step.mark_categories(&state.categories));
    remove_denied_steps(input, &mut plan, &mut state);
    let Some(last) = plan.steps.last() else { return reject_goal("The goal requests no action.".to_owned()) };
    // A step that has started was accepted on an earlier page.
    let started_count = state.step_index + usize::from(state.step.done || state.step.filled);
    if let Some(message) = find_unsupported_part(plan.steps.get(started_count..).unwrap_or_default(), page) {
        return reject_goal(message);
    }
    for _ in 0..MAX_ROUND_COUNT {
        let clause = plan.steps.get(state.step_index).unwrap_or(last);
        let ctx = RuleContext { input, today, page, plan: &plan, clause, state: &state, embedder, weights };
        if let Some(entry) = unverified_entry.take() {
            let mut after = state.clone();
            if let Some(RuleResult::Candidates(mut candidates)) = verify::check_last_action(&ctx, &mut after, entry) {
                candidates[0].rule = "verify";
                return build_ranked_steps(&ctx, candidates, after);
            }
            state = after;
            continue;
        }
        match collect_candidates(&ctx) {
            Ok((candidates, after)) => return build_ranked_steps(&ctx, candidates, after),
            Err(changed) => state = *changed,
        }
    }
    reject_goal(format!("The built-in decider chose no step in {MAX_ROUND_COUNT} rounds of its rules."))
}

/// The saved state, and the history entry of this decider's last action unless a user has acted since.
fn restore_state(input: &DecisionInput) -> (PlanState, Option<&HistoryEntry>) {
    let saved_state = input.decider_state.as_deref().and_then(|saved_state| serde_json::from_str(saved_state).ok());
    let Some(SavedState { action, mut before, after }) = saved_state else { return (PlanState::default(), None) };
    let matches_saved_action = |entry: &&HistoryEntry| {
        entry.action.kind() == action.kind() && entry.action.target().map(|target| &target.id) == action.target()
    };
    let has_succeeded = input.history.iter().rfind(matches_saved_action).is_some_and(|entry| entry.error.is_none());
    // An exploration that failed is not repeated.
    if !has_succeeded && after.step.exploration_count > before.step.exploration_count {
        before.step.attempts.clone_from(&after.step.attempts);
    }
    (if has_succeeded { after } else { before }, input.history.last().filter(matches_saved_action))
}

/// Removes the remaining steps of the goal if a user denied the last action and added an instruction, which replaces
/// them.
fn remove_denied_steps(input: &DecisionInput, plan: &mut Goal, state: &mut PlanState) {
    let new_instructions = input.instructions.get(state.instruction_count..).unwrap_or_default().join("\n");
    state.instruction_count = input.instructions.len();
    let mut remove_steps = |steps: &Range<usize>| {
        let count = plan.steps.len();
        plan.steps.drain(steps.start.min(count)..steps.end.min(count));
        plan.steps.len()
    };
    let mut count = remove_steps(&(0..0));
    state.removed_steps.iter().for_each(|steps| count = remove_steps(steps));
    if !new_instructions.is_empty()
        && input.history.last().is_some_and(|entry| entry.delivery == DeliveryStatus::NotSent)
    {
        let end = count.saturating_sub(Goal::parse_instructions(&new_instructions, &state.labels).steps.len());
        let steps = state.step_index.min(end)..end;
        remove_steps(&steps);
        (state.step_index, state.step) = (steps.start, StepState::default());
        (state.pending, state.dirty_form) = (None, None);
        state.removed_steps.push(steps);
    }
}

/// The goal, followed by the user's added instructions, one on each line.
fn join_instructions(input: &DecisionInput) -> String {
    let parts: Vec<&str> = [&input.goal].into_iter().chain(&input.instructions).map(String::as_str).collect();
    parts.join("\n")
}

/// Runs every rule. Returns the changed state if a rule changes it before any has a viable candidate.
fn collect_candidates(ctx: &RuleContext) -> Result<(Vec<Candidate>, PlanState), Box<PlanState>> {
    let (mut candidates, mut best) = (Vec::new(), (f32::MIN, ctx.state.clone()));
    let (mut has_viable, mut is_preempted, mut is_search_preempted) = (false, false, false);
    let rules = CONTINUATION_RULES.iter().chain(STEP_RULES.iter().filter(|_| !ctx.is_finished()));
    for &(name, rule) in rules {
        let mut draft = ctx.state.clone();
        let mut proposed = match rule(ctx, &mut draft) {
            Some(RuleResult::Candidates(proposed)) => proposed,
            Some(RuleResult::Reevaluate) if !has_viable => return Err(Box::new(draft)),
            _ => continue,
        };
        let own_logit = ctx.get_logit(&proposed[0].features);
        proposed.extract_if(1.., |alternative| ctx.get_logit(&alternative.features) > own_logit).for_each(drop);
        for candidate in &mut proposed {
            let is_later =
                if candidate.features.contains(Feature::Explore) { is_search_preempted } else { is_preempted };
            let is_stop = candidate.features == Features::default();
            candidate.features = std::mem::take(&mut candidate.features).with(Feature::Preempted, is_later && !is_stop);
            candidate.rule = name;
        }
        let logit = ctx.get_logit(&proposed[0].features);
        if logit > STOP_LOGIT {
            (has_viable, is_preempted) = (true, true);
            is_search_preempted |= !DOUBTFUL_FEATURES.iter().any(|it| proposed[0].features.contains(*it));
        }
        if logit > best.0 {
            best = (logit, draft);
        }
        candidates.extend(proposed);
    }
    if ctx.is_finished() {
        let step = NextStep::Blocked { reason: Reason::NoProgress, message: "The goal has not been met.".into() };
        candidates.push(Candidate { rule: "stop", step, features: Features::default() });
    }
    candidates.sort_by(|a, b| ctx.get_logit(&b.features).total_cmp(&ctx.get_logit(&a.features)));
    let mut draft = ctx.state.clone();
    if let Some(RuleResult::Candidates(mut dismissal)) = overlay::dismiss_overlay(ctx, &mut draft, &candidates[0].step)
    {
        dismissal[0].rule = "overlay";
        candidates
            .iter_mut()
            .for_each(|it| it.features = std::mem::take(&mut it.features).with(Feature::Preempted, true));
        candidates.splice(0..0, dismissal);
        return Ok((candidates, draft));
    }
    Ok((candidates, best.1))
}

/// The message for the first part of `steps` that no rule can execute.
fn find_unsupported_part(steps: &[Clause], page: &Page) -> Option<String> {
    steps.iter().find_map(|step| {
        let (range, kind) = match step.find_qualifier() {
            Some(Qualifier::Condition(range)) => {
                (range, "is a condition, which the built-in decider does not evaluate")
            }
            Some(Qualifier::Gesture(range)) => (range, "is a gesture that the built-in decider does not make"),
            None if step.tokens[0].is(WordClass::PlanningWord) => {
                (0..step.tokens.len(), "needs planning, which the built-in decider does not do")
            }
            None => return None,
        };
        // "Notify me if someone replies" and "Highlight" may be labels.
        let words = normalize(&step.get_source_text(range.start..range.end.min(range.start + 3)));
        let is_label = page.controls.iter().any(|control| contains_phrase(&control.label.normalized, &words));
        (!is_label).then(|| format!("\"{}\" {kind}.", step.get_source_text(range)))
    })
}

fn build_ranked_steps(ctx: &RuleContext, candidates: Vec<Candidate>, mut after: PlanState) -> RankedSteps {
    let get_status = |index: usize| match index.cmp(&ctx.state.step_index) {
        Ordering::Less => ChecklistStatus::Done,
        Ordering::Equal => ChecklistStatus::Current,
        Ordering::Greater => ChecklistStatus::Waiting,
    };
    let clauses = ctx.plan.steps.iter().enumerate();
    let checklist =
        clauses.map(|(index, step)| ChecklistItem { text: step.text.clone(), status: get_status(index) }).collect();
    after.seen_controls = ctx.page.controls.iter().map(|control| control.id).collect();
    after.alerts = ctx.page.observation.alerts.clone();
    let action = match &candidates[0].step {
        NextStep::Act { action } => Some(action.clone()),
        _ => None,
    };
    let saved_state = action.map(|action| SavedState { action, before: ctx.state.clone(), after });
    let warnings = if ctx.is_finished() { ctx.state.warnings.clone() } else { Vec::new() };
    RankedSteps { candidates, checklist, warnings, saved_state }
}

fn reject_goal(message: String) -> RankedSteps {
    let step = NextStep::Blocked { reason: Reason::LowConfidence, message };
    let candidates = vec![Candidate { rule: "unsupported goal", step, features: Feature::Failure.into() }];
    RankedSteps { candidates, checklist: Vec::new(), warnings: Vec::new(), saved_state: None }
}
