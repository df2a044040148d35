//! How Rust programs state a request for permutations.

use std::hash::Hash;
use std::marker::PhantomData;

use super::format::{Format, Keyed, Seeded};
use super::permutations::Permutations;
use crate::permute::PermuteSpec;
use crate::request::Request;
use crate::words::Chance;
use crate::{Error, Key, labels};

/// The options of [`Permutations`].
#[derive(Debug, Clone)]
#[must_use]
pub struct PermutationsBuilder<F: Format = Seeded> {
    spec: PermuteSpec,
    chance: Chance,
    literal: bool,
    format: PhantomData<F>,
}

impl Permutations {
    /// Starts a request for permutations of `0..size`.
    pub fn builder(size: u32) -> PermutationsBuilder {
        PermutationsBuilder {
            spec: PermuteSpec::new(size),
            chance: Chance::default(),
            literal: false,
            format: PhantomData,
        }
    }
}

impl PermutationsBuilder {
    /// Fixes the rows. Default: a seed below 2^53 from the OS, which [`Permutations::seed`] returns.
    pub fn seed(mut self, seed: impl Into<Option<u64>>) -> Self {
        self.chance.seed = seed.into();
        self
    }

    /// Makes the rows secret: stream format 2, in which `key` takes the place of a seed.
    pub fn key(mut self, key: Key) -> PermutationsBuilder<Keyed> {
        self.chance.key = Some(key);
        PermutationsBuilder {
            spec: self.spec,
            chance: self.chance,
            literal: self.literal,
            format: PhantomData,
        }
    }
}

impl PermutationsBuilder<Keyed> {
    /// Public text of up to 1,024 bytes that changes every row. It should come from outside, after the key's
    /// commitment was published, so that the key can't have been picked for its rows. Default: empty.
    pub fn salt(mut self, salt: impl Into<String>) -> Self {
        self.chance.salt = salt.into();
        self
    }
}

impl<F: Format> PermutationsBuilder<F> {
    /// Picks one of the seed's or key's 2^64 independent streams. Default: 0.
    pub fn stream(mut self, stream: u64) -> Self {
        self.chance.stream = stream;
        self
    }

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

    /// Does exactly what is written, and so allows likely mistakes in `strata`. Default: off.
    pub fn literal(mut self, literal: bool) -> Self {
        self.literal = literal;
        self
    }

    /// Validates the request.
    ///
    /// # Errors
    /// If `size` or `take` is 0, `take` is above `size` or 2^30, a value would not fit a `u32`, or
    /// there is not one stratum label for each position. Unless it is literal, also if all labels differ, or
    /// the first `take` positions don't have each label in proportion.
    pub fn build(self) -> Result<Permutations<F>, Error> {
        let plan = Request {
            chance: self.chance,
            literal: self.literal,
            ..Request::new(self.spec)
        }
        .validate()?;
        Ok(Permutations {
            plan,
            format: PhantomData,
        })
    }
}
