//! `Tally`: from a request to its running totals.

use std::time::Instant;

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::call::Call;
use super::deal::terms_of;
use super::method::{Replies, Reply, decode};
use super::preface::Preface;
use super::rows::PROGRESS_INTERVAL;
use crate::Error;
use crate::cards::tally::Counting;
use crate::error::require;
use crate::grpc::proto::{TallyRequest, TallyResponse};
use crate::job::TallyJob;
use crate::rows::{Caps, Source};
use crate::run::{Driver, Share, Workers};

/// More than a cell takes in the totals and in a message together.
const CELL_BYTES: usize = 192;

/// The cells that a call has from its start. More are reserved as they come.
const FIRST_CELLS: usize = 64;

pub(super) fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    // Each expression stands in the blank tally, the totals and a message.
    let text_bytes = 3 * bytes.len();
    let (request, tally) = decode::<TallyRequest>(bytes)?.into_spec();
    let (spec, condition, span) = request.into_spec()?;
    call.note_terms(terms_of(&spec, span));
    let TallyJob { deals, stage, mut counted, warnings } =
        TallyJob::new(&spec, condition.as_deref(), span, &tally)?;
    call.reserve(deals.table_bytes() + stage.table_bytes() + text_bytes + FIRST_CELLS * CELL_BYTES)?;
    let preface = Preface::new(deals.origin(), spec.chance.key.is_none(), warnings);
    call.note_preface(&preface);
    // No row is sent, so only the tries are limited.
    counted.quota = counted.quota.capped(Caps { rows: None, ..call.caps() })?;
    Ok(Box::new(Totals {
        driver: call.drive(stage, counted.quota.rest(), counted)?,
        preface,
        has_replied: false,
        more_cells: call.state.long_row_memory.share(),
        message_limit: call.state.config.max_message_size,
    }))
}

struct Totals {
    driver: Driver<Counting, Workers>,
    preface: Preface,
    has_replied: bool,
    more_cells: Share,
    message_limit: usize,
}

impl Totals {
    fn reserve_cells(&self) -> Result<(), Error> {
        let needed = self.driver.progress().tally.cells().saturating_sub(FIRST_CELLS) * CELL_BYTES;
        let more = needed.saturating_sub(self.more_cells.bytes());
        if self.more_cells.grow(more) { Ok(()) } else { Err(Error::OutOfMemory { bytes: more as u64 }) }
    }

    fn reply(&mut self) -> Result<Reply, Error> {
        self.has_replied = true;
        let (counted, Preface { seed, commitment, key, warnings }) =
            (self.driver.progress(), self.preface.take());
        let mut message = TallyResponse {
            seed,
            next_start: Some(counted.quota.next()),
            commitment,
            key,
            warnings,
            ..Default::default()
        };
        message.set_tally(&counted.tally);
        let (payload, limit) = (message.encode_to_vec(), self.message_limit);
        require!(
            payload.len() <= limit,
            "frequencies",
            "the frequencies need more than the {limit} bytes of a message: group the values"
        );
        Ok(Reply { fields: Vec::new(), payload, rows: 0 })
    }
}

#[tonic::async_trait]
impl Replies for Totals {
    async fn next(&mut self, _spent: Option<Vec<u8>>) -> Result<Option<Reply>, Error> {
        let began = Instant::now();
        while self.driver.advance().await? {
            self.reserve_cells()?;
            if self.driver.is_at_end() || began.elapsed() >= PROGRESS_INTERVAL {
                return self.reply().map(Some);
            }
            // Chunks that are always ready would otherwise keep this thread from other streams.
            tokio::task::coop::consume_budget().await;
        }
        if self.has_replied { Ok(None) } else { self.reply().map(Some) }
    }
}
