//! Types into fields and presses keys.

use pilothouse_core::{Control, DeliveryStatus, InputKind, InputValue, Reason, Role};
use pilothouse_privacy::{ExposeSecret, SecretError, SecretString};
use pilothouse_text::date::{DateOrder, convert_to_iso};

use super::{ActionExecution, input::build_keystroke, keyboard::TextEntry};
use crate::{
    Result,
    error::{ActionFailure, reject},
    page::World,
    read::parse_key,
    script::{Call, FieldError, FieldKind, GuardResult, calls},
};

/// Inputs whose picker is browser UI, which input events cannot reach.
const PICKER_INPUT_KINDS: [InputKind; 7] = [
    InputKind::Date,
    InputKind::Time,
    InputKind::DateTimeLocal,
    InputKind::Month,
    InputKind::Week,
    InputKind::Range,
    InputKind::Color,
];

pub(super) fn build_field_error(control: &Control, error: FieldError) -> ActionFailure {
    reject(error.reason, format!("{} {}.", control.label(), error.detail))
}

impl From<SecretError> for ActionFailure {
    fn from(error: SecretError) -> Self {
        let reason =
            if matches!(error, SecretError::WrongOrigin { .. }) { Reason::SecretOrigin } else { Reason::TextRequired };
        reject(reason, format!("Nothing was typed: {error}."))
    }
}

impl ActionExecution<'_> {
    pub(super) async fn type_into(&mut self, control: &Control, value: &InputValue) -> Result<(), ActionFailure> {
        // Typing begins with a click that the gate has not classified, so the target must be a field.
        let is_field = control.editable
            || matches!(
                control.role,
                Role::Combobox | Role::Textbox | Role::Searchbox | Role::Slider | Role::SpinButton
            );
        if !is_field || control.submits {
            return Err(reject(Reason::ValueRejected, format!("{} does not take text.", control.label())));
        }
        let world = self.resolve_worlds(control).await?;
        let redactor = &self.page.options.redactor;
        let (text, is_secret): (SecretString, _) = match value {
            InputValue::Secret { name } => (redactor.get_secret(name, &world.origin)?, true),
            InputValue::Text { text } => {
                let restored = redactor.restore(text, &world.origin)?;
                let is_secret = text.contains("‹secret:");
                (restored, is_secret)
            }
        };
        let iso_date = self.convert_date(&world, control, text.expose_secret()).await?;
        let text = iso_date.as_deref().unwrap_or(text.expose_secret());
        if control.kind == Some(InputKind::Select) {
            self.select(control, text).await
        } else if matches!(control.role, Role::Slider | Role::SpinButton)
            && (!control.editable || control.readonly && control.kind == Some(InputKind::Text))
        {
            self.step_to_value(control, text).await
        } else if control.kind.as_ref().is_some_and(|kind| PICKER_INPUT_KINDS.contains(kind)) {
            self.set_value_by_script(&world, control, &calls::set_value(control.into(), text)).await?;
            self.settle().await?;
            self.verify_value(&world, control, &calls::has_picked_value(control.into(), text)).await
        } else {
            self.fill_field(TextEntry { world: &world, control, text, is_secret }).await
        }
    }

    /// The ISO value for a date input, if `text` is a numeric date. An ambiguous one follows the locale.
    async fn convert_date(&self, world: &World, control: &Control, text: &str) -> Result<Option<String>> {
        if control.kind != Some(InputKind::Date) {
            return Ok(None);
        }
        let locale = match &self.page.options.emulation.locale {
            Some(locale) => locale.clone(),
            None => self.page.call(world, &calls::get_locale()).await?,
        };
        Ok(convert_to_iso(text, DateOrder::from_locale(&locale)))
    }

    /// Clicks the field, replaces its text, and verifies it.
    pub(super) async fn fill_field(&mut self, entry: TextEntry<'_>) -> Result<(), ActionFailure> {
        let TextEntry { world, control, text, .. } = entry;
        self.click_without_settling(control).await?;
        let kind = self.replace_text(entry).await?;
        self.settle().await?;
        // A terminal's echo was verified line by line, and its output may have replaced that since.
        if kind == FieldKind::Terminal {
            return Ok(());
        }
        self.verify_value(world, control, &calls::has_typed_value(control.into(), text)).await
    }

    /// Sets a value that input events cannot set, after the actionability checks.
    pub(super) async fn set_value_by_script(
        &mut self,
        world: &World,
        control: &Control,
        call: &Call<Option<FieldError>>,
    ) -> Result<(), ActionFailure> {
        self.find_click_point(control, true).await?;
        self.page.call(world, &calls::disarm_guard()).await?;
        self.mark_sending();

        let timeout = self.page.options.step_timeout;
        if let Some(error) = self.call_unless_navigating(world, call, timeout).await?.flatten() {
            self.delivery = DeliveryStatus::NotSent;
            return Err(build_field_error(control, error));
        }
        self.mark_delivered(false);
        Ok(())
    }

    /// Makes `call`, which verifies the value of `control`. A page that has navigated counts as having accepted it.
    pub(super) async fn verify_value(
        &self,
        world: &World,
        control: &Control,
        call: &Call<bool>,
    ) -> Result<(), ActionFailure> {
        match self.call_unless_navigating(world, call, self.page.options.step_timeout).await? {
            Some(false) => Err(self.build_value_error(control).await),
            Some(true) | None => Ok(()),
        }
    }

    pub(super) async fn build_value_error(&self, control: &Control) -> ActionFailure {
        let current = self.page.read_control(control).await.ok().flatten();
        let detail = match current {
            Some(Control { value: Some(value), .. }) => format!(": it holds \"{value}\""),
            Some(Control { filled: false, checked: None, role, .. }) if role != Role::Button => {
                ": it is empty".to_owned()
            }
            _ => String::new(),
        };
        reject(Reason::ValueRejected, format!("{} did not keep the value{detail}.", control.label()))
    }

    pub(super) async fn press_key(&mut self, key: &str) -> Result<(), ActionFailure> {
        let key = parse_key(key)?;
        let frame = self.page.get_frame_at(self.page.wait_until_ready().await?, None).await?;
        self.worlds = self.page.lock_state().get_ancestor_worlds(&frame.world.frame)?;
        let build_focus_error =
            || reject(Reason::TargetChanged, "The focus, or what is around it, changed before the key was pressed.");
        if !self.page.call(&frame.world, &calls::prepare_key_press(&key.key, self.approved_digest)).await? {
            return Err(build_focus_error());
        }
        self.mark_sending();
        self.page.dispatch_input(&build_keystroke(&key)).await?;
        if self.settle_if_delivered().await? > GuardResult::Passed {
            self.delivery = DeliveryStatus::StoppedByGuard;
            return Err(build_focus_error());
        }
        Ok(())
    }
}
