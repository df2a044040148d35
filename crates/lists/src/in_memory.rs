//! Entries that are held in memory, and writing them in any order.

use std::io::{self, Write};
use std::ops::Range;

use yates_core::Error;

use crate::memory::push;

/// Most of the time would go into waiting for memory. So this many entries are looked up together, and then
/// touched together, which lets the waits overlap.
const GROUP: usize = 256;

/// Each entry begins where the one before it ends.
#[derive(Default)]
pub(super) struct HeldEntries {
    pub text: Vec<u8>,
    /// Where the first begins, and where each ends.
    pub bounds: Offsets,
}

impl HeldEntries {
    #[inline]
    pub fn range(&self, number: u32) -> Range<usize> {
        self.bounds.get(number as usize) as usize..self.bounds.get(number as usize + 1) as usize
    }

    /// Writes the entries that `row` names. `out` should have a buffer.
    pub fn write(&self, row: &[u32], out: &mut impl Write) -> io::Result<()> {
        let mut entries = Vec::with_capacity(GROUP);
        for numbers in row.chunks(GROUP) {
            entries.clear();
            entries.extend(numbers.iter().map(|&number| self.range(number)));
            let touch = |&Range { start, end }: &Range<usize>| {
                self.text[start] ^ self.text[start.midpoint(end)] ^ self.text[end - 1]
            };
            std::hint::black_box(entries.iter().map(touch).fold(0, |all, bytes| all ^ bytes));
            for entry in &entries {
                out.write_all(&self.text[entry.clone()])?;
            }
        }
        Ok(())
    }
}

/// Rising offsets in four bytes each, however long the file is.
#[derive(Default)]
pub(super) struct Offsets {
    low: Vec<u32>,
    /// For each multiple of 2^32, the first entry that has reached it.
    carries: Vec<usize>,
}

impl Offsets {
    #[inline]
    pub fn push(&mut self, offset: u64) -> Result<(), Error> {
        while (self.carries.len() as u64) < offset >> 32 {
            self.carries.push(self.low.len());
        }
        push(&mut self.low, offset as u32)
    }

    pub fn clear(&mut self) {
        self.low.clear();
        self.carries.clear();
    }

    #[inline]
    fn get(&self, entry: usize) -> u64 {
        (self.carries.partition_point(|&first| first <= entry) as u64) << 32
            | u64::from(self.low[entry])
    }
}

#[cfg(test)]
mod tests {
    use super::Offsets;

    #[test]
    fn offsets_beyond_4_gib_come_back() {
        let given = [
            0,
            7,
            (1 << 32) - 1,
            1 << 32,
            (1 << 32) + 7,
            (4 << 32) + 3,
            5 << 32,
        ];
        let mut offsets = Offsets::default();
        given
            .iter()
            .for_each(|&offset| offsets.push(offset).unwrap());
        assert_eq!(std::array::from_fn(|entry| offsets.get(entry)), given);
    }
}
