//! Readable rows and deals, encoded straight from their packed bytes. Through prost's messages, they cost the server
//! several times as much. So the field numbers stand here by hand, and the tests hold the bytes equal to prost's.

mod deals;
mod permutations;
#[cfg(test)]
mod tests;

use bytes::BufMut;
use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint};

pub(super) use self::deals::DealEncoder;
pub(super) use self::permutations::PermutationEncoder;
use crate::Error;
use crate::request::{Batch, Work};

/// `permutations` or `deals`, in a response.
const ROWS_FIELD: u32 = 4;

/// An encoder may write a whole word where only its first byte counts.
const SPARE_BYTES: usize = 8;

/// Writes a batch as the repeated field of a response.
pub(super) trait RowEncoder: Send + Sync + 'static {
    /// The most that a row becomes.
    fn row_bytes(&self) -> usize;

    /// Moves `out` past what it writes.
    fn encode(&self, batch: &Batch, out: &mut &mut [u8]);
}

/// An encoder, as the work of a run.
pub(super) struct Readable<E>(pub E);

impl<E: RowEncoder> Work for Readable<E> {
    type Output = Vec<u8>;

    fn apply(&self, batch: &Batch, spent: Option<Vec<u8>>) -> Result<Vec<u8>, Error> {
        let most = batch.len() * self.0.row_bytes() + SPARE_BYTES;
        // It isn't cleared, so that only what it lacks has to be zeroed.
        let mut bytes = spent.unwrap_or_default();
        bytes
            .try_reserve_exact(most.saturating_sub(bytes.len()))
            .map_err(|_| Error::out_of_memory(most as u64))?;
        bytes.resize(most, 0);
        let mut room = &mut bytes[..];
        self.0.encode(batch, &mut room);
        let written = most - room.len();
        bytes.truncate(written);
        Ok(bytes)
    }

    fn bytes_per_row(&self) -> usize {
        self.0.row_bytes()
    }
}

/// What stands before the `len` bytes of a message, a string or packed numbers.
#[inline]
pub(super) fn open_field(number: u32, len: usize, out: &mut impl BufMut) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(len as u64, out);
}

/// The whole of such a field. Numbers below 16 have keys of one byte.
#[inline]
fn field_bytes(len: usize) -> usize {
    1 + encoded_len_varint(len as u64) + len
}
