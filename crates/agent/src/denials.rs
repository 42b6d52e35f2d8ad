//! The actions that a user denied. A run that has one is not complete, unless the task's assertions prove its goal.

use itertools::Itertools;
use parking_lot::Mutex;
use pilothouse_core::{Denial, Reason, Status};

use crate::{
    RunError,
    assertions::wait_for_assertions,
    options::to_duration,
    task::{StepContext, TaskReport},
};

#[derive(Default)]
pub(crate) struct DenialLog(Mutex<Vec<DenialRecord>>);

struct DenialRecord {
    denial: Denial,
    /// The task's assertions failed when it was denied, so they show something if they pass afterwards.
    is_provable: bool,
    is_approved_later: bool,
}

impl DenialLog {
    /// The index of the next denial.
    pub fn get_position(&self) -> usize {
        self.0.lock().len()
    }

    pub fn record_denial(&self, denial: Denial) {
        self.0.lock().push(DenialRecord { denial, is_provable: false, is_approved_later: false });
    }

    pub fn mark_last_provable(&self) {
        self.0.lock().last_mut().into_iter().for_each(|record| record.is_provable = true);
    }

    pub fn record_approval(&self, action: &str) {
        self.0
            .lock()
            .iter_mut()
            .filter(|record| record.denial.action == action)
            .for_each(|record| record.is_approved_later = true);
    }

    /// Records an action that was sent, if it follows an instruction.
    pub fn record_action(&self, caption: &str) {
        if let Some(record) = self.0.lock().last_mut().filter(|record| record.denial.instruction.is_some()) {
            record.denial.ran_instead.push(caption.to_owned());
        }
    }

    /// The denials from `position` on that no later approval has replaced.
    pub fn list_since(&self, position: usize) -> Vec<Denial> {
        let records = self.0.lock();
        records[position..]
            .iter()
            .filter(|record| !record.is_approved_later)
            .map(|record| record.denial.clone())
            .collect()
    }

    /// Replaces `outcome` if an action was denied from `position` on, since whatever ended it followed from that.
    pub fn apply_to_outcome<T>(&self, position: usize, outcome: Result<T, RunError>) -> Result<T, RunError> {
        let denials = self.list_since(position);
        match outcome {
            Err(error) if matches!(error.status, Status::Error | Status::Aborted) => Err(error),
            _ if let Some(last) = denials.last() => {
                let reason = if last.is_expired { Reason::SensitiveAction } else { Reason::Denied };
                Err(RunError::new(reason, describe_denials(&denials)))
            }
            outcome => outcome,
        }
    }

    fn are_all_provable(&self) -> bool {
        self.0.lock().iter().all(|record| record.is_provable || record.is_approved_later)
    }
}

/// Like `DenialLog::apply_to_outcome`, but the task is complete if a user's instruction made its assertions pass.
pub(crate) async fn conclude_task(
    context: StepContext<'_>,
    outcome: Result<String, RunError>,
    report: &mut TaskReport,
) -> Result<String, RunError> {
    let (log, timeout) = (&context.run.gate.denials, to_duration(context.run.options.budgets.step_timeout_ms));
    let denials = log.list_since(0);
    let has_ended_normally = outcome.as_ref().err().is_none_or(|error| error.reason == Some(Reason::Denied));
    if !denials.is_empty()
        && has_ended_normally
        && log.are_all_provable()
        && wait_for_assertions(context, &context.task.assertions, timeout, &mut report.assertions).await.is_ok()
    {
        return Ok(format!("Every assertion passed. {}", describe_denials(&denials)));
    }
    log.apply_to_outcome(0, outcome)
}

pub(crate) fn describe_denials(denials: &[Denial]) -> String {
    let describe_denial = |Denial { action, is_expired, instruction, ran_instead }: &Denial| match instruction {
        _ if *is_expired => format!("The approval expired: {action}."),
        None => format!("A user denied: {action}."),
        Some(instruction) if ran_instead.is_empty() => format!("A user denied: {action}, and says: {instruction}"),
        Some(instruction) => {
            format!("A user denied: {action}, and said \"{instruction}\". Ran instead: {}.", ran_instead.join("; "))
        }
    };
    denials.iter().map(describe_denial).join(" ")
}
