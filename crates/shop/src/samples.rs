//! Sample tasks for the shop.

use pilothouse_core::Task;

use crate::PASSWORD;

const SAMPLES: [(&str, &str); 4] = [
    (include_str!("../samples/order.yaml"), "Searches, signs in with a secret, and asks before it orders."),
    (include_str!("../samples/browse.yaml"), "One goal in plain words, across the pages of a list."),
    (include_str!("../samples/exact.yaml"), "Exact steps, which need no model."),
    (include_str!("../samples/question.yaml"), "A question, answered with a quote from the page."),
];

#[derive(Clone, Debug)]
pub struct Sample {
    pub name: String,
    pub description: String,
    pub task: Task,
    /// The name and value of each secret that `task` needs. They are not confidential: the sign-in page shows them.
    pub secrets: Vec<(String, String)>,
}

/// The samples, with `url` as their start URL.
pub fn build_samples(url: &str) -> Vec<Sample> {
    let parse_sample = |(yaml, description): (&str, &str)| {
        let task = Task::parse(&format!("url: {url}\n{yaml}")).expect("the samples are valid tasks");
        let secrets = task.collect_secret_names().into_iter().map(|name| (name, PASSWORD.to_owned())).collect();
        Sample { name: task.name.clone().unwrap_or_default(), description: description.to_owned(), task, secrets }
    };
    SAMPLES.map(parse_sample).into()
}
