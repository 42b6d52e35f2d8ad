//! Collects the guard's result after input, and waits for the action's effects.

use std::time::Duration;

use futures_util::future::join_all;
use pilothouse_core::Reason;
use serde::de::DeserializeOwned;

use super::{ActionExecution, navigate::build_navigation_error};
use crate::{
    BrowserError, Result,
    error::{ActionFailure, reject},
    page::{Navigation, State, World},
    script::{Call, GuardResult, calls},
};

/// Settling waits this long for an action's requests, or `PageOptions::step_timeout` if that is longer.
const MIN_SETTLE_TIMEOUT: Duration = Duration::from_secs(5);

fn is_navigating_away(state: &State, world: &World) -> bool {
    state.frames.get(&world.frame).is_none_or(|frame| matches!(frame.navigation, Navigation::Started { .. }))
}

impl ActionExecution<'_> {
    /// Makes `call` in each of `worlds`. The result is `None` for one that is navigating away or blocked by a dialog.
    async fn call_all_worlds<T: DeserializeOwned>(&self, call: &Call<T>, timeout: Duration) -> Result<Vec<Option<T>>> {
        let replies = self.worlds.iter().map(|world| self.call_unless_navigating(world, call, timeout));
        join_all(replies).await.into_iter().collect()
    }

    pub(super) async fn call_unless_navigating<T: DeserializeOwned>(
        &self,
        world: &World,
        call: &Call<T>,
        timeout: Duration,
    ) -> Result<Option<T>> {
        tokio::select! {
            biased;
            () = self.page.wait_until(|state| is_navigating_away(state, world).then_some(())) => Ok(None),
            result = self.page.call_with_wait(world, call, timeout) => match result {
                Err(BrowserError::DocumentDetached | BrowserError::DialogOpen) => Ok(None),
                result => result.map(Some),
            },
        }
    }

    /// Disarms the guards without settling, when more input follows.
    pub(super) async fn disarm_guards(&mut self) -> Result<GuardResult> {
        let guard_results = self.call_all_worlds(&calls::disarm_guard(), self.page.options.step_timeout).await?;
        Ok(self.merge_guard_results(&guard_results))
    }

    /// `None` counts as `Passed`: a document navigates or opens a dialog because the input reached it.
    fn merge_guard_results(&mut self, guard_results: &[Option<GuardResult>]) -> GuardResult {
        let guard_result = guard_results
            .iter()
            .map(|guard_result| guard_result.unwrap_or(GuardResult::Passed))
            .max()
            .unwrap_or_default();
        if guard_result == GuardResult::Passed {
            self.mark_delivered(guard_results.contains(&None));
        }
        guard_result
    }

    pub(super) async fn settle(&mut self) -> Result<(), ActionFailure> {
        self.settle_if_delivered().await.map(drop)
    }

    /// Disarms the guards and settles, in one call to the page. Returns immediately if a guard cancelled the input.
    pub(super) async fn settle_if_delivered(&mut self) -> Result<GuardResult, ActionFailure> {
        let start_time = self.page.clock.elapsed();
        let result = self.wait_for_effects().await;
        self.settle_duration += self.page.clock.elapsed() - start_time;
        let navigation_error =
            self.page.lock_state().get_active_tab().ok().and_then(|tab| tab.navigation_error.clone());
        match (result, navigation_error) {
            (Err(error @ BrowserError::LoadTimeout), _) => Err(reject(Reason::NavigationFailed, error.to_string())),
            (Ok(GuardResult::Passed), Some(navigation_error))
                if self.page.lock_state().side_effect_count != self.side_effect_count =>
            {
                Err(build_navigation_error(&self.page.url(), &navigation_error))
            }
            (result, _) => Ok(result?),
        }
    }

    async fn wait_for_effects(&mut self) -> Result<GuardResult> {
        let page = self.page;
        let deadline = page.get_deadline(MIN_SETTLE_TIMEOUT.max(page.options.step_timeout));
        let action_start = self.start_time;
        let has_pending_resources =
            |state: &State| state.requests.values().any(|request| request.start_time >= Some(action_start));
        loop {
            let held_request_total = page.lock_state().held_request_total;
            let timeout = deadline.saturating_sub(page.clock.elapsed());
            let call = calls::settle_action(timeout.as_millis() as u32, action_start.elapsed().as_millis() as u32);
            let results = self.call_all_worlds(&call, timeout).await?;
            let guard_results: Vec<_> =
                results.iter().map(|result| result.as_ref().map(|result| result.guard_result)).collect();
            if let cancelled @ (GuardResult::WrongTarget | GuardResult::Changed) =
                self.merge_guard_results(&guard_results)
            {
                return Ok(cancelled);
            }
            for result in results.into_iter().flatten() {
                if result.has_effect {
                    self.mark_delivered(true);
                }
            }
            // The page's own deadline does not pause for a held request, so settle again after one.
            page.wait_for_gate().await;
            if page.lock_state().held_request_total != held_request_total {
                continue;
            }
            // A script that finishes loading can start more work, so settle again after it.
            if !has_pending_resources(&page.lock_state())
                || page.poll_until(deadline, |state| (!has_pending_resources(state)).then_some(())).await.is_none()
            {
                break;
            }
        }
        page.wait_until_ready().await?;
        page.wait_for_frames(Some(action_start)).await;
        if page.downloads.wait_until_idle(page).await {
            // A link's download can have become a navigation.
            page.wait_until_ready().await?;
        }
        Ok(GuardResult::Passed)
    }
}
