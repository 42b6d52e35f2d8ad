//! Runs a step whose action and target the task specifies.

use pilothouse_core::{Action, ActionResult, NoteKind, Reason, Status, Target};
use pilothouse_privacy::Redacted;

use crate::{
    RunError,
    blockers::resolve_blocker,
    gate::{ActionOutcome, ActionRequest, ActionSource, StaleRetryCounter},
    goal::{Goal, run_goal},
    repair::repair_step,
    run_control::ResumeAction,
    task::{StepContext, TaskReport},
};

pub(crate) async fn run_exact_step(
    context: StepContext<'_>,
    step: &Action<Target>,
    confirm: bool,
    report: &mut TaskReport,
) -> Result<ActionResult, RunError> {
    let StepContext { run, source, .. } = context;
    let mut stale_retries = StaleRetryCounter::default();
    loop {
        run.wait_until_resumed().await?;
        context.emit_step_started(run.events.describe_action(step));
        context.check_client_action(step).await?;
        let request = match run.page.get_reader().await?.locate(step).await? {
            Ok(action) => ActionRequest::new(action.map(Redacted::into_inner), source, confirm),
            Err(error) => {
                run.gate.handle_browser_events().await?;
                if error.reason == Reason::TargetNotFound && resolve_blocker(context).await? {
                    continue;
                }
                // `confirm` applies to the control that the step names, not to a replacement.
                ActionRequest::new(repair_step(run, step, error.into_inner()).await?, ActionSource::Decider, false)
            }
        };
        // The page is read only if a live view, a recording or a client uses the observation.
        let mut before = None;
        if run.frames.is_capturing() || source == ActionSource::Client {
            let snapshot = run.page.take_snapshot_with(request.action.target().map(|target| target.id)).await?;
            run.page.emit_observation(before.insert(snapshot));
        }
        if context.wait_before_action(&request.action, None).await? == ResumeAction::Redecide {
            continue;
        }
        match run.gate.execute_action(request, before.as_ref()).await? {
            ActionOutcome::Attempted { result: ActionResult { error: Some(error), .. }, .. } => {
                return Err(error.into());
            }
            ActionOutcome::Attempted { result, .. } => return Ok(result),
            ActionOutcome::Stale(error) => stale_retries.record_retry(error)?,
            ActionOutcome::Denied { instruction } if source == ActionSource::Client => {
                return Err(RunError::denied_with(&instruction));
            }
            // The later steps assume that this one ran, so the task ends after the instruction.
            ActionOutcome::Denied { instruction } => {
                run_instruction(context, &instruction, report).await?;
                return Err(RunError::denied_with(&instruction));
            }
        }
    }
}

/// An instruction that the decider cannot follow is only noted, since the denial is what ends the task.
async fn run_instruction(context: StepContext<'_>, instruction: &str, report: &mut TaskReport) -> Result<(), RunError> {
    match run_goal(context, Goal::ad_hoc(instruction), report).await {
        Err(error) if error.status == Status::Blocked => {
            context.run.events.emit_note(NoteKind::Warning, format!("The instruction was not followed. {error}"));
            Ok(())
        }
        result => result.map(drop),
    }
}
