//! Fairness tests for rows of any origin, as `docs/audit.md` explains them.

mod draws;
mod findings;
mod input;
mod methods;
mod orders;
mod outcome;
mod plot;
mod positions;
mod repeats;
mod report;
#[cfg(test)]
mod tests;

pub(crate) use self::findings::Verdict;
pub(crate) use self::input::{InputFormat, Known, audit_file};
pub(crate) use self::methods::{Shuffle, default_count};
pub(crate) use self::outcome::Audit;
pub(crate) use self::plot::heat_map;
pub(crate) use self::report::{json, text};

pub(crate) const MAX_SIZE: usize = 1_000_000;
