//! `EventSink` redacts each event, appends it to the journal, and then sends it to the run's listener.

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;
use pilothouse_core::{
    Action, BrowserEvent, Control, DescribeTarget, Event, EventKind, NoteKind, Reason, describe_action,
};
use pilothouse_journal::JournalWriter;
use pilothouse_privacy::Redactor;
use tokio::sync::mpsc;

use crate::{RunError, passwords::conceal_action};

pub(crate) struct EventSink {
    epoch: Instant,
    redactor: Redactor,
    state: Mutex<SinkState>,
}

struct SinkState {
    step: u32,
    download_count: usize,
    journal: Option<JournalWriter>,
    /// `None` after `Finished`, so that no event follows it.
    listener: Option<mpsc::UnboundedSender<Event>>,
    write_error: Option<String>,
    /// The `Redactor::secret_count` that every event in the journal has been redacted with, once it has an event.
    secret_count: Option<usize>,
}

impl EventSink {
    pub fn new(journal: Option<JournalWriter>, redactor: Redactor) -> (Arc<Self>, mpsc::UnboundedReceiver<Event>) {
        let (listener, receiver) = mpsc::unbounded_channel();
        let state = SinkState {
            step: 0,
            download_count: 0,
            journal,
            listener: Some(listener),
            write_error: None,
            secret_count: None,
        };
        (Arc::new(Self { epoch: Instant::now(), redactor, state: Mutex::new(state) }), receiver)
    }

    /// The instant at which `Event::at_ms` is 0.
    pub fn epoch(&self) -> Instant {
        self.epoch
    }

    pub fn elapsed_ms(&self) -> u32 {
        self.epoch.elapsed().as_millis() as u32
    }

    pub fn current_step(&self) -> u32 {
        self.state.lock().step
    }

    /// The number of completed downloads in the run.
    pub fn download_count(&self) -> usize {
        self.state.lock().download_count
    }

    pub fn emit(&self, kind: EventKind) {
        if matches!(kind, EventKind::Browser { event: BrowserEvent::Downloaded { .. } }) {
            self.state.lock().download_count += 1;
        }
        self.write_event(None, kind);
    }

    pub fn emit_note(&self, kind: NoteKind, text: impl Into<String>) {
        self.emit(EventKind::Note { kind, text: text.into(), citation: None });
    }

    pub fn emit_user_note(&self, step: u32, text: String) {
        self.write_event(Some(step), EventKind::Note { kind: NoteKind::User, text, citation: None });
    }

    /// Emits `kind`, or its replacement, when the guard is dropped, including by cancellation or a panic.
    pub fn emit_on_drop(&self, kind: EventKind) -> EmitOnDrop<'_> {
        EmitOnDrop { events: self, kind: Some(kind) }
    }

    /// The caption of `action`, with its typed text redacted.
    pub fn describe_action<T: DescribeTarget>(&self, action: &Action<T>) -> String {
        describe_action(action, |text| self.redactor.redact(text.to_owned()).into_inner())
    }

    /// `action` as it is journaled. Text for a private field becomes a secret.
    pub fn conceal_action(&self, action: &Action<Control>) -> Action<Control> {
        conceal_action(&self.redactor, action)
    }

    /// Fails if any event could not be written. With `durable`, it first syncs the journal to disk, which is slow.
    pub fn ensure_written(&self, durable: bool) -> Result<(), RunError> {
        let state = &mut *self.state.lock();
        if let Some(Err(error)) = state.journal.as_ref().filter(|_| durable).map(JournalWriter::sync) {
            state.write_error.get_or_insert(error.to_string());
        }
        match &state.write_error {
            Some(cause) => Err(RunError::new(Reason::DiskError, format!("The journal cannot be written: {cause}"))),
            None => Ok(()),
        }
    }

    /// A value can be in the journal before it is known to be private, as a task's text is before its field is found.
    /// Since this reads the whole journal, it is done only before a private field is typed in, and at the end.
    fn redact_earlier_events(&self, state: &mut SinkState, next_event: &EventKind) {
        let secret_count = self.redactor.secret_count();
        let previous_count = state.secret_count.get_or_insert(secret_count);
        let is_due = match next_event {
            EventKind::ActionStarted { action, .. } => action.target().is_some_and(|target| target.private),
            other => matches!(other, EventKind::Finished { .. }),
        };
        if is_due
            && std::mem::replace(previous_count, secret_count) != secret_count
            && let Some(Err(error)) = state.journal.as_mut().map(|journal| journal.redact_events(&self.redactor))
        {
            state.write_error.get_or_insert(error.to_string());
        }
    }

    fn write_event(&self, step: Option<u32>, kind: EventKind) {
        let state = &mut *self.state.lock();
        let Some(listener) = state.listener.clone() else { return };
        state.step += u32::from(matches!(kind, EventKind::StepStarted { .. }));
        if let EventKind::Instructed { goal, instruction } = &kind {
            goal.iter().chain(instruction).for_each(|text| self.redactor.add_goal_literals(text));
        }
        self.redact_earlier_events(state, &kind);
        let event = self.redactor.redact(Event { at_ms: self.elapsed_ms(), step: step.unwrap_or(state.step), kind });
        if let Some(Err(error)) = state.journal.as_mut().map(|journal| journal.append(&event)) {
            state.write_error.get_or_insert(error.to_string());
        }
        if matches!(event.kind, EventKind::Finished { .. }) {
            // Release the run directory's lock before the listener learns that the run has ended.
            (state.journal, state.listener) = (None, None);
        }
        listener.send(event.into_inner()).ok();
    }
}

pub(crate) struct EmitOnDrop<'a> {
    events: &'a EventSink,
    kind: Option<EventKind>,
}

impl EmitOnDrop<'_> {
    pub fn replace_event(&mut self, kind: EventKind) {
        self.kind = Some(kind);
    }
}

impl Drop for EmitOnDrop<'_> {
    fn drop(&mut self) {
        self.kind.take().into_iter().for_each(|kind| self.events.emit(kind));
    }
}

pub(crate) fn get_elapsed_ms(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1000.0
}
