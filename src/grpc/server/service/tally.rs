//! `Tally`: from a request to its running totals. Adding and encoding them are tasks like making the deals.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::method::{Replies, Reply, decode};
use super::preface::Preface;
use super::run::{CallRun, PROGRESS_INTERVAL};
use super::status::about_tally;
use crate::condition::tally::{BatchSums, Tally};
use crate::error::require;
use crate::grpc::proto::{Encoding, TallyRequest, TallyResponse};
use crate::grpc::server::admission::call::Call;
use crate::request::{Mapped, Plan, Request};
use crate::run::Length;

/// More than a cell takes in the totals and in a message together.
const CELL_BYTES: usize = 192;

/// The cells that a call has from its start. More are reserved as they come.
const FIRST_CELLS: usize = 64;

/// A task takes on no further chunk after this time.
const ADDING_TIME: Duration = Duration::from_millis(1);

pub(super) fn request_in(bytes: Bytes) -> Result<(Request, Encoding), Status> {
    let request: TallyRequest = decode(bytes)?;
    Ok((
        request.try_into().map_err(about_tally)?,
        Encoding::Unspecified,
    ))
}

pub(super) fn begin(
    plan: &Plan,
    _: Encoding,
    preface: Preface,
    call: &Call,
) -> Result<Box<dyn Replies>, Status> {
    let counting = plan.parts.counting.as_ref();
    let counting = counting.expect("the subject is a tally");
    let tally = counting.blank();
    // The expressions stand in the blank tally, the totals and a message.
    let blank_bytes = 3 * tally.blank_bytes();
    call.reserve(blank_bytes + FIRST_CELLS * CELL_BYTES)?;
    let stage = Mapped::counting(plan.parts.selection.clone(), counting);
    Ok(Box::new(TallyReplies {
        tally,
        reserved_cells: FIRST_CELLS,
        preface,
        has_news: true,
        run: CallRun::begin(plan, stage, call).map_err(about_tally)?,
    }))
}

struct TallyReplies {
    tally: Tally,
    reserved_cells: usize,
    preface: Preface,
    /// Whether the totals have yet to be sent. Even a tally of no deals gets a message.
    has_news: bool,
    /// It holds the call's memory, so it is dropped last.
    run: CallRun<BatchSums>,
}

impl TallyReplies {
    /// Adds the current chunk, and those after it that are ready.
    fn add_chunks(&mut self, call: &Call) -> Result<(), Status> {
        let began = Instant::now();
        loop {
            self.add_chunk(call)?;
            if self.run.is_at_end() || began.elapsed() >= ADDING_TIME {
                return Ok(());
            }
            if self.run.advance(call).now_or_never().transpose()?.is_none() {
                return Ok(());
            }
        }
    }

    fn add_chunk(&mut self, call: &Call) -> Result<(), Status> {
        if self.run.needs_new_output() {
            self.run.make_new_output()?;
        }
        let tried = self.run.progress().tried();
        let sums = self.run.chunk().output.as_ref();
        let sums = sums.expect("a chunk comes with its sums");
        sums.add_to(&mut self.tally, tried)?;
        self.has_news = true;

        let new_cells = self.tally.cells().saturating_sub(self.reserved_cells);
        self.reserved_cells += new_cells;
        let budgets = &call.state.budgets;
        budgets.reserve_long(&call.memory, new_cells * CELL_BYTES)
    }

    fn reply(mut self: Box<Self>, call: &Call) -> Result<Reply, Status> {
        let preface = self.preface.take();
        let mut message = TallyResponse {
            seed: preface.seed,
            next_start: Some(self.run.progress().next_index()),
            commitment: preface.commitment,
            key: preface.key,
            warnings: preface.warnings,
            features: preface.features,
            ..Default::default()
        };
        message.set_tally(&self.tally);
        self.has_news = false;
        let payload = message.encode_to_vec();
        let limit = call.state.config.max_message_size;
        require!(
            payload.len() <= limit,
            "frequencies",
            "the frequencies need more than the {limit} bytes of a message: group the values"
        );
        Ok(Reply {
            fields: Vec::new(),
            payload,
            rows: 0,
            rest: self,
        })
    }
}

#[tonic::async_trait]
impl Replies for TallyReplies {
    async fn next(
        mut self: Box<Self>,
        _spent: Option<Vec<u8>>,
        call: &Arc<Call>,
    ) -> Result<Option<Reply>, Status> {
        let began = Instant::now();
        while self.run.advance(call).await.map_err(about_tally)? {
            let length = self.run.chunk_length().max(Length::Ordinary);
            let add = move |call: &Call| self.add_chunks(call).map(|()| self);
            self = call.work(length, add).await?;
            if self.run.is_at_end() || began.elapsed() >= PROGRESS_INTERVAL {
                break;
            }
        }
        if !self.has_news {
            return Ok(None);
        }
        let length = Length::of(self.tally.blank_bytes() + self.tally.cells() * CELL_BYTES);
        let reply = call.work(length, move |call| self.reply(call));
        reply.await.map(Some)
    }
}
