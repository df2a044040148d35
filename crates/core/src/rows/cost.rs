//! What rows cost, and so how many of them make a chunk.

use std::ops::Range;

/// A full chunk's result: large enough to hide the hand-over, small enough for a core's cache.
const CHUNK_BYTES: usize = 256 << 10;

/// The values that a full chunk may touch, which keeps cancelling prompt when rows are short but costly.
pub(crate) const CHUNK_WORK: usize = 1 << 19;

/// Much of a row's work can't be shared, so more threads would gain next to nothing.
const MAX_THREADS_PER_ROW: u64 = 8;

/// What one index costs a run.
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
        let by_work = CHUNK_WORK / self.work.max(1);
        let by_cache = CHUNK_BYTES / self.cached_bytes.max(1);
        self.aligned(by_work.min(by_cache).max(self.least_rows))
    }

    /// The indexes of a chunk that holds at most `bytes`, or one. It may outgrow the cache, and be twice as
    /// much work as a full one.
    pub fn step_within(self, bytes: usize) -> u64 {
        let by_work = (2 * CHUNK_WORK / self.work.max(1)).max(self.least_rows);
        self.aligned(by_work.min(bytes / self.held_bytes.max(1)))
    }

    /// Roughly how many values or bytes are touched for a chunk.
    pub fn work_of(self, indexes: &Range<u64>) -> usize {
        let len = (indexes.end - indexes.start) as usize;
        self.work.max(self.held_bytes).saturating_mul(len)
    }

    /// Cuts `indexes` into full chunks.
    pub fn split(self, mut indexes: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        std::iter::from_fn(move || split_off(&mut indexes, self.full_step()))
    }

    /// Whether `indexes` are more than one full chunk.
    pub fn can_be_shared(self, indexes: Range<u64>) -> bool {
        self.split(indexes).nth(1).is_some()
    }

    /// Whether `indexes` are one chunk of ordinary work, which takes a few milliseconds at most.
    pub fn is_brief(self, indexes: Range<u64>) -> bool {
        self.work <= CHUNK_WORK && !self.can_be_shared(indexes)
    }

    /// The threads that may work on each row, if so many are made at once. Only long rows ask for `all_threads`.
    pub fn threads_per_row(self, rows: u64, all_threads: impl FnOnce() -> usize) -> usize {
        if self.work <= CHUNK_WORK {
            return 1;
        }
        (all_threads() as u64 / rows.max(1)).clamp(1, MAX_THREADS_PER_ROW) as usize
    }

    /// Rounds down to whole blocks, or to an even part of one.
    fn aligned(self, rows: usize) -> u64 {
        let rounded = if rows < self.block_rows {
            1 << rows.max(1).ilog2()
        } else {
            rows - rows % self.block_rows
        };
        rounded as u64
    }
}

/// Takes the start of `indexes`, up to the next multiple of `step`.
pub(crate) fn split_off(indexes: &mut Range<u64>, step: u64) -> Option<Range<u64>> {
    let from = indexes.start;
    indexes.start = from.saturating_add(step - from % step).min(indexes.end);
    (from < indexes.start).then_some(from..indexes.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_has_its_least_rows_however_long_or_costly_they_are() {
        for (work, cached_bytes) in [(CHUNK_WORK, 1), (1, CHUNK_BYTES)] {
            let cost = Cost {
                block_rows: 1024,
                least_rows: 64,
                work,
                cached_bytes,
                held_bytes: cached_bytes,
            };
            assert_eq!(cost.full_step(), 64);
        }
    }

    #[test]
    fn only_long_rows_get_the_threads_that_other_rows_leave() {
        let cost = |work| Cost {
            block_rows: 1,
            least_rows: 1,
            work,
            cached_bytes: 0,
            held_bytes: 0,
        };
        let long = cost(CHUNK_WORK + 1);
        assert_eq!(
            [1, 2, 3, 9].map(|rows| long.threads_per_row(rows, || 4)),
            [4, 2, 1, 1]
        );
        assert_eq!(cost(CHUNK_WORK).threads_per_row(1, || unreachable!()), 1);
    }
}
