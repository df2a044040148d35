//! The standard service for health checks.

use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_server::Health;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use super::service;
use super::state::State;

/// tonic's own ends the `Watch` of an unknown service, which the protocol says must stay open.
pub(super) struct Reporter(pub Arc<State>);

impl Reporter {
    fn status_of(&self, request: &Request<HealthCheckRequest>) -> ServingStatus {
        match &*request.get_ref().service {
            "" | service::SERVICE_NAME if self.0.draining.is_cancelled() => {
                ServingStatus::NotServing
            }
            "" | service::SERVICE_NAME => ServingStatus::Serving,
            _ => ServingStatus::ServiceUnknown,
        }
    }
}

#[tonic::async_trait]
impl Health for Reporter {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match self.status_of(&request) {
            ServingStatus::ServiceUnknown => Err(Status::not_found("there is no such service")),
            status => Ok(Response::new(message(status))),
        }
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let now = self.status_of(&request);
        let drained = stream::once(self.0.draining.clone().cancelled_owned())
            .map(|()| ServingStatus::NotServing);
        let changes =
            stream::iter([now]).chain(drained.take(usize::from(now == ServingStatus::Serving)));
        let ended = stream::once(self.0.ending.clone().cancelled_owned())
            .map(|()| Err(Status::unavailable("the server has shut down")));
        let messages = changes.map(message).map(Ok);
        Ok(Response::new(messages.chain(ended).boxed()))
    }
}

fn message(status: ServingStatus) -> HealthCheckResponse {
    let status = status.into();
    HealthCheckResponse { status }
}
