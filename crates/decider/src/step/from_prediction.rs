//! Converts a `Prediction` to answers to the questions that a hosted decider receives.

use std::time::Instant;

use pilothouse_core::{Action, ControlId, Decision, DecisionInput, ModelCall, NextStep, Reason, ScoreExplanation};
use serde_json::{Value, json};

use super::answers::AnswerSet;
use super::field_questions::{self, FieldQuestionBuilder};
use super::questions::{QuestionBuilder, build_control_option, build_select_option};
use super::state::build_state;
use super::{Operation, operation};
use crate::prediction::{PredictedStep, Prediction};
use crate::providers::build_request_body;
use crate::question::{Answer, NEUTRAL_PROBABILITY, OptionValue, Question, QuestionOption, Topic};
use crate::{CallLog, SizeLimit};

/// Enough options to display the alternatives. The prediction's candidates are always added.
const MAX_OPTION_COUNT: usize = 64;

/// Runs `predict`, chooses its first step, and records the run in `call_log` as a free call to `model`.
pub fn decide_from_prediction(
    model: &str,
    input: &DecisionInput,
    predict: impl FnOnce() -> Prediction,
    call_log: &mut CallLog,
) -> Decision {
    let start_time = Instant::now();
    let Prediction { steps, checklist, notes, decider_state } = predict();
    let questions = QuestionBuilder::new(input, MAX_OPTION_COUNT, 0).build_questions(&FieldQuestionBuilder::new(
        input,
        MAX_OPTION_COUNT,
        SizeLimit::default(),
    ));
    let mut weighted_questions = Vec::from_iter(questions.into_iter().map(OptionWeights::new));
    for step in &steps {
        for (topic, option) in get_option_path(input, &step.next_step) {
            add_weight(&mut weighted_questions, input, topic, option, step);
        }
    }
    let request = build_request_body(
        model,
        &build_state(input, None, SizeLimit::default()),
        &Vec::from_iter(weighted_questions.iter().map(|weighted| weighted.question.clone())),
    );
    let answer_set = AnswerSet { input, answers: weighted_questions.iter().map(OptionWeights::to_answer).collect() };
    let (next_step, confidence) = steps.first().map_or_else(
        || (NextStep::Blocked { reason: Reason::NoProgress, message: "No control matches the goal.".into() }, 1.0),
        |step| (step.next_step.clone(), step.probability),
    );
    let get_override = |topic, option: &QuestionOption| {
        let step =
            steps.iter().find(|step| option.value == OptionValue::Operation(Operation::from_step(&step.next_step)));
        step.map(|step| step.next_step.clone()).or_else(|| answer_set.get_step_for_option(topic, option))
    };
    let mut decision = Decision {
        checklist,
        notes,
        decider_state,
        ..answer_set.build_decision(next_step, confidence, Vec::new(), get_override)
    };
    for (result, weighted) in decision.questions.iter_mut().zip(&weighted_questions) {
        result.is_unscored = !weighted.is_scored();
        for (option, explanation) in result.options.iter_mut().zip(&weighted.explanations) {
            option.explanation.clone_from(explanation);
        }
    }
    let serialize_answer = |answer: &Answer| {
        let (option, probability) = answer.get_chosen();
        (answer.question.id.clone(), json!({"choice": option.name, "probability": probability}))
    };
    let scored_answers = answer_set.answers.iter().zip(&weighted_questions).filter(|(_, it)| it.is_scored());
    call_log.model_calls.push(ModelCall {
        model: model.into(),
        request,
        reply: json!({"answers": Value::from_iter(scored_answers.map(|(answer, _)| serialize_answer(answer)))})
            .to_string(),
        ms: start_time.elapsed().as_secs_f64() * 1000.0,
        retries: 0,
        tokens: Some(0),
        dollars: Some(0.0),
    });
    decision
}

/// A question, and the total probability of the candidates that select each of its options.
struct OptionWeights {
    question: Question,
    weights: Vec<f64>,
    /// For each option, that of the first step that selects it.
    explanations: Vec<Option<ScoreExplanation>>,
}

impl OptionWeights {
    fn new(question: Question) -> Self {
        let option_count = question.options.len();
        Self { weights: vec![0.0; option_count], explanations: vec![None; option_count], question }
    }

    fn is_scored(&self) -> bool {
        self.weights.iter().any(|weight| *weight > 0.0)
    }

