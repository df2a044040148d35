//! The two calls, which differ only in their job.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use tonic::{Code, Request, Response, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::call::Call;
use super::deal::DealJob;
use super::job::Job;
use super::stream::{Messages, messages};
use crate::Error;
use crate::grpc::proto::shuffle_service_server::ShuffleService;
use crate::grpc::proto::{DealRequest, DealResponse, PermuteRequest, PermuteResponse};

/// `P` makes the permutations; tests put one that panics there.
pub(super) struct Shuffler<P>(PhantomData<P>);

impl<P> Default for Shuffler<P> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

#[tonic::async_trait]
impl<P: Job<Request = PermuteRequest, Message = PermuteResponse>> ShuffleService for Shuffler<P> {
    type PermuteStream = Messages<PermuteResponse>;
    type DealStream = Messages<DealResponse>;

    async fn permute(
        &self,
        request: Request<PermuteRequest>,
    ) -> Result<Response<Self::PermuteStream>, Status> {
        respond::<P>(request).await
    }

    async fn deal(&self, request: Request<DealRequest>) -> Result<Response<Self::DealStream>, Status> {
        respond::<DealJob>(request).await
    }
}

async fn respond<J: Job>(request: Request<J::Request>) -> Result<Response<Messages<J::Message>>, Status> {
    let (metadata, mut extensions, request) = request.into_parts();
    let call: Arc<Call> =
        extensions.remove().ok_or_else(|| Status::unimplemented("the path is malformed"))?;
    let (job, plan) = if J::is_quick_to_validate(&request) {
        J::new(request, &call.state.limits)?
    } else {
        let state = Arc::clone(&call.state);
        call.state.workers.run(move || J::new(request, &state.limits)).await??
    };
    let timeout = metadata.get("grpc-timeout").and_then(|value| parse_timeout(value.to_str().ok()?));
    Ok(Response::new(messages(job, plan, timeout, call)?))
}

/// tonic stops watching this header once the response has begun.
fn parse_timeout(header: &str) -> Option<Duration> {
    let (amount, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(amount.parse().ok()?)
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { field, message } => {
                let details = ErrorDetails::with_bad_request_violation(field, &message);
                Self::with_error_details(Code::InvalidArgument, message, details)
            }
            Error::NoMatch { .. } => Self::not_found(error.to_string()),
            Error::OutOfMemory { .. } => Self::resource_exhausted(error.to_string()),
            Error::Internal(message) => Self::internal(message),
        }
    }
}
