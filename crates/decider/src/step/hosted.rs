//! Decides a step with one request, plus a follow-up if the target is a group or a field has no value.

use pilothouse_core::{Decision, DecisionInput, MIN_CONFIDENCE, NextStep, Reason};

use super::Operation;
use super::answers::AnswerSet;
use super::field_questions::FieldQuestionBuilder;
use super::questions::QuestionBuilder;
use super::state::build_state;
use crate::question::{OptionValue, QuestionOption, Topic};
use crate::{CallLog, DecideError, QuestionAnswerer};

/// The maximum size of a question's group descriptions. Further controls are reached by scrolling.
const MAX_GROUPED_BYTES: usize = 12_000;

pub async fn decide_from_answers(
    answerer: &dyn QuestionAnswerer,
    input: &DecisionInput,
    hint: Option<&str>,
    call_log: &mut CallLog,
) -> Result<Decision, DecideError> {
    let size_limit = answerer.size_limit();
    let state = build_state(input, hint, size_limit);
    let field_builder = FieldQuestionBuilder::new(input, answerer.max_option_count(), size_limit);
    let questions = QuestionBuilder::new(input, answerer.max_option_count(), size_limit.scale(MAX_GROUPED_BYTES))
        .build_questions(&field_builder);
    let mut answer_set = AnswerSet { input, answers: answerer.answer_questions(&state, questions, call_log).await? };
    let operation = answer_set.get_operation();
    let target_topic = Topic::Target(operation);

    while let (Some(answer), Some(QuestionOption { value: OptionValue::Group(members), .. })) =
        (answer_set.find_answer(target_topic), answer_set.get_target(target_topic))
    {
        let group_questions = vec![answer.question.build_group_question(members, answerer.max_option_count())];
        answer_set.answers.extend(answerer.answer_questions(&state, group_questions, call_log).await?);
    }

    let mut confidence = answer_set.get_confidence(operation);
    let field = answer_set
        .get_target(target_topic)
        .and_then(QuestionOption::get_control_id)
        .and_then(|id| input.observation.get_control(id));
    if let Some(field) = field.filter(|_| operation == Operation::TypeText) {
        if confidence >= MIN_CONFIDENCE
            && answer_set.get_type_action(field).is_none()
            && (field.private || !answerer.writes_text())
            && let Some(retry_question) = field_builder.build_retry_question(field)
        {
            answer_set.answers.extend(answerer.answer_questions(&state, vec![retry_question], call_log).await?);
        }
        confidence =
            answer_set.get_type_action(field).map_or(confidence, |(_, probability)| probability.min(confidence));
    }

    let next_step = answer_set.get_step_for_operation(operation).unwrap_or_else(|| NextStep::Blocked {
        reason: Reason::TargetNotFound,
        message: format!("The decider chose {}, but the page has no target for it.", operation.name()),
    });
    let fills = answer_set.collect_fills(&next_step);
    Ok(answer_set
        .build_decision(next_step, confidence, fills, |topic, option| answer_set.get_step_for_option(topic, option)))
}
