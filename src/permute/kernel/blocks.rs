//! Walking from block to block.

use crate::Error;
use crate::permute::jump::{BlockStart, Generator};

/// The blocks that hold the rows from some index on.
pub(super) struct Blocks {
    block: BlockStart,
    started: bool,
    pub block_rows: usize,
    /// The rows of the first block that lie before the wanted ones.
    pub skip: usize,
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
        mut make: impl FnMut(Generator, usize, &mut [T]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while !out.is_empty() {
            let skip = std::mem::take(&mut self.skip);
            let (part, rest) = out.split_at_mut(out.len().min((self.block_rows - skip) * row_len));
            make(self.next_generator(), skip, part)?;
            out = rest;
        }
        Ok(())
    }
}
