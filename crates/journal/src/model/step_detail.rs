//! The large payloads of one step, which a [`RunModel`](super::RunModel) does not retain.

use pilothouse_core::{Decision, DecisionInput, Event, EventKind, ModelCall, Observation};
use serde::Serialize;
use specta::Type;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct StepDetail {
    pub step: u32,
    /// The step's latest observation.
    pub observation: Option<Box<Observation>>,
    /// Its `observation` is empty.
    pub input: Option<Box<DecisionInput>>,
    pub decision: Option<Box<Decision>>,
    /// Text sent to an MCP client is a call whose `model` is the recipient and whose `request` is the text.
    pub model_calls: Vec<ModelCall>,
}

impl StepDetail {
    pub fn new(step: u32) -> Self {
        Self { step, ..Self::default() }
    }

    /// Stores the payload of `event`, if it has one. `StepStarted` resets `self` to the new step.
    pub fn apply(&mut self, event: &Event) {
        if let EventKind::StepStarted { .. } = event.kind {
            *self = Self::new(event.step);
        } else if let EventKind::Observed { observation, .. } = &event.kind {
            self.observation = Some(observation.clone());
        } else if let EventKind::Decided { input, decision, .. } = &event.kind {
            self.input = Some(input.clone());
            self.model_calls.append(&mut self.decision.insert(decision.clone()).model_calls);
        } else if let EventKind::ModelCalled { model_calls, .. } = &event.kind {
            self.model_calls.extend_from_slice(model_calls);
        } else if let EventKind::Sent { recipient, text } = &event.kind {
            self.model_calls.push(ModelCall { model: recipient.clone(), request: text.clone(), ..Default::default() });
        }
    }
}
