//! How large a run's chunks are, and how many of them it holds.

use super::cost::Cost;

/// The chunks that a run with no budget may hold, unless one row is longer.
const UNSHARED_BYTES: usize = 256 << 20;

pub(crate) trait Pace: Send + 'static {
    /// The indexes of the next chunk.
    fn step(&self) -> u64;

    /// The chunks that may be queued, in the making, finished or with the reader.
    fn depth(&self) -> usize;

    /// Notes that the reader is done with a chunk of this many indexes.
    fn note_read(&mut self, _indexes: u64) {}
}

/// Full chunks at once, and enough of them to keep the threads busy.
pub(crate) struct FullPace {
    pub(super) step: u64,
    pub(super) depth: usize,
}

impl FullPace {
    pub fn new(cost: Cost, threads: usize) -> Self {
        let step = cost.full_step();
        let chunk_bytes = (step as usize).saturating_mul(cost.held_bytes);
        let wanted = if threads == 1 { 1 } else { 4 * threads };
        Self {
            step,
            depth: (UNSHARED_BYTES / chunk_bytes.max(1)).clamp(1, wanted),
        }
    }
}

impl Pace for FullPace {
    fn step(&self) -> u64 {
        self.step
    }

    fn depth(&self) -> usize {
        self.depth
    }
}
