//! Enters text into the focused field, by the fastest method that the field takes.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::input::InsertTextParams;
use pilothouse_core::{Control, Key, Reason};

use super::{ActionExecution, input::build_keystroke, typing::build_field_error};
use crate::{
    Result,
    error::{ActionFailure, reject},
    page::World,
    read::parse_key,
    script::{FieldKind, GuardResult, TypingState, calls},
};

/// Longer text is never sent with one keystroke per character.
const MAX_KEYSTROKE_COUNT: usize = 2000;
/// Longer text is inserted even if the field listens to keys, and its keystrokes are not paced.
const MAX_SHORT_TEXT_LENGTH: usize = 120;
const SELECT_ALL: &str = if cfg!(target_os = "macos") { "Meta+A" } else { "Control+A" };
const SHIFT_MODIFIER: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum EntryMethod {
    /// All of the text at once, as from an IME.
    Insert,
    Paste,
    Keys,
    /// Keys, with a wait after each for the tasks that it started.
    PacedKeys,
}

/// Returns the methods to try in turn, until the field holds `text`.
fn list_entry_methods(kind: FieldKind, text: &str) -> &'static [EntryMethod] {
    use EntryMethod::*;
    let length = text.chars().count();
    match kind {
        FieldKind::CodeEditor => &[Paste, Insert],
        _ if length > MAX_KEYSTROKE_COUNT => &[Insert],
        _ if length > MAX_SHORT_TEXT_LENGTH => &[Insert, Keys],
        FieldKind::Split => &[PacedKeys],
        FieldKind::KeyListener => &[Keys, PacedKeys, Insert],
        FieldKind::Plain | FieldKind::Terminal => &[Insert, PacedKeys],
    }
}

fn build_focus_error(control: &Control) -> ActionFailure {
    reject(Reason::FocusLost, format!("The focus left {} while typing, so the keys were stopped.", control.label()))
}

/// The text to enter, and the field to enter it into.
#[derive(Clone, Copy)]
pub(super) struct TextEntry<'a> {
    pub world: &'a World,
    pub control: &'a Control,
    pub text: &'a str,
    pub is_secret: bool,
}

