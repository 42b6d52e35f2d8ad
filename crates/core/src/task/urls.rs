//! The URLs that a task refers to.

use itertools::Itertools;

use crate::{Task, parse_http_url};

impl Task {
    /// The start URL, the URLs that steps open and the URLs in goals, without duplicates.
    pub fn collect_urls(&self) -> Vec<String> {
        let explicit = self.url.iter().chain(self.steps.iter().filter_map(|step| step.url.as_ref())).cloned();
        let goals = self.goal.iter().chain(self.steps.iter().filter_map(|step| step.goal.as_ref()));
        let all = explicit.chain(goals.flat_map(|goal| extract_urls(goal))).filter(|text| parse_http_url(text).is_ok());
        all.unique().collect()
    }
}

/// A host without a scheme is extracted only where it is unlikely to be a file name, an email address or text to type.
fn extract_urls(goal: &str) -> Vec<String> {
    const PRECEDING_WORDS: [&str; 6] = ["to", "open", "visit", "on", "at", "from"];
    const TOP_LEVEL_DOMAINS: [&str; 7] = [".com", ".org", ".net", ".gov", ".edu", ".io", ".dev"];
    let words: Vec<&str> = goal.split(|c: char| c.is_whitespace() || "\"<>“”«»，。".contains(c)).collect();
    let parse_url = |(index, word): (usize, &&str)| {
        let mut word =
            word.trim_start_matches(['(', '\'', '‘']).trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '’']);
        if !word.contains('(') {
            word = word.trim_end_matches(')');
        }
        if let Some(start) = word.find("https://").into_iter().chain(word.find("http://")).min() {
            return Some(word[start..].to_owned());
        }
        let host = word.split('/').next()?;
        let follows_preceding_word =
            index > 0 && PRECEDING_WORDS.iter().any(|preceding| preceding.eq_ignore_ascii_case(words[index - 1]));
        let is_host_like = host.starts_with("www.") || TOP_LEVEL_DOMAINS.iter().any(|suffix| host.ends_with(suffix));
        (follows_preceding_word && is_host_like && !host.contains('@')).then(|| format!("https://{word}"))
    };
    words.iter().enumerate().filter_map(parse_url).collect()
}
