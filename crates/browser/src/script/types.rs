//! The arguments and results of the calls, other than the types of `pilothouse_core`. Results are not yet redacted.

use pilothouse_core::{Control, ControlId, Digest, Line, Point, Reason, Rect, StepKind, TextBox};
use serde::{Deserialize, Serialize};
use specta::Type;

/// What the page needs to find a control again, and to check that it has not changed.
#[derive(Serialize, Type)]
pub struct ControlHandle<'a> {
    id: ControlId,
    name: &'a str,
    fingerprint: &'a Digest,
}

impl<'a> From<&'a Control> for ControlHandle<'a> {
    fn from(control: &'a Control) -> Self {
        Self { id: control.id, name: &control.name, fingerprint: &control.fingerprint }
    }
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub title: String,
    pub locale: String,
    /// The document's HTTP status, if it is 400 or more.
    pub error_status: Option<u16>,
    pub width: u32,
    pub height: u32,
    pub above: u32,
    pub below: u32,
    /// One for each `CONTROL_PLACEHOLDER` in `lines`.
    pub controls: Vec<Control>,
    /// A heading has no prefix yet, and a frame or an omission has no text.
    pub lines: Vec<Line>,
    pub alerts: Vec<String>,
    #[serde(default)]
    pub modal: Option<String>,
    /// One for each line of the kind `frame`.
    pub frames: Vec<SnapshotFrame>,
    /// The number of elements queued for `take_opaque_host`.
    pub opaque_host_count: u32,
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotFrame {
    /// Absent if `register_frame` was not called for the frame's owner element.
    #[serde(default)]
    pub id: Option<String>,
    pub position: FramePosition,
    /// The part of the frame that is in the viewport.
    pub visible_rect: Rect,
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FramePosition {
    pub transform: FrameTransform,
    /// The description of the modal dialog that covers the frame.
    #[serde(default)]
    pub covered_by: Option<String>,
}

/// Maps a frame's coordinates to its parent's.
#[derive(Clone, Copy, Debug, Deserialize, Type)]
pub struct FrameTransform {
    pub x: f64,
    pub y: f64,
    pub scale: f64,
}

/// What a located control is for: an option of a custom select, or the target of an action.
#[derive(Clone, Copy, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum TargetPurpose {
    Option,
    #[serde(untagged)]
    Action(StepKind),
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct LocateResult {
    pub matches: Vec<Match>,
    /// The number of elements queued for `take_opaque_host`, if there is no match.
    pub opaque_host_count: u32,
}

#[derive(Deserialize, Type)]
pub struct Match {
    /// Lower for a better match, and comparable between frames.
    pub rank: u32,
    pub control: Control,
}

#[derive(Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ClickPointOptions<'a> {
    /// The `ActionContext::digest` that was authorized.
    pub approved_digest: Option<&'a Digest>,
    /// Whether to return `moving` for an unstable target, so that the caller retries.
    pub wait_for_stable: bool,
    /// False for hover and drop, which allow a disabled target and arm no input guard.
    pub is_click: bool,
}

#[derive(Deserialize, Type)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum ClickPointResult {
    Ready {
        point: Point,
        scrolled: bool,
    },
    Changed,
    Disabled,
    Moving,
    /// A row action that is not shown. Without `is_click`, the result is the point in its row that reveals it.
    Concealed,
    Covered {
        occluder: String,
    },
}

/// What the in-page guard did with the input, in increasing severity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum GuardResult {
    /// No event arrived.
    #[default]
    NoEvent,
    Passed,
    /// Cancelled, because it would have reached another element.
    WrongTarget,
    /// Cancelled, because the target or its context had changed.
    Changed,
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TypingState {
    #[serde(default)]
    pub error: Option<FieldError>,
    #[serde(default)]
    pub kind: FieldKind,
    /// How many presses of Backspace delete the field's selected text.
    #[serde(default)]
    pub backspace_count: u32,
}

