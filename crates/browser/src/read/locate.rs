//! Resolves the targets of an exact step to controls.

use std::time::Duration;

use pilothouse_core::{Action, ActionError, Control, Explanation, Reason, Target};

use super::ignore_detached_frame;
use crate::{
    BrowserError, Result,
    page::{Page, World},
    script::{BEHIND_MODAL_PENALTY, TargetPurpose, calls},
};

const RETRY_INTERVAL: Duration = Duration::from_millis(25);
/// A list that is being replaced can briefly contain both its old and its new rows.
const AMBIGUITY_TIMEOUT: Duration = Duration::from_millis(300);

impl Page {
    pub async fn locate(&self, action: &Action<Target>) -> Result<Result<Action<Control>, ActionError>> {
        let purpose = TargetPurpose::Action(action.kind());
        let mut targets = Vec::new();
        action.clone().map(|target| targets.push(target));
        let mut controls = Vec::new();
        for target in &targets {
            match self.wait_for_target(target, purpose, self.options.step_timeout).await? {
                Ok(control) => controls.push(control),
                Err(error) => return Ok(Err(error)),
            }
        }
        let mut controls = controls.into_iter();
        action.clone().try_map(|_| controls.next().ok_or(BrowserError::DocumentDetached)).map(Ok)
    }

    pub async fn wait_for_target(
        &self,
        target: &Target,
        purpose: TargetPurpose,
        timeout: Duration,
    ) -> Result<Result<Control, ActionError>> {
        let (start_time, clock) = (self.clock.elapsed(), &self.clock);
        loop {
            let mut matches = match self.read_with_retry(|top| self.find_best_matches(top, target, purpose)).await {
                Err(BrowserError::DialogOpen) => return Ok(Err(self.build_dialog_error())),
                matches => matches?,
            };
            match matches.len() {
                1 => return Ok(Ok(matches.remove(0))),
                0 if clock.elapsed() - start_time >= timeout => {
                    return Ok(Err(self.build_not_found_error(target).await));
                }
                2.. if clock.elapsed() - start_time >= AMBIGUITY_TIMEOUT => {
                    return Ok(Err(self.build_ambiguity_error(target, &matches)));
                }
                _ => tokio::time::sleep(RETRY_INTERVAL).await,
            }
        }
    }

    async fn find_best_matches(&self, top: World, target: &Target, purpose: TargetPurpose) -> Result<Vec<Control>> {
        let mut ranked = Vec::new();
        for frame in self.get_visible_frames(top).await? {
            let result = self.call(&frame.world, &calls::locate_controls(target, purpose)).await;
            let Some(result) = ignore_detached_frame(&frame.world, result)? else { continue };
            self.register_closed_roots(&frame.world, result.opaque_host_count).await?;
            let penalty = if frame.covered_by.is_some() { BEHIND_MODAL_PENALTY } else { 0 };
            let (ranks, controls): (Vec<_>, _) =
                result.matches.into_iter().map(|candidate| (candidate.rank + penalty, candidate.control)).unzip();
            ranked.extend(ranks.into_iter().zip(self.convert_controls(&frame, controls)));
        }
        let best_rank = ranked.iter().map(|(rank, _)| *rank).min();
        let mut best_matches: Vec<Control> =
            ranked.into_iter().filter(|(rank, _)| Some(*rank) == best_rank).map(|(_, control)| control).collect();
        // If `near` distinguished the control from others with its name, an exported step must include `near` too.
        best_matches.iter_mut().for_each(|control| control.repeated = target.near.is_some());
        Ok(best_matches)
    }

    fn build_error(&self, reason: Reason, message: &str) -> ActionError {
        ActionError { reason, message: self.options.redactor.redact_text(message, "") }
    }

    pub fn build_dialog_error(&self) -> ActionError {
        let message = self.get_dialog().map_or_default(|dialog| dialog.message);
        self.build_error(
            Reason::DialogOpen,
            &format!("A dialog is open and must be accepted or dismissed first: \"{message}\""),
        )
    }

    async fn build_not_found_error(&self, target: &Target) -> ActionError {
        let explanations = self.explain_name(&target.name).await.unwrap_or_default();
        let format_hint = |explanation: &Explanation| {
            explanation.control.as_ref().map_or_else(|| explanation.detail.clone(), Control::label)
        };
        let hints: Vec<String> = explanations.iter().take(4).map(format_hint).collect();
        let hints = if hints.is_empty() { String::new() } else { format!(" The closest: {}.", hints.join("; ")) };
        self.build_error(
            Reason::TargetNotFound,
            &format!("No visible {} is on the page.{hints}", describe_target(target)),
        )
    }

    fn build_ambiguity_error(&self, target: &Target, matches: &[Control]) -> ActionError {
        let labels: Vec<String> = matches.iter().take(4).map(Control::label).collect();
        let message = format!(
            "More than one {} is on the page: {}. Add `near` or `role` to say which.",
            describe_target(target),
            labels.join("; ")
        );
        self.build_error(Reason::AmbiguousTarget, &message)
    }
}

fn describe_target(target: &Target) -> String {
    let near = target.near.as_ref().map_or_default(|near| format!(" near \"{near}\""));
    format!("{} named \"{}\"{near}", target.role.as_deref().unwrap_or("control"), target.name.trim())
}
