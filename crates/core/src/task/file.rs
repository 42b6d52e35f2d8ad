//! Parsing and serializing task files.

use std::fmt;

use serde::{Deserialize, de::DeserializeOwned};
use serde_saphyr::{Spanned, UserMessageFormatter};

use super::comments::reject_truncated_text;
use crate::{StepKind, Task};

pub const MAX_TASK_FILE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskError {
    pub line: Option<u32>,
    pub path: Option<ErrorPath>,
    pub message: String,
}

/// A top-level key, and the zero-based index of an item if its value is a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ErrorPath {
    pub key: &'static str,
    pub index: Option<usize>,
}

impl TaskError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, path: None, message: message.into() }
    }
}

impl fmt::Display for TaskError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(formatter, "line {line}: ")?;
        }
        match self.path {
            Some(ErrorPath { key, index: Some(item) }) => {
                write!(formatter, "{} {}: ", key.trim_end_matches('s'), item + 1)?
            }
            Some(ErrorPath { key, index: None }) => write!(formatter, "{key}: ")?,
            None => {}
        }
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for TaskError {}

/// Parses YAML or JSON with the options and limits of a task file.
pub fn parse_yaml<T: DeserializeOwned>(text: &str) -> Result<T, TaskError> {
    if text.len() > MAX_TASK_FILE_BYTES {
        return Err(TaskError::new(format!("the file is larger than {} MiB", MAX_TASK_FILE_BYTES >> 20)));
    }
    reject_truncated_text(text)?;
    let options = serde_saphyr::options! {
        null_as_string: true,
        coerce_quoted_scalars: true,
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let rendered = error.render_with_formatter(&UserMessageFormatter);
        let message = rendered.rsplit_once(" at line ").map_or(rendered.as_str(), |(message, _)| message);
        let line = error.location().and_then(|location| u32::try_from(location.line()).ok());
        TaskError { line, path: None, message: rewrite_parser_message(message) }
    })
}

/// Replaces the parser's references to Rust types and parser events with the terms of a task file.
fn rewrite_parser_message(message: &str) -> String {
    const REPLACEMENTS: [(&str, &str); 9] = [
        (
            "data did not match any variant of untagged enum FilePaths",
            "`file` is a path or a list of paths; quote a path that is a number",
        ),
        ("unknown field", "unknown key"),
        ("missing field", "missing key"),
        ("unknown variant", "unknown value"),
        ("invalid u32", "expected a whole number from 0, with no unit or decimal point"),
        ("invalid i32", "expected a whole number"),
        ("invalid f64", "expected a number"),
        (
            "expected mapping start",
            "expected `key: value`, with an ordinary space after the colon (comments start with #)",
        ),
        ("expected sequence start", "expected a list, with `- ` before each item"),
    ];
    REPLACEMENTS.iter().fold(message.to_owned(), |message, (from, to)| message.replace(from, to))
}

impl Task {
    /// Reads and validates a task file.
    pub fn parse(text: &str) -> Result<Self, TaskError> {
        if text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').is_empty() {
            return Err(TaskError::new("the task is empty; it needs a `url`, and a `goal` or `steps`"));
        }
        let mut task: Self = parse_yaml(text)?;
        if task.validate().is_ok() {
            return Ok(task);
        }
        let source: SourceSpans = parse_yaml(text).unwrap_or_default();
        source.keep_nulls_as_text(&mut task);
        match task.validate() {
            Ok(()) => Ok(task),
            Err(error) => Err(TaskError { line: error.path.and_then(|path| source.get_line(path)), ..error }),
        }
    }

    pub fn to_yaml(&self) -> String {
        serde_saphyr::to_string(self).expect("a task is plain data")
    }
}

/// A second parse of the file, for what `Task` does not keep: line numbers, and scalars that YAML reads as null.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceSpans {
    url: Option<Spanned<String>>,
    goal: Option<Spanned<String>>,
    browser: Option<Spanned<SourceItem>>,
    steps: Vec<Spanned<SourceItem>>,
    inputs: Vec<Spanned<SourceItem>>,
    assertions: Vec<Spanned<SourceItem>>,
    masks: Vec<Spanned<SourceItem>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceItem {
    text: String,
    option: String,
}

impl SourceSpans {
    /// Where a value is required, a scalar such as `Null` is that literal text.
    fn keep_nulls_as_text(&self, task: &mut Task) {
        let keep = |value: &mut Option<String>, word: &String| {
            if value.is_none() && !word.is_empty() {
                *value = Some(word.clone());
            }
        };
        for (step, source) in task.steps.iter_mut().zip(&self.steps) {
            match step.kind {
                StepKind::Type if step.secret.is_none() => keep(&mut step.text, &source.value.text),
                StepKind::Select => keep(&mut step.option, &source.value.option),
                _ => {}
            }
        }
        for (input, source) in task.inputs.iter_mut().zip(&self.inputs).filter(|(input, _)| input.secret.is_none()) {
            keep(&mut input.text, &source.value.text);
        }
    }

    fn get_line(&self, ErrorPath { key, index }: ErrorPath) -> Option<u32> {
        let location = match key {
            "url" => self.url.as_ref()?.referenced,
            "goal" => self.goal.as_ref()?.referenced,
            "browser" => self.browser.as_ref()?.referenced,
            "steps" => self.steps.get(index?)?.referenced,
            "inputs" => self.inputs.get(index?)?.referenced,
            "assertions" => self.assertions.get(index?)?.referenced,
            _ => self.masks.get(index?)?.referenced,
        };
        location.line().try_into().ok()
    }
}
