//! The input of a rule (`RuleContext`) and its output (`RuleResult`).

use std::ops::Range;

use jiff::civil::Date;
use pilothouse_core::{Action, Control, ControlId, DecisionInput, InputValue, NextStep, Reason};
use pilothouse_text::goal::{Clause, Goal, Phrase};
use pilothouse_text::similarity::get_best_similarity;
use pilothouse_text::{Token, WordClass};

use super::features::{Feature, Features, Weights};
use super::model::Embedder;
use super::page::{IndexedControl, Page};
use super::scorer::MIN_SYNONYM_SCORE;
use super::state::PlanState;

const MAX_ALTERNATIVE_COUNT: usize = 12;

pub struct RuleContext<'a> {
    pub input: &'a DecisionInput,
    pub today: Date,
    pub page: &'a Page<'a>,
    pub plan: &'a Goal,
    /// The current step; after the last one, the last.
    pub clause: &'a Clause,
    /// The state before the rule's changes.
    pub state: &'a PlanState,
    /// `None` in the first pass, which matches by words only.
    pub embedder: Option<&'a Embedder>,
    pub weights: &'a Weights,
}

impl<'a> RuleContext<'a> {
    pub fn is_unconsumed(&self, index: usize) -> bool {
        !self.state.step.consumed_tokens.contains(&index)
    }

    pub fn filter_unconsumed(&self, range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        range.filter(|index| self.is_unconsumed(*index))
    }

    pub fn token(&self, index: usize) -> &'a Token {
        &self.clause.tokens[index]
    }

    /// The phrases that have unconsumed tokens.
    pub fn remaining_phrases(&self) -> impl Iterator<Item = &'a Phrase> + Clone {
        self.clause
            .phrases
            .iter()
            .filter(|phrase| !phrase.is_subordinate && self.filter_unconsumed(phrase.range.clone()).next().is_some())
    }

    pub fn remaining_tokens(&self) -> impl Iterator<Item = usize> + Clone {
        self.remaining_phrases().flat_map(|phrase| self.filter_unconsumed(phrase.range.clone()))
    }

    pub fn phrase_contains(&self, phrase: &Phrase, class: WordClass) -> bool {
        phrase.range.clone().any(|index| self.token(index).is(class))
    }

    pub fn is_finished(&self) -> bool {
        self.state.step_index >= self.plan.steps.len()
    }

    pub fn next_clause(&self) -> Option<&'a Clause> {
        self.plan.steps.get(self.state.step_index + 1)
    }

    /// Whether the control appeared as a result of the last action.
    pub fn is_new(&self, control: &IndexedControl) -> bool {
        let has_navigated = self.input.history.last().is_some_and(|entry| entry.url != self.page.observation.url);
        !self.input.history.is_empty() && (has_navigated || !self.state.seen_controls.contains(&control.id))
    }

    /// The target of the last action if that was a click or a hover, as it was observed then.
    pub fn last_clicked(&self) -> Option<&'a Control> {
        match &self.input.history.last()?.action {
            Action::Click { target } | Action::RightClick { target } | Action::Hover { target } => Some(target),
            _ => None,
        }
    }

    /// Whether the step's verb is spelled as one of `verbs`.
    pub fn has_verb(&self, verbs: &[&str]) -> bool {
        self.clause.verb_token().is_some_and(|verb| verbs.contains(&verb.normalized.as_str()))
    }

    pub fn has_verb_in(&self, class: WordClass) -> bool {
        self.clause.verb_token().is_some_and(|verb| verb.is(class))
    }

    /// Whether the control's label contains the step's verb or a synonym.
    pub fn names_verb(&self, control: &IndexedControl) -> bool {
        control.label.get_coverage(self.clause.verb_terms()) > MIN_SYNONYM_SCORE
    }

    /// Whether the step contains `word` or a synonym.
    pub fn contains_word(&self, word: &Token) -> bool {
        word.terms().iter().all(|term| get_best_similarity(&self.clause.terms, term) > MIN_SYNONYM_SCORE)
    }

    pub fn get_logit(&self, features: &Features) -> f32 {
        self.weights.get_logit(features)
    }

    /// Whether the page is one of many, so that its controls may be for other purposes than the step's.
    pub fn is_in_app(&self) -> bool {
        self.page.is_link_heavy() || self.state.step.exploration_count > 0
    }

    pub fn is_untried(&self, control: &IndexedControl) -> bool {
        !self.state.step.attempts.contains(&control.key())
    }
}

#[derive(Clone, Debug)]
pub struct Candidate {
    /// The name of the rule that proposed it.
    pub rule: &'static str,
    pub step: NextStep,
    pub features: Features,
}

pub enum RuleResult {
    /// The state changed without an action, so the rules are evaluated again.
    Reevaluate,
    /// The rule's best candidate, to which its changes of the state apply, and then its alternatives.
    Candidates(Vec<Candidate>),
}

impl RuleResult {
    pub fn propose(step: NextStep, features: impl Into<Features>) -> Self {
        Self::Candidates(vec![Candidate { rule: "", step, features: features.into() }])
    }

    pub fn act(action: Action<ControlId>, features: impl Into<Features>) -> Self {
        Self::propose(NextStep::Act { action }, features)
    }

    pub fn click(control: &IndexedControl, features: impl Into<Features>) -> Self {
        Self::act(Action::Click { target: control.id }, features)
    }

    pub fn press(key: &str, features: impl Into<Features>) -> Self {
        Self::act(Action::Press { key: key.to_owned() }, features)
    }

    pub fn blocked(reason: Reason, message: String) -> Self {
        Self::propose(NextStep::Blocked { reason, message }, Feature::Failure)
    }

    /// Appends the first of `alternatives`, up to `MAX_ALTERNATIVE_COUNT`.
    pub fn with_alternatives(mut self, alternatives: impl IntoIterator<Item = (Action<ControlId>, Features)>) -> Self {
        if let Self::Candidates(candidates) = &mut self {
            for (action, features) in alternatives {
                let step = NextStep::Act { action };
                if candidates.len() <= MAX_ALTERNATIVE_COUNT && candidates.iter().all(|it| it.step != step) {
                    candidates.push(Candidate { rule: "", step, features });
                }
            }
        }
        self
    }

    /// A click on the option with the highest similarity, with the others as alternatives.
    pub fn click_best_option(mut scored: Vec<(&IndexedControl, f32)>) -> Option<Self> {
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (best, score) = *scored.first()?;
        let others = scored.iter().filter(|(control, _)| control.name != best.name);
        let alternatives =
            others.map(|(it, score)| (Action::Click { target: it.id }, (Feature::NamedOption, *score).into()));
        Some(Self::click(best, (Feature::NamedOption, score)).with_alternatives(alternatives))
    }
}

pub fn type_text(control: &IndexedControl, text: impl Into<String>) -> Action<ControlId> {
    Action::Type { target: control.id, value: InputValue::Text { text: text.into() } }
}