/// How a field takes text.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    #[default]
    Plain,
    /// The field or its widget listens to key events.
    KeyListener,
    /// A row of inputs that each take a part of the text, as for a one-time code.
    Split,
    /// Only the editor's own shortcut can select its text.
    CodeEditor,
    /// Its text cannot be replaced, and a newline runs a command.
    Terminal,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ToggleState {
    On,
    Off,
    Mixed,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ListKind {
    /// The control opens its list.
    Popup,
    /// The control is the list.
    Standalone,
    Datalist,
}

/// Which options of a list are searched. All but `Rendered` scroll it.
#[derive(Clone, Copy, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum OptionSearchScope {
    Rendered,
    FromTop,
    Below,
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct OptionSearch {
    pub matches: Vec<Control>,
    /// The control is a list or refers to one, so no option elsewhere is its own.
    pub has_own_list: bool,
    /// The scrolling stopped before the end of the list.
    pub is_unfinished: bool,
    /// The match is already selected, in a list that allows several.
    pub is_selected: bool,
}

#[derive(Deserialize, Type)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum ScrollResult {
    Scrolled,
    Changed,
    /// Nothing scrolls natively, but the page may move its content on a wheel event at `point`.
    NeedsWheel {
        point: Point,
        delta: Point,
    },
}

#[derive(Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FileContent {
    pub name: String,
    pub mime_type: String,
    pub base64: String,
}

/// How many files a call of `showOpenFilePicker` takes.
#[derive(Clone, Copy, PartialEq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum FilePicker {
    Single,
    Multiple,
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct UploadState {
    /// The picker that waits for files.
    pub picker: Option<FilePicker>,
    /// The page cancelled the last `dragover`.
    pub accepts_drop: bool,
    /// The page read the files of the drop.
    pub were_files_read: bool,
}

/// Why a value could not be set.
#[derive(Deserialize, Type)]
pub struct FieldError {
    pub reason: Reason,
    /// Follows the control's label in the error message.
    pub detail: String,
}

#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct SettleResult {
    pub guard_result: GuardResult,
    pub has_effect: bool,
}

/// What the page reports about a link with a `download` attribute. Each other state follows one `Requested`.
#[derive(Deserialize, Type)]
#[serde(tag = "state", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum DownloadReport {
    Requested {
        url_prefix: String,
    },
    /// A script of the page cancelled it.
    Cancelled,
    /// The page fetched it, because the browser has no shared file system.
    Fetched {
        name: String,
        content_disposition: String,
        base64: String,
    },
    Failed {
        name: String,
        cause: String,
    },
}

#[derive(Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct MaskScanRequest<'a> {
    pub frame_ids: Vec<&'a str>,
    pub selectors: &'a [String],
    /// Earlier scans of this document are lost, so tracking starts again.
    pub should_restart: bool,
    /// There are new secrets or masked words, so all text must be sent again.
    pub resend_text: bool,
    /// Some child frame has a document that cannot be scanned.
    pub has_unreadable_frame: bool,
}

/// What one document has painted since the previous scan.
#[derive(Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct MaskScan {
    /// Milliseconds since the Unix epoch, on the browser's clock.
    pub scan_time: f64,
    pub viewport_size: (u32, u32),
    pub passages: Vec<Passage>,
    /// One for each of the request's frame IDs. Null for a frame outside the viewport.
    pub frames: Vec<Option<FrameBounds>>,
    /// The parser may have created a closed shadow root, which no script can find.
    pub may_have_new_closed_roots: bool,
    /// It lacks the private values in `passages`, until `mark_spans` adds them.
    pub result: ScanResult,
}

/// Null means unknown.
#[derive(Default, Deserialize, Type)]
pub struct ScanResult {
    pub masks: Option<Vec<Rect>>,
    pub texts: Option<Vec<TextBox>>,
}

/// Where a child frame has been painted since the previous scan.
#[derive(Clone, Copy, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FrameBounds {
    pub rect: Rect,
    /// The frame's viewport is stretched over `rect`. Otherwise any of its pixels can be anywhere in `rect`.
    pub is_exact: bool,
}

/// Text to search for private values.
#[derive(Deserialize, Type)]
pub struct Passage {
    pub id: u32,
    /// Each begins with a character that is not in the page: a newline if it starts a block, otherwise a space.
    pub pieces: Vec<String>,
}

/// A range in a passage. `start` and `end` are each a piece's index and a UTF-16 offset in that piece.
#[derive(Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    pub passage_id: u32,
    pub start: (u32, u32),
    pub end: (u32, u32),
}

/// What the hook knows of a request's cause.
#[derive(Clone, Copy, Deserialize, Type)]
pub struct ReportedCause {
    pub kind: CauseKind,
    /// The number of the document's last action when the request's callback chain started.
    pub action: u32,
}

#[derive(Clone, Copy, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    /// The chain started in a handler of the action's input.
    Input,
    /// The chain started in an untracked task, while the action's work went on.
    Inferred,
    /// The chain started in an untracked task, on an idle page.
    Unknown,
    Load,
    /// A poll, or another loop.
    Background,
}
