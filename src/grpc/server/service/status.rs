//! Errors as gRPC statuses.

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::Error;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { field, message } => bad_request(field, &message),
            Error::NoMatch { .. } => Self::not_found(error.to_string()),
            Error::OutOfMemory { .. } => Self::resource_exhausted(error.to_string()),
            Error::Stopped => Self::cancelled(error.to_string()),
            Error::Remote(message) => Self::unavailable(message),
            Error::Internal(message) => Self::internal(message),
        }
    }
}

/// The status of `error`, with the path that its field has in a `TallyRequest`.
pub(super) fn about_tally(error: impl Into<Status>) -> Status {
    let status = error.into();
    let details = status.get_details_bad_request();
    let violation = details
        .as_ref()
        .and_then(|details| details.field_violations.first());
    match violation.map(|violation| violation.field.as_str()) {
        None | Some("averages" | "frequencies") => status,
        Some(field) => bad_request(&format!("deals.{field}"), status.message()),
    }
}

fn bad_request(field: &str, message: &str) -> Status {
    let details = ErrorDetails::with_bad_request_violation(field, message);
    Status::with_error_details(Code::InvalidArgument, message, details)
}
