//! Decides whether an action's input may be sent, by its control, its changed fields and the user's rules.

use std::sync::Arc;

use pilothouse_core::{
    Action, ActionContext, ActionError, AuthorizationSource, Control, InputValue, NoteKind, Reason, Rule, RuleDecision,
};
use pilothouse_policy::{find_request_rule, find_rule, risk::Risk};

use super::{
    ActionOutcome, ActionRequest, ActionSource, Authorization, AuthorizedAction, Gate,
    history::{AssessedAction, Coverage},
};
use crate::{AccessKind, RunError};

impl Gate {
    pub(super) async fn authorize_action(&self, request: ActionRequest) -> Authorization {
        let context = match self.read_context(&request.action).await? {
            Ok(context) => context,
            Err(error) => return Ok(Err(self.reject_action(error))),
        };
        let action = Arc::new(self.state.lock().history.assess_action(request, context));
        // The decider's estimate can make an action sensitive, but never harmless.
        let is_predicted = action.request.is_predicted_irreversible && can_commit(action.action());
        let predicted_risk = || Risk::new("The decider expects that it cannot be undone.", None);
        let risk = action.assessment.risk.clone().or_else(|| is_predicted.then(predicted_risk));
        let subject = action.build_rule_subject(risk.is_some());
        let (rule, request_rule) = {
            let rules = self.rules.lock();
            (find_rule(&rules, subject).cloned(), find_request_rule(&rules, subject).cloned())
        };
        let refuse = |reason, cause: String| {
            Err(RunError::new(reason, format!("Stopped before: {}. {cause}", self.describe_subject(&action, None))))
        };
        let risk = match (risk, &rule) {
            (_, Some(rule @ Rule { decision: RuleDecision::Deny, .. })) => {
                return refuse(Reason::RuleDenied, describe_rule(rule));
            }
            (Some(risk), _) if self.options.read_only => {
                return refuse(Reason::ReadOnly, format!("The run is read-only. {}", risk.explanation));
            }
            (Some(risk), _) => risk,
            (None, Some(rule @ Rule { decision: RuleDecision::Ask, .. })) => {
                Risk::new(describe_rule(rule), action.assessment.amount.clone())
            }
            (None, _) => return Ok(Ok(AuthorizedAction::non_sensitive(action, AuthorizationSource::Rules))),
        };
        if action.request.is_low_confidence {
            return Ok(Err(self.reject_action(self.build_low_confidence_error(&action))));
        }
        // A rule's amount and fields were matched against this context, so the input must find it unchanged.
        let authorize_by_rule = |rule| {
            AuthorizedAction::sensitive(action.clone(), AuthorizationSource::UserRule { rule }, &risk).with_digest()
        };
        let authorized = match (self.find_preauthorization(Some(&action)), rule, request_rule) {
            (Some(source), ..) => AuthorizedAction::sensitive(action.clone(), source, &risk),
            (_, Some(rule @ Rule { decision: RuleDecision::Allow, .. }), _) => authorize_by_rule(rule),
            // It covers only the requests that it matches.
            (_, None, Some(rule)) => return Ok(Ok(authorize_by_rule(rule))),
            _ => match self.find_unclickable_target(action.action()).await? {
                Some(error) => return Ok(Err(self.reject_action(error))),
                None => match self.request_approval(action.clone(), risk.clone()).await? {
                    Ok(authorized) => authorized,
                    outcome => return Ok(outcome),
                },
            },
        };
        *authorized.action.coverage.lock() = Coverage::Authorized(authorized.authorized_by.clone());
        Ok(Ok(authorized))
    }

    /// `--authorize`, or the `confirm` of the action's step.
    pub(super) fn find_preauthorization(&self, action: Option<&AssessedAction>) -> Option<AuthorizationSource> {
        match action.map(|action| &action.request) {
            Some(request) if request.is_confirmed && request.source != ActionSource::Client => {
                Some(AuthorizationSource::StepConfirm)
            }
            _ => self.options.authorize.then_some(AuthorizationSource::Flag),
        }
    }

    pub(super) fn build_low_confidence_error(&self, action: &AssessedAction) -> ActionError {
        let caption = self.events.describe_action(action.action());
        let message = format!("The decider's confidence is too low for a sensitive action: {caption}.");
        ActionError { reason: Reason::LowConfidence, message }
    }

    async fn read_context(&self, action: &Action<Control>) -> Result<Result<ActionContext, ActionError>, RunError> {
        if !can_commit(action) {
            return Ok(Ok(self.build_minimal_context(action)));
        }
        let context = self.page.get_reader().await?.read_action_context(action).await?;
        Ok(context.map(|context| context.into_inner()).map_err(|error| error.into_inner()))
    }

    /// The context of an action for which the page is not read.
    pub(super) fn build_minimal_context(&self, action: &Action<Control>) -> ActionContext {
        ActionContext { url: self.page.get_url(), target: action.target().cloned(), ..ActionContext::default() }
    }

    /// A user is not asked about a control that the action could not reach.
    async fn find_unclickable_target(&self, action: &Action<Control>) -> Result<Option<ActionError>, RunError> {
        let Some(target) = action.target().filter(|_| !matches!(action, Action::Upload { .. })) else {
            return Ok(None);
        };
        let page = self.page.get_page(AccessKind::Read).await?;
        Ok(page.input.0.wait_until_clickable(target).await?.into_inner())
    }

    pub(super) fn reject_action(&self, error: ActionError) -> ActionOutcome {
        if error.reason == Reason::TargetChanged {
            return ActionOutcome::Stale(error);
        }
        self.events.emit_note(NoteKind::Rejection, &error.message);
        ActionOutcome::rejected(error)
    }
}

pub(super) fn describe_rule(rule: &Rule) -> String {
    format!("A rule says: {rule}.")
}

/// The other actions activate and submit nothing, so reading their context would only cost a round trip.
fn can_commit(action: &Action<Control>) -> bool {
    use Action::*;
    match action {
        // A console runs each line that is typed.
        Type { value: InputValue::Text { text }, .. } => text.contains(['\n', '\r']),
        _ => !matches!(
            action,
            Type { .. }
                | Hover { .. }
                | Scroll { .. }
                | Back
                | SwitchTab { .. }
                | CloseTab { .. }
                | DismissDialog
                | Wait { .. }
        ),
    }
}
