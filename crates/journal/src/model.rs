//! [`RunModel`], the only fold of a run's events. The window, the terminal, the exports and the video query it.

#![deny(clippy::wildcard_enum_match_arm)]

mod apply;
mod notes;
mod prompts;
mod records;
mod requests;
mod step_detail;
#[cfg(test)]
pub(crate) mod tests;

use pilothouse_core::{BrowserEvent, DeliveryStatus, NoteKind, Prompt, RunResult, SentWrite, Target, Task};

pub use self::{
    notes::{Note, format_prompt_title},
    records::{
        ActionCompletion, ActionRecord, Cost, HeldAction, PromptRecord, PromptResponse, QuestionScore, RequestRecord,
        RequestVerdict, RunStart, RunState, StepRecord, Viewport, score_question,
    },
    step_detail::StepDetail,
};

/// The state of a run after the events that were applied. It retains no observation, decision or model request, and
/// no screenshot other than those of the open prompts.
#[derive(Clone, Debug, PartialEq)]
pub struct RunModel {
    start: Option<RunStart>,
    state: RunState,
    /// Never empty: index 0 is the record of the events before the first step.
    steps: Vec<StepRecord>,
    notes: Vec<Note>,
    timeline: Vec<TimelineEntry>,
    /// The action that awaits its result.
    pending_action: Option<ActionId>,
    /// The requests that were blocked without a prompt while `pending_action` runs.
    pending_blocks: Vec<RequestId>,
    /// The agent's latest action.
    last_action: Option<ActionId>,
    /// The prompts that await their outcomes, oldest first.
    open_prompts: Vec<OpenPrompt>,
    /// The task step and the title of the last approval prompt that was denied, unless a later prompt approved it.
    denied_prompt: Option<(u32, String)>,
    /// The lowest index in `steps` that the last event changed.
    changed_step_index: usize,
    last_event_ms: u32,
    finished_ms: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
struct OpenPrompt {
    id: PromptId,
    prompt: Prompt,
    opened_ms: u32,
}

/// What one event changed. [`RunModel::apply`] returns it, and [`RunModel::timeline`] keeps it.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Nothing to report beyond the new values in [`RunModel::state`], the last step and [`RunModel::notes`].
    State,
    StepStarted {
        task_step: u32,
        title: String,
    },
    StepRepaired {
        original: Box<Target>,
        replacement: Box<Target>,
    },
    Paused {
        cause: String,
    },
    ActionHeld {
        caption: String,
    },
    PromptOpened(PromptId),
    PromptClosed(PromptId),
    /// The agent is about to send input, or a user has acted during manual control.
    ActionStarted(ActionId),
    ActionFinished(ActionId),
    /// The gate authorized or blocked a request.
    RequestJudged(RequestId),
    WriteFinished(SentWrite),
    ManualControlStarted,
    Browser(BrowserEvent),
    Note {
        kind: NoteKind,
        text: String,
    },
    Recording {
        is_on: bool,
    },
    Finished,
    Redacted {
        summary: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEntry {
    pub at_ms: u32,
    pub step: u32,
    pub change: Change,
}

/// The key for [`RunModel::get_action`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ActionId {
    step_index: usize,
    index: usize,
}

/// The key for [`RunModel::get_prompt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PromptId {
    step_index: usize,
    index: usize,
}

/// The key for [`RunModel::get_request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequestId {
    step_index: usize,
    index: usize,
}

impl Default for RunModel {
    fn default() -> Self {
        Self {
            start: None,
            state: RunState::default(),
            steps: vec![StepRecord::default()],
            notes: Vec::new(),
            timeline: Vec::new(),
            pending_action: None,
            pending_blocks: Vec::new(),
            last_action: None,
            open_prompts: Vec::new(),
            denied_prompt: None,
            changed_step_index: 0,
            last_event_ms: 0,
            finished_ms: None,
        }
    }
}

impl RunModel {
    pub fn start(&self) -> Option<&RunStart> {
        self.start.as_ref()
    }

    pub fn task(&self) -> Option<&Task> {
        self.start.as_ref().map(|start| &*start.task)
    }

    pub fn state(&self) -> &RunState {
        &self.state
    }

    /// `None` while the run is live, and if it was killed.
    pub fn result(&self) -> Option<&RunResult> {
        self.state.result.as_deref()
    }

    /// The steps from number 1.
    pub fn steps(&self) -> &[StepRecord] {
        &self.steps[1..]
    }

    /// The lowest index in [`Self::steps`] that the last event can have changed. A late response or answer changes
    /// an earlier step than the last.
    pub fn get_changed_step_index(&self) -> usize {
        self.changed_step_index.saturating_sub(1)
    }

    pub fn find_step(&self, number: u32) -> Option<&StepRecord> {
        self.steps().binary_search_by_key(&number, |step| step.number).ok().map(|index| &self.steps()[index])
    }

    /// Events only append to the notes.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Every change other than [`Change::State`], in event order.
    pub fn timeline(&self) -> &[TimelineEntry] {
        &self.timeline
    }

    /// Every action in event order, including the navigation to the start URL in step 0.
    pub fn actions(&self) -> impl Iterator<Item = &ActionRecord> {
        self.steps.iter().flat_map(|step| &step.actions)
    }

    /// Panics if `id` is from another model.
    pub fn get_action(&self, id: ActionId) -> &ActionRecord {
        &self.steps[id.step_index].actions[id.index]
    }

    /// Panics if `id` is from another model.
    pub fn get_prompt(&self, id: PromptId) -> &PromptRecord {
        &self.steps[id.step_index].prompts[id.index]
    }

    /// Panics if `id` is from another model.
    pub fn get_request(&self, id: RequestId) -> &RequestRecord {
        &self.steps[id.step_index].requests[id.index]
    }

    pub fn last_event_ms(&self) -> u32 {
        self.last_event_ms
    }

    /// The time of the `Finished` event, which notes and redactions can follow.
    pub fn finished_ms(&self) -> Option<u32> {
        self.finished_ms
    }

    /// The name of the MCP client that drives the run.
    pub fn get_client(&self) -> Option<&String> {
        self.start.as_ref()?.client.as_ref()
    }

    /// Returns the first that exists of the task's name, its first goal, its URL and the client's name.
    pub fn get_title(&self) -> &str {
        let title = self.task().and_then(|task| {
            let step_goal = task.steps.iter().find_map(|step| step.goal.as_ref());
            task.name.as_ref().or(task.goal.as_ref()).or(step_goal).or(task.url.as_ref())
        });
        title.or(self.get_client()).map_or("Untitled run", String::as_str)
    }

    /// Returns the first sensitive action that has no result, or whose delivery is `Unknown`.
    pub fn find_unconfirmed_action(&self) -> Option<&ActionRecord> {
        self.actions().find(|action| {
            action.is_sensitive && action.result().is_none_or(|result| result.delivery == DeliveryStatus::Unknown)
        })
    }
}
