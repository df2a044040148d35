//! Which service answers each path, and the layers that a request passes on its way there, from the first on.

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn, map_request};
use tonic::codec::CompressionEncoding::Gzip;
use tonic_health::pb::health_server::HealthServer;
use tonic_reflection::pb::v1::server_reflection_server::ServerReflectionServer;

use super::failure::Failure;
use super::health::Reporter;
use super::layers::{admission, deadline, protocol, token, upload};
use super::reflection::{self, Reflection};
use super::service::{METHODS, SERVICE_NAME, ShuffleService, ShuffleServiceServer};
use super::state::State;

pub(super) fn router(state: &Arc<State>, service: impl ShuffleService) -> Router {
    let service = ShuffleServiceServer::new(service).max_decoding_message_size(usize::MAX);
    let mut shuffle = Router::new();
    for method in METHODS {
        shuffle = shuffle.route_service(&format!("/{SERVICE_NAME}/{method}"), service.clone());
    }
    let shuffle = shuffle.route_layer((
        from_fn(admission::record_call),
        from_fn(token::require),
        from_fn(admission::take_slot),
        from_fn(deadline::enforce),
        from_fn(upload::read_request),
    ));

    let health = HealthServer::new(Reporter(Arc::clone(state)))
        .accept_compressed(Gzip)
        .max_decoding_message_size(upload::SMALL_REQUEST_BYTES);
    let health = Router::new()
        .route_service("/grpc.health.v1.Health/{method}", health)
        .route_layer((
            from_fn(token::accept),
            from_fn(admission::take_side_place),
            from_fn(deadline::enforce),
            from_fn(upload::read_health_check),
        ));

    let reflection = ServerReflectionServer::new(Reflection::new())
        .accept_compressed(Gzip)
        .max_decoding_message_size(upload::SMALL_REQUEST_BYTES);
    let others = Router::new()
        .route_service(reflection::PATH, reflection.clone())
        .route_service(reflection::V1ALPHA_PATH, reflection)
        .route_layer(map_request(reflection::redirect_to_v1))
        .fallback(async || Failure(tonic::Status::unimplemented("there is no such method")))
        .layer((
            from_fn(token::require),
            from_fn(admission::take_side_place),
            from_fn(deadline::enforce),
        ));

    let routes = others.merge(shuffle).merge(health);
    let layers = (
        from_fn(protocol::drain_body),
        from_fn(protocol::require_grpc),
    );
    routes.layer(layers).with_state(())
}
