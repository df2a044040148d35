//! Permutations as a typed table.

use std::hash::Hash;
use std::ops::Range;

use super::format::{Format, Seeded};
use super::table::{Builder, Table};
use crate::permute::PermuteSpec;
use crate::rows::Width;
use crate::workspace::{Scratch, zeroed};
use crate::{Error, labels};

/// An endless table of random permutations, in which row `i` depends on the request and `i` alone.
///
/// Rows are made when they are asked for, in any order.
pub type Permutations<F = Seeded> = Table<PermuteSpec, F>;

/// The options of [`Permutations`].
pub type PermutationsBuilder<F = Seeded> = Builder<PermuteSpec, F>;

impl Permutations {
    /// Starts a request for permutations of `0..size`.
    pub fn builder(size: u32) -> PermutationsBuilder {
        Builder::new(PermuteSpec::new(size))
    }
}

impl<F: Format> PermutationsBuilder<F> {
    /// Keeps only the first `take` values of each row, at most 2^30. Default: all of them.
    pub fn take(mut self, take: impl Into<Option<u32>>) -> Self {
        self.spec.take = take.into();
        self
    }

    /// Adds `first` to every value, so that 1 gives `1..=size`. Default: 0.
    pub fn first(mut self, first: u32) -> Self {
        self.spec.first = first;
        self
    }

    /// Gives each position a label, and moves items only among positions with equal labels, as paired
    /// and blocked designs need. Default: no strata.
    ///
    /// ```
    /// let request = yates::Permutations::builder(6).strata(["a", "a", "a", "b", "b", "b"]);
    /// assert_eq!(request.seed(9).build()?.row(0), [1, 2, 0, 4, 5, 3]);
    /// # Ok::<(), yates::Error>(())
    /// ```
    pub fn strata(mut self, labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        self.spec.strata = Some(labels::numbered(labels));
        self
    }

    /// Validates the request.
    ///
    /// # Errors
    /// If `size` or `take` is 0, `take` is above `size` or 2^30, a value would not fit a `u32`, or
    /// there is not one stratum label for each position. Unless it is literal, also if all labels differ, or
    /// the first `take` positions don't have each label in proportion.
    pub fn build(self) -> Result<Permutations<F>, Error> {
        self.validate()
    }
}

impl<F: Format> Permutations<F> {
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
