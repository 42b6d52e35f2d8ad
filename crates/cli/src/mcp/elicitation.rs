//! Converts a prompt to an elicitation form for the client's user, and the form's result to an answer.

use pilothouse_core::{Command, Prompt, PromptKind};
use rmcp::{
    RoleServer,
    model::{ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema, ProtocolVersion},
    service::RequestContext,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::prompt_text::format_prompt;

#[derive(Deserialize, JsonSchema)]
struct Consent {
    /// Yes, go ahead.
    approve: bool,
    /// If not, what to do instead.
    #[serde(default)]
    instruction: String,
}

#[derive(Deserialize, JsonSchema)]
struct Value {
    value: String,
}

/// How a form reaches the client.
#[derive(Clone, Copy)]
pub enum Delivery {
    /// The call returns `input_required`, and the client retries it with the result. From protocol 2026-07-28.
    InputRequired,
    /// The server sends `elicitation/create` during the call.
    ServerRequest,
}

/// Returns `None` if the client does not support forms.
pub fn get_delivery(context: &RequestContext<RoleServer>) -> Option<Delivery> {
    context.client_capabilities()?.elicitation.filter(|capability| capability.supports_form())?;
    // The versions are ISO dates, so they sort as strings.
    let has_input_required = context.protocol_version()?.as_str() >= ProtocolVersion::V_2026_07_28.as_str();
    Some(if has_input_required { Delivery::InputRequired } else { Delivery::ServerRequest })
}

/// Returns `None` for a private value, because the protocol forbids asking for credentials in a form.
pub fn build_form(prompt: &Prompt) -> Option<ElicitRequestParams> {
    let schema = match prompt.kind {
        PromptKind::Value { private: true, .. } => return None,
        PromptKind::Value { .. } => ElicitationSchema::from_type::<Value>(),
        _ => ElicitationSchema::from_type::<Consent>(),
    };
    Some(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: format_prompt(&prompt.kind).join("\n"),
        requested_schema: schema.expect("both forms have only primitive fields"),
    })
}

/// Returns the answer to `prompt`. Any `result` other than an explicit approval denies it.
pub fn parse_answer(prompt: &Prompt, result: Option<ElicitResult>) -> Command {
    let content = result.filter(|result| result.action == ElicitationAction::Accept).and_then(|result| result.content);
    let answer = content.and_then(|content| match prompt.kind {
        PromptKind::Value { .. } => serde_json::from_value(content).ok().map(|Value { value }| (true, Some(value))),
        _ => serde_json::from_value(content).ok().map(|Consent { approve, instruction }| {
            (approve, Some(instruction).filter(|text| !approve && !text.trim().is_empty()))
        }),
    });
    let (yes, text) = answer.unwrap_or_default();
    Command::Answer { id: prompt.id, yes, text }
}
