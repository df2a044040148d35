//! Cards, games and deals, as `docs/deals.md` defines them.

mod card;
mod condition;
mod deals;
mod game;
mod read;
mod request;
mod search;

pub(crate) use card::mask_of;
pub use card::{Card, Rank, Suit};
#[cfg(feature = "cli")]
pub(crate) use condition::MAX_TEXT_BYTES as MAX_CONDITION_BYTES;
pub use deals::Deals;
pub use game::Hand;
pub use request::DealsBuilder;
pub(crate) use search::Quota;
pub use search::Search;
