//! The data types that the other crates share, and the parsing and validation of a task. Nothing here does IO.

// Lets `#[derive(VisitText)]` name this crate from inside it.
extern crate self as pilothouse_core;

mod action;
mod action_context;
mod caption;
mod command;
mod content;
mod control;
mod decision;
mod event;
mod frame;
mod key;
mod observation;
mod opaque;
mod page;
mod price;
mod request;
mod result;
mod role;
mod rule;
mod task;
mod url;
mod visit_text;

pub use pilothouse_derive::VisitText;

pub use self::{
    action::{
        Action, ActionError, ActionResult, DeliveryStatus, Direction, FilePaths, InputValue, TabSelector, Target,
    },
    action_context::{ActionContext, Field, FieldChange, Submission},
    caption::{DescribeTarget, describe_action},
    command::{Breakpoints, Command, UserInputEvent},
    content::{Block, BlockKind, PageContent},
    control::{Control, ControlId, Range, SelectOption, is_same_name},
    decision::{
        ChecklistItem, ChecklistStatus, Decision, DecisionInput, FeatureContribution, HistoryEntry, MIN_CONFIDENCE,
        ModelCall, NextStep, ProbabilitySource, QuestionResult, ScoreExplanation, ScoredOption,
    },
    event::{
        ApprovalRequest, AuthorizationSource, Event, EventKind, NoteKind, Prompt, PromptKind, PromptOutcome,
        TokenSuffix,
    },
    frame::{Frame, TextBox},
    key::{Key, UnknownKey},
    observation::{ChangeKind, Dialog, Line, LineChange, LineKind, Observation},
    opaque::{Base64Image, Digest, Timestamp},
    page::{BrowserEvent, ControlAvailability, Explanation, Point, Rect, Tab},
    price::Price,
    request::{RequestSummary, SentWrite},
    result::{AssertionResult, Citation, Denial, Metrics, Reason, RunResult, Status},
    role::{DialogKind, InputKind, Role},
    rule::{Rule, RuleDecision},
    task::{
        Assertion, Emulation, ErrorPath, HttpAuth, Input, MAX_GOAL_LENGTH, MAX_ITEM_COUNT, MAX_NAME_LENGTH,
        MAX_STEP_COUNT, MAX_TASK_FILE_BYTES, MAX_TEXT_LENGTH, MAX_WAIT_MS, Mask, ParsedStep, Step, StepKind, Task,
        TaskError, parse_yaml,
    },
    url::{MAX_URL_LENGTH, UrlError, get_origin, is_in_domain, parse_host, parse_http_url},
    visit_text::VisitText,
};

/// For `skip_serializing_if`, which keeps default values out of the journal.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Truncates `text` to `max_length` characters and appends `…`. Redact first: a truncated secret may not match.
pub fn truncate(text: &str, max_length: usize) -> String {
    match text.char_indices().nth(max_length) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}
