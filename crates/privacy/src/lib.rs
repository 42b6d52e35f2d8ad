//! Secrets, private patterns, and the redactor that replaces them with tokens.

pub mod field_labels;
mod goal_passwords;
mod labelled;
mod learned_values;
mod masked_frame;
mod patterns;
mod redacted;
mod redactor;
mod secret_matcher;
pub mod secret_store;
mod totp;
mod value_shape;
mod vocabulary;

pub use labelled::LabelledText;
pub use masked_frame::{MaskedFrame, paint_masks};
pub use redacted::Redacted;
pub use redactor::{Redactor, SecretError};
pub use secrecy::{ExposeSecret, SecretString};
pub use vocabulary::{KEY_STEM_PATTERN, PASSWORD_STEM_PATTERN, is_password_label};
