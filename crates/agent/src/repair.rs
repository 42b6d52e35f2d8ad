//! `--heal`: the decider picks another control for an exact step whose target is not found. The action stays the same.

use pilothouse_browser::ObserveOptions;
use pilothouse_core::{
    Action, ActionError, Control, ControlId, Decision, DecisionInput, EventKind, InputValue, MIN_CONFIDENCE, NextStep,
    Reason, StepKind, Target,
};
use pilothouse_extraction::GoalDriver;

use crate::{RunError, context::RunContext, page_access::SnapshotOptions};

/// Returns `step` bound to another control, or else `error`.
pub(crate) async fn repair_step(
    run: &RunContext,
    step: &Action<Target>,
    error: ActionError,
) -> Result<Action<Control>, RunError> {
    let focus = step.target().map_or_default(|target| target.name.clone());
    let options =
        SnapshotOptions { view: ObserveOptions { focus, ..ObserveOptions::default() }, assertions: Vec::new() };
    // Whether or not the step is repaired, the journal shows the page on which it failed.
    let Ok(snapshot) = run.page.read_snapshot(&options).await else { return Err(error.into()) };
    run.page.emit_observation(&snapshot);
    let is_repairable = run.options.heal && matches!(error.reason, Reason::TargetNotFound | Reason::AmbiguousTarget);
    let Some((goal, original)) = build_repair_goal(step).filter(|_| is_repairable).zip(step.target()) else {
        return Err(error.into());
    };

    run.decisions.check_step_budget()?;
    let (mut driver, input) = (GoalDriver::new(&goal, None), DecisionInput { goal, ..DecisionInput::default() });
    let decision = run.decisions.request_decision(&mut driver, input, &snapshot.observation, None).await?;
    // A control in another row is never a replacement, however similar it is.
    let is_in_row = |control: &&Control| {
        original.near.as_ref().is_none_or(|near| control.context.to_lowercase().contains(&near.trim().to_lowercase()))
    };
    let replacement = get_replacement_id(step, &decision).and_then(|id| snapshot.observation.get_control(id));
    let Some(control) = replacement.filter(is_in_row) else {
        return Err(RunError::new(error.reason, format!("{} The decider found no replacement for it.", error.message)));
    };
    run.decisions.record_decided_action();
    let (name, role) = (control.name.clone(), Some(control.role.to_string()));
    let replacement = Target { name, role, near: original.near.clone() };
    run.events.emit(EventKind::StepRepaired { original: original.clone(), replacement });
    Ok(step.clone().map(|_| control.clone()))
}

/// Describes `step` as a goal. The text to type is omitted, since only the field has to be found.
fn build_repair_goal(step: &Action<Target>) -> Option<String> {
    let target = step.target()?;
    let row = target.near.as_ref().map_or_default(|near| format!(" for \"{near}\""));
    let name = target.name.trim();
    Some(match step {
        Action::Click { .. } => format!("Click {name}{row}"),
        Action::DoubleClick { .. } => format!("Double-click {name}{row}"),
        Action::RightClick { .. } => format!("Right-click {name}{row}"),
        Action::Hover { .. } => format!("Hover over {name}{row}"),
        Action::Check { .. } => format!("Check {name}{row}"),
        Action::Uncheck { .. } => format!("Uncheck {name}{row}"),
        Action::Select { option, .. } => format!("Select \"{option}\" in {name}{row}"),
        Action::Type { value: InputValue::Secret { .. }, .. } => format!("Fill in {name}{row}"),
        Action::Type { .. } => format!("Type \"text\" into {name}{row}"),
        _ => return None,
    })
}

/// The target of `decision`, if it is confident and does what `step` does. A decider may check a box by clicking it.
fn get_replacement_id(step: &Action<Target>, decision: &Decision) -> Option<ControlId> {
    let is_click_equivalent = !matches!(step.kind(), StepKind::Type | StepKind::Select);
    match &decision.next_step {
        _ if decision.confidence < MIN_CONFIDENCE => None,
        NextStep::Act { action: Action::Click { target } } if is_click_equivalent => Some(*target),
        NextStep::Act { action } if action.kind() == step.kind() => action.target().copied(),
        NextStep::NeedsText { target } if step.kind() == StepKind::Type => Some(*target),
        _ => None,
    }
}
