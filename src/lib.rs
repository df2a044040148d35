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
//! With `default-features = false` the crate builds without tonic and tokio. The feature `grpc` adds
//! the client, and `server` a server that can be embedded.

// Much of the driver and of the packed encoding serves the server and the CLI.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod audit;
mod cards;
#[cfg(feature = "cli")]
mod cli;
mod error;
#[cfg(feature = "server")]
mod files;
mod fill;
#[cfg(feature = "grpc")]
pub mod grpc;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod internal;
mod job;
mod matches;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "server")]
mod packed;
mod permute;
#[allow(missing_docs)]
mod resample;
mod rows;
mod run;
mod tallying;
mod words;
mod workspace;

pub use cards::{Average, Card, Deals, DealsBuilder, Frequency, Hand, Rank, Search, Suit, Tally};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use error::Error;
pub use fill::Item;
pub use matches::Matches;
pub use permute::{Permutations, PermutationsBuilder};
pub use tallying::{Counter, TallyBuilder};
pub use words::{Format, Key, Keyed, Seeded};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
