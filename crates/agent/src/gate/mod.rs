//! `Gate` is the only way from an action to the page: classify, authorize, journal, dispatch, read back. It
//! also judges every request that may be a write, before it leaves the browser.

mod approval;
mod authorize;
mod context_diff;
mod history;
mod input;
mod interception;
mod manual_control;
mod navigation;
mod request;
mod verdict;
mod write_log;

use std::{collections::HashSet, sync::Arc};

use parking_lot::Mutex;
use pilothouse_browser::diff_observations;
use pilothouse_core::{
    Action, ActionContext, ActionError, ActionResult, DeliveryStatus, EventKind, LineChange, NoteKind, Reason,
    RequestSummary, Rule, SentWrite,
};
use tokio::sync::watch;

use self::{
    history::ActionHistory,
    input::AuthorizedAction,
    interception::{Grant, InterceptionState, Refusal},
    write_log::WriteLog,
};
pub(crate) use self::{
    input::GatedInput,
    request::{ActionOutcome, ActionRequest, ActionSource, StaleRetryCounter},
};
use crate::{
    AccessKind, RunError, RunOptions,
    denials::DenialLog,
    events::EventSink,
    page_access::{PageAccess, PageSnapshot},
    prompter::Prompter,
    run_control::RunControl,
};

pub(crate) struct Gate {
    options: Arc<RunOptions>,
    /// Appended to each approval request if an earlier run of the task left a sensitive action unconfirmed.
    earlier_run_warning: Option<String>,
    events: Arc<EventSink>,
    control: Arc<RunControl>,
    prompter: Arc<Prompter>,
    page: Arc<PageAccess>,
    /// The rules of the options, and those that a user has saved during the run.
    rules: Mutex<Vec<Rule>>,
    writes: Arc<WriteLog>,
    pub denials: DenialLog,
    /// Held while an approval prompt is open, so that a user sees one at a time.
    prompt_lock: tokio::sync::Mutex<()>,
    interception: watch::Sender<InterceptionState>,
    state: Mutex<GateState>,
}

#[derive(Default)]
struct GateState {
    counts: ActionCounts,
    history: ActionHistory,
    grant: Option<Grant>,
    /// The requests that save or refresh the page's own view, such as its layout.
    view_state_requests: HashSet<RequestSummary>,
    /// The requests that were refused. The page's own retries are aborted without another prompt.
    refused_requests: HashSet<RequestSummary>,
    /// The context of the last approval request, so that the request that replaces it can list the differences.
    previous_approval: Option<ActionContext>,
    /// The caption of a sensitive action that may have been sent, until its outcome is known.
    unconfirmed_action: Option<String>,
    /// A blocked top-level navigation that no user has been asked about.
    blocked_url: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ActionCounts {
    /// Actions that reached the page.
    pub delivered: u32,
    /// Actions whose target changed before they were sent.
    pub stale: u32,
}

/// The inner error is the outcome of a request that was not authorized.
type Authorization = Result<Result<AuthorizedAction, ActionOutcome>, RunError>;

impl Gate {
    pub fn new(
        options: Arc<RunOptions>,
        earlier_run_warning: Option<String>,
        events: Arc<EventSink>,
        control: Arc<RunControl>,
        prompter: Arc<Prompter>,
        page: Arc<PageAccess>,
    ) -> Self {
        let (rules, writes) = (Mutex::new(options.rules.clone()), WriteLog::new(events.clone()));
        let (denials, prompt_lock, interception, state) = Default::default();
        Self {
            options,
            earlier_run_warning,
            events,
            control,
            prompter,
            page,
            rules,
            writes,
            denials,
            prompt_lock,
            interception,
            state,
        }
    }

    /// With `before`, the page is read again afterwards, for the diff and as the next step's cached snapshot.
    pub async fn execute_action(
        &self,
        request: ActionRequest,
        before: Option<&PageSnapshot>,
    ) -> Result<ActionOutcome, RunError> {
        // This makes a secret of private text, which also protects it if the action is never sent.
        self.events.conceal_action(&request.action);
        // An approval can take minutes, so the snapshot is invalid even if nothing is sent.
        self.page.invalidate_snapshot();
        self.check_requests().await?;
        let outcome = match self.authorize_action(request).await? {
            Err(outcome) => outcome,
            Ok(authorized) => self.run_action(authorized, before).await?,
        };
        match &outcome {
            ActionOutcome::Stale(error) => {
                self.state.lock().counts.stale += 1;
                self.events.emit_note(NoteKind::Rejection, format!("Nothing was sent. {}", error.message));
            }
            _ => self.state.lock().previous_approval = None,
        }
        if matches!(outcome, ActionOutcome::Denied { .. }) {
            self.check_assertions_at_denial().await?;
        }
        Ok(outcome)
    }

