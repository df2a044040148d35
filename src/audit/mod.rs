//! Fairness tests for rows of any origin, as `docs/audit.md` explains them, and the check of dealt boards.

mod boards;
mod findings;
mod input;
mod methods;
mod plot;
mod repeats;
mod report;
mod tally;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use self::boards::BoardCheck;
pub(crate) use self::findings::Verdict;
pub(crate) use self::input::audit_file;
pub(crate) use self::methods::{Method, default_count};
pub(crate) use self::plot::heat_map;
pub(crate) use self::report::{json, text};
use self::tally::Tally;

const MAX_SIZE: usize = 1_000_000;

/// The audit of one method or file.
pub(crate) struct Audit {
    name: String,
    tally: Tally,
    /// The first row, as it was written.
    sample: Vec<u32>,
    /// The time that making the rows took, if they were made here.
    time: Option<Duration>,
}

impl Audit {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.tally.findings())
    }
}
