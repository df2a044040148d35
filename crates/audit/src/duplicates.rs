//! Rows that a file has twice, with their number or date. The tests would blame the shuffle for them.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::findings::Verdict;
use super::outcome::Evidence;

/// A row is compared with so many of the first, and with the one before it.
const MAX_REMEMBERED_ROWS: usize = 100_000;

/// A *label* is what a row has beside its items.
#[derive(Default)]
pub(super) struct Duplicates {
    /// The numbers of boards come again in every session, and yet each stands for one deal.
    are_boards: bool,
    /// Hashes of the labels, and of the rows with their labels.
    labels: FxHashSet<u64>,
    rows: FxHashSet<u64>,
    previous: Option<u64>,
    first: Option<(&'static str, u64)>,
}

impl Duplicates {
    pub fn of_boards() -> Self {
        Self {
            are_boards: true,
            ..Self::default()
        }
    }

    pub fn add(&mut self, place: (&'static str, u64), label: impl Hash, items: impl Hash) {
        let label = FxBuildHasher.hash_one(label);
        let row = FxBuildHasher.hash_one((label, items));
        if self.previous.replace(row) == Some(row) || self.rows.contains(&row) {
            self.first.get_or_insert(place);
        } else if self.rows.len() < MAX_REMEMBERED_ROWS {
            self.rows.insert(row);
            self.labels.insert(label);
        }
    }

    pub fn require_no_cause_of_failure(&self, evidence: &Evidence) -> Result<(), String> {
        // Rows with a label such as a weekday are equal by chance.
        let labels_name_rows = self.are_boards || 2 * self.labels.len() > self.rows.len();
        match self.first.filter(|_| labels_name_rows) {
            Some((noun, number)) if Verdict::of(&evidence.findings()) == Verdict::Fail => {
                Err(format!(
                    "{noun} {number} repeats an earlier row, with the same number or label, so there is no verdict. If \
                 rows were written twice or files joined, remove the repeats; if they were really drawn again, as \
                 by workers with one seed, the shuffle is unfair"
                ))
            }
            _ => Ok(()),
        }
    }
}
