//! `RunDriver` starts an in-process run and sends it the commands that the window sends.

use pilothouse_agent::{InteractionMode, RunHandle, RunOptions, Settings};
use pilothouse_core::{ApprovalRequest, Command, Event, EventKind, Frame, Prompt, PromptKind, RunResult, Task};
use pilothouse_decider::DeciderOptions;
use tempfile::TempDir;
use tokio::task::JoinHandle;

use crate::{Case, TestServer, await_with_timeout};

pub struct RunDriver {
    pub server: TestServer,
    pub handle: RunHandle,
    /// The events received so far.
    pub events: Vec<Event>,
    pub runs_directory: TempDir,
    run_task: Option<JoinHandle<RunResult>>,
}

/// Builds the options of a run with default settings and no task.
pub fn build_default_options() -> RunOptions {
    Settings::default().run_options(Task::default(), &[]).expect("the default settings are invalid")
}

/// Starts the server for `case`, and builds options that run its task there in interactive mode.
pub fn set_up_case(case: &str) -> (TestServer, RunOptions, TempDir) {
    let case = Case::parse(case);
    let (server, runs_directory) =
        (TestServer::start(case.clone()), TempDir::new().expect("failed to create a temporary directory"));
    let mut options = RunOptions {
        task: Task::parse(&server.expand_urls(&case.to_task_text())).expect("invalid task"),
        runs_directory: Some(runs_directory.path().to_owned()),
        interaction_mode: InteractionMode::Window,
        ..build_default_options()
    };
    if case.decisions.is_some() {
        options.decider = DeciderOptions { name: format!("{}/v1/systemone", server.url), ..DeciderOptions::default() };
    }
    (server, options, runs_directory)
}

impl RunDriver {
    pub fn start(case: &str, configure: impl FnOnce(&mut RunOptions)) -> Self {
        let (server, mut options, runs_directory) = set_up_case(case);
        configure(&mut options);
        let run = options.validate().and_then(|validated| validated.start()).expect("failed to start the run");
        Self { server, handle: run.handle, events: Vec::new(), runs_directory, run_task: Some(run.result) }
    }

    pub fn send(&self, command: Command) {
        self.handle.controller.send(command);
    }

    pub fn answer_prompt(&self, id: u32, yes: bool, text: Option<&str>) {
        self.send(Command::Answer { id, yes, text: text.map(str::to_owned) });
    }

    /// Receives events until `extract` returns a value for one.
    pub async fn wait_for_event<T>(&mut self, extract: impl Fn(&Event) -> Option<T>) -> T {
        loop {
            let description = format!("an event after {:?}", self.events.last());
            let event = await_with_timeout(&description, self.handle.events.recv()).await;
            let event = event.unwrap_or_else(|| panic!("the run ended while waiting for {description}"));
            let value = extract(&event);
            self.events.push(event);
            if let Some(value) = value {
                return value;
            }
        }
    }

    /// Receives events until one's kind satisfies `predicate`, and returns that event's timestamp.
    pub async fn wait_for_event_kind(&mut self, predicate: impl Fn(&EventKind) -> bool) -> u32 {
        self.wait_for_event(|event| predicate(&event.kind).then_some(event.at_ms)).await
    }

    /// Waits for a live view frame that satisfies `predicate`.
    pub async fn wait_for_frame(&mut self, predicate: impl Fn(&Frame) -> bool) -> Frame {
        let matching_frame = self.handle.frames.wait_for(|frame| frame.as_ref().is_some_and(&predicate));
        let frame = await_with_timeout("a frame", matching_frame).await;
        frame.ok().and_then(|frame| frame.clone()).expect("the run ended before a matching frame")
    }

    /// Waits for the next held action. Returns its step number and caption.
    pub async fn wait_for_held_action(&mut self) -> (u32, String) {
        self.wait_for_event(|event| match &event.kind {
            EventKind::ActionHeld { caption, .. } => Some((event.step, caption.clone())),
            _ => None,
        })
        .await
    }

    pub async fn wait_for_prompt(&mut self) -> Prompt {
        self.wait_for_event(|event| match &event.kind {
            EventKind::PromptOpened { prompt } => Some(Prompt::clone(prompt)),
            _ => None,
        })
        .await
    }

    pub async fn wait_for_approval_request(&mut self) -> (u32, ApprovalRequest) {
        match self.wait_for_prompt().await {
            Prompt { id, kind: PromptKind::Approval { request }, .. } => (id, *request),
            other => panic!("expected an approval prompt, got {other:?}"),
        }
    }

    pub async fn wait_for_result(&mut self) -> RunResult {
        self.wait_for_event_kind(|kind| matches!(kind, EventKind::Finished { .. })).await;
        let run_task = self.run_task.take().expect("the result was already taken");
        await_with_timeout("the result", run_task).await.expect("the run task panicked")
    }

    pub fn has_event(&self, predicate: impl Fn(&EventKind) -> bool) -> bool {
        self.events.iter().any(|event| predicate(&event.kind))
    }
}
