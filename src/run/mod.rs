//! The one driver: a range of indexes in chunks on rayon, in order, bounded and cancellable.
//!
//! A front end hands it a [`Stage`] and then reads chunk after chunk. The reader drives everything: a
//! chunk is queued only when there is room for its result, so no worker waits for a slow reader, and a
//! reader that goes away leaves no work behind.

mod budget;
mod driver;
mod helpers;
mod pace;
#[cfg(test)]
mod tests;
mod workers;

use std::ops::{ControlFlow, Range};

pub(crate) use self::budget::{Budget, Share};
pub(crate) use self::driver::Driver;
pub(crate) use self::helpers::on_current_pool;
pub(crate) use self::pace::{Cost, Pace};
pub use self::workers::thread_count;
pub(crate) use self::workers::{Priority, Workers};
use crate::Error;
use crate::workspace::Workspace;

/// Work that maps ranges of indexes on any thread, and merges the results in order.
pub(crate) trait Stage: Send + Sync {
    /// The result for one range. The driver reuses it, so its buffers last.
    type Chunk: Default + Send;
    /// What the reader keeps from chunk to chunk.
    type Progress;

    fn cost(&self) -> Cost;

    /// Readies a chunk, in order, before it goes to a worker.
    fn prepare(&self, _progress: &mut Self::Progress, _indexes: &Range<u64>, _chunk: &mut Self::Chunk) {}

    /// Overwrites `chunk` with the result for `indexes`.
    fn map(&self, indexes: Range<u64>, chunk: &mut Self::Chunk, workspace: Workspace) -> Result<(), Error>;

    /// Takes note of the next chunk, and may cut it short. `Break` makes it the last.
    fn merge(
        &self,
        _progress: &mut Self::Progress,
        _chunk: &mut Self::Chunk,
    ) -> Result<ControlFlow<()>, Error> {
        Ok(ControlFlow::Continue(()))
    }

    /// Says whether the run may end like this, once the reader has had the last chunk.
    fn finish(&self, _progress: &Self::Progress) -> Result<(), Error> {
        Ok(())
    }
}
