//! `Deal`: from a request to its replies.

use std::sync::Arc;

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::method::{Replies, decode, encoding_of};
use super::preface::Preface;
use super::rows::{ENVELOPE_BYTES, Encoder, Readable, replies};
use crate::cards::{Deck, Hand};
use crate::error::require;
use crate::grpc::proto::{self, DealRequest, DealResponse, DealtHands, Encoding, HandSpec};
use crate::grpc::server::admission::call::Call;
use crate::request::{Batch, Plan, Request};

/// More than the keys and lengths around a readable hand, or a deal and its index, need.
const PART_ENVELOPE_BYTES: usize = 16;

pub(super) fn request_in(bytes: Bytes) -> Result<(Request, Encoding), Status> {
    let request: DealRequest = decode(bytes)?;
    let encoding = encoding_of(request.encoding)?;
    Ok((request.try_into()?, encoding))
}

/// The limits on cards and hands keep a packed deal within any message limit.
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
    let readable = readable(plan);
    let limit = call.state.config.max_message_size;
    require!(
        readable.row_bytes + ENVELOPE_BYTES + preface.bytes() <= limit,
        "encoding",
        "the names of a deal's {} cards can need {} bytes, but a message holds at most {limit}: \
         set encoding to ENCODING_PACKED",
        plan.row_len(),
        readable.row_bytes
    );
    let encoder = Encoder {
        describe: |batch| describe(batch, &[]),
        readable: Some(readable),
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
        features: preface.features,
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

/// It keeps only the hands and the deck, since the plan's request may hold a megabyte of text.
fn readable(plan: &Plan) -> Readable {
    let hands = plan.hands().to_vec();
    let name_bytes: usize = hands
        .iter()
        .map(|hand| hand.name().len() + PART_ENVELOPE_BYTES)
        .sum();
    let longest_card = plan
        .card_names()
        .into_iter()
        .map(str::len)
        .max()
        .unwrap_or(0);
    let dealing = plan.parts.dealing.as_ref().expect("the subject is deals");
    let deck = Arc::clone(dealing.deck());
    Readable {
        row_bytes: PART_ENVELOPE_BYTES + name_bytes + (longest_card + 1) * plan.row_len(),
        encode: Box::new(move |batch, out| encode_readable(&hands, &deck, batch, out)),
    }
}

fn encode_readable(hands: &[Hand], deck: &Deck, batch: &Batch, out: &mut Vec<u8>) {
    let names = deck.names();
    let separator = if deck.is_named() { '|' } else { ' ' };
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
                text.cards.push_str(names[usize::from(code)]);
                text.cards.push(separator);
            }
            text.cards.pop();
        }
        message.encode(out).expect("a vector has room");
    }
}
