//! The public interface of a page. Every value and error that contains page text is redacted here.
//!
//! The modules behind it redact each frame's text with that frame's origin, before truncation. The pass here adds no
//! origin, so it never makes a token typeable.

use std::sync::Arc;

use async_trait::async_trait;
use pilothouse_core::{
    Action, ActionContext, ActionError, ActionResult, Assertion, BrowserEvent, Control, Digest, Explanation, Mask,
    Observation, PageContent, Point, Rect, Tab, Target, UserInputEvent, VisitText,
};
use pilothouse_privacy::{MaskedFrame, Redacted, Redactor};

use crate::{
    Browser, BrowserError, FrameRateMode, ObserveOptions, PageOptions, Result,
    act::{ManualInput, execute_action, wait_until_clickable},
    capture::Capture,
    page::Page,
};

/// The operations that send no input to the page. They apply to the active tab.
#[async_trait]
pub trait PageReader: Send + Sync {
    fn url(&self) -> Redacted<String>;

    /// Whether a JavaScript dialog is open.
    fn has_dialog(&self) -> bool;

    fn tabs(&self) -> Redacted<Vec<Tab>>;

    /// Returns the events since the previous call.
    fn drain_events(&self) -> Redacted<Vec<BrowserEvent>>;

    fn cdp_call_count(&self) -> u32;

    /// Takes a snapshot of every visible frame.
    async fn observe(&self, options: &ObserveOptions) -> Result<Redacted<Observation>>;

    /// Resolves each `Target` of `action` in all visible frames, waiting up to `PageOptions::step_timeout` for it.
    /// The action's other fields, such as the text to type, are returned unchanged.
    async fn locate(&self, action: &Action<Target>)
    -> Result<Result<Action<Redacted<Control>>, Redacted<ActionError>>>;

    /// Reads the part of the page that `action` would affect.
    async fn read_action_context(
        &self,
        action: &Action<Control>,
    ) -> Result<Result<Redacted<ActionContext>, Redacted<ActionError>>>;

    /// Returns whether each assertion passes. All fail while a JavaScript dialog is open.
    async fn evaluate_assertions(&self, assertions: &[Assertion]) -> Result<Vec<bool>>;

    async fn is_text_visible(&self, text: &str) -> Result<bool>;

    /// Returns the visible controls, on or off screen, whose name and row contain every word of `query`.
    async fn search_controls(&self, query: &str) -> Result<Redacted<Vec<Control>>>;

    async fn read_content(&self) -> Result<Redacted<PageContent>>;

    /// Explains why the element at `point` is or is not offered to a decider.
    async fn explain_point(&self, point: Point) -> Result<Redacted<Explanation>>;

    /// Like `explain_point`, for every control, including hidden ones, whose name contains the words of `name`.
    async fn explain_name(&self, name: &str) -> Result<Redacted<Vec<Explanation>>>;

    /// Scrolls `control` into view without input events, and returns its new rectangle.
    async fn scroll_into_view(&self, control: &Control) -> Result<Rect>;

    /// Returns the last masked frame instead if a dialog is open or the positions of private content stay unknown.
    async fn screenshot(&self) -> Result<MaskedFrame>;

    /// Waits for the downloads that are pending, and returns the first failure that no action has returned.
    async fn wait_for_downloads(&self) -> Redacted<Option<ActionError>>;

    /// Applies `mask` to every later frame. Fails if the browser rejects its selector.
    async fn add_mask(&self, mask: Mask) -> Result<()>;

    /// Replaces any running screencast.
    async fn start_screencast(&self, mode: FrameRateMode, on_frame: Box<dyn Fn(MaskedFrame) + Send + Sync>);

    async fn stop_screencast(&self);
}

/// The operations that change the page, its tabs or its scope.
#[async_trait]
pub trait PageInput: Send + Sync {
    /// Extends the scope to `url`, which the user has allowed.
    fn add_to_scope(&self, url: &str);

    /// Executes `action` and waits for the page to settle. `approved` is the `ActionContext::digest` that was
    /// authorized: if the context has another digest when the input arrives, the in-page guard cancels the input.
    /// `number` identifies the action in each `RequestCause`. It returns only when the gate holds no request.
    async fn act(
        &self,
        action: Action<Control>,
        number: u32,
        approved: Option<&Digest>,
    ) -> Result<Redacted<ActionResult>>;

    /// Returns why a click would not reach `control`, if that lasts for `PageOptions::step_timeout`.
    async fn wait_until_clickable(&self, control: &Control) -> Result<Redacted<Option<ActionError>>>;

    /// Forgets the changed fields of the last `ActionContext`, after its action has saved them.
    fn accept_field_changes(&self);

    /// Dispatches `input` unchanged, and returns the actions that it completes. Typing is reported as one action, when
    /// the user leaves the field.
    async fn forward_user_input(&self, input: UserInputEvent) -> Result<Redacted<Vec<Action<Control>>>>;

    /// Returns the action for the field that the user was editing. Text typed in a private field becomes a secret.
    async fn flush_user_input(&self) -> Result<Redacted<Vec<Action<Control>>>>;

    async fn switch_tab(&self, index: u32) -> Result<()>;

    /// Fails for the first tab, which stays open until `close`.
    async fn close_tab(&self, index: u32) -> Result<()>;

    /// Closes the tabs that the page opened, and detaches from any other.
    async fn close(&self);
}

impl Browser {
    /// Opens a tab, or attaches to one if `BrowserOptions::attach` is set.
    pub async fn open_page(&self, options: PageOptions) -> Result<(Arc<dyn PageReader>, Box<dyn PageInput>)> {
        let redactor = options.redactor.clone();
        let page = Page::open(self.0.clone(), options).await.map_err(|error| redact_error(&redactor, error))?;
        let (capture, manual_input) = (Capture::new(page.clone()), Arc::new(ManualInput::new(page.clone())));
        let page = RedactingPage { page, capture, manual_input, redactor };
        Ok((Arc::new(page.clone()), Box::new(page)))
    }
}

