//! Makes a secret of each private value that is given as plain text, so that it reaches neither a model nor the journal.

use pilothouse_core::{Action, Control, Input, InputValue, Observation, Step, StepKind, Task};
use pilothouse_privacy::{Redactor, field_labels::is_private_label};

/// Returns the name of the secret for `text`, or `None` if it needs none: it is empty, has a token, or is a card or
/// another value that the redactor replaces already.
fn add_literal(redactor: &Redactor, label: &str, text: &str) -> Option<String> {
    let has_token = !redactor.find_tokens(text).is_empty();
    (!text.is_empty() && !has_token && !redactor.has_private_format(text)).then(|| redactor.add_literal(label, text))
}

/// Makes a secret of the text that `action` types into a private field, and returns the action as it is journaled.
pub(crate) fn conceal_action(redactor: &Redactor, action: &Action<Control>) -> Action<Control> {
    if let Action::Type { target, value: InputValue::Text { text } } = action
        && target.private
        && let Some(name) = add_literal(redactor, &target.name, text)
    {
        return Action::Type { target: target.clone(), value: InputValue::Secret { name } };
    }
    action.clone()
}

/// Does the same for a task and its goals. No field has been observed yet, so private ones are identified by name.
pub(crate) fn conceal_task(redactor: &Redactor, task: &Task) -> Task {
    let mut task = task.clone();
    let goals = task.goal.iter().chain(task.steps.iter().flat_map(|step| &step.goal));
    goals.for_each(|goal| redactor.add_goal_literals(goal));
    add_card_groups(redactor, &task.steps);
    let type_steps = task.steps.iter_mut().filter(|step| step.kind == StepKind::Type);
    let steps = type_steps.filter_map(|step| Some((step.name.as_ref()?, &mut step.text, &mut step.secret)));
    let inputs = task.inputs.iter_mut().map(|input| (&input.name, &mut input.text, &mut input.secret));
    for (label, text, secret) in steps.chain(inputs) {
        let private_text = text.as_ref().filter(|_| is_private_label(label));
        if let Some(name) = private_text.and_then(|text| add_literal(redactor, label, text)) {
            (*text, *secret) = (None, Some(name));
        }
    }
    task
}

/// Makes a secret of each group of a card number that consecutive `steps` type into separate fields.
fn add_card_groups(redactor: &Redactor, steps: &[Step]) {
    let is_group = |text: &&str| (3..=6).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    let groups: Vec<&str> = steps.iter().filter_map(|step| step.text.as_deref()).filter(is_group).collect();
    let windows = (3..=5).flat_map(|count| groups.windows(count));
    for group in windows.filter(|window| redactor.has_private_format(&window.concat())).flatten() {
        redactor.add_literal("card group", group);
    }
}

/// Replaces the text of each input for a private field with its token. `GoalState::bind_action` restores the text.
pub(crate) fn conceal_inputs(redactor: &Redactor, inputs: &mut [Input], observation: &Observation) {
    for input in inputs {
        let is_private = observation.controls.iter().any(|field| field.private && input.is_for(field));
        let private_text = input.text.as_ref().filter(|_| is_private || is_private_label(&input.name));
        if let Some(name) = private_text.and_then(|text| add_literal(redactor, &input.name, text)) {
            input.text = Some(format!("‹secret:{name}›"));
        }
    }
}
