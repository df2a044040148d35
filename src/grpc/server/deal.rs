//! `Deal`: from a request to its replies.

use std::io::{self, Write};
use std::sync::Arc;

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::call::{Call, Terms};
use super::method::{Replies, decode};
use super::preface::Preface;
use super::rows::{is_packed, replies};
use crate::cards::DealSpec;
use crate::grpc::proto::{DealRequest, DealResponse, DealtHands, Hand, HandSpec};
use crate::job::Job;
use crate::rows::{Batch, Encoder, Source, Span};
use crate::{Card, Deals, Search};

/// More than the keys and lengths around a readable hand, or a deal and its index, need.
const PART_ENVELOPE_BYTES: usize = 16;

/// A condition is never compiled on a connection's thread.
pub(super) fn is_quick(bytes: &[u8]) -> bool {
    DealRequest::decode(bytes).is_ok_and(|request| request.condition.is_empty())
}

pub(super) fn terms_of(spec: &DealSpec, span: Span) -> Terms {
    // Anything longer is no game, and might be a key.
    let game = Some(&spec.game).filter(|name| name.len() <= "blackjack".len()).cloned();
    Terms { game, players: spec.players, ..Terms::of(&spec.chance, span) }
}

/// The limits on cards, hands and conditions keep validation quick, and a deal within any message limit.
pub(super) fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    let request: DealRequest = decode(bytes)?;
    let packed = is_packed(request.encoding)?;
    let (spec, condition, span) = request.into_spec()?;
    call.note_terms(terms_of(&spec, span));
    let job = Job::deal(&spec, condition.as_deref(), span)?;
    call.reserve(job.source.table_bytes() + job.search.as_ref().map_or(0, Search::table_bytes))?;
    let preface = Preface::new(job.source.origin(), spec.chance.key.is_none(), job.warnings.clone());
    call.note_preface(&preface);
    let deals = job.source.clone();
    let readable = (!packed).then(|| Arc::new(Readable(deals.clone())) as Arc<dyn Encoder>);
    let describe = move |batch: &Batch, Preface { seed, commitment, key, warnings }| {
        let (next_start, count) = (Some(batch.covered.end), batch.len() as u32);
        let mut message =
            DealResponse { seed, commitment, key, next_start, count, warnings, ..Default::default() };
        if packed {
            let spec =
                |hand: &crate::Hand| HandSpec { name: hand.name().into(), size: hand.places().len() as u32 };
            message.hands = deals.hands().iter().map(spec).collect();
            message.indexes = batch.selected.unwrap_or_default().to_vec();
        }
        message.encode_to_vec()
    };
    replies(job, preface, readable, describe, call)
}

struct Readable(Deals);

impl Encoder for Readable {
    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        let hands = self.0.hands().iter().map(|hand| Hand { name: hand.name().into(), cards: String::new() });
        let deal = DealtHands { index: None, hands: hands.collect() };
        // Messages that are joined read as one, with all their deals.
        let (mut message, mut bytes) = (DealResponse { deals: vec![deal], ..Default::default() }, Vec::new());
        for (index, codes) in batch.rows(self.0.row_len()) {
            message.deals[0].index = Some(index);
            for (text, hand) in message.deals[0].hands.iter_mut().zip(self.0.hands()) {
                text.cards.clear();
                Card::join_names(&codes[hand.places()], " ", &mut text.cards);
            }
            bytes.clear();
            message.encode(&mut bytes)?;
            out.write_all(&bytes)?;
        }
        Ok(())
    }

    fn row_bytes(&self) -> Option<usize> {
        let names: usize = self.0.hands().iter().map(|hand| hand.name().len() + PART_ENVELOPE_BYTES).sum();
        Some(PART_ENVELOPE_BYTES + names + "As ".len() * self.0.row_len())
    }
}
