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

pub(crate) use self::findings::Verdict;
pub(crate) use self::input::{Layout, audit_file};
pub(crate) use self::methods::{Shuffle, default_count};
pub(crate) use self::outcome::Audit;
pub(crate) use self::plot::heat_map;
pub(crate) use self::report::{json, text};

pub(crate) const MAX_SIZE: usize = 1_000_000;
