//! Getting rows, from the workers or from a server, and writing them out in order.

use std::io::{BufWriter, Seek, Write};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Context;

use super::note;
use super::progress::Progress;
use super::remote::Packed;
use super::shared::Shared;
use super::summary::summary;
use crate::batch::{Pipeline, Workers};
use crate::cards::Quota;
use crate::grpc::Resumable;
use crate::output::{Destination, Encoder};
use crate::rows::{Chunk, Source};

/// The packed bytes under way, unless one row is longer.
const PIPELINE_BYTES: usize = 256 << 20;

/// A longer row is encoded as it is written, so that its text is never in memory as a whole.
const MAX_ROW_BYTES_TO_ENCODE_AHEAD: usize = 8 << 20;

/// Smaller writes are gathered, chunk by chunk.
const WRITE_BYTES: usize = 16 << 10;

/// Rows, and their encoding if a worker has made it already.
type Piece = (Chunk, Option<Vec<u8>>);

/// A validated command.
pub(super) struct Run<'a, S> {
    pub source: S,
    pub seed: u64,
    /// The rows wanted, if every row counts.
    pub indexes: Range<u64>,
    /// Where to stop, if the source selects among its rows.
    pub search: Option<Quota>,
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
                self.write_admitted(chunks.map(|chunk| Ok((chunk?, None))))
            }
            None => self.write_admitted(self.make_pieces()?.map(|piece| Ok(piece?))),
        }
    }

    /// Writes what a search's quota admits.
    fn write_admitted(&self, mut pieces: impl Iterator<Item = anyhow::Result<Piece>>) -> anyhow::Result<()> {
        let Some(mut quota) = self.search.clone() else { return self.write_pieces(pieces) };
        self.write_pieces(std::iter::from_fn(|| {
            if quota.is_met() {
                return None;
            }
            match pieces.next() {
                Some(piece) => Some(piece.and_then(|(chunk, _)| Ok((quota.admit(chunk)?, None)))),
                None => quota.finish().err().map(|error| Err(error.into())),
            }
        }))
    }

    fn make_pieces(&self) -> anyhow::Result<Pipeline<Piece>> {
        let (source, encoder, start) = (self.source.clone(), Arc::clone(&self.encoder), self.indexes.start);
        let workers = Workers::new(self.shared.threads)?;
        let row_bytes = source.packed_row_bytes();
        let step = source.chunk_rows(row_bytes);
        // A search's rows can be numbered only once the earlier ones are counted.
        let ahead =
            self.search.is_none() && !encoder.is_verbatim() && row_bytes <= MAX_ROW_BYTES_TO_ENCODE_AHEAD;
        let depth = workers.depth(step * row_bytes, PIPELINE_BYTES);
        let indexes = self.search.as_ref().map_or(self.indexes.clone(), Quota::searched);
        Ok(Pipeline::new(&workers, indexes, step as u64, depth, move |indexes| {
            let chunk = source.chunk(indexes)?;
            let encoded = ahead.then(|| {
                let mut bytes = Vec::with_capacity(8 * chunk.packed.len());
                encoder
                    .encode(&chunk, chunk.covered.start - start, &mut bytes)
                    .expect("writing to memory cannot fail");
                bytes
            });
            Ok((chunk, encoded))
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
        let out = destination.writer();
        let (tried, written) =
            if self.encoder.states_count() && self.search.as_ref().is_some_and(Quota::may_run_out) {
                // The header has to wait for the count.
                let mut spool = tempfile::tempfile().context("cannot make a temporary file")?;
                let counts @ (_, written) =
                    self.encode(pieces, &mut spool, || "cannot write a temporary file".into())?;
                out.write_all(&self.encoder.header(written)?).with_context(failure)?;
                spool.rewind().and_then(|()| std::io::copy(&mut spool, out)).with_context(failure)?;
                counts
            } else {
                out.write_all(&self.encoder.header(self.indexes.end - self.indexes.start)?)
                    .with_context(failure)?;
                self.encode(pieces, out, failure)?
            };
        destination.finish().with_context(failure)?;
        if self.search.is_some() {
            note(format_args!("{}", summary(tried, written)));
        }
        Ok(())
    }

    /// Returns how many rows were tried, and how many written.
    fn encode(
        &self,
        pieces: impl Iterator<Item = anyhow::Result<Piece>>,
        out: &mut dyn Write,
        failure: impl Fn() -> String,
    ) -> anyhow::Result<(u64, u64)> {
        let range = self.search.as_ref().filter(|quota| quota.has_end()).map(Quota::searched);
        let goal = range.as_ref().unwrap_or(&self.indexes);
        // A search can be silent for long, so it shows its progress even between deals on a terminal.
        let progress =
            Progress::new(goal.end - goal.start, self.search.is_some() || !self.shared.writes_to_terminal());
        let (mut out, mut tried, mut written) = (BufWriter::with_capacity(WRITE_BYTES, out), 0, 0);
        for piece in pieces {
            let (chunk, encoded) = piece?;
            let mut write = || {
                match &encoded {
                    Some(bytes) => out.write_all(bytes),
                    None => self.encoder.encode(&chunk, written, &mut out),
                }
                .and_then(|()| out.flush())
            };
            if self.search.is_some() && chunk.len() > 0 && self.shared.writes_to_terminal() {
                progress.hide_for(write)
            } else {
                write()
            }
            .with_context(&failure)?;
            (tried, written) = (chunk.covered.end - self.indexes.start, written + chunk.len());
            match self.search {
                Some(_) => {
                    progress.show_search(if range.is_some() { tried } else { written }, tried, written)
                }
                None => progress.show(written),
            }
        }
        Ok((tried, written))
    }
}
