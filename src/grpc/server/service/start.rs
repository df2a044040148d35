//! From a call's message to its replies: inflating, decoding and validating it, on a worker.
//!
//! What that costs is known only once the message is decoded. So it is tried as a brief task first, which
//! gives up as soon as the request turns out to be too much for one, and then as longer ones.

use std::io::Read;
use std::sync::Arc;

use bytesize::ByteSize;
use hyper::body::Bytes;
use tonic::Status;

use super::method::{Method, Replies};
use super::preface::Preface;
use super::status::about_tally;
use crate::Error;
use crate::grpc::server::admission::call::Call;
use crate::request::Subject;
use crate::run::Length;

/// The longest messages that are decoded in a brief task, and in an ordinary one.
const BRIEF_BYTES: usize = 2 << 10;
const ORDINARY_BYTES: usize = 64 << 10;

const NO_SEED: &str = "there is no seed, so these deals are secret: to resume or repeat them, send this message's \
                       key, and for predictable deals send a seed";

/// A request as it came.
#[derive(Clone)]
pub(crate) struct Message {
    pub bytes: Bytes,
    pub is_compressed: bool,
}

pub(crate) async fn start(
    message: Message,
    method: &'static Method,
    call: &Arc<Call>,
) -> Result<Box<dyn Replies>, Status> {
    let limit = call.state.config.max_message_size;
    let attempts = [
        (Length::Brief, BRIEF_BYTES),
        (Length::Ordinary, ORDINARY_BYTES),
        // The memory bound allows each worker to decode this much.
        (Length::Long, limit / 8),
    ];
    for (length, most_bytes) in attempts {
        if message.bytes.len() > most_bytes {
            continue;
        }
        let message = message.clone();
        let task = move |call: &Call| attempt(message, length, most_bytes, method, call);
        if let Some(replies) = call.work(length, task).await? {
            return Ok(replies);
        }
    }
    let turn = Arc::clone(&call.state.large_request).lock_owned().await;
    let task = move |call: &Call| {
        let _turn = turn;
        attempt(message, Length::Long, limit, method, call)
    };
    let replies = call.work(Length::Long, task).await?;
    replies.ok_or_else(|| too_large(limit + 1, limit))
}

/// `None` if the plain message has more than `most_bytes`, or needs a longer task.
fn attempt(
    message: Message,
    length: Length,
    most_bytes: usize,
    method: &Method,
    call: &Call,
) -> Result<Option<Box<dyn Replies>>, Status> {
    let bytes = message.plain(most_bytes + 1)?;
    if bytes.len() > most_bytes {
        return Ok(None);
    }
    let (request, encoding) = (method.decode)(bytes)?;
    call.record.note_request(&request, encoding);
    if call.state.config.secret_only && !request.is_secret() {
        return Err(Status::failed_precondition(
            "this server deals only secret rows: set algorithm to ALGORITHM_CHACHA20_V2, and give no seed",
        ));
    }
    if Length::of(request.validation_work()) > length {
        return Ok(None);
    }

    call.reserve(request.table_bytes())?;
    let has_own_key = request.chance.key.is_some();
    let lacks_seed = request.is_secret_by_default();
    let plan = match request.subject {
        Subject::Tally(_) => request.validate().map_err(about_tally)?,
        _ => request.validate()?,
    };
    call.reserve(plan.parts.card_table_bytes())?;
    call.record.note_origin(plan.origin());
    let mut preface = Preface::of(&plan, has_own_key);
    // Some libraries read a missing seed as 0.
    preface.warnings.extend(lacks_seed.then(|| NO_SEED.into()));
    (method.begin)(&plan, encoding, preface, call).map(Some)
}

impl Message {
    /// A compressed one is inflated only up to `most_bytes`.
    fn plain(self, most_bytes: usize) -> Result<Bytes, Status> {
        if !self.is_compressed {
            return Ok(self.bytes);
        }
        let mut plain = Vec::new();
        flate2::bufread::MultiGzDecoder::new(&*self.bytes)
            .take(most_bytes as u64)
            .read_to_end(&mut plain)
            .map_err(|error| Status::internal(format!("the request is not valid gzip: {error}")))?;
        Ok(plain.into())
    }
}

pub(crate) fn too_large(len: usize, limit: usize) -> Status {
    let limit = ByteSize(limit as u64);
    let message = format!(
        "the request has {len} bytes or more, but this server takes at most {limit} (max-message-size)"
    );
    Error::invalid("request", message).into()
}
