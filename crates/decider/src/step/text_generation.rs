//! Text model requests for field text, recovery hints and start URLs, and the validation of their replies.

use pilothouse_core::{Control, DecisionInput, InputKind, parse_http_url, truncate};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Host;

use super::state::build_state;
use crate::providers::TextModel;
use crate::{CallLog, DecideError};

const MAX_TEXT_LENGTH: usize = 4000;
/// A field whose name, hints or input type contains one of these words takes personal data.
const PERSONAL_FIELD_KEYWORDS: &str = "name firstname lastname surname username user login email tel telephone \
    phone mobile address street postcode postal zip birth birthday bday dob passport licence license account iban tax";

// The names and doc comments of these reply types are part of the prompt.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FieldText {
    /// True when the field needs something that only the user knows.
    missing: bool,
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recovery {
    /// Why the agent is stuck, in one sentence.
    cause: String,
    /// The one thing to try next, naming a control on the page.
    advice: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StartAddress {
    /// Empty when you know of no fitting site.
    url: String,
}

pub async fn generate_field_text(
    model: &TextModel,
    input: &DecisionInput,
    field: &Control,
    call_log: &mut CallLog,
) -> Result<Option<String>, DecideError> {
    if field.private {
        return Ok(None);
    }
    let instructions = "Write the exact text that `goal` needs in `field`, in the format that the field and the page use, \
        such as #3 for ticket 3. Never make up a name, address, number or other fact about a person: set `missing` instead.";
    let mut payload = build_state(input, None, model.size_limit());
    payload["field"] = json!({"control": field.to_string(), "kind": field.kind, "hint": field.placeholder});
    let reply = model.generate::<FieldText>(instructions, &payload, call_log).await?;
    let Some(FieldText { missing: false, text }) = reply else { return Ok(None) };
    let error = match text.chars().count() {
        0 => "is empty",
        MAX_TEXT_LENGTH.. => "is too long",
        _ if has_unsourced_personal_data(&text, input, field) => "contains personal data that is not in the task",
        _ => return Ok(Some(text)),
    };
    call_log.notes.push(format!("The text model's text for {} {error}, so it was not typed.", field.label()));
    Ok(None)
}

/// In a personal field, every word of `text` must come from the task. In other fields, email addresses and numbers of
/// at least 7 digits must come from the task or the page.
fn has_unsourced_personal_data(text: &str, input: &DecisionInput, field: &Control) -> bool {
    let normalize = |text: &str| text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    let field_description =
        format!("{} {} {}", field.name, field.hints, field.kind.as_ref().map_or_default(InputKind::as_str))
            .to_lowercase();
    let is_personal = field_description
        .split(|character: char| !character.is_alphabetic())
        .any(|word| PERSONAL_FIELD_KEYWORDS.split_whitespace().any(|keyword| keyword == word));
    let inputs = input.inputs.iter().filter_map(|task_input| task_input.text.as_ref());
    let mut sources = String::from_iter([&input.goal].into_iter().chain(&input.instructions).chain(inputs).cloned());
    if !is_personal {
        sources += &input.observation.to_prompt_text();
    }
    let sources = normalize(&sources);
    let is_identifier = |word: &str| {
        let is_date = word.parse::<jiff::civil::Date>().is_ok() && word.contains('-');
        word.contains('@') || !is_date && word.matches(char::is_numeric).count() >= 7
    };
    text.split_whitespace().any(|word| (is_personal || is_identifier(word)) && !sources.contains(&normalize(word)))
}

/// Requests a hint for the decider after `input.feedback`. The hint cannot add an option.
pub async fn generate_recovery_hint(
    model: &TextModel,
    input: &DecisionInput,
    call_log: &mut CallLog,
) -> Result<Option<String>, DecideError> {
    let instructions =
        "The agent is unsure or has stalled; `setbacks` says how. Find the cause, and advise one next action.";
    let Some(Recovery { cause, advice }) =
        model.generate(instructions, &build_state(input, None, model.size_limit()), call_log).await?
    else {
        return Ok(None);
    };
    let advice = truncate(&advice, 300);
    call_log.notes.push(format!("Recovery: {} Advice: {advice}", truncate(&cause, 300)));
    Ok(Some(advice))
}

pub async fn generate_start_url(
    model: &TextModel,
    goal: &str,
    call_log: &mut CallLog,
) -> Result<Option<String>, DecideError> {
    let instructions = "Give the HTTPS address of the public page where `goal` is best begun. Prefer a site's \
        front page to a deep address that you are not sure of.";
    let proposal = model.generate::<StartAddress>(instructions, &json!({"goal": goal}), call_log).await?;
    Ok(proposal.and_then(|proposal| parse_public_url(&proposal.url)))
}

/// Accepts only an HTTPS URL with a public domain and the default port, so that a model cannot open a local host.
fn parse_public_url(text: &str) -> Option<String> {
    const PRIVATE_TLDS: [&str; 7] = ["localhost", "local", "internal", "intranet", "lan", "home", "arpa"];
    let url = parse_http_url(text).ok().filter(|url| url.scheme() == "https" && url.port().is_none())?;
    let Host::Domain(domain) = url.host()? else { return None };
    let (_, tld) = domain.trim_end_matches('.').rsplit_once('.')?;
    (!PRIVATE_TLDS.contains(&tld)).then(|| url.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_only_public_https_start_url() {
        assert_eq!(parse_public_url("https://shop.example/kettles").as_deref(), Some("https://shop.example/kettles"));
        for rejected_url in
            ["", "http://shop.example", "https://localhost", "https://127.0.0.1", "https://printer.local", "file:///x"]
        {
            assert_eq!(parse_public_url(rejected_url), None, "{rejected_url}");
        }
    }
}
