//! Sign-in pages and bot challenges, which only a user can pass. The decider detects them for a goal, and rules do for
//! an exact step.

use pilothouse_core::{
    Action, Control, Decision, HistoryEntry, InputKind, NextStep, Observation, Reason, Role, Task, is_same_name,
};
use pilothouse_policy::risk;
use pilothouse_privacy::{Redactor, is_password_label};

use crate::{RunError, gate::ActionSource, page_access::SnapshotOptions, task::StepContext};

const MIN_BLOCKER_PROBABILITY: f64 = 0.7;
/// A page with more controls has other content, so it is a blocker only if its title or URL says so.
const MAX_BLOCKER_CONTROL_COUNT: usize = 15;
const SIGN_IN_WORDS: [&str; 7] = ["login", "log in", "log-in", "signin", "sign in", "sign-in", "sign_in"];

pub(crate) fn detect_goal_blocker(
    decision: &Decision,
    history: &[HistoryEntry],
    observation: &Observation,
    redactor: &Redactor,
) -> Option<RunError> {
    let typed_private_text =
        |entry: &HistoryEntry| matches!(&entry.action, Action::Type { target, .. } if target.private);
    match &decision.next_step {
        NextStep::Blocked { reason: reason @ (Reason::SignInWall | Reason::BotWall), message } => {
            Some(RunError::new(*reason, message))
        }
        NextStep::Done { evidence: Some(_) } => None,
        _ if decision.bot_wall > MIN_BLOCKER_PROBABILITY => Some(build_challenge_error(observation)),
        // The goal is signing in.
        NextStep::Act { action: Action::Type { .. } } => None,
        _ if history.iter().any(typed_private_text) => None,
        _ if decision.sign_in_wall > MIN_BLOCKER_PROBABILITY => build_sign_in_error(observation, redactor),
        _ => None,
    }
}

/// For an exact step whose target was not found. Returns whether the page was a blocker that a user has passed.
pub(crate) async fn resolve_blocker(context: StepContext<'_>) -> Result<bool, RunError> {
    let run = context.run;
    // A client sees the page, and decides what to do there.
    if context.source == ActionSource::Client {
        return Ok(false);
    }
    let Ok(snapshot) = run.page.read_snapshot(&SnapshotOptions::default()).await else { return Ok(false) };
    let Some(blocker) = detect_step_blocker(context.task, &snapshot.observation, &run.options.redactor) else {
        return Ok(false);
    };
    run.page.emit_observation(&snapshot);
    run.gate.request_manual_control(blocker).await.map(|()| true)
}

fn detect_step_blocker(task: &Task, observation: &Observation, redactor: &Redactor) -> Option<RunError> {
    let uncovered = Vec::from_iter(observation.controls.iter().filter(|control| control.covered_by.is_none()));
    let fields = Vec::from_iter(uncovered.iter().filter(|control| control.editable && control.role != Role::Searchbox));
    let target_names = || task.steps.iter().flat_map(|step| &step.name);
    // A task that fills in this form expects the page, so the error is in its step.
    if fields.iter().any(|field| target_names().any(|name| is_same_name(name, &field.name))) {
        return None;
    }
    let has_few_controls = uncovered.len() <= MAX_BLOCKER_CONTROL_COUNT;
    if has_few_controls && risk::is_challenge(&observation.to_prompt_text()) {
        return Some(build_challenge_error(observation));
    }
    let is_empty_password = |field: &Control| field.kind == Some(InputKind::Password) && !field.filled;
    let title_and_url = format!("{} {}", observation.title, observation.url).to_lowercase();
    let is_sign_in = fields.len() <= 2
        && fields.iter().filter(|field| is_empty_password(field)).count() == 1
        && (has_few_controls || SIGN_IN_WORDS.iter().any(|word| title_and_url.contains(word)));
    if is_sign_in && !target_names().any(|name| is_password_label(name)) {
        build_sign_in_error(observation, redactor)
    } else {
        None
    }
}

/// `None` if the run has a secret for the page, since it can then sign in.
fn build_sign_in_error(observation: &Observation, redactor: &Redactor) -> Option<RunError> {
    let url = &observation.url;
    let has_secret = redactor.secret_names().iter().any(|name| redactor.get_secret(name, url).is_ok());
    let message = format!("{url} requires a sign-in, and there is no secret for it. Pass one with --secret.");
    (!has_secret).then(|| RunError::new(Reason::SignInWall, message))
}

fn build_challenge_error(observation: &Observation) -> RunError {
    RunError::new(Reason::BotWall, format!("{} shows a bot challenge, which only a user can pass.", observation.url))
}
