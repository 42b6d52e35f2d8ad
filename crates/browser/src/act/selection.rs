//! Sets checkboxes, sliders and spinbuttons, and verifies their new state.

use std::time::Duration;

use pilothouse_core::{Control, DeliveryStatus, Reason, Role};

use super::ActionExecution;
use crate::{
    Result,
    error::{ActionFailure, reject},
    read::build_target_changed_error,
    script::{ToggleState, calls},
};

const MAX_ARROW_KEY_COUNT: usize = 1000;
/// The keys that raise and lower a value. A right-to-left slider swaps the horizontal ones.
const ARROW_KEY_PAIRS: [(&str, &str); 3] =
    [("ArrowUp", "ArrowDown"), ("ArrowRight", "ArrowLeft"), ("ArrowLeft", "ArrowRight")];

impl ActionExecution<'_> {
    pub(super) async fn set_checked(&mut self, control: &Control, is_checked: bool) -> Result<(), ActionFailure> {
        let (page, world) = (self.page, self.resolve_worlds(control).await?);
        let (read_control, read_state) =
            (calls::read_unchanged_control(control.into()), calls::get_toggle_state(control.into()));
        let (current, initial_state) =
            tokio::try_join!(page.call(&world, &read_control), page.call(&world, &read_state))?;
        let current = current.ok_or_else(|| build_target_changed_error(control))?;
        if current.checked.unwrap_or(current.selected) == is_checked && initial_state != Some(ToggleState::Mixed) {
            self.delivery = DeliveryStatus::NoEffect;
            return Ok(());
        }
        if current.checked.is_none() && (current.submits || current.href.is_some()) {
            return Err(reject(Reason::ValueRejected, format!("{} cannot be checked.", control.label())));
        }
        if current.role == Role::Radio && !is_checked {
            return Err(reject(
                Reason::ValueRejected,
                format!("{} can be unchecked only by checking another.", control.label()),
            ));
        }
        let expected = Some(if is_checked { ToggleState::On } else { ToggleState::Off });
        self.click(control).await?;
        let mut state = self.call_unless_navigating(&world, &read_state, Duration::ZERO).await?.flatten();
        // With three states, the expected one can be two clicks away.
        let is_halfway = state != initial_state && [state, initial_state].contains(&Some(ToggleState::Mixed));
        if state.is_some()
            && state != expected
            && is_halfway
            && let Some(current) = page.read_control(control).await?
        {
            self.approved_digest = None;
            self.click(&current).await?;
            state = self.call_unless_navigating(&world, &read_state, Duration::ZERO).await?.flatten();
        }
        if state.is_some() && state != expected { Err(self.build_value_error(control).await) } else { Ok(()) }
    }

    /// Moves a custom slider or spinbutton to the number in `text`, one arrow key at a time.
    pub(super) async fn step_to_value(&mut self, control: &Control, text: &str) -> Result<(), ActionFailure> {
        let expected = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let expected =
            expected.ok_or_else(|| reject(Reason::ValueRejected, format!("{} takes a number.", control.label())))?;
        self.click_without_settling(control).await?;
        let (page, world) = (self.page, self.worlds[0].clone());
        let mut value = page.call(&world, &calls::focus_range_widget(control.into(), None)).await?;
        for (raise_key, lower_key) in ARROW_KEY_PAIRS {
            for _ in 0..MAX_ARROW_KEY_COUNT {
                let Some(previous) = value.filter(|value| *value != expected) else { break };
                self.send_key(if previous < expected { raise_key } else { lower_key }).await?;
                value = page.call(&world, &calls::focus_range_widget(control.into(), Some(previous))).await?;
                if value.is_none_or(|value| (expected - value).abs() >= (expected - previous).abs()) {
                    break;
                }
            }
        }
        self.settle().await?;
        self.verify_value(&world, control, &calls::has_range_value(control.into(), expected)).await
    }
}
