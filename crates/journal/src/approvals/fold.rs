//! Derives one run's approvals from its timeline.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jiff::SignedDuration;
use pilothouse_core::{
    Action, AuthorizationSource, DeliveryStatus, PromptKind, PromptOutcome, RequestSummary, Timestamp,
};
use url::Url;

use super::{Approval, ApprovalOutcome};
use crate::{
    ActionRecord, Change, EventReader, PromptRecord, RequestRecord, RequestVerdict, RunModel, TimelineEntry,
    format::format_request_line, format_prompt_title, format_write,
};

/// Returns the approvals in the order of the run's events.
pub(crate) fn collect_approvals(reader: &EventReader) -> Vec<Approval> {
    let mut fold = Fold {
        model: reader.model(),
        run: reader.directory().display().to_string(),
        approvals: Vec::new(),
        index_by_prompt_id: HashMap::new(),
        open_requests: Vec::new(),
        listed_blocks: HashSet::new(),
    };
    for entry in reader.model().timeline() {
        match &entry.change {
            Change::PromptOpened(id) => fold.add_prompt(entry, fold.model.get_prompt(*id)),
            Change::ActionStarted(id) => fold.add_action(entry, fold.model.get_action(*id)),
            Change::RequestJudged(id) => fold.add_request(entry, fold.model.get_request(*id)),
            Change::WriteFinished(write) => _ = fold.close_request(&write.request, format_write(write)),
            _ => {}
        }
    }
    fold.approvals
}

struct Fold<'a> {
    model: &'a RunModel,
    run: String,
    approvals: Vec<Approval>,
    index_by_prompt_id: HashMap<u32, usize>,
    /// The held or authorized requests that have not ended, each with its index in `approvals`.
    open_requests: Vec<(&'a RequestSummary, usize)>,
    /// The step and the text of each blocked request that is listed. A page can retry one many times.
    listed_blocks: HashSet<(u32, String)>,
}

impl<'a> Fold<'a> {
    fn add_prompt(&mut self, entry: &TimelineEntry, prompt: &'a PromptRecord) {
        let response = prompt.response.as_ref();
        let outcome = match response.map(|response| response.outcome) {
            Some(PromptOutcome::Yes) => ApprovalOutcome::Approved,
            Some(PromptOutcome::No) => ApprovalOutcome::Denied,
            Some(PromptOutcome::Expired) => ApprovalOutcome::Expired,
            Some(PromptOutcome::Invalidated) => ApprovalOutcome::Invalidated,
            None => ApprovalOutcome::Unanswered,
        };
        let base = Approval {
            time: self.get_time(response.map_or(entry.at_ms, |response| response.at_ms)),
            by: response.and_then(|response| response.by.clone()),
            ..self.build_approval(entry, outcome, format_prompt_title(&prompt.kind))
        };
        let approval = match &prompt.kind {
            PromptKind::Approval { request } => {
                let held_request = request.held_request.as_ref();
                self.open_requests.extend(held_request.map(|request| (request, self.approvals.len())));
                let page_url = get_action_url(&request.action, &request.context.url);
                Approval {
                    site: get_host(held_request.map_or(page_url, |request| &request.origin)),
                    action: request.caption.clone(),
                    object: request.object.clone(),
                    request: held_request.map(format_request_line),
                    changes: request.context.changed_fields.iter().map(ToString::to_string).collect(),
                    amount: request.amount.clone(),
                    // The action or the request that it authorizes replaces this.
                    result: (outcome == ApprovalOutcome::Approved).then(|| "Not sent".to_owned()),
                    ..base
                }
            }
            PromptKind::Scope { url } => Approval { site: get_host(url), ..base },
            PromptKind::Site { site, .. } => Approval { site: site.clone(), ..base },
            PromptKind::Value { .. } | PromptKind::ManualControl { .. } => return,
        };
        self.index_by_prompt_id.insert(prompt.id, self.approvals.len());
        self.approvals.push(approval);
    }

    fn add_action(&mut self, entry: &TimelineEntry, action: &ActionRecord) {
        let Some(source) = &action.authorized_by else { return };
        if !action.is_sensitive {
            return;
        }
        let approval = Approval {
            site: get_host(get_action_url(&action.action, &action.url)),
            amount: action.amount.clone(),
            ..self.build_approval(entry, ApprovalOutcome::Allowed, action.caption.clone())
        };
        if let Some(index) = self.add_authorization(source, approval) {
            self.approvals[index].result = self.describe_result(action);
        }
    }

