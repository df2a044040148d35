//! Steps 1 and 3 to 6 of the stream format, as `docs/stream-format.md` defines it.

mod builder;
mod dice;
mod kernel;
mod permutations;
#[cfg(test)]
mod reference;
#[allow(missing_docs)]
mod spec;
mod strata;
#[cfg(test)]
mod tests;

pub use builder::PermutationsBuilder;
pub(crate) use kernel::prefetch;
pub use permutations::Permutations;
pub use spec::PermuteSpec;
pub(crate) use strata::number_labels;
