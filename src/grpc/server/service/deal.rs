//! `Deal`: from a request to its replies.

use std::sync::Arc;

use prost::Message;
use yates_core::require;

use super::codec::Replies;
use super::preface::Preface;
use super::rows::{ENVELOPE_BYTES, Readable, Rows, replies};
use crate::Hand;
use crate::grpc::proto::{self, DealResponse, DealtHands, Encoding, HandSpec};
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::request::{Batch, Plan};

/// More than the keys and lengths around a readable hand, or a deal and its index, need.
const PART_ENVELOPE_BYTES: usize = 16;

/// The limits on cards and hands keep a packed deal within any message limit.
pub(super) fn begin(
    plan: &Plan,
    encoding: Encoding,
    preface: Preface,
    call: &Arc<Call>,
) -> Result<Replies, Failure> {
    let readable = (encoding != Encoding::Packed).then(|| readable(plan));
    let mut hands = Vec::new();
    if let Some(Readable { row_bytes, .. }) = readable {
        let limit = call.state.config.max_message_size;
        require!(
            row_bytes + ENVELOPE_BYTES + preface.bytes() <= limit,
            "encoding",
            "the names of a deal's {} cards can need {row_bytes} bytes, but a message holds at most {limit}: \
             set encoding to ENCODING_PACKED",
            plan.row_len()
        );
    } else {
        hands.extend(plan.hands().iter().map(|hand| HandSpec {
            name: hand.name().into(),
            size: hand.places().len() as u32,
        }));
    }
    let describe = move |preface: Preface, rows: Rows| DealResponse {
        seed: preface.seed,
        commitment: preface.commitment,
        key: preface.key,
        warnings: preface.warnings,
        features: preface.features,
        hands: hands.clone(),
        next_start: Some(rows.next_index),
        count: rows.count,
        indexes: rows.indexes,
        ..Default::default()
    };
    replies(plan, readable, preface, describe, call)
}

/// It keeps only the hands and the names, since the plan's request may hold a megabyte of text.
fn readable(plan: &Plan) -> Readable<impl Fn(&Batch, &mut Vec<u8>) + use<>> {
    let hands = plan.hands().to_vec();
    let names = Vec::from_iter(plan.card_names().into_iter().map(String::from));
    let separator = if plan.has_named_cards() { '|' } else { ' ' };
    let hand_bytes: usize = hands
        .iter()
        .map(|hand| hand.name().len() + PART_ENVELOPE_BYTES)
        .sum();
    let longest_card = names.iter().map(String::len).max().unwrap_or(0);
    Readable {
        row_bytes: PART_ENVELOPE_BYTES + hand_bytes + (longest_card + 1) * plan.row_len(),
        encode: move |batch: &Batch, out: &mut Vec<u8>| {
            encode_readable(&hands, &names, separator, batch, out)
        },
    }
}

fn encode_readable(
    hands: &[Hand],
    names: &[String],
    separator: char,
    batch: &Batch,
    out: &mut Vec<u8>,
) {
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
                text.cards.push_str(&names[usize::from(code)]);
                text.cards.push(separator);
            }
            text.cards.pop();
        }
        message.encode(out).expect("a vector has room");
    }
}
