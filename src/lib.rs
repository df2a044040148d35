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
//! the client, `server` a server that can be embedded, and `audit` the tests of fairness.

#[cfg(feature = "grpc")]
pub mod grpc;
mod memory_limit;
pub mod request;

#[cfg(feature = "audit")]
pub use yates_audit as audit;
pub use yates_core::{
    Average, Builder, Card, Counter, Deals, DealsBuilder, Error, Format, Frequency, Hand, Item,
    Key, Keyed, Matches, Permutations, PermutationsBuilder, Rank, Search, Seeded, Suit, Table,
    Tally, TallyBuilder, labels, read_cards, vector_backend,
};

pub use self::memory_limit::memory_limit;

/// Bridge deals as numbered boards, in PBN and LIN.
pub mod boards {
    pub use yates_bridge::{Board, Boards, LinWriter, PbnWriter};
    pub use yates_core::{Seat, Vulnerable};
}

/// Scripts of the bridge program `dealer`, run unchanged and on all cores.
pub mod dealer {
    pub use yates_bridge::Script;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../tests/released/manual-0.2.0/readme.md")]
#[doc = include_str!("../tests/released/manual-0.2.0/rust.md")]
struct ReleasedManual;
