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
    /// Up to this size, the share may use the second half of its budget, which is kept for latecomers.
    sure_bytes: usize,
    row_bytes: usize,
    step: u64,
    depth: usize,
    last_step: u64,
    last_depth: usize,
    indexes_read: u64,
}

impl EarnedPace {
    pub fn new(cost: Cost, threads: usize, share: Arc<Share>, sure_bytes: usize) -> Self {
        Self {
            share,
            sure_bytes,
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

    /// Returns whether that is more than now, and the memory for it could be had.
    fn grow_to(&mut self, step: u64, depth: usize) -> bool {
        let more = step as usize * depth * self.row_bytes - self.bytes();
        let is_granted = match more {
            0 => false,
            _ if self.share.bytes() + more <= self.sure_bytes => self.share.grow(more),
            _ => self.share.grow_if_plenty(more),
        };
        if is_granted {
            self.step = step;
            self.depth = depth;
        }
        is_granted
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
        // A second chunk lets making and sending overlap, so it comes before larger ones.
        if self.depth > 1 && self.grow_to(self.last_step.min(2 * self.step), self.depth) {
            return;
        }
        self.grow_to(self.step, self.last_depth.min(self.depth + 1));
    }
}
