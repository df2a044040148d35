//! What an audit has found out about some rows.

use std::time::Duration;

use super::draws::Draws;
use super::findings::{Finding, Verdict};
use super::item::Item;
use super::orders::Orders;
use super::positions::PositionTable;

/// The audit of one method or file.
pub struct Audit {
    pub(crate) name: String,
    pub(crate) evidence: Evidence,
    /// By their numbers in the tests. Any that never came may be missing at the end.
    pub(crate) items: Vec<Item>,
    /// The first row, as it was written.
    pub(crate) sample: Vec<Item>,
    /// The time that making the rows took, if they were made here.
    pub(crate) time: Option<Duration>,
}

impl Audit {
    pub(crate) fn of_file(
        name: &str,
        evidence: Evidence,
        items: Vec<Item>,
        sample: Vec<Item>,
    ) -> Self {
        Self {
            name: name.into(),
            evidence,
            items,
            sample,
            time: None,
        }
    }

    /// What its tests say together.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.evidence.findings())
    }
}

/// What is kept of the rows.
pub(crate) enum Evidence {
    Orders(Orders),
    Draws(Draws),
}

impl Evidence {
    pub fn add(&mut self, row: &[u32]) {
        match self {
            Self::Orders(orders) => orders.add(row),
            Self::Draws(draws) => draws.add(row),
        }
    }

    pub fn table(&self) -> &PositionTable {
        match self {
            Self::Orders(orders) => &orders.table,
            Self::Draws(draws) => &draws.table,
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        match self {
            Self::Orders(orders) => orders.findings(),
            Self::Draws(draws) => draws.findings(),
        }
    }
}
