//! The traversal that redaction uses to reach every string of a value.

use serde_json::Value;

/// Derive it. A type is exempt from redaction only by an implementation that visits nothing, as [`Digest`](crate::Digest) has.
pub trait VisitText {
    /// Calls `visitor` on each string that can contain text from a page, a user or a model.
    fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String));
}

/// Implements [`VisitText`] for types that cannot contain such text.
macro_rules! impl_without_text {
    ($($type:ty),*) => {
        $(impl $crate::VisitText for $type {
            fn visit_text(&mut self, _: &mut dyn FnMut(&mut String)) {}
        })*
    };
}
pub(crate) use impl_without_text;

impl_without_text!((), bool, u16, u32, usize, i32, f64, [i32; 4]);

impl VisitText for String {
    fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String)) {
        visitor(self);
    }
}

impl<T: VisitText> VisitText for Box<T> {
    fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String)) {
        T::visit_text(self, visitor);
    }
}

impl<T: VisitText> VisitText for Option<T> {
    fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String)) {
        self.iter_mut().for_each(|value| value.visit_text(visitor));
    }
}

impl<T: VisitText> VisitText for Vec<T> {
    fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String)) {
        self.iter_mut().for_each(|item| item.visit_text(visitor));
    }
}

/// Extracted data, where an object's keys can be page text too.
impl VisitText for Value {
    fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String)) {
        match self {
            Self::String(text) => visitor(text),
            Self::Array(items) => items.visit_text(visitor),
            Self::Object(fields) => {
                for (mut key, mut value) in std::mem::take(fields) {
                    visitor(&mut key);
                    value.visit_text(visitor);
                    fields.insert(key, value);
                }
            }
            Self::Null | Self::Bool(_) | Self::Number(_) => {}
        }
    }
}
