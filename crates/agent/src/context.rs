//! `RunContext`, the components of one run. Each owns its state, and all their methods take `&self`.

use std::{panic::AssertUnwindSafe, path::PathBuf, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use pilothouse_core::{Event, Reason};
use pilothouse_journal::JournalWriter;
use tokio::sync::mpsc;

use crate::{
    RunError, RunOptions, ValidatedRun, decision_service::DecisionService, events::EventSink,
    frame_recorder::FrameRecorder, gate::Gate, options::to_duration, page_access::PageAccess, prompter::Prompter,
    run_control::RunControl,
};

pub(crate) struct RunContext {
    pub options: Arc<RunOptions>,
    pub run_directory: PathBuf,
    pub events: Arc<EventSink>,
    pub control: Arc<RunControl>,
    pub frames: Arc<FrameRecorder>,
    pub page: Arc<PageAccess>,
    pub prompter: Arc<Prompter>,
    pub gate: Arc<Gate>,
    pub decisions: DecisionService,
}

impl RunContext {
    /// Also returns the receiver of the run's events. Without `journal`, neither events nor frames are stored.
    pub fn new(run: ValidatedRun, journal: Option<JournalWriter>) -> (Self, mpsc::UnboundedReceiver<Event>) {
        let ValidatedRun { options, models, scope, run_directory, warning } = run;
        let options = Arc::new(options);
        let frames = FrameRecorder::new(journal.as_ref().map(JournalWriter::frames), &options);
        let (events, receiver) = EventSink::new(journal, options.redactor.clone());
        let control = Arc::new(RunControl::new(&options, events.clone()));
        let prompter = Arc::new(Prompter::new(&options, events.clone(), control.clone()));
        let (request_sender, requests) = mpsc::unbounded_channel();
        let page = Arc::new(PageAccess::new(
            options.clone(),
            scope,
            &run_directory,
            events.clone(),
            frames.clone(),
            request_sender,
        ));
        let gate = Gate::new(options.clone(), warning, events.clone(), control.clone(), prompter.clone(), page.clone());
        let decisions = DecisionService::new(options.clone(), models, events.clone(), prompter.clone(), page.clone());
        let gate = Arc::new(gate);
        gate.start_interception(requests);
        (Self { options, run_directory, events, control, frames, page, prompter, gate, decisions }, receiver)
    }

    /// Runs `work` until it ends or panics, a user stops the run, the run's timeout expires, or the gate refuses a
    /// request between actions. In the last three cases, `work` is dropped at its current await point. It is boxed, since
    /// each `async fn` that takes a future doubles its size.
    pub async fn run_interruptible<T>(&self, work: BoxFuture<'_, Result<T, RunError>>) -> Result<T, RunError> {
        let timeout = to_duration(self.options.budgets.timeout_ms);
        let clock = self.control.clock();
        tokio::select! {
            biased;
            () = self.control.wait_until_stopped() => Err(RunError::aborted("The run was stopped.")),
            () = clock.sleep_until(clock.elapsed() + timeout) => {
                Err(RunError::new(Reason::TimeLimit, format!("The time limit of {timeout:?} was reached.")))
            }
            error = self.gate.wait_for_idle_refusal() => Err(error),
            result = catch_panic(async {
                let value = work.await?;
                self.gate.check_requests().await.map(|()| value)
            }) => result?,
        }
    }

    /// Waits until manual control has ended and no request is held, then handles what the user and the browser did
    /// since the last call.
    pub async fn wait_until_resumed(&self) -> Result<(), RunError> {
        self.gate.wait_for_manual_control_end().await?;
        self.gate.check_requests().await?;
        self.page.check_browser_alive()?;
        if self.control.take_user_changes() {
            self.page.invalidate_snapshot();
        }
        self.gate.handle_browser_events().await.map(drop)
    }
}

/// Converts a panic in `work` to an error. The components' locks do not poison, so the run can still be finished.
pub(crate) async fn catch_panic<T>(work: impl Future<Output = T>) -> Result<T, RunError> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
        RunError::failed(format!("Internal error, which is a bug in Pilothouse: {}", message.unwrap_or("a panic")))
    })
}
