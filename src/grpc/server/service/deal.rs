//! `Deal`: from a request to its replies.

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::method::{Replies, decode};
use super::preface::{Preface, validate};
use super::rows::{Readable, is_packed, replies};
use crate::cards::{Card, Hand};
use crate::grpc::proto::{self, DealRequest, DealResponse, DealtHands, HandSpec};
use crate::grpc::server::admission::call::{Call, LoggedTerms};
use crate::request::{Batch, Chance, DealSpec, Plan, Request, Span};

/// More than the keys and lengths around a readable hand, or a deal and its index, need.
const PART_ENVELOPE_BYTES: usize = 16;

/// A condition is never compiled on a connection's thread.
pub(super) fn is_quick(bytes: &[u8]) -> bool {
    DealRequest::decode(bytes).is_ok_and(|request| request.condition.is_empty())
}

pub(super) fn terms_of(spec: &DealSpec, chance: &Chance, span: Span) -> LoggedTerms {
    // Anything longer is no game, and might be a key.
    let game = Some(&spec.game)
        .filter(|name| name.len() <= "blackjack".len())
        .cloned();
    LoggedTerms {
        game,
        players: spec.players,
        ..LoggedTerms::of(chance, span)
    }
}

/// The limits on cards, hands and conditions keep validation quick, and a deal within any message limit.
pub(super) fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    let request: DealRequest = decode(bytes)?;
    let packed = is_packed(request.encoding)?;
    let (spec, chance, span) = request.into_parts()?;
    call.note_terms(terms_of(&spec, &chance, span));
    let (plan, preface) = validate(
        Request {
            subject: spec.into(),
            chance,
            span,
        },
        call,
    )?;
    let hand_spec = |hand: &Hand| HandSpec {
        name: hand.name().into(),
        size: hand.places().len() as u32,
    };
    let hands: Vec<_> = plan.hands().iter().map(hand_spec).collect();
    let describe = move |batch: &Batch,
                         Preface {
                             seed,
                             commitment,
                             key,
                             warnings,
                         }| {
        let mut message = DealResponse {
            seed,
            commitment,
            key,
            warnings,
            ..Default::default()
        };
        message.next_start = Some(batch.covered.end);
        message.count = batch.len() as u32;
        if packed {
            message.hands.clone_from(&hands);
            message.indexes = batch.selected.unwrap_or_default().to_vec();
        }
        message.encode_to_vec()
    };
    replies(
        &plan,
        preface,
        (!packed).then(|| readable(&plan)),
        describe,
        call,
    )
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
