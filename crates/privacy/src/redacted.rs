//! `Redacted<T>`, the proof that a value has passed through a `Redactor`.

use std::{fmt, ops::Deref};

use pilothouse_core::VisitText;
use serde::Serialize;

use crate::Redactor;

/// A value in which no string contains a secret or a private pattern. Only a [`Redactor`] constructs one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Redacted<T>(T);

impl<T> Redacted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Display> fmt::Display for Redacted<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Redactor {
    /// Redacts every string in `value`. A token that is first issued here has no origin, so it cannot be typed.
    pub fn redact<T: VisitText>(&self, value: T) -> Redacted<T> {
        self.redact_value(value, None)
    }

    /// Redacts a value that was read from `origin`. Its tokens can then be typed on that origin.
    pub fn redact_from<T: VisitText>(&self, value: T, origin: &str) -> Redacted<T> {
        self.redact_value(value, Some(origin))
    }

    fn redact_value<T: VisitText>(&self, mut value: T, origin: Option<&str>) -> Redacted<T> {
        let mut state = self.lock_state();
        let generation = state.get_generation();
        state.redact_strings(&mut value, origin);
        // A credential that one string identified can also be in a string before it.
        if state.get_generation() != generation {
            state.redact_strings(&mut value, origin);
        }
        Redacted(value)
    }
}
