//! Converts a `DecisionInput` to typed questions, and their answers to a `Decision`.

mod answers;
mod field_questions;
mod from_prediction;
mod hosted;
mod operation;
mod questions;
mod relevance;
mod secret_fields;
mod state;
pub mod text_generation;

pub use from_prediction::decide_from_prediction;
pub use hosted::decide_from_answers;
pub use operation::Operation;
pub use secret_fields::is_secret_search;
pub use state::describe_history_entry;

#[cfg(test)]
mod tests;
