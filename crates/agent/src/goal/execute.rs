//! Executes a decision: its action, and then its form fills, each of which passes the gate separately.

use pilothouse_core::{
    Action, Control, ControlId, Decision, DeliveryStatus, HistoryEntry, MIN_CONFIDENCE, NextStep, NoteKind,
    Observation, Reason, Role,
};

use super::{action_record::ActionRecord, stall_detector::Attempt, state::GoalState};
use crate::{
    RunError,
    gate::{ActionOutcome, ActionRequest, ActionSource, StaleRetryCounter},
    page_access::PageSnapshot,
    run_control::ResumeAction,
};

const IRREVERSIBLE_THRESHOLD: f64 = 0.5;

#[derive(PartialEq)]
enum AttemptResult {
    /// The action was stale or a repetition, or a user denied it.
    NotAttempted,
    /// The action failed, submitted a form or was sensitive, so the remaining fills are discarded.
    NeedsDecision,
    CanContinue,
}

/// `decided_on` is the snapshot that `decision` was made for.
pub(super) async fn execute_decision(
    state: &mut GoalState<'_>,
    decision: Decision,
    source: ActionSource,
    decided_on: PageSnapshot,
) -> Result<(), RunError> {
    let NextStep::Act { action } = &decision.next_step else { return Ok(()) };
    let (context, observation) = (state.context, &*decided_on.observation);
    let request = ActionRequest {
        is_predicted_irreversible: decision.irreversible > IRREVERSIBLE_THRESHOLD,
        is_low_confidence: decision.confidence < MIN_CONFIDENCE,
        next_best: find_second_choice(&decision).map(|next_step| state.describe_step(next_step, observation)),
        ..ActionRequest::new(state.bind_action(action, observation)?, source, state.is_confirmed())
    };
    let mut result = attempt_action(state, request, &decided_on).await?;
    let was_attempted = result != AttemptResult::NotAttempted;
    if was_attempted && source == ActionSource::Decider {
        state.set_decider_state(decision.decider_state);
    }
    for fill in &decision.fills {
        if result != AttemptResult::CanContinue {
            break;
        }
        let snapshot = context.run.page.get_snapshot(state.snapshot_options()).await?;
        if state.is_proved(&snapshot) || !is_fill_valid(fill, observation, &snapshot.observation) {
            break;
        }
        let action = state.bind_action(fill, &snapshot.observation)?;
        state.start_step(&snapshot);
        if context.wait_before_action(&action, None).await? == ResumeAction::Redecide {
            break;
        }
        let request = ActionRequest::new(action, ActionSource::Decider, state.is_confirmed());
        result = attempt_action(state, request, &snapshot).await?;
    }
    if was_attempted {
        state.finish_turn();
    }
    Ok(())
}

