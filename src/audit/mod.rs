//! Fairness tests for rows of any origin, as `docs/audit.md` explains them, and the check of dealt boards.

mod boards;
mod draws;
mod findings;
mod input;
mod methods;
mod orders;
mod plot;
mod repeats;
mod report;
mod table;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use self::boards::BoardCheck;
use self::draws::Draws;
use self::findings::Finding;
pub(crate) use self::findings::Verdict;
pub(crate) use self::input::{Format, audit_file};
use self::input::{Items, Value};
pub(crate) use self::methods::{Method, default_count};
use self::orders::Orders;
pub(crate) use self::plot::heat_map;
pub(crate) use self::report::{json, text};
use self::table::Table;

pub(crate) const MAX_SIZE: usize = 1_000_000;

/// The audit of one method or file.
pub(crate) struct Audit {
    name: String,
    sums: Sums,
    items: Items,
    /// The first row, as it was written.
    sample: Vec<Value<'static>>,
    pub warnings: Vec<String>,
    /// The time that making the rows took, if they were made here.
    time: Option<Duration>,
}

impl Audit {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.sums.findings())
    }
}

/// What is kept of the rows.
#[allow(clippy::large_enum_variant, reason = "an audit has only one")]
enum Sums {
    Orders(Orders),
    Draws(Draws),
}

impl Sums {
    fn add(&mut self, row: &[u32]) {
        match self {
            Self::Orders(orders) => orders.add(row),
            Self::Draws(draws) => draws.add(row),
        }
    }

    fn table(&self) -> &Table {
        match self {
            Self::Orders(orders) => &orders.table,
            Self::Draws(draws) => &draws.table,
        }
    }

    fn findings(&self) -> Vec<Finding> {
        match self {
            Self::Orders(orders) => orders.findings(),
            Self::Draws(draws) => draws.findings(),
        }
    }
}
