//! The recent actions, which the gate needs to judge the requests that they cause.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use pilothouse_core::{Action, ActionContext, AuthorizationSource, Control};
use pilothouse_policy::{
    RuleSubject,
    risk::{self, ActionAssessment},
};

use super::{ActionRequest, ActionSource};

/// A request of an older action is judged as one that the page sent on its own.
const MAX_RECORD_COUNT: usize = 32;

/// An action, with what was known before its input was sent.
pub(super) struct AssessedAction {
    pub request: ActionRequest,
    pub context: ActionContext,
    pub assessment: ActionAssessment,
    /// What it acts on, in the page's words.
    pub object: Option<String>,
    pub coverage: Mutex<Coverage>,
}

/// The answer that applies to each further request of an action.
#[derive(Clone, Default)]
pub(super) enum Coverage {
    #[default]
    Undecided,
    Authorized(AuthorizationSource),
    Refused,
}

#[derive(Clone)]
pub(super) struct ActionRecord {
    pub number: u32,
    pub step: u32,
    pub action: Arc<AssessedAction>,
}

#[derive(Default)]
pub(super) struct ActionHistory(VecDeque<ActionRecord>);

impl ActionHistory {
    pub fn assess_action(&self, request: ActionRequest, context: ActionContext) -> AssessedAction {
        let previous = self.get_latest().map(|record| record.action);
        let unanswered = previous.as_ref().filter(|previous| !previous.is_authorized());
        let assessment =
            risk::assess_action(&request.action, &context, unanswered.map(|previous| &previous.assessment));
        // A dialog that says "Delete this item?" is about the row whose button opened it.
        let opener = previous.as_ref().filter(|previous| context.dialog.is_some() && previous.context.dialog.is_none());
        let object = risk::describe_object(&context, opener.map(|opener| &opener.context));
        // A browser dialog suspends the handler that opened it, so accepting it continues that action.
        let opener = previous.filter(|_| matches!(request.action, Action::AcceptDialog { .. }));
        let coverage = opener.map_or_default(|opener| match &*opener.coverage.lock() {
            Coverage::Authorized(source) => Coverage::Authorized(source.clone()),
            _ if opener.request.is_confirmed && opener.request.source != ActionSource::Client => {
                Coverage::Authorized(AuthorizationSource::StepConfirm)
            }
            _ => Coverage::Undecided,
        });
        AssessedAction { request, context, assessment, object, coverage: Mutex::new(coverage) }
    }

    /// Returns the number of `action`, from 1.
    pub fn push(&mut self, action: Arc<AssessedAction>, step: u32) -> u32 {
        let number = self.0.back().map_or(1, |record| record.number + 1);
        self.0.drain(..self.0.len().saturating_sub(MAX_RECORD_COUNT - 1));
        self.0.push_back(ActionRecord { number, step, action });
        number
    }

    pub fn get(&self, number: u32) -> Option<ActionRecord> {
        self.0.iter().rfind(|record| record.number == number).cloned()
    }

    pub fn get_latest(&self) -> Option<ActionRecord> {
        self.0.back().cloned()
    }
}

impl AssessedAction {
    pub fn action(&self) -> &Action<Control> {
        &self.request.action
    }

    pub fn is_authorized(&self) -> bool {
        matches!(*self.coverage.lock(), Coverage::Authorized(_))
    }

    pub fn build_rule_subject(&self, is_change: bool) -> RuleSubject<'_> {
        RuleSubject { context: &self.context, amount: self.assessment.amount.as_deref(), request: None, is_change }
    }

    /// A decider or a client chose it, so a write that it causes passes only if it is recognised as routine.
    pub fn requires_routine(&self) -> bool {
        matches!(self.request.source, ActionSource::Decider | ActionSource::Client)
    }
}
