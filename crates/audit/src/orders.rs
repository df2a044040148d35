//! The tests of whole permutations.

use super::exact_tails::Distribution;
use super::findings::{
    Finding, MIN_PER_CELL, MIN_ROWS, MIN_ROWS_IF_SKEWED, NEIGHBOURING_ROWS, POSITIONS,
    REPEATED_ROWS, Test, chi_squared, mean_test,
};
use super::positions::PositionTable;
use super::repeats::Repeats;

const MAX_SIZE_TO_COUNT_ORDERS: usize = 8;

pub(super) const TESTS_OF_ORDER: [Test; 6] = [
    Test(
        "orders",
        "some orders come more often than others, or all come too equally often",
    ),
    Test(
        "fixed points",
        "items stay in their place too often or too seldom",
    ),
    Test(
        "cycles",
        "rows have too many or too few cycles, as when an index is off by one",
    ),
    Test(
        "inversions",
        "rows lean towards the sorted order or its reverse",
    ),
    Test(
        "rising sequences",
        "consecutive items keep their order too often or too seldom, as after a few riffles",
    ),
    Test(
        "rising in inverse",
        "the values along a row rise too often or too seldom",
    ),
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
        Self {
            size,
            table: PositionTable::new(size, &vec![1; size]),
            orders: vec![
                0;
                if size <= MAX_SIZE_TO_COUNT_ORDERS {
                    (1..=size).product()
                } else {
                    0
                }
            ],
            fixed_points: 0,
            cycles: 0,
            inversions: 0,
            rising: 0,
            inverse_rising: 0,
            agreements: 0,
            repeats: (!has_copies)
                .then(|| Repeats::new((1..=size as u64).try_fold(1, u64::checked_mul))),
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
        self.agreements += row
            .iter()
            .zip(&self.previous)
            .filter(|(now, before)| now == before)
            .count() as u64;
        row.clone_into(&mut self.previous);
    }

    pub fn findings(&self) -> Vec<Finding> {
        let n = self.size as f64;
        let rows = self.table.rows;
        let [harmonic, harmonic_squares] = [1, 2].map(|power| {
            (1..=self.size)
                .map(|j| (j as f64).powi(-power))
                .sum::<f64>()
        });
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
        let cycles_variance = harmonic - harmonic_squares;
        let pairs = n * (n - 1.0) / 2.0;
        let inversions_variance = pairs * (2.0 * n + 5.0) / 36.0;
        let [
            orders,
            fixed_points,
            cycles,
            inversions,
            rising_sequences,
            rising_in_inverse,
        ] = TESTS_OF_ORDER;
        vec![
            POSITIONS.found(self.table.p_value()),
            orders.found(self.all_orders()),
            fixed_points.found(matches(rows, self.fixed_points)),
            cycles.found(skewed(
                rows,
                self.cycles,
                harmonic,
                cycles_variance,
                Distribution::of_cycles,
            )),
            inversions.found(steady(
                self.inversions as f64,
                pairs / 2.0,
                inversions_variance,
            )),
            rising_sequences.found(rising(self.rising)),
            rising_in_inverse.found(rising(self.inverse_rising)),
            REPEATED_ROWS.found(self.repeated_rows()),
            NEIGHBOURING_ROWS.found(matches(rows.saturating_sub(1), self.agreements)),
        ]
    }

    fn all_orders(&self) -> Result<f64, String> {
        if self.orders.is_empty() {
            return Err(format!("only for up to {MAX_SIZE_TO_COUNT_ORDERS} items"));
        }
        self.table
            .needs(MIN_PER_CELL as u64 * self.orders.len() as u64)?;
        let expected = self.table.rows as f64 / self.orders.len() as f64;
        let deviations = self
            .orders
            .iter()
            .map(|&count| (count as f64 - expected, expected));
        Ok(chi_squared(deviations, self.orders.len() - 1))
    }

    fn repeated_rows(&self) -> Result<f64, String> {
        let repeats = self
            .repeats
            .as_ref()
            .ok_or("not for items that have copies")?;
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
