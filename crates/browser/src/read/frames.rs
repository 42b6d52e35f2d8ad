//! Finds a tab's visible frames and their positions in its viewport.

use pilothouse_core::{Control, Point, Rect, truncate};

use super::ignore_detached_frame;
use crate::{
    BrowserError, Result,
    page::{Page, World},
    script::{FramePosition, FrameTransform, calls},
};

/// Frames beyond this count are typically advertisements.
pub const MAX_FRAME_COUNT: usize = 40;

impl FrameTransform {
    pub const IDENTITY: Self = Self { x: 0.0, y: 0.0, scale: 1.0 };

    pub fn compose(self, inner: Self) -> Self {
        Self { x: self.x + inner.x * self.scale, y: self.y + inner.y * self.scale, scale: self.scale * inner.scale }
    }

    pub fn to_parent_rect(self, rect: Rect) -> Rect {
        let scale_length = |length: i32| f64::from(length) * self.scale;
        Rect {
            x: (self.x + scale_length(rect.x)).round() as i32,
            y: (self.y + scale_length(rect.y)).round() as i32,
            width: scale_length(rect.width).round() as i32,
            height: scale_length(rect.height).round() as i32,
        }
    }

    pub fn to_local_point(self, point: Point) -> Point {
        let to_local = |coordinate: i32, start: f64| ((f64::from(coordinate) - start) / self.scale).round() as i32;
        Point { x: to_local(point.x, self.x), y: to_local(point.y, self.y) }
    }
}

#[derive(Clone)]
pub struct PositionedFrame {
    pub world: World,
    pub transform: FrameTransform,
    /// The description of the modal dialog that covers the frame.
    pub covered_by: Option<String>,
}

impl PositionedFrame {
    pub fn top(world: World) -> Self {
        Self { world, transform: FrameTransform::IDENTITY, covered_by: None }
    }

    /// Returns the child frame `world`, which is at `position` in this frame.
    pub fn position_child(&self, world: World, position: FramePosition) -> Self {
        let covered_by = self.covered_by.clone().or(position.covered_by);
        Self { world, transform: self.transform.compose(position.transform), covered_by }
    }
}

impl Page {
    async fn position_child_frame(&self, parent: &PositionedFrame, world: World) -> Result<Option<PositionedFrame>> {
        let position = self.call(&parent.world, &calls::get_frame_position(&world.frame)).await;
        let position = ignore_detached_frame(&parent.world, position)?.flatten();
        Ok(position.map(|position| parent.position_child(world, position)))
    }

    /// Returns the visible frames in breadth-first order, starting with `top`.
    pub async fn get_visible_frames(&self, top: World) -> Result<Vec<PositionedFrame>> {
        let mut frames = vec![PositionedFrame::top(top)];
        let mut index = 0;
        while let Some(parent) = frames.get(index).filter(|_| frames.len() < MAX_FRAME_COUNT).cloned() {
            for child in self.register_child_frames(&parent.world).await {
                frames.extend(self.position_child_frame(&parent, child).await?);
            }
            index += 1;
        }
        Ok(frames)
    }

    /// Returns the frame that contains `control`.
    pub async fn get_control_frame(&self, control: &Control) -> Result<PositionedFrame> {
        self.wait_until_ready().await?;
        let mut worlds = self.lock_state().get_control_worlds(control.id)?;
        let mut frame = PositionedFrame::top(worlds.pop().expect("the last world is the top document's"));
        while let Some(inner) = worlds.pop() {
            frame = self.position_child_frame(&frame, inner).await?.ok_or(BrowserError::DocumentDetached)?;
        }
        Ok(frame)
    }

    /// Returns the innermost frame at `point`, or the focused frame if `point` is `None`.
    pub async fn get_frame_at(&self, top: World, point: Option<Point>) -> Result<PositionedFrame> {
        let mut frame = PositionedFrame::top(top);
        loop {
            let children = self.register_child_frames(&frame.world).await;
            if children.is_empty() {
                return Ok(frame);
            }
            let local_point = point.map(|point| frame.transform.to_local_point(point));
            let child_id = self.call(&frame.world, &calls::find_child_frame(local_point)).await?;
            let Some(child) = children.into_iter().find(|child| Some(&child.frame) == child_id.as_ref()) else {
                return Ok(frame);
            };
            match self.position_child_frame(&frame, child).await? {
                Some(child_frame) => frame = child_frame,
                None => return Ok(frame),
            }
        }
    }

    /// Converts `controls` to the tab's coordinates, redacts them with the origin of `frame`, then truncates their
    /// text.
    pub fn convert_controls(&self, frame: &PositionedFrame, mut controls: Vec<Control>) -> Vec<Control> {
        for control in controls.iter_mut().filter(|_| frame.world.parent.is_some()) {
            control.rect = frame.transform.to_parent_rect(control.rect);
            control.frame = Some(frame.world.origin.clone());
            control.covered_by = control.covered_by.take().or_else(|| frame.covered_by.clone());
        }
        let mut controls = self.redact_value(controls, &frame.world.origin);
        for control in &mut controls {
            for (text, max_length) in
                [(&mut control.name, 300), (&mut control.context, 300), (&mut control.section, 120)]
            {
                if text.len() > max_length {
                    *text = truncate(text, max_length);
                }
            }
        }
        controls
    }

    pub fn convert_control(&self, frame: &PositionedFrame, control: Option<Control>) -> Option<Control> {
        self.convert_controls(frame, control.into_iter().collect()).pop()
    }
}
