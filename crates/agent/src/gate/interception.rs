//! Applies the verdict on each paused request: releases it, aborts it, or holds it while a user is asked.

use std::{sync::Arc, time::Duration};

use pilothouse_browser::{PausedRequest, RequestCause};
use pilothouse_core::{Action, AuthorizationSource, EventKind, Reason, RequestSummary};
use pilothouse_policy::risk::{self, Intent, RequestAnalysis, RequestEffect, Risk};
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};

use super::{
    Gate,
    approval::Answer,
    history::{ActionRecord, Coverage},
    verdict::Verdict,
};
use crate::{InteractionMode, RunError, options::to_duration};

/// Why the action or the run cannot go on, after a request was aborted.
#[derive(Clone)]
pub(super) enum Refusal {
    Error(RunError),
    Denied {
        instruction: String,
    },
    /// A user approved a request that could not be held. The action must be repeated to send it.
    Repeat(RequestSummary),
}

/// A user's approval of a request that was aborted. It applies to the next action only.
pub(super) struct Grant {
    pub request: RequestSummary,
    pub source: AuthorizationSource,
}

#[derive(Default)]
pub(super) struct InterceptionState {
    /// The requests that wait for a user's answer.
    waiting_count: u32,
    /// `execute_action` is running, and will return `refusal` as its outcome.
    is_acting: bool,
    /// A user has been asked to use the page, so its requests are the user's own.
    is_direct_input: bool,
    refusal: Option<Refusal>,
}

/// Changes the `InterceptionState` back when it is dropped, including by cancellation.
pub(super) struct StateGuard<'a>(&'a watch::Sender<InterceptionState>, fn(&mut InterceptionState));

impl Drop for StateGuard<'_> {
    fn drop(&mut self) {
        self.0.send_modify(self.1);
    }
}

impl Refusal {
    pub fn into_error(self) -> RunError {
        match self {
            Self::Error(error) => error,
            Self::Denied { instruction } => RunError::denied_with(&instruction),
            Self::Repeat(request) => RunError::new(
                Reason::SensitiveAction,
                format!("A user approved {request}, but this browser could not hold it. Repeat the action to send it."),
            ),
        }
    }
}

impl Gate {
    /// Judges each request in its own task until the run ends, which drops and thereby aborts those that are held.
    pub fn start_interception(self: &Arc<Self>, mut requests: mpsc::UnboundedReceiver<Box<dyn PausedRequest>>) {
        let gate = self.clone();
        self.control.spawn_until_end(async move {
            while let Some(request) = requests.recv().await {
                let task_gate = gate.clone();
                gate.control.spawn_until_end(async move { task_gate.handle_request(request).await });
            }
        });
    }

    /// Waits until no request waits for a user.
    pub async fn wait_for_held_requests(&self) {
        self.interception.subscribe().wait_for(|state| state.waiting_count == 0).await.ok();
    }

    /// Resolves when a request is refused while no action is running.
    pub async fn wait_for_idle_refusal(&self) -> RunError {
        loop {
            self.interception.subscribe().wait_for(|state| state.refusal.is_some() && !state.is_acting).await.ok();
            if let Some(refusal) = self.take_refusal() {
                return refusal.into_error();
            }
        }
    }

    /// Fails if a request has been refused, once none waits for a user.
    pub async fn check_requests(&self) -> Result<(), RunError> {
        self.wait_for_held_requests().await;
        self.take_refusal().map_or(Ok(()), |refusal| Err(refusal.into_error()))
    }

    /// Resolves when `get_refusal` would return one.
    pub(super) async fn wait_until_refused(&self) {
        self.interception.subscribe().wait_for(|state| state.refusal.is_some()).await.ok();
    }

    pub(super) fn get_refusal(&self) -> Option<Refusal> {
        self.interception.borrow().refusal.clone()
    }

    pub(super) fn take_refusal(&self) -> Option<Refusal> {
        let mut refusal = None;
        self.interception.send_if_modified(|state| {
            refusal = state.refusal.take();
            refusal.is_some()
        });
        refusal
    }

