//! A stage that also turns its rows into the bytes of a file or a message, on the workers if it can.

use std::io::{self, Write};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::{Batch, Chunk, Quota, RowStage};
use crate::Error;
use crate::run::{Cost, Stage};
use crate::workspace::{Workspace, refit};

pub(crate) trait Encoder: Send + Sync {
    /// What comes before `rows` rows.
    fn header(&self, _rows: u64) -> Vec<u8> {
        Vec::new()
    }

    /// Whether the header depends on the number of rows.
    fn states_count(&self) -> bool {
        false
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()>;

    /// About the most bytes that a row becomes. `None` if it is best encoded only as it is written.
    fn row_bytes(&self) -> Option<usize>;
}

/// The packed bytes themselves.
pub(crate) struct Raw;

impl Encoder for Raw {
    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(batch.packed)
    }

    fn row_bytes(&self) -> Option<usize> {
        None
    }
}

pub(crate) struct Encoded {
    pub rows: Arc<RowStage>,
    pub encoder: Arc<dyn Encoder>,
}

#[derive(Default)]
pub(crate) struct EncodedChunk {
    pub chunk: Chunk,
    rows_before: u64,
    /// `None` if the encoder leaves its work until the rows are written.
    bytes: Option<Vec<u8>>,
}

impl EncodedChunk {
    pub fn write(&self, encoder: &dyn Encoder, out: &mut dyn Write) -> io::Result<()> {
        match &self.bytes {
            Some(bytes) => out.write_all(bytes),
            None => encoder.encode(&self.chunk.batch(), self.rows_before, out),
        }
    }

    /// The encoded bytes, or the packed ones for [`Raw`].
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        self.bytes.as_mut().unwrap_or(&mut self.chunk.packed)
    }

    fn encode(&mut self, encoder: &dyn Encoder) -> Result<(), Error> {
        let Some(row_bytes) = encoder.row_bytes() else { return Ok(()) };
        let (batch, bytes) = (self.chunk.batch(), self.bytes.get_or_insert_default());
        let most = batch.len() as usize * row_bytes;
        if most > bytes.capacity() {
            refit(bytes, most)?;
        }
        bytes.clear();
        encoder.encode(&batch, self.rows_before, bytes).map_err(|error| Error::Internal(error.to_string()))
    }
}

impl Stage for Encoded {
    type Chunk = EncodedChunk;
    type Progress = Quota;

    fn cost(&self) -> Cost {
        let cost = self.rows.cost();
        Cost { held_bytes: cost.held_bytes + self.encoder.row_bytes().unwrap_or(0), ..cost }
    }

    fn prepare(&self, quota: &mut Quota, indexes: &Range<u64>, chunk: &mut EncodedChunk) {
        chunk.rows_before = indexes.start - quota.start();
    }

    fn map(&self, indexes: Range<u64>, chunk: &mut EncodedChunk, workspace: Workspace) -> Result<(), Error> {
        self.rows.map(indexes, &mut chunk.chunk, workspace)?;
        if chunk.chunk.selected.is_some() { Ok(()) } else { chunk.encode(&*self.encoder) }
    }

    fn merge(&self, quota: &mut Quota, chunk: &mut EncodedChunk) -> Result<ControlFlow<()>, Error> {
        chunk.rows_before = quota.delivered();
        let flow = self.rows.merge(quota, &mut chunk.chunk)?;
        // Only here is it known how many matches are wanted, and how many came before.
        if chunk.chunk.selected.is_some() {
            chunk.encode(&*self.encoder)?;
        }
        Ok(flow)
    }

    fn finish(&self, quota: &Quota) -> Result<(), Error> {
        self.rows.finish(quota)
    }
}
