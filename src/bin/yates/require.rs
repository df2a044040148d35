//! Refusing bad usage or input, which ends the command with status 2.

/// Returns `Error::Invalid` for `$flag`, with a formatted message, unless `$holds`.
macro_rules! require {
    ($holds:expr, $flag:expr, $($message:tt)+) => {
        if !$holds {
            return Err(yates::Error::invalid($flag, format!($($message)+)).into());
        }
    };
}
pub(crate) use require;
