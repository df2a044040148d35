//! What `Permute` and `Deal` share: a plan's batches as replies.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};
use prost::Message;

use super::codec::Replies;
use super::preface::Preface;
use super::readable::{Readable, RowEncoder, open_field};
use super::run::{CallRun, PROGRESS_INTERVAL};
use crate::grpc::proto::PackedRows;
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::request::{Batch, Plan};

/// More than the numbers and headers of a message need.
pub(super) const ENVELOPE_BYTES: usize = 64;

/// What a message says of its rows.
pub(super) struct Rows {
    pub count: u32,
    pub next_index: u64,
    /// Those of a search's packed rows.
    pub indexes: Vec<u64>,
}

/// Without `readable`, the rows are packed. `describe` makes a message, all but its rows.
pub(super) fn replies<M: Message>(
    plan: &Plan,
    readable: Option<impl RowEncoder>,
    preface: Preface,
    describe: impl Fn(Preface, Rows) -> M + Send + 'static,
    call: &Arc<Call>,
) -> Result<Replies, Failure> {
    let packing = readable.is_none().then(|| PackedRows {
        row_length: plan.row_len() as u32,
        item_bytes: plan.item_bytes() as u32,
        ..Default::default()
    });
    let run = CallRun::begin(plan, call, |plan, runner| match readable {
        Some(encoder) => plan.run(runner, Readable(encoder)),
        None => plan.run(runner, |_: &Batch| Vec::new()),
    })?;
    let sender = RowSender {
        preface,
        describe: Box::new(move |preface, rows| describe(preface, rows).encode_to_vec()),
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

struct RowSender {
    preface: Preface,
    describe: Box<dyn Fn(Preface, Rows) -> Vec<u8> + Send>,
    /// The shape of the rows, if they are packed.
    packing: Option<PackedRows>,
    /// The last reply's rows. They have been written by the next call, so their buffer can then be used again.
    sent: Option<Bytes>,
    reported_index: Option<u64>,
    run: CallRun<Vec<u8>>,
}

impl RowSender {
    async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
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

    /// A message up to its rows, which are left with the call.
    fn reply(&mut self, readable: Vec<u8>) -> Bytes {
        let CallRun { run, call, .. } = &mut self.run;
        let mut rows = Rows {
            count: run.batch().len() as u32,
            next_index: run.progress().next_index(),
            indexes: Vec::new(),
        };
        let (mut bytes, mut opening) = (readable, Vec::new());
        if let Some(shape) = &self.packing {
            if run.progress().is_search() {
                rows.indexes = run.batch().rows().map(|row| row.index).collect();
            }
            bytes = run.replace_bytes(Vec::new());
            opening = before_packed_data(shape, bytes.len());
        }
        self.sent = Some(bytes.into());
        *call.rows.lock() = self.sent.clone();
        self.reported_index = Some(rows.next_index);
        call.record.note_rows(rows.count.into());
        let message = (self.describe)(self.preface.take(), rows);
        [message, opening].concat().into()
    }
}

/// The field `packed` (5) of either response, up to where the bytes of its `data` (1) begin. prost would copy those.
fn before_packed_data(shape: &PackedRows, data_bytes: usize) -> Vec<u8> {
    let (mut inner, mut outer) = (shape.encode_to_vec(), Vec::new());
    open_field(1, data_bytes, &mut inner);
    open_field(5, inner.len() + data_bytes, &mut outer);
    [outer, inner].concat()
}
