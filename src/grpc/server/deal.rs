//! `Deal`: from a request to its messages.

use std::ops::Range;

use super::Limits;
use super::job::{ENVELOPE_BYTES, Job, Plan, is_packed, packed_rows, requested};
use crate::grpc::proto::{DealRequest, DealResponse, DealtHands, Hand, HandSpec};
use crate::rows::Source;
use crate::{Card, Deals, DealsBuilder, Error};

/// What a readable hand takes in memory beside its text: two strings and their allocations.
const READABLE_HAND_OVERHEAD: usize = 112;

/// A place, a card and a share of a group.
const TABLE_BYTES_PER_CARD: usize = 32;

/// A validated `Deal` request.
pub(super) struct DealJob {
    deals: Deals,
    packed: bool,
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
    fn new(request: DealRequest, limits: &Limits) -> Result<(Self, Plan), Error> {
        let packed = is_packed(request.encoding, request.algorithm)?;
        let indexes = requested(request.start, request.count.unwrap_or(1), request.seed, limits)?;
        let job = Self { deals: DealsBuilder::from_proto(request).build()?, packed };
        let row_bytes = job.row_bytes();
        let plan = Plan {
            seed: job.deals.seed(),
            indexes,
            chunk_rows: job.deals.chunk_rows(row_bytes),
            row_bytes,
            table_bytes: TABLE_BYTES_PER_CARD * job.deals.row_len(),
        };
        Ok((job, plan))
    }

    fn rows(message: &DealResponse) -> u32 {
        message.count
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
