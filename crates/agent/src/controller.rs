//! `RunController` applies a user's `Command` to a run, without waiting for the run loop.

use std::sync::Arc;

use pilothouse_browser::{ObserveOptions, PageReader};
use pilothouse_core::{Command, EventKind, Explanation, NoteKind, Observation, Point, Reason};
use pilothouse_privacy::{Redactor, SecretString};
use tokio::sync::mpsc;

use crate::{
    RunError,
    context::RunContext,
    events::EventSink,
    page_access::{Page, PageAccess},
    prompter::Prompter,
    run_control::{OptionChoice, RunControl},
};

#[derive(Clone)]
pub struct RunController {
    control: Arc<RunControl>,
    events: Arc<EventSink>,
    prompter: Arc<Prompter>,
    page: Arc<PageAccess>,
    redactor: Redactor,
    page_commands: mpsc::UnboundedSender<Command>,
}

impl RunController {
    /// Spawns the task that applies the commands that need the page, in order. It ends with the run.
    pub(crate) fn start(context: &Arc<RunContext>) -> Self {
        let (page_commands, mut receiver) = mpsc::unbounded_channel();
        let task_context = context.clone();
        context.control.spawn_until_end(async move {
            while let Some(command) = receiver.recv().await {
                let page = task_context.page.wait_until_open().await;
                if let Err(error) = apply_page_command(&task_context, page, command).await {
                    task_context.events.emit_note(NoteKind::Warning, error.message);
                }
            }
        });
        Self {
            control: context.control.clone(),
            events: context.events.clone(),
            prompter: context.prompter.clone(),
            page: context.page.clone(),
            redactor: context.options.redactor.clone(),
            page_commands,
        }
    }

    /// A command that does not apply in the run's current state is ignored.
    pub fn send(&self, command: Command) {
        let control = &self.control;
        match command {
            Command::Stop => control.stop(),
            Command::Step if control.request_step() => {}
            Command::Pause | Command::Step => control.pause("Paused by a user"),
            Command::Resume => control.resume(),
            Command::Choose { step, question, option } => {
                control.choose_option(OptionChoice { step, question, option })
            }
            Command::Answer { id, yes, text } => self.prompter.answer_prompt(id, yes, text),
            Command::Dismiss { id } => self.prompter.dismiss_prompt(id),
            Command::AllowAlways { id } => self.prompter.approve_permanently(id),
            Command::Instruct { goal, instruction } => control.add_instruction(goal, instruction),
            Command::SetBreakpoints { breakpoints } => control.set_breakpoints(breakpoints),
            Command::SlowMotion { ms } => control.set_slow_motion(ms),
            Command::Note { step, text } => self.events.emit_user_note(step, text),
            Command::Record { .. }
            | Command::AddMask { .. }
            | Command::TakeOver
            | Command::Input { .. }
            | Command::HandBack => drop(self.page_commands.send(command)),
        }
    }

    /// Explains why the element at `point` was or was not offered to the decider.
    pub async fn explain_point(&self, point: Point) -> Result<Explanation, RunError> {
        Ok(self.get_reader()?.explain_point(point).await?.into_inner())
    }

    /// Explains each element that has `name`, visible or not.
    pub async fn explain_name(&self, name: &str) -> Result<Vec<Explanation>, RunError> {
        Ok(self.get_reader()?.explain_name(name).await?.into_inner())
    }

    /// Reads the page for a user, so the site policy does not apply.
    pub async fn observe(&self) -> Result<Observation, RunError> {
        Ok(self.get_reader()?.observe(&ObserveOptions::default()).await?.into_inner())
    }

    /// The value of a token in an approval request. It is never journaled.
    pub fn reveal(&self, token: &str) -> Option<SecretString> {
        self.redactor.reveal(token)
    }

    fn get_reader(&self) -> Result<&dyn PageReader, RunError> {
        let page = self.page.get_open_page().filter(|_| !self.control.is_stopped());
        Ok(&*page.ok_or_else(|| RunError::new(Reason::BrowserLost, "This run has no open page."))?.reader)
    }
}

async fn apply_page_command(context: &RunContext, page: &Page, command: Command) -> Result<(), RunError> {
    let is_manual = context.control.is_under_manual_control();
    match command {
        Command::AddMask { mask } => page.reader.add_mask(mask).await?,
        Command::Record { on } if context.frames.set_recording(&*page.reader, on).await => {
            context.events.emit(EventKind::Recording { on });
            if on {
                context.frames.save_screenshot(&*page.reader).await;
            }
        }
        Command::TakeOver if !is_manual => context.control.start_manual_control(),
        Command::Input { input } if is_manual => context.gate.forward_user_input(page, input).await?,
        Command::HandBack if is_manual => {
            context.gate.flush_user_input(page).await;
            context.control.end_manual_control();
        }
        _ => {}
    }
    Ok(())
}
