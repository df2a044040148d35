//! How large a run's chunks are, and how many of them it holds.

use std::ops::Range;
use std::sync::Arc;

use super::Share;

/// A full chunk's result: large enough to hide the hand-over, small enough for a core's cache.
const CHUNK_BYTES: usize = 256 << 10;

/// The values that a full chunk may touch, which keeps cancelling prompt when rows are short but costly.
pub(super) const CHUNK_WORK: usize = 1 << 19;

/// The chunks that a run with no budget may hold, unless one row is longer.
const UNSHARED_BYTES: usize = 256 << 20;

/// The first chunk of a run that has to earn its memory, and the largest. That is above the size for a
/// cache, since another thread sends it anyway, and each hand-over costs two wake-ups.
const FIRST_EARNED_BYTES: usize = 16 << 10;
const LAST_EARNED_BYTES: usize = 512 << 10;

/// Such a run grows once its reader has taken this many times what it holds.
const READS_TO_GROW: u64 = 4;

/// What one index costs a stage.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cost {
    /// Rows that share a generator; a power of two. Work is cut at multiples of this where it can be.
    pub block_rows: usize,
    /// Fewer rows than these take as long, so a chunk has so many however costly they are.
    pub least_rows: usize,
    /// Roughly how many values are touched.
    pub work: usize,
    /// The bytes that a worker should keep in its cache.
    pub cached_bytes: usize,
    /// The most bytes that a finished chunk holds.
    pub held_bytes: usize,
}

impl Cost {
    /// The indexes of a full chunk.
    pub fn full_step(self) -> u64 {
        let by_work = (CHUNK_WORK / self.work.max(1)).max(self.least_rows);
        self.aligned(by_work.min(CHUNK_BYTES / self.cached_bytes.max(1)))
    }

    /// Cuts `indexes` into full chunks.
    pub fn split(self, mut indexes: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        std::iter::from_fn(move || split_off(&mut indexes, self.full_step()))
    }

    /// Whether `indexes` are one chunk of ordinary work, which takes a few milliseconds at most.
    pub fn is_brief(self, indexes: Range<u64>) -> bool {
        self.work <= CHUNK_WORK && self.split(indexes).nth(1).is_none()
    }

    /// The indexes of a chunk that holds at most `bytes`, or one.
    fn step_within(self, bytes: usize) -> u64 {
        Self { cached_bytes: 0, ..self }.full_step().min(self.aligned(bytes / self.held_bytes.max(1)))
    }

    /// Rounds down to whole blocks, or to an even part of one.
    fn aligned(self, rows: usize) -> u64 {
        (if rows < self.block_rows { 1 << rows.max(1).ilog2() } else { rows - rows % self.block_rows }) as u64
    }

    /// What a run that earns its memory holds at first, and can't do without.
    pub fn least_bytes(self) -> usize {
        self.step_within(FIRST_EARNED_BYTES) as usize * self.held_bytes
    }
}

/// Takes the start of `indexes`, up to the next multiple of `step`.
pub(super) fn split_off(indexes: &mut Range<u64>, step: u64) -> Option<Range<u64>> {
    let from = indexes.start;
    indexes.start = from.saturating_add(step - from % step).min(indexes.end);
    (from < indexes.start).then_some(from..indexes.start)
}

pub(crate) struct Pace {
    pub(super) cost: Cost,
    /// The indexes of a chunk.
    pub(super) step: u64,
    /// The chunks that are queued, in the making, finished or with the reader.
    pub(super) depth: usize,
    growth: Option<Growth>,
}

struct Growth {
    share: Arc<Share>,
    last_step: u64,
    last_depth: usize,
    indexes_read: u64,
}

impl Pace {
    /// Full chunks at once, and enough of them to keep `threads` busy.
    pub fn full(cost: Cost, threads: usize) -> Self {
        let step = cost.full_step();
        let wanted = if threads == 1 { 1 } else { 4 * threads };
        let depth = (UNSHARED_BYTES / (step as usize * cost.held_bytes).max(1)).clamp(1, wanted);
        Self { cost, step, depth, growth: None }
    }

    /// One small chunk at first. Reading earns more and larger ones, as far as `share` can grow. So a
    /// reader that stalls holds little, and a full budget slows a run but never stops it.
    pub fn earned(cost: Cost, threads: usize, share: Arc<Share>) -> Self {
        let last_step = cost.step_within(LAST_EARNED_BYTES);
        let growth = Growth { share, last_step, last_depth: threads + 2, indexes_read: 0 };
        Self { cost, step: cost.step_within(FIRST_EARNED_BYTES), depth: 1, growth: Some(growth) }
    }

    /// Notes that the reader is done with a chunk of this many indexes.
    pub(super) fn note_read(&mut self, indexes: u64) {
        let Some(growth) = &mut self.growth else { return };
        growth.indexes_read += indexes;
        let held = self.step * self.depth as u64;
        // A second chunk lets making and sending overlap, so it comes first.
        let (step, depth) = if self.depth == 1 || self.step == growth.last_step {
            (self.step, growth.last_depth.min(self.depth + 1))
        } else {
            (growth.last_step.min(2 * self.step), self.depth)
        };
        let more_bytes = (step * depth as u64 - held) as usize * self.cost.held_bytes;
        if growth.indexes_read >= READS_TO_GROW * held && (more_bytes == 0 || growth.share.grow(more_bytes)) {
            (self.step, self.depth) = (step, depth);
        }
    }
}
