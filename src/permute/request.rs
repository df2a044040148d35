//! A request for permutations, validated once.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::jump::BlockStart;
use super::kernel::{Kernel, Shape};
use super::strata::Strata;
use crate::error::require;
use crate::rows::{Source, Width, seed_or_drawn};
use crate::{Error, Stop, batch, memory};

/// The longest row: 4 GiB of `u32`.
const MAX_TAKE: u32 = 1 << 30;

/// An endless table of random permutations, in which row `i` depends on the request and `i` alone.
///
/// Cloning is cheap. Rows are made when they are asked for, in any order.
#[derive(Clone)]
pub struct Permutations {
    seed: u64,
    stream: u64,
    shape: Shape,
    origin: BlockStart,
    kernel: Arc<Kernel>,
    warnings: Arc<[String]>,
}

/// The options of [`Permutations`].
#[derive(Debug, Clone)]
#[must_use]
pub struct PermutationsBuilder {
    size: u32,
    seed: Option<u64>,
    stream: u64,
    take: Option<u32>,
    first: u32,
    pub(crate) labels: Option<Vec<u32>>,
}

impl PermutationsBuilder {
    /// Fixes the rows. Default: a seed below 2^53 from the OS, which [`Permutations::seed`] returns.
    pub fn seed(self, seed: impl Into<Option<u64>>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Picks one of the seed's 2^64 independent streams. Default: 0.
    pub fn stream(self, stream: u64) -> Self {
        Self { stream, ..self }
    }

    /// Keeps only the first `take` values of each row, at most 2^30. Default: all of them.
    pub fn take(self, take: impl Into<Option<u32>>) -> Self {
        Self { take: take.into(), ..self }
    }

    /// Adds `first` to every value, so that 1 gives `1..=size`. Default: 0.
    pub fn first(self, first: u32) -> Self {
        Self { first, ..self }
    }

    /// Gives each position a label, and moves items only among positions with equal labels, as paired
    /// and blocked designs need. Default: no strata.
    ///
    /// ```
    /// let request = yates::Permutations::builder(6).strata(["a", "a", "a", "b", "b", "b"]);
    /// assert_eq!(request.seed(9).build()?.row(0), [1, 2, 0, 4, 5, 3]);
    /// # Ok::<(), yates::Error>(())
    /// ```
    pub fn strata(self, labels: impl IntoIterator<Item: Hash + Eq>) -> Self {
        let mut numbers = HashMap::new();
        let number = |label| {
            let next = numbers.len() as u32;
            *numbers.entry(label).or_insert(next)
        };
        Self { labels: Some(labels.into_iter().map(number).collect()), ..self }
    }

    /// Validates the request.
    ///
    /// # Errors
    /// If `size` or `take` is 0, `take` is above `size` or 2^30, a value would not fit a `u32`, or
    /// there is not one stratum label for each position.
    pub fn build(self) -> Result<Permutations, Error> {
        let Self { size, stream, first, .. } = self;
        let take = self.take.unwrap_or(size);
        require!(size > 0, "size", "size is 0, but must be at least 1");
        require!(take > 0, "take", "take is 0, but must be at least 1");
        require!(take <= size, "take", "take is {take}, but size is only {size}");
        require!(
            first.checked_add(size - 1).is_some(),
            "first",
            "first is {first}, but with size {size} it can be at most {}, so that values stay below 2^32",
            u32::MAX - (size - 1)
        );
        let field = if self.take.is_some() { "take" } else { "size" };
        require!(
            take <= MAX_TAKE,
            field,
            "{field} is {take}, but a row holds at most {MAX_TAKE} values: keep fewer with take"
        );
        if let Some(labels) = self.labels.as_ref().map(Vec::len) {
            require!(labels == size as usize, "strata", "strata has {labels} labels, but size is {size}");
        }
        let strata = self.labels.map(|labels| Strata::new(&labels).map(Arc::new)).transpose()?;
        let mut warnings = Vec::new();
        if strata.as_deref().is_some_and(Strata::pin_every_item) {
            warnings.push(format!(
                "all {size} labels of strata differ, so nothing can move: do they hold a row number or an id?"
            ));
        }
        let seed = seed_or_drawn(self.seed)?;
        let shape = Shape { size: size as usize, take: take as usize, first };
        let kernel = Arc::new(Kernel::fastest(shape, strata.as_ref()));
        Ok(Permutations {
            seed,
            stream,
            shape,
            origin: BlockStart::origin(seed, stream),
            kernel,
            warnings: warnings.into(),
        })
    }
}

impl Permutations {
    /// Starts a request for permutations of `0..size`.
    pub fn builder(size: u32) -> PermutationsBuilder {
        PermutationsBuilder { size, seed: None, stream: 0, take: None, first: 0, labels: None }
    }

    /// The seed, given or drawn. With it, the same request gives the same rows in every release.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of values in a row.
    pub fn row_len(&self) -> usize {
        self.shape.take
    }

    /// What is valid in the request, but can hardly be meant. Show these to whoever made it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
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
        self.values(index, 1).unwrap_or_else(|error| panic!("{error}"))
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
    pub fn rows(&self, indexes: Range<u64>) -> impl Iterator<Item = Vec<u32>> + Send + use<> {
        let this = self.clone();
        let step = self.chunk_rows(self.row_len() * size_of::<u32>());
        batch::split(indexes, step as u64).flat_map(move |chunk| {
            let rows = (chunk.end - chunk.start) as usize;
            let mut values = this.values(chunk.start, rows).unwrap_or_else(|error| panic!("{error}"));
            let row_len = this.row_len();
            // A long row is a chunk of its own, and is handed over without a copy.
            (0..rows).map(move |row| match rows {
                1 => std::mem::take(&mut values),
                _ => values[row * row_len..][..row_len].to_vec(),
            })
        })
    }

    fn values(&self, start: u64, rows: usize) -> Result<Vec<u32>, Error> {
        let mut values = memory::zeroed::<u32>(rows * self.row_len())?;
        self.write(start, Width::Four, bytemuck::cast_slice_mut(&mut values), &Stop::default())?;
        for value in &mut values {
            *value = u32::from_le(*value);
        }
        Ok(values)
    }
}

impl Source for Permutations {
    fn row_len(&self) -> usize {
        self.shape.take
    }

    fn max_value(&self) -> u32 {
        self.shape.first + (self.shape.size - 1) as u32
    }

    fn block_rows(&self) -> usize {
        self.shape.block_rows()
    }

    fn row_work(&self) -> usize {
        self.kernel.row_work(self.shape)
    }

    fn write(&self, start: u64, width: Width, out: &mut [u8], stop: &Stop) -> Result<(), Error> {
        self.kernel.write(self.origin, self.shape.block_rows(), start, width, out, stop)
    }
}

impl fmt::Debug for Permutations {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Permutations")
            .field("size", &self.shape.size)
            .field("seed", &self.seed)
            .field("stream", &self.stream)
            .field("take", &self.shape.take)
            .field("first", &self.shape.first)
            .finish_non_exhaustive()
    }
}
