//! Stream format 1, as `docs/stream-format.md` defines it.

mod dice;
mod jump;
mod kernel;
#[cfg(test)]
mod reference;
mod request;
mod strata;
#[cfg(test)]
mod tests;

pub use request::{Permutations, PermutationsBuilder};
