//! The tests of draws of some items from more, which hold whether or not each draw is sorted.

use statrs::distribution::{Binomial, DiscreteCDF};

use super::findings::{
    Finding, MIN_PER_CELL, MIN_ROWS, MIN_ROWS_IF_SKEWED, both_tails, chi_squared, findings,
    mean_test,
};
use super::orders::TESTS_OF_ORDER;
use super::positions::PositionTable;
use super::repeats::Repeats;

const MAX_SIZE_FOR_PAIRS: usize = 128;

/// Sums over rows, in memory that doesn't grow with their number.
pub(super) struct Draws {
    pub table: PositionTable,
    /// The positions that are tested as one draw: all, or the first hand if the hands hold every item.
    pub drawn: usize,
    counts: Vec<u64>,
    /// Lower item by higher item, if the size is small enough.
    pairs: Vec<u64>,
    /// The items that a draw shares with the one before it.
    shared: u64,
    repeats: Repeats,
    /// The last draw, sorted, and the one before it.
    set: Vec<u32>,
    previous: Vec<u32>,
}

impl Draws {
    /// `groups` are the lengths of a row's sorted runs.
    pub fn new(size: usize, groups: &[usize]) -> Self {
        let table = PositionTable::new(size, groups);
        let take = table.positions.len();
        let drawn = if take < size { take } else { groups[0] };
        let paired = if size <= MAX_SIZE_FOR_PAIRS { size } else { 0 };
        Self {
            table,
            drawn,
            counts: vec![0; size],
            pairs: vec![0; paired * paired],
            shared: 0,
            repeats: Repeats::new(choose(size, drawn)),
            set: Vec::new(),
            previous: Vec::new(),
        }
    }

    /// Adds different items below the size.
    pub fn add(&mut self, row: &[u32]) {
        self.table.add(row);
        std::mem::swap(&mut self.set, &mut self.previous);
        row[..self.drawn].clone_into(&mut self.set);
        self.set.sort_unstable();
        for (place, &item) in self.set.iter().enumerate() {
            self.counts[item as usize] += 1;
            self.shared += u64::from(self.previous.binary_search(&item).is_ok());
            if !self.pairs.is_empty() {
                for &lower in &self.set[..place] {
                    self.pairs[lower as usize * self.counts.len() + item as usize] += 1;
                }
            }
        }
        // The sets that come before this one: they have the same items above some place, and lower ones there.
        let before =
            |(&item, place)| choose(item as usize, place).expect("it is below the number of sets");
        self.repeats
            .add(&self.set, || self.set.iter().zip(1..).map(before).sum());
    }

    /// The rarest and the commonest item, each with its count.
    pub fn extremes(&self) -> [(u32, u64); 2] {
        let counts = (0..).zip(self.counts.iter().copied());
        let rarest = counts.clone().min_by_key(|&(_, count)| count);
        let commonest = counts.max_by_key(|&(_, count)| count);
        [rarest, commonest].map(|extreme| extreme.expect("there are items"))
    }

    /// How often fairness expects each item.
    pub fn expected(&self) -> f64 {
        self.table.rows as f64 * self.chance_of(1)
    }

    /// The chance that a draw holds so many given items.
    fn chance_of(&self, items: usize) -> f64 {
        let size = self.counts.len();
        let of_next = |taken| self.drawn.saturating_sub(taken) as f64 / (size - taken) as f64;
        (0..items).map(of_next).product()
    }

    pub fn findings(&self) -> Vec<Finding> {
        let has_rows = self.table.needs(MIN_ROWS);
        let run = [
            ("items", self.all_items()),
            ("single item", self.single_item()),
            ("pairs", self.all_pairs()),
            ("positions", self.table.p_value()),
            (
                "repeated rows",
                has_rows.and_then(|()| self.repeats.p_value()),
            ),
            ("neighbouring rows", self.neighbours()),
        ];
        let skipped = |test| (test, Err("only for whole rows in their drawn order".into()));
        findings(run.into_iter().chain(TESTS_OF_ORDER.map(skipped)))
    }

    fn all_items(&self) -> Result<f64, String> {
        let size = self.counts.len();
        let (n, share) = (size as f64, self.chance_of(1));
        self.table.needs(MIN_PER_CELL / share.min(1.0 - share))?;
        let variance = self.expected() * (1.0 - share) * n / (n - 1.0);
        let deviation = |&count: &u64| (count as f64 - self.expected(), variance);
        Ok(chi_squared(self.counts.iter().map(deviation), size - 1))
    }

    /// One bad ball is lost sooner in the sum over all of them than on its own.
    fn single_item(&self) -> Result<f64, String> {
        self.table.needs(MIN_ROWS)?;
        let [(_, fewest), (_, most)] = self.extremes();
        let share = self.chance_of(1);
        let p_value = if self.expected() * (1.0 - share) > 1e5 {
            let test =
                |count: u64| mean_test(self.table.rows, count as f64, share, share * (1.0 - share));
            test(fewest).min(test(most))
        } else {
            let binomial = Binomial::new(share, self.table.rows).expect("a share is a probability");
            both_tails(binomial.cdf(fewest), binomial.sf(most - 1))
        };
        Ok((p_value * self.counts.len() as f64).min(1.0))
    }

    /// Tests what is left of the pairs' counts when all that their two items' counts explain is taken away.
    fn all_pairs(&self) -> Result<f64, String> {
        let size = self.counts.len();
        if self.pairs.is_empty() {
            return Err(format!("only for up to {MAX_SIZE_FOR_PAIRS} items"));
        }
        if self.drawn < 2 || size - self.drawn < 2 {
            return Err("needs two items drawn and two left".into());
        }
        let variance = self.chance_of(2) - 2.0 * self.chance_of(3) + self.chance_of(4);
        self.table.needs(MIN_PER_CELL / variance)?;
        let n = size as f64;
        let k = self.drawn as f64;
        let rows = self.table.rows as f64;
        let deviation = |lower: usize, higher: usize| {
            let both = (self.counts[lower] + self.counts[higher]) as f64;
            let explained = (k - 1.0) / (n - 2.0) * (both - rows * k / (n - 1.0));
            let count = self.pairs[lower * size + higher] as f64;
            (count - explained, rows * variance)
        };
        let pairs =
            (0..size).flat_map(|higher| (0..higher).map(move |lower| deviation(lower, higher)));
        Ok(chi_squared(pairs, size * (size - 3) / 2))
    }

    fn neighbours(&self) -> Result<f64, String> {
        let n = self.counts.len() as f64;
        let k = self.drawn as f64;
        let variance = (k * (n - k) / n).powi(2) / (n - 1.0);
        self.table
            .needs(MIN_ROWS_IF_SKEWED as f64 / 2.0 / variance)?;
        let (steps, shared) = (self.table.rows - 1, self.shared as f64);
        Ok(mean_test(steps, shared, k * k / n, variance))
    }
}

/// The number of sets of `k` out of `n`, if it fits.
fn choose(n: usize, k: usize) -> Option<u64> {
    let Some(others) = n.checked_sub(k) else {
        return Some(0);
    };
    (0..k.min(others)).try_fold(1, |sets: u64, taken| {
        u64::try_from(u128::from(sets) * (n - taken) as u128 / (taken + 1) as u128).ok()
    })
}
