//! What `Permute` and `Deal` share: a plan's batches as replies.

use std::time::{Duration, Instant};

use prost::Message;
use tonic::Status;

use super::method::{Replies, Reply};
use super::preface::Preface;
use crate::Error;
use crate::error::require;
use crate::grpc::proto::{Encoding, PackedRows};
use crate::grpc::server::admission::call::Call;
use crate::grpc::server::admission::caps::Capped;
use crate::request::{Batch, Mapped, Plan, Work};
use crate::run::Driver;
use crate::workspace::refit;

/// More than the numbers and headers of a message need.
pub(super) const ENVELOPE_BYTES: usize = 64;

/// How often a search that finds nothing reports how far it has come.
pub(super) const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// The first bytes of the fields `packed`, which is 5 in both responses, and `PackedRows.data`.
const PACKED_KEY: u8 = 5 << 3 | 2;
const DATA_KEY: u8 = 1 << 3 | 2;

/// Encodes all of a message but its rows.
pub(crate) trait Describe: Fn(&Batch, Preface) -> Vec<u8> + Send + 'static {}
impl<F: Fn(&Batch, Preface) -> Vec<u8> + Send + 'static> Describe for F {}

/// Encodes rows as the repeated field of a response. Messages that are joined read as one, with all their rows.
pub(crate) struct Readable {
    /// The most that a row becomes.
    pub row_bytes: usize,
    pub encode: Encode,
}

type Encode = Box<dyn Fn(&Batch, &mut Vec<u8>) + Send + Sync>;

impl Work for Readable {
    type Output = Vec<u8>;

    fn apply(&self, batch: &Batch, spent: Option<Vec<u8>>) -> Result<Vec<u8>, Error> {
        let mut bytes = spent.unwrap_or_default();
        let most = batch.len() * self.row_bytes;
        if most > bytes.capacity() {
            refit(&mut bytes, most)?;
        }
        bytes.clear();
        (self.encode)(batch, &mut bytes);
        Ok(bytes)
    }

    fn bytes_per_row(&self) -> usize {
        self.row_bytes
    }
}

struct RowReplies<D> {
    driver: Driver<Capped<Vec<u8>>>,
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

/// Without `readable`, the rows are packed.
pub(crate) fn replies(
    plan: &Plan,
    preface: Preface,
    readable: Option<Readable>,
    describe: impl Describe,
    call: &Call,
) -> Result<Box<dyn Replies>, Status> {
    let packing = readable.is_none().then(|| PackedRows {
        row_length: plan.row_len() as u32,
        item_bytes: plan.item_bytes() as u32,
        ..Default::default()
    });
    let selection = plan.parts.selection.clone();
    let stage = match readable {
        Some(readable) => Mapped::new(selection, readable),
        None => Mapped::new(selection, |_: &Batch| Vec::new()),
    };
    let driver = call.drive(plan, stage, call.caps())?;
    Ok(Box::new(RowReplies {
        driver,
        describe,
        packing,
        preface,
        has_replied: false,
    }))
}

impl<D: Describe> RowReplies<D> {
    fn batch(&self) -> Batch<'_> {
        self.driver.stage().inner.batch(self.driver.chunk())
    }

    /// The current chunk's buffer that is sent.
    fn payload(&mut self) -> &mut Vec<u8> {
        let chunk = self.driver.chunk_mut();
        if self.packing.is_some() {
            &mut chunk.rows.packed
        } else {
            chunk.output.get_or_insert_default()
        }
    }

    fn reply(&mut self) -> Reply {
        self.has_replied = true;
        let preface = self.preface.take();
        let rows = self.batch().len() as u64;
        let mut fields = (self.describe)(&self.batch(), preface);
        let payload = std::mem::take(self.payload());
        if let Some(packing) = &self.packing {
            // A field may stand anywhere in its message, so the data goes last and follows as it is.
            let mut inner = packing.encode_to_vec();
            push_key(DATA_KEY, payload.len(), &mut inner);
            push_key(PACKED_KEY, inner.len() + payload.len(), &mut fields);
            fields.extend(inner);
        }
        Reply {
            fields,
            payload,
            rows,
        }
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
            *self.payload() = buffer;
        }
        let began = Instant::now();
        while self.driver.advance().await? {
            let has_rows = !self.batch().is_empty();
            if has_rows || self.driver.is_at_end() || began.elapsed() >= PROGRESS_INTERVAL {
                return Ok(Some(self.reply()));
            }
            // Chunks that are always ready would otherwise keep this thread from other streams.
            tokio::task::coop::consume_budget().await;
        }
        // Even a request for no rows gets a message, with the seed or key.
        let start = self.driver.state().progress.next_index();
        self.driver.chunk_mut().rows.covered = start..start;
        Ok((!self.has_replied).then(|| self.reply()))
    }
}
