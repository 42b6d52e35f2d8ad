//! What a run has used of its budgets.

use pilothouse_core::ModelCall;

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    /// Actions that a decider chose and that were attempted.
    pub decided_actions: u32,
    pub model_calls: u32,
    pub retries: u32,
    tokens: u32,
    dollars: f64,
    calls_without_tokens: u32,
    calls_without_cost: u32,
}

impl Usage {
    pub fn add_call(&mut self, call: &ModelCall) {
        self.model_calls += 1;
        self.retries += call.retries;
        self.tokens = self.tokens.saturating_add(call.tokens.unwrap_or(0));
        self.dollars += call.dollars.unwrap_or(0.0);
        self.calls_without_tokens += u32::from(call.tokens.is_none());
        self.calls_without_cost += u32::from(call.dollars.is_none());
    }

    /// The usage after `earlier`, which is a previous value of `self`.
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            decided_actions: self.decided_actions - earlier.decided_actions,
            model_calls: self.model_calls - earlier.model_calls,
            retries: self.retries - earlier.retries,
            tokens: self.tokens - earlier.tokens,
            dollars: self.dollars - earlier.dollars,
            calls_without_tokens: self.calls_without_tokens - earlier.calls_without_tokens,
            calls_without_cost: self.calls_without_cost - earlier.calls_without_cost,
        }
    }

    /// The sum of the costs that were reported.
    pub fn known_dollars(&self) -> f64 {
        self.dollars
    }

    /// `None` if any call did not report its tokens.
    pub fn total_tokens(&self) -> Option<u32> {
        (self.calls_without_tokens == 0).then_some(self.tokens)
    }

    /// `None` if any call did not report its cost.
    pub fn total_dollars(&self) -> Option<f64> {
        (self.calls_without_cost == 0).then_some(self.dollars)
    }
}
