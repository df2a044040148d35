//! The swaps of a row that may outgrow the cache.
//!
//! Which method is fastest depends on the caches, on who shares them, and on how much of the row is left. All
//! give the same row, so they are timed along the way.

mod buckets;
mod prefetched;
#[cfg(test)]
mod tests;

use std::time::Instant;

use self::buckets::Buckets;
use self::prefetched::Prefetched;
use super::runs::Runs;
use super::swaps::{Item, LoneRow};
use crate::Error;
use crate::permute::dice::{lone_word, roll};
use crate::words::Words;
use crate::workspace::Workspace;

/// So many items are in the cache of any CPU, where plain swaps are fastest.
pub(super) const CACHED_ITEMS: usize = 1 << 18;

/// No group is longer while more than `CACHED_ITEMS` are left.
const LONGEST_GROUP: usize = 3;

/// A shorter row would not repay the memory for buckets.
const MIN_SIZE_FOR_BUCKETS: usize = 1 << 24;

/// The swaps by which a method is timed.
const TRIAL_SWAPS: usize = 1 << 13;

pub(super) struct LongRow<'a, W> {
    runs: &'a Runs,
    /// `None` while a walker has them.
    words: Option<W>,
    items: &'a mut [Item],
    /// The positions that are not yet settled.
    left: usize,
    /// How many of them nobody wants.
    unwanted: usize,
    workspace: Workspace<'a>,
}

impl<'a, W: Words> LongRow<'a, W> {
    pub fn new(
        runs: &'a Runs,
        words: W,
        items: &'a mut [Item],
        take: usize,
        workspace: Workspace<'a>,
    ) -> Self {
        Self {
            runs,
            words: Some(words),
            left: items.len(),
            unwanted: items.len() - take,
            items,
            workspace,
        }
    }

    pub fn shuffle(mut self) -> Result<(), Error> {
        let size = self.items.len();
        // A part of a row already takes a second array. If there is no memory for buckets, the row does without.
        let suits_buckets = size >= MIN_SIZE_FOR_BUCKETS && self.unwanted == 0;
        let mut buckets = suits_buckets
            .then(|| Buckets::new(size, self.workspace).ok())
            .flatten();
        let mut best_of_buckets = None;
        while self.is_long() {
            let plain = self.seconds_per_swap(|row| row.swap_plainly(TRIAL_SWAPS))?;
            let prefetched = self.seconds_per_swap(|row| row.swap_prefetched(TRIAL_SWAPS))?;
            let buckets_lead = best_of_buckets.is_none_or(|best| best < plain.min(prefetched));
            let swaps = (self.left / 4).min(Workspace::STRIDE);
            match &mut buckets {
                Some(buckets) if buckets_lead => {
                    let time = self.seconds_per_swap(|row| buckets.swap_some(row))?;
                    // Noise only ever adds to a time.
                    best_of_buckets = Some(time.min(best_of_buckets.unwrap_or(time)));
                }
                _ if plain <= prefetched => self.swap_plainly(swaps),
                _ => self.swap_prefetched(swaps),
            }
        }
        self.swap_plainly(self.left);
        Ok(())
    }

    fn is_long(&self) -> bool {
        self.left > self.unwanted.max(CACHED_ITEMS)
    }

    /// The first that is not yet settled.
    fn position(&self) -> usize {
        self.items.len() - self.left
    }

    fn lend_words(&mut self) -> W {
        self.words.take().expect("each walker gives them back")
    }

    /// An error if the work has been stopped meanwhile.
    fn seconds_per_swap(&mut self, swap: impl FnOnce(&mut Self)) -> Result<f64, Error> {
        let (began, left) = (Instant::now(), self.left);
        swap(self);
        self.workspace.check()?;
        Ok(began.elapsed().as_secs_f64() / (left - self.left).max(1) as f64)
    }

    fn swap_plainly(&mut self, swaps: usize) {
        let position = self.position();
        let walker = LoneRow {
            words: self.lend_words(),
            items: &mut self.items[position..],
        };
        let (walker, left) = self.runs.walk_tuned(self.left, self.left - swaps, walker);
        (self.words, self.left) = (Some(walker.words), left);
    }

    fn swap_prefetched(&mut self, swaps: usize) {
        let until = (self.left - swaps).max(CACHED_ITEMS);
        let mut waiting = [[0; 2]; prefetched::DELAY];
        let walker = Prefetched::new(self.lend_words(), self.items, &mut waiting);
        let (walker, left) = self.runs.walk_tuned(self.left, until, walker);
        (self.words, self.left) = (Some(walker.finish(left)), left);
    }
}

/// Rolls the group that begins when `left` of `size` positions are left, and gives `visit` each position and its
/// target. A die is below its bound, so position <= target < size.
#[inline(always)]
fn roll_group<const LEN: usize>(
    words: &mut impl Words,
    size: usize,
    left: usize,
    mut visit: impl FnMut(usize, usize),
) {
    let mut word = lone_word(words, left, LEN);
    for offset in 0..LEN {
        let position = size - left + offset;
        visit(position, position + roll(&mut word, left - offset));
    }
}
