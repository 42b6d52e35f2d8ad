//! Executes actions with trusted input events, and reports their delivery status.

mod drag;
mod input;
mod keyboard;
mod lists;
mod manual_input;
mod navigate;
mod pointer;
mod selection;
mod settle;
mod tabs;
mod typing;
mod upload;

use std::time::{Duration, Instant};

use pilothouse_core::{Action, ActionError, ActionResult, Control, DeliveryStatus, Digest, Point};

pub use self::manual_input::ManualInput;
use crate::{
    BrowserError, Result,
    capture::Capture,
    error::ActionFailure,
    page::{Page, World},
};

/// An action in progress, and the data for its `ActionResult`.
struct ActionExecution<'a> {
    page: &'a Page,
    /// The guard cancels the input if the `ActionContext` has a different digest when it arrives.
    approved_digest: Option<&'a Digest>,
    start_time: Instant,
    /// `start_time` on the page's clock, which excludes the time that a request was held.
    clock_start: Duration,
    /// The documents that the input passes through, innermost first.
    worlds: Vec<World>,
    point: Option<Point>,
    delivery: DeliveryStatus,
    /// `State::side_effect_count` before the action.
    side_effect_count: u64,
    settle_duration: Duration,
}

pub async fn execute_action(
    page: &Page,
    capture: &Capture,
    action: Action<Control>,
    number: u32,
    approved_digest: Option<&Digest>,
) -> Result<ActionResult> {
    let is_form_edit =
        matches!(action, Action::Type { .. } | Action::Select { .. } | Action::Check { .. } | Action::Uncheck { .. });
    if page.get_dialog().is_none() && (!is_form_edit || capture.is_document_uncaptured()) {
        capture.wait_for_current_frame().await;
    }
    // A download that started after the last action settled must succeed before the run goes on.
    page.downloads.wait_until_idle(page).await;
    if let Some(error) = page.downloads.take_failure() {
        return Ok(ActionExecution::new(page, None).into_result(Some(error)));
    }
    page.lock_state().causes.start_action(number);
    let mut execution = ActionExecution::new(page, approved_digest);
    let outcome = execution.dispatch_action(&action).await;
    page.wait_for_gate().await;
    page.lock_state().causes.end_action();
    let error = match outcome {
        Ok(()) => None,
        Err(ActionFailure::Rejected(error)) => Some(error),
        Err(ActionFailure::Failed(BrowserError::DialogOpen)) if execution.was_sent() => None,
        Err(ActionFailure::Failed(BrowserError::DialogOpen)) => Some(page.build_dialog_error()),
        Err(ActionFailure::Failed(error)) => return Err(error),
    };
    let result = execution.into_result(error.or_else(|| page.downloads.take_failure()));
    if result.delivery == DeliveryStatus::EffectSeen {
        capture.record_action_effect();
    }
    Ok(result)
}

/// Waits up to `PageOptions::step_timeout` until a click would reach `control`. Its only input is to hover the
/// row of a concealed row action.
pub async fn wait_until_clickable(page: &Page, control: &Control) -> Result<Option<ActionError>> {
    let mut execution = ActionExecution::new(page, None);
    match execution.find_click_point(control, true).await {
        Ok(_) => execution.disarm_guards().await.map(|_| None),
        Err(ActionFailure::Rejected(error)) => Ok(Some(error)),
        Err(ActionFailure::Failed(BrowserError::DialogOpen)) => Ok(Some(page.build_dialog_error())),
        Err(ActionFailure::Failed(error)) => Err(error),
    }
}

impl<'a> ActionExecution<'a> {
    fn new(page: &'a Page, approved_digest: Option<&'a Digest>) -> Self {
        Self {
            page,
            approved_digest,
            start_time: Instant::now(),
            clock_start: page.clock.elapsed(),
            worlds: Vec::new(),
            point: None,
            delivery: DeliveryStatus::NotSent,
            side_effect_count: page.lock_state().side_effect_count,
            settle_duration: Duration::ZERO,
        }
    }

    async fn dispatch_action(&mut self, action: &Action<Control>) -> Result<(), ActionFailure> {
        match action {
            Action::Click { target } => self.click(target).await,
            Action::DoubleClick { target } => self.double_click(target).await,
            Action::RightClick { target } => self.right_click(target).await,
            Action::Hover { target } => self.hover(target).await,
            Action::Check { target } => self.set_checked(target, true).await,
            Action::Uncheck { target } => self.set_checked(target, false).await,
            Action::Type { target, value } => Box::pin(self.type_into(target, value)).await,
            Action::Select { target, option } => self.select(target, option).await,
            Action::Upload { target, file } => Box::pin(self.upload(target, file.as_slice())).await,
            Action::Drag { target, to } => Box::pin(self.drag(target, to)).await,
            Action::Press { key } => self.press_key(key).await,
            Action::Navigate { url } => self.navigate(url).await,
            Action::Back => self.go_back().await,
            Action::SwitchTab { tab } => self.switch_tab(tab.as_ref()).await,
            Action::CloseTab { tab } => self.close_tab(tab.as_ref()).await,
            Action::Scroll { direction, target } => self.scroll(*direction, target.as_ref()).await,
            Action::AcceptDialog { text } => self.handle_dialog(true, text.as_deref()).await,
            Action::DismissDialog => self.handle_dialog(false, None).await,
            // Waiting needs no input, so the caller does it.
            Action::Wait { .. } => Ok(()),
        }
    }

    /// Sets `worlds` to the documents around `control`, and returns the innermost.
    async fn resolve_worlds(&mut self, control: &Control) -> Result<World> {
        self.page.wait_until_ready().await?;
        self.worlds = self.page.lock_state().get_control_worlds(control.id)?;
        Ok(self.worlds[0].clone())
    }

    fn was_sent(&self) -> bool {
        !matches!(self.delivery, DeliveryStatus::NotSent | DeliveryStatus::StoppedByGuard)
    }

    /// Call before dispatching input, which may reach the page from then on.
    fn mark_sending(&mut self) {
        if !self.was_sent() {
            self.delivery = DeliveryStatus::Unknown;
        }
    }

    fn mark_delivered(&mut self, has_effect: bool) {
        if self.delivery != DeliveryStatus::EffectSeen {
            self.delivery = if has_effect { DeliveryStatus::EffectSeen } else { DeliveryStatus::NoEffect };
        }
    }

    fn into_result(mut self, mut error: Option<ActionError>) -> ActionResult {
        if self.was_sent() && self.page.lock_state().side_effect_count != self.side_effect_count {
            self.mark_delivered(true);
        }
        if let Some(error) = &mut error {
            error.message = self.page.options.redactor.redact_text(&error.message, "");
        }
        let to_ms = |time: Duration| time.as_secs_f64() * 1000.0;
        let act_ms = to_ms(self.page.clock.elapsed().saturating_sub(self.clock_start + self.settle_duration));
        ActionResult {
            delivery: self.delivery,
            error,
            point: self.point,
            act_ms,
            settle_ms: to_ms(self.settle_duration),
        }
    }
}
