//! What every request passes before its body is read: its type, its token, and room for another stream.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Request, Response, StatusCode};
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::Service;

use super::body::WatchedBody;
use super::peer::Peer;
use super::{request, response};
use crate::grpc::server::admission::call::Call;
use crate::grpc::server::health;
use crate::grpc::server::service::{Method, SERVICE_NAME};

const GRPC: &str = "application/grpc";

pub(super) async fn handle(request: Request<Incoming>, peer: Arc<Peer>) -> Response<WatchedBody> {
    let content_type = request
        .headers()
        .get(CONTENT_TYPE)
        .map_or(&[][..], HeaderValue::as_bytes);
    if !matches!(
        content_type.strip_prefix(GRPC.as_bytes()),
        Some([] | [b'+' | b';', ..])
    ) {
        // Any other client would take gRPC's status 200 for success.
        let mut response = Response::new(WatchedBody::new(Body::empty(), None));
        *response.status_mut() = StatusCode::UNSUPPORTED_MEDIA_TYPE;
        return response;
    }
    let state = &peer.state;
    let (service, name) = request
        .uri()
        .path()
        .trim_start_matches('/')
        .split_once('/')
        .unwrap_or_default();
    let method = peer
        .methods
        .iter()
        .find(|method| service == SERVICE_NAME && method.name == name);
    let call = method.map(|method| {
        Arc::new(Call::begin(
            Arc::clone(state),
            method.name,
            peer.address,
            request.headers(),
        ))
    });
    let identity = state.access().authenticate(request.headers());
    if identity.is_ok() {
        peer.trust();
    }
    let mut response = match (identity, method.zip(call.as_ref())) {
        // Load balancers check health without credentials.
        (Err(status), _) if service != health::SERVICE_NAME => status.into_http(),
        (_, Some((method, call))) => answer(request, method, call)
            .await
            .unwrap_or_else(Status::into_http),
        (_, None) => {
            let Ok(response) = peer.other_services.clone().call(request).await;
            response
        }
    };
    if let Some(call) = &call {
        response.headers_mut().insert(
            "grpc-accept-encoding",
            HeaderValue::from_static("identity,gzip"),
        );
        call.note_status(response.headers());
    }
    response.map(|body| WatchedBody::new(body, call))
}

async fn answer(
    request: Request<Incoming>,
    method: &Method,
    call: &Arc<Call>,
) -> Result<Response<Body>, Status> {
    call.take_slot()?;
    let replies = call
        .unless_over(request::start(request, method, call))
        .await??;
    let mut response = Response::new(response::body_of(replies, Arc::clone(call)));
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(GRPC));
    Ok(response)
}
