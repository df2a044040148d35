//! What `Permute` and `Deal` share: a job's chunks as replies.

use std::sync::Arc;
use std::time::{Duration, Instant};

use prost::Message;
use tonic::Status;

use super::call::Call;
use super::method::{Replies, Reply};
use super::preface::Preface;
use crate::Error;
use crate::error::require;
use crate::grpc::proto::{Encoding, PackedRows};
use crate::job::Job;
use crate::rows::{Batch, Encoded, Encoder, Raw, Source};
use crate::run::{Driver, Workers};

/// More than the numbers and headers of a message need.
pub(super) const ENVELOPE_BYTES: usize = 64;

/// How often a search that finds nothing reports how far it has come.
pub(super) const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// The first bytes of the fields `packed`, which is 5 in both responses, and `PackedRows.data`.
const PACKED_KEY: u8 = 5 << 3 | 2;
const DATA_KEY: u8 = 1 << 3 | 2;

/// Encodes all of a message but its rows.
pub(super) trait Describe: Fn(&Batch, Preface) -> Vec<u8> + Send + 'static {}
impl<F: Fn(&Batch, Preface) -> Vec<u8> + Send + 'static> Describe for F {}

struct RowReplies<D> {
    driver: Driver<Encoded, Workers>,
    describe: D,
    /// The fields of `PackedRows` but its data. `None` for readable rows.
    packing: Option<PackedRows>,
    preface: Preface,
    has_replied: bool,
}

/// prost hands unknown numbers of an enum to the handler.
pub(super) fn is_packed(encoding: i32) -> Result<bool, Error> {
    require!(
        Encoding::try_from(encoding).is_ok(),
        "encoding",
        "encoding is {encoding}, but must be ENCODING_READABLE (1) or ENCODING_PACKED (2)"
    );
    Ok(encoding == Encoding::Packed as i32)
}

/// `readable` encodes rows as the repeated field of a response. Without it, they are packed.
pub(super) fn replies(
    job: Job<impl Source>,
    preface: Preface,
    readable: Option<Arc<dyn Encoder>>,
    describe: impl Describe,
    call: &Call,
) -> Result<Box<dyn Replies>, Status> {
    let Job { source, stage, quota, .. } = job;
    let packing = readable.is_none().then(|| PackedRows {
        row_length: source.row_len() as u32,
        item_bytes: source.packed_width().bytes() as u32,
        ..Default::default()
    });
    let stage = Encoded { rows: stage, encoder: readable.unwrap_or(Arc::new(Raw)) };
    let quota = quota.capped(call.caps())?;
    let driver = call.drive(stage, quota.rest(), quota)?;
    Ok(Box::new(RowReplies { driver, describe, packing, preface, has_replied: false }))
}

impl<D: Describe> RowReplies<D> {
    fn reply(&mut self) -> Reply {
        self.has_replied = true;
        let chunk = self.driver.chunk();
        let batch = chunk.chunk.batch();
        let (mut fields, rows) = ((self.describe)(&batch, self.preface.take()), batch.len());
        let payload = std::mem::take(chunk.buffer());
        if let Some(packing) = &self.packing {
            // A field may stand anywhere in its message, so the data goes last and follows as it is.
            let mut inner = packing.encode_to_vec();
            push_key(DATA_KEY, payload.len(), &mut inner);
            push_key(PACKED_KEY, inner.len() + payload.len(), &mut fields);
            fields.extend(inner);
        }
        Reply { fields, payload, rows }
    }
}

fn push_key(key: u8, len: usize, out: &mut Vec<u8>) {
    out.push(key);
    prost::encode_length_delimiter(len, out).expect("a vector has room");
}

#[tonic::async_trait]
impl<D: Describe> Replies for RowReplies<D> {
    async fn next(&mut self, spent: Option<Vec<u8>>) -> Result<Option<Reply>, Error> {
        if let Some(buffer) = spent {
            *self.driver.chunk().buffer() = buffer;
        }
        let began = Instant::now();
        while self.driver.advance().await? {
            let has_rows = self.driver.chunk().chunk.batch().len() > 0;
            if has_rows || self.driver.is_at_end() || began.elapsed() >= PROGRESS_INTERVAL {
                return Ok(Some(self.reply()));
            }
            // Chunks that are always ready would otherwise keep this thread from other streams.
            tokio::task::coop::consume_budget().await;
        }
        // Even a request for no rows gets a message, with the seed or key.
        let start = self.driver.progress().start();
        self.driver.chunk().chunk.covered = start..start;
        Ok((!self.has_replied).then(|| self.reply()))
    }
}
