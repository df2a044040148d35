//! `Permute`: from a request to its messages.

use std::ops::Range;

use super::Limits;
use super::job::{ENVELOPE_BYTES, Job, Plan, is_packed, packed_rows, requested};
use crate::error::require;
use crate::grpc::proto::{Permutation, PermuteRequest, PermuteResponse};
use crate::rows::Source;
use crate::{Error, Permutations};

/// What a readable row takes in memory beside its values: a `Vec` and its allocation.
const READABLE_ROW_OVERHEAD: usize = 48;

/// A slot, a bound, a position and a share of a group.
const STRATA_BYTES_PER_POSITION: usize = 32;

/// A validated `Permute` request.
pub(super) struct PermuteJob {
    permutations: Permutations,
    packed: bool,
}

impl Job for PermuteJob {
    type Request = PermuteRequest;
    type Message = PermuteResponse;

    fn new(request: PermuteRequest, limits: &Limits) -> Result<(Self, Plan), Error> {
        let max_message_bytes = limits.message_bytes;
        let PermuteRequest { size, seed, stream, start, count, take, first, .. } = request;
        let packed = is_packed(request.encoding, request.algorithm)?;
        let indexes = requested(start, count.unwrap_or(1), seed, limits)?;
        let builder = Permutations::builder(size).seed(seed).stream(stream).take(take).first(first);
        let table_bytes = STRATA_BYTES_PER_POSITION * request.strata.len();
        let permutations =
            if request.strata.is_empty() { builder } else { builder.strata(request.strata) }.build()?;
        let wire_bytes =
            if packed { permutations.packed_row_bytes() } else { longest_varints(&permutations) };
        let field = if take.is_some() { "take" } else { "size" };
        let warnings = permutations.warnings().to_vec();
        require!(
            wire_bytes + ENVELOPE_BYTES + warnings.iter().map(String::len).sum::<usize>()
                <= max_message_bytes,
            field,
            "{field} is {}, so a row can need {wire_bytes} bytes, but a message holds at most \
             {max_message_bytes}: keep fewer values with take",
            permutations.row_len()
        );
        let row_bytes = if packed {
            wire_bytes
        } else {
            wire_bytes.max(4 * permutations.row_len()) + READABLE_ROW_OVERHEAD
        };
        let plan = Plan {
            seed: permutations.seed(),
            warnings,
            indexes,
            chunk_rows: permutations.chunk_rows(row_bytes),
            row_bytes,
            table_bytes,
        };
        Ok((Self { permutations, packed }, plan))
    }

    fn warnings(message: &mut PermuteResponse) -> &mut Vec<String> {
        &mut message.warnings
    }

    fn rows(message: &PermuteResponse) -> u32 {
        message.count
    }

    fn message(&self, indexes: Range<u64>) -> Result<PermuteResponse, Error> {
        let mut message = PermuteResponse {
            seed: Some(self.permutations.seed()),
            start: Some(indexes.start),
            count: (indexes.end - indexes.start) as u32,
            ..Default::default()
        };
        if self.packed {
            message.packed = Some(packed_rows(&self.permutations, self.permutations.chunk(indexes)?.packed));
        } else {
            message.permutations =
                self.permutations.rows(indexes).map(|values| Permutation { values }).collect();
        }
        Ok(message)
    }
}

/// The bytes of a readable row that holds the highest values.
fn longest_varints(permutations: &Permutations) -> usize {
    let values = u64::from(permutations.max_value()) + 1;
    let take = permutations.row_len() as u64;
    // A value takes one byte, and one more for each power of 128 that it reaches.
    (take + (1..5).map(|power| values.saturating_sub(1 << (7 * power)).min(take)).sum::<u64>()) as usize
}
