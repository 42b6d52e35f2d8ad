//! A page and a decider that need no browser and no model.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use parking_lot::Mutex;
use pilothouse_browser::{FrameRateMode, ObserveOptions, PageInput, PageReader, Result};
use pilothouse_core::*;
use pilothouse_decider::{CallLog, DecideError, Decider, Models, async_trait, build_empty_decision};
use pilothouse_privacy::{MaskedFrame, Redacted, Redactor};
use tempfile::TempDir;
use tokio::{sync::Notify, task::JoinHandle};

use crate::{RunHandle, RunOptions, Settings, context::RunContext, gate::GatedInput, setup::run_to_completion};

pub const URL: &str = "https://shop.example/";

pub struct FakePage {
    redactor: Redactor,
    pub state: Mutex<PageState>,
    /// Resumes an `act` that `PageState::is_input_blocked` suspended.
    pub unblock: Notify,
}

#[derive(Default)]
pub struct PageState {
    /// The page has one button for each name. Its ID is its index.
    pub buttons: Vec<&'static str>,
    /// The page's text, which is also the context of every action.
    pub text: String,
    /// Each click appends to `text`.
    pub is_responsive: bool,
    pub is_input_blocked: bool,
    pub events: Vec<BrowserEvent>,
    /// The captions of the actions that reached the page, after the start URL.
    pub received: Vec<String>,
}

impl FakePage {
    fn list_controls(&self) -> Vec<Control> {
        let build_button =
            |(name, id): (&&str, u32)| Control { id, role: Role::Button, name: (*name).into(), ..Control::default() };
        self.state.lock().buttons.iter().zip(0..).map(build_button).collect()
    }

    fn reject<T>(&self, reason: Reason) -> Result<T, Redacted<ActionError>> {
        Err(self.redactor.redact(ActionError { reason, message: format!("{reason:?}") }))
    }
}

#[async_trait]
impl PageReader for FakePage {
    fn url(&self) -> Redacted<String> {
        self.redactor.redact(URL.to_owned())
    }

    fn has_dialog(&self) -> bool {
        false
    }

    fn tabs(&self) -> Redacted<Vec<Tab>> {
        self.redactor.redact(Vec::new())
    }

    fn drain_events(&self) -> Redacted<Vec<BrowserEvent>> {
        self.redactor.redact(std::mem::take(&mut self.state.lock().events))
    }

    fn cdp_call_count(&self) -> u32 {
        0
    }

    async fn observe(&self, _: &ObserveOptions) -> Result<Redacted<Observation>> {
        let lines = vec![Line { text: self.state.lock().text.clone(), ..Line::default() }];
        Ok(self.redactor.redact(Observation {
            url: URL.into(),
            controls: self.list_controls(),
            lines,
            ..Observation::default()
        }))
    }

    async fn locate(
        &self,
        action: &Action<Target>,
    ) -> Result<Result<Action<Redacted<Control>>, Redacted<ActionError>>> {
        Ok(action.clone().try_map(|target| {
            match self.list_controls().into_iter().find(|control| control.name == target.name) {
                Some(control) => Ok(self.redactor.redact(control)),
                None => self.reject(Reason::TargetNotFound),
            }
        }))
    }

    async fn read_action_context(
        &self,
        action: &Action<Control>,
    ) -> Result<Result<Redacted<ActionContext>, Redacted<ActionError>>> {
        let nearby_text = self.state.lock().text.clone();
        let (target, digest) = (action.target().cloned(), Digest::hash(&nearby_text));
        Ok(Ok(self.redactor.redact(ActionContext {
            url: URL.into(),
            target,
            nearby_text,
            digest,
            ..ActionContext::default()
        })))
    }

    async fn evaluate_assertions(&self, assertions: &[Assertion]) -> Result<Vec<bool>> {
        let text = self.state.lock().text.clone();
        Ok(assertions
            .iter()
            .map(|assertion| assertion.text_contains.as_ref().is_some_and(|part| text.contains(part)))
            .collect())
    }

    async fn is_text_visible(&self, text: &str) -> Result<bool> {
        Ok(self.state.lock().text.contains(text))
    }

    async fn search_controls(&self, _: &str) -> Result<Redacted<Vec<Control>>> {
        Ok(self.redactor.redact(self.list_controls()))
    }

    async fn read_content(&self) -> Result<Redacted<PageContent>> {
        Ok(self.redactor.redact(PageContent::default()))
    }

    async fn explain_point(&self, _: Point) -> Result<Redacted<Explanation>> {
        unreachable!("no test asks for an explanation")
    }

    async fn explain_name(&self, _: &str) -> Result<Redacted<Vec<Explanation>>> {
        unreachable!("no test asks for an explanation")
    }

    async fn scroll_into_view(&self, control: &Control) -> Result<Rect> {
        Ok(control.rect)
    }

    async fn screenshot(&self) -> Result<MaskedFrame> {
        Ok(self.redactor.mask_frame(Frame::new([], 1, 0), &[]).unwrap())
    }

    async fn wait_for_downloads(&self) -> Redacted<Option<ActionError>> {
        self.redactor.redact(None)
    }

    async fn add_mask(&self, _: Mask) -> Result<()> {
        Ok(())
    }

    async fn start_screencast(&self, _: FrameRateMode, _: Box<dyn Fn(MaskedFrame) + Send + Sync>) {}

    async fn stop_screencast(&self) {}
}

struct FakeInput(Arc<FakePage>);

#[async_trait]
impl PageInput for FakeInput {
    fn add_to_scope(&self, _: &str) {}

