//! Swaps that lag behind their dice, so that many targets are on their way from memory at once.

use super::{LONGEST_GROUP, roll_group};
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
    pub fn finish(self, left: usize) -> W {
        let next = self.items.len() - left;
        (next..next + DELAY).for_each(|position| enqueue(self.waiting, self.items, position, 0));
        self.words
    }
}

/// Does the swap that has waited longest, and puts this one in its place.
#[inline(always)]
fn enqueue(waiting: &mut [[u32; 2]; DELAY], items: &mut [Item], position: usize, target: usize) {
    let swap = [position as u32, target as u32];
    let [position, target] = std::mem::replace(&mut waiting[position % DELAY], swap);
    items.swap(position as usize, target as usize);
}

impl<W: Words> Walker for Prefetched<'_, W> {
    const LONGEST_GROUP: usize = LONGEST_GROUP;

    #[inline(always)]
    fn group<const LEN: usize>(&mut self, left: usize) {
        roll_group::<LEN>(
            &mut self.words,
            self.items.len(),
            left,
            #[inline(always)]
            |position, target| {
                prefetch(self.items.as_ptr().wrapping_add(target));
                enqueue(self.waiting, self.items, position, target);
            },
        );
    }
}
