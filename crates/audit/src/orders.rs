//! The tests of whole permutations.

use super::exact_tails::Distribution;
use super::findings::{
    Finding, MIN_PER_CELL, MIN_ROWS, MIN_ROWS_IF_SKEWED, chi_squared, findings, mean_test,
};
use super::positions::PositionTable;
use super::repeats::Repeats;

const MAX_SIZE_TO_COUNT_ORDERS: usize = 8;

pub(super) const TESTS_OF_ORDER: [&str; 6] = [
    "orders",
    "fixed points",
    "cycles",
    "inversions",
    "rising sequences",
    "rising in inverse",
];

/// Sums over rows, in memory that doesn't grow with their number.
pub(super) struct Orders {
    size: usize,
    pub table: PositionTable,
    /// How often each order came, if the size is small enough.
    orders: Vec<u64>,
    pub fixed_points: u64,
    pub cycles: u64,
    pub inversions: u128,
    pub rising: u64,
    pub inverse_rising: u64,
    /// The positions at which a row equals the one before it.
    pub agreements: u64,
    /// `None` if copies of an item were told apart at random, which hides equal rows.
    repeats: Option<Repeats>,
    previous: Vec<u32>,
    inverse: Vec<u32>,
    seen: SeenSet,
}

impl Orders {
    pub fn new(size: usize, has_copies: bool) -> Self {
        let count = (1..=size as u64).try_fold(1, u64::checked_mul);
        let counted = count.filter(|_| size <= MAX_SIZE_TO_COUNT_ORDERS);
        Self {
            size,
            table: PositionTable::new(size, &vec![1; size]),
            orders: vec![0; counted.unwrap_or(0) as usize],
            fixed_points: 0,
            cycles: 0,
            inversions: 0,
            rising: 0,
            inverse_rising: 0,
            agreements: 0,
            repeats: (!has_copies).then(|| Repeats::new(count)),
            previous: Vec::new(),
            inverse: vec![0; size],
            seen: SeenSet::new(size),
        }
    }

    /// Adds a permutation of `0..size`.
    pub fn add(&mut self, row: &[u32]) {
        self.table.add(row);
        // The row's number among all orders. It wraps above 20 items, where nothing uses it.
        let mut rank = 0u64;
        self.seen.clear();
        for (position, &item) in row.iter().enumerate() {
            let item = item as usize;
            self.fixed_points += u64::from(item == position);
            self.inverse[item] = position as u32;
            let smaller_to_come = (item - self.seen.insert(item)) as u64;
            self.inversions += u128::from(smaller_to_come);
            rank = rank
                .wrapping_mul((self.size - position) as u64)
                .wrapping_add(smaller_to_come);
        }
        if let Some(count) = self.orders.get_mut(rank as usize) {
            *count += 1;
        }
        if let Some(repeats) = &mut self.repeats {
            repeats.add(row, || rank);
        }
        // A rising sequence ends wherever the next item stands further left.
        self.rising += 1 + descents(&self.inverse);
        self.inverse_rising += 1 + descents(row);
        self.cycles += take_apart_cycles(&mut self.inverse);
        let pairs = row.iter().zip(&self.previous);
        self.agreements += pairs.filter(|(now, before)| now == before).count() as u64;
        row.clone_into(&mut self.previous);
    }

    pub fn findings(&self) -> Vec<Finding> {
        let n = self.size as f64;
        let rows = self.table.rows;
        let sum_of_powers = |power| (1..=self.size).map(|j| (j as f64).powi(power)).sum::<f64>();
        let harmonic = sum_of_powers(-1);
        let steady = |sum: f64, mean, variance| {
            self.table.needs(MIN_ROWS)?;
            Ok(mean_test(rows, sum, mean, variance))
        };
        let skewed = |terms, sum: u64, mean, variance, exact: fn(usize) -> Distribution| {
            self.table.needs(MIN_ROWS)?;
            Ok(if rows < MIN_ROWS_IF_SKEWED {
                exact(self.size).p_value(terms, sum)
            } else {
                mean_test(terms, sum as f64, mean, variance)
            })
        };
        // Where a row equals the one before it are the fixed points of the step between them.
        let matches = |terms, sum| skewed(terms, sum, 1.0, 1.0, Distribution::of_fixed_points);
        let rising = |sum: u64| steady(sum as f64, (n + 1.0) / 2.0, (n + 1.0) / 12.0);
        let variance = harmonic - sum_of_powers(-2);
        let cycles = skewed(
            rows,
            self.cycles,
            harmonic,
            variance,
            Distribution::of_cycles,
        );
        let pairs = n * (n - 1.0) / 2.0;
        let variance = pairs * (2.0 * n + 5.0) / 36.0;
        let inversions = steady(self.inversions as f64, pairs / 2.0, variance);
        let neighbours = matches(rows.saturating_sub(1), self.agreements);
        findings([
            ("positions", self.table.p_value()),
            ("orders", self.all_orders()),
            ("fixed points", matches(rows, self.fixed_points)),
            ("cycles", cycles),
            ("inversions", inversions),
            ("rising sequences", rising(self.rising)),
            ("rising in inverse", rising(self.inverse_rising)),
            ("repeated rows", self.repeated_rows()),
            ("neighbouring rows", neighbours),
        ])
    }

    fn all_orders(&self) -> Result<f64, String> {
        if self.orders.is_empty() {
            return Err(format!("only for up to {MAX_SIZE_TO_COUNT_ORDERS} items"));
        }
        let orders = self.orders.len();
        self.table.needs(MIN_PER_CELL * orders as f64)?;
        let expected = self.table.rows as f64 / orders as f64;
        let deviation = |&count: &u64| (count as f64 - expected, expected);
        Ok(chi_squared(self.orders.iter().map(deviation), orders - 1))
    }

    fn repeated_rows(&self) -> Result<f64, String> {
        let Some(repeats) = &self.repeats else {
            return Err("not for items that have copies".into());
        };
        self.table.needs(MIN_ROWS)?;
        repeats.p_value()
    }
}

fn descents(row: &[u32]) -> u64 {
    row.windows(2).filter(|pair| pair[0] > pair[1]).count() as u64
}

/// Counts the cycles, and leaves `row` overwritten.
fn take_apart_cycles(row: &mut [u32]) -> u64 {
    const VISITED: u32 = u32::MAX;
    let mut cycles = 0;
    for start in 0..row.len() {
        cycles += u64::from(row[start] != VISITED);
        let mut at = start;
        while row[at] != VISITED {
            at = std::mem::replace(&mut row[at], VISITED) as usize;
        }
    }
    cycles
}

/// A bit set, with a Fenwick tree over its words to count the members below an item.
struct SeenSet {
    words: Vec<u64>,
    tree: Vec<u32>,
}

impl SeenSet {
    fn new(size: usize) -> Self {
        Self {
            words: vec![0; size.div_ceil(64)],
            tree: vec![0; size.div_ceil(64)],
        }
    }

    fn clear(&mut self) {
        self.words.fill(0);
        self.tree.fill(0);
    }

    /// Returns how many smaller items were in the set.
    fn insert(&mut self, item: usize) -> usize {
        let word = item / 64;
        let bit = 1 << (item % 64);
        let mut smaller = (self.words[word] & (bit - 1)).count_ones();
        self.words[word] |= bit;
        let mut node = word;
        while node > 0 {
            smaller += self.tree[node];
            node &= node - 1;
        }
        node = word + 1;
        while node < self.tree.len() {
            self.tree[node] += 1;
            node += node & node.wrapping_neg();
        }
        smaller as usize
    }
}
