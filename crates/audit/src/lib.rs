//! Fairness tests for rows of any origin, as `docs/audit.md` explains them.

mod draws;
mod duplicates;
mod exact_tails;
mod findings;
mod input;
mod item;
#[cfg(test)]
mod malformed_tests;
mod methods;
mod orders;
mod outcome;
mod plot;
mod positions;
mod repeats;
mod report;
mod sorted;
#[cfg(test)]
mod tests;

pub use self::findings::Verdict;
pub use self::input::{ColumnPicks, Layout, audit_file};
pub use self::methods::{Shuffle, default_count};
pub use self::outcome::Audit;
pub use self::plot::heat_map;
pub use self::report::{json, text};

/// The most items that are audited.
pub const MAX_SIZE: usize = 1_000_000;
