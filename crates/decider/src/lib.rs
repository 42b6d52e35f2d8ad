//! The `Decider` trait, the typed questions of a step, and the clients for System One services and chat models.

mod budget;
mod decider;
mod error;
mod models;
mod options;
mod prediction;
mod providers;
pub mod question;
mod size_limit;
mod step;
#[cfg(any(test, feature = "testing"))]
pub mod testing;

pub use async_trait::async_trait;
pub use budget::{CallLog, RemainingBudget};
pub use decider::{Capabilities, Decider, ProgressCallback, QuestionAnswerer, build_empty_decision};
pub use error::{DecideError, SetupError};
pub use models::Models;
pub use options::DeciderOptions;
pub use prediction::{PredictedStep, Prediction};
pub use providers::{
    BUILT_IN, CHAT_PREFIX, DECIDERS, TEXT_KEY_VARIABLE, TextModel, build_hosted_decider, key_variable,
};
pub use size_limit::SizeLimit;
pub use step::{decide_from_prediction, describe_history_entry, is_secret_search};
