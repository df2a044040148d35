//! Swaps that lag behind their dice, so that many targets are on their way from memory at once.

use super::LONGEST_GROUP;
use crate::permute::dice::{lone_word, roll};
use crate::permute::kernel::cpu::prefetch;
use crate::permute::kernel::runs::Walker;
use crate::permute::kernel::swaps::Item;
use crate::words::Words;

/// The swaps between a target's prefetch and its use.
pub(super) const DELAY: usize = 64;

pub(super) struct Prefetched<'a, W> {
    words: W,
    items: &'a mut [Item],
    /// The last positions that were rolled, each with its target, as a ring.
    waiting: &'a mut [[u32; 2]; DELAY],
}

impl<'a, W> Prefetched<'a, W> {
    /// `waiting` is all zeros, which are swaps that do nothing. It lies outside, so that the rest fits in registers.
    pub fn new(words: W, items: &'a mut [Item], waiting: &'a mut [[u32; 2]; DELAY]) -> Self {
        Self {
            words,
            items,
            waiting,
        }
    }

    /// Does the swaps that still wait when `left` positions have not been rolled.
    pub fn finish(mut self, left: usize) -> W {
        let next = self.items.len() - left;
        (next..next + DELAY).for_each(|position| self.enqueue(position, 0));
        self.words
    }

    /// Does the swap that has waited longest, and puts this one in its place.
    #[inline(always)]
    fn enqueue(&mut self, position: usize, target: usize) {
        let swap = [position as u32, target as u32];
        let [position, target] = std::mem::replace(&mut self.waiting[position % DELAY], swap);
        self.items.swap(position as usize, target as usize);
    }
}

impl<W: Words> Walker for Prefetched<'_, W> {
    const LONGEST_GROUP: usize = LONGEST_GROUP;

    #[inline(always)]
    fn group<const LEN: usize>(&mut self, left: usize) {
        let mut word = lone_word(&mut self.words, left, LEN);
        for offset in 0..LEN {
            let position = self.items.len() - left + offset;
            let target = position + roll(&mut word, left - offset);
            prefetch(self.items.as_ptr().wrapping_add(target));
            self.enqueue(position, target);
        }
    }
}
