//! Whatever can make any of its rows, on the calling thread.

use std::panic::RefUnwindSafe;

use super::cost::Cost;
use super::width::Width;
use crate::Error;
use crate::workspace::Workspace;

pub(crate) trait Source: Send + Sync + RefUnwindSafe {
    fn row_len(&self) -> usize;

    fn max_value(&self) -> u32;

    /// Rows that share a generator.
    fn block_rows(&self) -> usize;

    /// Roughly how many values are touched to make one row.
    fn row_work(&self) -> usize;

    /// Fills `out`, a whole number of rows, from row `start` on. `width` holds `max_value`.
    fn write(
        &self,
        start: u64,
        width: Width,
        out: &mut [u8],
        workspace: Workspace,
    ) -> Result<(), Error>;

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
