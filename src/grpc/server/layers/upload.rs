//! Reading the one message of a request. tonic would read it before there is memory for it, and inflate it on
//! the connection's thread.

use std::cmp::Ordering;
use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use bytesize::ByteSize;
use http_body_util::BodyExt;
use tonic::Status;
use yates_core::invalid;
use yates_core::text::excerpt;

use crate::grpc::framing::PREFIX_BYTES;
use crate::grpc::server::budget::Share;
use crate::grpc::server::connection::StallTimer;
use crate::grpc::server::failure::Failure;
use crate::grpc::server::peer::Peer;

/// Ample for a health check or a reflection request.
pub(crate) const SMALL_REQUEST_BYTES: usize = 4096;

/// What the service keeps beside a request's bytes.
#[derive(Clone)]
pub(crate) struct Upload {
    pub is_compressed: bool,
    _memory: Arc<[Share]>,
}

/// Hands the message on as if it weren't compressed, with an [`Upload`] that says whether it is.
pub(crate) async fn read_request(
    Extension(peer): Extension<Arc<Peer>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (mut head, mut body) = request.into_parts();
    let mut framed = Vec::new();
    let len = read_length(&mut body, &mut framed).await?;
    let limit = peer.state.config.max_message_size;
    if len > limit {
        return Err(too_large(len, limit));
    }
    let is_compressed = std::mem::take(&mut framed[0]) != 0;
    let encoding = head.headers.remove("grpc-encoding");
    if is_compressed {
        require_gzip(encoding.as_ref().and_then(|name| name.to_str().ok()))?;
    }
    let _memory = peer.state.budgets.reserve_upload(len)?.into();
    read_rest(len, body, &mut framed).await?;
    StallTimer::set_clients_turn(false);
    head.extensions.insert(Upload {
        is_compressed,
        _memory,
    });
    Ok(next.run(Request::from_parts(head, framed.into())).await)
}

/// For none or several messages, tonic's status is not the protocol's.
pub(crate) async fn read_health_check(request: Request, next: Next) -> Result<Response, Failure> {
    let (head, mut body) = request.into_parts();
    let mut framed = Vec::new();
    let len = read_length(&mut body, &mut framed).await?;
    if len > SMALL_REQUEST_BYTES {
        return Err(Failure(Status::out_of_range(format!(
            "the request has {len} bytes, but a health check takes at most {SMALL_REQUEST_BYTES}"
        ))));
    }
    read_rest(len, body, &mut framed).await?;
    Ok(next.run(Request::from_parts(head, framed.into())).await)
}

pub(crate) fn too_large(len: usize, limit: usize) -> Failure {
    let limit = ByteSize(limit as u64);
    invalid!("request", "the request has {len} bytes or more, but this server takes at most {limit} (max-message-size)").into()
}

async fn read_length(body: &mut Body, framed: &mut Vec<u8>) -> Result<usize, Status> {
    read_up_to(PREFIX_BYTES, body, framed).await?;
    match framed.first_chunk::<PREFIX_BYTES>() {
        Some(&[0 | 1, len @ ..]) => Ok(u32::from_be_bytes(len) as usize),
        Some(&[flag, ..]) => Err(Status::internal(format!(
            "the request's flag for compression is {flag}, but must be 0 or 1"
        ))),
        None if framed.is_empty() => Err(not_one_message("none")),
        None => Err(cut_short()),
    }
}

async fn read_rest(len: usize, mut body: Body, framed: &mut Vec<u8>) -> Result<(), Status> {
    let end = PREFIX_BYTES + len;
    framed.reserve_exact(end.saturating_sub(framed.len()));
    read_up_to(end + 1, &mut body, framed).await?;
    match framed.len().cmp(&end) {
        Ordering::Less => Err(cut_short()),
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(not_one_message("more")),
    }
}

/// Reads until there are at least `len` bytes, or the body ends.
async fn read_up_to(len: usize, body: &mut Body, bytes: &mut Vec<u8>) -> Result<(), Status> {
    while bytes.len() < len
        && let Some(frame) = body.frame().await
    {
        let frame =
            frame.map_err(|error| Status::cancelled(format!("the request broke off: {error}")))?;
        bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    Ok(())
}

fn cut_short() -> Status {
    Status::internal("the request ends before its message does")
}

fn not_one_message(found: &str) -> Status {
    Status::unimplemented(format!(
        "a call takes one message, but this one has {found}"
    ))
}

fn require_gzip(encoding: Option<&str>) -> Result<(), Status> {
    match encoding {
        Some("gzip") => Ok(()),
        None | Some("identity") => Err(Status::internal(
            "the request is compressed, but names no grpc-encoding",
        )),
        Some(other) => {
            let other = excerpt(other);
            Err(Status::unimplemented(format!(
                "grpc-encoding is {other}, but this server reads only gzip"
            )))
        }
    }
}