    fn add_request(&mut self, entry: &TimelineEntry, record: &'a RequestRecord) {
        let request_line = format_request_line(&record.request);
        let action = record.action_caption.clone().unwrap_or_else(|| request_line.clone());
        let approval = Approval {
            site: get_host(&record.request.origin),
            request: Some(request_line),
            ..self.build_approval(entry, ApprovalOutcome::Allowed, action)
        };
        match &record.verdict {
            RequestVerdict::Authorized { by, amount } => {
                if let Some(index) = self.add_authorization(by, Approval { amount: amount.clone(), ..approval }) {
                    self.approvals[index].result = Some("Sent".to_owned());
                    self.open_requests.retain(|(_, other_index)| *other_index != index);
                    self.open_requests.push((&record.request, index));
                }
            }
            RequestVerdict::Blocked { cause } => {
                if !self.close_request(&record.request, format!("Not sent. {cause}"))
                    && self.listed_blocks.insert((entry.step, record.request.to_string()))
                {
                    let (outcome, result) = (ApprovalOutcome::Blocked, Some(cause.clone()));
                    self.approvals.push(Approval { outcome, result, ..approval });
                }
            }
        }
    }

    /// Sets the `result` of the approval that authorized `request`. Returns `false` if no approval is about it.
    fn close_request(&mut self, request: &RequestSummary, result: String) -> bool {
        let Some(position) = self.open_requests.iter().rposition(|(other, _)| *other == request) else { return false };
        let approval = &mut self.approvals[self.open_requests.remove(position).1];
        if matches!(approval.outcome, ApprovalOutcome::Approved | ApprovalOutcome::Allowed) {
            approval.result = Some(result);
        }
        true
    }

    /// Returns the index of the prompt that `source` answered, or else adds `approval` in the name of `source`.
    fn add_authorization(&mut self, source: &AuthorizationSource, mut approval: Approval) -> Option<usize> {
        let by = match source {
            AuthorizationSource::Rules => return None,
            AuthorizationSource::User { account, prompt_id } => match self.index_by_prompt_id.get(prompt_id) {
                Some(index) => return Some(*index),
                // The log lacks the prompt, but the approval must still be listed.
                None => {
                    approval.outcome = ApprovalOutcome::Approved;
                    account.clone()
                }
            },
            AuthorizationSource::Flag => "--authorize".to_owned(),
            AuthorizationSource::StepConfirm => "confirm: true".to_owned(),
            AuthorizationSource::UserRule { rule } => format!("rule: {rule}"),
        };
        let approval = Approval { by: Some(by), ..approval };
        match self.approvals.last_mut() {
            // A rule with a `request` authorizes both an action and its request, which are one record.
            Some(last)
                if (last.step, &last.by, &last.action) == (approval.step, &approval.by, &approval.action)
                    && last.request.is_none()
                    && approval.request.is_some() =>
            {
                (last.site, last.request) = (approval.site, approval.request);
            }
            _ => self.approvals.push(approval),
        }
        Some(self.approvals.len() - 1)
    }

    fn describe_result(&self, action: &ActionRecord) -> Option<String> {
        let Some(result) = action.result().filter(|result| result.delivery != DeliveryStatus::Unknown) else {
            return Some("Outcome unknown".to_owned());
        };
        let writes = self.model.find_step(action.step).into_iter().flat_map(|step| &step.writes).map(format_write);
        let block = action.has_blocked_request.then(|| "A request was blocked".to_owned());
        let failure = result.error.as_ref().map(|error| error.message.clone()).or(block);
        Some(failure.into_iter().chain(writes).join("; ")).filter(|text| !text.is_empty())
    }

    fn build_approval(&self, entry: &TimelineEntry, outcome: ApprovalOutcome, action: String) -> Approval {
        Approval {
            time: self.get_time(entry.at_ms),
            outcome,
            by: None,
            client: self.model.get_client().cloned(),
            site: String::new(),
            action,
            object: None,
            request: None,
            changes: Vec::new(),
            amount: None,
            result: None,
            run_title: self.model.get_title().to_owned(),
            run: self.run.clone(),
            step: entry.step,
        }
    }

    fn get_time(&self, at_ms: u32) -> Timestamp {
        let start = self.model.start().map_or(jiff::Timestamp::UNIX_EPOCH, |start| start.time.0);
        Timestamp(start.checked_add(SignedDuration::from_millis(at_ms.into())).unwrap_or(start))
    }
}

fn get_action_url<'a, T>(action: &'a Action<T>, page_url: &'a str) -> &'a str {
    if let Action::Navigate { url } = action { url } else { page_url }
}

/// Returns `url` itself if it has no host, as when redaction has replaced a part of it.
fn get_host(url: &str) -> String {
    Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_else(|| url.to_owned())
}
