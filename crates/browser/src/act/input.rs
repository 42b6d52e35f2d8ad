//! Builds and dispatches CDP mouse and keyboard events.

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventReturns, DispatchDragEventType, DispatchKeyEventParams,
    DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, MouseButton,
};
use chromiumoxide_types::{Command, Method, MethodId};
use futures_util::future::try_join_all;
use pilothouse_core::{Key, Point};
use serde::{Serialize, de::IgnoredAny};
use serde_json::Value;

use crate::{BrowserError, Result, cdp::COMMAND_TIMEOUT, page::Page};

/// Replaces `DispatchDragEventParams`, which omits an empty `data.items` although the browser requires it.
#[derive(Serialize)]
pub struct DragEvent<'a> {
    pub r#type: DispatchDragEventType,
    #[serde(flatten)]
    pub point: Point,
    pub data: &'a Value,
}

impl Method for DragEvent<'_> {
    fn identifier(&self) -> MethodId {
        DispatchDragEventParams::IDENTIFIER.into()
    }
}

impl Command for DragEvent<'_> {
    type Response = DispatchDragEventReturns;
}

pub fn build_mouse_move(point: Point, is_pressed: bool) -> DispatchMouseEventParams {
    let event = DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, point.x, point.y);
    DispatchMouseEventParams {
        button: is_pressed.then_some(MouseButton::Left),
        buttons: Some(is_pressed.into()),
        ..event
    }
}

pub fn build_mouse_button(point: Point, is_down: bool, click_count: u32) -> DispatchMouseEventParams {
    let kind = if is_down { DispatchMouseEventType::MousePressed } else { DispatchMouseEventType::MouseReleased };
    let event = DispatchMouseEventParams::new(kind, point.x, point.y);
    DispatchMouseEventParams {
        button: Some(MouseButton::Left),
        buttons: Some(is_down.into()),
        click_count: Some(click_count.into()),
        ..event
    }
}

/// Returns the press and the release of `button`. `click_count` is 2 for the second click of a double click.
pub fn build_click(point: Point, button: MouseButton, click_count: u32) -> [DispatchMouseEventParams; 2] {
    let button_mask = if button == MouseButton::Right { 2 } else { 1 };
    [true, false].map(|is_down| DispatchMouseEventParams {
        button: Some(button.clone()),
        buttons: Some(if is_down { button_mask } else { 0 }),
        ..build_mouse_button(point, is_down, click_count)
    })
}

pub fn build_wheel(point: Point, dx: i32, dy: i32) -> DispatchMouseEventParams {
    let event = DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, point.x, point.y);
    DispatchMouseEventParams { delta_x: Some(dx.into()), delta_y: Some(dy.into()), ..event }
}

/// Returns the key-down and key-up events.
pub fn build_keystroke(key: &Key) -> [DispatchKeyEventParams; 2] {
    let event = |kind, text: Option<char>| DispatchKeyEventParams {
        key: Some(key.key.clone()),
        code: Some(key.code.clone()),
        windows_virtual_key_code: Some(key.key_code.into()),
        modifiers: Some(key.modifiers.into()),
        text: text.map(String::from),
        ..DispatchKeyEventParams::new(kind)
    };
    let down = if key.text.is_some() { DispatchKeyEventType::KeyDown } else { DispatchKeyEventType::RawKeyDown };
    [event(down, key.text), event(DispatchKeyEventType::KeyUp, None)]
}

impl Page {
    /// Sends `events` together, and waits until the page has handled all of them.
    ///
    /// A handler that opens a dialog or closes its tab prevents the reply. That also counts as delivered.
    pub(super) async fn dispatch_input(&self, events: &[impl Command]) -> Result<()> {
        let session = self.get_active_session()?;
        let replies: Vec<_> = events.iter().map(|event| self.send::<_, IgnoredAny>(&session, event)).collect();
        let result = tokio::select! {
            biased;
            result = try_join_all(replies) => result.map(drop),
            error = self.wait_until(|state| state.get_blocking_error()) => Err(error),
            () = self.clock.sleep_until(self.get_deadline(COMMAND_TIMEOUT)) => Err(self.mark_unresponsive()),
        };
        match result {
            Err(BrowserError::DialogOpen | BrowserError::DocumentDetached) => Ok(()),
            result => result,
        }
    }
}
