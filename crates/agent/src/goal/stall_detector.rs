//! `StallDetector` ends a goal whose actions make no progress.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use pilothouse_core::{Action, ActionError, Control, Observation, Reason};

use crate::RunError;

/// Consecutive attempts of one action that may make no progress.
const MAX_STALLED_REPEATS: usize = 3;
/// The same limit for all actions together.
const MAX_STALLED_ACTIONS: usize = 6;
const MAX_RECOVERIES: u32 = 2;

/// An action is progress if it leaves the page in a state that this goal has not seen. A ticking clock, a value
/// that is typed again and a checkbox that is toggled back and forth are not. A return to a known state by a new
/// route, as through the steps of a wizard, is neither progress nor a stall.
#[derive(Default)]
pub(crate) struct StallDetector {
    seen_states: HashSet<u64>,
    current_state: u64,
    /// The changes of state since the last new state.
    transitions: HashSet<(u64, u64)>,
    is_new_transition: bool,
    stalled_attempts: Vec<Attempt>,
    recovery_count: u32,
    feedback: Vec<String>,
}

pub(crate) struct Attempt {
    pub action: Action<Control>,
    pub caption: String,
    pub is_sensitive: bool,
    pub error: Option<ActionError>,
}

impl Attempt {
    /// Compares the caption and the position, which, unlike a control's ID, survive a reload.
    fn is_same_action(&self, action: &Action<Control>, caption: &str) -> bool {
        let get_rect = |action: &Action<Control>| action.target().map(|target| target.rect);
        self.caption == caption && get_rect(&self.action) == get_rect(action)
    }
}

impl StallDetector {
    /// What the decider is told about its latest decisions.
    pub fn feedback(&self) -> &[String] {
        &self.feedback
    }

    /// Records the hash of `observation`. If it is new, resets the counters and returns `true`.
    pub fn record_state(&mut self, observation: &Observation) -> bool {
        let state = hash_state(observation);
        let previous_state = std::mem::replace(&mut self.current_state, state);
        let is_new_state = self.seen_states.insert(state);
        if is_new_state {
            self.reset();
            // Undoing the last action is a stall.
            self.transitions = HashSet::from([(previous_state, state), (state, previous_state)]);
        }
        self.is_new_transition = state != previous_state && self.transitions.insert((previous_state, state));
        is_new_state
    }

    pub fn reset(&mut self) {
        self.stalled_attempts.clear();
        self.feedback.clear();
        self.recovery_count = 0;
    }

    /// Records an action that made no progress. From the second consecutive one, returns the new feedback.
    pub fn record_no_progress(&mut self, attempt: Attempt) -> Option<&String> {
        if self.is_new_transition && !attempt.is_sensitive && attempt.error.is_none() {
            return None;
        }
        let message = format!("{} brought nothing new. Try another way.", attempt.caption);
        self.stalled_attempts.push(attempt);
        if self.stalled_attempts.len() < 2 || self.feedback.contains(&message) {
            return None;
        }
        self.feedback.push(message);
        self.feedback.last()
    }

    /// Rejects an action that has reached its limit. A sensitive action is attempted once, since it may have succeeded
    /// with no visible effect.
    pub fn check_action(&self, action: &Action<Control>, caption: &str) -> Result<(), RunError> {
        let same: Vec<&Attempt> =
            self.stalled_attempts.iter().filter(|attempt| attempt.is_same_action(action, caption)).collect();
        let is_exhausted = same.len() >= MAX_STALLED_REPEATS && !matches!(action, Action::Wait { .. });
        let was_sensitive = same.iter().any(|attempt| attempt.is_sensitive && attempt.error.is_none());
        if !is_exhausted && !was_sensitive && self.stalled_attempts.len() < MAX_STALLED_ACTIONS {
            return Ok(());
        }
        Err(match same.last().and_then(|attempt| attempt.error.clone()) {
            Some(error) => error.into(),
            None => {
                let last_caption = self.stalled_attempts.last().map_or(caption, |attempt| &attempt.caption);
                RunError::new(
                    Reason::NoProgress,
                    format!("The actions make no progress. The last one was: {last_caption}."),
                )
            }
        })
    }

    /// Adds `error` to the feedback so that the decider can try again. Returns it as an error after `MAX_RECOVERIES`.
    pub fn retry_with_feedback(&mut self, error: RunError) -> Result<&str, RunError> {
        if self.recovery_count == MAX_RECOVERIES {
            return Err(error);
        }
        self.recovery_count += 1;
        self.feedback.push(error.message);
        Ok(self.feedback.last().map_or("", String::as_str))
    }
}

/// Excludes control IDs, which change when a page renders the same controls again.
fn hash_state(observation: &Observation) -> u64 {
    let mut hasher = DefaultHasher::new();
    let dialog = observation.dialog.as_ref().map(|dialog| &dialog.message);
    (&observation.url, observation.above, dialog).hash(&mut hasher);
    for line in observation.lines.iter().filter(|line| !line.volatile) {
        (line.kind, line.off_screen, observation.get_line_text(line)).hash(&mut hasher);
        observation.get_line_controls(line).for_each(|control| control.display_state().to_string().hash(&mut hasher));
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use pilothouse_core::Line;

    use super::*;

    /// Runs `actions` against pages that show `states` in turn, and returns how many were allowed.
    fn count_allowed(actions: &str, states: &[&str], is_sensitive: bool) -> usize {
        let page = |index: usize| {
            let name = states[index % states.len()].to_owned();
            let control = Control { id: index as u32, name, ..Control::default() };
            let entry = Line { text: control.to_string(), control_ids: vec![control.id], ..Line::default() };
            let clock = Line { text: index.to_string(), volatile: true, ..Line::default() };
            Observation { lines: vec![entry, clock], controls: vec![control], ..Observation::default() }
        };
        let mut detector = StallDetector::default();
        detector.record_state(&page(0));
        let run = |(index, key): &(usize, char)| {
            let (action, caption) = (Action::Press { key: key.to_string() }, key.to_string());
            let allowed = detector.check_action(&action, &caption).is_ok();
            if !detector.record_state(&page(index + 1)) {
                detector.record_no_progress(Attempt { action, caption, is_sensitive, error: None });
            }
            allowed
        };
        actions.chars().enumerate().take_while(run).count()
    }

    #[test]
    fn counts_only_new_states_as_progress() {
        assert_eq!(count_allowed("aaaaaaaaa", &["still"], false), 3);
        assert_eq!(count_allowed("abcdefghi", &["still"], false), 6);
        assert_eq!(count_allowed("aaaaaaaaa", &["off", "on"], false), 4);
        assert_eq!(count_allowed("abababab", &["list", "1", "list", "2", "list", "3", "list", "4"], false), 8);
        assert_eq!(count_allowed("aaaaaaaaa", &["still"], true), 1);
    }

    #[test]
    fn allows_one_return_through_known_states() {
        let wizard = ["1", "2", "3", "4", "5", "6", "5", "4", "3", "2"];
        assert_eq!(count_allowed("fffffbbbbbfffff", &wizard, false), 15);
        assert_eq!(count_allowed(&"fffffbbbbb".repeat(3), &wizard, false), 17);
    }
}
