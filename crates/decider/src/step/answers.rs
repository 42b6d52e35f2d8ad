//! Derives the next step, the additional fills and the question results from a step's answers.

use pilothouse_core::{
    Action, Control, ControlId, Decision, DecisionInput, InputValue, MIN_CONFIDENCE, NextStep, Reason, Role,
};

use super::{Operation, field_questions};
use crate::question::{Answer, NEUTRAL_PROBABILITY, OptionValue, QuestionOption, Topic};

const WAIT_MS: u32 = 500;
/// The minimum probability at which a field is filled without a request of its own.
const MIN_FILL_PROBABILITY: f64 = 0.8;

pub(super) struct AnswerSet<'a> {
    pub input: &'a DecisionInput,
    /// A later answer on a topic refines an earlier one.
    pub answers: Vec<Answer>,
}

impl AnswerSet<'_> {
    pub fn find_answer(&self, topic: Topic) -> Option<&Answer> {
        self.answers.iter().rfind(|answer| answer.question.topic == topic)
    }

    pub fn get_operation(&self) -> Operation {
        match self.find_answer(Topic::Operation).map(|answer| &answer.get_chosen().0.value) {
            Some(OptionValue::Operation(operation)) => *operation,
            _ => Operation::Blocked,
        }
    }

    pub fn get_target(&self, topic: Topic) -> Option<&QuestionOption> {
        Some(self.find_answer(topic)?.get_best_action()?.0)
    }

    /// The minimum probability among the answers that `operation` depends on.
    pub fn get_confidence(&self, operation: Operation) -> f64 {
        let is_required = |answer: &&Answer| match answer.question.topic {
            Topic::Operation => true,
            Topic::Target(target_operation) => {
                target_operation == operation && target_operation != Operation::AcceptDialog
            }
            Topic::DropTarget => operation == Operation::Drag,
            _ => false,
        };
        let get_probability = |answer: &Answer| answer.get_best_action().map_or(0.0, |(_, probability)| probability);
        self.answers.iter().filter(is_required).map(get_probability).fold(1.0, f64::min)
    }

    /// The action that types in `field`, and its probability given that the answer is not `leave`.
    pub fn get_type_action(&self, field: &Control) -> Option<(Action<ControlId>, f64)> {
        if let Some(value) = field_questions::find_explicit_value(self.input, field) {
            return Some((Action::Type { target: field.id, value }, 1.0));
        }
        let answer = self.find_answer(Topic::Value(field.id))?;
        let (QuestionOption { value: OptionValue::Act(action), .. }, probability) = answer.get_best_action()? else {
            return None;
        };
        let options = answer.question.options.iter().zip(&answer.probabilities);
        let leave_probability: f64 =
            options.filter(|(option, _)| option.value == OptionValue::NoAction).map(|(_, leave)| leave).sum();
        // The lower bound keeps rounding error from being amplified when `leave` has a probability near 1.
        let conditional_probability = (probability / (1.0 - leave_probability).max(0.3)).min(1.0);
        (conditional_probability >= MIN_CONFIDENCE).then(|| (action.clone(), conditional_probability))
    }

    pub fn get_step_for_operation(&self, operation: Operation) -> Option<NextStep> {
        let get_confident_option = |topic| {
            self.find_answer(topic).map(Answer::get_chosen).filter(|(_, probability)| *probability >= MIN_CONFIDENCE)
        };
        let action = match operation {
            Operation::Scroll(direction) => Action::Scroll {
                direction,
                target: get_confident_option(Topic::ScrollContainer).and_then(|(list, _)| list.get_control_id()),
            },
            Operation::AcceptDialog => match get_confident_option(Topic::Target(operation)) {
                Some((QuestionOption { value: OptionValue::Act(action), .. }, _)) => action.clone(),
                _ => Action::AcceptDialog { text: None },
            },
            Operation::DismissDialog => Action::DismissDialog,
            Operation::Back => Action::Back,
            Operation::CloseTab => Action::CloseTab { tab: None },
            Operation::Wait => Action::Wait { ms: WAIT_MS },
            Operation::Done => return Some(NextStep::Done { evidence: None }),
            Operation::Blocked => {
                let message = "The decider found no action that makes progress on this page.".to_owned();
                return Some(NextStep::Blocked { reason: Reason::NoProgress, message });
            }
            _ => return self.get_step_for_option(Topic::Target(operation), self.get_target(Topic::Target(operation))?),
        };
        Some(NextStep::Act { action })
    }

    /// The step that choosing `option` would run, given the other answers.
    pub fn get_step_for_option(&self, topic: Topic, option: &QuestionOption) -> Option<NextStep> {
        let get_control_id = |topic| self.get_target(topic)?.get_control_id();
        let action = match (&option.value, topic) {
            (OptionValue::Operation(operation), _) => return self.get_step_for_operation(*operation),
            (OptionValue::Act(action), _) => self.apply_explicit_option(action.clone()),
            (&OptionValue::Control(target), Topic::Target(Operation::TypeText)) => {
                match self.get_type_action(self.input.observation.get_control(target)?) {
                    Some((action, _)) => action,
                    None => return Some(NextStep::NeedsText { target }),
                }
            }
            (&OptionValue::Control(target), Topic::Target(Operation::Drag)) => {
                Action::Drag { target, to: get_control_id(Topic::DropTarget)? }
            }
            (&OptionValue::Control(to), Topic::DropTarget) => {
                Action::Drag { target: get_control_id(Topic::Target(Operation::Drag))?, to }
            }
            _ => return None,
        };
        Some(NextStep::Act { action })
    }

    fn apply_explicit_option(&self, mut action: Action<ControlId>) -> Action<ControlId> {
        if let Action::Select { target, option } = &mut action
            && let Some(list) = self.input.observation.get_control(*target)
            && let Some(InputValue::Text { text }) = field_questions::find_explicit_value(self.input, list)
        {
            *option = text;
        }
        action
    }

    /// Actions for the other fields in the form of the step's target. Each has at least `MIN_FILL_PROBABILITY` and
    /// changes its field.
    pub fn collect_fills(&self, next_step: &NextStep) -> Vec<Action<ControlId>> {
        let DecisionInput { observation, history, .. } = self.input;
        let NextStep::Act { action } = next_step else { return Vec::new() };
        let Some(target_control) = action.target().and_then(|id| observation.get_control(*id)) else {
            return Vec::new();
        };
        let form = match action {
            Action::Type { .. } | Action::Select { .. } => target_control.form,
            Action::Click { .. } if target_control.checked.is_some() => target_control.form,
            // A suggestion list is often outside the form of its field.
            Action::Click { .. } if target_control.role == Role::Option => {
                history.last().and_then(|entry| entry.action.target()).map_or(target_control.form, |field| field.form)
            }
            _ => return Vec::new(),
        };
        // A field that was already set may contain a suggestion or a reformatted value, which a fill would overwrite.
        let was_already_set = |field: &Control| {
            let mut page_history = history.iter().filter(|entry| entry.url == observation.url);
            field.filled && page_history.any(|entry| entry.action.target().is_some_and(|target| target.id == field.id))
        };
        let get_fill = |answer: &Answer| {
            let (QuestionOption { value: OptionValue::Act(action), .. }, MIN_FILL_PROBABILITY..) = answer.get_chosen()
            else {
                return None;
            };
            let field = observation.get_control(*action.target()?)?;
            let action = self.apply_explicit_option(action.clone());
            let is_sibling_field =
                answer.question.topic == Topic::Value(field.id) && field.id != target_control.id && field.form == form;
            (is_sibling_field && !was_already_set(field) && changes_field(&action, field)).then_some(action)
        };
        self.answers.iter().filter_map(get_fill).collect()
    }

    /// `get_override` returns the step that runs if the user selects an option instead.
    pub fn build_decision(
        &self,
        next_step: NextStep,
        confidence: f64,
        fills: Vec<Action<ControlId>>,
        get_override: impl Fn(Topic, &QuestionOption) -> Option<NextStep>,
    ) -> Decision {
        let operation = Operation::from_step(&next_step);
        let typed_field = match &next_step {
            NextStep::Act { action: Action::Type { target, .. } } | NextStep::NeedsText { target } => Some(*target),
            _ => None,
        };
        let is_used = |topic| match topic {
            Topic::Target(target_operation) => target_operation == operation,
            Topic::DropTarget => operation == Operation::Drag,
            Topic::ScrollContainer => matches!(operation, Operation::Scroll(_)),
            Topic::Value(field) => typed_field == Some(field) || fills.iter().any(|fill| fill.target() == Some(&field)),
            Topic::Irreversible => operation.can_commit(),
            _ => true,
        };
        let to_result = |answer: &Answer| {
            let topic = answer.question.topic;
            answer.to_result(is_used(topic), |option| get_override(topic, option))
        };
        let get_estimate = |topic| {
            self.find_answer(topic).filter(|_| is_used(topic)).map_or(NEUTRAL_PROBABILITY, Answer::get_yes_probability)
        };
        Decision {
            questions: self.answers.iter().map(to_result).collect(),
            irreversible: get_estimate(Topic::Irreversible),
            sign_in_wall: get_estimate(Topic::SignInWall),
            bot_wall: get_estimate(Topic::BotWall),
            fills,
            ..crate::build_empty_decision(next_step, confidence)
        }
    }
}

fn changes_field(action: &Action<ControlId>, field: &Control) -> bool {
    match action {
        Action::Check { .. } => field.checked == Some(false),
        Action::Uncheck { .. } => field.checked == Some(true),
        Action::Type { value: InputValue::Text { text }, .. } | Action::Select { option: text, .. } => {
            field.value.as_ref() != Some(text)
        }
        _ => !field.filled,
    }
}
