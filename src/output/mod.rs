//! File formats: from packed rows to bytes.

mod destination;
mod draft;
mod hands;
mod lines;
mod npy;
mod pbn;
mod table;

use std::io::{self, Write};

pub(crate) use self::destination::Destination;
pub(crate) use self::lines::Lines;
pub(crate) use self::npy::{Dtype, Npy};
pub(crate) use self::{hands::HandLines, pbn::Pbn, table::Table};
use crate::rows::Chunk;

/// The values encoded between writes, so that a long row needs no long buffer.
const PIECE_VALUES: usize = 4096;

pub(crate) trait Encoder: Send + Sync {
    /// What comes before `rows` rows.
    fn header(&self, _rows: u64) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn encode(&self, chunk: &Chunk, rows_before: u64, out: &mut dyn Write) -> io::Result<()>;

    /// Whether the header depends on the number of rows.
    fn states_count(&self) -> bool {
        false
    }

    /// Whether `encode` only copies, so that it can be skipped.
    fn is_verbatim(&self) -> bool {
        false
    }
}

/// The packed bytes themselves.
pub(crate) struct Raw;

impl Encoder for Raw {
    fn encode(&self, chunk: &Chunk, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&chunk.packed)
    }

    fn is_verbatim(&self) -> bool {
        true
    }
}
