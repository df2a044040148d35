//! Errors as gRPC statuses.

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::Error;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { field, message } => {
                let details = ErrorDetails::with_bad_request_violation(field, &message);
                Self::with_error_details(Code::InvalidArgument, message, details)
            }
            Error::NoMatch { .. } => Self::not_found(error.to_string()),
            Error::OutOfMemory { .. } => Self::resource_exhausted(error.to_string()),
            Error::Stopped => Self::cancelled(error.to_string()),
            Error::Remote(message) => Self::unavailable(message),
            Error::Internal(message) => Self::internal(message),
        }
    }
}
