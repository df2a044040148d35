//! Getting rows, from the workers or from a server, and writing them out in order.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Context;

use super::note;
use super::progress::Progress;
use super::remote::Packed;
use super::shared::Shared;
use crate::batch::{Pipeline, Workers};
use crate::grpc::Resumable;
use crate::output::{Destination, Encoder};
use crate::rows::{Chunk, Source};

/// The packed bytes under way, unless one row is longer.
const PIPELINE_BYTES: usize = 256 << 20;

/// A longer row is encoded as it is written, so that its text is never in memory as a whole.
const MAX_ROW_BYTES_TO_ENCODE_AHEAD: usize = 8 << 20;

/// Rows, and their encoding if a worker has made it already.
type Piece = (Chunk, Option<Vec<u8>>);

/// A validated command.
pub(super) struct Run<'a, S> {
    pub source: S,
    pub seed: u64,
    pub indexes: Range<u64>,
    pub encoder: Arc<dyn Encoder>,
    pub shared: &'a Shared,
}

impl<S: Source> Run<'_, S> {
    /// `request` asks a server for the same rows, packed.
    pub fn write<R: Resumable<Response: Packed>>(self, request: impl FnOnce() -> R) -> anyhow::Result<()> {
        let remote = &self.shared.remote;
        match &remote.server {
            Some(url) => {
                let chunks = remote.fetch(url, request(), self.source.clone(), self.indexes.start)?;
                self.write_pieces(chunks.map(|chunk| Ok((chunk?, None))))
            }
            None => self.write_pieces(self.make_pieces()?.map(|piece| Ok(piece?))),
        }
    }

    fn make_pieces(&self) -> anyhow::Result<Pipeline<Piece>> {
        let (source, encoder, start) = (self.source.clone(), Arc::clone(&self.encoder), self.indexes.start);
        let workers = Workers::new(self.shared.threads)?;
        let row_bytes = source.packed_row_bytes();
        let step = source.chunk_rows(row_bytes);
        let ahead = !encoder.is_verbatim() && row_bytes <= MAX_ROW_BYTES_TO_ENCODE_AHEAD;
        let depth = workers.depth(step * row_bytes, PIPELINE_BYTES);
        Ok(Pipeline::new(&workers, self.indexes.clone(), step as u64, depth, move |indexes| {
            let chunk = source.chunk(indexes);
            let encoded = ahead.then(|| {
                let mut bytes = Vec::with_capacity(8 * chunk.packed.len());
                encoder
                    .encode(&chunk, chunk.covered.start - start, &mut bytes)
                    .expect("writing to memory cannot fail");
                bytes
            });
            (chunk, encoded)
        }))
    }

    fn write_pieces(&self, pieces: impl Iterator<Item = anyhow::Result<Piece>>) -> anyhow::Result<()> {
        let output = self.shared.output();
        let failure =
            || format!("cannot write {}", output.unwrap_or("to standard output".as_ref()).display());
        let mut destination = Destination::open(output).with_context(failure)?;
        if self.shared.seed.is_none() {
            note(format_args!("seed: {}", self.seed));
        }
        let count = self.indexes.end - self.indexes.start;
        let progress = Progress::new(count, !self.shared.writes_to_terminal());
        let out = destination.writer();
        out.write_all(&self.encoder.header(count)?).with_context(failure)?;
        let mut written = 0;
        for piece in pieces {
            let (chunk, encoded) = piece?;
            match encoded {
                Some(bytes) => out.write_all(&bytes),
                None => self.encoder.encode(&chunk, written, out),
            }
            .with_context(failure)?;
            written += chunk.len();
            progress.show(written);
        }
        destination.finish().with_context(failure)
    }
}
