//! Validates a chat model's reply to typed questions.

use std::collections::HashMap;

use pilothouse_core::{ProbabilitySource, truncate};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::api::{Completion, OutputToken, TokenLogprob};
use super::probabilities::{complete_stated_probabilities, measure_probabilities};
use super::prompt::get_option_key;
use crate::question::{Answer, Question};

const MAX_REASON_LENGTH: usize = 300;
/// The number of opening braces that are tried as the start of the reply's object.
const MAX_OBJECT_START_COUNT: usize = 8;
/// The number of top tokens that the journal keeps for each token of a choice.
const JOURNALED_TOKEN_COUNT: usize = 5;

#[derive(Deserialize)]
struct RawReply<'a> {
    #[serde(borrow)]
    answers: &'a RawValue,
    reason: Option<String>,
}

#[derive(Deserialize)]
struct RawAnswer<'a> {
    question: Option<String>,
    /// It borrows from the reply, which gives its byte offset among the tokens.
    #[serde(borrow)]
    choice: &'a RawValue,
    probability: Option<f64>,
    #[serde(borrow)]
    alternatives: Option<Vec<RawAnswer<'a>>>,
}

pub struct ParsedReply {
    /// One for each question, in order.
    pub answers: Vec<Answer>,
    /// By question ID, the log probabilities that its answer was measured from.
    pub choice_logprobs: Map<String, Value>,
}

/// The first JSON object in `text`. A server that does not enforce a schema may add reasoning, prose or a code fence.
pub fn find_json_object(text: &str) -> Option<&str> {
    let reasoning_end = text.find("</think>").filter(|_| !text.trim_start().starts_with('{'));
    let text = &text[reasoning_end.unwrap_or(0)..];
    text.match_indices('{').take(MAX_OBJECT_START_COUNT).find_map(|(start, _)| {
        serde_json::Deserializer::from_str(&text[start..]).into_iter::<&RawValue>().next()?.ok().map(RawValue::get)
    })
}

/// The error continues "The reply", and contains none of its text.
pub fn parse_reply(completion: &Completion, questions: &[&Question]) -> Result<ParsedReply, String> {
    let format_error = || "is not JSON in the requested format".to_owned();
    let reply = find_json_object(&completion.text).and_then(|text| serde_json::from_str::<RawReply>(text).ok());
    let RawReply { answers, reason } = reply.ok_or_else(format_error)?;
    let raw_answers = parse_answers(answers.get()).ok_or_else(format_error)?;
    // The tokens may include reasoning, and may not join to the reply's text where they split a character.
    let token_text = String::from_iter(completion.tokens.iter().map(|token| token.sampled.text.as_str()));
    let answers_start = token_text.rfind(answers.get());
    let mut parsed = ParsedReply { answers: Vec::new(), choice_logprobs: Map::new() };
    for &question in questions {
        let id = &question.id;
        let raw_answer = raw_answers.get(id).ok_or_else(|| format!("has no answer to \"{id}\""))?;
        let keys = Vec::from_iter(question.options.iter().map(get_option_key));
        let chosen_index = find_option(raw_answer, question, &keys)
            .ok_or_else(|| format!("answers \"{id}\" with an option that was not offered"))?;
        let quote_offset = raw_answer.choice.get().as_ptr().addr() - answers.get().as_ptr().addr();
        let measurement = answers_start
            .and_then(|start| measure_probabilities(&completion.tokens, start + quote_offset + 1, &keys, chosen_index));
        let (probabilities, source) = match measurement {
            Some(measurement) => {
                parsed.choice_logprobs.insert(id.clone(), measurement.tokens.iter().map(serialize_token).collect());
                (measurement.probabilities, ProbabilitySource::Measured)
            }
            None => {
                let stated = parse_stated_probabilities(raw_answer, question, &keys, chosen_index);
                (stated.ok_or_else(|| format!("gives \"{id}\" no probability from 0 to 1"))?, ProbabilitySource::Stated)
            }
        };
        let reason = reason.as_deref().map(str::trim).filter(|text| parsed.answers.is_empty() && !text.is_empty());
        parsed.answers.push(Answer {
            chosen_index,
            source: Some(source),
            reason: reason.map(|text| truncate(text, MAX_REASON_LENGTH)),
            ..Answer::from_probabilities(question.clone(), probabilities)
        });
    }
    Ok(parsed)
}

/// Accepts both forms of `ReplyFormat`: an object by question ID, and an array.
fn parse_answers(text: &str) -> Option<HashMap<String, RawAnswer<'_>>> {
    if !text.starts_with('[') {
        return serde_json::from_str(text).ok();
    }
    let answers: Vec<RawAnswer> = serde_json::from_str(text).ok()?;
    answers.into_iter().map(|mut answer| Some((answer.question.take()?, answer))).collect()
}

/// Without an enforced schema, a model may write a control ID as a number or in brackets, or change a key's case.
fn find_option(answer: &RawAnswer, question: &Question, keys: &[String]) -> Option<usize> {
    let choice = serde_json::from_str::<String>(answer.choice.get()).unwrap_or_else(|_| answer.choice.get().to_owned());
    let mut options = keys.iter().zip(&question.options);
    let exact_index = keys.iter().position(|key| *key == choice);
    exact_index.or_else(|| options.position(|(key, option)| key.eq_ignore_ascii_case(&choice) || option.name == choice))
}

/// An invalid alternative is ignored, since no action depends on it.
fn parse_stated_probabilities(
    answer: &RawAnswer,
    question: &Question,
    keys: &[String],
    chosen_index: usize,
) -> Option<Vec<f64>> {
    let get_probability = |answer: &RawAnswer| answer.probability.filter(|it| (0.0..=1.0).contains(it));
    let parse_alternative = |answer: &RawAnswer| find_option(answer, question, keys).zip(get_probability(answer));
    let alternatives = Vec::from_iter(answer.alternatives.iter().flatten().filter_map(parse_alternative));
    Some(complete_stated_probabilities(keys.len(), (chosen_index, get_probability(answer)?), &alternatives))
}

fn serialize_token(token: &OutputToken) -> Value {
    let serialize_logprob = |it: &TokenLogprob| json!({"token": it.text, "logprob": it.logprob});
    let mut value = serialize_logprob(&token.sampled);
    value["top_logprobs"] = token.top.iter().take(JOURNALED_TOKEN_COUNT).map(serialize_logprob).collect();
    value
}
