//! Builds an `Observation` from a snapshot of each visible frame of the active tab.

use std::collections::HashMap;

use chromiumoxide_cdp::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams};
use futures_util::{FutureExt, future::BoxFuture};
use pilothouse_core::{Control, Line, LineKind, Observation, Rect};

use super::{
    frames::{MAX_FRAME_COUNT, PositionedFrame},
    ignore_detached_frame, view,
};
use crate::{
    BrowserError, Result,
    cdp::COMMAND_TIMEOUT,
    page::{Page, World},
    script::{CONTROL_PLACEHOLDER, Snapshot, calls},
};

const MAX_PROBED_HOST_COUNT: u32 = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct ObserveOptions {
    /// Controls far off screen are included if their text contains the rarer words of this query.
    pub focus: String,
    /// The view's token budget.
    pub tokens: usize,
}

impl Default for ObserveOptions {
    fn default() -> Self {
        Self { focus: String::new(), tokens: 2500 }
    }
}

impl Page {
    pub async fn observe(&self, options: &ObserveOptions) -> Result<Observation> {
        let read = self.read_with_retry(|top| async {
            let mut observation = Observation::default();
            self.read_frame(PositionedFrame::top(top), None, &options.focus, &mut observation).await?;
            Ok(observation)
        });
        let mut observation = match read.await {
            Err(BrowserError::DialogOpen) => view::build_dialog_observation(self.get_dialog()),
            read => read?,
        };
        observation.url = self.url();
        mark_repeated(&mut observation.controls);
        observation.lines = view::fit_to_budget(observation.lines, options.tokens);
        Ok(observation)
    }

    /// `visible_rect` is the part of the tab's viewport in which an embedded frame is visible.
    fn read_frame<'a>(
        &'a self,
        frame: PositionedFrame,
        visible_rect: Option<Rect>,
        focus: &'a str,
        observation: &'a mut Observation,
    ) -> BoxFuture<'a, Result<()>> {
        async move {
            let (world, origin) = (&frame.world, &frame.world.origin);
            let children = self.register_child_frames(world).await;
            let Some(mut snapshot) = ignore_detached_frame(world, self.take_snapshot(world, focus).await)? else {
                return Ok(());
            };
            snapshot.lines.iter_mut().for_each(add_line_markup);
            let (title, lines) = (self.redact_value(snapshot.title, origin), self.redact_value(snapshot.lines, origin));
            let alerts = self.redact_value(snapshot.alerts, origin);
            let modal = self.redact_value(snapshot.modal, origin);
            if world.parent.is_none() {
                let Snapshot { error_status, width, height, above, below, .. } = snapshot;
                let locale =
                    self.options.emulation.locale.clone().unwrap_or(self.redact_value(snapshot.locale, origin));
                *observation = Observation {
                    title,
                    locale,
                    error_status,
                    width,
                    height,
                    above,
                    below,
                    modal,
                    ..Observation::default()
                };
            }
            observation.alerts.extend(alerts);
            let is_off_screen = visible_rect.is_some_and(|rect| rect.width <= 0 || rect.height <= 0);
            let mut controls = self.convert_controls(&frame, snapshot.controls).into_iter();
            let mut child_frames = snapshot.frames.into_iter();
            for mut line in lines {
                line.off_screen |= is_off_screen;
                if line.kind != LineKind::Frame {
                    push_line(observation, line, &mut controls, visible_rect);
                } else if let Some(child_frame) = child_frames.next()
                    && let Some(child) = children.iter().find(|child| Some(&child.frame) == child_frame.id.as_ref())
                    && observation.frames.len() < MAX_FRAME_COUNT
                {
                    observation.frames.push(self.options.redactor.redact_text(&child.url, &child.origin));
                    observation.lines.push(Line { text: format!("frame {}:", child.origin), ..line });
                    let child_rect = frame.transform.to_parent_rect(child_frame.visible_rect);
                    let child_rect =
                        visible_rect.map_or(child_rect, |rect| intersect_rects(rect, child_rect).unwrap_or_default());
                    let child = frame.position_child(child.clone(), child_frame.position);
                    self.read_frame(child, Some(child_rect), focus, observation).await?;
                }
            }
            Ok(())
        }
        .boxed()
    }

    async fn take_snapshot(&self, world: &World, focus: &str) -> Result<Snapshot> {
        let call = calls::take_snapshot(focus);
        let snapshot = self.call(world, &call).await?;
        let has_new_roots = self.register_closed_roots(world, snapshot.opaque_host_count).await?;
        if has_new_roots { self.call(world, &call).await } else { Ok(snapshot) }
    }

    /// Registers closed shadow roots that are declarative or older than the hook, which only CDP can access. Returns
    /// whether it found any.
    pub(super) async fn register_closed_roots(&self, world: &World, host_count: u32) -> Result<bool> {
        let probes = (0..host_count.min(MAX_PROBED_HOST_COUNT)).map(|_| self.register_closed_root(world));
        Ok(futures_util::future::try_join_all(probes).await?.contains(&true))
    }

    async fn register_closed_root(&self, world: &World) -> Result<bool> {
        let host = self.evaluate(world, calls::take_opaque_host().to_expression(), COMMAND_TIMEOUT).await?;
        let Some(host) = host.object_id else {
            return Ok(false);
        };
        let command = DescribeNodeParams {
            object_id: Some(host.into()),
            depth: Some(0),
            pierce: Some(true),
            ..Default::default()
        };
        let reply: serde_json::Value =
            self.await_reply(world, self.send(&world.session, &command), COMMAND_TIMEOUT).await?;
        let Some(root) = reply["node"]["shadowRoots"][0]["backendNodeId"].as_i64() else { return Ok(false) };
        self.call_with_node(world, BackendNodeId::new(root), calls::register_shadow_root()).await.map(|()| true)
    }
}

