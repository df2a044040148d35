//! From the body of an admitted call to its replies. Memory is reserved before each step that needs it.

use std::io::Read;
use std::sync::Arc;

use bytesize::ByteSize;
use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::{Bytes, Incoming};
use tonic::Status;

use super::body::Patience;
use crate::Error;
use crate::grpc::server::admission::call::Call;
use crate::grpc::server::service::{Method, Replies};
use crate::run::Priority;

/// A flag for compression, and the message's length.
pub(super) const PREFIX_BYTES: usize = 5;

/// Up to this length a request may be started on a connection's own thread, and up to the next one on
/// a worker. Each takes long enough beyond that to hold up small requests.
const MAX_INLINE_BYTES: usize = 4 << 10;
const MAX_WORKER_BYTES: usize = 128 << 10;

pub(super) async fn start(
    request: Request<Incoming>,
    method: &Method,
    call: &Arc<Call>,
) -> Result<Box<dyn Replies>, Status> {
    let (head, mut body) = request.into_parts();
    let mut bytes = Vec::new();
    read_up_to(PREFIX_BYTES, &mut body, &mut bytes).await?;
    let [flag, len @ ..] = *bytes
        .first_chunk::<PREFIX_BYTES>()
        .expect("it has been read");
    let is_compressed = flag != 0;
    let len = u32::from_be_bytes(len) as usize;
    let state = &call.state;
    let start = method.start;
    require_fit(len, state.config.max_message_size)?;
    if is_compressed {
        require_gzip(
            head.headers
                .get("grpc-encoding")
                .and_then(|name| name.to_str().ok()),
        )?;
    }
    let _upload = state.budgets.reserve_upload(len)?;
    bytes.reserve_exact((PREFIX_BYTES + len).saturating_sub(bytes.len()));
    read_up_to(PREFIX_BYTES + len, &mut body, &mut bytes).await?;
    let message = Bytes::from(bytes).slice(PREFIX_BYTES..PREFIX_BYTES + len);

    if !is_compressed && len <= MAX_INLINE_BYTES && (method.is_quick)(&message) {
        return start(message, call);
    }
    Patience::servers_turn();
    let threads = if is_compressed || len > MAX_WORKER_BYTES {
        &state.builder
    } else {
        &state.workers
    };
    let call = Arc::clone(call);
    let work = move || {
        let limit = call.state.config.max_message_size;
        start(
            if is_compressed {
                inflate(&message, limit)?
            } else {
                message
            },
            &call,
        )
    };
    threads.run(Priority::Urgent, work).await?
}

async fn read_up_to(len: usize, body: &mut Incoming, bytes: &mut Vec<u8>) -> Result<(), Status> {
    while bytes.len() < len {
        let frame = body
            .frame()
            .await
            .ok_or_else(|| Status::internal("the request ends before its message does"))?;
        let frame =
            frame.map_err(|error| Status::cancelled(format!("the request broke off: {error}")))?;
        bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    Ok(())
}

fn require_fit(len: usize, limit: usize) -> Result<(), Status> {
    if len <= limit {
        return Ok(());
    }
    let limit = ByteSize(limit as u64);
    let message = format!(
        "the request has {len} bytes or more, but this server takes at most {limit} (max-message-size)"
    );
    Err(Error::invalid("request", message).into())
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

fn inflate(compressed: &[u8], limit: usize) -> Result<Bytes, Status> {
    let mut plain = Vec::new();
    let read = flate2::read::MultiGzDecoder::new(compressed)
        .take(limit as u64 + 1)
        .read_to_end(&mut plain);
    read.map_err(|error| Status::internal(format!("the request is not valid gzip: {error}")))?;
    require_fit(plain.len(), limit)?;
    Ok(plain.into())
}
