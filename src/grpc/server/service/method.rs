//! What the transport needs of a method.

use std::sync::Arc;

use hyper::body::Bytes;
use tonic::Status;

use super::preface::Preface;
use crate::Error;
use crate::grpc::proto::Encoding;
use crate::grpc::server::admission::call::Call;
use crate::request::{Plan, Request};

/// Both of its functions are called on a worker.
pub(crate) struct Method {
    pub name: &'static str,
    pub decode: fn(Bytes) -> Result<(Request, Encoding), Status>,
    pub begin: Begin,
}

/// Reserves what the replies to a valid request need, and starts on them.
type Begin = fn(&Plan, Encoding, Preface, &Call) -> Result<Box<dyn Replies>, Status>;

/// The messages of one call. They are awaited on a connection's thread, so all work goes to the workers.
#[tonic::async_trait]
pub(crate) trait Replies: Send {
    /// `spent` is the last message's payload, for reuse.
    async fn next(
        self: Box<Self>,
        spent: Option<Vec<u8>>,
        call: &Arc<Call>,
    ) -> Result<Option<Reply>, Status>;
}

/// One encoded message, in two parts so that its rows need no copy.
pub(crate) struct Reply {
    pub fields: Vec<u8>,
    pub payload: Vec<u8>,
    pub rows: u64,
    /// The messages after it.
    pub rest: Box<dyn Replies>,
}

pub(super) fn decode<M: prost::Message + Default>(bytes: Bytes) -> Result<M, Status> {
    M::decode(bytes).map_err(|error| Status::internal(error.to_string()))
}

/// prost hands unknown numbers of an enum to the handler.
pub(super) fn encoding_of(number: i32) -> Result<Encoding, Error> {
    Encoding::try_from(number).map_err(|_| {
        let message = format!(
            "encoding is {number}, but must be ENCODING_READABLE (1) or ENCODING_PACKED (2)"
        );
        Error::invalid("encoding", message)
    })
}
