//! Walking from block to block, and drawing each one's words.

use std::ops::Range;

use crate::permute::dice::{Group, draw_block};
use crate::permute::jump::{Generator, advance, next_block};

/// The blocks that hold the rows from some index on.
pub(super) struct Blocks {
    generator: Generator,
    started: bool,
    block_rows: usize,
    /// The rows of the first block that lie before the wanted ones.
    skip: usize,
}

/// The words of one or more whole blocks, and which of their rows are wanted.
pub(super) struct Panel<'a> {
    /// Group after group, `stride` rows each.
    pub words: &'a [u64],
    pub stride: usize,
    pub wanted: Range<usize>,
}

impl Blocks {
    pub fn new(origin: &Generator, block_rows: usize, start: u64) -> Self {
        let generator = advance(origin.clone(), (start / block_rows as u64).into());
        Self { generator, started: false, block_rows, skip: (start % block_rows as u64) as usize }
    }

    #[inline(always)]
    pub fn next_generator(&mut self) -> Generator {
        if self.started {
            self.generator = next_block(&self.generator);
        }
        self.started = true;
        self.generator.clone()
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

    /// Calls `make` with each panel and the part of `out` for its wanted rows. A panel has room for
    /// at least `min_rows` rows, a power of two.
    #[inline(always)]
    pub fn for_each_panel<T>(
        mut self,
        groups: &[Group],
        min_rows: usize,
        row_len: usize,
        mut out: &mut [T],
        mut make: impl FnMut(Panel, &mut [T]),
    ) {
        let rows = self.block_rows.max(min_rows);
        // The padding keeps one row's words out of a single cache set.
        let stride = if rows < 64 { rows } else { rows + 8 };
        let mut words = vec![0; groups.len() * stride];
        while !out.is_empty() {
            let skip = std::mem::take(&mut self.skip);
            let wanted = skip..rows.min(skip + out.len() / row_len);
            for from in (0..wanted.end).step_by(self.block_rows) {
                draw_block(self.next_generator(), groups, self.block_rows, stride, &mut words[from..]);
            }
            let part = out.split_off_mut(..wanted.len() * row_len).expect("no more is wanted than fits");
            make(Panel { words: &words, stride, wanted }, part);
        }
    }
}
