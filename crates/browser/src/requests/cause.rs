//! Attributes a request to an action, by the page hook's report, or else by when it was sent.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use pilothouse_core::RequestSummary;

use super::RequestCause;
use crate::script::{CauseKind, ReportedCause};

/// A request of unknown cause, such as a worker's, is attributed to an action that ended at most this long ago.
const ACTION_GRACE_PERIOD: Duration = Duration::from_secs(2);
const MAX_BACKGROUND_REQUEST_COUNT: usize = 1000;

#[derive(Default)]
pub struct CauseTracker {
    action_number: u32,
    /// `None` while the action runs.
    action_end_time: Option<Instant>,
    /// The writes that the page has sent on its own.
    background_requests: HashSet<String>,
}

impl CauseTracker {
    pub fn action_number(&self) -> u32 {
        self.action_number
    }

    pub fn start_action(&mut self, number: u32) {
        (self.action_number, self.action_end_time) = (number, None);
    }

    pub fn end_action(&mut self) {
        self.action_end_time = Some(Instant::now());
    }

    /// The action that is running or has just ended.
    pub fn get_recent_action(&self) -> Option<u32> {
        self.action_end_time.is_none_or(|time| time.elapsed() < ACTION_GRACE_PERIOD).then_some(self.action_number)
    }

    /// `recent_action` is `get_recent_action` at the time when `request` was paused.
    pub fn attribute_request(
        &mut self,
        request: &RequestSummary,
        report: Option<ReportedCause>,
        recent_action: Option<u32>,
    ) -> RequestCause {
        let key = request.to_string();
        let cause = match report.map(|report| (report.kind, report.action)) {
            Some((CauseKind::Input, number)) => RequestCause::Action(number),
            Some((CauseKind::Background, _)) => RequestCause::Background,
            Some((CauseKind::Load, _)) => recent_action.map_or(RequestCause::Background, RequestCause::PageLoad),
            _ if self.background_requests.contains(&key) => RequestCause::Background,
            Some((CauseKind::Inferred, number)) => RequestCause::Action(number),
            Some((CauseKind::Unknown, _)) | None => {
                recent_action.map_or(RequestCause::Background, RequestCause::Action)
            }
        };
        // An endpoint that names no operation may serve a page load and a click alike, so only a poll is remembered.
        if cause == RequestCause::Background && self.background_requests.len() < MAX_BACKGROUND_REQUEST_COUNT {
            self.background_requests.insert(key);
        }
        cause
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_poll_is_background_unless_an_input_event_sent_it() {
        let (mut tracker, request) = (CauseTracker::default(), RequestSummary::default());
        let mut check = |kind: Option<CauseKind>, expected| {
            let report = kind.map(|kind| ReportedCause { kind, action: 3 });
            assert_eq!(tracker.attribute_request(&request, report, Some(4)), expected);
        };
        check(None, RequestCause::Action(4));
        check(Some(CauseKind::Inferred), RequestCause::Action(3));
        check(Some(CauseKind::Load), RequestCause::PageLoad(4));
        check(Some(CauseKind::Background), RequestCause::Background);
        check(None, RequestCause::Background);
        check(Some(CauseKind::Inferred), RequestCause::Background);
        check(Some(CauseKind::Input), RequestCause::Action(3));
    }
}
