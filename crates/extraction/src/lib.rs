//! Answers a goal's questions from page content, with citations. Models only select text; this crate copies the quotes,
//! does the arithmetic and validates the result.

mod answer_builder;
mod attribution;
mod driver;
mod evidence;
mod extractor;
mod fact;
mod finding;
mod generation;
mod lists;
mod navigator;
mod outline;
mod page;
mod pagination_controls;
mod paginator;
mod passages;
mod plan;
mod schema;
mod verifier;

pub use driver::GoalDriver;
pub use finding::Answer;
pub use schema::Schema;

#[cfg(test)]
mod tests;
