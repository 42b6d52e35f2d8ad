//! A tool call between its start and its result, which can span several requests.

use pilothouse_agent::RunController;
use pilothouse_core::{Command, Prompt};
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, InputRequest, InputRequiredResult, JsonObject,
};
use tokio::sync::oneshot;
use uuid::Uuid;

use super::{
    elicitation::parse_answer,
    tools::ToolCall,
    worker::{CallOutcome, Job},
};

/// The key of the only entry in `inputRequests` and `inputResponses`.
const INPUT_KEY: &str = "prompt";

/// Dropping it cancels the call, and denies the prompt that the client's user was asked.
pub struct PendingCall {
    /// The tool's name and arguments, which a retry must repeat.
    signature: (String, JsonObject),
    /// `None` after the call is sent to the worker.
    pub job: Option<Job>,
    pub outcome: oneshot::Receiver<CallOutcome>,
    /// The last prompt that was sent to the client.
    pub asked_prompt: Option<Prompt>,
    controller: RunController,
}

/// A call whose request has returned `input_required`. Its action waits in the worker, and is not started again.
pub struct SuspendedCall {
    request_state: String,
    call: PendingCall,
}

impl PendingCall {
    pub fn new(call: ToolCall, request: &CallToolRequestParams, controller: RunController) -> Self {
        let (reply, outcome) = oneshot::channel();
        let job = Some(Job::Call(call, reply));
        Self { signature: get_signature(request), job, outcome, asked_prompt: None, controller }
    }

    /// Returns the result that asks the client to show `form` and to retry with a new, random state.
    pub fn suspend(self, form: ElicitRequestParams) -> (SuspendedCall, InputRequiredResult) {
        let request_state = Uuid::new_v4().simple().to_string();
        let input_requests = [(INPUT_KEY.to_owned(), InputRequest::Elicitation(ElicitRequest::new(form)))].into();
        let result = InputRequiredResult::new(Some(input_requests), Some(request_state.clone()));
        (SuspendedCall { request_state, call: self }, result)
    }
}

impl Drop for PendingCall {
    fn drop(&mut self) {
        self.outcome.close();
        // The prompt of a held request does not close with the call. An answer to a closed prompt has no effect.
        if let Some(prompt) = &self.asked_prompt {
            self.controller.send(Command::Dismiss { id: prompt.id });
        }
    }
}

impl SuspendedCall {
    /// Whether `request` has this call's state, tool name and arguments.
    pub fn is_retried_by(&self, request: &CallToolRequestParams) -> bool {
        request.request_state.as_ref() == Some(&self.request_state) && get_signature(request) == self.call.signature
    }

    /// Answers the prompt with the response in `retry`. If there is none, the prompt is asked again.
    pub fn resume(self, retry: &CallToolRequestParams) -> PendingCall {
        let mut call = self.call;
        match (retry.input_responses.as_ref().and_then(|responses| responses.get(INPUT_KEY)), &call.asked_prompt) {
            (Some(response), Some(prompt)) => {
                call.controller.send(parse_answer(prompt, serde_json::from_value(response.clone()).ok()));
            }
            _ => call.asked_prompt = None,
        }
        call
    }
}

fn get_signature(request: &CallToolRequestParams) -> (String, JsonObject) {
    (request.name.to_string(), request.arguments.clone().unwrap_or_default())
}
