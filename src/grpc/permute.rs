//! `Permute`: from a request to its messages.

use std::ops::Range;

use super::proto::{Algorithm, Encoding, PackedRows, Permutation, PermuteRequest, PermuteResponse};
use crate::error::require;
use crate::rows::{Source, index_range, require_seed_to_resume};
use crate::{Error, Permutations};

/// More than the fields of a message need, beside its rows.
const ENVELOPE_BYTES: usize = 64;

/// What a readable row takes in memory beside its values: a `Vec` and its allocation.
const READABLE_ROW_OVERHEAD: usize = 48;

/// A validated `Permute` request.
pub(super) struct PermuteJob {
    permutations: Permutations,
    packed: bool,
    pub indexes: Range<u64>,
}

impl PermuteJob {
    pub fn new(request: PermuteRequest, max_message_bytes: usize) -> Result<Self, Error> {
        let PermuteRequest { size, seed, stream, start, count, take, first, .. } = request;
        let packed = is_packed(request.encoding, request.algorithm)?;
        require_seed_to_resume(start, seed)?;
        let indexes = index_range(start, count.unwrap_or(1))?;
        let permutations =
            Permutations::builder(size).seed(seed).stream(stream).take(take).first(first).build()?;
        let row_bytes = if packed { permutations.packed_row_bytes() } else { longest_varints(&permutations) };
        let field = if take.is_some() { "take" } else { "size" };
        require!(
            row_bytes + ENVELOPE_BYTES <= max_message_bytes,
            field,
            "{field} is {}, so a row can need {row_bytes} bytes, but a message holds at most \
             {max_message_bytes}: keep fewer values with take",
            permutations.row_len()
        );
        Ok(Self { permutations, packed, indexes })
    }

    pub fn chunk_rows(&self) -> u64 {
        let readable = 4 * self.permutations.row_len() + READABLE_ROW_OVERHEAD;
        self.permutations.chunk_rows(if self.packed {
            self.permutations.packed_row_bytes()
        } else {
            readable
        }) as u64
    }

    pub fn message(&self, indexes: Range<u64>) -> PermuteResponse {
        let mut message = PermuteResponse {
            seed: Some(self.permutations.seed()),
            start: Some(indexes.start),
            count: (indexes.end - indexes.start) as u32,
            ..Default::default()
        };
        if self.packed {
            message.packed = Some(PackedRows {
                data: self.permutations.packed(indexes).into(),
                row_length: self.permutations.row_len() as u32,
                item_bytes: self.permutations.packed_width().bytes() as u32,
            });
        } else {
            message.permutations =
                self.permutations.rows(indexes).map(|values| Permutation { values }).collect();
        }
        message
    }
}

/// The bytes of a readable row that holds the highest values.
fn longest_varints(permutations: &Permutations) -> usize {
    let values = u64::from(permutations.max_value()) + 1;
    let take = permutations.row_len() as u64;
    // A value takes one byte, and one more for each power of 128 that it reaches.
    (take + (1..5).map(|power| values.saturating_sub(1 << (7 * power)).min(take)).sum::<u64>()) as usize
}

/// Checks both enums, since prost hands unknown numbers to the handler.
fn is_packed(encoding: i32, algorithm: i32) -> Result<bool, Error> {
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