#[derive(Clone)]
struct RedactingPage {
    page: Page,
    capture: Arc<Capture>,
    manual_input: Arc<ManualInput>,
    redactor: Redactor,
}

fn redact_error(redactor: &Redactor, error: BrowserError) -> BrowserError {
    redactor.redact(error).into_inner()
}

impl RedactingPage {
    fn redact_error<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| redact_error(&self.redactor, error))
    }

    fn redact_result<T: VisitText>(&self, result: Result<T>) -> Result<Redacted<T>> {
        self.redact_error(result).map(|value| self.redactor.redact(value))
    }
}

#[async_trait]
impl PageReader for RedactingPage {
    fn url(&self) -> Redacted<String> {
        self.redactor.redact(self.page.url())
    }

    fn has_dialog(&self) -> bool {
        self.page.get_dialog().is_some()
    }

    fn tabs(&self) -> Redacted<Vec<Tab>> {
        self.redactor.redact(self.page.tabs())
    }

    fn drain_events(&self) -> Redacted<Vec<BrowserEvent>> {
        self.redactor.redact(self.page.drain_events())
    }

    fn cdp_call_count(&self) -> u32 {
        self.page.cdp_call_count()
    }

    async fn observe(&self, options: &ObserveOptions) -> Result<Redacted<Observation>> {
        self.redact_result(self.page.observe(options).await)
    }

    async fn locate(
        &self,
        action: &Action<Target>,
    ) -> Result<Result<Action<Redacted<Control>>, Redacted<ActionError>>> {
        Ok(match self.redact_error(self.page.locate(action).await)? {
            Ok(action) => Ok(action.map(|control| self.redactor.redact(control))),
            Err(error) => Err(self.redactor.redact(error)),
        })
    }

    async fn read_action_context(
        &self,
        action: &Action<Control>,
    ) -> Result<Result<Redacted<ActionContext>, Redacted<ActionError>>> {
        Ok(match self.redact_error(self.page.read_action_context(action).await)? {
            Ok(context) => Ok(self.redactor.redact(context)),
            Err(error) => Err(self.redactor.redact(error)),
        })
    }

    async fn evaluate_assertions(&self, assertions: &[Assertion]) -> Result<Vec<bool>> {
        self.redact_error(self.page.evaluate_assertions(assertions).await)
    }

    async fn is_text_visible(&self, text: &str) -> Result<bool> {
        self.redact_error(self.page.is_text_visible(text).await)
    }

    async fn search_controls(&self, query: &str) -> Result<Redacted<Vec<Control>>> {
        self.redact_result(self.page.search_controls(query).await)
    }

    async fn read_content(&self) -> Result<Redacted<PageContent>> {
        self.redact_result(self.page.read_content().await)
    }

    async fn explain_point(&self, point: Point) -> Result<Redacted<Explanation>> {
        self.redact_result(self.page.explain_point(point).await)
    }

    async fn explain_name(&self, name: &str) -> Result<Redacted<Vec<Explanation>>> {
        self.redact_result(self.page.explain_name(name).await)
    }

    async fn scroll_into_view(&self, control: &Control) -> Result<Rect> {
        self.redact_error(self.page.scroll_into_view(control).await)
    }

    async fn screenshot(&self) -> Result<MaskedFrame> {
        self.redact_error(self.capture.take_screenshot().await)
    }

    async fn wait_for_downloads(&self) -> Redacted<Option<ActionError>> {
        self.page.wait_for_responses().await;
        self.page.downloads.wait_until_idle(&self.page).await;
        self.redactor.redact(self.page.downloads.take_failure())
    }

    async fn add_mask(&self, mask: Mask) -> Result<()> {
        self.redact_error(self.capture.add_mask(mask).await)
    }

    async fn start_screencast(&self, mode: FrameRateMode, on_frame: Box<dyn Fn(MaskedFrame) + Send + Sync>) {
        self.capture.start_screencast(mode, on_frame).await;
    }

    async fn stop_screencast(&self) {
        self.capture.stop_screencast().await;
    }
}

#[async_trait]
impl PageInput for RedactingPage {
    fn add_to_scope(&self, url: &str) {
        self.page.add_to_scope(url);
    }

    async fn act(
        &self,
        action: Action<Control>,
        number: u32,
        approved: Option<&Digest>,
    ) -> Result<Redacted<ActionResult>> {
        self.redact_result(execute_action(&self.page, &self.capture, action, number, approved).await)
    }

    async fn wait_until_clickable(&self, control: &Control) -> Result<Redacted<Option<ActionError>>> {
        self.redact_result(wait_until_clickable(&self.page, control).await)
    }

    fn accept_field_changes(&self) {
        self.page.accept_field_changes();
    }

    async fn forward_user_input(&self, input: UserInputEvent) -> Result<Redacted<Vec<Action<Control>>>> {
        self.redact_result(self.manual_input.forward_event(input).await)
    }

    async fn flush_user_input(&self) -> Result<Redacted<Vec<Action<Control>>>> {
        self.redact_result(self.manual_input.flush_edit().await)
    }

    async fn switch_tab(&self, index: u32) -> Result<()> {
        self.redact_error(self.page.switch_tab(index).await)
    }

    async fn close_tab(&self, index: u32) -> Result<()> {
        self.redact_error(self.page.close_tab(index).await)
    }

    async fn close(&self) {
        self.capture.stop_screencast().await;
        self.page.close().await;
    }
}
