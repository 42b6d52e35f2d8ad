//! Asks the text model to split a goal into actions and questions.

use pilothouse_core::truncate;
use pilothouse_decider::{CallLog, DecideError, TextModel};
use pilothouse_text::goal::{Goal, MAX_ACTION_COUNT, Question, QuestionKind};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

// The names and doc comments of these reply types are part of the prompt.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Requirements {
    requirements: Vec<Requirement>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Requirement {
    /// An instruction or a question that stands on its own.
    text: String,
    kind: RequirementKind,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RequirementKind {
    Action,
    Fact,
    List,
    Count,
    Total,
    Average,
    Minimum,
    Maximum,
}

/// Returns `None` if the model's plan is invalid, or has no question although `Goal::parse` finds one.
pub async fn request_plan(model: &TextModel, goal: &str, call_log: &mut CallLog) -> Result<Option<Goal>, DecideError> {
    let instructions = "Split `goal` into at most eight requirements that can each be checked, adding none. An \
        `action` changes or opens something that the user asked to have changed or opened; getting to a page only to \
        read it is no requirement. The other kinds are questions: a single `fact`, a `list` of records, or a `count`, \
        `total`, `average`, `minimum` or `maximum` over records.";
    let reply = model.generate::<Requirements>(instructions, &json!({"goal": goal}), call_log).await?;
    let Some(Requirements { requirements }) = reply else { return Ok(None) };
    let mut plan = Goal::default();
    for Requirement { text, kind } in &requirements {
        let text = truncate(text, 300);
        let kind = match kind {
            RequirementKind::Action => {
                plan.actions.push(text);
                continue;
            }
            RequirementKind::Fact => QuestionKind::Fact,
            RequirementKind::List => QuestionKind::List,
            RequirementKind::Count => QuestionKind::Count,
            RequirementKind::Total => QuestionKind::Total,
            RequirementKind::Average => QuestionKind::Average,
            RequirementKind::Minimum => QuestionKind::Minimum,
            RequirementKind::Maximum => QuestionKind::Maximum,
        };
        let question = Question::parse(&text);
        plan.questions.push(Question { kind: if question.is_aggregate() { question.kind } else { kind }, ..question });
    }
    let parsed = Goal::parse(goal);
    let omits_question = plan.questions.is_empty() && !parsed.questions.is_empty();
    if !(1..=MAX_ACTION_COUNT).contains(&requirements.len()) || omits_question {
        call_log.notes.push("The text model's plan does not cover the goal, so it was ignored.".into());
        return Ok(None);
    }
    // The decider receives the user's text, never the model's, so a plan cannot add an action.
    plan.action_text = (!plan.actions.is_empty()).then(|| parsed.action_text.unwrap_or_else(|| goal.to_owned()));
    Ok(Some(plan))
}
