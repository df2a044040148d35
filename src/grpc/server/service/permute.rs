//! `Permute`: from a request to its replies.

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::method::{Replies, decode};
use super::preface::{Preface, validate};
use super::rows::{ENVELOPE_BYTES, Readable, is_packed, replies};
use crate::error::require;
use crate::grpc::proto::{Permutation, PermuteRequest, PermuteResponse};
use crate::grpc::server::admission::call::{Call, LoggedTerms};
use crate::request::{Batch, Plan, Request};

/// The keys and lengths around a readable row's values.
const ROW_ENVELOPE_BYTES: usize = 12;

pub(super) fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    let request: PermuteRequest = decode(bytes)?;
    let packed = is_packed(request.encoding)?;
    let (spec, chance, span) = request.into_parts()?;
    call.note_terms(LoggedTerms {
        size: Some(spec.size),
        take: spec.take,
        first: Some(spec.first),
        ..LoggedTerms::of(&chance, span)
    });
    call.reserve(spec.table_bytes())?;
    let field = if spec.take.is_some() { "take" } else { "size" };
    let (plan, preface) = validate(
        Request {
            subject: spec.into(),
            chance,
            span,
        },
        call,
    )?;

    let row_len = plan.row_len();
    let row_bytes = if packed {
        row_len * plan.item_bytes()
    } else {
        longest_varints(&plan)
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
        encode: Box::new(encode_readable),
    };
    replies(
        &plan,
        preface,
        (!packed).then_some(readable),
        describe,
        call,
    )
}

fn describe(
    batch: &Batch,
    Preface {
        seed,
        commitment,
        key,
        warnings,
    }: Preface,
) -> Vec<u8> {
    let mut message = PermuteResponse {
        seed,
        commitment,
        key,
        warnings,
        ..Default::default()
    };
    message.start = Some(batch.covered.start);
    message.count = batch.len() as u32;
    message.encode_to_vec()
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