    pub(super) fn start_acting(&self) -> StateGuard<'_> {
        self.interception.send_modify(|state| state.is_acting = true);
        StateGuard(&self.interception, |state| state.is_acting = false)
    }

    pub(super) fn start_direct_input(&self) -> StateGuard<'_> {
        self.interception.send_modify(|state| state.is_direct_input = true);
        StateGuard(&self.interception, |state| state.is_direct_input = false)
    }

    async fn handle_request(&self, mut paused: Box<dyn PausedRequest>) {
        let mut request = RequestAnalysis::clone(paused.analysis());
        let is_manual = self.control.is_under_manual_control() || self.interception.borrow().is_direct_input;
        let cause = self.exclude_view_state(&request, paused.find_cause().await);
        if let Some(record) = self.find_action(cause, false) {
            risk::refine_effect(&mut request, &record.action.assessment, &record.action.context);
        }
        let verdict = self.get_verdict(&request, cause, is_manual);
        if !matches!(verdict, Verdict::Ask(_)) {
            return self.apply_verdict(Some(paused), &request, cause, verdict, false).await;
        }
        self.interception.send_modify(|state| state.waiting_count += 1);
        let _waiting = StateGuard(&self.interception, |state| state.waiting_count -= 1);
        let paused = (self.prompter.mode() == InteractionMode::NonInteractive || paused.hold()).then_some(paused);
        tokio::select! {
            biased;
            () = self.control.wait_until_stopped() => {}
            () = async {
                let _prompt = self.prompt_lock.lock().await;
                // The answer to an earlier prompt may cover this request too.
                self.apply_verdict(paused, &request, cause, self.get_verdict(&request, cause, is_manual), true).await;
            } => {}
        }
    }

    /// `paused` is `None` if the request has been aborted, because the browser could not hold it.
    async fn apply_verdict(
        &self,
        paused: Option<Box<dyn PausedRequest>>,
        request: &RequestAnalysis,
        cause: RequestCause,
        verdict: Verdict,
        was_held: bool,
    ) {
        let (record, summary) = (self.find_action(cause, false), &request.summary);
        let refuse = |refusal| self.refuse_request(record.as_ref(), summary, refusal);
        let (source, risk) = match verdict {
            Verdict::Release => return self.release_request(paused, request, record.as_ref(), was_held).await,
            Verdict::Discard { cause } => return self.writes.record_blocked(summary, cause),
            Verdict::Refuse { reason, cause } => {
                let subject = record
                    .as_ref()
                    .map_or_else(|| summary.to_string(), |record| self.describe_subject(&record.action, Some(summary)));
                self.writes.record_blocked(summary, cause.clone());
                return refuse(Refusal::Error(RunError::new(reason, format!("Stopped before: {subject}. {cause}"))));
            }
            Verdict::Authorize { source, risk } => (source, risk),
            Verdict::Ask(risk) => {
                match self.request_write_approval(record.as_ref(), summary, &risk, paused.is_some()).await {
                    Answer::Approved(source) if paused.is_none() => {
                        self.writes.record_blocked(summary, "This browser cannot hold a request for approval.".into());
                        self.state.lock().grant = Some(Grant { request: summary.clone(), source });
                        return refuse(Refusal::Repeat(summary.clone()));
                    }
                    Answer::Approved(source) => (source, risk),
                    Answer::Refused(refusal) => {
                        self.writes.record_blocked(summary, risk.explanation);
                        return refuse(refusal);
                    }
                }
            }
        };
        match self.authorize_request(record.as_ref(), summary, source, &risk) {
            Ok(()) => self.release_request(paused, request, record.as_ref(), was_held).await,
            Err(error) => refuse(Refusal::Error(error)),
        }
    }

    fn authorize_request(
        &self,
        record: Option<&ActionRecord>,
        request: &RequestSummary,
        source: AuthorizationSource,
        risk: &Risk,
    ) -> Result<(), RunError> {
        // The event is written first, so the journal of a crashed run shows what may have happened.
        let (authorized_by, amount) = (source.clone(), risk.amount.clone());
        self.events.emit(EventKind::RequestAuthorized { request: request.clone(), authorized_by, amount });
        self.events.ensure_written(true)?;
        // A rule for one request says nothing about the action's others.
        let is_request_rule = matches!(&source, AuthorizationSource::UserRule { rule } if rule.request.is_some());
        if let Some(record) = record.filter(|_| !is_request_rule) {
            *record.action.coverage.lock() = Coverage::Authorized(source);
        }
        if self.interception.borrow().is_acting {
            self.state.lock().unconfirmed_action.get_or_insert_with(|| request.to_string());
        }
        Ok(())
    }

    async fn release_request(
        &self,
        paused: Option<Box<dyn PausedRequest>>,
        request: &RequestAnalysis,
        record: Option<&ActionRecord>,
        was_held: bool,
    ) {
        let summary = &request.summary;
        let Some(paused) = paused else { return };
        match paused.release().await {
            Some(_) if !request.effect.is_write() => {}
            Some(status) => {
                let is_save = matches!(
                    request.effect,
                    RequestEffect::Unknown | RequestEffect::Suspicious(_) | RequestEffect::Harmful(_)
                );
                if is_save && record.is_some_and(saves_changes) {
                    self.page.get_open_page().into_iter().for_each(|page| page.input.0.accept_field_changes());
                }
                let mut response = Box::pin(self.writes.record_sent(summary, record.map(|record| record.step), status));
                // The page may have stopped waiting for a held request, and the run must not end before it is sent.
                let response_timeout =
                    if was_held { to_duration(self.options.budgets.step_timeout_ms) } else { Duration::ZERO };
                if timeout(response_timeout, &mut response).await.is_err() {
                    self.control.spawn_until_end(response);
                }
            }
            None if was_held && request.effect.is_write() => {
                self.writes.record_blocked(summary, "The page withdrew it while it was held.".into());
                let message = format!("{summary} was never sent: the page withdrew it while it waited for approval.");
                self.refuse_request(record, summary, Refusal::Error(RunError::new(Reason::TargetChanged, message)));
            }
            None => {}
        }
    }

    fn refuse_request(&self, record: Option<&ActionRecord>, request: &RequestSummary, refusal: Refusal) {
        record.into_iter().for_each(|record| *record.action.coverage.lock() = Coverage::Refused);
        if !matches!(refusal, Refusal::Repeat(_)) {
            self.state.lock().refused_requests.insert(request.clone());
        }
        self.interception.send_modify(|state| _ = state.refusal.get_or_insert(refusal));
    }
}

/// Whether a write of this action saves the changed fields that it was judged by.
fn saves_changes(record: &ActionRecord) -> bool {
    let action = &record.action;
    let is_judged = action.assessment.intent == Intent::Save || action.is_authorized();
    is_judged && !action.context.changed_fields.is_empty() && !matches!(action.action(), Action::Type { .. })
}
