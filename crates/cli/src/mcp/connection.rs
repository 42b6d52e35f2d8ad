//! An MCP client's agent session. Routes its prompts to the window or to elicitation, and reports its progress.

use std::pin::pin;

use anyhow::{Context, Result};
use futures_util::future::{Fuse, FutureExt};
use pilothouse_agent::{InteractionMode, RunHandle};
use pilothouse_core::{Event, Task, truncate};
use pilothouse_ipc::{IpcClient, get_socket_path};
use pilothouse_journal::{Change, EventReader, RunModel};
use rmcp::{
    RoleServer,
    model::{CallToolRequestParams, CallToolResponse, ProgressNotificationParam},
    service::RequestContext,
};

use super::{
    elicitation::{self, Delivery, parse_answer},
    handlers::ToolHandler,
    pending_call::{PendingCall, SuspendedCall},
    tools::ToolCall,
    worker::{Job, Worker},
};
use crate::{flags::ResolvedConfig, progress};

pub struct ClientConnection {
    worker: Worker,
    handle: RunHandle,
    model: RunModel,
    client_name: String,
    /// The number of events received from `handle`.
    consumed_event_count: usize,
    /// A window was attached. This stays set after it disconnects, so that every later prompt is denied.
    has_window: bool,
    is_page_lost: bool,
    suspended_call: Option<SuspendedCall>,
    /// The last prompt that was sent to the client. It stays open in `model` until the event of its answer arrives.
    asked_prompt_id: Option<u32>,
}

impl ClientConnection {
    pub fn open(
        config: &ResolvedConfig,
        start_url: Option<&str>,
        context: &RequestContext<RoleServer>,
    ) -> Result<Self> {
        // `start_url` selects the saved secrets. It is then removed from the task, which would add it to any scope.
        let mut options = config.build_options(Task { url: start_url.map(str::to_owned), ..Task::default() })?;
        options.task = Task::default();
        if elicitation::get_delivery(context).is_some() {
            options.interaction_mode = InteractionMode::PromptOnly;
        }
        let client_name = context.client_info().map_or("an MCP client".to_owned(), |client| truncate(&client.name, 60));
        let (mut session, handle) = options.validate()?.start_session(&client_name)?;
        // It is allowed as a site, because as a domain `com` or `*` would let the client navigate anywhere.
        if let Some(start_url) = start_url.filter(|_| config.has_no_scope()) {
            session.allow_site(start_url);
        }
        Ok(Self {
            worker: Worker::spawn(ToolHandler::new(session)),
            handle,
            model: RunModel::default(),
            client_name,
            consumed_event_count: 0,
            has_window: false,
            is_page_lost: false,
            suspended_call: None,
            asked_prompt_id: None,
        })
    }

    pub fn is_page_lost(&self) -> bool {
        self.is_page_lost
    }

    /// If a window is listening, attaches it and sends it all events since the start of the session.
    async fn attach_window(&mut self) -> Result<()> {
        let Ok((ipc_client, host)) = IpcClient::connect(&get_socket_path()).await else { return Ok(()) };
        let past_events = EventReader::open(&self.handle.run_directory)?
            .read_events()?
            .take(self.consumed_event_count)
            .collect::<Result<_, _>>()?;
        ipc_client.attach_run(&self.client_name, past_events, &mut self.handle);
        self.has_window = true;
        self.worker.send_job(Job::AttachHost(host));
        Ok(())
    }

    /// Returns the suspended call if `request` is its retry. Any other request cancels it, which denies its prompt.
    pub fn take_retried_call(&mut self, request: &CallToolRequestParams) -> Option<PendingCall> {
        let suspended = self.suspended_call.take()?;
        if suspended.is_retried_by(request) {
            let call = suspended.resume(request);
            self.asked_prompt_id = call.asked_prompt.as_ref().map(|prompt| prompt.id);
            return Some(call);
        }
        self.worker.send_job(Job::ResetView);
        None
    }

    pub async fn start_call(&mut self, call: ToolCall, request: &CallToolRequestParams) -> Result<PendingCall> {
        while let Ok(event) = self.handle.events.try_recv() {
            self.apply_event(&event);
        }
        if !self.has_window {
            self.attach_window().await?;
        }
        Ok(PendingCall::new(call, request, self.handle.controller.clone()))
    }

    /// Waits until `call` ends or needs a retry. Dropping the future cancels the call.
    pub async fn drive_call(
        &mut self,
        mut call: PendingCall,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let mut pending_answer = pin!(Fuse::terminated());
        let mut progress_count = 0.0;
        loop {
            // The prompt of a held request can open between calls, or as a call ends. It is answered first.
            let prompt = self.model.state().prompt.as_deref().filter(|_| !self.has_window);
            let has_prompt = prompt.is_some();
            match prompt {
                // A queued event can open or close a prompt.
                _ if !self.handle.events.is_empty() => {}
                None => {
                    pending_answer.set(Fuse::terminated());
                    call.job.take().into_iter().for_each(|job| self.worker.send_job(job));
                }
                Some(prompt) if self.asked_prompt_id == Some(prompt.id) => {}
                Some(prompt) => {
                    (self.asked_prompt_id, call.asked_prompt) = (Some(prompt.id), Some(prompt.clone()));
                    match elicitation::get_delivery(context).zip(elicitation::build_form(prompt)) {
                        Some((Delivery::InputRequired, form)) => {
                            let (suspended_call, result) = call.suspend(form);
                            self.suspended_call = Some(suspended_call);
                            return Ok(result.into());
                        }
                        Some((Delivery::ServerRequest, form)) => {
                            let (result, prompt) = (context.peer.create_elicitation(form), prompt.clone());
                            pending_answer.set(result.map(move |result| parse_answer(&prompt, result.ok())).fuse());
                        }
                        None => self.handle.controller.send(parse_answer(prompt, None)),
                    }
                }
            }
            tokio::select! {
                biased;
                Some(event) = self.handle.events.recv() => {
                    let change = self.apply_event(&event);
                    if let Some(token) = context.meta.get_progress_token().filter(|_| self.is_progress(&change)) {
                        progress_count += 1.0;
                        let mut notification = ProgressNotificationParam::new(token, progress_count);
                        notification.message = progress::describe_change(&self.model, &change).map(|(_, text)| text);
                        context.peer.notify_progress(notification).await.ok();
                    }
                }
                answer = &mut pending_answer => self.handle.controller.send(answer),
                outcome = &mut call.outcome, if !has_prompt => {
                    self.is_page_lost = !outcome.as_ref().is_ok_and(|outcome| !outcome.is_page_lost);
                    return Ok(outcome.context("The session ended without a result.")?.result.into());
                }
            }
        }
    }

    fn apply_event(&mut self, event: &Event) -> Change {
        self.consumed_event_count += 1;
        self.model.apply(event)
    }

    /// Notes and a user's actions are not reported, because they can quote a page that the client may not read.
    fn is_progress(&self, change: &Change) -> bool {
        match *change {
            Change::PromptOpened(_) => true,
            Change::ActionStarted(id) => self.model.get_action(id).authorized_by.is_some(),
            _ => false,
        }
    }

    pub async fn close(mut self) {
        self.suspended_call = None;
        if self.worker.close().await {
            // Each event is sent to the window before it arrives here, so draining the channel flushes them.
            while self.handle.events.recv().await.is_some() {}
        }
    }
}
