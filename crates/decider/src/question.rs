//! Multiple-choice questions with typed option values, and their answers.

use pilothouse_core::{Action, ControlId, NextStep, ProbabilitySource, QuestionResult, ScoredOption, truncate};

use crate::step::Operation;

/// The risk estimate of a decider that has no information.
pub const NEUTRAL_PROBABILITY: f64 = 0.5;
/// The maximum number of options in a group, unless `max_option_count` requires larger groups.
const MAX_GROUP_SIZE: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Operation,
    /// The target of the operation.
    Target(Operation),
    /// The destination of a drag.
    DropTarget,
    /// The element to scroll: the page or a region in it.
    ScrollContainer,
    Value(ControlId),
    Irreversible,
    SignInWall,
    BotWall,
    Extraction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OptionValue {
    Operation(Operation),
    Act(Action<ControlId>),
    /// One operand of an action. Another answer supplies the other.
    Control(ControlId),
    /// An index into a list that the caller keeps.
    Index(usize),
    /// Options that a follow-up question chooses among.
    Group(Vec<QuestionOption>),
    /// A value is required, but no option has it.
    Unlisted,
    NoAction,
}

#[derive(Clone, Debug, PartialEq)]
pub struct QuestionOption {
    pub name: String,
    pub description: String,
    /// Represents the option in the description of a group.
    pub short_description: String,
    pub value: OptionValue,
}

impl QuestionOption {
    pub fn new(name: impl Into<String>, description: impl Into<String>, value: OptionValue) -> Self {
        Self { name: name.into(), description: description.into(), short_description: String::new(), value }
    }

    /// The "none" option. A model must choose an option, so it needs one for when no other matches.
    pub fn new_none() -> Self {
        Self::new("none", "Nothing that is offered here fits", OptionValue::NoAction)
    }

    pub fn get_control_id(&self) -> Option<ControlId> {
        match &self.value {
            OptionValue::Act(action) => action.target().copied(),
            OptionValue::Control(id) => Some(*id),
            _ => None,
        }
    }

    fn new_group(number: usize, members: Vec<Self>) -> Self {
        let descriptions: Vec<&str> = members.iter().map(Self::get_short_description).collect();
        let description = format!("One among: {}", descriptions.join("; "));
        Self::new(format!("group{number}"), description, OptionValue::Group(members))
    }

    fn get_short_description(&self) -> &str {
        if self.short_description.is_empty() { &self.description } else { &self.short_description }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub id: String,
    pub topic: Topic,
    pub title: String,
    pub instructions: String,
    /// In request order. A yes-or-no question has `yes`, then `no`.
    pub options: Vec<QuestionOption>,
    pub is_yes_or_no: bool,
}

impl Question {
    pub fn new_choice(id: &str, topic: Topic, title: &str, instructions: &str, options: Vec<QuestionOption>) -> Self {
        Self {
            id: id.into(),
            topic,
            title: title.into(),
            instructions: instructions.into(),
            options,
            is_yes_or_no: false,
        }
    }

    pub fn new_yes_or_no(id: &str, topic: Topic, title: &str, instructions: &str) -> Self {
        let options = ["yes", "no"].map(|name| QuestionOption::new(name, name, OptionValue::NoAction));
        Self { is_yes_or_no: true, ..Self::new_choice(id, topic, title, instructions, options.into()) }
    }

    /// A single-option question is answered locally: it needs no model, and some gateways reject it.
    pub fn has_multiple_options(&self) -> bool {
        self.options.len() > 1
    }

    /// The follow-up question that chooses among the `members` of one of this question's groups.
    pub fn build_group_question(&self, members: &[QuestionOption], max_option_count: usize) -> Self {
        let options = group_options(members.to_vec(), Vec::new(), max_option_count);
        Self::new_choice(&format!("{}_within", self.id), self.topic, &self.title, &self.instructions, options)
    }
}

/// Returns at most `max_option_count` options: as many of `preferred` as fit, groups that contain all other options,
/// and "none".
pub fn group_options(
    mut preferred: Vec<QuestionOption>,
    mut remaining: Vec<QuestionOption>,
    max_option_count: usize,
) -> Vec<QuestionOption> {
    let slot_count = max_option_count - 1;
    let count_groups = |count: usize| count.div_ceil(MAX_GROUP_SIZE).min(slot_count);
    let option_count = preferred.len() + remaining.len();
    let direct_count = (0..=preferred.len())
        .rev()
        .find(|direct_count| direct_count + count_groups(option_count - direct_count) <= slot_count)
        .unwrap_or(0);
    remaining.splice(0..0, preferred.drain(direct_count..));
    let group_size = remaining.len().div_ceil(count_groups(remaining.len()).max(1));
    let mut remaining = remaining.into_iter().peekable();
    while remaining.peek().is_some() {
        preferred.push(QuestionOption::new_group(
            preferred.len() - direct_count + 1,
            remaining.by_ref().take(group_size).collect(),
        ));
    }
    preferred.push(QuestionOption::new_none());
    preferred
}

/// A question with a probability for each of its options.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub question: Question,
    /// The index of the option that the decider chose. Its probability need not be the maximum.
    pub chosen_index: usize,
    pub probabilities: Vec<f64>,
    /// `Some` for a chat model's answer.
    pub source: Option<ProbabilitySource>,
    pub reason: Option<String>,
}

