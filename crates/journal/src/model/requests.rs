//! How a [`RunModel`] attributes requests and writes to steps and actions.

use pilothouse_core::{ApprovalRequest, NoteKind, RequestSummary, SentWrite};

use super::{ActionId, RequestId, RequestRecord, RequestVerdict, RunModel};
use crate::{format_authorization, format_write};

impl RequestRecord {
    /// One sentence that gives the request and its verdict.
    pub fn describe(&self) -> String {
        match &self.verdict {
            RequestVerdict::Authorized { by, .. } => {
                format!("{}{}", self.request, format_authorization(by).map_or_default(|text| format!(" ({text})")))
            }
            RequestVerdict::Blocked { cause } => format!("Never sent: {}. {cause}", self.request),
        }
    }
}

impl RunModel {
    pub(super) fn push_request(&mut self, step: u32, request: &RequestSummary, verdict: RequestVerdict) -> RequestId {
        let is_blocked = matches!(verdict, RequestVerdict::Blocked { .. });
        let record = RequestRecord { request: request.clone(), action_caption: None, verdict };
        self.push_note(step, if is_blocked { NoteKind::Rejection } else { NoteKind::Info }, record.describe());
        let step_index = self.steps.len() - 1;
        let requests = &mut self.get_step_mut(step_index).requests;
        requests.push(record);
        let id = RequestId { step_index, index: requests.len() - 1 };
        match (self.find_holding_prompt(request), self.last_action) {
            (Some(prompt), Some(action)) if prompt.caption == self.get_action(action).caption => {
                self.attribute_request(id, action);
            }
            (None, Some(_)) if is_blocked => self.pending_blocks.extend(self.pending_action.map(|_| id)),
            (None, Some(action)) if self.pending_action.is_some() => self.attribute_request(id, action),
            _ => {}
        }
        id
    }

    /// Attributes the requests that were blocked during `action` to it, if it failed. Otherwise the page sent them on
    /// its own, like analytics in a read-only run.
    pub(super) fn attribute_blocked_requests(&mut self, action: ActionId) {
        let has_failed = self.get_action(action).result().is_some_and(|result| result.error.is_some());
        for id in std::mem::take(&mut self.pending_blocks).into_iter().filter(|_| has_failed) {
            self.attribute_request(id, action);
        }
    }

    fn attribute_request(&mut self, id: RequestId, action: ActionId) {
        let is_blocked = matches!(self.get_request(id).verdict, RequestVerdict::Blocked { .. });
        let action = self.get_action_mut(action);
        action.has_blocked_request |= is_blocked;
        action.is_sensitive |= !is_blocked;
        let caption = action.caption.clone();
        self.get_step_mut(id.step_index).requests[id.index].action_caption = Some(caption);
    }

    /// Returns the latest approval prompt from the step of the last action on, if it held `request`.
    fn find_holding_prompt(&self, request: &RequestSummary) -> Option<&ApprovalRequest> {
        let prompts = self.steps[self.last_action?.step_index..].iter().flat_map(|step| &step.prompts);
        let prompt = prompts.rev().find_map(|prompt| prompt.approval_request())?;
        (prompt.held_request.as_ref() == Some(request)).then_some(prompt)
    }

    /// A write that no action caused belongs to no step.
    pub(super) fn push_write(&mut self, write: &SentWrite) {
        let Some(step) = write.step else { return };
        let Ok(index) = self.steps.binary_search_by_key(&step, |record| record.number) else { return };
        self.get_step_mut(index).writes.push(write.clone());
        let kind = if write.status.is_some_and(|status| status < 400) { NoteKind::Info } else { NoteKind::Warning };
        self.push_note(step, kind, format!("Sent {}", format_write(write)));
    }
}
