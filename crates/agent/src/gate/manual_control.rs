//! Manual control, during which a user's own input is forwarded to the page and journaled, but not classified.

use std::pin::pin;

use pilothouse_core::{Action, Control, EventKind, PromptKind, PromptOutcome, UserInputEvent};
use tokio::time::sleep;

use super::Gate;
use crate::{
    InteractionMode, RunError,
    page_access::Page,
    run_control::{IDLE_TIMEOUT, build_idle_error},
};

impl Gate {
    /// Asks a user to take manual control, and waits until they end it. Returns `blocker` if no user can or does.
    pub async fn request_manual_control(&self, blocker: RunError) -> Result<(), RunError> {
        let browser = &self.options.browser;
        if self.prompter.mode() != InteractionMode::Window && !browser.headed && !browser.attach {
            return Err(blocker);
        }
        let mut ended = pin!(self.control.wait_for_next_manual_control_end());
        self.page.get_reader().await?;
        loop {
            // A sign-in often redirects to another site. This prompt then closes, so that the scope prompt can open.
            let cancellation = async {
                tokio::select! {
                    () = &mut ended => PromptOutcome::Yes,
                    () = self.wait_for_blocked_url() => PromptOutcome::Invalidated,
                }
            };
            let kind = PromptKind::ManualControl { reason: blocker.message.clone() };
            // In a visible browser, the user acts on the page directly.
            let direct_input = self.start_direct_input();
            let response = self.prompter.prompt_user_until(kind, self.prompter.get_deadline(), cancellation).await;
            drop(direct_input);
            self.page.invalidate_snapshot();
            match response.outcome {
                PromptOutcome::Yes => return Ok(()),
                PromptOutcome::Invalidated => drop(self.handle_browser_events().await),
                PromptOutcome::No | PromptOutcome::Expired => return Err(blocker),
            }
        }
    }

    /// Returns whether a user had manual control.
    pub async fn wait_for_manual_control_end(&self) -> Result<bool, RunError> {
        let was_manual = self.control.is_under_manual_control();
        while self.control.is_under_manual_control() {
            tokio::select! {
                () = self.control.wait_until_no_manual_control() => {}
                // A user's own navigation outside the scope prompts, but a denial does not end the run.
                () = self.wait_for_blocked_url() => drop(self.handle_browser_events().await),
                () = sleep(IDLE_TIMEOUT) => return Err(build_idle_error()),
            }
        }
        Ok(was_manual)
    }

    pub async fn forward_user_input(&self, page: &Page, input: UserInputEvent) -> Result<(), RunError> {
        self.emit_user_actions(page.input.0.forward_user_input(input).await?.into_inner());
        Ok(())
    }

    /// Journals the action that is still in progress, such as typing.
    pub async fn flush_user_input(&self, page: &Page) {
        if let Ok(actions) = page.input.0.flush_user_input().await {
            self.emit_user_actions(actions.into_inner());
        }
    }

    fn emit_user_actions(&self, actions: Vec<Action<Control>>) {
        for action in actions {
            let caption = self.events.describe_action(&action);
            self.events.emit(EventKind::UserAction { caption, action: Box::new(action) });
        }
    }
}
