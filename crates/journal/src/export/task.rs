//! Renders a replay as a task of exact steps.

use pilothouse_core::{Step, StepKind, Task};

use super::replay::{Replay, ReplayStep};
use crate::mask_matcher::MASKED_TEXT;

pub(super) fn render_task(replay: &Replay) -> String {
    let mut steps = Vec::new();
    let mut comments = vec!["Exact steps from a recorded run. They replay with no model.".to_owned()];
    let wait_step = Step { kind: StepKind::Wait, ..Step::default() };
    for replay_step in &replay.steps {
        steps.push(match replay_step {
            ReplayStep::Action(replay_action) => {
                let action = replay_action.action.clone().map(|control| replay_action.build_target(&control));
                // Only a `confirm` in the original task's step is exported. An approval is not.
                let confirm = replay_action.original.as_ref().is_some_and(|(_, confirm)| *confirm);
                let number = steps.len() + 1;
                if confirm {
                    comments
                        .push(format!("Step {number} keeps `confirm: true` from the original task, and will not ask."));
                } else if replay_action.is_sensitive {
                    comments
                        .push(format!("Step {number} is sensitive. Its approval is not carried over, so it will ask."));
                }
                let step = Step { confirm, ..action.into() };
                if [&step.text, &step.url]
                    .into_iter()
                    .flatten()
                    .any(|text| text.contains('‹') || text.contains(MASKED_TEXT))
                {
                    comments.push(format!("Step {number} contains a redacted value. Replace it before you replay."));
                }
                step
            }
            ReplayStep::WaitForText(text) => Step { text: Some(text.clone()), ..wait_step.clone() },
            ReplayStep::WaitUntilGone(text) => Step { gone: Some(text.clone()), ..wait_step.clone() },
            ReplayStep::WaitForUser(reason) => Step { person: Some(reason.clone()), ..wait_step.clone() },
            ReplayStep::TabOpened | ReplayStep::TabClosed | ReplayStep::Downloaded => continue,
        });
    }
    if steps.is_empty() {
        steps.push(Step { ms: Some(0), ..wait_step });
    }
    let task = Task { steps, ..replay.base_task.clone() };
    let secret_names = task.collect_secret_names();
    comments.extend(secret_names.iter().map(|name| format!("It needs the secret {name:?}: --secret NAME=VARIABLE.")));
    comments.iter().map(|comment| format!("# {comment}\n")).chain([task.to_yaml()]).collect()
}
