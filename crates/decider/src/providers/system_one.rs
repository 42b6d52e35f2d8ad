//! The System One client: request serialization and reply validation.

use std::time::Duration;

use async_trait::async_trait;
use pilothouse_core::{Decision, DecisionInput, Reason};
use pilothouse_privacy::{Redacted, SecretString};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::endpoint::{Endpoint, Protocol};
use crate::question::{Answer, Question, QuestionOption};
use crate::{CallLog, Capabilities, DecideError, Decider, ProgressCallback, QuestionAnswerer, SizeLimit, step};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// The service rounds probabilities to two decimals.
const ROUNDING_STEP: f64 = 0.01;
const FLOAT_EPSILON: f64 = 1e-6;

#[derive(Debug)]
pub struct SystemOne {
    pub name: String,
    pub endpoint: Endpoint,
    pub model: String,
    /// The maximum number of options in one question, before any shrinking.
    pub max_option_count: usize,
}

impl Protocol for SystemOne {
    fn get_timeout(&self) -> Duration {
        REQUEST_TIMEOUT
    }

    fn parse_usage(&self, reply: &Value) -> Option<(u64, u64)> {
        Some((reply["usage"]["input_tokens"].as_u64()?, reply["usage"]["output_tokens"].as_u64().unwrap_or(0)))
    }
}

#[async_trait]
impl Decider for SystemOne {
    fn name(&self) -> &str {
        &self.name
    }

    fn recipient(&self) -> Option<String> {
        Some(self.name.clone())
    }

    async fn decide(
        &self,
        input: &Redacted<DecisionInput>,
        hint: Option<&str>,
        call_log: &mut CallLog,
    ) -> Result<Decision, DecideError> {
        step::decide_from_answers(self, input, hint, call_log).await
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { explores: false, navigates: true }
    }

    fn keys(&self) -> Vec<SecretString> {
        self.endpoint.key.iter().cloned().collect()
    }

    async fn preload(&self, _progress: &ProgressCallback<'_>) {
        self.endpoint.preconnect().await;
    }

    fn as_question_answerer(&self) -> Option<&dyn QuestionAnswerer> {
        Some(self)
    }
}

#[async_trait]
impl QuestionAnswerer for SystemOne {
    fn max_option_count(&self) -> usize {
        self.size_limit().scale_option_count(self.max_option_count)
    }

    fn size_limit(&self) -> SizeLimit {
        self.endpoint.size_limit()
    }

    /// Sends all of `questions` in one request.
    async fn answer_questions(
        &self,
        state: &Value,
        questions: Vec<Question>,
        call_log: &mut CallLog,
    ) -> Result<Vec<Answer>, DecideError> {
        let (body, size_limit) = (build_request_body(&self.model, state, &questions), self.size_limit());
        let result = self.endpoint.post_json(self, &self.model, body, call_log).await?;
        let reply = result.map_err(|error| self.endpoint.convert_error(&error, size_limit, call_log))?;
        let parse_reply = |question: Question| {
            let id = question.id.clone();
            parse_answer(question, &reply["answers"][&id]).map_err(|error| {
                let message = format!("The decider's answer to \"{id}\" {error}, so no action was executed.");
                DecideError::new(Reason::InvalidAnswer, message)
            })
        };
        questions.into_iter().map(parse_reply).collect()
    }
}

