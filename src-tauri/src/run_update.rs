//! The changes to a `RunModel` that the interface receives, and the stream of them for a live run.

use std::{pin::pin, time::Duration};

use pilothouse_core::{Event, EventKind, PromptKind};
use pilothouse_journal::{
    Note, RequestVerdict, RunModel, RunStart, RunState, StepDetail, StepRecord, format_authorization, format_cost,
    format_denials, format_prompt_title, format_write,
};
use serde::Serialize;
use specta::Type;
use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, timeout_at},
};

/// The minimum interval between updates that hold only routine events, so that rendering them never delays a command.
const BATCH_INTERVAL: Duration = Duration::from_millis(100);

/// What changed in a run since the previous update. Its size does not depend on the run's length.
#[derive(Clone, Serialize, Type)]
pub struct RunUpdate {
    /// `None` if an earlier update held it.
    start: Option<RunStart>,
    pub state: RunState,
    /// The title of `state.prompt`.
    prompt_title: Option<String>,
    /// The text of the rule that `state.prompt` offers to save.
    prompt_rule: Option<String>,
    /// Whether `state.prompt` differs from that of the previous update.
    pub is_new_prompt: bool,
    /// The formatted cost in `state.result`.
    cost_label: Option<String>,
    /// The denials in `state.result` that its answer, or else its message, does not mention.
    denial_labels: Vec<String>,
    /// `steps` replaces the run's steps from this index.
    first_step_index: u32,
    steps: Vec<LabeledStep>,
    /// To append to the run's notes.
    notes: Vec<Note>,
    /// The details that changed, in step order. An `observation` that an earlier update held is `None`.
    details: Vec<StepDetail>,
}

#[derive(Clone, Serialize, Type)]
pub struct LabeledStep {
    record: StepRecord,
    /// The formatted `record.cost`.
    cost_label: Option<String>,
    /// What authorized the step's last sensitive action, or else its last authorized request.
    authorization_label: Option<String>,
    /// The formatted `record.writes`.
    write_labels: Vec<String>,
}

impl LabeledStep {
    fn new(record: &StepRecord) -> Self {
        let sensitive_actions = record.actions.iter().filter(|action| action.is_sensitive);
        let request_sources = record.requests.iter().filter_map(|request| match &request.verdict {
            RequestVerdict::Authorized { by, .. } => Some(by),
            RequestVerdict::Blocked { .. } => None,
        });
        let sources = request_sources.chain(sensitive_actions.filter_map(|action| action.authorized_by.as_ref()));
        Self {
            record: record.clone(),
            cost_label: record.cost.map(|cost| format_cost_label(cost.dollars)),
            authorization_label: sources.rev().find_map(format_authorization),
            write_labels: record.writes.iter().map(format_write).collect(),
        }
    }
}

/// The part of a model that the interface already has, and that the next update leaves out.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub has_start: bool,
    pub step_count: usize,
    pub note_count: usize,
}

impl Cursor {
    /// Excludes the last step, which later events can change.
    pub fn after(model: &RunModel) -> Self {
        Self {
            has_start: model.start().is_some(),
            step_count: model.steps().len().saturating_sub(1),
            note_count: model.notes().len(),
        }
    }
}

impl RunUpdate {
    pub fn new(model: &RunModel, cursor: Cursor) -> Self {
        let prompt_kind = model.state().prompt.as_ref().map(|prompt| &prompt.kind);
        let rule = if let Some(PromptKind::Approval { request }) = prompt_kind { request.rule.as_ref() } else { None };
        Self {
            start: model.start().filter(|_| !cursor.has_start).cloned(),
            state: model.state().clone(),
            prompt_title: prompt_kind.map(format_prompt_title),
            prompt_rule: rule.map(ToString::to_string),
            is_new_prompt: false,
            cost_label: model.result().map(|result| format_cost_label(result.metrics.dollars)),
            denial_labels: model
                .result()
                .map_or_default(|result| format_denials(result, result.answer.as_ref().unwrap_or(&result.message))),
            first_step_index: cursor.step_count as u32,
            steps: model.steps()[cursor.step_count..].iter().map(LabeledStep::new).collect(),
            notes: model.notes()[cursor.note_count..].to_vec(),
            details: Vec::new(),
        }
    }
}

/// The label has no heading beside it, so an unknown cost needs the noun.
fn format_cost_label(dollars: Option<f64>) -> String {
    if dollars.is_some() { format_cost(dollars) } else { "cost unknown".to_owned() }
}

/// Applies `events` to a new model, calls `publish` with an update after each batch, and returns the model.
///
/// It ends when `events` closes or `run_task` completes, with or without a `Finished` event.
pub async fn stream_updates(
    mut events: UnboundedReceiver<Event>,
    run_task: impl Future,
    mut publish: impl FnMut(RunUpdate),
) -> RunModel {
    let mut run_task = pin!(run_task);
    let mut live_model = LiveModel::default();
    let mut batch = Vec::new();
    let mut deadline = Instant::now();
    loop {
        tokio::select! {
            count = events.recv_many(&mut batch, usize::MAX) => if count == 0 {
                return live_model.model;
            },
            // A controller can keep the sender alive after the task ends. Queued events are still received.
            _ = &mut run_task, if !events.is_closed() => {
                events.close();
                continue;
            }
        }
        while batch.iter().all(is_routine)
            && timeout_at(deadline, events.recv_many(&mut batch, usize::MAX)).await.is_ok_and(|count| count > 0)
        {
        }
        publish(live_model.apply_batch(&batch));
        batch.clear();
        deadline = Instant::now() + BATCH_INTERVAL;
    }
}

fn is_routine(event: &Event) -> bool {
    use EventKind::*;
    matches!(
        event.kind,
        StepStarted { .. }
            | Observed { .. }
            | Decided { .. }
            | ActionStarted { .. }
            | ActionFinished { .. }
            | WriteFinished { .. }
            | Browser { .. }
    )
}

#[derive(Default)]
struct LiveModel {
    model: RunModel,
    /// The last step's detail, as of the previous update but without its observation.
    detail: StepDetail,
}

impl LiveModel {
    fn apply_batch(&mut self, batch: &[Event]) -> RunUpdate {
        let get_prompt_id = |model: &RunModel| model.state().prompt.as_ref().map(|prompt| prompt.id);
        let (mut cursor, previous_prompt_id) = (Cursor::after(&self.model), get_prompt_id(&self.model));
        for event in batch {
            self.model.apply(event);
            cursor.step_count = cursor.step_count.min(self.model.get_changed_step_index());
        }
        let is_new_prompt = get_prompt_id(&self.model).is_some_and(|id| Some(id) != previous_prompt_id);
        let steps = batch.chunk_by(|_, next| !matches!(next.kind, EventKind::StepStarted { .. }));
        let details = steps.filter_map(|events| self.update_detail(events)).collect();
        RunUpdate { is_new_prompt, details, ..RunUpdate::new(&self.model, cursor) }
    }

    /// Applies the `events` of one step. Returns the detail if they added to it.
    fn update_detail(&mut self, events: &[Event]) -> Option<StepDetail> {
        let previous = self.detail.clone();
        events.iter().for_each(|event| self.detail.apply(event));
        let is_changed = self.detail != previous && self.detail != StepDetail::new(self.detail.step);
        let observation = self.detail.observation.take();
        is_changed.then(|| StepDetail { observation, ..self.detail.clone() })
    }
}

#[cfg(test)]
mod tests;
