//! What every request passes before its body is read: its type, its token, and room for another stream.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::{Request, Response, StatusCode};
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::Service;

use super::body::{Holder, Patience, WatchedBody};
use super::peer::Peer;
use super::{request, response};
use crate::grpc::server::admission::call::Call;
use crate::grpc::server::service::{self, Method, SERVICE_NAME};
use crate::grpc::server::{health, reflection};

const GRPC: &str = "application/grpc";

pub(super) async fn handle(request: Request<Incoming>, peer: Arc<Peer>) -> Response<WatchedBody> {
    let request = request.map(|body| request::draining(body, peer.closed.clone()));
    if let Some(refusal) = refuse_unless_grpc(&request) {
        return refusal.map(|body| WatchedBody::new(body, None));
    }
    let identity = peer.state.access().authenticate(request.headers());
    if identity.is_ok() {
        peer.trust();
    }
    let path = request.uri().path().trim_start_matches('/');
    let (service, name) = path.split_once('/').unwrap_or_default();
    let method = peer.methods.iter().find(|method| method.name == name);
    if let Some(method) = method.filter(|_| service == SERVICE_NAME) {
        return call_method(request, method, identity, &peer).await;
    }
    let is_health = service == health::SERVICE_NAME;
    let answer = async {
        // Load balancers check health without credentials.
        if !is_health {
            identity?;
        }
        call_other_service(request, is_health, &peer).await
    };
    answer
        .await
        .unwrap_or_else(|status| status.into_http().map(|body| WatchedBody::new(body, None)))
}

/// Any other client would take gRPC's status 200 for success.
fn refuse_unless_grpc(request: &Request<Body>) -> Option<Response<Body>> {
    let content_type = request.headers().get(CONTENT_TYPE);
    let suffix = content_type.and_then(|name| name.as_bytes().strip_prefix(GRPC.as_bytes()));
    let refusal = if !matches!(suffix, Some([] | [b'+' | b';', ..])) {
        Response::builder().status(StatusCode::UNSUPPORTED_MEDIA_TYPE)
    } else if request.method() != hyper::Method::POST {
        Response::builder()
            .status(StatusCode::METHOD_NOT_ALLOWED)
            .header(ALLOW, "POST")
    } else {
        return None;
    };
    Some(refusal.body(Body::empty()).expect("its head is valid"))
}

async fn call_method(
    request: Request<Body>,
    method: &'static Method,
    identity: Result<(), Status>,
    peer: &Peer,
) -> Response<WatchedBody> {
    let state = Arc::clone(&peer.state);
    let call = Arc::new(Call::begin(
        state,
        method.name,
        peer.address,
        request.headers(),
    ));
    let start = async {
        let message = request::read(request, &call.state).await?;
        Patience::servers_turn();
        service::start(message, method, &call).await
    };
    let answer = async {
        identity?;
        call.take_slot()?;
        let replies = call.unless_over(start).await??;
        Ok(Response::new(response::body_of(replies, Arc::clone(&call))))
    };
    let mut response = answer.await.unwrap_or_else(Status::into_http);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(GRPC));
    headers.insert(
        "grpc-accept-encoding",
        HeaderValue::from_static("identity,gzip"),
    );
    call.record.note_status(headers);
    response.map(|body| WatchedBody::new(body, Some(Holder::Call(call))))
}

async fn call_other_service(
    request: Request<Body>,
    is_health: bool,
    peer: &Peer,
) -> Result<Response<WatchedBody>, Status> {
    let holder = peer.admit_side_stream()?;
    let (mut head, mut body) = request.into_parts();
    if is_health {
        body = request::with_one_message(body).await?;
    }
    reflection::redirect_to_v1(&mut head.uri);
    let request = Request::from_parts(head, body);
    let Ok(response) = peer.other_services.clone().call(request).await;
    Ok(response.map(|body| WatchedBody::new(body, Some(holder))))
}
