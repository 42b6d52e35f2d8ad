//! HTTP clients for System One services and chat models.

mod chat;
mod config;
mod endpoint;
mod request_error;
mod system_one;
mod text_model;

#[cfg(any(test, feature = "testing"))]
pub use config::build_decider_with_environment;
pub use config::{BUILT_IN, CHAT_PREFIX, DECIDERS, TEXT_KEY_VARIABLE, build_hosted_decider, key_variable};
pub use config::{Environment, build_text_model, read_variable};
pub use system_one::build_request_body;
pub use text_model::TextModel;
