//! Detects unquoted text that YAML truncates at a `#`, as in `goal: Close ticket #1042`.

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::TaskError;

/// The keys whose value is never free text, so that a `#` after it is a comment.
const NON_TEXT_KEYS: [&str; 11] =
    ["do", "ms", "confirm", "checked", "width", "height", "scale", "direction", "role", "state", "color_scheme"];

/// Rejects an unquoted or missing value that is followed by what reads as the rest of it. Syntax errors are left to the
/// deserializer.
pub(super) fn reject_truncated_text(source: &str) -> Result<(), TaskError> {
    let source = source.trim_prefix('\u{feff}');
    let events =
        Vec::from_iter(Parser::new_from_str(source).map_while(Result::ok).filter(|(event, _)| event.is_node()));
    let get_plain_scalar = |index: usize| match events.get(index)? {
        (Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }, span) => Some((value, span)),
        _ => None,
    };
    for index in 0..events.len() {
        let Some((value, span)) = get_plain_scalar(index).filter(|(_, span)| !span.is_empty()) else { continue };
        let Some(range) = span.byte_range() else { continue };
        let rest = &source[range.end..];
        let is_value_missing =
            get_plain_scalar(index + 1).is_some_and(|(next, span)| next.is_empty() || span.is_empty());
        let (key, kept_text, rest) = match rest.strip_prefix(':') {
            Some(rest) if is_value_missing => (Some(value), "", rest),
            Some(_) => continue,
            None => (index.checked_sub(1).and_then(get_plain_scalar).map(|(key, _)| key), value.as_ref(), rest),
        };
        if continues_text(rest) && key.is_none_or(|key| !NON_TEXT_KEYS.contains(&key.as_ref())) {
            let dropped_text = rest.lines().next().unwrap_or_default();
            let full_text = format!("{kept_text}{dropped_text}");
            let message = format!(
                "YAML reads `{}` as a comment and drops it; quote the text, as in {}, or start a comment with two \
                 spaces and `# `",
                dropped_text.trim(),
                serde_json::Value::from(full_text.trim()),
            );
            return Err(TaskError { line: span.end.line().try_into().ok(), path: None, message });
        }
    }
    Ok(())
}

/// Whether `rest`, which follows a value, starts like ` #4B` or ` # 1042`.
fn continues_text(rest: &str) -> bool {
    let is_attached = |comment: &str| comment.starts_with(|first: char| !first.is_whitespace() && first != '#');
    rest.trim_start_matches([' ', '\t']).strip_prefix('#').is_some_and(is_attached)
        || rest.strip_prefix(" # ").is_some_and(|comment| comment.starts_with(|first: char| first.is_ascii_digit()))
}
