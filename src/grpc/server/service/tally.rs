//! `Tally`: from a request to its running totals.

use std::time::Instant;

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::deal::terms_of;
use super::method::{Replies, Reply, decode};
use super::preface::{Preface, validate};
use super::rows::PROGRESS_INTERVAL;
use crate::Error;
use crate::condition::tally::{BatchSums, Tally};
use crate::error::require;
use crate::grpc::proto::{TallyRequest, TallyResponse};
use crate::grpc::server::admission::call::Call;
use crate::grpc::server::admission::caps::{Capped, Caps};
use crate::request::{Mapped, Request};
use crate::run::{Driver, Share};

/// More than a cell takes in the totals and in a message together.
const CELL_BYTES: usize = 192;

/// The cells that a call has from its start. More are reserved as they come.
const FIRST_CELLS: usize = 64;

pub(super) fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    // Each expression stands in the blank tally, the totals and a message.
    let text_bytes = 3 * bytes.len();
    let (spec, chance, span) = decode::<TallyRequest>(bytes)?.into_parts()?;
    call.note_terms(terms_of(&spec.deals, &chance, span));
    let (plan, preface) = validate(
        Request {
            subject: spec.into(),
            chance,
            span,
        },
        call,
    )?;
    call.reserve(text_bytes + FIRST_CELLS * CELL_BYTES)?;
    let counting = plan
        .parts
        .counting
        .as_ref()
        .expect("the subject is a tally");
    let stage = Mapped::counting(plan.parts.selection.clone(), counting);
    // No row is sent, so only the tries are limited.
    let caps = Caps {
        rows: None,
        ..call.caps()
    };
    Ok(Box::new(TallyReplies {
        driver: call.drive(&plan, stage, caps)?,
        tally: counting.blank(),
        preface,
        has_replied: false,
        more_cells: call.state.budgets.for_growth(),
        message_limit: call.state.config.max_message_size,
    }))
}

struct TallyReplies {
    driver: Driver<Capped<BatchSums>>,
    tally: Tally,
    preface: Preface,
    has_replied: bool,
    more_cells: Share,
    message_limit: usize,
}

impl TallyReplies {
    /// Adds the current chunk, and reserves the memory of its new cells.
    fn add_chunk(&mut self) -> Result<(), Error> {
        let sums = self
            .driver
            .chunk()
            .output
            .as_ref()
            .expect("a chunk comes with its sums");
        sums.add_to(&mut self.tally, self.driver.state().progress.tried())?;
        let needed = self.tally.cells().saturating_sub(FIRST_CELLS) * CELL_BYTES;
        let more = needed.saturating_sub(self.more_cells.bytes());
        if self.more_cells.grow(more) {
            Ok(())
        } else {
            Err(Error::OutOfMemory { bytes: more as u64 })
        }
    }

    fn reply(&mut self) -> Result<Reply, Error> {
        self.has_replied = true;
        let Preface {
            seed,
            commitment,
            key,
            warnings,
        } = self.preface.take();
        let mut message = TallyResponse {
            seed,
            next_start: Some(self.driver.state().progress.next_index()),
            commitment,
            key,
            warnings,
            ..Default::default()
        };
        message.set_tally(&self.tally);
        let payload = message.encode_to_vec();
        let limit = self.message_limit;
        require!(
            payload.len() <= limit,
            "frequencies",
            "the frequencies need more than the {limit} bytes of a message: group the values"
        );
        Ok(Reply {
            fields: Vec::new(),
            payload,
            rows: 0,
        })
    }
}

#[tonic::async_trait]
impl Replies for TallyReplies {
    async fn next(&mut self, _spent: Option<Vec<u8>>) -> Result<Option<Reply>, Error> {
        let began = Instant::now();
        while self.driver.advance().await? {
            self.add_chunk()?;
            if self.driver.is_at_end() || began.elapsed() >= PROGRESS_INTERVAL {
                return self.reply().map(Some);
            }
            // Chunks that are always ready would otherwise keep this thread from other streams.
            tokio::task::coop::consume_budget().await;
        }
        if self.has_replied {
            Ok(None)
        } else {
            self.reply().map(Some)
        }
    }
}
