//! `SizeLimit` shrinks the requests to a model whose context window is too small for them.

/// Four halvings bring a step's request to about 1,500 tokens.
const MAX_HALVING_COUNT: u32 = 4;
/// The smallest option limit at which every question can still be asked.
pub const MIN_OPTION_COUNT: usize = 16;

/// The number of times that each variable part of a request is halved. The default is the full size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SizeLimit(u32);

impl SizeLimit {
    /// `full_size` at this limit, and at least 1.
    pub fn scale(self, full_size: usize) -> usize {
        (full_size >> self.0).max(1)
    }

    pub(crate) fn scale_option_count(self, full_count: usize) -> usize {
        self.scale(full_count).max(MIN_OPTION_COUNT)
    }

    /// The next smaller limit, or `None` if this is the smallest.
    pub(crate) fn halve(self) -> Option<Self> {
        (self.0 < MAX_HALVING_COUNT).then_some(Self(self.0 + 1))
    }
}

/// Evaluates `$request`, a `Result<_, DecideError>`, again while it fails with `can_retry_smaller`. The expression must
/// read the model's `SizeLimit` each time. It is a macro because an async closure's future cannot be required to be `Send`.
#[macro_export]
macro_rules! retry_smaller {
    ($request:expr) => {
        loop {
            match $request {
                Err($crate::DecideError { can_retry_smaller: true, .. }) => {}
                result => break result,
            }
        }
    };
}
