//! Cards, games and deals, as `docs/deals.md` defines them.

mod builder;
mod card;
mod condition;
mod deals;
mod game;
mod read;
mod search;
#[allow(missing_docs)]
mod spec;

pub use builder::DealsBuilder;
pub(crate) use card::mask_of;
pub use card::{Card, Rank, Suit};
#[cfg(feature = "cli")]
pub(crate) use condition::MAX_TEXT_BYTES as MAX_CONDITION_BYTES;
pub use deals::Deals;
pub use game::Hand;
pub(crate) use read::read_cards;
pub use search::Search;
pub use spec::DealSpec;
