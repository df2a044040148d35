//! What permutations and deals have in common: rows of numbers that an index alone decides.

use std::ops::Range;

use crate::error::require;
use crate::{Error, Stop, memory};

/// The size of a chunk's result: large enough to hide the hand-over, small enough for a core's cache.
pub(crate) const CHUNK_BYTES: usize = 256 << 10;

/// The values that one chunk may touch, which keeps cancelling prompt when rows are short but costly.
const CHUNK_WORK: usize = 1 << 19;

/// The bytes of one little-endian value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    One = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
}

impl Width {
    /// The narrowest width for values up to `max`.
    pub fn holding(max: u64) -> Self {
        match max {
            0..=0xff => Self::One,
            0x100..=0xffff => Self::Two,
            0x1_0000..=0xffff_ffff => Self::Four,
            _ => Self::Eight,
        }
    }

    pub fn bytes(self) -> usize {
        self as usize
    }
}

/// Evaluates `$body` with the constant `$bytes` set to the bytes of `$width`.
macro_rules! with_width {
    ($width:expr, $bytes:ident => $body:expr) => {
        with_width!(@each $width, $bytes, $body, One Two Four Eight)
    };
    (@each $width:expr, $bytes:ident, $body:expr, $($name:ident)*) => {
        match $width {
            $($crate::rows::Width::$name => {
                const $bytes: usize = $crate::rows::Width::$name as usize;
                $body
            })*
        }
    };
}
pub(crate) use with_width;

/// `value` in `N` little-endian bytes.
#[inline(always)]
pub(crate) fn pack<const N: usize>(value: u32) -> [u8; N] {
    *u64::from(value).to_le_bytes().first_chunk().expect("no width is above 8")
}

/// The inverse of [`pack`].
#[inline(always)]
pub(crate) fn unpack<const N: usize>(bytes: [u8; N]) -> u32 {
    let mut wide = [0; 8];
    wide[..N].copy_from_slice(&bytes);
    u64::from_le_bytes(wide) as u32
}

/// Rows in the packed encoding, with their indexes.
pub(crate) struct Chunk {
    pub packed: Vec<u8>,
    pub covered: Range<u64>,
    /// The rows' indexes, if a condition chose them from `covered`.
    pub selected: Option<Vec<u64>>,
}

impl Chunk {
    pub fn len(&self) -> u64 {
        self.selected.as_ref().map_or(self.covered.end - self.covered.start, |selected| selected.len() as u64)
    }

    /// Each row's index and bytes.
    pub fn rows(&self, row_bytes: usize) -> impl Iterator<Item = (u64, &[u8])> {
        let index = |row: usize| {
            self.selected.as_ref().map_or(self.covered.start + row as u64, |selected| selected[row])
        };
        self.packed.chunks_exact(row_bytes).enumerate().map(move |(row, bytes)| (index(row), bytes))
    }

    /// Cuts selected rows into chunks of at most `rows`, which together cover the same indexes.
    pub fn into_pieces(self, rows: usize) -> impl Iterator<Item = Self> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let mut piece = rest.take()?;
            if let Some(selected) = piece.selected.as_mut().filter(|selected| selected.len() > rows) {
                let packed = piece.packed.split_off(piece.packed.len() / selected.len() * rows);
                let covered = selected[rows]..std::mem::replace(&mut piece.covered.end, selected[rows]);
                rest = Some(Self { packed, covered, selected: Some(selected.split_off(rows)) });
            }
            Some(piece)
        })
    }
}

/// A validated request that can make any of its rows, on the calling thread.
pub(crate) trait Source: Clone + Send + Sync + 'static {
    fn row_len(&self) -> usize;

    fn max_value(&self) -> u32;

    /// Rows that share a generator. Work is cut at multiples of this where it can be.
    fn block_rows(&self) -> usize;

    /// Roughly how many values are touched to make one row.
    fn row_work(&self) -> usize;

    /// Fills `out`, a whole number of rows, from row `start` on. `width` holds `max_value`.
    fn write(&self, start: u64, width: Width, out: &mut [u8], stop: &Stop) -> Result<(), Error>;

    fn packed_width(&self) -> Width {
        Width::holding(self.max_value().into())
    }

    fn packed_row_bytes(&self) -> usize {
        self.row_len() * self.packed_width().bytes()
    }

    fn chunk(&self, indexes: Range<u64>) -> Result<Chunk, Error> {
        let mut packed = memory::zeroed((indexes.end - indexes.start) as usize * self.packed_row_bytes())?;
        self.write(indexes.start, self.packed_width(), &mut packed, &Stop::default())?;
        Ok(Chunk { packed, covered: indexes, selected: None })
    }

    /// The rows in a chunk, when each one's result takes `row_bytes`.
    fn chunk_rows(&self, row_bytes: usize) -> usize {
        let rows = (CHUNK_BYTES / row_bytes.max(1)).min(CHUNK_WORK / self.row_work()).max(1);
        if rows < self.block_rows() { 1 << rows.ilog2() } else { rows - rows % self.block_rows() }
    }
}

/// The indexes of `count` rows from `start`.
pub(crate) fn index_range(start: u64, count: u64) -> Result<Range<u64>, Error> {
    require!(
        start.checked_add(count).is_some(),
        "count",
        "start {start} plus count {count} is too large: the sum must be below 2^64"
    );
    Ok(start..start + count)
}

/// Refuses to resume a stream whose seed nobody knows.
pub(crate) fn require_seed_to_resume(start: u64, seed: Option<u64>) -> Result<(), Error> {
    require!(
        start == 0 || seed.is_some(),
        "start",
        "start is {start}, but there is no seed: give the seed of the rows that you want to continue"
    );
    Ok(())
}

/// The given seed, or one from the OS that is below 2^53, so that R and JavaScript keep it exactly.
pub(crate) fn seed_or_drawn(seed: Option<u64>) -> Result<u64, Error> {
    seed.map_or_else(|| getrandom::u64().map(|bits| bits >> 11), Ok)
        .map_err(|error| Error::Internal(format!("cannot draw a seed: {error}")))
}
