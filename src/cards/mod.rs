//! Cards, games and deals, as `docs/deals.md` defines them.

pub(crate) mod boards;
mod builder;
mod card;
mod condition;
mod deals;
mod game;
mod range;
mod read;
mod search;
#[allow(missing_docs)]
mod spec;
pub(crate) mod tally;

pub use builder::DealsBuilder;
pub(crate) use card::mask_of;
pub use card::{Card, Rank, Suit};
#[cfg(feature = "cli")]
pub(crate) use condition::MAX_TEXT_BYTES as MAX_CONDITION_BYTES;
#[cfg(feature = "cli")]
pub(crate) use condition::{Program, TILE, script};
pub use deals::Deals;
pub use game::Hand;
pub(crate) use read::read_cards;
pub use search::Search;
pub use spec::DealSpec;
pub use tally::{Average, Frequency, Tally, TallySpec};
