//! What `Permute` and `Deal` share: a plan's batches as replies.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};

use super::codec::{Replies, Reply};
use super::preface::Preface;
use super::run::{CallRun, PROGRESS_INTERVAL};
use crate::Error;
use crate::grpc::proto::PackedRows;
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::request::{Batch, Plan, Work};

/// More than the numbers and headers of a message need.
pub(super) const ENVELOPE_BYTES: usize = 64;

/// Encodes readable rows on a worker, as the repeated field of a response.
pub(super) struct Readable<F> {
    /// The most that a row becomes.
    pub row_bytes: usize,
    pub encode: F,
}

impl<F: Fn(&Batch, &mut Vec<u8>) + Send + Sync + 'static> Work for Readable<F> {
    type Output = Vec<u8>;

    fn apply(&self, batch: &Batch, spent: Option<Vec<u8>>) -> Result<Vec<u8>, Error> {
        let mut bytes = spent.unwrap_or_default();
        bytes.clear();
        let most = batch.len() * self.row_bytes;
        bytes
            .try_reserve_exact(most)
            .map_err(|_| Error::out_of_memory(most as u64))?;
        (self.encode)(batch, &mut bytes);
        Ok(bytes)
    }

    fn bytes_per_row(&self) -> usize {
        self.row_bytes
    }
}

/// What a message says of its rows.
pub(super) struct Rows {
    pub count: u32,
    pub next_index: u64,
    pub packed: Option<PackedRows>,
    /// Those of a search's packed rows.
    pub indexes: Vec<u64>,
}

/// Without `readable`, the rows are packed. `describe` makes a message, all but its readable rows.
pub(super) fn replies<M: Send + 'static>(
    plan: &Plan,
    readable: Option<impl Work<Output = Vec<u8>>>,
    preface: Preface,
    describe: impl Fn(Preface, Rows) -> M + Send + 'static,
    call: &Arc<Call>,
) -> Result<Replies<M>, Failure> {
    let packing = readable.is_none().then(|| PackedRows {
        row_length: plan.row_len() as u32,
        item_bytes: plan.item_bytes() as u32,
        ..Default::default()
    });
    let run = CallRun::begin(plan, call, |plan, runner| match readable {
        Some(readable) => plan.run(runner, readable),
        None => plan.run(runner, |_: &Batch| Vec::new()),
    })?;
    let sender = RowSender {
        envelope_bytes: ENVELOPE_BYTES + preface.bytes(),
        preface,
        describe: Box::new(describe),
        packing,
        sent: None,
        reported_index: None,
        run,
    };
    let replies = stream::try_unfold(sender, async |mut sender| {
        Ok(sender.next().await?.map(|reply| (reply, sender)))
    });
    Ok(replies.boxed())
}

struct RowSender<M> {
    preface: Preface,
    envelope_bytes: usize,
    describe: Box<dyn Fn(Preface, Rows) -> M + Send>,
    /// The shape of the rows, if they are packed.
    packing: Option<PackedRows>,
    /// The last reply's rows. tonic has copied them by the next call, so their buffer can then be used again.
    sent: Option<Bytes>,
    reported_index: Option<u64>,
    run: CallRun<Vec<u8>>,
}

impl<M> RowSender<M> {
    async fn next(&mut self) -> Result<Option<Reply<M>>, Failure> {
        match self.sent.take().map(Vec::from) {
            Some(buffer) if self.packing.is_some() => drop(self.run.run.replace_bytes(buffer)),
            Some(buffer) => self.run.run.recycle(buffer),
            None => {}
        }
        let began = Instant::now();
        while let Some(encoded) = self.run.next().await? {
            if !self.run.run.batch().is_empty() || began.elapsed() >= PROGRESS_INTERVAL {
                return Ok(Some(self.reply(encoded)));
            }
        }
        // A search says how far it came, and even a request for no rows gets its seed or key.
        if self.reported_index != Some(self.run.run.progress().next_index()) {
            return Ok(Some(self.reply(Vec::new())));
        }
        self.run.check_end()?;
        Ok(None)
    }

    fn reply(&mut self, encoded: Vec<u8>) -> Reply<M> {
        let (run, window) = (&mut self.run.run, &self.run.window);
        let encoded = Bytes::from(encoded);
        let mut rows = Rows {
            count: run.batch().len() as u32,
            next_index: run.progress().next_index(),
            packed: self.packing.clone(),
            indexes: Vec::new(),
        };
        if let Some(packed) = &mut rows.packed {
            if run.progress().is_search() {
                rows.indexes = run.batch().rows().map(|row| row.index).collect();
            }
            packed.data = run.replace_bytes(Vec::new()).into();
        }
        let bytes = rows.packed.as_ref().map_or(&encoded, |packed| &packed.data);
        self.sent = (window.window.batches > 1).then(|| bytes.clone());
        self.reported_index = Some(rows.next_index);
        self.run.call.record.note_rows(rows.count.into());
        Reply {
            message: (self.describe)(self.preface.take(), rows),
            encoded,
            room: window.batch_bytes(run) + self.envelope_bytes,
        }
    }
}
