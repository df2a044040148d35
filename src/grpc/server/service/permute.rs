//! `Permute`: from a request to its replies.

use std::sync::Arc;

use prost::Message;
use yates_core::require;

use super::codec::Replies;
use super::preface::Preface;
use super::rows::{ENVELOPE_BYTES, Readable, Rows, replies};
use crate::grpc::proto::{Encoding, Permutation, PermuteResponse};
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::request::{Batch, Plan, Subject};

/// The keys and lengths around a readable row's values.
const ROW_ENVELOPE_BYTES: usize = 12;

pub(super) fn begin(
    plan: &Plan,
    encoding: Encoding,
    preface: Preface,
    call: &Arc<Call>,
) -> Result<Replies, Failure> {
    let packed = encoding == Encoding::Packed;
    let field = match plan.subject() {
        Subject::Permutations(spec) if spec.take.is_some() => "take",
        _ => "size",
    };
    let row_len = plan.row_len();
    let row_bytes = if packed {
        row_len * plan.item_bytes()
    } else {
        longest_varints(plan)
    };
    let limit = call.state.config.max_message_size;
    require!(
        row_bytes + ENVELOPE_BYTES + preface.bytes() <= limit,
        field,
        "{field} is {row_len}, so a row can need {row_bytes} bytes, but a message holds at most {limit}: \
         keep fewer values with take"
    );

    let readable = Readable {
        row_bytes: row_bytes + ROW_ENVELOPE_BYTES,
        encode: encode_readable,
    };
    replies(plan, (!packed).then_some(readable), preface, describe, call)
}

pub(super) fn describe(preface: Preface, rows: Rows) -> PermuteResponse {
    PermuteResponse {
        seed: preface.seed,
        commitment: preface.commitment,
        key: preface.key,
        warnings: preface.warnings,
        start: Some(rows.next_index - u64::from(rows.count)),
        count: rows.count,
        ..Default::default()
    }
}

fn encode_readable(batch: &Batch, out: &mut Vec<u8>) {
    let mut message = PermuteResponse {
        permutations: vec![Permutation::default()],
        ..Default::default()
    };
    for row in batch.rows() {
        let values = &mut message.permutations[0].values;
        values.clear();
        values.extend(row.values());
        message.encode(out).expect("a vector has room");
    }
}

/// The bytes of a readable row that holds the highest values.
fn longest_varints(plan: &Plan) -> usize {
    let values = u64::from(plan.max_value()) + 1;
    let take = plan.row_len() as u64;
    // A value takes one byte, and one more for each power of 128 that it reaches.
    let reaching = |power: u32| values.saturating_sub(128u64.pow(power)).min(take);
    (take + (1..5).map(reaching).sum::<u64>()) as usize
}
