//! The scalar kernel for blocks of several rows: real swaps, from a stored list of groups.

use super::Shape;
use super::blocks::Blocks;
use crate::permute::dice::{Group, roll};
use crate::rows::pack;

pub(in crate::permute) struct Swaps {
    shape: Shape,
    groups: Vec<Group>,
    /// The length and number of each run of equally long groups.
    runs: Vec<(usize, usize)>,
}

impl Swaps {
    pub(super) fn new(shape: Shape) -> Option<Self> {
        (shape.block_rows() > 1).then(|| {
            let groups: Vec<_> = shape.groups().collect();
            let runs = groups.chunk_by(|a, b| a.len == b.len).map(|run| (run[0].len, run.len())).collect();
            Self { shape, groups, runs }
        })
    }

    pub(super) fn write<const N: usize>(&self, blocks: Blocks, out: &mut [[u8; N]]) {
        let Shape { size, take, first } = self.shape;
        // Swapping `u32` is faster than swapping narrower items, so narrow afterwards.
        let mut items = vec![0; size];
        blocks.for_each_panel(&self.groups, 1, take, out, |panel, out| {
            for (row, out) in panel.wanted.zip(out.chunks_exact_mut(take)) {
                items.iter_mut().zip(0..).for_each(|(item, position)| *item = first + position);
                self.shuffle(&panel.words[row..], panel.stride, &mut items);
                out.iter_mut().zip(&items).for_each(|(out, &item)| *out = pack(item));
            }
        });
    }

    #[inline(never)]
    fn shuffle(&self, words: &[u64], stride: usize, mut items: &mut [u32]) {
        let mut words = words.iter().step_by(stride);
        for &(len, groups) in &self.runs {
            macro_rules! unrolled {
                ($($len:literal)*) => {
                    match len {
                        $($len => for &word in words.by_ref().take(groups) {
                            items = swap_group::<$len>(word, items);
                        },)*
                        _ => unreachable!("20! is above the largest product"),
                    }
                };
            }
            unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
        }
    }
}

/// Settles the first `LEN` of the unsettled `items`, and returns the others.
#[inline(always)]
fn swap_group<const LEN: usize>(mut word: u64, items: &mut [u32]) -> &mut [u32] {
    assert!(LEN <= items.len());
    for position in 0..LEN {
        let target = position + roll(&mut word, items.len() - position);
        let base = items.as_mut_ptr();
        // SAFETY: a die is below its bound, so position <= target < items.len().
        unsafe { std::ptr::swap(base.add(position), base.add(target)) };
    }
    &mut items[LEN..]
}
