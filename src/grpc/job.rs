//! What the server needs from a validated request of any kind.

use std::ops::Range;

use super::proto::{Algorithm, Encoding, PackedRows};
use crate::Error;
use crate::error::require;
use crate::rows::Source;

/// More than the numbers and headers of a message need.
pub(super) const ENVELOPE_BYTES: usize = 64;

pub(super) trait Job: Sized + Send + Sync + 'static {
    type Request: Send + 'static;
    type Message: Send + 'static;

    fn new(request: Self::Request, max_message_bytes: usize) -> Result<Self, Error>;

    fn indexes(&self) -> Range<u64>;

    /// The indexes that one message covers.
    fn chunk_rows(&self) -> u64;

    /// Runs on a worker.
    fn message(&self, indexes: Range<u64>) -> Self::Message;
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
