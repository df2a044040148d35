//! Reading the one message of a request. Its memory is reserved before it is read.

use std::cmp::Ordering;
use std::pin::Pin;
use std::time::Duration;

use http_body_util::{BodyExt, Full, StreamBody};
use hyper::Request;
use hyper::body::{Body as _, Bytes, Incoming};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::body::Body;

use crate::grpc::server::admission::memory::Upload;
use crate::grpc::server::health::SMALL_REQUEST_BYTES;
use crate::grpc::server::service::{Message, too_large};
use crate::grpc::server::state::State;

/// A flag for compression, and the message's length.
pub(super) const PREFIX_BYTES: usize = 5;

/// How long, and how far, a body is still read once nobody wants it.
const DRAIN_TIME: Duration = Duration::from_secs(5);
const DRAIN_BYTES: usize = 16 << 10;

/// A body that is read to its end when it is dropped. h2 holds each small frame that comes for a dropped
/// body against the connection, and after some hundred refusals would close it.
pub(super) fn draining(body: Incoming, closed: CancellationToken) -> Body {
    let mut body = scopeguard::guard(body, move |body| {
        if !body.is_end_stream()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(closed.run_until_cancelled_owned(drain(body)));
        }
    });
    let frames =
        futures_util::stream::poll_fn(move |context| Pin::new(&mut *body).poll_frame(context));
    Body::new(StreamBody::new(frames))
}

async fn drain(body: Incoming) {
    let mut body = http_body_util::Limited::new(body, DRAIN_BYTES);
    let read = async { while let Some(Ok(_)) = body.frame().await {} };
    tokio::time::timeout(DRAIN_TIME, read).await.ok();
}

/// A request's bytes, which keep their share of the memory until they are freed.
struct Uploaded {
    framed: Vec<u8>,
    _memory: Upload,
}

impl AsRef<[u8]> for Uploaded {
    fn as_ref(&self) -> &[u8] {
        &self.framed[PREFIX_BYTES..]
    }
}

/// The message of a call to the shuffle service.
pub(super) async fn read(request: Request<Body>, state: &State) -> Result<Message, Status> {
    let (head, mut body) = request.into_parts();
    let mut framed = Vec::new();
    let len = read_length(&mut body, &mut framed).await?;
    let limit = state.config.max_message_size;
    if len > limit {
        return Err(too_large(len, limit));
    }
    let is_compressed = framed[0] != 0;
    if is_compressed {
        let encoding = head.headers.get("grpc-encoding");
        require_gzip(encoding.and_then(|name| name.to_str().ok()))?;
    }
    let _memory = state.budgets.reserve_upload(len)?;
    read_rest(len, &mut body, &mut framed).await?;
    Ok(Message {
        bytes: Bytes::from_owner(Uploaded { framed, _memory }),
        is_compressed,
    })
}

/// The body of a health check, once it is known to hold one message. tonic doesn't check that.
pub(super) async fn with_one_message(mut body: Body) -> Result<Body, Status> {
    let mut framed = Vec::new();
    let len = read_length(&mut body, &mut framed).await?;
    if len > SMALL_REQUEST_BYTES {
        return Err(Status::out_of_range(format!(
            "the request has {len} bytes, but a health check takes at most {SMALL_REQUEST_BYTES}"
        )));
    }
    read_rest(len, &mut body, &mut framed).await?;
    Ok(Body::new(Full::new(Bytes::from(framed))))
}

async fn read_length(body: &mut Body, framed: &mut Vec<u8>) -> Result<usize, Status> {
    read_up_to(PREFIX_BYTES, body, framed).await?;
    match framed.first_chunk::<PREFIX_BYTES>() {
        Some(&[_, len @ ..]) => Ok(u32::from_be_bytes(len) as usize),
        None if framed.is_empty() => Err(not_one_message("none")),
        None => Err(cut_short()),
    }
}

async fn read_rest(len: usize, body: &mut Body, framed: &mut Vec<u8>) -> Result<(), Status> {
    let end = PREFIX_BYTES + len;
    framed.reserve_exact(end.saturating_sub(framed.len()));
    read_up_to(end + 1, body, framed).await?;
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
        let frame = frame.map_err(|error| {
            Status::cancelled(format!("the request broke off: {}", error.message()))
        })?;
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
            let other = crate::text::excerpt(other);
            Err(Status::unimplemented(format!(
                "grpc-encoding is {other}, but this server reads only gzip"
            )))
        }
    }
}
