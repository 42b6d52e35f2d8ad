//! Aligns the actions of two runs, and compares their pages at the first difference.

use std::fmt;

use pilothouse_core::{Line, Status};
use serde::Serialize;
use similar::{Algorithm, ChangeTag, TextDiff, capture_diff_slices};
use specta::Type;

use crate::{ActionRecord, RunDirectory, RunModel, error::Result, format_status};

/// A smaller decrease of a margin is treated as noise.
const MIN_MARGIN_DECREASE: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct RunDiff {
    /// The two runs' actions, aligned.
    pub rows: Vec<DiffRow>,
    /// The index of the first of `rows` that is not `same`.
    pub first_difference: Option<u32>,
    /// The line diff from the left page to the right page at the first difference. Each line starts with `+ ` or `- `.
    pub page_change: Vec<String>,
    /// `None` for a run without a `Finished` event.
    pub left_status: Option<Status>,
    pub right_status: Option<Status>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct DiffRow {
    pub left: Option<DiffStep>,
    pub right: Option<DiffStep>,
    pub same: bool,
    /// The actions are the same, and the right margin is lower by at least 0.1.
    pub margin_shrank: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct DiffStep {
    pub step: u32,
    pub caption: String,
    /// The smallest margin among the decision's used questions. `None` if the step has no decision.
    pub margin: Option<f64>,
}

impl RunDiff {
    pub fn is_identical(&self) -> bool {
        self.first_difference.is_none() && self.left_status == self.right_status
    }
}

/// An action in the form that is compared.
struct RecordedAction {
    /// The action, with each control reduced to its role and name.
    alignment_key: String,
    /// The text of the target's row, if another control has the same role and name.
    row_text: Option<String>,
    at_ms: u32,
    diff_step: DiffStep,
}

pub fn diff_runs(left: &RunDirectory, right: &RunDirectory) -> Result<RunDiff> {
    let (left_actions, right_actions) =
        (collect_actions(&left.read_full_model()?), collect_actions(&right.read_full_model()?));
    let [old, new] = [&left_actions, &right_actions]
        .map(|actions| actions.iter().map(|action| &action.alignment_key).collect::<Vec<_>>());
    let mut rows = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (_, old, new) = change.as_tag_tuple();
        let (old, new) = (&left_actions[old], &right_actions[new]);
        rows.extend((0..old.len().max(new.len())).map(|index| build_row(old.get(index), new.get(index))));
    }
    let first_difference = rows.iter().position(|row| !row.same);
    let [left_status, right_status] = [left, right].map(|run| run.model().result().map(|result| result.status));
    let mut page_change = Vec::new();
    if first_difference.is_some() || left_status != right_status {
        // Both runs have this many actions before the first difference.
        let common_count = first_difference.unwrap_or(rows.len());
        for read_text in [read_observed_text, read_frame_text] {
            let left_text = read_text(left, left_actions.get(common_count))?;
            if let Some((left_text, right_text)) = left_text.zip(read_text(right, right_actions.get(common_count))?) {
                page_change = diff_lines(&left_text, &right_text);
                break;
            }
        }
    }
    let first_difference = first_difference.map(|index| index as u32);
    Ok(RunDiff { rows, first_difference, page_change, left_status, right_status })
}

fn build_row(left: Option<&RecordedAction>, right: Option<&RecordedAction>) -> DiffRow {
    let matched = left.zip(right).filter(|(left, right)| {
        let row_texts = left.row_text.as_ref().zip(right.row_text.as_ref());
        left.alignment_key == right.alignment_key && row_texts.is_none_or(|(left, right)| left == right)
    });
    let margins = matched.and_then(|(left, right)| left.diff_step.margin.zip(right.diff_step.margin));
    DiffRow {
        left: left.map(|action| action.diff_step.clone()),
        right: right.map(|action| action.diff_step.clone()),
        same: matched.is_some(),
        margin_shrank: margins.is_some_and(|(left, right)| left - right >= MIN_MARGIN_DECREASE),
    }
}

/// Returns the actions of `model` without the navigation to the start URL.
fn collect_actions(model: &RunModel) -> Vec<RecordedAction> {
    let convert = |record: &ActionRecord| {
        let margin = model.find_step(record.step).and_then(|step| step.min_score).map(|score| score.margin);
        RecordedAction {
            alignment_key: format!("{:?}", record.action.clone().map(|control| (control.role, control.name))),
            row_text: record.action.target().filter(|control| control.repeated).map(|control| control.context.clone()),
            at_ms: record.started_ms,
            diff_step: DiffStep { step: record.step, caption: record.caption.clone(), margin },
        }
    };
    model.actions().filter(|record| record.step > 0).map(convert).collect()
}

/// Returns the view that was observed for `action`, or in the last step if `action` is `None`. It omits volatile lines
/// and control IDs, which differ between runs.
fn read_observed_text(run: &RunDirectory, action: Option<&RecordedAction>) -> Result<Option<String>> {
    let detail = run.read_step_detail(action.map_or_else(|| run.get_last_step(), |action| action.diff_step.step))?;
    let Some(observation) = detail.observation else { return Ok(None) };
    let format_line = |line: &Line| {
        let controls = observation.get_line_controls(line);
        controls.fold(format!("{}\n", line.text), |text, control| {
            text.replace(&control.to_string(), &control.display_state().to_string())
        })
    };
    Ok(Some(observation.lines.iter().filter(|line| !line.volatile).map(format_line).collect()))
}

/// Returns the text of the frame before `action`, or of the last frame. An exact step has no observation.
fn read_frame_text(run: &RunDirectory, action: Option<&RecordedAction>) -> Result<Option<String>> {
    let frames = run.frames();
    let frame = frames.find_frame_captured_by(action.map_or(u32::MAX, |action| action.at_ms));
    let boxes = frame.map(|frame| frames.read_text_boxes(frame)).transpose()?.flatten();
    Ok(boxes.map(|boxes| boxes.into_iter().map(|text_box| text_box.text).chain(["\n".into()]).collect()))
}

fn diff_lines(left: &str, right: &str) -> Vec<String> {
    let lines = TextDiff::from_lines(left, right);
    let changes = lines.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
    changes.map(|change| format!("{} {}", change.tag(), change.value().trim_end())).collect()
}

impl fmt::Display for RunDiff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for row in &self.rows {
            let format_side = |marker: &str, side: &DiffStep| format!("{marker} {:>3}  {}", side.step, side.caption);
            match (&row.left, &row.right) {
                (Some(left), Some(right)) if row.margin_shrank => {
                    let [before, after] = [left, right].map(|step| step.margin.unwrap_or_default());
                    lines.push(format!("{}  (margin shrank from {before:.2} to {after:.2})", format_side("~", left)));
                }
                (Some(left), _) if row.same => lines.push(format_side(" ", left)),
                (left, right) => {
                    lines.extend(left.iter().map(|left| format_side("-", left)));
                    lines.extend(right.iter().map(|right| format_side("+", right)));
                }
            }
        }
        lines.push(match self.first_difference {
            Some(row) => format!("\nThe runs diverge at action {}.", row + 1),
            None => "\nThe runs took the same actions.".to_owned(),
        });
        if self.left_status != self.right_status {
            let [left, right] =
                [self.left_status, self.right_status].map(|status| status.map_or("Unfinished", format_status));
            lines.push(format!("They ended differently:\n- {left}\n+ {right}"));
        }
        if !self.page_change.is_empty() {
            lines.push("\nThe page differed there:".to_owned());
            lines.extend(self.page_change.iter().cloned());
        }
        // Replace control characters, so that page text cannot inject terminal escape sequences.
        formatter.write_str(&lines.join("\n").replace(|c: char| c.is_control() && c != '\n', " "))
    }
}
