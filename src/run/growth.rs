//! The pace of a run that shares its memory with others.

use std::sync::Arc;

use super::budget::Share;
use super::cost::Cost;
use super::pace::Pace;

const FIRST_CHUNK_BYTES: usize = 16 << 10;

/// Above the size for a cache, since another thread sends it anyway, and each hand-over costs two wake-ups.
const LARGEST_CHUNK_BYTES: usize = 512 << 10;

/// A run grows once its reader has taken this many times what it holds.
const READS_TO_GROW: u64 = 4;

/// One small chunk at first. Reading earns more and larger ones, as far as the share can grow. So a reader
/// that stalls holds little, and a full budget slows a run but never stops it.
pub(crate) struct EarnedPace {
    share: Arc<Share>,
    row_bytes: usize,
    step: u64,
    depth: usize,
    last_step: u64,
    last_depth: usize,
    indexes_read: u64,
}

impl EarnedPace {
    pub fn new(cost: Cost, threads: usize, share: Arc<Share>) -> Self {
        Self {
            share,
            row_bytes: cost.held_bytes,
            step: step_within(cost, FIRST_CHUNK_BYTES),
            depth: 1,
            last_step: step_within(cost, LARGEST_CHUNK_BYTES),
            last_depth: threads + 2,
            indexes_read: 0,
        }
    }

    /// What the run holds now. At first, that is what it can't do without, and is not part of its share.
    pub fn bytes(&self) -> usize {
        self.step as usize * self.depth * self.row_bytes
    }
}

/// The indexes of a chunk that holds at most `bytes`, or one.
fn step_within(cost: Cost, bytes: usize) -> u64 {
    let by_work = Cost {
        cached_bytes: 0,
        ..cost
    }
    .full_step();
    by_work.min(cost.aligned(bytes / cost.held_bytes.max(1)))
}

impl Pace for EarnedPace {
    fn step(&self) -> u64 {
        self.step
    }

    fn depth(&self) -> usize {
        self.depth
    }

    fn note_read(&mut self, indexes: u64) {
        self.indexes_read += indexes;
        if self.indexes_read < READS_TO_GROW * self.step * self.depth as u64 {
            return;
        }
        let mut step = self.step;
        let mut depth = self.depth;
        // A second chunk lets making and sending overlap, so it comes first.
        if depth == 1 || step == self.last_step {
            depth = self.last_depth.min(depth + 1);
        } else {
            step = self.last_step.min(2 * step);
        }
        let more_bytes = step as usize * depth * self.row_bytes - self.bytes();
        if more_bytes > 0 && !self.share.grow(more_bytes) {
            return;
        }
        self.step = step;
        self.depth = depth;
    }
}
