//! `RunControl` owns the state that a user's commands change: pause, breakpoints, instructions, manual control and stop.

mod breakpoint;

use std::{sync::Arc, time::Duration};

use pilothouse_browser::{PausableClock, PauseGuard};
use pilothouse_core::{Breakpoints, EventKind};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

pub(crate) use self::breakpoint::{PendingStep, ResumeAction};
use crate::{RunError, RunOptions, events::EventSink};

/// A run that waits this long for a user is aborted, which releases its browser.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_hours(8);

pub(crate) struct RunControl {
    events: Arc<EventSink>,
    clock: PausableClock,
    /// Cancelled when the run ends. A stopped session stays open until its client disconnects.
    end: CancellationToken,
    /// Cancelled by Stop, and with `end`.
    stop: CancellationToken,
    state: watch::Sender<ControlState>,
}

#[derive(Default)]
struct ControlState {
    is_paused: bool,
    /// One action may run although the run is paused.
    is_step_requested: bool,
    choice: Option<OptionChoice>,
    breakpoints: Breakpoints,
    /// The URL and the task step at the previous breakpoint check.
    last_location: Option<(String, u32)>,
    slow_motion_ms: u32,
    instructions: Instructions,
    /// Present while a user has manual control.
    manual_control: Option<PauseGuard>,
    manual_control_end_count: u32,
    /// A user has changed the page or the goal, which invalidates any pending decision.
    has_user_changes: bool,
}

/// The option that a user chose instead of the decider's.
pub(crate) struct OptionChoice {
    pub step: u32,
    pub question: String,
    pub option: String,
}

/// What a user has added since the goal loop last took it.
#[derive(Default)]
pub(crate) struct Instructions {
    pub new_goal: Option<String>,
    pub additions: Vec<String>,
}

impl RunControl {
    pub fn new(options: &RunOptions, events: Arc<EventSink>) -> Self {
        let (breakpoints, slow_motion_ms) = (options.breakpoints.clone(), options.slow_ms);
        let state = watch::Sender::new(ControlState { breakpoints, slow_motion_ms, ..ControlState::default() });
        let end = CancellationToken::new();
        Self { events, clock: PausableClock::start(), stop: end.child_token(), end, state }
    }

    pub fn clock(&self) -> &PausableClock {
        &self.clock
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// Stops the run, and drops the tasks of `spawn_until_end`.
    pub fn end(&self) {
        self.end.cancel();
    }

    /// Calls `end` when the guard is dropped.
    pub fn end_on_drop(&self) -> DropGuard {
        self.end.clone().drop_guard()
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    pub async fn wait_until_stopped(&self) {
        self.stop.cancelled().await;
    }

    /// Spawns `work`, and drops it when the run ends.
    pub fn spawn_until_end(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.end.clone().run_until_cancelled_owned(work));
    }

    pub fn pause(&self, cause: impl Into<String>) {
        self.update_state(|state| {
            state.is_step_requested = false;
            if !std::mem::replace(&mut state.is_paused, true) {
                self.events.emit(EventKind::Paused { cause: cause.into() });
            }
        });
    }

    pub fn resume(&self) {
        self.update_state(|state| {
            state.is_step_requested = false;
            if std::mem::take(&mut state.is_paused) {
                self.events.emit(EventKind::Resumed);
            }
        });
    }

    /// Lets one held action run. Returns `false`, and has no effect, if the run is not paused.
    pub fn request_step(&self) -> bool {
        self.update_state(|state| {
            state.is_step_requested = state.is_paused;
            state.is_paused
        })
    }

    pub fn choose_option(&self, choice: OptionChoice) {
        self.update_state(|state| state.choice = Some(choice));
    }

    pub fn set_breakpoints(&self, breakpoints: Breakpoints) {
        self.events.emit(EventKind::BreakpointsSet { breakpoints: breakpoints.clone() });
        self.update_state(|state| state.breakpoints = breakpoints);
    }

    pub fn set_slow_motion(&self, ms: u32) {
        self.update_state(|state| state.slow_motion_ms = ms);
    }

    pub fn add_instruction(&self, goal: Option<String>, instruction: Option<String>) {
        self.events.emit(EventKind::Instructed { goal: goal.clone(), instruction: instruction.clone() });
        self.update_state(|state| {
            state.instructions.new_goal = goal.or(state.instructions.new_goal.take());
            state.instructions.additions.extend(instruction);
            state.has_user_changes = true;
        });
    }

    pub fn take_instructions(&self) -> Instructions {
        self.update_state(|state| std::mem::take(&mut state.instructions))
    }

    /// Whether a user has changed the page or the goal since the last call.
    pub fn take_user_changes(&self) -> bool {
        self.update_state(|state| std::mem::take(&mut state.has_user_changes))
    }

    pub fn is_under_manual_control(&self) -> bool {
        self.state.borrow().manual_control.is_some()
    }

    pub fn start_manual_control(&self) {
        self.events.emit(EventKind::ManualControlStarted);
        self.update_state(|state| (state.manual_control, state.has_user_changes) = (Some(self.clock.pause()), true));
    }

    pub fn end_manual_control(&self) {
        self.events.emit(EventKind::ManualControlEnded);
        self.update_state(|state| {
            (state.manual_control, state.has_user_changes) = (None, true);
            state.manual_control_end_count += 1;
        });
    }

    pub async fn wait_until_no_manual_control(&self) {
        self.wait_until(|state| state.manual_control.is_none()).await;
    }

    /// Resolves at the first `end_manual_control` after this call, even if manual control has not started yet.
    pub fn wait_for_next_manual_control_end(&self) -> impl Future<Output = ()> {
        let count = self.state.borrow().manual_control_end_count;
        self.wait_until(move |state| state.manual_control_end_count > count)
    }

    async fn wait_until(&self, condition: impl FnMut(&ControlState) -> bool) {
        self.state.subscribe().wait_for(condition).await.ok();
    }

    fn update_state<T: Default>(&self, update: impl FnOnce(&mut ControlState) -> T) -> T {
        let mut output = T::default();
        self.state.send_modify(|state| output = update(state));
        output
    }
}

pub(crate) fn build_idle_error() -> RunError {
    RunError::aborted(format!("The run waited {} hours for a user.", IDLE_TIMEOUT.as_secs() / 3600))
}
