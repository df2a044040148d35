//! `Permute`: from a request to its replies.

use std::sync::Arc;

use yates_core::require;

use super::codec::Replies;
use super::preface::Preface;
use super::readable::PermutationEncoder;
use super::rows::{ENVELOPE_BYTES, Rows, replies};
use super::start::Delivery;
use crate::grpc::proto::{Encoding, PermuteResponse};
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::request::{Plan, Subject};

pub(super) fn begin(
    plan: &Plan,
    delivery: Delivery,
    preface: Preface,
    call: &Arc<Call>,
) -> Result<Replies, Failure> {
    let readable = (delivery.encoding != Encoding::Packed).then(|| PermutationEncoder::new(plan));
    let field = match plan.subject() {
        Subject::Permutations(spec) if spec.take.is_some() => "take",
        _ => "size",
    };
    let row_len = plan.row_len();
    let row_bytes = match &readable {
        Some(encoder) => encoder.most_value_bytes(),
        None => row_len * plan.item_bytes(),
    };
    let limit = call.state.config.max_message_size;
    require!(
        row_bytes + ENVELOPE_BYTES + preface.bytes() <= limit,
        field,
        "{field} is {row_len}, so a row can need {row_bytes} bytes, but a message holds at most {limit}: \
         keep fewer values with take"
    );
    replies(plan, readable, preface, describe, call)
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
