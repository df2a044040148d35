//! From a call's message to its replies: inflating, decoding and validating it.
//!
//! What that costs is known only once the message is decoded. So it is tried on the connection's thread first,
//! which gives up as soon as the request turns out to be more than brief work, and then in tasks for the workers.

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bytes::Bytes;
use tonic::Status;
use yates_core::invalid;

use super::codec::Replies;
use super::entry_limits::check_entries;
use super::preface::Preface;
use crate::Error;
use crate::grpc::proto::Encoding;
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::grpc::server::layers::upload::{Upload, too_large};
use crate::grpc::server::scheduler::{Length, panicked};
use crate::request::{Plan, Request};

/// The longest messages that are decoded at once, and in an ordinary task.
const BRIEF_BYTES: usize = 2 << 10;
const ORDINARY_BYTES: usize = 64 << 10;

const NO_SEED: &str = "there is no seed, so these deals are secret: to resume or repeat them, send this message's \
                       key, and for predictable deals send a seed";

/// How a request wants its result sent. That is no part of a [`Request`], since it changes nothing in the result.
#[derive(Clone, Copy, Default)]
pub(super) struct Delivery {
    pub encoding: Encoding,
    pub is_last_only: bool,
}

type Decode = fn(Bytes) -> Result<(Request, Delivery), Failure>;

/// Reserves what the replies to a valid request need, and starts on them.
pub(super) type Begin = fn(&Plan, Delivery, Preface, &Arc<Call>) -> Result<Replies, Failure>;

/// A request as it came, and the two functions of its method.
struct Message {
    bytes: Bytes,
    upload: Upload,
    decode: Decode,
    begin: Begin,
}

pub(super) async fn start(
    request: tonic::Request<Bytes>,
    decode: Decode,
    begin: Begin,
) -> Result<Replies, Failure> {
    let (_, mut extensions, bytes) = request.into_parts();
    let call: Arc<Call> = extensions.remove().expect("a layer has begun the call");
    let upload = extensions.remove().expect("a layer has read the request");
    let message = Arc::new(Message {
        bytes,
        upload,
        decode,
        begin,
    });
    // Handing a small call to a worker and back would cost more than its work.
    let at_once = || message.attempt(Length::Brief, BRIEF_BYTES, &call);
    if message.bytes.len() <= BRIEF_BYTES
        && let Some(replies) = catch_unwind(AssertUnwindSafe(at_once)).map_err(panicked)??
    {
        return Ok(replies);
    }
    let limit = call.state.config.max_message_size;
    let attempts = [
        (Length::Ordinary, ORDINARY_BYTES),
        // The memory bound allows each worker to decode this much.
        (Length::Long, limit / 2),
    ];
    for (length, most_bytes) in attempts {
        if message.bytes.len() > most_bytes {
            continue;
        }
        let message = Arc::clone(&message);
        let task = move |call: &Arc<Call>| message.attempt(length, most_bytes, call);
        if let Some(replies) = call.work(length, task).await? {
            return Ok(replies);
        }
    }
    let turn = Arc::clone(&call.state.large_requests).acquire_owned().await;
    let task = move |call: &Arc<Call>| {
        let _turn = turn;
        message.attempt(Length::Long, limit, call)
    };
    let replies = call.work(Length::Long, task).await?;
    replies.ok_or_else(|| too_large(limit + 1, limit))
}

impl Message {
    /// `None` if the plain message has more than `most_bytes`, or needs a longer task.
    fn attempt(
        &self,
        length: Length,
        most_bytes: usize,
        call: &Arc<Call>,
    ) -> Result<Option<Replies>, Failure> {
        let bytes = self.plain(most_bytes + 1)?;
        check_entries(call.record.method(), &bytes)?;
        if bytes.len() > most_bytes {
            return Ok(None);
        }
        let (request, delivery) = (self.decode)(bytes)?;
        call.record.note_request(&request, delivery.encoding);
        if call.state.config.secret_only && !request.is_secret() {
            return Err(Failure(Status::failed_precondition(
                "this server deals only secret rows: set algorithm to ALGORITHM_CHACHA20_V2, and give no seed",
            )));
        }
        if Length::of(request.validation_work()) > length {
            return Ok(None);
        }

        let known_bytes = request.table_bytes();
        call.reserve(known_bytes)?;
        let has_own_key = request.chance.key.is_some();
        let lacks_seed = request.is_secret() && request.chance.secret.is_none() && !has_own_key;
        let plan = request.validate()?;
        call.reserve(plan.table_bytes() - known_bytes)?;
        call.record.note_origin(plan.origin());
        let mut preface = Preface::of(&plan, has_own_key);
        // Some libraries read a missing seed as 0.
        preface.warnings.extend(lacks_seed.then(|| NO_SEED.into()));
        (self.begin)(&plan, delivery, preface, call).map(Some)
    }

    /// A compressed one is inflated only up to `most_bytes`.
    fn plain(&self, most_bytes: usize) -> Result<Bytes, Status> {
        if !self.upload.is_compressed {
            return Ok(self.bytes.clone());
        }
        let mut plain = Vec::new();
        flate2::bufread::MultiGzDecoder::new(&*self.bytes)
            .take(most_bytes as u64)
            .read_to_end(&mut plain)
            .map_err(|error| Status::internal(format!("the request is not valid gzip: {error}")))?;
        Ok(plain.into())
    }
}

pub(super) fn decode<M>(
    bytes: Bytes,
    delivery_of: fn(&M) -> Result<Delivery, Error>,
) -> Result<(Request, Delivery), Failure>
where
    M: prost::Message + Default + TryInto<Request, Error = Error>,
{
    let message = M::decode(bytes).map_err(|error| Status::internal(error.to_string()))?;
    let delivery = delivery_of(&message)?;
    Ok((message.try_into()?, delivery))
}

impl Delivery {
    /// prost hands unknown numbers of an enum to the handler.
    pub fn of_rows(number: i32) -> Result<Self, Error> {
        let encoding = Encoding::try_from(number).map_err(|_| {
            invalid!(
                "encoding",
                "encoding is {number}, but must be ENCODING_READABLE (1) or ENCODING_PACKED (2)"
            )
        })?;
        Ok(Self {
            encoding,
            ..Self::default()
        })
    }

    pub fn of_totals(is_last_only: bool) -> Self {
        Self {
            is_last_only,
            ..Self::default()
        }
    }
}
