//! The interface of the injected script in `js/src`. `js/src/bindings.ts` is generated from this module.

#[cfg(test)]
mod bindings;
pub mod calls;
mod types;

use std::marker::PhantomData;

use heck::AsLowerCamelCase;
use serde_json::Value;

pub use self::types::*;

/// Stands for the next control in the text of a snapshot's line, so that the text is redacted without the entry.
pub const CONTROL_PLACEHOLDER: char = '\u{1}';
/// Added to the rank of a match that is behind a modal dialog.
pub const BEHIND_MODAL_PENALTY: u32 = 1000;

/// A function of `calls` and its arguments. `T` is the type of its result.
pub struct Call<T> {
    pub name: AsLowerCamelCase<&'static str>,
    /// A JSON array.
    pub arguments: Value,
    result: PhantomData<fn() -> T>,
}

/// A function of `calls` that is invoked without `pilothouse.call`, because it takes or returns a DOM node, or runs
/// when the script is injected.
pub struct DirectCall {
    pub name: AsLowerCamelCase<&'static str>,
    /// A JSON array, without the node.
    pub arguments: Value,
}

impl DirectCall {
    /// Returns the JavaScript expression for a call that takes no node.
    pub fn to_expression(&self) -> String {
        format!("pilothouse.{}(...{})", self.name, self.arguments)
    }
}
