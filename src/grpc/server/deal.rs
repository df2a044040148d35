//! `Deal`: from a request to its messages.

use std::ops::Range;
use std::time::{Duration, Instant};

use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};

use super::Limits;
use super::job::{
    DEPTH, ENVELOPE_BYTES, Job, MAX_QUICK_REQUEST_BYTES, Plan, is_packed, one_message_per_chunk, packed_rows,
    requested,
};
use crate::batch::{Pipeline, Workers};
use crate::cards::Quota;
use crate::grpc::proto::{DealRequest, DealResponse, DealtHands, Hand, HandSpec};
use crate::rows::{CHUNK_BYTES, Chunk, Source};
use crate::{Card, Deals, DealsBuilder, Error, Search};

/// What a readable hand takes in memory beside its text: two strings and their allocations.
const READABLE_HAND_OVERHEAD: usize = 112;

/// More than a card of a deal, or a byte of a condition, takes in a job's tables.
const TABLE_BYTES_PER_CARD: usize = 32;
const TABLE_BYTES_PER_CONDITION_BYTE: usize = 256;

const INDEX_BYTES: usize = 10;

/// How often a search that finds nothing reports how far it has come.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// A validated `Deal` request.
pub(super) struct DealJob {
    deals: Deals,
    packed: bool,
    search: Option<(Search, Quota)>,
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

    fn message_of(&self, chunk: Chunk) -> DealResponse {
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
            message.indexes = chunk.selected.unwrap_or_default();
            message.packed = Some(packed_rows(&self.deals, chunk.packed));
        } else {
            message.deals =
                chunk.rows(self.deals.row_len()).map(|(index, deal)| self.readable(index, deal)).collect();
        }
        message
    }
}

impl Job for DealJob {
    type Request = DealRequest;
    type Message = DealResponse;

    fn is_quick_to_validate(request: &DealRequest) -> bool {
        request.condition.is_empty() && prost::Message::encoded_len(request) <= MAX_QUICK_REQUEST_BYTES
    }

    /// The limits on cards and hands keep a deal within the smallest message limit.
    fn new(mut request: DealRequest, limits: &Limits) -> Result<(Self, Plan), Error> {
        let packed = is_packed(request.encoding, request.algorithm)?;
        let quota = Quota::new(request.start, request.count, request.end)?;
        let mut indexes = requested(request.start, quota.plain().end - request.start, request.seed, limits)?;
        let condition = std::mem::take(&mut request.condition);
        let mut job = Self { deals: DealsBuilder::from_proto(request).build()?, packed, search: None };
        let (mut row_bytes, mut chunk_rows) = (job.row_bytes(), job.deals.chunk_rows(job.row_bytes()));
        if !condition.is_empty() {
            let search = job.deals.search(&condition)?;
            row_bytes = job.deals.row_len() + INDEX_BYTES;
            (indexes, chunk_rows) = (quota.searched(), search.chunk_rows(row_bytes));
            job.search = Some((search, quota));
        }
        let table_bytes =
            TABLE_BYTES_PER_CARD * job.deals.row_len() + TABLE_BYTES_PER_CONDITION_BYTE * condition.len();
        let warnings =
            job.search.as_ref().map_or(job.deals.warnings(), |(search, _)| search.warnings()).to_vec();
        let plan = Plan { seed: job.deals.seed(), warnings, indexes, chunk_rows, row_bytes, table_bytes };
        Ok((job, plan))
    }

    fn warnings(message: &mut DealResponse) -> &mut Vec<String> {
        &mut message.warnings
    }

    fn rows(message: &DealResponse) -> u32 {
        message.count
    }

    fn message(&self, indexes: Range<u64>) -> Result<DealResponse, Error> {
        Ok(self.message_of(self.deals.chunk(indexes)?))
    }

    /// A search's workers hand over packed matches, since only here is it known how many are wanted.
    fn messages(mut self, plan: Plan, workers: &Workers) -> BoxStream<'static, Result<DealResponse, Error>> {
        let Some((search, quota)) = self.search.take() else {
            return one_message_per_chunk(self, plan, workers);
        };
        let (end, message_rows) = (plan.indexes.end, (CHUNK_BYTES / self.row_bytes()).max(1));
        let chunks = Pipeline::new(workers, plan.indexes, plan.chunk_rows as u64, DEPTH, move |indexes| {
            search.chunk(indexes)
        });
        let news = stream::try_unfold((chunks, quota), move |(mut chunks, mut quota)| async move {
            let began = Instant::now();
            while !quota.is_met()
                && let Some(chunk) = chunks.next_chunk().await
            {
                let chunk = quota.admit(chunk?)?;
                if chunk.len() > 0 || chunk.covered.end == end || began.elapsed() >= PROGRESS_INTERVAL {
                    return Ok(Some((chunk, (chunks, quota))));
                }
                // Chunks that are always ready would otherwise keep this thread from other streams.
                tokio::task::coop::consume_budget().await;
            }
            quota.finish().map(|()| None)
        });
        let pieces =
            news.map_ok(move |chunk| stream::iter(chunk.into_pieces(message_rows).map(Ok::<_, Error>)));
        pieces.try_flatten().map_ok(move |chunk| self.message_of(chunk)).boxed()
    }
}
