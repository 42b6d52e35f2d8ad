//! The run directory: appending, reading, verifying, redacting, comparing and exporting. [`RunModel`] is the fold of a
//! run's events that every view queries. This crate does not depend on a browser or a decider.

mod approvals;
mod chain;
mod diff;
mod error;
mod event_reader;
mod export;
mod files;
mod format;
mod frame_format;
mod frame_reader;
mod frame_writer;
mod history;
mod latest_run;
mod mask_matcher;
mod migration;
mod model;
mod redact;
mod run_directory;
mod verify;
mod writer;

pub use approvals::{Approval, ApprovalList, ApprovalOutcome, format_approvals_csv, list_approvals};
pub use diff::{DiffRow, DiffStep, RunDiff, diff_runs};
pub use error::JournalError;
pub use event_reader::EventReader;
pub use export::{ExportFormat, export_run};
pub use files::RECORDING_FILE;
pub use format::{
    format_authorization, format_cost, format_denials, format_duration, format_option, format_status, format_write,
    is_control_character, rank_options, sanitize_line,
};
pub use frame_reader::{FrameReader, FrameRecord};
pub use frame_writer::FrameWriter;
pub use history::{RunSummary, delete_run, generate_run_path, get_default_runs_directory, list_runs};
pub use latest_run::{get_unconfirmed_action_warning, set_latest_run};
pub use mask_matcher::MaskMatcher;
pub use model::{
    ActionCompletion, ActionId, ActionRecord, Change, Cost, HeldAction, Note, PromptId, PromptRecord, PromptResponse,
    QuestionScore, RequestId, RequestRecord, RequestVerdict, RunModel, RunStart, RunState, StepDetail, StepRecord,
    TimelineEntry, Viewport, format_prompt_title, score_question,
};
pub use redact::{RedactionSummary, redact_run};
pub use run_directory::RunDirectory;
pub use verify::{VerifyResult, verify_run};
pub use writer::{JournalWriter, add_note};
