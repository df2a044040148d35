//! Which permutations are asked for, and the check of that.

use std::sync::Arc;

use super::kernel::Shape;
use super::shuffling::Shuffling;
use super::strata::Strata;
use crate::warnings::Warnings;
use crate::words::Origin;
use crate::{Error, invalid, require};

/// The longest row: 4 GiB of `u32`.
const MAX_TAKE: u32 = 1 << 30;

/// Permutations of `0..size`, for a [`Request`](crate::request::Request).
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PermuteSpec {
    /// The number of items.
    pub size: u32,
    /// Keeps only the first values of each row, at most 2^30. Default: all of them.
    pub take: Option<u32>,
    /// Is added to every value, so that 1 gives `1..=size`.
    pub first: u32,
    /// A label for each position. Items move only among positions with equal labels. With `take`, the first
    /// positions must have each label in proportion.
    pub strata: Option<Vec<u32>>,
}

impl PermuteSpec {
    /// Whole permutations of `0..size`.
    pub fn new(size: u32) -> Self {
        Self {
            size,
            ..Self::default()
        }
    }

    pub(crate) fn validate(
        &self,
        origin: &Origin,
        warnings: &mut Warnings,
    ) -> Result<Shuffling, Error> {
        let Self { size, first, .. } = *self;
        let take = self.take.unwrap_or(size);
        require!(size > 0, "size", "size is 0, but must be at least 1");
        require!(take > 0, "take", "take is 0, but must be at least 1");
        require!(
            take <= size,
            "take",
            "take is {take}, but size is only {size}"
        );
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
        if let Some(labels) = self.strata.as_ref().map(Vec::len) {
            require!(
                labels == size as usize,
                "strata",
                "strata has {labels} labels, but size is {size}"
            );
        }
        let strata = self
            .strata
            .as_deref()
            .map(Strata::new)
            .transpose()?
            .map(Arc::new);
        if strata.as_deref().is_some_and(Strata::pin_every_item) {
            let cause = format!(
                "all {size} labels of strata differ, so nothing can move: do they hold a row number or an id?"
            );
            warnings.mistake_in("strata", cause)?;
        }
        let misrepresented = strata.as_deref().filter(|_| !warnings.is_literal);
        if let Some((members, taken)) =
            misrepresented.and_then(|strata| strata.out_of_proportion(take))
        {
            return Err(invalid!(
                "take",
                "take is {take}, but with strata that is no stratified sample: it keeps the first positions, so \
                 every row has {taken} items from a stratum of {members} of the {size}. To sample each stratum, \
                 take whole rows and keep some positions of each; to keep just the first positions, set literal"
            ));
        }
        let shape = Shape {
            size: size as usize,
            take: take as usize,
            first,
        };
        Ok(Shuffling::new(origin, shape, strata.as_ref()))
    }

    /// More than the tables of the validated request take, known before they are built.
    pub(crate) fn table_bytes(&self) -> usize {
        /// A slot, a bound, a position and a share of a group.
        const STRATA_BYTES_PER_POSITION: usize = 16;
        /// A share of a group, for sizes whose groups are listed.
        const GROUP_BYTES_PER_POSITION: usize = 16;
        const MAX_SIZE_TO_LIST_GROUPS: u32 = 1 << 15;

        let take = self.take.unwrap_or(self.size).min(self.size) as usize;
        match self.strata.as_ref().map(Vec::len) {
            Some(labels) => {
                STRATA_BYTES_PER_POSITION * labels + 2 * GROUP_BYTES_PER_POSITION * take.min(labels)
            }
            None if self.size <= MAX_SIZE_TO_LIST_GROUPS => GROUP_BYTES_PER_POSITION * take,
            None => 0,
        }
    }
}
