//! Passes a goal to the fallback decider when the first decider is unsure, stuck or cannot prove the outcome.

use std::ops::ControlFlow;

use pilothouse_core::{NoteKind, Observation, Reason, Status};
use pilothouse_policy::{SiteModes, SiteRestriction, find_site_restrictions};

use super::{evidence::GoalOutcome, state::GoalState};
use crate::RunError;

/// From this escalation of a goal on, the fallback keeps the goal, so that the two deciders cannot undo each other.
const MAX_ESCALATION_COUNT: u32 = 3;
const FALLBACK_HINT: &str =
    "To let a model take over here, pass --fallback-decider openai (or anthropic, gemini, ollama).";

type GoalResult = Result<GoalOutcome, RunError>;

#[derive(Default)]
pub(super) struct Escalation {
    turn: Turn,
    count: u32,
    /// The restrictions on every page of the goal so far. The history that the fallback is sent quotes those pages.
    restrictions: Vec<SiteRestriction>,
}

#[derive(Default)]
enum Turn {
    #[default]
    First,
    Fallback(FallbackTurn),
    /// The first decider continues alone, because the site policy refused the fallback with this error.
    Refused(RunError),
}

struct FallbackTurn {
    cause: String,
    /// Otherwise the first decider is asked again after one action.
    keeps_goal: bool,
    has_acted: bool,
    /// The first decider's `Done`, which stands if the fallback fails without acting.
    unproved_cause: Option<String>,
}

impl Escalation {
    /// Why the fallback is asked, or `None` if it is the first decider's turn.
    pub fn get_cause(&self) -> Option<&str> {
        if let Turn::Fallback(turn) = &self.turn { Some(&turn.cause) } else { None }
    }

    /// What the fallback is told until it has acted.
    pub fn get_feedback(&self) -> Option<String> {
        let Turn::Fallback(FallbackTurn { cause, has_acted: false, .. }) = &self.turn else { return None };
        Some(format!("A simpler decider took any earlier steps, and stopped here. {cause}"))
    }

    pub fn record_page(&mut self, sites: &SiteModes, observation: &Observation) {
        for restriction in find_site_restrictions(sites, observation) {
            if self.restrictions.iter().all(|recorded| recorded.host != restriction.host) {
                self.restrictions.push(restriction);
            }
        }
    }
}

