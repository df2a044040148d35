//! Errors as gRPC statuses.

use axum::response::{IntoResponse, Response};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::Error;

/// A status, which `?` also makes from the engine's errors.
#[derive(Debug)]
pub(crate) struct Failure(pub Status);

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self(status)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match &error {
            Error::Invalid { field, message, .. } => bad_request(field, message),
            Error::NoMatch { .. } => Status::not_found(error.to_string()),
            Error::OutOfMemory { .. } => Status::resource_exhausted(error.to_string()),
            Error::Stopped => Status::cancelled(error.to_string()),
            _ => Status::internal(error.to_string()),
        })
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        self.0.into_http()
    }
}

impl Failure {
    pub fn into_status(self) -> Status {
        self.0
    }

    /// With the path that its field has in a `TallyRequest`.
    pub fn into_tally_status(self) -> Status {
        let details = self.0.get_details_bad_request();
        let violation = details
            .as_ref()
            .and_then(|details| details.field_violations.first());
        match violation.map(|violation| violation.field.as_str()) {
            None | Some("averages" | "frequencies" | "request") => self.0,
            Some(field) => bad_request(&format!("deals.{field}"), self.0.message()),
        }
    }
}

fn bad_request(field: &str, message: &str) -> Status {
    let details = ErrorDetails::with_bad_request_violation(field, message);
    Status::with_error_details(Code::InvalidArgument, message, details)
}