impl ActionExecution<'_> {
    /// Replaces the text of the focused field, and returns its kind. The caller verifies the value after settling.
    pub(super) async fn replace_text(&mut self, entry: TextEntry<'_>) -> Result<FieldKind, ActionFailure> {
        let mut state = self.prepare_typing(entry).await?;
        if state.error.is_some() {
            // The editor that a click opens may not have the focus yet.
            self.settle().await?;
            state = self.prepare_typing(entry).await?;
        }
        let kind = state.kind;
        if kind == FieldKind::Terminal {
            return self.type_lines(entry).await.map(|()| kind);
        }
        let methods = list_entry_methods(kind, entry.text);
        for (index, &method) in methods.iter().enumerate() {
            if index > 0 {
                state = self.prepare_typing(entry).await?;
            }
            if let Some(error) = state.error.take() {
                return Err(build_field_error(entry.control, error));
            }
            self.delete_text(entry, &state, method).await?;
            if !self.send_text(entry, kind, method).await? {
                continue;
            }
            match self.finish_typing(entry).await {
                Ok(true) => break,
                Ok(false) => {}
                Err(ActionFailure::Rejected(_)) if method == EntryMethod::Keys && kind == FieldKind::KeyListener => {
                    return self.insert_after_focus_loss(entry).await.map(|()| kind);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(kind)
    }

    /// A field that is replaced, or that opens an editor, on each key still takes the whole text in one event.
    async fn insert_after_focus_loss(&mut self, entry: TextEntry<'_>) -> Result<(), ActionFailure> {
        self.settle().await?;
        if self.prepare_typing(entry).await?.error.is_some() {
            self.click_without_settling(entry.control).await?;
            if self.prepare_typing(entry).await?.error.is_some() {
                return Err(build_focus_error(entry.control));
            }
        }
        self.insert_text(entry.text).await?;
        self.finish_typing(entry).await.map(drop)
    }

    /// Types into a terminal, and presses Enter after a line only once the terminal has echoed it.
    async fn type_lines(&mut self, entry: TextEntry<'_>) -> Result<(), ActionFailure> {
        for line in entry.text.split_inclusive('\n') {
            let line_entry = TextEntry { text: line.trim_end_matches(['\r', '\n']), ..entry };
            if let Some(error) = self.prepare_typing(line_entry).await?.error {
                return Err(build_field_error(entry.control, error));
            }
            self.type_keys(line_entry, line_entry.text, false).await?;
            if !self.finish_typing(line_entry).await? {
                return Err(reject(Reason::ValueRejected, format!("{} did not echo the text.", entry.control.label())));
            }
            if line.ends_with('\n') {
                if self.prepare_typing(line_entry).await?.error.is_some() {
                    return Err(build_focus_error(entry.control));
                }
                self.send_key("Enter").await?;
                self.settle().await?;
            }
        }
        Ok(())
    }

    async fn prepare_typing(&self, entry: TextEntry<'_>) -> Result<TypingState> {
        let length = entry.text.chars().count() as u32;
        self.page.call(entry.world, &calls::prepare_typing(entry.control.into(), entry.is_secret, length)).await
    }

    /// Returns whether the field holds the text. A page that navigates or opens a dialog has received it.
    async fn finish_typing(&self, entry: TextEntry<'_>) -> Result<bool, ActionFailure> {
        let call = calls::finish_typing(entry.control.into(), entry.text);
        match self.call_unless_navigating(entry.world, &call, self.page.options.step_timeout).await? {
            Some((guard_result, _)) if guard_result > GuardResult::Passed => Err(build_focus_error(entry.control)),
            result => Ok(result.is_none_or(|(_, has_value)| has_value)),
        }
    }

    /// Inserted text replaces the selection, but a field that tracks keys must see its old text deleted.
    async fn delete_text(
        &self,
        entry: TextEntry<'_>,
        state: &TypingState,
        method: EntryMethod,
    ) -> Result<(), ActionFailure> {
        if state.kind == FieldKind::CodeEditor {
            self.send_key(SELECT_ALL).await?;
        }
        let uses_keys = matches!(method, EntryMethod::Keys | EntryMethod::PacedKeys) && state.kind != FieldKind::Split;
        if state.backspace_count == 0 || !(uses_keys || entry.text.is_empty()) {
            return Ok(());
        }
        for _ in 0..state.backspace_count {
            self.send_key("Backspace").await?;
        }
        if !entry.text.is_empty() {
            self.call_unless_navigating(entry.world, &calls::wait_for_field(true), Duration::ZERO).await?;
        }
        Ok(())
    }

    /// Returns false if the field does not take `method`.
    async fn send_text(
        &self,
        entry: TextEntry<'_>,
        kind: FieldKind,
        method: EntryMethod,
    ) -> Result<bool, ActionFailure> {
        match method {
            _ if entry.text.is_empty() => {}
            EntryMethod::Insert => self.insert_text(entry.text).await?,
            EntryMethod::Paste => return Ok(self.page.call(entry.world, &calls::paste_text(entry.text)).await?),
            // The gaps between the parts stand for the spaces and hyphens of a code.
            _ if kind == FieldKind::Split => {
                let (first, rest) = entry.text.split_at(entry.text.ceil_char_boundary(1));
                self.type_keys(entry, &(first.to_owned() + &rest.replace([' ', '-'], "")), true).await?
            }
            _ => self.type_keys(entry, entry.text, method == EntryMethod::PacedKeys).await?,
        }
        Ok(true)
    }

    pub(super) async fn send_key(&self, name: &str) -> Result<(), ActionFailure> {
        Ok(self.page.dispatch_input(&build_keystroke(&parse_key(name)?)).await?)
    }

    /// Inserts `text` as an IME does: at once, between `Unidentified` key events for pages that listen to keys.
    async fn insert_text(&self, text: &str) -> Result<()> {
        let unidentified =
            Key { key: "Unidentified".to_owned(), code: String::new(), key_code: 0, text: None, modifiers: 0 };
        let [down, up] = build_keystroke(&unidentified);
        let session = self.page.get_active_session()?;
        self.page.post(&session, &down);
        self.page.post(&session, &InsertTextParams::new(text));
        self.page.dispatch_input(&[up]).await
    }

    async fn type_keys(&self, entry: TextEntry<'_>, keys: &str, is_paced: bool) -> Result<(), ActionFailure> {
        for (index, character) in keys.chars().enumerate() {
            if is_paced && index > 0 {
                self.call_unless_navigating(entry.world, &calls::wait_for_field(false), Duration::ZERO).await?;
            }
            // The guard exists only in the field's document.
            if !self.is_document_active(entry.world) {
                return Err(build_focus_error(entry.control));
            }
            // Enter would submit, and Tab would leave the field.
            if character.is_control() || character.len_utf16() > 1 {
                self.page.dispatch_input(&[InsertTextParams::new(character)]).await?;
            } else {
                let modifiers = if character.is_ascii_uppercase() { SHIFT_MODIFIER } else { 0 };
                self.page
                    .dispatch_input(&build_keystroke(&Key { modifiers, ..Key::from_character(character) }))
                    .await?;
            }
        }
        Ok(())
    }

    fn is_document_active(&self, world: &World) -> bool {
        let mut state = self.page.lock_state();
        state.active_tab_id == world.tab && state.get_blocking_error().is_none() && state.context_mut(world).is_some()
    }
}
