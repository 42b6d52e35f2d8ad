//! `ChatDecider` answers a step's typed questions with a chat model, in one request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use pilothouse_core::{Decision, DecisionInput, Reason};
use pilothouse_privacy::{Redacted, SecretString};
use serde_json::Value;

use super::prompt::{ReplyFormat, build_user_prompt};
use super::reply::{ParsedReply, parse_reply};
use super::{ChatClient, ChatRequest, StopReason};
use crate::question::{Answer, Question};
use crate::{
    CallLog, Capabilities, DecideError, Decider, ProgressCallback, QuestionAnswerer, SizeLimit, TextModel, step,
};

const MAX_ATTEMPT_COUNT: usize = 2;

#[derive(Debug)]
pub struct ChatDecider {
    pub name: String,
    pub client: Arc<ChatClient>,
    /// The maximum number of options in one question, before any shrinking.
    pub max_option_count: usize,
    /// See `ReplyFormat`.
    pub enumerates_options: bool,
    /// The replies have log probabilities, so the model need not spend output tokens on stating any. A server may
    /// ignore the parameter, so this follows the last reply.
    pub has_logprobs: AtomicBool,
}

impl ChatDecider {
    /// An invalid reply is requested once more, with its error.
    async fn request_answers(
        &self,
        state: &Value,
        questions: &[&Question],
        call_log: &mut CallLog,
    ) -> Result<Vec<Answer>, DecideError> {
        let mut last_error = None;
        for _ in 0..MAX_ATTEMPT_COUNT {
            let format = ReplyFormat {
                enumerates_options: self.enumerates_options,
                has_stated_probabilities: !self.has_logprobs.load(Ordering::Relaxed),
            };
            let request = ChatRequest {
                system: &format.build_system_prompt(),
                user: &build_user_prompt(state, questions, last_error.as_deref()),
                schema_name: "Answers",
                schema: &format.build_schema(questions),
                needs_logprobs: true,
            };
            let (completion, mut reply) = self.client.request_completion(&request, call_log).await?;
            let result = match completion.stop_reason {
                StopReason::Refused => return Err(build_invalid_answer_error("is a refusal")),
                StopReason::Finished => parse_reply(&completion, questions),
                _ => Err("was cut off at the output limit".to_owned()),
            };
            let is_measured = result.as_ref().is_ok_and(|parsed| parsed.choice_logprobs.len() == questions.len());
            self.has_logprobs.store(is_measured, Ordering::Relaxed);
            match result {
                Ok(ParsedReply { answers, choice_logprobs }) => {
                    if !choice_logprobs.is_empty() {
                        reply["choice_logprobs"] = choice_logprobs.into();
                        call_log.replace_last_reply(&reply);
                    }
                    return Ok(answers);
                }
                Err(error) => last_error = Some(error),
            }
        }
        Err(build_invalid_answer_error(&last_error.unwrap_or_default()))
    }
}

fn build_invalid_answer_error(description: &str) -> DecideError {
    DecideError::new(Reason::InvalidAnswer, format!("The model's reply {description}, so no action was executed."))
}

#[async_trait]
impl Decider for ChatDecider {
    fn name(&self) -> &str {
        &self.name
    }

    fn recipient(&self) -> Option<String> {
        Some(self.client.describe_recipient())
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
        self.client.endpoint.key.iter().cloned().collect()
    }

    async fn preload(&self, _progress: &ProgressCallback<'_>) {
        self.client.endpoint.preconnect().await;
    }

    fn as_question_answerer(&self) -> Option<&dyn QuestionAnswerer> {
        Some(self)
    }

    fn build_text_model(&self) -> Option<TextModel> {
        Some(TextModel::new(self.client.clone()))
    }
}

#[async_trait]
impl QuestionAnswerer for ChatDecider {
    fn max_option_count(&self) -> usize {
        self.size_limit().scale_option_count(self.max_option_count)
    }

    fn size_limit(&self) -> SizeLimit {
        self.client.endpoint.size_limit()
    }

    fn writes_text(&self) -> bool {
        true
    }

    async fn answer_questions(
        &self,
        state: &Value,
        questions: Vec<Question>,
        call_log: &mut CallLog,
    ) -> Result<Vec<Answer>, DecideError> {
        let asked = Vec::from_iter(questions.iter().filter(|question| question.has_multiple_options()));
        let answers = if asked.is_empty() { Vec::new() } else { self.request_answers(state, &asked, call_log).await? };
        let mut answers = answers.into_iter();
        let take_answer = |question: Question| match question.has_multiple_options() {
            true => answers.next(),
            false => Some(Answer::from_probabilities(question, vec![1.0])),
        };
        Ok(questions.into_iter().filter_map(take_answer).collect())
    }
}
