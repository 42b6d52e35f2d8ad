//! Chat models: a client for four APIs, and the decider that asks it a step's typed questions.

mod anthropic;
mod api;
mod client;
mod decider;
mod gemini;
mod ollama;
mod openai;
mod probabilities;
mod prompt;
mod reply;
#[cfg(test)]
mod tests;

pub use anthropic::Anthropic;
pub use api::{ChatApi, ChatRequest, StopReason};
pub use client::{ChatClient, ModelChoice};
pub use decider::ChatDecider;
pub use gemini::Gemini;
pub use ollama::Ollama;
pub use openai::OpenAi;
pub use reply::find_json_object;
