//! What a stream holds until its response has ended: its record, and its place among those that may be open.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::Response;
use http_body_util::BodyExt;

use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::grpc::server::peer::Peer;

/// Begins a call of the shuffle service, which is logged and counted however it ends.
pub(crate) async fn record_call(
    Extension(peer): Extension<Arc<Peer>>,
    mut request: Request,
    next: Next,
) -> Response {
    let call = Arc::new(Call::begin(&peer, &request));
    request.extensions_mut().insert(Arc::clone(&call));
    let mut response = next.run(request).await;
    call.record.note_status(response.headers());
    let encodings = HeaderValue::from_static("identity,gzip");
    response
        .headers_mut()
        .insert("grpc-accept-encoding", encodings);
    response.extensions_mut().insert(Arc::clone(&call));
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            if let Some(trailers) = frame.trailers_ref() {
                call.record.note_status(trailers);
            }
            frame
        }))
    })
}

pub(crate) async fn take_slot(
    Extension(call): Extension<Arc<Call>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    call.take_slot()?;
    Ok(next.run(request).await)
}

/// A stream of health or reflection has one of its connection's few places, or else needs shared memory.
pub(crate) async fn take_side_place(
    Extension(peer): Extension<Arc<Peer>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let held: Box<dyn Send> = match Arc::clone(&peer.side_stream_places).try_acquire_owned() {
        Ok(place) => Box::new(place),
        Err(_) => Box::new(peer.state.budgets.reserve_side_stream()?),
    };
    Ok(next.run(request).await.map(|body| {
        Body::new(body.map_frame(move |frame| {
            let _ = &held;
            frame
        }))
    }))
}
