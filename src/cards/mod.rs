//! Cards, games and deals, as `docs/deals.md` defines them.

mod card;
mod deals;
mod game;
mod read;
mod request;

pub(crate) use card::mask_of;
pub use card::{Card, Rank, Suit};
pub use deals::Deals;
pub use game::Hand;
pub use request::DealsBuilder;
