//! Making rows on the workers and writing them out in order.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Context;

use super::note;
use super::progress::Progress;
use super::shared::Shared;
use crate::batch::{Pipeline, Workers};
use crate::output::{Destination, Encoder};
use crate::rows::Source;

/// The packed bytes under way, unless one row is longer.
const PIPELINE_BYTES: usize = 256 << 20;

/// A longer row is encoded as it is written, so that its text is never in memory as a whole.
const MAX_ROW_BYTES_TO_ENCODE_AHEAD: usize = 8 << 20;

pub(super) fn write_rows(
    seed: u64,
    source: impl Source,
    indexes: Range<u64>,
    encoder: Arc<dyn Encoder>,
    shared: &Shared,
) -> anyhow::Result<()> {
    let workers = Workers::new(shared.threads)?;
    let failure =
        || format!("cannot write {}", shared.output().unwrap_or("to standard output".as_ref()).display());
    let mut destination = Destination::open(shared.output()).with_context(failure)?;
    if shared.seed.is_none() {
        note(format_args!("seed: {seed}"));
    }
    let (start, count) = (indexes.start, indexes.end - indexes.start);
    let progress = Progress::new(count, !shared.writes_to_terminal());
    let row_bytes = source.packed_row_bytes();
    let step = source.chunk_rows(row_bytes);
    let ahead = !encoder.is_verbatim() && row_bytes <= MAX_ROW_BYTES_TO_ENCODE_AHEAD;
    let depth = workers.depth(step * row_bytes, PIPELINE_BYTES);
    let chunks = Pipeline::new(&workers, indexes, step as u64, depth, {
        let encoder = Arc::clone(&encoder);
        move |chunk| {
            let chunk = source.chunk(chunk);
            let encoded = ahead.then(|| {
                let mut bytes = Vec::with_capacity(8 * chunk.packed.len());
                encoder
                    .encode(&chunk, chunk.covered.start - start, &mut bytes)
                    .expect("writing to memory cannot fail");
                bytes
            });
            (chunk, encoded)
        }
    });
    let out = destination.writer();
    out.write_all(&encoder.header(count)?).with_context(failure)?;
    for chunk in chunks {
        let (chunk, encoded) = chunk?;
        match encoded {
            Some(bytes) => out.write_all(&bytes),
            None => encoder.encode(&chunk, chunk.covered.start - start, out),
        }
        .with_context(failure)?;
        progress.show(chunk.covered.end - start);
    }
    destination.finish().with_context(failure)
}
