//! Names the object of an action, for a prompt or a message.

use pilothouse_core::{ActionContext, truncate};

use super::keywords::{KeywordClass, NormalizedText};

const MAX_QUESTION_LENGTH: usize = 240;
const MAX_RECORD_LENGTH: usize = 80;
/// A question, and the lines after it that list what it is about.
const MAX_QUESTION_LINE_COUNT: usize = 4;
const MAX_LISTED_ROW_COUNT: usize = 3;

/// The question that the action answers, and the records that it applies to; or else its page's heading. `opener` is the
/// context of the action that opened its dialog.
pub fn describe_object(context: &ActionContext, opener: Option<&ActionContext>) -> Option<String> {
    let records = describe_records(context).or_else(|| describe_records(opener?));
    match (find_question(context), records) {
        (Some(question), Some(records)) => Some(format!("{question} ({records})")),
        (question, records) => question.or(records).or_else(|| describe_page(context)),
    }
}

fn find_question(context: &ActionContext) -> Option<String> {
    let lines: Vec<&str> = match &context.dialog {
        Some(dialog) if dialog.contains(['?', '？']) || context.fields.is_empty() => dialog.lines().collect(),
        _ => {
            let is_question = |line: &&str| NormalizedText::new(line).contains(KeywordClass::ConfirmationPrefix);
            context.nearby_text.lines().skip_while(|line| !is_question(line)).collect()
        }
    };
    let name = context.target.as_ref().map_or("", |target| &target.name);
    let is_button_row = |line: &str| {
        !name.is_empty()
            && (line.starts_with(name) || line.ends_with(name))
            && line.len() < name.len() + 20
            && !line.contains(['?', '？'])
    };
    let lines: Vec<&str> =
        lines.into_iter().filter(|line| !is_button_row(line)).take(MAX_QUESTION_LINE_COUNT).collect();
    (!lines.is_empty()).then(|| truncate(&lines.join(" · "), MAX_QUESTION_LENGTH))
}

fn describe_records(context: &ActionContext) -> Option<String> {
    let rows = if context.row.is_empty() { &context.selected_rows[..] } else { std::slice::from_ref(&context.row) };
    let mut texts: Vec<String> =
        rows.iter().take(MAX_LISTED_ROW_COUNT).map(|row| truncate(row, MAX_RECORD_LENGTH)).collect();
    texts.extend((rows.len() > MAX_LISTED_ROW_COUNT).then(|| "and more".to_owned()));
    (!texts.is_empty()).then(|| texts.join("; "))
}

fn describe_page(context: &ActionContext) -> Option<String> {
    let mut headings = vec![context.page_heading.as_str(), &context.heading];
    headings.dedup();
    headings.retain(|heading| !heading.is_empty());
    let text = if headings.is_empty() { context.title.clone() } else { headings.join(" · ") };
    (!text.is_empty()).then(|| truncate(&text, MAX_QUESTION_LENGTH))
}
