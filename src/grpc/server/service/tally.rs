//! `Tally`: from a request to its running totals. Adding and encoding them are tasks like making the deals.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};
use prost::Message;
use yates_core::require;

use super::codec::Replies;
use super::preface::Preface;
use super::run::{CallRun, PROGRESS_INTERVAL};
use super::start::Delivery;
use crate::Tally;
use crate::grpc::proto::TallyResponse;
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::grpc::server::scheduler::Length;
use crate::request::{BatchSums, Plan};

/// More than a cell takes in the totals and in a message together.
const CELL_BYTES: usize = 192;

/// More than an expression takes in a tally, beside its text.
const EXPRESSION_BYTES: usize = 128;

/// The cells that a call has from its start. More are reserved as they come.
const FIRST_CELLS: usize = 64;

/// So many cells are added sooner than a worker is woken.
const FEW_CELLS: usize = 512;

pub(super) fn begin(
    plan: &Plan,
    delivery: Delivery,
    preface: Preface,
    call: &Arc<Call>,
) -> Result<Replies, Failure> {
    let tally = plan.blank_tally()?;
    let texts = tally.expressions().flatten();
    let blank_bytes = texts.map(|text| EXPRESSION_BYTES + text.len()).sum();
    // The expressions stand in the blank tally, the totals and a message.
    call.reserve(3 * blank_bytes + FIRST_CELLS * CELL_BYTES)?;
    let sender = TallySender {
        tally,
        blank_bytes,
        reserved_cells: FIRST_CELLS,
        preface,
        has_news: true,
        is_last_only: delivery.is_last_only,
        run: CallRun::begin(plan, call, Plan::sums)?,
    };
    let replies = stream::try_unfold(sender, async |mut sender| {
        Ok(sender.next().await?.map(|reply| (reply, sender)))
    });
    Ok(replies.boxed())
}

struct TallySender {
    tally: Tally,
    blank_bytes: usize,
    reserved_cells: usize,
    preface: Preface,
    /// Whether the totals have yet to be sent. Even a tally of no deals gets a message.
    has_news: bool,
    is_last_only: bool,
    /// It holds the call's memory, so it is dropped last.
    run: CallRun<BatchSums>,
}

impl TallySender {
    async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
        let began = Instant::now();
        while let Some(sums) = self.run.next().await? {
            self.add(sums).await?;
            if !self.is_last_only && began.elapsed() >= PROGRESS_INTERVAL {
                break;
            }
        }
        if !std::mem::take(&mut self.has_news) {
            self.run.check_end()?;
            return Ok(None);
        }
        self.reply().await.map(Some)
    }

    async fn add(&mut self, sums: BatchSums) -> Result<(), Failure> {
        let CallRun { run, call, .. } = &mut self.run;
        let (tried, cells) = (run.progress().tried(), sums.cells());
        let mut tally = std::mem::take(&mut self.tally);
        let add = move |_: &Arc<Call>| {
            sums.add_to(&mut tally, tried)?;
            Ok((tally, sums))
        };
        let (tally, sums) = match cells {
            ..=FEW_CELLS => add(call)?,
            _ => call.work(Length::Ordinary, add).await?,
        };
        run.recycle(sums);
        self.tally = tally;
        self.has_news = true;

        let new_cells = self.tally.cells().saturating_sub(self.reserved_cells);
        self.reserved_cells += new_cells;
        let (more, all) = (new_cells * CELL_BYTES, self.reserved_cells * CELL_BYTES);
        Ok(call.state.budgets.reserve_part(&call.memory, more, all)?)
    }

    async fn reply(&mut self) -> Result<Bytes, Failure> {
        let preface = self.preface.take();
        let mut message = TallyResponse {
            seed: preface.seed,
            next_start: Some(self.run.run.progress().next_index()),
            commitment: preface.commitment,
            key: preface.key,
            warnings: preface.warnings,
            features: preface.features,
            ..Default::default()
        };
        let length = Length::of(self.blank_bytes + self.tally.cells() * CELL_BYTES);
        let tally = std::mem::take(&mut self.tally);
        let encode = move |_: &Arc<Call>| {
            message.set_tally(&tally);
            Ok((tally, message.encode_to_vec()))
        };
        let encoded;
        (self.tally, encoded) = self.run.call.work(length, encode).await?;
        let limit = self.run.call.state.config.max_message_size;
        require!(
            encoded.len() <= limit,
            "frequencies",
            "the frequencies need more than the {limit} bytes of a message: group the values"
        );
        Ok(encoded.into())
    }
}
