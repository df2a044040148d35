//! Rows in the packed encoding, with their indexes.

use std::ops::Range;

#[derive(Default)]
pub(crate) struct Chunk {
    pub packed: Vec<u8>,
    pub covered: Range<u64>,
    /// The rows' indexes, if a condition chose them from `covered`.
    pub selected: Option<Vec<u64>>,
}

impl Chunk {
    pub fn batch(&self) -> Batch<'_> {
        Batch { packed: &self.packed, covered: self.covered.clone(), selected: self.selected.as_deref() }
    }
}

/// A view of a chunk, or of a server's message.
pub(crate) struct Batch<'a> {
    pub packed: &'a [u8],
    pub covered: Range<u64>,
    pub selected: Option<&'a [u64]>,
}

impl Batch<'_> {
    pub fn len(&self) -> u64 {
        self.selected.map_or(self.covered.end - self.covered.start, |selected| selected.len() as u64)
    }

    /// Each row's index and bytes.
    pub fn rows(&self, row_bytes: usize) -> impl Iterator<Item = (u64, &[u8])> {
        let index =
            |row: usize| self.selected.map_or(self.covered.start + row as u64, |selected| selected[row]);
        self.packed.chunks_exact(row_bytes).enumerate().map(move |(row, bytes)| (index(row), bytes))
    }
}
