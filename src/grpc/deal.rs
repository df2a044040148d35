//! `Deal`: from a request to its messages.

use std::ops::Range;

use super::job::{ENVELOPE_BYTES, Job, is_packed, packed_rows};
use super::proto::{DealRequest, DealResponse, DealtHands, Hand, HandSpec};
use crate::rows::{Source, index_range, require_seed_to_resume};
use crate::{Card, Deals, DealsBuilder, Error};

/// What a readable hand takes in memory beside its text: two strings and their allocations.
const READABLE_HAND_OVERHEAD: usize = 112;

/// A validated `Deal` request.
pub(super) struct DealJob {
    deals: Deals,
    packed: bool,
    indexes: Range<u64>,
}

impl From<DealRequest> for DealsBuilder {
    fn from(request: DealRequest) -> Self {
        let DealRequest { game, seed, stream, cards, jokers, dead, .. } = request;
        let mut give: Vec<_> = request.give.into_iter().collect();
        // A map has no order, and the same request should always get the same error.
        give.sort();
        Self {
            game: if game.is_empty() { "deck".into() } else { game },
            players: Some(request.players).filter(|&players| players > 0),
            hands: request.hands.into_iter().map(|hand| (hand.name, hand.size)).collect(),
            decks: Some(request.decks).filter(|&decks| decks > 0),
            seed,
            stream,
            cards,
            jokers,
            give,
            dead,
        }
    }
}

impl DealJob {
    fn row_bytes(&self) -> usize {
        let hands = self.deals.hands().iter().map(|hand| hand.name().len() + READABLE_HAND_OVERHEAD);
        if self.packed {
            self.deals.row_len()
        } else {
            ENVELOPE_BYTES + 3 * self.deals.row_len() + hands.sum::<usize>()
        }
    }

    fn readable(&self, index: u64, deal: &[u8]) -> DealtHands {
        let hands = self.deals.hands().iter().map(|hand| {
            let mut cards = String::with_capacity(3 * hand.places().len());
            Card::join_names(&deal[hand.places()], " ", &mut cards);
            Hand { name: hand.name().into(), cards }
        });
        DealtHands { index: Some(index), hands: hands.collect() }
    }
}

impl Job for DealJob {
    type Request = DealRequest;
    type Message = DealResponse;

    /// The limits on cards and hands keep a deal within the smallest message limit.
    fn new(request: DealRequest, _max_message_bytes: usize) -> Result<Self, Error> {
        let packed = is_packed(request.encoding, request.algorithm)?;
        require_seed_to_resume(request.start, request.seed)?;
        let indexes = index_range(request.start, request.count.unwrap_or(1))?;
        Ok(Self { deals: DealsBuilder::from(request).build()?, packed, indexes })
    }

    fn indexes(&self) -> Range<u64> {
        self.indexes.clone()
    }

    fn chunk_rows(&self) -> u64 {
        self.deals.chunk_rows(self.row_bytes()) as u64
    }

    fn message(&self, indexes: Range<u64>) -> DealResponse {
        let chunk = self.deals.chunk(indexes);
        let mut message = DealResponse {
            seed: Some(self.deals.seed()),
            next_start: Some(chunk.covered.end),
            count: chunk.len() as u32,
            ..Default::default()
        };
        if self.packed {
            let spec =
                |hand: &crate::Hand| HandSpec { name: hand.name().into(), size: hand.places().len() as u32 };
            message.hands = self.deals.hands().iter().map(spec).collect();
            message.packed = Some(packed_rows(&self.deals, chunk.packed));
        } else {
            message.deals =
                chunk.rows(self.deals.row_len()).map(|(index, deal)| self.readable(index, deal)).collect();
        }
        message
    }
}