    async fn act(&self, action: Action<Control>, _: u32, approved: Option<&Digest>) -> Result<Redacted<ActionResult>> {
        let page = &self.0;
        let mut result = ActionResult {
            delivery: DeliveryStatus::EffectSeen,
            error: None,
            point: None,
            act_ms: 0.0,
            settle_ms: 0.0,
        };
        if approved.is_some_and(|digest| *digest != Digest::hash(&page.state.lock().text)) {
            result.delivery = DeliveryStatus::StoppedByGuard;
            result.error = page.reject::<()>(Reason::TargetChanged).err().map(Redacted::into_inner);
        } else if action != (Action::Navigate { url: URL.into() }) {
            let caption = describe_action(&action, str::to_owned);
            page.state.lock().received.push(caption.clone());
            if page.state.lock().is_input_blocked {
                page.unblock.notified().await;
            }
            let state = &mut *page.state.lock();
            state.text.extend(state.is_responsive.then_some(caption));
        }
        Ok(page.redactor.redact(result))
    }

    async fn wait_until_clickable(&self, _: &Control) -> Result<Redacted<Option<ActionError>>> {
        Ok(self.0.redactor.redact(None))
    }

    fn accept_field_changes(&self) {}

    async fn forward_user_input(&self, _: UserInputEvent) -> Result<Redacted<Vec<Action<Control>>>> {
        self.flush_user_input().await
    }

    async fn flush_user_input(&self) -> Result<Redacted<Vec<Action<Control>>>> {
        Ok(self.0.redactor.redact(Vec::new()))
    }

    async fn switch_tab(&self, _: u32) -> Result<()> {
        Ok(())
    }

    async fn close_tab(&self, _: u32) -> Result<()> {
        Ok(())
    }

    async fn close(&self) {}
}

/// Returns its decisions in order, and panics when none is left.
#[derive(Default)]
pub struct ScriptedDecider {
    pub decisions: Mutex<VecDeque<Decision>>,
    pub recipient: Option<String>,
    pub call_count: AtomicU32,
}

impl ScriptedDecider {
    pub fn new(decisions: impl IntoIterator<Item = Decision>) -> Self {
        Self { decisions: Mutex::new(decisions.into_iter().collect()), ..Self::default() }
    }
}

#[async_trait]
impl Decider for ScriptedDecider {
    fn name(&self) -> &str {
        "scripted"
    }

    fn recipient(&self) -> Option<String> {
        self.recipient.clone()
    }

    async fn decide(
        &self,
        _: &Redacted<DecisionInput>,
        _: Option<&str>,
        _: &mut CallLog,
    ) -> Result<Decision, DecideError> {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        let decision = self.decisions.lock().pop_front();
        Ok(decision.expect("the script has no decision left"))
    }
}

pub fn decide_action(action: Action<ControlId>, confidence: f64) -> Decision {
    build_empty_decision(NextStep::Act { action }, confidence)
}

pub fn decide_click(target: ControlId) -> Decision {
    decide_action(Action::Click { target }, 1.0)
}

pub fn decide_done(evidence: Option<&str>) -> Decision {
    build_empty_decision(NextStep::Done { evidence: evidence.map(str::to_owned) }, 1.0)
}

/// A run on a page with the buttons "Details" (ID 0) and "Pay now" (ID 1).
pub struct TestRun {
    pub context: Arc<RunContext>,
    pub handle: RunHandle,
    pub page: Arc<FakePage>,
    pub decider: Arc<ScriptedDecider>,
    _directory: TempDir,
}

impl TestRun {
    /// `task` is a task file without its `url`.
    pub async fn new(task: &str, decider: ScriptedDecider, configure: impl FnOnce(&mut RunOptions)) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let task = Task::parse(&format!("url: {URL}\n{task}")).unwrap();
        let mut options = Settings::default().run_options(task, &[]).unwrap();
        options.runs_directory = Some(directory.path().to_owned());
        options.budgets.step_timeout_ms = 0;
        configure(&mut options);
        let state = PageState {
            buttons: vec!["Details", "Pay now"],
            text: "Total $84.00".into(),
            is_responsive: true,
            ..PageState::default()
        };
        let page =
            Arc::new(FakePage { redactor: options.redactor.clone(), state: Mutex::new(state), unblock: Notify::new() });
        let decider = Arc::new(decider);
        let models = Models::new(decider.clone(), &options.decider).unwrap();
        let (context, handle) = options.validate_with_models(models).unwrap().create_context().unwrap();
        context.page.set_page(GatedInput::build_page(page.clone(), Box::new(FakeInput(page.clone())))).await.unwrap();
        Self { context, handle, page, decider, _directory: directory }
    }

    pub fn start(&self) -> JoinHandle<RunResult> {
        tokio::spawn(run_to_completion(self.context.clone(), self.context.options.task.parse_steps().unwrap()))
    }

    pub async fn run(&self) -> RunResult {
        self.start().await.unwrap()
    }

    /// Skips events until `select` returns a value. Panics if the run finishes first.
    pub async fn wait_for_event<T>(&mut self, select: impl Fn(EventKind) -> Option<T>) -> T {
        loop {
            if let Some(value) = select(self.handle.events.recv().await.expect("the run finished first").kind) {
                return value;
            }
        }
    }

    pub async fn wait_for_prompt(&mut self) -> Prompt {
        self.wait_for_event(|event| if let EventKind::PromptOpened { prompt } = event { Some(*prompt) } else { None })
            .await
    }

    pub fn answer_prompt(&self, prompt: &Prompt, yes: bool) {
        self.handle.controller.send(Command::Answer { id: prompt.id, yes, text: None });
    }

    pub fn list_received(&self) -> Vec<String> {
        self.page.state.lock().received.clone()
    }
}
