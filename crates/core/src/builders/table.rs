//! What typed permutations and deals share, and what their builders do.

use std::marker::PhantomData;

use super::format::{Format, Keyed, Seeded};
use crate::plan::Plan;
use crate::request::{Request, Subject};
use crate::words::Chance;
use crate::workspace::Stop;
use crate::{Error, Item, Key};

/// [`Permutations`](super::Permutations) or [`Deals`](super::Deals). Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Table<Spec, F: Format> {
    pub(super) plan: Plan,
    kind: PhantomData<(Spec, F)>,
}

impl<Spec> Table<Spec, Seeded> {
    /// The seed, given or drawn. With it, the same request gives the same rows in every release.
    pub fn seed(&self) -> u64 {
        let seed = self.plan.origin().seed();
        seed.expect("a builder with a key gives the type parameter Keyed")
    }
}

impl<Spec> Table<Spec, Keyed> {
    /// The [commitment](crate::Key::commitment) of the key.
    pub fn commitment(&self) -> &str {
        let commitment = self.plan.origin().commitment();
        commitment.expect("only a builder with a key gives the type parameter Keyed")
    }
}

impl<Spec, F: Format> Table<Spec, F> {
    /// The number of values in a row, or of cards in a deal.
    pub fn row_len(&self) -> usize {
        self.plan.row_len()
    }

    /// What is surprising in the request, or a mistake in a literal one. Show these to whoever made it.
    pub fn warnings(&self) -> &[String] {
        self.plan.warnings()
    }

    /// Fills `out` with whole rows, from row `start` on, in parallel on the current rayon pool. A deal is a row
    /// of [card codes](crate::Card::code).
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
}

/// The options of a [`Table`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Builder<Spec, F: Format> {
    pub(super) spec: Spec,
    pub(super) chance: Chance,
    literal: bool,
    format: PhantomData<F>,
}

impl<Spec> Builder<Spec, Seeded> {
    pub(super) fn new(spec: Spec) -> Self {
        Self {
            spec,
            chance: Chance::default(),
            literal: false,
            format: PhantomData,
        }
    }

    /// Fixes the rows, which are then predictable. For cards that people play, use [`key`](Self::key).
    ///
    /// Deals need one of the two. Permutations otherwise get a seed below 2^53 from the OS.
    pub fn seed(mut self, seed: impl Into<Option<u64>>) -> Self {
        self.chance.seed = seed.into();
        self
    }

    /// Makes the rows secret: stream format 2, in which `key` takes the place of a seed.
    pub fn key(mut self, key: Key) -> Builder<Spec, Keyed> {
        self.chance.key = Some(key);
        Builder {
            spec: self.spec,
            chance: self.chance,
            literal: self.literal,
            format: PhantomData,
        }
    }
}

impl<Spec> Builder<Spec, Keyed> {
    /// Public text of up to 1,024 bytes that changes every row. It should come from outside, after the key's
    /// commitment was published, so that the key can't have been picked for its rows. Default: empty.
    pub fn salt(mut self, salt: impl Into<String>) -> Self {
        self.chance.salt = salt.into();
        self
    }
}

impl<Spec: Into<Subject>, F: Format> Builder<Spec, F> {
    /// Picks one of the seed's or key's 2^64 independent streams. Default: 0.
    pub fn stream(mut self, stream: u64) -> Self {
        self.chance.stream = stream;
        self
    }

    /// Does exactly what is written, and so allows likely mistakes in strata, searches and tallies. Default: off.
    pub fn literal(mut self, literal: bool) -> Self {
        self.literal = literal;
        self
    }

    pub(super) fn validate(self) -> Result<Table<Spec, F>, Error> {
        let mut request = Request::new(self.spec);
        (request.chance, request.literal) = (self.chance, self.literal);
        let plan = request.validate()?;
        Ok(Table {
            plan,
            kind: PhantomData,
        })
    }
}
