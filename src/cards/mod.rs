//! Cards, games and deals, as `docs/deals.md` and `docs/stream-format.md` define them.

mod boards;
mod card;
mod dealing;
mod deck;
mod game;
mod kinds;
mod pile;
mod range;
mod ranged;
#[cfg(test)]
mod ranged_tests;
mod ranges_spec;
mod read;
mod setup;
mod spec;
mod stock;

pub use self::boards::{Board, Boards, Seat, Vulnerable};
pub(crate) use self::card::mask_of;
pub use self::card::{Card, Rank, Suit};
pub(crate) use self::dealing::Dealing;
#[cfg(feature = "server")]
pub(crate) use self::deck::Deck;
pub use self::game::Hand;
pub(crate) use self::game::find_hand;
pub(crate) use self::pile::{FromPile, Pile, Strip};
pub(crate) use self::range::HoleRange;
pub use self::read::read_cards;
pub use self::spec::DealSpec;
