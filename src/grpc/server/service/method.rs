//! What the transport needs of a method.

use hyper::body::Bytes;
use tonic::Status;

use crate::grpc::server::admission::call::Call;

pub(crate) struct Method {
    pub name: &'static str,
    /// Whether a short request may be started on a connection's own thread.
    pub is_quick: fn(&[u8]) -> bool,
    pub start: Start,
}

/// Decodes and validates a request, and reserves what it needs.
type Start = fn(Bytes, &Call) -> Result<Box<dyn Replies>, Status>;

/// The messages of one call.
#[tonic::async_trait]
pub(crate) trait Replies: Send {
    /// `spent` is the last message's payload, for reuse.
    async fn next(&mut self, spent: Option<Vec<u8>>) -> Result<Option<Reply>, crate::Error>;
}

/// One encoded message, in two parts so that its rows need no copy.
pub(crate) struct Reply {
    pub fields: Vec<u8>,
    pub payload: Vec<u8>,
    pub rows: u64,
}

pub(super) fn decode<M: prost::Message + Default>(bytes: Bytes) -> Result<M, Status> {
    M::decode(bytes).map_err(|error| Status::internal(error.to_string()))
}