impl Answer {
    /// Chooses the first option with the maximum probability.
    pub fn from_probabilities(question: Question, probabilities: Vec<f64>) -> Self {
        let chosen_index = find_argmax(probabilities.iter().copied().enumerate()).unwrap_or(0);
        Self { question, chosen_index, probabilities, source: None, reason: None }
    }

    pub fn from_yes_probability(question: Question, yes_probability: f64) -> Self {
        Self::from_probabilities(question, vec![yes_probability, 1.0 - yes_probability])
    }

    pub fn get_yes_probability(&self) -> f64 {
        self.probabilities[0]
    }

    pub fn get_chosen(&self) -> (&QuestionOption, f64) {
        (&self.question.options[self.chosen_index], self.probabilities[self.chosen_index])
    }

    /// The chosen option or, if that is `NoAction`, the most probable other option.
    pub fn get_best_action(&self) -> Option<(&QuestionOption, f64)> {
        let is_action = |index: &usize| self.question.options[*index].value != OptionValue::NoAction;
        let find_best_other =
            || find_argmax(self.probabilities.iter().copied().enumerate().filter(|(index, _)| is_action(index)));
        let index = Some(self.chosen_index).filter(is_action).or_else(find_best_other)?;
        Some((&self.question.options[index], self.probabilities[index]))
    }

    /// Converts the answer for the journal. `get_next_step` returns the step that choosing an option would run.
    pub fn to_result(&self, used: bool, get_next_step: impl Fn(&QuestionOption) -> Option<NextStep>) -> QuestionResult {
        let score_option = |(option, &probability): (&QuestionOption, &f64)| ScoredOption {
            name: option.name.clone(),
            label: truncate(&option.description, 160),
            probability,
            control: option.get_control_id(),
            next_step: get_next_step(option),
            explanation: None,
        };
        let operation = match self.question.topic {
            Topic::Target(operation) => Some(operation),
            Topic::DropTarget => Some(Operation::Drag),
            _ => None,
        };
        QuestionResult {
            id: self.question.id.clone(),
            title: self.question.title.clone(),
            operation: operation.map(|operation| operation.name().to_owned()),
            used,
            is_unscored: false,
            source: self.source,
            reason: self.reason.clone(),
            choice: self.get_chosen().0.name.clone(),
            options: self.question.options.iter().zip(&self.probabilities).map(score_option).collect(),
        }
    }
}

fn find_argmax(scored_options: impl Iterator<Item = (usize, f64)>) -> Option<usize> {
    scored_options.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn build_options(range: std::ops::Range<usize>) -> Vec<QuestionOption> {
        range.map(|index| QuestionOption::new(format!("o{index}"), "option", OptionValue::Index(index))).collect()
    }

    /// The indexes of all options, with groups expanded recursively. Asserts `max_option_count` at each level.
    fn collect_reachable(options: &[QuestionOption], max_option_count: usize) -> Vec<usize> {
        assert!(options.len() <= max_option_count);
        let expand_option = |option: &QuestionOption| match &option.value {
            OptionValue::Index(index) => vec![*index],
            OptionValue::Group(members) => {
                collect_reachable(&group_options(members.clone(), Vec::new(), max_option_count), max_option_count)
            }
            _ => Vec::new(),
        };
        options.iter().flat_map(expand_option).collect()
    }

    proptest! {
        #![proptest_config(crate::testing::build_proptest_config())]

        #[test]
        fn grouping_keeps_every_option_reachable_in_order(
            preferred_count in 0..300_usize,
            remaining_count in 0..900_usize,
            max_option_count in 4..=255_usize,
        ) {
            let total_count = preferred_count + remaining_count;
            let remaining = build_options(preferred_count..total_count);
            let options = group_options(build_options(0..preferred_count), remaining, max_option_count);
            prop_assert_eq!(collect_reachable(&options, max_option_count), Vec::from_iter(0..total_count));
        }
    }
}