impl GoalState<'_> {
    /// Whether it is the first decider's turn, and a fallback may be asked.
    pub fn can_escalate(&self) -> bool {
        matches!(self.escalation.turn, Turn::First) && self.context.run.decisions.get_fallback_name().is_some()
    }

    /// Ends the goal with `result`, or lets the loop continue, normally with the fallback.
    pub async fn escalate_or_finish(&mut self, result: GoalResult) -> ControlFlow<GoalResult> {
        let (run, Some((cause, reason))) = (self.context.run, find_escalation_cause(&result)) else {
            return ControlFlow::Break(result);
        };
        let (Turn::First, Some(fallback_name)) = (&self.escalation.turn, run.decisions.get_fallback_name()) else {
            return ControlFlow::Break(self.explain_result(result));
        };
        if let Err(error) = run.decisions.check_fallback_policy(&self.escalation.restrictions).await {
            run.events.emit_note(NoteKind::Warning, format!("The fallback decider cannot be asked. {error}"));
            self.escalation.turn = Turn::Refused(error);
            // Without a fallback, these lead to another attempt or to a prompt.
            use Reason::{AssertionFailed, InvalidAnswer, LowConfidence, TextRequired};
            return match reason {
                Some(LowConfidence | InvalidAnswer | AssertionFailed | TextRequired) => ControlFlow::Continue(()),
                _ => ControlFlow::Break(self.explain_result(result)),
            };
        }
        run.events.emit_note(NoteKind::Recovery, format!("Asking the fallback decider, {fallback_name}. {cause}"));
        self.escalation.count += 1;
        let keeps_goal = self.escalation.count >= MAX_ESCALATION_COUNT || !reason.is_some_and(concerns_one_step);
        if keeps_goal {
            self.stall_detector.reset();
        }
        self.reset_for_fallback(reason.is_none_or(|reason| reason == Reason::AssertionFailed));
        self.repeat_guard.protect_past_actions();
        let unproved_cause = if let Ok(GoalOutcome::Unproved { cause, .. }) = result { Some(cause) } else { None };
        self.escalation.turn = Turn::Fallback(FallbackTurn { cause, keeps_goal, has_acted: false, unproved_cause });
        ControlFlow::Continue(())
    }

    /// Call it after each decision that was executed. The first decider does not know what a write of the fallback has
    /// achieved, so it does not resume after one.
    pub fn finish_turn(&mut self) {
        let Turn::Fallback(turn) = &mut self.escalation.turn else { return };
        turn.has_acted = true;
        turn.keeps_goal |= self.repeat_guard.has_unprotected_write(&self.context.run.gate.list_writes());
        if !turn.keeps_goal {
            self.repeat_guard.protect_past_actions();
            self.escalation.turn = Turn::First;
        }
    }

    /// Adds why no fallback solved it to a `result` that has an escalation cause.
    fn explain_result(&self, result: GoalResult) -> GoalResult {
        match (&self.escalation.turn, result) {
            (Turn::Fallback(FallbackTurn { has_acted: false, unproved_cause: Some(cause), .. }), Err(error)) => {
                let cause = join_sentences(cause, &format!("The fallback decider could not prove it either. {error}"));
                Ok(GoalOutcome::Unproved { cause, can_assertions_prove: false })
            }
            (Turn::Fallback(FallbackTurn { has_acted: false, cause, .. }), Err(error)) if error.message != *cause => {
                append_to_message(Err(error), &format!("The fallback decider was asked because: {cause}"))
            }
            (Turn::Refused(refusal), Err(error)) if error.status == Status::Blocked => {
                Err(RunError::new(Reason::SitePolicy, join_sentences(&error.message, &refusal.message)))
            }
            (Turn::Refused(refusal), result) => append_to_message(result, &refusal.message),
            (Turn::First, result) if !self.context.run.decisions.is_chat_model() && is_stuck(&result) => {
                append_to_message(result, FALLBACK_HINT)
            }
            (_, result) => result,
        }
    }
}

/// The cause for which another decider may do better than `result`. It has no reason if the goal was not proved.
/// A refusal by the gate, a policy, a budget or a user is never one.
fn find_escalation_cause(result: &GoalResult) -> Option<(String, Option<Reason>)> {
    use Reason::*;
    match result {
        Ok(GoalOutcome::Unproved { cause, can_assertions_prove: false }) => {
            Some((join_sentences("The decider says that the goal is done, but nothing proves it.", cause), None))
        }
        Err(RunError { reason: Some(reason), message, .. }) => {
            let is_failure = matches!(
                reason,
                NoProgress | AssertionFailed | NotOnPage | ValueRejected | NavigationFailed | ProviderError
            );
            let is_unusable_target = matches!(reason, TargetCovered | TargetDisabled | TargetChanged | FocusLost);
            (is_failure || is_unusable_target || concerns_one_step(*reason)).then(|| (message.clone(), Some(*reason)))
        }
        _ => None,
    }
}

/// Whether the first decider may be able to continue once the fallback has taken one step.
fn concerns_one_step(reason: Reason) -> bool {
    use Reason::*;
    matches!(reason, LowConfidence | TargetNotFound | AmbiguousTarget | OptionNotFound | TextRequired | InvalidAnswer)
}

/// Whether the decider, and not the site or the user's input, is the probable cause of `result`.
fn is_stuck(result: &GoalResult) -> bool {
    let error = result.as_ref().err();
    error.is_none_or(|error| error.status == Status::Blocked && error.reason != Some(Reason::ValueRejected))
}

fn append_to_message(mut result: GoalResult, sentence: &str) -> GoalResult {
    if let Ok(GoalOutcome::Unproved { cause: message, .. }) | Err(RunError { message, .. }) = &mut result {
        *message = join_sentences(message, sentence);
    }
    result
}

/// `first` may be empty, or end in a quotation from the goal or the page.
fn join_sentences(first: &str, second: &str) -> String {
    let needs_period = first.ends_with(char::is_alphanumeric);
    format!("{first}{} {second}", if needs_period { "." } else { "" }).trim().to_owned()
}
