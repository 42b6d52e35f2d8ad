//! The wait before each action, where a user can step, override or change the goal. A running run passes it at once.

use pilothouse_core::{Action, Breakpoints, Control, Decision, EventKind, NextStep, NoteKind};
use pilothouse_journal::score_question;
use tokio::time::timeout;

use super::{ControlState, IDLE_TIMEOUT, OptionChoice, RunControl, build_idle_error};
use crate::{RunError, options::to_duration};

/// What the run is about to do.
pub(crate) struct PendingStep<'a> {
    pub caption: String,
    /// `None` if the decision ends the goal or asks for a value.
    pub action: Option<&'a Action<Control>>,
    pub decision: Option<&'a Decision>,
    pub url: String,
    pub task_step: u32,
}

#[derive(PartialEq)]
pub(crate) enum ResumeAction {
    Run,
    Override(NextStep),
    /// A user changed the page or the goal, so the pending step is discarded.
    Redecide,
}

impl RunControl {
    /// Pauses if a breakpoint matches `pending`, and waits while the run is paused. The clock is paused meanwhile.
    pub async fn wait_at_breakpoint(&self, pending: PendingStep<'_>) -> Result<ResumeAction, RunError> {
        // A task's wait sends no input, so it does not consume a Step command.
        if pending.decision.is_none() && matches!(pending.action, Some(Action::Wait { .. })) {
            return Ok(ResumeAction::Run);
        }
        let step = self.events.current_step();
        let (cause, delay_ms) = self.update_state(|state| {
            let previous = state.last_location.replace((pending.url.clone(), pending.task_step));
            (find_breakpoint(&state.breakpoints, &pending, step, previous), state.slow_motion_ms)
        });
        if let Some(cause) = cause {
            self.pause(cause);
        }
        let _paused = self.clock.pause();
        if delay_ms > 0 {
            let interrupted = self.wait_until(|state| state.is_paused || state.slow_motion_ms < delay_ms);
            timeout(to_duration(delay_ms), interrupted).await.ok();
        }
        let mut caption = Some(pending.caption);
        loop {
            if let Some(resume) = self.update_state(|state| self.take_resume_action(state, step, pending.decision)) {
                return Ok(resume);
            }
            if let Some(caption) = caption.take() {
                let action = pending.action.map(|action| self.events.conceal_action(action)).map(Box::new);
                self.events.emit(EventKind::ActionHeld { caption, action });
            }
            let commanded = self.wait_until(|state| {
                !state.is_paused || state.is_step_requested || state.choice.is_some() || state.has_user_changes
            });
            timeout(IDLE_TIMEOUT, commanded).await.map_err(|_| build_idle_error())?;
        }
    }

    fn take_resume_action(
        &self,
        state: &mut ControlState,
        step: u32,
        decision: Option<&Decision>,
    ) -> Option<ResumeAction> {
        let choice = state.choice.take().filter(|choice| choice.step == step);
        if state.has_user_changes {
            state.is_step_requested = false;
            return Some(ResumeAction::Redecide);
        }
        if let Some(choice) = choice {
            match decision.and_then(|decision| find_chosen_step(decision, &choice)) {
                Some(next_step) => {
                    self.events.emit(EventKind::Overridden { next_step: next_step.clone() });
                    return Some(ResumeAction::Override(next_step));
                }
                None => self.events.emit_note(NoteKind::Rejection, "That option is not an action that could run."),
            }
        }
        (std::mem::take(&mut state.is_step_requested) || !state.is_paused).then_some(ResumeAction::Run)
    }
}

fn find_chosen_step(decision: &Decision, choice: &OptionChoice) -> Option<NextStep> {
    let question = decision.questions.iter().find(|question| question.id == choice.question)?;
    question.options.iter().find(|option| option.name == choice.option)?.next_step.clone()
}

/// Describes the first breakpoint that matches. A URL or a task step matches only if it differs from `previous`.
fn find_breakpoint(
    breakpoints: &Breakpoints,
    pending: &PendingStep,
    step: u32,
    previous: Option<(String, u32)>,
) -> Option<String> {
    let (previous_url, previous_task_step) = previous.unzip();
    if breakpoints.steps.contains(&step) {
        return Some(format!("Breakpoint at step {step}"));
    }
    if previous_task_step != Some(pending.task_step) && breakpoints.task_steps.contains(&pending.task_step) {
        return Some(format!("Breakpoint at the task's step {}", pending.task_step + 1));
    }
    if previous_url.unwrap_or_default() != pending.url
        && let Some(substring) = breakpoints.url_substrings.iter().find(|substring| pending.url.contains(*substring))
    {
        return Some(format!("Breakpoint on URLs with \"{substring}\""));
    }
    let operation = pending.action.map(|action| action.kind().as_str());
    if let Some(operation) = breakpoints.operations.iter().find(|name| Some(name.as_str()) == operation) {
        return Some(format!("Breakpoint on {operation}"));
    }
    pending.decision?.questions.iter().filter(|question| question.used).find_map(|question| {
        let (score, title) = (score_question(question)?, &question.title);
        if breakpoints.min_probability.is_some_and(|minimum| score.top_probability < minimum) {
            return Some(format!("Doubt about {title}: its best option has {:.2}", score.top_probability));
        }
        let is_close = breakpoints.min_margin.is_some_and(|minimum| score.margin < minimum);
        is_close.then(|| format!("Doubt about {title}: a lead of only {:.2}", score.margin))
    })
}
