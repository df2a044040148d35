//! What gRPC's and HTTP/2's rules ask of a server, and tonic leaves to it.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use http_body_util::{BodyExt, Limited, StreamBody};

use crate::grpc::server::connection::ONLY_GRPC;
use crate::grpc::server::peer::Peer;

/// How long, and how far, a body is still read once nobody wants it.
const DRAIN_TIME: Duration = Duration::from_secs(5);
const DRAIN_BYTES: usize = 16 << 10;

/// Any other client would take gRPC's status 200 for success.
pub(crate) async fn require_grpc(request: Request, next: Next) -> Response {
    let content_type = request.headers().get(CONTENT_TYPE);
    let suffix = content_type.and_then(|name| name.as_bytes().strip_prefix(b"application/grpc"));
    if !matches!(suffix, Some([] | [b'+' | b';', ..])) {
        (StatusCode::UNSUPPORTED_MEDIA_TYPE, ONLY_GRPC).into_response()
    } else if request.method() != Method::POST {
        (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response()
    } else {
        next.run(request).await
    }
}

/// Has the request's body read to its end when it is dropped. h2 holds each small frame that comes for a dropped
/// body against the connection, and after some hundred refusals would close it.
pub(crate) async fn drain_body(
    Extension(peer): Extension<Arc<Peer>>,
    request: Request,
    next: Next,
) -> Response {
    let draining = |body: Body| {
        let mut body = scopeguard::guard(body, move |body| {
            if !body.is_end_stream()
                && let Ok(runtime) = tokio::runtime::Handle::try_current()
            {
                runtime.spawn(peer.closed.clone().run_until_cancelled_owned(drain(body)));
            }
        });
        let frames = stream::poll_fn(move |context| Pin::new(&mut *body).poll_frame(context));
        Body::new(StreamBody::new(frames))
    };
    next.run(request.map(draining)).await
}

async fn drain(body: Body) {
    let mut body = Limited::new(body, DRAIN_BYTES);
    let read = async { while let Some(Ok(_)) = body.frame().await {} };
    tokio::time::timeout(DRAIN_TIME, read).await.ok();
}
