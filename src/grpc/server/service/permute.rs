//! `Permute`: from a request to its replies.

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::method::{Replies, decode, encoding_of};
use super::preface::Preface;
use super::rows::{ENVELOPE_BYTES, Encoder, Readable, replies};
use crate::error::require;
use crate::grpc::proto::{Encoding, Permutation, PermuteRequest, PermuteResponse};
use crate::grpc::server::admission::call::Call;
use crate::request::{Batch, Plan, Request, Subject};

/// The keys and lengths around a readable row's values.
const ROW_ENVELOPE_BYTES: usize = 12;

pub(crate) fn request_in(bytes: Bytes) -> Result<(Request, Encoding), Status> {
    let request: PermuteRequest = decode(bytes)?;
    let encoding = encoding_of(request.encoding)?;
    Ok((request.try_into()?, encoding))
}

pub(super) fn begin(
    plan: &Plan,
    encoding: Encoding,
    preface: Preface,
    call: &Call,
) -> Result<Box<dyn Replies>, Status> {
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
        encode: Box::new(encode_readable),
    };
    let encoder = Encoder {
        describe,
        readable: (!packed).then_some(readable),
    };
    replies(plan, encoder, preface, encode_preface, call)
}

fn encode_preface(preface: Preface) -> Vec<u8> {
    let message = PermuteResponse {
        seed: preface.seed,
        commitment: preface.commitment,
        key: preface.key,
        warnings: preface.warnings,
        ..Default::default()
    };
    message.encode_to_vec()
}

pub(crate) fn describe(batch: &Batch) -> Vec<u8> {
    let message = PermuteResponse {
        start: Some(batch.covered.start),
        count: batch.len() as u32,
        ..Default::default()
    };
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
