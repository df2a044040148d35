//! Filling a caller's buffer on rayon.

use std::ops::Range;
use std::sync::Arc;

use crate::error::require;
use crate::rows::{Source, Span, Width};
use crate::run::{Cost, Stage, on_current_pool};
use crate::workspace::{Stop, Workspace};
use crate::{Deals, Error, Format, Permutations};

/// An integer type that rows can be written as: `u8` to `u64`, `i8` to `i64`, and `usize`.
pub trait Item: sealed::Integer {}

mod sealed {
    pub trait Integer: bytemuck::Pod + Send {
        const MAX: u64;
    }
}

macro_rules! items {
    ($($integer:ty)*) => {$(
        impl sealed::Integer for $integer {
            const MAX: u64 = <$integer>::MAX as u64;
        }
        impl Item for $integer {}
    )*};
}
items!(u8 u16 u32 u64 usize i8 i16 i32 i64);

impl<F: Format> Permutations<F> {
    /// Fills `out` with whole rows, from row `start` on, in parallel on the current rayon pool.
    ///
    /// ```
    /// let permutations = yates::Permutations::builder(52).seed(42).build()?;
    /// let mut rows = vec![0u8; 100_000 * 52];
    /// permutations.fill(0, &mut rows)?;
    /// assert_eq!(rows[52..57], [16, 30, 27, 35, 43]);
    /// # Ok::<(), yates::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `out` is not a whole number of rows, `T` is too narrow, the indexes reach 2^64 − 1, or there
    /// is no memory for making a row.
    pub fn fill<T: Item>(&self, start: u64, out: &mut [T]) -> Result<(), Error> {
        fill(self, start, out, Arc::default())
    }
}

impl<F: Format> Deals<F> {
    /// Fills `out` with the [card codes](crate::Card::code) of whole deals, from deal `start` on, in
    /// parallel on the current rayon pool.
    ///
    /// # Errors
    /// If `out` is not a whole number of deals, or the indexes reach 2^64 − 1.
    pub fn fill<T: Item>(&self, start: u64, out: &mut [T]) -> Result<(), Error> {
        fill(self, start, out, Arc::default())
    }
}

pub(crate) fn fill<T: Item>(
    source: &impl Source,
    start: u64,
    out: &mut [T],
    stop: Arc<Stop>,
) -> Result<(), Error> {
    let (row_len, max) = (source.row_len(), source.max_value());
    let name = std::any::type_name::<T>();
    require!(u64::from(max) <= T::MAX, "out", "values go up to {max}, but {name} stops at {}", T::MAX);
    require!(
        out.len().is_multiple_of(row_len),
        "out",
        "the buffer holds {} values, which is not a whole number of rows of {row_len}",
        out.len()
    );
    let indexes = Span { start, count: Some((out.len() / row_len) as u64), end: None }.indexes()?;
    fill_bytes(source, indexes, Width::holding(T::MAX), bytemuck::cast_slice_mut(out), stop)
}

/// Whether `fill` makes these rows soon, and on the calling thread alone.
pub(crate) fn is_brief(source: &impl Source, start: u64, rows: u64) -> bool {
    Filling { source, width: Width::One }.cost().is_brief(start..start.saturating_add(rows))
}

fn fill_bytes(
    source: &impl Source,
    indexes: Range<u64>,
    width: Width,
    out: &mut [u8],
    stop: Arc<Stop>,
) -> Result<(), Error> {
    let stage = Filling { source, width };
    on_current_pool(Arc::new(stage), out, indexes, stop, |_| ()).map(drop)
}

/// The stage whose chunks are pieces of the caller's buffer.
struct Filling<'a, S> {
    source: &'a S,
    width: Width,
}

impl<'a, S: Source> Stage for Filling<'a, S> {
    type Chunk = &'a mut [u8];
    /// What has not been handed out.
    type Progress = &'a mut [u8];

    fn cost(&self) -> Cost {
        // The buffer exists already, so only the work limits a chunk.
        self.source.cost(0)
    }

    fn prepare(&self, rest: &mut &'a mut [u8], indexes: &Range<u64>, piece: &mut &'a mut [u8]) {
        let bytes = (indexes.end - indexes.start) as usize * self.source.row_len() * self.width.bytes();
        *piece = rest.split_off_mut(..bytes).expect("the chunks add up to the buffer");
    }

    fn map(&self, indexes: Range<u64>, piece: &mut &'a mut [u8], workspace: Workspace) -> Result<(), Error> {
        self.source.write(indexes.start, self.width, piece, workspace)?;
        if cfg!(target_endian = "big") {
            piece.chunks_exact_mut(self.width.bytes()).for_each(<[u8]>::reverse);
        }
        Ok(())
    }
}
