//! Who may call.

use std::sync::Arc;

use axum::Extension;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;

use crate::grpc::server::failure::Failure;
use crate::grpc::server::peer::Peer;

pub(crate) async fn require(
    Extension(peer): Extension<Arc<Peer>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    peer.authenticate(request.headers())?;
    Ok(next.run(request).await)
}

/// Load balancers check health without a token. One that has it keeps its connection.
pub(crate) async fn accept(
    Extension(peer): Extension<Arc<Peer>>,
    request: Request,
    next: Next,
) -> Response {
    peer.authenticate(request.headers()).ok();
    next.run(request).await
}
