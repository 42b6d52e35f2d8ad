//! `Prompter` asks a user and waits for the answer. Any number of prompts can be open, including during an action.

use std::{collections::HashMap, future::pending, sync::Arc, time::Duration};

use parking_lot::Mutex;
use pilothouse_core::{AuthorizationSource, EventKind, Prompt, PromptKind, PromptOutcome};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until},
};

use crate::{InteractionMode, RunOptions, events::EventSink, options::to_duration, run_control::RunControl};

pub(crate) struct Prompter {
    events: Arc<EventSink>,
    control: Arc<RunControl>,
    timeout: Duration,
    state: Mutex<PrompterState>,
}

struct PrompterState {
    mode: InteractionMode,
    last_id: u32,
    open_prompts: HashMap<u32, oneshot::Sender<PromptResponse>>,
}

pub(crate) struct PromptResponse {
    id: u32,
    pub outcome: PromptOutcome,
    /// The requested value, or the instruction that came with a denial.
    pub text: Option<String>,
    /// The user also wants the prompt's rule saved.
    pub is_permanent: bool,
}

impl PromptResponse {
    fn new(id: u32, outcome: PromptOutcome) -> Self {
        Self { id, outcome, text: None, is_permanent: false }
    }

    /// The user who answered, if the answer was yes.
    pub fn get_authorization(&self) -> Option<AuthorizationSource> {
        let is_approved = self.outcome == PromptOutcome::Yes;
        is_approved.then(|| AuthorizationSource::User { account: get_account_name(), prompt_id: self.id })
    }
}

impl Prompter {
    pub fn new(options: &RunOptions, events: Arc<EventSink>, control: Arc<RunControl>) -> Self {
        let state = PrompterState { mode: options.interaction_mode, last_id: 0, open_prompts: HashMap::new() };
        Self { events, control, timeout: to_duration(options.budgets.ask_timeout_ms), state: Mutex::new(state) }
    }

    pub fn mode(&self) -> InteractionMode {
        self.state.lock().mode
    }

    pub fn set_mode(&self, mode: InteractionMode) {
        self.state.lock().mode = mode;
    }

    /// The deadline of a prompt that opens now.
    pub fn get_deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }

    pub async fn prompt_user(&self, kind: PromptKind) -> PromptResponse {
        self.prompt_user_until(kind, self.get_deadline(), pending()).await
    }

    /// If `cancellation` resolves before the user answers, the prompt closes with its outcome. In a non-interactive
    /// run, the outcome is `No`.
    pub async fn prompt_user_until(
        &self,
        kind: PromptKind,
        deadline: Instant,
        cancellation: impl Future<Output = PromptOutcome>,
    ) -> PromptResponse {
        let (sender, answer) = oneshot::channel();
        let id = self.register_prompt(sender);
        if self.mode() == InteractionMode::NonInteractive {
            return PromptResponse::new(id, PromptOutcome::No);
        }
        let _paused = self.control.clock().pause();
        let expires_in_ms = deadline.saturating_duration_since(Instant::now()).as_millis() as u32;
        self.events.emit(EventKind::PromptOpened { prompt: Box::new(Prompt { id, expires_in_ms, kind }) });
        let mut closed = self.events.emit_on_drop(EventKind::PromptClosed { id, outcome: PromptOutcome::No, by: None });
        let expiry = async {
            sleep_until(deadline).await;
            // A prompt does not expire during manual control, since the user is present.
            self.control.wait_until_no_manual_control().await;
        };
        let response = tokio::select! {
            biased;
            Ok(answer) = answer => answer,
            outcome = cancellation => PromptResponse::new(id, outcome),
            () = expiry => PromptResponse::new(id, PromptOutcome::Expired),
        };
        let outcome = response.outcome;
        let by = matches!(outcome, PromptOutcome::Yes | PromptOutcome::No).then(get_account_name);
        closed.replace_event(EventKind::PromptClosed { id, outcome, by });
        response
    }

    pub fn answer_prompt(&self, id: u32, is_approved: bool, text: Option<String>) {
        let outcome = if is_approved { PromptOutcome::Yes } else { PromptOutcome::No };
        self.send_response(PromptResponse { text, ..PromptResponse::new(id, outcome) });
    }

    pub fn dismiss_prompt(&self, id: u32) {
        self.send_response(PromptResponse::new(id, PromptOutcome::Expired));
    }

    pub fn approve_permanently(&self, id: u32) {
        self.send_response(PromptResponse { is_permanent: true, ..PromptResponse::new(id, PromptOutcome::Yes) });
    }

    /// Only the first response to an open prompt has an effect.
    fn send_response(&self, response: PromptResponse) {
        if let Some(sender) = self.state.lock().open_prompts.remove(&response.id) {
            sender.send(response).ok();
        }
    }

    fn register_prompt(&self, sender: oneshot::Sender<PromptResponse>) -> u32 {
        let state = &mut *self.state.lock();
        state.open_prompts.retain(|_, sender| !sender.is_closed());
        state.last_id += 1;
        state.open_prompts.insert(state.last_id, sender);
        state.last_id
    }
}

fn get_account_name() -> String {
    whoami::username().unwrap_or_else(|_| "unknown".into())
}
