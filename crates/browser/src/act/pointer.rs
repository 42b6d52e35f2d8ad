//! Pointer actions: finds a click point through the control's frames, and clicks with the in-page guard armed.

use std::time::{Duration, Instant};

use chromiumoxide_cdp::cdp::browser_protocol::{
    dom::{self, Rgba},
    input::MouseButton,
    overlay::{self, HideHighlightParams, HighlightRectParams},
};
use pilothouse_core::{Control, DeliveryStatus, Direction, Point, Reason, Rect};

use super::{
    ActionExecution,
    input::{build_click, build_mouse_move, build_wheel},
};
use crate::{
    Result,
    error::{ActionFailure, reject},
    read::build_target_changed_error,
    script::{ClickPointOptions, ClickPointResult, ControlHandle, GuardResult, ScrollResult, calls},
};

const RETRY_INTERVAL: Duration = Duration::from_millis(10);
/// After this, an element that is still moving is clicked anyway, and the guard cancels a miss.
const STABILITY_TIMEOUT: Duration = Duration::from_millis(2500);
const HIGHLIGHT_DURATION: Duration = Duration::from_millis(250);

impl ActionExecution<'_> {
    /// Waits up to `PageOptions::step_timeout` for a point at which a click would hit `control`.
    pub(super) async fn find_click_point(&mut self, control: &Control, is_click: bool) -> Result<Point, ActionFailure> {
        let (label, timeout) = (control.label(), self.page.options.step_timeout);
        self.resolve_worlds(control).await?;
        loop {
            let elapsed = self.start_time.elapsed();
            match self.try_find_click_point(control, is_click, elapsed < STABILITY_TIMEOUT.min(timeout)).await? {
                // The browser routes input to a frame by the last paint, which must first reflect the scroll.
                ClickPointResult::Ready { scrolled: true, .. } if self.worlds.len() > 1 && elapsed < timeout => {
                    self.page.call(&self.worlds[self.worlds.len() - 1], &calls::wait_for_animation_frames(3)).await?;
                }
                ClickPointResult::Ready { point, .. } => return Ok(*self.point.insert(point)),
                ClickPointResult::Changed => return Err(build_target_changed_error(control)),
                ClickPointResult::Concealed if elapsed < timeout => self.reveal(control).await?,
                ClickPointResult::Concealed => {
                    return Err(reject(
                        Reason::TargetCovered,
                        format!("{label} stays hidden when its row is hovered."),
                    ));
                }
                _ if elapsed < timeout => tokio::time::sleep(RETRY_INTERVAL).await,
                ClickPointResult::Disabled => {
                    return Err(reject(Reason::TargetDisabled, format!("{label} is disabled.")));
                }
                ClickPointResult::Moving => {
                    return Err(reject(Reason::TargetCovered, format!("{label} is in a frame that keeps moving.")));
                }
                ClickPointResult::Covered { occluder } => {
                    return Err(reject(Reason::TargetCovered, format!("{label} is covered by {occluder}.")));
                }
            }
        }
    }

    /// Moves the pointer onto the row of a concealed `control`.
    async fn reveal(&self, control: &Control) -> Result<()> {
        if let ClickPointResult::Ready { point, .. } = self.try_find_click_point(control, false, false).await? {
            self.page.dispatch_input(&[build_mouse_move(point, false)]).await?;
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
        Ok(())
    }

    pub(super) async fn try_find_click_point(
        &self,
        control: &Control,
        is_click: bool,
        wait_for_stable: bool,
    ) -> Result<ClickPointResult> {
        let options = ClickPointOptions { approved_digest: self.approved_digest, wait_for_stable, is_click };
        let mut result = self.page.call(&self.worlds[0], &calls::find_click_point(control.into(), options)).await?;
        for (inner, outer) in self.worlds.iter().zip(&self.worlds[1..]) {
            let ClickPointResult::Ready { point, scrolled: inner_scrolled } = result else { break };
            result = self.page.call(outer, &calls::map_click_point_from_frame(&inner.frame, point, is_click)).await?;
            if let ClickPointResult::Ready { scrolled, .. } = &mut result {
                *scrolled |= inner_scrolled;
            }
        }
        Ok(result)
    }

    /// Clicks without settling, to start a longer action such as typing.
    pub(super) async fn click_without_settling(&mut self, control: &Control) -> Result<(), ActionFailure> {
        self.click_with_guard(control, MouseButton::Left, false).await
    }

    pub(super) async fn click(&mut self, control: &Control) -> Result<(), ActionFailure> {
        self.click_with_guard(control, MouseButton::Left, true).await
    }

    pub(super) async fn right_click(&mut self, control: &Control) -> Result<(), ActionFailure> {
        self.click_with_guard(control, MouseButton::Right, true).await
    }

    /// The second click has its own guard, because the first can put another control under the pointer.
    pub(super) async fn double_click(&mut self, control: &Control) -> Result<(), ActionFailure> {
        self.click_without_settling(control).await?;
        let point = self.point.expect("a click sets `point`");
        for (index, world) in self.worlds.iter().enumerate() {
            let guard_second_click = calls::guard_second_click((index == 0).then(|| control.into()));
            if self.call_unless_navigating(world, &guard_second_click, Duration::ZERO).await?.is_none() {
                return self.settle().await;
            }
        }
        self.page.dispatch_input(&build_click(point, MouseButton::Left, 2)).await?;
        if self.settle_if_delivered().await? <= GuardResult::Passed {
            return Ok(());
        }
        self.settle().await?;
        let message = format!("{} received one click, which put another control under the pointer.", control.label());
        Err(reject(Reason::TargetCovered, message))
    }

    /// Retries a click that the guard cancelled, since the page never received it.
    async fn click_with_guard(
        &mut self,
        control: &Control,
        button: MouseButton,
        should_settle: bool,
    ) -> Result<(), ActionFailure> {
        self.highlight(control).await;
        loop {
            let point = self.find_click_point(control, true).await?;
            let previous_delivery = self.delivery;
            self.mark_sending();
            let [down, up] = build_click(point, button.clone(), 1);
            self.page.dispatch_input(&[build_mouse_move(point, false), down, up]).await?;
            let guard_result =
                if should_settle { self.settle_if_delivered().await? } else { self.disarm_guards().await? };
            if guard_result <= GuardResult::Passed {
                return Ok(());
            }
            self.delivery = if previous_delivery == DeliveryStatus::NotSent {
                DeliveryStatus::StoppedByGuard
            } else {
                previous_delivery
            };
            if guard_result == GuardResult::Changed {
                return Err(build_target_changed_error(control));
            }
            if self.start_time.elapsed() > self.page.options.step_timeout + Duration::from_secs(1) {
                return Err(reject(
                    Reason::TargetCovered,
                    format!("Something covers {} as soon as the pointer is on it.", control.label()),
                ));
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    pub(super) async fn hover(&mut self, control: &Control) -> Result<(), ActionFailure> {
        let point = self.find_click_point(control, false).await?;
        self.mark_sending();
        self.page.dispatch_input(&[build_mouse_move(point, false)]).await?;
        self.mark_delivered(false);
        self.settle().await
    }

    pub(super) async fn scroll(&mut self, direction: Direction, target: Option<&Control>) -> Result<(), ActionFailure> {
        let world = match target {
            Some(control) => self.resolve_worlds(control).await?,
            None => self.page.wait_until_ready().await?,
        };
        self.worlds = vec![world.clone()];
        match (self.page.call(&world, &calls::scroll(direction, target.map(ControlHandle::from))).await?, target) {
            (ScrollResult::Changed, Some(control)) => return Err(build_target_changed_error(control)),
            (ScrollResult::NeedsWheel { mut point, delta }, _) => {
                if let Some(control) = target {
                    let point_rect = Rect { x: point.x, y: point.y, width: 0, height: 0 };
                    let rect = self.page.get_control_frame(control).await?.transform.to_parent_rect(point_rect);
                    point = Point { x: rect.x, y: rect.y };
                }
                self.mark_sending();
                self.page
                    .dispatch_input(&[build_mouse_move(point, false), build_wheel(point, delta.x, delta.y)])
                    .await?;
                // The browser replies before a passive listener has run.
                self.call_unless_navigating(&world, &calls::wait_for_animation_frames(2), Duration::ZERO).await?;
            }
            _ => {}
        }
        self.mark_delivered(false);
        self.settle().await
    }

    /// In a headed browser, highlights `control` with the DevTools overlay, which the page cannot detect.
    async fn highlight(&mut self, control: &Control) {
        let page = self.page;
        let (true, Ok(session)) = (page.browser.options.headed, page.get_active_session()) else { return };
        let Ok(rect) = page.scroll_into_view(control).await else { return };
        let build_color = |alpha| Some(Rgba { r: 20, g: 130, b: 200, a: Some(alpha) });
        let area = HighlightRectParams::new(rect.x, rect.y, rect.width, rect.height);
        page.post(&session, &dom::EnableParams::default());
        page.post(&session, &overlay::EnableParams::default());
        page.post(&session, &HighlightRectParams { color: build_color(0.3), outline_color: build_color(1.0), ..area });
        tokio::time::sleep(HIGHLIGHT_DURATION).await;
        page.post(&session, &HideHighlightParams::default());
        (self.start_time, self.clock_start) = (Instant::now(), page.clock.elapsed());
    }
}