    async fn run_action(
        &self,
        authorized: AuthorizedAction,
        before: Option<&PageSnapshot>,
    ) -> Result<ActionOutcome, RunError> {
        let _acting = self.start_acting();
        let (action, was_sensitive) = (authorized.action.clone(), authorized.is_sensitive);
        let is_repetition = self.state.lock().grant.is_some();
        let (mut result, changes) = self.dispatch_action(authorized, before).await?;
        let unused_grant = self.state.lock().grant.take_if(|_| is_repetition);
        // A second click would undo a toggle, and a client repeats an action itself.
        let is_client = action.request.source == ActionSource::Client;
        let is_repeatable = matches!(action.action(), Action::Click { target } if target.checked.is_none())
            || matches!(action.action(), Action::Press { .. });
        match (self.take_refusal(), unused_grant) {
            (_, Some(grant)) if !is_client => {
                let message = format!("A user approved {}, but repeating the action did not send it.", grant.request);
                return Err(RunError::new(Reason::SensitiveAction, message));
            }
            (Some(Refusal::Denied { instruction }), _) => return Ok(ActionOutcome::Denied { instruction }),
            (Some(Refusal::Repeat(request)), _) if is_repeatable && !is_client => {
                let message = format!("The action is repeated to send {request}.");
                return Ok(ActionOutcome::Stale(ActionError { reason: Reason::TargetChanged, message }));
            }
            (Some(refusal), _) => return Err(refusal.into_error()),
            (None, _) => {}
        }
        if self.handle_browser_events().await? {
            result.error = None;
        }
        let (is_unsent, is_sensitive) = (is_unsent(&result), was_sensitive || action.is_authorized());
        Ok(match result.error.take_if(|error| is_unsent && error.reason == Reason::TargetChanged) {
            Some(error) => ActionOutcome::Stale(error),
            None => ActionOutcome::Attempted { result, changes, is_sensitive },
        })
    }

    pub fn counts(&self) -> ActionCounts {
        self.state.lock().counts
    }

    /// The writes that have left the browser, oldest first.
    pub fn list_writes(&self) -> Vec<SentWrite> {
        self.writes.list_writes()
    }

    /// Journals the writes that have no response yet.
    pub fn flush_writes(&self) {
        self.writes.flush();
    }

    pub fn has_unconfirmed_action(&self) -> bool {
        self.state.lock().unconfirmed_action.is_some()
    }

    /// If a sensitive action may have been sent, adds that to `error` and sets its reason to `OutcomeUnknown`.
    pub fn mark_outcome_unknown(&self, error: RunError) -> RunError {
        let Some(caption) = &self.state.lock().unconfirmed_action else { return error };
        let message = format!("{} This may or may not have taken effect, so check the site: {caption}.", error.message);
        RunError { reason: Some(Reason::OutcomeUnknown), message, ..error }
    }

    /// Forgets the last action, once a client has been told how it ended.
    pub fn clear_last_action(&self) {
        let state = &mut *self.state.lock();
        (state.previous_approval, state.unconfirmed_action) = (None, None);
    }

    async fn dispatch_action(
        &self,
        authorized: AuthorizedAction,
        before: Option<&PageSnapshot>,
    ) -> Result<(ActionResult, Vec<LineChange>), RunError> {
        let page = self.page.get_page(AccessKind::Act).await?;
        let action = authorized.action.clone();
        let (caption, is_sensitive) = (self.events.describe_action(action.action()), authorized.is_sensitive);
        // The event is written before the input, so the journal of a crashed run shows what may have happened.
        self.events.emit(EventKind::ActionStarted {
            action: Box::new(self.events.conceal_action(action.action())),
            caption: caption.clone(),
            authorized_by: authorized.authorized_by.clone(),
            sensitive: is_sensitive,
            amount: authorized.amount.clone(),
        });
        self.events.ensure_written(is_sensitive)?;
        let is_input = !matches!(action.action(), Action::Wait { .. });
        let if_cancelled =
            build_empty_action_result(if is_input { DeliveryStatus::Unknown } else { DeliveryStatus::NoEffect });
        let mut finished =
            self.events.emit_on_drop(EventKind::ActionFinished { result: if_cancelled, changes: Vec::new() });
        self.state.lock().unconfirmed_action = is_sensitive.then(|| caption.clone());

        let number = if is_input { self.state.lock().history.push(action, self.events.current_step()) } else { 0 };
        let mut result = tokio::select! {
            result = page.input.send_action(authorized, number) => result?,
            () = self.wait_until_refused(), if !is_input => build_empty_action_result(DeliveryStatus::NoEffect),
        };
        self.wait_for_held_requests().await;
        let is_delivered = is_input && !is_unsent(&result);
        self.state.lock().counts.delivered += u32::from(is_delivered);
        match self.get_refusal().map(Refusal::into_error) {
            Some(RunError { reason: Some(reason), message, .. }) => {
                result.error = Some(ActionError { reason, message })
            }
            _ if is_delivered => self.denials.record_action(&caption),
            _ => {}
        }
        finished.replace_event(EventKind::ActionFinished { result: result.clone(), changes: Vec::new() });
        if result.delivery == DeliveryStatus::Unknown {
            let no_reply = || RunError::new(Reason::OutcomeUnknown, format!("The page did not respond to: {caption}."));
            return Err(result.error.map_or_else(no_reply, RunError::from));
        }
        self.state.lock().unconfirmed_action = None;

        let Some(before) = before else { return Ok((result, Vec::new())) };
        let after = self.page.get_snapshot(&before.options).await?;
        let changes = diff_observations(&before.observation, &after.observation);
        finished.replace_event(EventKind::ActionFinished { result: result.clone(), changes: changes.clone() });
        Ok((result, changes))
    }
}

fn is_unsent(result: &ActionResult) -> bool {
    matches!(result.delivery, DeliveryStatus::NotSent | DeliveryStatus::StoppedByGuard)
}

fn build_empty_action_result(delivery: DeliveryStatus) -> ActionResult {
    ActionResult { delivery, error: None, point: None, act_ms: 0.0, settle_ms: 0.0 }
}
