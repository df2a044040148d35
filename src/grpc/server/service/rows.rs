//! What `Permute` and `Deal` share: a plan's batches as replies.
//!
//! Messages that are joined read as one. So each is put together from parts that the workers have encoded:
//! the preface, the fields that describe the batch, and its rows.

use std::sync::Arc;
use std::time::Instant;

use prost::Message;
use tonic::Status;

use super::method::{Replies, Reply};
use super::preface::Preface;
use super::run::{CallRun, PROGRESS_INTERVAL};
use crate::Error;
use crate::grpc::proto::PackedRows;
use crate::grpc::server::admission::call::Call;
use crate::request::{Batch, Mapped, Plan, Work};
use crate::workspace::refit;

/// More than the numbers and headers of a message need.
pub(super) const ENVELOPE_BYTES: usize = 64;

/// The first bytes of the fields `packed`, which is 5 in both responses, and `PackedRows.data`.
const PACKED_KEY: u8 = 5 << 3 | 2;
const DATA_KEY: u8 = 1 << 3 | 2;

/// Encodes a batch as a message without its preface. Packed rows are left to follow as they are.
pub(crate) struct Encoder {
    /// Encodes the fields that say which rows these are.
    pub describe: fn(&Batch) -> Vec<u8>,
    /// Without it, the rows are packed.
    pub readable: Option<Readable>,
}

/// Encodes rows as the repeated field of a response.
pub(crate) struct Readable {
    /// The most that a row becomes.
    pub row_bytes: usize,
    pub encode: Encode,
}

type Encode = Box<dyn Fn(&Batch, &mut Vec<u8>) + Send + Sync>;

impl Work for Encoder {
    type Output = Vec<u8>;

    fn apply(&self, batch: &Batch, spent: Option<Vec<u8>>) -> Result<Vec<u8>, Error> {
        let mut fields = (self.describe)(batch);
        let Some(readable) = &self.readable else {
            push_packing(batch, &mut fields);
            return Ok(fields);
        };
        let mut bytes = spent.unwrap_or_default();
        let most = ENVELOPE_BYTES + batch.len() * readable.row_bytes;
        if most > bytes.capacity() {
            refit(&mut bytes, most)?;
        }
        bytes.clear();
        bytes.extend(fields);
        (readable.encode)(batch, &mut bytes);
        Ok(bytes)
    }

    fn bytes_per_row(&self) -> usize {
        self.readable
            .as_ref()
            .map_or(0, |readable| readable.row_bytes)
    }
}

/// Encodes the field `packed`, up to where its data begins. A field may stand anywhere in its message.
fn push_packing(batch: &Batch, out: &mut Vec<u8>) {
    let packing = PackedRows {
        row_length: (batch.row_bytes() / batch.item_bytes()) as u32,
        item_bytes: batch.item_bytes() as u32,
        ..Default::default()
    };
    let data_bytes = batch.bytes().len();
    let mut inner = packing.encode_to_vec();
    push_key(DATA_KEY, data_bytes, &mut inner);
    push_key(PACKED_KEY, inner.len() + data_bytes, out);
    out.extend(inner);
}

fn push_key(key: u8, len: usize, out: &mut Vec<u8>) {
    out.push(key);
    prost::encode_length_delimiter(len, out).expect("a vector has room");
}

struct RowReplies {
    run: CallRun<Vec<u8>>,
    is_packed: bool,
    /// Encoded. It is gone once it has been sent.
    first_preface: Option<Vec<u8>>,
    later_preface: Vec<u8>,
}

pub(crate) fn replies(
    plan: &Plan,
    encoder: Encoder,
    mut preface: Preface,
    encode_preface: impl Fn(Preface) -> Vec<u8>,
    call: &Call,
) -> Result<Box<dyn Replies>, Status> {
    let is_packed = encoder.readable.is_none();
    let stage = Mapped::new(plan.parts.selection.clone(), encoder);
    Ok(Box::new(RowReplies {
        run: CallRun::begin(plan, stage, call)?,
        is_packed,
        first_preface: Some(encode_preface(preface.take())),
        later_preface: encode_preface(preface),
    }))
}

impl RowReplies {
    /// The current chunk's buffer that is sent without a copy.
    fn payload(&mut self) -> &mut Vec<u8> {
        let chunk = self.run.chunk();
        if self.is_packed {
            &mut chunk.rows.packed
        } else {
            chunk.output.get_or_insert_default()
        }
    }

    fn reply(mut self: Box<Self>) -> Reply {
        let rows = self.run.batch().len() as u64;
        let payload = std::mem::take(self.payload());
        let first_preface = self.first_preface.take();
        let mut fields = first_preface.unwrap_or_else(|| self.later_preface.clone());
        fields.extend(self.run.chunk().output.take().unwrap_or_default());
        Reply {
            fields,
            payload,
            rows,
            rest: self,
        }
    }

    /// Has a worker encode the current chunk as it now stands.
    async fn reply_anew(mut self: Box<Self>, call: &Arc<Call>) -> Result<Reply, Status> {
        let length = self.run.chunk_length();
        let task = move |_: &Call| {
            self.run.make_new_output()?;
            Ok(self.reply())
        };
        call.work(length, task).await
    }
}

#[tonic::async_trait]
impl Replies for RowReplies {
    async fn next(
        mut self: Box<Self>,
        spent: Option<Vec<u8>>,
        call: &Arc<Call>,
    ) -> Result<Option<Reply>, Status> {
        if let Some(buffer) = spent {
            *self.payload() = buffer;
        }
        let began = Instant::now();
        while self.run.advance(call).await? {
            if self.run.needs_new_output() {
                return self.reply_anew(call).await.map(Some);
            }
            if !self.run.batch().is_empty() || began.elapsed() >= PROGRESS_INTERVAL {
                return Ok(Some(self.reply()));
            }
            // Chunks that are always ready would otherwise keep this thread from other streams.
            tokio::task::coop::consume_budget().await;
        }
        if self.first_preface.is_none() {
            return Ok(None);
        }
        // Even a request for no rows gets a message, with the seed or key.
        let start = self.run.progress().next_index();
        self.run.chunk().rows.covered = start..start;
        self.reply_anew(call).await.map(Some)
    }
}
