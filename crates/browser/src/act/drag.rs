//! Drags with both native drag-and-drop events and mouse events, for scripts that track the pointer.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::input::{DispatchDragEventType, SetInterceptDragsParams};
use pilothouse_core::{Control, DeliveryStatus, Point, Reason, Rect};

use super::{
    ActionExecution,
    input::{DragEvent, build_mouse_button, build_mouse_move},
};
use crate::{
    Result,
    error::{ActionFailure, reject},
    page::World,
    read::build_target_changed_error,
    script::{GuardResult, calls},
};

/// Exceeds the threshold at which common libraries start a drag.
const DRAG_START_DISTANCE: i32 = 12;
const MAX_OVERSHOOT: i32 = 5;
const MOVE_COUNT: i32 = 5;
/// Some drags start only after the pointer is held still. The hold lasts longer while a timer of the page is pending.
const HOLD_MS: (u32, u32) = (300, 1100);
/// For the page to render a step of the drag.
const RENDER_MS: (u32, u32) = (0, 150);

/// The drop target, as it was before the drag started.
struct DropTarget<'a> {
    control: &'a Control,
    world: World,
    point: Point,
    rect: Rect,
}

impl ActionExecution<'_> {
    pub(super) async fn drag(&mut self, source: &Control, destination: &Control) -> Result<(), ActionFailure> {
        // The approved digest is the drop target's. Its point is found first, since a dragged element covers it.
        let point = self.find_click_point(destination, false).await?;
        let (world, rect) = (self.worlds[0].clone(), self.read_rect(destination).await?);
        let target = DropTarget { control: destination, world, point, rect };
        self.approved_digest = None;
        let from = self.find_click_point(source, true).await?;
        let mut watched_worlds = vec![self.worlds[0].clone(), target.world.clone()];
        watched_worlds.dedup();
        for world in &watched_worlds {
            self.page.call(world, &calls::watch_drag(vec![source.into(), destination.into()])).await?;
        }
        let request_total = self.page.lock_state().request_total;

        let session = self.page.get_active_session()?;
        self.page.lock_state().drag_data = None;
        self.page.post(&session, &SetInterceptDragsParams::new(true));
        self.mark_sending();
        self.page.dispatch_input(&[build_mouse_move(from, false), build_mouse_button(from, true, 1)]).await?;
        let drop_point = match self.disarm_guards().await? {
            GuardResult::NoEvent | GuardResult::Passed => self.move_to_target(from, &target).await,
            GuardResult::WrongTarget | GuardResult::Changed => {
                self.delivery = DeliveryStatus::StoppedByGuard;
                Err(build_target_changed_error(source))
            }
        };
        self.release_pointer(*drop_point.as_ref().unwrap_or(&from), drop_point.is_ok()).await?;
        self.page.post(&session, &SetInterceptDragsParams::new(false));
        drop_point?;
        if !self.worlds.contains(&target.world) {
            self.worlds.push(target.world);
        }
        self.settle().await?;

        let mut has_effect = {
            let state = self.page.lock_state();
            state.request_total != request_total || state.side_effect_count != self.side_effect_count
        };
        for world in &watched_worlds {
            let result = self.call_unless_navigating(world, &calls::did_drag_have_effect(), Duration::ZERO).await?;
            has_effect |= result != Some(false);
        }
        let message = format!("Dragging {} to {} changed nothing.", source.label(), destination.label());
        if has_effect { Ok(()) } else { Err(reject(Reason::ValueRejected, message)) }
    }

    async fn read_rect(&self, control: &Control) -> Result<Rect> {
        Ok(self.page.read_control(control).await?.map_or(control.rect, |current| current.rect))
    }

    async fn wait_for_page(&self, (min_ms, max_ms): (u32, u32)) -> Result<()> {
        let (call, timeout) = (calls::wait_for_tasks(min_ms, max_ms), Duration::from_millis(max_ms.into()));
        self.call_unless_navigating(&self.worlds[0], &call, timeout).await.map(drop)
    }

    async fn move_to_target(&self, from: Point, target: &DropTarget<'_>) -> Result<Point, ActionFailure> {
        self.wait_for_page(HOLD_MS).await?;
        // `point` is from before the source was scrolled into view, so the direction comes from the current boxes.
        let mut rect = self.read_rect(target.control).await?;
        let offset = |start: i32, end: i32| start + DRAG_START_DISTANCE * (end - start).signum();
        let drag_start = Point {
            x: offset(from.x, target.point.x + rect.x - target.rect.x),
            y: offset(from.y, target.point.y + rect.y - target.rect.y),
        };
        self.page.dispatch_input(&[build_mouse_move(drag_start, true)]).await?;
        self.wait_for_page(RENDER_MS).await?;
        let mut center = target.point;
        if self.read_rect(target.control).await? != target.rect {
            self.page.call(&target.world, &calls::scroll_to_center(target.control.into())).await?;
            self.wait_for_page(RENDER_MS).await?;
            rect = self.read_rect(target.control).await?;
            center = Point { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 };
        }
        // A sortable list reorders only after the pointer passes an item's center.
        let overshoot = |direction: i32, size: i32| direction.signum() * (size / 4).min(MAX_OVERSHOOT);
        let to = Point {
            x: center.x + overshoot(drag_start.x - from.x, rect.width),
            y: center.y + overshoot(drag_start.y - from.y, rect.height),
        };
        let interpolate = |step| Point {
            x: drag_start.x + (to.x - drag_start.x) * step / MOVE_COUNT,
            y: drag_start.y + (to.y - drag_start.y) * step / MOVE_COUNT,
        };
        for point in (1..=MOVE_COUNT).map(interpolate).chain([to]) {
            self.page.dispatch_input(&[build_mouse_move(point, true)]).await?;
        }
        self.wait_for_page(RENDER_MS).await?;
        Ok(to)
    }

    /// Ends a native drag, if the browser started one, then releases the button.
    async fn release_pointer(&self, point: Point, should_drop: bool) -> Result<()> {
        use DispatchDragEventType::{DragCancel, DragEnter, DragOver, Drop};
        let data = self.page.lock_state().drag_data.take();
        if let Some(data) = &data {
            for kind in if should_drop { vec![DragEnter, DragOver, DragOver, Drop] } else { vec![DragCancel] } {
                self.page.dispatch_input(&[DragEvent { r#type: kind, point, data }]).await?;
                self.wait_for_page((0, 0)).await?;
            }
        }
        self.page.dispatch_input(&[build_mouse_button(point, false, 1)]).await
    }
}
