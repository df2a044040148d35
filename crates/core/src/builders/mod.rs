//! Builders and typed tables, for programs that want rows in a buffer. Each is a thin wrapper of a request
//! or a plan.

mod deals;
mod deals_builder;
mod format;
mod permutations;
mod permutations_builder;
mod search;
mod tally;

pub use self::deals::Deals;
pub use self::deals_builder::DealsBuilder;
pub use self::format::{Format, Keyed, Seeded};
pub use self::permutations::Permutations;
pub use self::permutations_builder::PermutationsBuilder;
pub use self::search::Search;
pub use self::tally::{Counter, TallyBuilder};
