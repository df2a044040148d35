//! Fair, reproducible random permutations and card deals, by the million.
//!
//! Row `i` is a pure function of the request and `i`. Threads, CPU and release never change it, so a
//! job can be resumed, sharded or replayed from a seed and an index.
//!
//! ```
//! let permutations = yates::Permutations::builder(100).first(1).seed(42).build()?;
//! assert_eq!(permutations.row(0)[..3], [82, 44, 63]);
//!
//! let mut rows = vec![0u8; 10_000 * 100];
//! permutations.fill(0, &mut rows)?;
//! assert_eq!(rows[..3], [82, 44, 63]);
//! # Ok::<(), yates::Error>(())
//! ```
//!
//! Rows from a seed are predictable. For cards that people play, use a [`Key`] in its place.
//!
//! The builders suit most programs. To run a function of your own on all cores, or to switch between this
//! machine and a server, see [`request`].
//!
//! With `default-features = false` the crate builds without tonic and tokio. The feature `grpc` adds
//! the client, and `server` a server that can be embedded.

pub mod boards;
mod builders;
mod cards;
mod condition;
pub mod dealer;
#[cfg(feature = "grpc")]
pub mod decoding;
mod error;
#[cfg(feature = "grpc")]
pub mod grpc;
pub mod labels;
mod memory_limit;
mod permute;
pub mod request;
mod rows;
mod run;
pub mod text;
mod warnings;
mod words;
mod workspace;

pub use builders::{
    Counter, Deals, DealsBuilder, Format, Keyed, Permutations, PermutationsBuilder, Search, Seeded,
    TallyBuilder,
};
pub use cards::{Card, Hand, Rank, Suit, read_cards};
pub use condition::tally::{Average, Frequency, Tally};
pub use error::Error;
pub use memory_limit::memory_limit;
pub use request::Matches;
pub use rows::Item;
pub use words::Key;

/// The widest vector instructions that are used on this CPU, such as `"AVX2"`, or `None` if none are.
/// They change the speed, never a result.
///
/// ```
/// println!("{}", yates::vector_backend().unwrap_or("none"));
/// ```
pub fn vector_backend() -> Option<&'static str> {
    permute::Backend::widest().map(permute::Backend::name)
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../tests/released/manual-0.2.0/readme.md")]
#[doc = include_str!("../tests/released/manual-0.2.0/rust.md")]
struct ReleasedManual;