pub fn build_request_body(model: &str, state: &impl Serialize, questions: &[Question]) -> String {
    #[derive(Serialize)]
    struct Request<'a, S> {
        model: &'a str,
        state: S,
        #[serde(serialize_with = "serialize_by_id")]
        questions: &'a [Question],
    }

    #[derive(Serialize)]
    struct SerializedQuestion<'a> {
        r#type: &'a str,
        instructions: &'a str,
        #[serde(serialize_with = "serialize_by_name", skip_serializing_if = "<[_]>::is_empty")]
        criteria: &'a [QuestionOption],
    }

    fn serialize_by_id<S: Serializer>(questions: &[Question], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(questions.iter().filter(|question| question.has_multiple_options()).map(|question| {
            let (r#type, criteria) =
                if question.is_yes_or_no { ("noul", &[][..]) } else { ("choice", &question.options[..]) };
            (&question.id, SerializedQuestion { r#type, instructions: &question.instructions, criteria })
        }))
    }

    fn serialize_by_name<S: Serializer>(options: &[QuestionOption], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(options.iter().map(|option| (&option.name, &option.description)))
    }

    serde_json::to_string(&Request { model, state, questions }).expect("a request's keys are strings")
}

fn parse_answer(question: Question, answer: &Value) -> Result<Answer, &'static str> {
    let parse_probability = |value: &Value| {
        value
            .as_f64()
            .filter(|value| (0.0..=1.0).contains(value))
            .ok_or("has a probability that is not a number from 0 to 1")
    };
    if !question.has_multiple_options() {
        return Ok(Answer::from_probabilities(question, vec![1.0]));
    }
    match (answer["type"].as_str(), question.is_yes_or_no) {
        (Some("noul"), true) => return Ok(Answer::from_yes_probability(question, parse_probability(&answer["noul"])?)),
        (Some("choice"), false) => {}
        (Some("refusal"), _) => return Err("is a refusal"),
        (Some(_), _) => return Err("has the wrong type"),
        (None, _) => return Err("is missing"),
    }
    let options = &question.options;
    let chosen_index = options.iter().position(|option| answer["choice"] == option.name);
    let chosen_index = chosen_index.ok_or("selects an option that was not offered")?;
    let scores = answer["probabilities"].as_object().ok_or("has no probabilities")?;
    if scores.len() != options.len() || options.iter().any(|option| !scores.contains_key(&option.name)) {
        return Err("does not score exactly the offered options");
    }
    let probabilities =
        options.iter().map(|option| parse_probability(&scores[&option.name])).collect::<Result<Vec<_>, _>>()?;
    let tolerance = (options.len() as f64 * ROUNDING_STEP / 2.0).max(2.0 * ROUNDING_STEP);
    if (probabilities.iter().sum::<f64>() - 1.0).abs() > tolerance + FLOAT_EPSILON {
        return Err("has probabilities that do not sum to 1");
    }
    if probabilities.iter().any(|other| *other > probabilities[chosen_index] + ROUNDING_STEP + FLOAT_EPSILON) {
        return Err("selects an option that is not the most probable");
    }
    Ok(Answer { chosen_index, ..Answer::from_probabilities(question, probabilities) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::question::{OptionValue, Topic};

    fn build_choice_question<'a>(names: impl IntoIterator<Item = &'a str>) -> Question {
        let options = names.into_iter().map(|name| QuestionOption::new(name, name, OptionValue::NoAction)).collect();
        Question::new_choice("q", Topic::Extraction, "", "Which?", options)
    }

    #[test]
    fn accepts_recorded_replies() {
        let mut accepted_count = 0;
        for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/replies")).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_none_or(|extension| extension != "json") {
                continue;
            }
            let reply: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            for answer in reply["answers"].as_object().into_iter().flat_map(|answers| answers.values()) {
                if answer["type"] == "noul" {
                    let parsed =
                        parse_answer(Question::new_yes_or_no("q", Topic::Extraction, "", "So?"), answer).unwrap();
                    assert_eq!(answer["noul"], parsed.get_yes_probability(), "{path:?}");
                } else if answer["type"] == "choice" {
                    let mut names = Vec::from_iter(answer["probabilities"].as_object().unwrap().keys());
                    names.sort();
                    let parsed =
                        parse_answer(build_choice_question(names.into_iter().map(String::as_str)), answer).unwrap();
                    let (chosen, probability) = parsed.get_chosen();
                    assert_eq!(answer["choice"], chosen.name, "{path:?}");
                    assert_eq!(answer["probabilities"][&chosen.name], probability, "{path:?}");
                } else {
                    continue;
                }
                accepted_count += 1;
            }
        }
        assert!(accepted_count >= 15, "only {accepted_count} answers were read");
    }

    #[track_caller]
    fn assert_parse_result(choice: &str, probabilities: Value, expected: Result<usize, &str>) {
        let answer = json!({"type": "choice", "choice": choice, "probabilities": probabilities});
        match (parse_answer(build_choice_question(["a", "b"]), &answer), expected) {
            (Ok(answer), Ok(choice)) => assert_eq!(answer.chosen_index, choice),
            (Err(error), Err(fragment)) => assert!(error.contains(fragment), "{error}"),
            (result, _) => panic!("{result:?}"),
        }
    }

    #[test]
    fn accepts_rounding_error_and_rejects_invalid_probabilities() {
        assert_parse_result("b", json!({"b": 0.97, "a": 0.02}), Ok(1));
        assert_parse_result("a", json!({"a": 0.49, "b": 0.5}), Ok(0));
        assert_parse_result("a", json!({"a": 0.48, "b": 0.52}), Err("not the most probable"));
        assert_parse_result("a", json!({"a": 0.9, "b": 0.2}), Err("do not sum"));
        assert_parse_result("a", json!({"a": 1.1, "b": -0.1}), Err("from 0 to 1"));
        assert_parse_result("a", json!({"a": "1", "b": 0}), Err("from 0 to 1"));
        assert_parse_result("a", json!({"a": 1}), Err("exactly the offered"));
        assert_parse_result("a", json!({"a": 1, "b": 0, "c": 0}), Err("exactly the offered"));
        assert_parse_result("c", json!({"a": 1, "b": 0}), Err("not offered"));
        assert_parse_result("a", Value::Null, Err("no probabilities"));
    }

    #[test]
    fn preserves_option_order_and_omits_single_option_question() {
        let single_option = Question { id: "only".into(), ..build_choice_question(["x"]) };
        let body = build_request_body("m", &"s", &[build_choice_question(["z", "a"]), single_option.clone()]);
        let question = r#"{"type":"choice","instructions":"Which?","criteria":{"z":"z","a":"a"}}"#;
        assert_eq!(body, format!(r#"{{"model":"m","state":"s","questions":{{"q":{question}}}}}"#));
        assert_eq!(parse_answer(single_option, &Value::Null).unwrap().probabilities, [1.0]);
    }

    proptest! {
        #![proptest_config(crate::testing::build_proptest_config())]

        #[test]
        fn accepts_any_rounded_distribution(weights in prop::collection::vec(0.001..1.0_f64, 2..255)) {
            let total: f64 = weights.iter().sum();
            let names = Vec::from_iter((0..weights.len()).map(|index| format!("o{index}")));
            let question = build_choice_question(names.iter().map(String::as_str));
            let best_index = Answer::from_probabilities(question.clone(), weights.clone()).chosen_index;
            let rounded = weights.iter().map(|weight| (weight / total * 100.0).round() / 100.0);
            let probabilities = Value::from_iter(names.iter().zip(rounded));
            let answer = json!({"type": "choice", "choice": names[best_index], "probabilities": probabilities});
            prop_assert_eq!(parse_answer(question, &answer).map(|answer| answer.chosen_index), Ok(best_index));
        }
    }
}
