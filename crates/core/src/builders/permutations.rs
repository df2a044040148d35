//! A plan for permutations, as a typed table.

use std::marker::PhantomData;
use std::ops::Range;

use super::format::{Format, Keyed, Seeded};
use crate::Error;
use crate::plan::Plan;
use crate::rows::{Item, Width};
use crate::workspace::{Scratch, Stop, zeroed};

/// An endless table of random permutations, in which row `i` depends on the request and `i` alone.
///
/// Cloning is cheap. Rows are made when they are asked for, in any order.
#[derive(Debug, Clone)]
pub struct Permutations<F: Format = Seeded> {
    pub(super) plan: Plan,
    pub(super) format: PhantomData<F>,
}

impl Permutations {
    /// The seed, given or drawn. With it, the same request gives the same rows in every release.
    pub fn seed(&self) -> u64 {
        self.plan
            .origin()
            .seed()
            .expect("a builder with a key gives the type parameter Keyed")
    }
}

impl Permutations<Keyed> {
    /// The [commitment](crate::Key::commitment) of the key.
    pub fn commitment(&self) -> &str {
        self.plan
            .origin()
            .commitment()
            .expect("only a builder with a key gives the type parameter Keyed")
    }
}

impl<F: Format> Permutations<F> {
    /// The number of values in a row.
    pub fn row_len(&self) -> usize {
        self.plan.row_len()
    }

    /// What is surprising in the request, or a mistake in a literal one. Show these to whoever made it.
    pub fn warnings(&self) -> &[String] {
        self.plan.warnings()
    }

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
        self.plan.fill(start, out, &Stop::default())
    }

    /// Row `index`. For many rows, [`fill`](Self::fill) and [`rows`](Self::rows) are far faster.
    ///
    /// ```
    /// let permutations = yates::Permutations::builder(5).seed(1).build()?;
    /// assert_eq!(permutations.row(2), [0, 3, 2, 1, 4]);
    /// # Ok::<(), yates::Error>(())
    /// ```
    ///
    /// # Panics
    /// If a row doesn't fit the memory. [`fill`](Self::fill) returns that as an error.
    pub fn row(&self, index: u64) -> Vec<u32> {
        self.values(index, 1, &Scratch::default())
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// The rows at `indexes`, made on the calling thread as they are needed.
    ///
    /// ```
    /// let draws = yates::Permutations::builder(1_000_000_000).take(6).seed(8).build()?;
    /// let firsts: Vec<u32> = draws.rows(0..3).map(|row| row[0]).collect();
    /// assert_eq!(firsts, [391922662, 942200850, 554062721]);
    /// # Ok::<(), yates::Error>(())
    /// ```
    ///
    /// # Panics
    /// If a row doesn't fit the memory. [`fill`](Self::fill) returns that as an error.
    pub fn rows(&self, indexes: Range<u64>) -> impl Iterator<Item = Vec<u32>> + Send + use<F> {
        let this = self.clone();
        let scratch = Scratch::default();
        self.plan
            .source()
            .cost(self.row_len() * size_of::<u32>())
            .split(indexes)
            .flat_map(move |chunk| {
                let rows = (chunk.end - chunk.start) as usize;
                let mut values = this
                    .values(chunk.start, rows, &scratch)
                    .unwrap_or_else(|error| panic!("{error}"));
                let row_len = this.row_len();
                // A long row is a chunk of its own, and is handed over without a copy.
                (0..rows).map(move |row| match rows {
                    1 => std::mem::take(&mut values),
                    _ => values[row * row_len..][..row_len].to_vec(),
                })
            })
    }

    fn values(&self, start: u64, rows: usize, scratch: &Scratch) -> Result<Vec<u32>, Error> {
        let mut values = zeroed::<u32>(rows * self.row_len())?;
        self.plan.source().write(
            start,
            Width::Four,
            bytemuck::cast_slice_mut(&mut values),
            scratch.workspace(),
        )?;
        for value in &mut values {
            *value = u32::from_le(*value);
        }
        Ok(values)
    }
}
