//! The one error type that the library, the CLI, the server and Python share.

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
    /// The request is fine, but the system failed: it gave no entropy or threads, or a worker panicked.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid { field, message: without_keys(&message.into()) }
    }
}

/// Returns [`Error::Invalid`] for `$field`, with a formatted message, unless `$holds`.
macro_rules! require {
    ($holds:expr, $field:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::Error::invalid($field, format!($($message)+)).into());
        }
    };
}
pub(crate) use require;

/// A user's text in quotes, cut short so that an error fits a terminal and a gRPC trailer.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// How the text of a key begins.
pub(crate) const KEY_LABEL: &str = "yates-secret-";

/// `text` without the digits of any key, for when one was given in the wrong place.
pub fn without_keys(text: &str) -> String {
    let (mut clean, mut from) = (String::new(), 0);
    for (at, label) in text.to_ascii_lowercase().match_indices(KEY_LABEL) {
        let after = at + label.len();
        let digits = text[after..].bytes().take_while(u8::is_ascii_hexdigit).count();
        if digits > 0 {
            clean.extend([&text[from..after], "…"]);
            from = after + digits;
        }
    }
    clean + &text[from..]
}