    /// A question is conditional on its operation, so its weights are normalized. An unscored one is uniform, or
    /// answers "none" if it can, so that no option of it is taken for a choice.
    fn to_answer(&self) -> Answer {
        let (question, total_weight) = (self.question.clone(), self.weights.iter().sum::<f64>());
        if question.is_yes_or_no {
            return Answer::from_yes_probability(question, NEUTRAL_PROBABILITY);
        }
        let no_action_index = question.options.iter().position(|option| option.value == OptionValue::NoAction);
        let get_probability = |(index, weight): (usize, &f64)| match no_action_index {
            _ if self.is_scored() => weight / total_weight,
            Some(no_action_index) => f64::from(index == no_action_index),
            None => 1.0 / self.weights.len() as f64,
        };
        Answer::from_probabilities(question, self.weights.iter().enumerate().map(get_probability).collect())
    }
}

/// Adds the probability of `step` to `option`. Creates the option and its question if `QuestionBuilder` did not.
fn add_weight(
    weighted_questions: &mut Vec<OptionWeights>,
    input: &DecisionInput,
    topic: Topic,
    mut option: QuestionOption,
    step: &PredictedStep,
) {
    let index = weighted_questions.iter().position(|weighted| weighted.question.topic == topic).unwrap_or_else(|| {
        let field = if let Topic::Value(id) = topic { input.observation.get_control(id) } else { None };
        let value_question = field.map(|field| field_questions::build_value_question(field, Vec::new()));
        weighted_questions
            .push(OptionWeights::new(value_question.unwrap_or_else(|| operation::build_question(topic, Vec::new()))));
        weighted_questions.len() - 1
    });
    let OptionWeights { question: Question { options, .. }, weights, explanations } = &mut weighted_questions[index];
    let has_same_click_target = |offered: &QuestionOption| {
        topic == Topic::Target(Operation::Click) && offered.get_control_id() == option.get_control_id()
    };
    match options.iter().position(|offered| offered.value == option.value || has_same_click_target(offered)) {
        Some(offered) => {
            weights[offered] += step.probability;
            explanations[offered] = explanations[offered].take().or_else(|| step.explanation.clone());
        }
        None => {
            if options.iter().any(|offered| offered.name == option.name) {
                option.name = format!("t{}", options.len() + 1);
            }
            options.push(option);
            weights.push(step.probability);
            explanations.push(step.explanation.clone());
        }
    }
}

/// The option that `next_step` selects in each question that it involves.
fn get_option_path(input: &DecisionInput, next_step: &NextStep) -> Vec<(Topic, QuestionOption)> {
    let operation = Operation::from_step(next_step);
    let target = Topic::Target(operation);
    let build_entry =
        |topic, id: &ControlId, value| Some((topic, build_control_option(input.observation.get_control(*id)?, value)));
    let build_operand = |topic, id: &ControlId| build_entry(topic, id, OptionValue::Control(*id));
    let operands = match next_step {
        NextStep::NeedsText { target: field } => [build_operand(target, field), None],
        NextStep::Act { action } => match action {
            Action::Type { target: field, .. } => [build_operand(target, field), find_value_option(input, action)],
            Action::Select { .. } => {
                [find_value_option(input, action).map(|(_, option)| (target, option)), find_value_option(input, action)]
            }
            Action::Drag { target: source, to } => {
                [build_operand(target, source), build_operand(Topic::DropTarget, to)]
            }
            Action::Scroll { target: list, .. } => {
                [list.as_ref().and_then(|list| build_operand(Topic::ScrollContainer, list)), None]
            }
            Action::Press { key: text }
            | Action::Navigate { url: text }
            | Action::AcceptDialog { text: Some(text) } => {
                [Some((target, QuestionOption::new(text, text, OptionValue::Act(action.clone())))), None]
            }
            _ => [
                action.target().and_then(|id| build_entry(target, id, OptionValue::Act(action.clone()))),
                find_value_option(input, action),
            ],
        },
        NextStep::Done { .. } | NextStep::Blocked { .. } => [None, None],
    };
    [(Topic::Operation, operation.to_option())].into_iter().chain(operands.into_iter().flatten()).collect()
}

fn find_value_option(input: &DecisionInput, action: &Action<ControlId>) -> Option<(Topic, QuestionOption)> {
    let field = input.observation.get_control(*action.target()?)?;
    let option = match action {
        Action::Type { value, .. } => field_questions::build_type_option(field, 0, value.clone()),
        Action::Select { option, .. } => {
            build_select_option(field, field.options.iter().position(|offered| offered.label == *option)?)
        }
        Action::Check { .. } | Action::Uncheck { .. } => field_questions::build_checkbox_options(field)
            .into_iter()
            .find(|option| option.value == OptionValue::Act(action.clone()))?,
        _ => return None,
    };
    Some((Topic::Value(field.id), option))
}
