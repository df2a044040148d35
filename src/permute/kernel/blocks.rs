//! Walking from block to block, and drawing each one's words.

use std::ops::Range;

use rand_xoshiro::rand_core::Rng;

use super::cpu::tuned;
use crate::permute::dice::Group;
use crate::permute::jump::{BlockStart, Generator};

/// The blocks that hold the rows from some index on.
pub(super) struct Blocks {
    block: BlockStart,
    started: bool,
    pub block_rows: usize,
    /// The rows of the first block that lie before the wanted ones.
    pub skip: usize,
}

/// The words of a block, and which of their rows are wanted.
pub(super) struct Panel<'a> {
    /// Group after group, `stride` rows each.
    pub words: &'a [u64],
    pub stride: usize,
    pub wanted: Range<usize>,
}

impl Blocks {
    pub fn new(origin: BlockStart, block_rows: usize, start: u64) -> Self {
        let block = origin.advance((start / block_rows as u64).into());
        Self { block, started: false, block_rows, skip: (start % block_rows as u64) as usize }
    }

    #[inline(always)]
    pub fn next_generator(&mut self) -> Generator {
        if self.started {
            self.block = self.block.next();
        }
        self.started = true;
        self.block.generator()
    }

    /// Calls `make` with each block's generator, its rows to skip, and the part of `out` for the rest.
    pub fn for_each_block<T>(
        mut self,
        row_len: usize,
        mut out: &mut [T],
        mut make: impl FnMut(Generator, usize, &mut [T]),
    ) {
        while !out.is_empty() {
            let skip = std::mem::take(&mut self.skip);
            let (part, rest) = out.split_at_mut(out.len().min((self.block_rows - skip) * row_len));
            make(self.next_generator(), skip, part);
            out = rest;
        }
    }

    /// Calls `make` with each panel and the part of `out` for its wanted rows.
    #[inline(always)]
    pub fn for_each_panel<T>(
        mut self,
        groups: &[Group],
        row_len: usize,
        mut out: &mut [T],
        mut make: impl FnMut(Panel, &mut [T]),
    ) {
        let rows = self.block_rows;
        // The padding keeps one row's words out of a single cache set.
        let stride = rows + 8;
        let mut words = vec![0; groups.len() * stride];
        while !out.is_empty() {
            let skip = std::mem::take(&mut self.skip);
            let wanted = skip..rows.min(skip + out.len() / row_len);
            self.draw(groups, stride, &mut words);
            let part = out.split_off_mut(..wanted.len() * row_len).expect("no more is wanted than fits");
            make(Panel { words: &words, stride, wanted }, part);
        }
    }

    #[inline(never)]
    fn draw(&mut self, groups: &[Group], stride: usize, words: &mut [u64]) {
        tuned(
            #[inline(always)]
            || {
                let mut generator = self.next_generator();
                for (&group, column) in groups.iter().zip(words.chunks_exact_mut(stride)) {
                    draw_column(group, &mut generator, &mut column[..self.block_rows]);
                }
            },
        );
    }
}

/// Fills `words` with accepted words. Up to 1 in 16 is rejected, too many for a branch, so a rejected
/// word is overwritten instead.
#[inline(always)]
fn draw_column(group: Group, generator: &mut Generator, words: &mut [u64]) {
    const UNROLLED: usize = 8;
    let mut filled = 0;
    while filled + UNROLLED <= words.len() {
        for _ in 0..UNROLLED {
            let word = generator.next_u64();
            // SAFETY: `filled` has grown by less than UNROLLED since it was checked.
            unsafe { *words.get_unchecked_mut(filled) = word };
            filled += usize::from(group.accepts(word));
        }
    }
    words[filled..].fill_with(|| group.word(generator));
}
