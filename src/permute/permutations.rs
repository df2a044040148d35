//! A validated request for permutations.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::kernel::{Kernel, Shape};
use super::strata::Strata;
use crate::Error;
use crate::rows::{Source, Width};
use crate::words::{AnyGenerator, Format, Keyed, Origin, Seeded};
use crate::workspace::{Scratch, Workspace, zeroed};

/// An endless table of random permutations, in which row `i` depends on the request and `i` alone.
///
/// Cloning is cheap. Rows are made when they are asked for, in any order.
#[derive(Clone)]
pub struct Permutations<F: Format = Seeded> {
    origin: Origin,
    shape: Shape,
    generator: AnyGenerator,
    kernel: Arc<Kernel>,
    warnings: Arc<[String]>,
    format: PhantomData<F>,
}

impl Permutations {
    pub(super) fn new(
        origin: Origin,
        shape: Shape,
        strata: Option<Arc<Strata>>,
        warnings: Vec<String>,
    ) -> Self {
        let generator = origin.generator(shape.size as u32);
        let kernel = Arc::new(Kernel::fastest(shape, strata.as_ref()));
        Self { origin, shape, generator, kernel, warnings: warnings.into(), format: PhantomData }
    }

    /// The seed, given or drawn. With it, the same request gives the same rows in every release.
    pub fn seed(&self) -> u64 {
        self.origin.seed().expect("a builder with a key gives the type parameter Keyed")
    }
}

impl Permutations<Keyed> {
    /// The [commitment](crate::Key::commitment) of the key.
    pub fn commitment(&self) -> &str {
        self.origin.commitment().expect("only a builder with a key gives the type parameter Keyed")
    }
}

impl<F: Format> Permutations<F> {
    /// Inside the crate, the default type parameter stands for either format.
    pub(crate) fn cast<To: Format>(self) -> Permutations<To> {
        let Self { origin, shape, generator, kernel, warnings, .. } = self;
        Permutations { origin, shape, generator, kernel, warnings, format: PhantomData }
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
        self.values(index, 1, &Scratch::default()).unwrap_or_else(|error| panic!("{error}"))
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
        self.cost(self.row_len() * size_of::<u32>()).split(indexes).flat_map(move |chunk| {
            let rows = (chunk.end - chunk.start) as usize;
            let mut values =
                this.values(chunk.start, rows, &scratch).unwrap_or_else(|error| panic!("{error}"));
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
        self.write(start, Width::Four, bytemuck::cast_slice_mut(&mut values), scratch.workspace())?;
        for value in &mut values {
            *value = u32::from_le(*value);
        }
        Ok(values)
    }
}

impl<F: Format> Source for Permutations<F> {
    fn origin(&self) -> &Origin {
        &self.origin
    }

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
        self.kernel.row_work()
    }

    fn write(&self, start: u64, width: Width, out: &mut [u8], workspace: Workspace) -> Result<(), Error> {
        self.kernel.write(&self.generator, start, width, out, workspace)
    }
}

impl<F: Format> fmt::Debug for Permutations<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Permutations")
            .field("size", &self.shape.size)
            .field("origin", &format_args!("{}", self.origin))
            .field("stream", &self.origin.stream())
            .field("take", &self.shape.take)
            .field("first", &self.shape.first)
            .finish_non_exhaustive()
    }
}
