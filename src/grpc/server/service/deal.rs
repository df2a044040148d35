//! `Deal`: from a request to its replies.

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::method::{Replies, decode, encoding_of, request_of};
use super::preface::Preface;
use super::rows::{Encoder, Readable, replies};
use crate::cards::{Card, Hand};
use crate::grpc::proto::{self, DealRequest, DealResponse, DealtHands, Encoding, HandSpec};
use crate::grpc::server::admission::call::Call;
use crate::request::{Batch, Plan, Request};

/// More than the keys and lengths around a readable hand, or a deal and its index, need.
const PART_ENVELOPE_BYTES: usize = 16;

pub(super) fn request_in(bytes: Bytes) -> Result<(Request, Encoding), Status> {
    let request: DealRequest = decode(bytes)?;
    let encoding = encoding_of(request.encoding)?;
    Ok((request_of(request.into_parts()?), encoding))
}

/// The limits on cards and hands keep a deal within any message limit.
pub(super) fn begin(
    plan: &Plan,
    encoding: Encoding,
    preface: Preface,
    call: &Call,
) -> Result<Box<dyn Replies>, Status> {
    if encoding == Encoding::Packed {
        let encoder = Encoder {
            describe: |batch| describe(batch, batch.selected.unwrap_or_default()),
            readable: None,
        };
        let with_hands = |preface| encode_preface(preface, plan.hands());
        return replies(plan, encoder, preface, with_hands, call);
    }
    let encoder = Encoder {
        describe: |batch| describe(batch, &[]),
        readable: Some(readable(plan)),
    };
    let without_hands = |preface| encode_preface(preface, &[]);
    replies(plan, encoder, preface, without_hands, call)
}

fn encode_preface(preface: Preface, hands: &[Hand]) -> Vec<u8> {
    let hand_spec = |hand: &Hand| HandSpec {
        name: hand.name().into(),
        size: hand.places().len() as u32,
    };
    let message = DealResponse {
        seed: preface.seed,
        commitment: preface.commitment,
        key: preface.key,
        warnings: preface.warnings,
        hands: hands.iter().map(hand_spec).collect(),
        ..Default::default()
    };
    message.encode_to_vec()
}

fn describe(batch: &Batch, indexes: &[u64]) -> Vec<u8> {
    let message = DealResponse {
        next_start: Some(batch.covered.end),
        count: batch.len() as u32,
        indexes: indexes.to_vec(),
        ..Default::default()
    };
    message.encode_to_vec()
}

/// It keeps only the hands, since the plan's request may hold a megabyte of text.
fn readable(plan: &Plan) -> Readable {
    let hands = plan.hands().to_vec();
    let name_bytes: usize = hands
        .iter()
        .map(|hand| hand.name().len() + PART_ENVELOPE_BYTES)
        .sum();
    Readable {
        row_bytes: PART_ENVELOPE_BYTES + name_bytes + "As ".len() * plan.row_len(),
        encode: Box::new(move |batch, out| encode_readable(&hands, batch, out)),
    }
}

fn encode_readable(hands: &[Hand], batch: &Batch, out: &mut Vec<u8>) {
    let empty_hand = |hand: &Hand| proto::Hand {
        name: hand.name().into(),
        cards: String::new(),
    };
    let one_deal = DealtHands {
        index: None,
        hands: hands.iter().map(empty_hand).collect(),
    };
    let mut message = DealResponse {
        deals: vec![one_deal],
        ..Default::default()
    };
    for deal in batch.rows() {
        message.deals[0].index = Some(deal.index);
        for (text, hand) in message.deals[0].hands.iter_mut().zip(hands) {
            text.cards.clear();
            for &code in &deal.bytes[hand.places()] {
                text.cards.push_str(Card::name_of(code));
                text.cards.push(' ');
            }
            text.cards.pop();
        }
        message.encode(out).expect("a vector has room");
    }
}
