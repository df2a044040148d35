//! What the server needs from a validated request of any kind.

use std::ops::Range;

use futures_util::stream::{self, BoxStream, StreamExt};

use super::Limits;
use crate::Error;
use crate::batch::{Pipeline, Workers};
use crate::error::require;
use crate::grpc::proto::{Algorithm, Encoding, PackedRows};
use crate::rows::{Source, index_range, require_seed_to_resume};

/// More than the numbers and headers of a message need.
pub(super) const ENVELOPE_BYTES: usize = 64;

/// The chunks that a stream makes ahead of its client.
pub(super) const DEPTH: usize = 3;

/// A longer request takes long enough to validate that it could hold up other connections.
pub(super) const MAX_QUICK_REQUEST_BYTES: usize = 4096;

pub(super) trait Job: Sized + Send + Sync + 'static {
    type Request: prost::Message + 'static;
    type Message: Send + 'static;

    /// Whether `new` may run on a connection's own thread.
    fn is_quick_to_validate(request: &Self::Request) -> bool {
        prost::Message::encoded_len(request) <= MAX_QUICK_REQUEST_BYTES
    }

    fn new(request: Self::Request, limits: &Limits) -> Result<(Self, Plan), Error>;

    /// Runs on a worker.
    fn message(&self, indexes: Range<u64>) -> Result<Self::Message, Error>;

    fn rows(message: &Self::Message) -> u32;

    fn warnings(message: &mut Self::Message) -> &mut Vec<String>;

    /// The messages of a plan that has some indexes.
    fn messages(self, plan: Plan, workers: &Workers) -> BoxStream<'static, Result<Self::Message, Error>> {
        one_message_per_chunk(self, plan, workers)
    }
}

pub(super) fn one_message_per_chunk<J: Job>(
    job: J,
    plan: Plan,
    workers: &Workers,
) -> BoxStream<'static, Result<J::Message, Error>> {
    let chunks = Pipeline::new(workers, plan.indexes, plan.chunk_rows as u64, DEPTH, move |indexes| {
        job.message(indexes)
    });
    stream::unfold(chunks, async |mut chunks| Some((chunks.next_chunk().await?, chunks))).boxed()
}

/// How a job is cut into messages.
pub(super) struct Plan {
    pub seed: u64,
    /// For the first message.
    pub warnings: Vec<String>,
    pub indexes: Range<u64>,
    /// The indexes that one message covers.
    pub chunk_rows: usize,
    /// What one row of a message takes in memory.
    pub row_bytes: usize,
    /// What the job itself takes in memory.
    pub table_bytes: usize,
}

/// The indexes of a request's `start` and `count`.
pub(super) fn requested(
    start: u64,
    count: u64,
    seed: Option<u64>,
    limits: &Limits,
) -> Result<Range<u64>, Error> {
    require_seed_to_resume(start, seed)?;
    if let Some(limit) = limits.rows {
        require!(
            count <= limit,
            "count",
            "count is {count}, but this server sends at most {limit} rows for a request"
        );
    }
    index_range(start, count)
}

/// Checks both enums, since prost hands unknown numbers to the handler.
pub(super) fn is_packed(encoding: i32, algorithm: i32) -> Result<bool, Error> {
    require!(
        Algorithm::try_from(algorithm).is_ok(),
        "algorithm",
        "algorithm is {algorithm}, but this server knows only ALGORITHM_XOSHIRO_V1 (1)"
    );
    require!(
        Encoding::try_from(encoding).is_ok(),
        "encoding",
        "encoding is {encoding}, but must be ENCODING_READABLE (1) or ENCODING_PACKED (2)"
    );
    Ok(encoding == Encoding::Packed as i32)
}

pub(super) fn packed_rows(source: &impl Source, data: Vec<u8>) -> PackedRows {
    PackedRows {
        data: data.into(),
        row_length: source.row_len() as u32,
        item_bytes: source.packed_width().bytes() as u32,
    }
}
