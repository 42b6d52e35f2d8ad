//! `ManualInput` forwards the user's input from the live view, and converts it to actions.

use std::sync::atomic::{AtomicBool, Ordering};

use chromiumoxide_cdp::cdp::browser_protocol::input::InsertTextParams;
use parking_lot::Mutex;
use pilothouse_core::{Action, Control, InputKind, InputValue, Key, Point, UserInputEvent};
use pilothouse_privacy::{ExposeSecret, SecretString};

use super::input::{build_keystroke, build_mouse_button, build_mouse_move, build_wheel};
use crate::{BrowserError, Result, page::Page, script::calls};

const BACKSPACE: &str = "\u{8}";

pub struct ManualInput {
    page: Page,
    is_pointer_down: AtomicBool,
    edited_field: Mutex<Option<EditedField>>,
}

struct EditedField {
    control: Control,
    /// The characters typed into a private field, whose value is never read from the page.
    private_text: SecretString,
}

impl ManualInput {
    pub fn new(page: Page) -> Self {
        Self { page, is_pointer_down: AtomicBool::new(false), edited_field: Mutex::new(None) }
    }

    pub async fn forward_event(&self, event: UserInputEvent) -> Result<Vec<Action<Control>>> {
        let (page, mut actions) = (&self.page, Vec::new());
        if page.get_dialog().is_some() {
            return Ok(actions);
        }
        match event {
            UserInputEvent::Move { at } => {
                let is_pressed = self.is_pointer_down.load(Ordering::Relaxed);
                page.post(&page.get_active_session()?, &build_mouse_move(at, is_pressed));
            }
            UserInputEvent::Wheel { at, dx, dy } => page.post(&page.get_active_session()?, &build_wheel(at, dx, dy)),
            UserInputEvent::Down { at, clicks } => {
                actions = self.flush_edit().await?;
                match self.read_target(Some(at)).await? {
                    Some(field) if field.kind == Some(InputKind::Select) => self.start_edit(field),
                    Some(target) if !target.editable => actions.push(Action::Click { target }),
                    _ => {}
                }
                self.is_pointer_down.store(true, Ordering::Relaxed);
                page.dispatch_input(&[build_mouse_move(at, false), build_mouse_button(at, true, clicks)]).await?;
            }
            UserInputEvent::Up { at, clicks } => {
                self.is_pointer_down.store(false, Ordering::Relaxed);
                page.dispatch_input(&[build_mouse_button(at, false, clicks)]).await?;
            }
            UserInputEvent::Paste { text } => {
                actions = self.record_typing(&text).await?;
                page.dispatch_input(&[InsertTextParams::new(text)]).await?;
            }
            UserInputEvent::Key { key: key_name } => {
                let Ok(key) = Key::parse(&key_name) else { return Ok(actions) };
                if matches!(key.key.as_str(), "Enter" | "Tab" | "Escape") {
                    actions = self.flush_edit().await?;
                    actions.push(Action::Press { key: key_name });
                } else {
                    let text = key.text.map(String::from).or((key.key == "Backspace").then(|| BACKSPACE.to_owned()));
                    actions = self.record_typing(&text.unwrap_or_default()).await?;
                }
                page.dispatch_input(&build_keystroke(&key)).await?;
            }
        }
        Ok(actions)
    }

    /// Returns the action for the edited field, if its value changed. Private text goes only to the redactor.
    pub async fn flush_edit(&self) -> Result<Vec<Action<Control>>> {
        let Some(EditedField { control: target, private_text }) = self.edited_field.lock().take() else {
            return Ok(Vec::new());
        };
        if target.private {
            if private_text.expose_secret().is_empty() {
                return Ok(Vec::new());
            }
            let name = self.page.options.redactor.add_literal(&target.name, private_text.expose_secret());
            return Ok(vec![Action::Type { target, value: InputValue::Secret { name } }]);
        }
        let current = self.page.read_control(&target).await?.filter(|current| current.value != target.value);
        Ok(Vec::from_iter(current.map(|current| match (current.value.unwrap_or_default(), current.editable) {
            (text, true) => Action::Type { target, value: InputValue::Text { text } },
            (option, false) => Action::Select { target, option },
        })))
    }

    fn start_edit(&self, control: Control) {
        *self.edited_field.lock() = Some(EditedField { control, private_text: SecretString::default() });
    }

    /// Records `text`, or `BACKSPACE`, as input to the focused control. Returns the actions that this completes.
    async fn record_typing(&self, text: &str) -> Result<Vec<Action<Control>>> {
        let Some(control) = self.read_target(None).await? else { return Ok(Vec::new()) };
        if !control.editable && control.options.is_empty() {
            return Ok(Vec::from_iter((text == " ").then(|| Action::Press { key: "Space".to_owned() })));
        }
        let mut actions = Vec::new();
        if self.edited_field.lock().as_ref().is_none_or(|field| field.control.id != control.id) {
            actions = self.flush_edit().await?;
            self.start_edit(control);
        }
        if let Some(field) = self.edited_field.lock().as_mut().filter(|field| field.control.private) {
            let mut private_text = field.private_text.expose_secret().to_owned();
            if text == BACKSPACE {
                private_text.pop();
            } else {
                private_text.push_str(text);
            }
            field.private_text = private_text.into();
        }
        Ok(actions)
    }

    /// Returns the control at `point`, or the focused one if `point` is `None`, without waiting for the page to load.
    async fn read_target(&self, point: Option<Point>) -> Result<Option<Control>> {
        let page = &self.page;
        let read = async {
            let frame = page.get_frame_at(page.get_top_world().ok_or(BrowserError::DocumentDetached)?, point).await?;
            let local_point = point.map(|point| frame.transform.to_local_point(point));
            Ok(page.convert_control(&frame, page.call(&frame.world, &calls::read_user_target(local_point)).await?))
        };
        match read.await {
            Err(BrowserError::DocumentDetached | BrowserError::DialogOpen) => Ok(None),
            result => result,
        }
    }
}
