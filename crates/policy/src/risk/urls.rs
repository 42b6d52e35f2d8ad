//! Rules for the URL that an action requests.

use url::Url;

use super::{
    RiskCategory,
    request::{classify_action_parameters, classify_path_command},
};

const DOCUMENTATION_SEGMENTS: [&str; 10] =
    ["doc", "docs", "help", "wiki", "blog", "reference", "questions", "support", "guide", "manual"];
const CART_SEGMENTS: [&str; 4] = ["cart", "basket", "bag", "wishlist"];
const ACTION_PARAMETERS: [&str; 6] = ["action", "do", "op", "cmd", "task", "_method"];

/// Classifies a request by the verb in `url`. `has_write_method` is set for POST, PUT and PATCH. Any other request must
/// also have a query or an ID.
pub(super) fn classify_request(url: &str, has_write_method: bool) -> Option<RiskCategory> {
    let parsed = Url::parse(url).ok()?;
    let segments: Vec<String> =
        parsed.path_segments()?.filter(|segment| !segment.is_empty()).map(str::to_lowercase).collect();
    let is_id = |segment: &String| segment.starts_with(|c: char| c.is_ascii_digit());
    let is_number = |segment: &String| segment.bytes().all(|byte| byte.is_ascii_digit());
    let parameters = Vec::from_iter(parsed.query_pairs().filter(|(key, _)| ACTION_PARAMETERS.contains(&key.as_ref())));
    // A manual has pages about deleting, but a blog or a help desk also has records that can be deleted.
    let is_record_action = !parameters.is_empty()
        || matches!(&segments[..], [.., id, verb] if is_number(id) && !verb.contains(['-', '_', '.']));
    if (!has_write_method && is_documentation_url(url) && !is_record_action)
        || segments.iter().any(|segment| CART_SEGMENTS.contains(&segment.as_str()))
        || !(has_write_method || parsed.query().is_some() || segments.iter().any(is_id))
    {
        return None;
    }
    let is_record_command = matches!(&segments[..], [.., id, verb] if is_id(id) && !verb.contains(['-', '_', '.']));
    let path_command = segments
        .last()
        .filter(|verb| is_record_command || (parsed.query().is_some() && verb.chars().all(char::is_alphabetic)));
    if let Some(category) = classify_action_parameters(&parsed).or_else(|| classify_path_command(path_command?)) {
        return Some(category);
    }
    let path_verb = segments
        .iter()
        .rfind(|segment| !is_id(segment))
        .map(|segment| segment.split('.').next().unwrap_or(segment).to_owned());
    path_verb.into_iter().chain(parameters.iter().map(|(_, value)| value.to_lowercase())).find_map(|verb| {
        let words: Vec<&str> = verb.split(['-', '_']).collect();
        match words[..] {
            ["delete" | "destroy" | "purge" | "remove"] | ["delete" | "destroy", _] => Some(RiskCategory::Delete),
            ["unsubscribe"] => Some(RiskCategory::Terminate),
            _ if !has_write_method => None,
            ["pay" | "charge" | "purchase" | "transfer" | "withdraw" | "refund"] => Some(RiskCategory::Pay),
            ["place", "order"] => Some(RiskCategory::Order),
            ["send"] => Some(RiskCategory::Send),
            ["publish"] => Some(RiskCategory::Publish),
            _ => None,
        }
    })
}

/// Whether the host or the path of `url` names a manual, a help center or a blog.
pub(super) fn is_documentation_url(url: &str) -> bool {
    let host_and_path = url.split(['?', '#']).next().unwrap_or_default().to_lowercase();
    host_and_path.split(['/', '.']).any(|segment| DOCUMENTATION_SEGMENTS.contains(&segment))
}

/// Whether a link to `destination` stays on `page_url`. A script handles such a link, so it behaves like a button.
pub(super) fn is_same_document_link(destination: Option<&str>, page_url: &str) -> bool {
    let is_same_document = |url: &str| url.split('#').next() == page_url.split('#').next();
    destination.is_none_or(|url| !url.starts_with("http") || (is_same_document(url) && !url.contains("#/")))
}
