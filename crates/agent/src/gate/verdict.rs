//! Decides what happens to a paused request, without waiting for anything.

use pilothouse_browser::RequestCause;
use pilothouse_core::{ActionContext, AuthorizationSource, Reason, RuleDecision};
use pilothouse_policy::{
    RuleSubject, find_rule,
    risk::{self, Intent, RequestAnalysis, RequestEffect, Risk, WEBSOCKET_METHOD},
};

use super::{
    Gate,
    authorize::describe_rule,
    history::{ActionRecord, Coverage},
};

pub(super) enum Verdict {
    Release,
    /// A sensitive request, which the authorization of its action does not cover.
    Authorize {
        source: AuthorizationSource,
        risk: Risk,
    },
    Ask(Risk),
    /// Aborts the request, and lets the run go on.
    Discard {
        cause: String,
    },
    /// Aborts the request, and ends the run or the call.
    Refuse {
        reason: Reason,
        cause: String,
    },
}

impl Gate {
    /// The action that caused a request. With `includes_page_load`, also the one whose page sent it as it loaded.
    pub(super) fn find_action(&self, cause: RequestCause, includes_page_load: bool) -> Option<ActionRecord> {
        match cause {
            RequestCause::Action(number) => self.state.lock().history.get(number),
            RequestCause::PageLoad(number) if includes_page_load => self.state.lock().history.get(number),
            _ => None,
        }
    }

    /// Returns `Background` for a request that only saves or refreshes the page's own view, and otherwise `cause`.
    /// That is a PUT or a named operation that the page has sent on its own, or a PUT that browsing has caused.
    pub(super) fn exclude_view_state(&self, request: &RequestAnalysis, cause: RequestCause) -> RequestCause {
        let (summary, action) = (&request.summary, self.find_action(cause, false).map(|record| record.action));
        let is_put = summary.method == "PUT";
        if request.effect != RequestEffect::Unknown
            || !(is_put || summary.operation.is_some())
            || self.control.is_under_manual_control()
        {
            return cause;
        }
        let is_unprompted = action.as_ref().is_none_or(|action| {
            is_put
                && action.assessment.intent == Intent::Browse
                && risk::assess_request(request, Some(&action.assessment), true).is_none()
        });
        // An edit may be saved by the same request.
        let may_save_edit = action.is_some_and(|action| {
            !action.context.changed_fields.is_empty()
                || matches!(action.assessment.intent, Intent::Save | Intent::EditField)
        });
        let requests = &mut self.state.lock().view_state_requests;
        if is_unprompted {
            requests.insert(summary.clone());
        }
        if requests.contains(summary) && !may_save_edit && matches!(cause, RequestCause::Action(_)) {
            RequestCause::Background
        } else {
            cause
        }
    }

    /// With `is_manual`, a user was driving the page when it sent `request`.
    pub(super) fn get_verdict(&self, request: &RequestAnalysis, cause: RequestCause, is_manual: bool) -> Verdict {
        let action = self.find_action(cause, false).map(|record| record.action);
        let (assessment, is_write) = (action.as_ref().map(|action| &action.assessment), request.effect.is_write());
        let is_frame = request.summary.method == WEBSOCKET_METHOD;
        // A GET that only names an action is harmless unless an action follows it. A start URL is trusted.
        let is_plain_read =
            request.summary.method == "GET" && action.as_ref().is_none_or(|action| action.request.is_start_url);
        let is_write = is_write && !(is_plain_read && !matches!(request.effect, RequestEffect::Harmful(_)));
        let requires_routine = action.as_ref().is_some_and(|action| action.requires_routine());
        let risk = risk::assess_request(request, assessment, requires_routine).filter(|_| is_write);

        let page_context = ActionContext { url: self.page.get_url(), ..ActionContext::default() };
        let subject = action.as_ref().map_or(
            RuleSubject { context: &page_context, amount: None, request: None, is_change: is_write },
            |action| action.build_rule_subject(is_write),
        );
        let rule = find_rule(&self.rules.lock(), RuleSubject { request: Some(&request.summary), ..subject }).cloned();
        // What the page does on its own never stops a run, unless it is harmful.
        let block = |reason, cause: String| match risk.is_some() || action.is_some() {
            true if !is_manual && request.effect != RequestEffect::Telemetry => Verdict::Refuse { reason, cause },
            _ => Verdict::Discard { cause },
        };
        if let Some(rule) = rule.as_ref().filter(|rule| rule.decision == RuleDecision::Deny) {
            return block(Reason::RuleDenied, describe_rule(rule));
        }
        if is_write && action.as_ref().is_some_and(|it| it.request.forbidden_requests.contains(&request.summary)) {
            return block(Reason::NoProgress, "The goal has already sent this write, so it is not repeated.".into());
        }
        let is_background_frame = is_frame && action.is_none() && risk.is_none();
        let is_read = !is_write && request.effect != RequestEffect::Telemetry;
        if self.options.read_only
            && !is_read
            && !is_background_frame
            && !risk::is_allowed_read_only(request, assessment)
        {
            return block(Reason::ReadOnly, "The run is read-only.".into());
        }
        if self.control.is_stopped() && is_write {
            return Verdict::Discard { cause: "The run was stopped.".into() };
        }

        let ask_rule = rule
            .as_ref()
            .filter(|rule| rule.decision == RuleDecision::Ask && (action.is_some() || rule.request.is_some()));
        let risk = risk.or_else(|| Some(Risk::new(describe_rule(ask_rule?), subject.amount.map(str::to_owned))));
        // A page that an authorized action opens may complete it as it loads.
        let covering_action = self.find_action(cause, true).map(|record| record.action);
        let coverage = covering_action.as_ref().map(|action| action.coverage.lock().clone()).unwrap_or_default();
        let discard = || Verdict::Discard { cause: "An earlier request like it was refused.".into() };
        let was_refused = self.state.lock().refused_requests.contains(&request.summary);
        match (risk, coverage) {
            // The page may retry a denied request while a user has taken over.
            (_, Coverage::Refused) if was_refused => discard(),
            _ if is_manual && (action.is_some() || !was_refused) => Verdict::Release,
            (_, Coverage::Refused) if is_write && action.is_some() => discard(),
            (None, _) => Verdict::Release,
            // An allow rule does not outrank an ask rule.
            (_, Coverage::Authorized(source))
                if ask_rule.is_none() || !matches!(source, AuthorizationSource::UserRule { .. }) =>
            {
                Verdict::Release
            }
            _ if action.is_none() && was_refused => discard(),
            _ if let Some(action) = action.as_ref().filter(|action| action.request.is_low_confidence) => {
                Verdict::Refuse {
                    reason: Reason::LowConfidence,
                    cause: self.build_low_confidence_error(action).message,
                }
            }
            (Some(risk), _) => {
                let grant =
                    self.state.lock().grant.take_if(|grant| grant.request == request.summary).map(|grant| grant.source);
                let allow_rule = rule.filter(|rule| rule.decision == RuleDecision::Allow);
                let source = grant
                    .or_else(|| self.find_preauthorization(covering_action.as_deref()))
                    .or(allow_rule.map(|rule| AuthorizationSource::UserRule { rule }));
                match source {
                    Some(source) => Verdict::Authorize { source, risk },
                    None => Verdict::Ask(risk),
                }
            }
        }
    }
}
