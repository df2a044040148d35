//! Builders and typed tables, for programs that want rows in a buffer. Each is a thin wrapper of a request
//! or a plan.

mod deals;
mod format;
mod permutations;
mod search;
mod table;
mod tally;

pub use self::deals::{Deals, DealsBuilder};
pub use self::format::{Format, Keyed, Seeded};
pub use self::permutations::{Permutations, PermutationsBuilder};
pub use self::search::Search;
pub use self::table::{Builder, Table};
pub use self::tally::{Counter, TallyBuilder};
