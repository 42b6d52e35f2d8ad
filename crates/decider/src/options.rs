//! The user's choice of decider, fallback decider and text model.

use pilothouse_core::Price;
use secrecy::SecretString;

use crate::BUILT_IN;

#[derive(Clone, Debug)]
pub struct DeciderOptions {
    /// One of `DECIDERS`, the URL of a System One service, or `chat:` and the base URL of an OpenAI-compatible server.
    pub name: String,
    pub model: Option<String>,
    pub price: Option<Price>,
    /// The maximum number of options in one question.
    pub option_cap: Option<usize>,
    pub text_model: Option<String>,
    /// The base URL of an OpenAI-compatible server.
    pub text_url: Option<String>,
    pub text_price: Option<Price>,
    /// Overrides the decider's key variable.
    pub key: Option<SecretString>,
    /// Overrides `TEXT_KEY_VARIABLE`.
    pub text_key: Option<SecretString>,
    /// The decider that is asked when this one is unsure, stuck or cannot prove the outcome.
    pub fallback: Option<Box<DeciderOptions>>,
    /// These are the options of a fallback decider, so errors name its flags.
    pub is_fallback: bool,
}

impl Default for DeciderOptions {
    fn default() -> Self {
        Self {
            name: BUILT_IN.to_owned(),
            model: None,
            price: None,
            option_cap: None,
            text_model: None,
            text_url: None,
            text_price: None,
            key: None,
            text_key: None,
            fallback: None,
            is_fallback: false,
        }
    }
}
