//! The loop for a goal in natural language: observe, decide, wait at the breakpoint, validate, execute.

mod action_record;
mod escalation;
mod evidence;
mod execute;
mod repeat_guard;
mod stall_detector;
mod state;
mod validate;

use std::ops::ControlFlow;

use pilothouse_core::{Decision, NextStep, Reason};

pub(crate) use self::{
    evidence::GoalOutcome,
    state::{Goal, get_today},
};
use self::{execute::execute_decision, state::GoalState};
use crate::{
    RunError,
    gate::ActionSource,
    run_control::ResumeAction,
    task::{StepContext, TaskReport},
};

pub(crate) async fn run_goal(
    context: StepContext<'_>,
    goal: Goal<'_>,
    report: &mut TaskReport,
) -> Result<GoalOutcome, RunError> {
    let mut state = GoalState::new(context, goal, report);
    loop {
        let result = Box::pin(run_steps(&mut state)).await;
        if let ControlFlow::Break(result) = state.escalate_or_finish(result).await {
            return result;
        }
    }
}

/// Runs until the goal is done, or the decider whose turn it is cannot continue.
async fn run_steps(state: &mut GoalState<'_>) -> Result<GoalOutcome, RunError> {
    let run = state.context.run;
    loop {
        run.wait_until_resumed().await?;
        state.apply_instructions();
        let snapshot = run.page.take_snapshot(state.snapshot_options()).await?;
        // The assertions are checked first, so a goal that they prove needs no model call.
        if state.is_proved(&snapshot) {
            return Ok(GoalOutcome::Proved);
        }
        state.start_step(&snapshot);
        let observation = &*snapshot.observation;
        let mut decision = state.request_decision(observation).await?;

        // A paused run shows every decision before it has any effect, even one that ends the goal.
        let source = match state.wait_at_breakpoint(&decision, observation).await? {
            ResumeAction::Run => ActionSource::Decider,
            ResumeAction::Redecide => continue,
            ResumeAction::Override(next_step) => {
                decision = Decision { next_step, confidence: 1.0, fills: Vec::new(), ..decision };
                ActionSource::User
            }
        };
        if source == ActionSource::Decider {
            if let Some(blocker) = state.detect_blocker(&decision, observation) {
                run.gate.request_manual_control(blocker).await?;
                continue;
            }
            // A decision with `confidence < MIN_CONFIDENCE` is rejected before the gate, so it never prompts for approval.
            if let Err(error) = state.validate_decision(&decision, observation) {
                state.retry_with_feedback(error)?;
                continue;
            }
        }

        match &decision.next_step {
            NextStep::Act { .. } => execute_decision(state, decision, source, snapshot).await?,
            NextStep::NeedsText { target } => state.request_value(*target, observation).await?,
            NextStep::Blocked { reason, message } => return Err(state.explain_blocked(*reason, message, observation)),
            NextStep::Done { evidence: claim } => match state.verify_done(claim.as_deref(), &decision.notes).await {
                Err(error) if error.reason == Some(Reason::AssertionFailed) => state.retry_with_feedback(error)?,
                outcome => return outcome,
            },
        }
    }
}
