//! What permutations and deals have in common: rows of numbers that an index alone decides.

mod chunk;
mod encoded;
mod quota;
mod width;

use std::ops::{ControlFlow, Range};

pub(crate) use self::chunk::{Batch, Chunk};
pub(crate) use self::encoded::{Encoded, Encoder, Raw};
pub use self::quota::Span;
pub(crate) use self::quota::{Caps, Quota};
pub use self::width::require_dtype;
pub(crate) use self::width::{Width, pack, unpack, with_width};
use crate::Error;
use crate::run::{Cost, Stage};
use crate::words::Origin;
use crate::workspace::{Workspace, refit};

/// A validated request that can make any of its rows, on the calling thread.
pub(crate) trait Source: Clone + Send + Sync + 'static {
    fn origin(&self) -> &Origin;

    fn row_len(&self) -> usize;

    fn max_value(&self) -> u32;

    /// Rows that share a generator.
    fn block_rows(&self) -> usize;

    /// Roughly how many values are touched to make one row.
    fn row_work(&self) -> usize;

    /// Fills `out`, a whole number of rows, from row `start` on. `width` holds `max_value`.
    fn write(&self, start: u64, width: Width, out: &mut [u8], workspace: Workspace) -> Result<(), Error>;

    fn packed_width(&self) -> Width {
        Width::holding(self.max_value().into())
    }

    fn packed_row_bytes(&self) -> usize {
        self.row_len() * self.packed_width().bytes()
    }

    /// The cost of a row whose result takes `bytes`.
    fn cost(&self, bytes: usize) -> Cost {
        Cost {
            block_rows: self.block_rows(),
            least_rows: 1,
            work: self.row_work(),
            cached_bytes: bytes,
            held_bytes: bytes,
        }
    }
}

/// A stage whose chunks hold packed rows: every row, or those that a search selects.
pub(crate) type RowStage = dyn Stage<Chunk = Chunk, Progress = Quota>;

/// The stage that gives every row of a source.
pub(crate) struct EveryRow<S>(pub S);

impl<S: Source> Stage for EveryRow<S> {
    type Chunk = Chunk;
    type Progress = Quota;

    fn cost(&self) -> Cost {
        self.0.cost(self.0.packed_row_bytes())
    }

    fn map(&self, indexes: Range<u64>, chunk: &mut Chunk, workspace: Workspace) -> Result<(), Error> {
        refit(&mut chunk.packed, (indexes.end - indexes.start) as usize * self.0.packed_row_bytes())?;
        chunk.covered = indexes;
        self.0.write(chunk.covered.start, self.0.packed_width(), &mut chunk.packed, workspace)
    }

    fn merge(&self, quota: &mut Quota, chunk: &mut Chunk) -> Result<ControlFlow<()>, Error> {
        quota.admit_chunk(chunk, self.0.packed_row_bytes())
    }
}