/// Adds the text that represents `line.kind` in the view.
fn add_line_markup(line: &mut Line) {
    match line.kind {
        LineKind::Heading => line.text.insert_str(0, Line::HEADING_PREFIX),
        LineKind::Omission { count } => line.text = Line::new_omission(count).text,
        LineKind::Text | LineKind::Frame => {}
    }
}

/// Adds `line` to `observation`, replacing each `CONTROL_PLACEHOLDER` with the entry of the next of `controls`.
fn push_line(
    observation: &mut Observation,
    mut line: Line,
    controls: impl Iterator<Item = Control>,
    visible_rect: Option<Rect>,
) {
    let mut pieces = line.text.split(CONTROL_PLACEHOLDER);
    let mut text = view::flag_prompt_injection(pieces.next().unwrap_or_default(), &line.text);
    for (piece, mut control) in pieces.zip(controls) {
        control.off_screen |= visible_rect.is_some_and(|rect| intersect_rects(rect, control.rect).is_none());
        text.extend([control.to_string().as_str(), piece]);
        line.control_ids.push(control.id);
        observation.controls.push(control);
    }
    observation.lines.push(Line { text, ..line });
}

/// Saturates, because the page determines the coordinates.
fn intersect_rects(a: Rect, b: Rect) -> Option<Rect> {
    let (x, y) = (a.x.max(b.x), a.y.max(b.y));
    let width = a.x.saturating_add(a.width).min(b.x.saturating_add(b.width)).saturating_sub(x);
    let height = a.y.saturating_add(a.height).min(b.y.saturating_add(b.height)).saturating_sub(y);
    (width > 0 && height > 0).then_some(Rect { x, y, width, height })
}

fn mark_repeated(controls: &mut [Control]) {
    let get_key = |control: &Control| (control.role.clone(), control.name.to_lowercase());
    let mut counts = HashMap::new();
    controls.iter().for_each(|control| *counts.entry(get_key(control)).or_insert(0) += 1);
    controls.iter_mut().for_each(|control| control.repeated = counts[&get_key(control)] > 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intersects_rects_at_the_coordinate_limits() {
        let build_square = |start, size| Rect { x: start, y: start, width: size, height: size };
        assert_eq!(intersect_rects(build_square(0, 100), build_square(90, i32::MAX)), Some(build_square(90, 10)));
        assert_eq!(intersect_rects(build_square(i32::MIN, 10), build_square(i32::MAX, 10)), None);
    }
}