async fn attempt_action(
    state: &mut GoalState<'_>,
    mut request: ActionRequest,
    before: &PageSnapshot,
) -> Result<AttemptResult, RunError> {
    let (run, is_decided) = (state.context.run, request.source == ActionSource::Decider);
    let (action, caption) = (request.action.clone(), run.events.describe_action(&request.action));
    let guarded = state.repeat_guard.describe_action(&action, &caption, run.events.current_step(), &before.observation);
    if is_decided {
        match state.repeat_guard.check_action(&guarded, &before.observation, &run.gate.list_writes()) {
            Ok(requests) => request.forbidden_requests = requests,
            Err(error) => return state.retry_with_feedback(error).map(|()| AttemptResult::NotAttempted),
        }
        state.stall_detector.check_action(&action, &caption)?;
        run.decisions.check_step_budget()?;
    }
    let build_entry = |delivery, error, changes| HistoryEntry {
        action: action.clone(),
        url: before.observation.url.clone(),
        delivery,
        error,
        changes,
    };
    state.evidence_log.finish_action(&before.observation, run.events.download_count());
    let first_write_index = run.gate.list_writes().len();
    let (result, changes, is_sensitive) = match run.gate.execute_action(request, Some(before)).await? {
        ActionOutcome::Attempted { result, changes, is_sensitive } => (result, changes, is_sensitive),
        ActionOutcome::Stale(error) => {
            return state.stale_retries.record_retry(error).map(|()| AttemptResult::NotAttempted);
        }
        ActionOutcome::Denied { instruction } => {
            state.push_history(build_entry(DeliveryStatus::NotSent, Some("A person denied it.".into()), Vec::new()));
            state.add_instruction(&instruction);
            return Ok(AttemptResult::NotAttempted);
        }
    };
    if is_decided {
        run.decisions.record_decided_action();
    }
    state.stale_retries = StaleRetryCounter::default();
    if !matches!(result.delivery, DeliveryStatus::NotSent | DeliveryStatus::StoppedByGuard) {
        state.repeat_guard.record_action(guarded, is_sensitive);
    }
    let mut error = result.error;
    if let Some(error) = error.take_if(|error| ends_goal(error.reason)) {
        return Err(error.into());
    }
    let after = run.page.get_snapshot(state.snapshot_options()).await?;
    let mut error_message = error.as_ref().map(|error| error.message.clone());
    if error.is_none() {
        let record = ActionRecord::new(action.clone(), &before.observation, &after.observation, first_write_index);
        state.evidence_log.push_action(record);
        error_message = state.evidence_log.find_last_write_error(&run.gate.list_writes());
    }
    let is_submit = action.target().is_some_and(|target| target.submits && !target.editable);
    let can_continue = error_message.is_none() && !is_sensitive && !is_submit;
    state.push_history(build_entry(result.delivery, error_message, changes));
    if !state.stall_detector.record_state(&after.observation)
        && let Some(feedback) =
            state.stall_detector.record_no_progress(Attempt { action, caption, is_sensitive, error })
    {
        run.events.emit_note(NoteKind::Recovery, feedback);
    }
    Ok(if can_continue { AttemptResult::CanContinue } else { AttemptResult::NeedsDecision })
}

/// The decider must neither search for a way around the policy, nor go on without a file.
fn ends_goal(reason: Reason) -> bool {
    use Reason::*;
    matches!(reason, SecretOrigin | DomainBlocked | SitePolicy | DownloadFailed | DiskError)
}

fn find_second_choice(decision: &Decision) -> Option<&NextStep> {
    let options = decision.questions.iter().filter(|question| question.used).flat_map(|question| &question.options);
    let alternatives = options.filter(|option| {
        option.probability > 0.0
            && option
                .next_step
                .as_ref()
                .is_some_and(|next_step| matches!(next_step, NextStep::Act { .. }) && *next_step != decision.next_step)
    });
    alternatives.max_by(|a, b| a.probability.total_cmp(&b.probability))?.next_step.as_ref()
}

/// A fill is valid while its field is as the decider saw it, and nothing has appeared that needs a decision first.
fn is_fill_valid(fill: &Action<ControlId>, decided_on: &Observation, current: &Observation) -> bool {
    let is_same_page = (&decided_on.url, &decided_on.modal) == (&current.url, &current.modal)
        && current.dialog.is_none()
        && current.alerts.iter().all(|alert| decided_on.alerts.contains(alert));
    let mut new_controls = current.controls.iter().filter(|control| decided_on.get_control(control.id).is_none());
    let get_field_state = |observation: &Observation| {
        let field = observation.get_control(*fill.target()?)?;
        let labels: Vec<String> = field.options.iter().map(|option| option.label.clone()).collect();
        Some((field.role.clone(), field.name.clone(), field.value.clone(), field.checked, field.disabled, labels))
    };
    is_same_page
        && !new_controls.any(requires_new_decision)
        && get_field_state(current).is_some_and(|field_state| Some(field_state) == get_field_state(decided_on))
}

/// True for a suggestion or a new field, and false for the button that clears a field once it has text.
fn requires_new_decision(control: &Control) -> bool {
    let is_button_or_link = matches!(control.role, Role::Button | Role::Link);
    let is_in_popup = matches!(control.region, Some(Role::Listbox | Role::Menu | Role::Dialog | Role::Grid));
    !control.off_screen && (!is_button_or_link || is_in_popup)
}
