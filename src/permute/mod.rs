//! Steps 1 and 3 to 6 of the stream format, as `docs/stream-format.md` defines it.

mod dice;
mod kernel;
#[cfg(test)]
pub(crate) mod reference;
mod shuffling;
mod spec;
mod strata;
#[cfg(test)]
mod tests;

pub(crate) use self::kernel::{Backend, ByteTable, DiceRows, Drawn, Layout, Line, Rolls, TILE};
pub(crate) use self::shuffling::Shuffling;
pub use self::spec::PermuteSpec;
