//! The CDP events that this crate handles, with only the fields that it reads.
//!
//! The generated event types fail to deserialize when a newer browser adds a value to one of their enums.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Event {
    #[serde(rename = "Target.attachedToTarget")]
    Attached { session_id: String, target_info: TargetInfo },
    #[serde(rename = "Target.detachedFromTarget")]
    Detached { session_id: String },
    #[serde(rename = "Inspector.targetCrashed")]
    Crashed {},
    #[serde(rename = "Runtime.executionContextCreated")]
    ContextCreated { context: ContextDescription },
    #[serde(rename = "Runtime.executionContextDestroyed")]
    ContextDestroyed { execution_context_unique_id: String },
    #[serde(rename = "Runtime.executionContextsCleared")]
    ContextsCleared {},
    #[serde(rename = "Runtime.exceptionThrown")]
    ExceptionThrown { exception_details: ExceptionDetails },
    #[serde(rename = "Runtime.consoleAPICalled")]
    ConsoleApiCalled { r#type: String, args: Vec<RemoteObject> },
    #[serde(rename = "Runtime.bindingCalled")]
    BindingCalled { name: String, payload: String, execution_context_id: i64 },
    #[serde(rename = "Page.frameAttached")]
    FrameAttached { frame_id: String, parent_frame_id: String },
    #[serde(rename = "Page.frameDetached")]
    FrameDetached { frame_id: String, reason: String },
    #[serde(rename = "Page.frameRequestedNavigation")]
    NavigationRequested { frame_id: String, url: String, disposition: String },
    #[serde(rename = "Page.frameStartedNavigating")]
    NavigationStarted { frame_id: String, loader_id: String, navigation_type: String },
    #[serde(rename = "Page.frameNavigated")]
    Navigated { frame: FrameInfo },
    #[serde(rename = "Page.navigatedWithinDocument")]
    NavigatedWithinDocument { frame_id: String, url: String },
    #[serde(rename = "Page.frameStoppedLoading")]
    StoppedLoading { frame_id: String },
    #[serde(rename = "Page.windowOpen")]
    WindowOpening { url: String },
    #[serde(rename = "Page.javascriptDialogOpening")]
    DialogOpening { r#type: String, message: String, default_prompt: Option<String>, frame_id: Option<String> },
    #[serde(rename = "Page.javascriptDialogClosed")]
    DialogClosed {},
    #[serde(rename = "Page.fileChooserOpened")]
    FileChooserOpened { frame_id: String, mode: String, backend_node_id: i64 },
    #[serde(rename = "Page.screencastFrame")]
    ScreencastFrame(ScreencastFrame),
    #[serde(rename = "Input.dragIntercepted")]
    DragIntercepted { data: Value },
    #[serde(rename = "Network.requestWillBeSent")]
    RequestSent { request_id: String, request: Request, r#type: Option<String> },
    #[serde(rename = "Network.responseReceived")]
    ResponseReceived { response: Response },
    #[serde(rename = "Network.loadingFinished")]
    RequestFinished { request_id: String },
    #[serde(rename = "Network.loadingFailed")]
    RequestFailed { request_id: String, error_text: String },
    #[serde(rename = "Fetch.requestPaused")]
    RequestPaused(RequestPaused),
    #[serde(rename = "Fetch.authRequired")]
    AuthRequired { request_id: String, auth_challenge: AuthChallenge },
    #[serde(rename = "Browser.downloadWillBegin")]
    DownloadStarted { frame_id: String, guid: String, url: String, suggested_filename: String },
    #[serde(rename = "Browser.downloadProgress")]
    DownloadProgress { guid: String, state: String, received_bytes: f64 },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    pub r#type: String,
    pub url: String,
    pub title: String,
    pub opener_id: Option<String>,
    pub parent_frame_id: Option<String>,
    pub browser_context_id: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContextDescription {
    pub id: i64,
    pub unique_id: String,
    pub name: String,
    pub origin: String,
    pub aux_data: ContextAuxData,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContextAuxData {
    pub frame_id: String,
    pub is_default: bool,
}

#[derive(Debug, Deserialize)]
pub struct ExceptionDetails {
    pub text: String,
    pub exception: Option<RemoteObject>,
}

impl ExceptionDetails {
    pub fn format_message(&self) -> String {
        let message = self.exception.as_ref().map(RemoteObject::to_text).unwrap_or_else(|| self.text.clone());
        message.split("\n    at ").next().unwrap_or_default().to_owned()
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteObject {
    pub value: Option<Value>,
    pub description: Option<String>,
    pub object_id: Option<String>,
}

impl RemoteObject {
    pub fn to_text(&self) -> String {
        let text = self.value.as_ref().and_then(Value::as_str).or(self.description.as_deref());
        text.unwrap_or_default().to_owned()
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameInfo {
    pub id: String,
    pub parent_id: Option<String>,
    pub url: String,
    #[serde(default)]
    pub url_fragment: String,
    /// Set only on the browser's error page.
    pub unreachable_url: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScreencastFrame {
    pub data: String,
    pub metadata: ScreencastFrameMetadata,
    pub session_id: i64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ScreencastFrameMetadata {
    /// Seconds since the Unix epoch, on the browser's clock.
    pub timestamp: f64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Request {
    pub url: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestDetails {
    pub url: String,
    pub method: String,
    pub headers: HashMap<String, String>,
    pub post_data: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Response {
    pub url: String,
    pub status: u16,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestPaused {
    pub request_id: String,
    pub request: RequestDetails,
    pub frame_id: String,
    pub resource_type: String,
    pub response_status_code: Option<u16>,
    #[serde(default)]
    pub response_headers: Vec<Header>,
    pub response_error_reason: Option<String>,
}

impl RequestPaused {
    /// Whether it is paused at the response stage, having been sent.
    pub fn is_response(&self) -> bool {
        self.response_status_code.is_some() || self.response_error_reason.is_some()
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Header {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Deserialize)]
pub struct AuthChallenge {
    pub origin: String,
}
