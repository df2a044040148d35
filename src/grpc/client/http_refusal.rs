//! An answer in plain HTTP, such as a proxy's error page.

use std::fmt;
use std::sync::Arc;

use tonic::codegen::http::header::CONTENT_TYPE;
use tonic::codegen::http::{Response, StatusCode};
use tonic::{Code, Status};

/// The source of such an answer's status.
#[derive(Debug)]
pub(super) struct HttpRefusal(StatusCode);

impl HttpRefusal {
    /// The codes are those of gRPC's specification.
    pub fn check<B>(response: &Response<B>) -> Result<(), Status> {
        let (http, headers) = (response.status(), response.headers());
        let content_type = headers.get(CONTENT_TYPE);
        let is_grpc =
            content_type.is_some_and(|name| name.as_bytes().starts_with(b"application/grpc"));
        if http == StatusCode::OK && is_grpc {
            return Ok(());
        }
        let code = match http.as_u16() {
            400 => Code::Internal,
            401 => Code::Unauthenticated,
            403 => Code::PermissionDenied,
            404 => Code::Unimplemented,
            429 | 502..=504 => Code::Unavailable,
            _ => Code::Unknown,
        };
        let mut status = Status::new(code, Self(http).to_string());
        status.set_source(Arc::new(Self(http)));
        Err(status)
    }

    /// Whether the same request could get another answer later.
    pub fn may_pass(&self) -> bool {
        matches!(self.0.as_u16(), 408 | 429 | 500 | 502..=504)
    }
}

impl fmt::Display for HttpRefusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "the answer is no gRPC, but HTTP status {}: it may be a proxy's",
            self.0
        )
    }
}

impl std::error::Error for HttpRefusal {}
