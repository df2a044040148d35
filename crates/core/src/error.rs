//! The one error type of every front end.

use crate::text::redacted;

/// Why a request was refused or could not be finished.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is wrong, and sending it again will not help.
    #[error("{message}")]
    #[non_exhaustive]
    Invalid {
        /// The field at fault, as the proto file names it.
        field: &'static str,
        /// What is wrong, with the value.
        message: String,
    },
    /// A search with no end gave up.
    #[error(
        "none of the {tried} deals from index {from} on matches the condition: it may be impossible, or set end to search further"
    )]
    #[non_exhaustive]
    NoMatch {
        /// The index after the last match.
        from: u64,
        /// The deals tried since.
        tried: u64,
    },
    /// A row, or the scratch space for making it, doesn't fit the memory that the system allows.
    #[error(
        "out of memory: {bytes} more bytes are needed: ask for less, such as fewer values of a row with take"
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// About how much was asked for.
        bytes: u64,
    },
    /// The run's [`Stop`](crate::Stop) was raised.
    #[error("the work was stopped")]
    Stopped,
    /// A server stayed away for the whole time of the retries, or its certificate isn't trusted.
    #[error("{0}")]
    Unreachable(String),
    /// A server wants another token.
    #[error("{0}")]
    Unauthenticated(String),
    /// A server refused the call for another cause, or sent something else than what was asked for.
    #[error("{0}")]
    Remote(String),
    /// The request is fine, but the system failed: it gave no entropy or threads, or a worker panicked.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    /// An [`Invalid`](Self::Invalid) error. Anything in the message that may be a key is hidden.
    pub fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid {
            field,
            message: redacted(&message.into()),
        }
    }

    /// Like [`invalid`](Self::invalid), with a `digest` after the message. That is a commitment or a hash which
    /// was computed, so it is shown though it looks like a key.
    pub fn mismatch(field: &'static str, message: &str, digest: &str) -> Self {
        Self::Invalid {
            field,
            message: format!("{} {digest}", redacted(message)),
        }
    }

    /// An [`OutOfMemory`](Self::OutOfMemory) error, for an allocation of `bytes` that failed.
    pub fn out_of_memory(bytes: u64) -> Self {
        Self::OutOfMemory { bytes }
    }
}

/// An [`Error::Invalid`] for `$field`, with a formatted message.
#[macro_export]
macro_rules! invalid {
    ($field:expr, $($message:tt)+) => {
        $crate::Error::invalid($field, format!($($message)+))
    };
}

/// Returns [`Error::Invalid`] for `$field`, with a formatted message, unless `$holds`.
#[macro_export]
macro_rules! require {
    ($holds:expr, $field:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::invalid!($field, $($message)+).into());
        }
    };
}
