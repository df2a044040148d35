//! Errors for bad usage or input. They are about a flag or a file, so they name no field of a request.

/// An [`Invalid`](yates_core::Error::Invalid) error with a formatted message.
#[macro_export]
macro_rules! refusal {
    ($($message:tt)+) => {
        yates_core::invalid!("", $($message)+)
    };
}

/// Returns a [`refusal`] unless `$holds`.
#[macro_export]
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        yates_core::require!($holds, "", $($message)+)
    };
}
