//! What the driver runs.

use std::ops::{ControlFlow, Range};

use super::cost::Cost;
use crate::Error;
use crate::workspace::Workspace;

/// Work that maps ranges of indexes on any thread, and merges the results in order.
pub(crate) trait Stage: Send + Sync + 'static {
    /// The result for one range. The driver reuses it, so its buffers last.
    type Chunk: Default + Send;
    /// What the reader keeps from chunk to chunk.
    type State;

    fn cost(&self) -> Cost;

    /// Overwrites `chunk` with the result for `indexes`.
    fn map(
        &self,
        indexes: Range<u64>,
        chunk: &mut Self::Chunk,
        workspace: Workspace,
    ) -> Result<(), Error>;

    /// Takes note of the next chunk, and may cut it short. `Break` makes it the last.
    fn merge(
        &self,
        state: &mut Self::State,
        chunk: &mut Self::Chunk,
    ) -> Result<ControlFlow<()>, Error>;

    /// Says whether the run may end like this, once the reader has had the last chunk.
    fn finish(&self, state: &Self::State) -> Result<(), Error>;
}
