//! Filling a caller's buffer on rayon.

use rayon::prelude::*;

use crate::error::require;
use crate::rows::{Source, Width, index_range};
use crate::{Deals, Error, Permutations, Stop, batch};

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

impl Permutations {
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
        fill(self, start, out, &Stop::default())
    }

    #[doc(hidden)]
    pub fn fill_until<T: Item>(&self, start: u64, out: &mut [T], stop: &Stop) -> Result<(), Error> {
        fill(self, start, out, stop)
    }
}

impl Deals {
    /// Fills `out` with the [card codes](crate::Card::code) of whole deals, from deal `start` on, in
    /// parallel on the current rayon pool.
    ///
    /// # Errors
    /// If `out` is not a whole number of deals, or the indexes reach 2^64 − 1.
    pub fn fill<T: Item>(&self, start: u64, out: &mut [T]) -> Result<(), Error> {
        fill(self, start, out, &Stop::default())
    }

    #[doc(hidden)]
    pub fn fill_until<T: Item>(&self, start: u64, out: &mut [T], stop: &Stop) -> Result<(), Error> {
        fill(self, start, out, stop)
    }
}

fn fill<T: Item>(source: &impl Source, start: u64, out: &mut [T], stop: &Stop) -> Result<(), Error> {
    let (row_len, max) = (source.row_len(), source.max_value());
    let name = std::any::type_name::<T>();
    require!(u64::from(max) <= T::MAX, "out", "values go up to {max}, but {name} stops at {}", T::MAX);
    require!(
        out.len().is_multiple_of(row_len),
        "out",
        "the buffer holds {} values, which is not a whole number of rows of {row_len}",
        out.len()
    );
    let indexes = index_range(start, (out.len() / row_len) as u64)?;
    let width = Width::holding(T::MAX);
    let mut rest: &mut [u8] = bytemuck::cast_slice_mut(out);
    // The buffer exists already, so only the work limits a chunk.
    let chunks: Vec<_> = batch::split(indexes, source.chunk_rows(0) as u64)
        .map(|chunk| {
            let bytes = (chunk.end - chunk.start) as usize * row_len * width.bytes();
            (chunk.start, rest.split_off_mut(..bytes).expect("the chunks add up to the buffer"))
        })
        .collect();
    let write = |(start, chunk): (u64, &mut [u8])| {
        stop.check()?;
        source.write(start, width, chunk, stop)?;
        if cfg!(target_endian = "big") {
            chunk.chunks_exact_mut(width.bytes()).for_each(<[u8]>::reverse);
        }
        Ok(())
    };
    if chunks.len() == 1 {
        chunks.into_iter().try_for_each(write)
    } else {
        // A chunk is long enough to be worth stealing on its own, which evens out the threads.
        chunks.into_par_iter().with_max_len(1).try_for_each(write)
    }
}
