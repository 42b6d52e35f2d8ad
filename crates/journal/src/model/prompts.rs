//! How a prompt opens and closes in a [`RunModel`].

use pilothouse_core::{Prompt, PromptKind, PromptOutcome};

use super::{
    OpenPrompt, PromptId, PromptRecord, PromptResponse, RunModel, format_prompt_title, notes::describe_response,
};

impl RunModel {
    pub(super) fn open_prompt(&mut self, prompt: &Prompt, at_ms: u32) -> PromptId {
        let step_index = self.steps.len() - 1;
        let record = self.get_step_mut(step_index);
        let mut kind = prompt.kind.clone();
        if let PromptKind::Approval { request } = &mut kind {
            request.screenshot = None;
            // A held request can belong to an earlier step's action, or to none.
            if request.held_request.is_none() {
                (record.title, record.held) = (request.caption.clone(), None);
            }
        } else {
            record.held = None;
        }
        let id = PromptId { step_index, index: record.prompts.len() };
        record.prompts.push(PromptRecord { id: prompt.id, kind, response: None });
        self.open_prompts.push(OpenPrompt { id, prompt: prompt.clone(), opened_ms: at_ms });
        self.show_oldest_prompt(at_ms);
        id
    }

    /// Returns `None` if no open prompt has `prompt_id`.
    pub(super) fn close_prompt(&mut self, step: u32, prompt_id: u32, response: PromptResponse) -> Option<PromptId> {
        let index = self.open_prompts.iter().position(|open| open.prompt.id == prompt_id)?;
        let OpenPrompt { id, prompt, .. } = self.open_prompts.remove(index);
        self.state.prompt.take_if(|prompt| prompt.id == prompt_id);
        self.show_oldest_prompt(response.at_ms);
        if let PromptKind::Approval { .. } = prompt.kind {
            let subject = (self.steps[id.step_index].task_step, format_prompt_title(&prompt.kind));
            match response.outcome {
                PromptOutcome::No | PromptOutcome::Expired => self.denied_prompt = Some(subject),
                PromptOutcome::Yes => _ = self.denied_prompt.take_if(|denied| *denied == subject),
                PromptOutcome::Invalidated => {}
            }
        }
        let (kind, text) = describe_response(&prompt.kind, response.outcome, response.by.as_deref());
        self.push_note(step, kind, text);
        self.get_step_mut(id.step_index).prompts[id.index].response = Some(response);
        Some(id)
    }

    /// Fills `state.prompt` if it is empty, so that a newer prompt never replaces one that a user is reading.
    fn show_oldest_prompt(&mut self, at_ms: u32) {
        if let (None, Some(OpenPrompt { prompt, opened_ms, .. })) = (&self.state.prompt, self.open_prompts.first()) {
            let expires_in_ms = prompt.expires_in_ms.saturating_sub(at_ms.saturating_sub(*opened_ms));
            self.state.prompt = Some(Box::new(Prompt { expires_in_ms, ..prompt.clone() }));
        }
    }
}
