//! Reads the `ActionContext` of an action, for the gate and the approval prompt.

use pilothouse_core::{Action, ActionContext, ActionError, Control, Digest, Key, Reason};

use super::frames::PositionedFrame;
use crate::{
    BrowserError, Result,
    error::{ActionFailure, reject},
    page::Page,
    script::calls,
};

impl Page {
    pub async fn read_action_context(&self, action: &Action<Control>) -> Result<Result<ActionContext, ActionError>> {
        match self.read_context(action).await {
            Ok(context) => Ok(Ok(ActionContext { url: self.url(), ..context })),
            Err(ActionFailure::Rejected(error)) => Ok(Err(error)),
            Err(ActionFailure::Failed(BrowserError::DialogOpen)) => Ok(Err(self.build_dialog_error())),
            Err(ActionFailure::Failed(error)) => Err(error),
        }
    }

    pub fn accept_field_changes(&self) {
        let worlds: Vec<_> = {
            let state = self.lock_state();
            let frames = state.frames.iter().filter(|(_, frame)| frame.tab == state.active_tab_id);
            frames.filter_map(|(id, _)| state.get_world(id)).collect()
        };
        worlds.iter().for_each(|world| self.post_call(world, &calls::accept_field_changes()));
    }

    async fn read_context(&self, action: &Action<Control>) -> Result<ActionContext, ActionFailure> {
        match action {
            Action::AcceptDialog { .. } | Action::DismissDialog => {
                let message = self.wait_for_dialog().await?.message;
                Ok(ActionContext { digest: Digest::hash(&message), dialog: Some(message), ..ActionContext::default() })
            }
            Action::Navigate { url } => {
                let url = self.options.redactor.redact_text(url, url);
                Ok(ActionContext { digest: Digest::hash(&url), destination: Some(url), ..ActionContext::default() })
            }
            Action::Press { key } => {
                let frame = self.get_frame_at(self.wait_until_ready().await?, None).await?;
                let context = self.call(&frame.world, &calls::get_key_press_context(&parse_key(key)?.key)).await?;
                Ok(self.convert_action_context(&frame, context))
            }
            Action::Drag { to, .. } => self.read_control_context(to).await,
            Action::Select { target, option } => {
                let mut context = self.read_control_context(target).await?;
                // The page lists the select's own change last, without its new value.
                if let Some(change) = context.changed_fields.last_mut().filter(|change| change.new_value.is_empty()) {
                    change.new_value = self.options.redactor.redact_text(option, "");
                }
                Ok(context)
            }
            _ => match action.target() {
                Some(target) => self.read_control_context(target).await,
                None => Ok(ActionContext::default()),
            },
        }
    }

    async fn read_control_context(&self, control: &Control) -> Result<ActionContext, ActionFailure> {
        let frame = self.get_control_frame(control).await?;
        let context = self.call(&frame.world, &calls::get_control_context(control.into())).await?;
        Ok(self.convert_action_context(&frame, context.ok_or_else(|| build_target_changed_error(control))?))
    }

    fn convert_action_context(&self, frame: &PositionedFrame, mut context: ActionContext) -> ActionContext {
        let target = self.convert_control(frame, context.target.take());
        ActionContext { target, ..self.redact_value(context, &frame.world.origin) }
    }
}

pub fn build_target_changed_error(control: &Control) -> ActionFailure {
    reject(Reason::TargetChanged, format!("{} changed, or what is around it did, after it was read.", control.label()))
}

pub fn parse_key(key: &str) -> Result<Key, ActionFailure> {
    Key::parse(key).map_err(|error| reject(Reason::ValueRejected, error.to_string()))
}
