//! From sums to p-values, and from p-values to a verdict.

use statrs::distribution::{ChiSquared, ContinuousCDF, DiscreteCDF, Normal, Poisson};

use super::tally::{MAX_SIZE_TO_COUNT_ORDERS, Tally};

/// How often a fair source may fail, over all tests together.
const FALSE_ALARMS: f64 = 0.001;

/// The far tails of χ² hold only with this many expected in each cell.
const MIN_PER_CELL: f64 = 10.0;

/// The rows that the normal approximation needs for a symmetric statistic, and for a skewed one.
const MIN_ROWS: u64 = 100;
const MIN_ROWS_IF_SKEWED: u64 = 1000;

/// With fewer items there are so few orders that the number of equal pairs is far from Poisson.
const MIN_SIZE_FOR_REPEATS: usize = 7;

pub(super) struct Finding {
    pub name: &'static str,
    /// What a failure means.
    pub meaning: &'static str,
    /// Two-sided, or why the test was skipped.
    pub p_value: Result<f64, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Pass,
    Fail,
    /// No test had enough to go on.
    None,
}

impl Verdict {
    pub(super) fn of(findings: &[Finding]) -> Self {
        if findings.iter().all(|finding| finding.p_value.is_err()) {
            Self::None
        } else if findings.iter().any(|finding| finding.fails(threshold(findings))) {
            Self::Fail
        } else {
            Self::Pass
        }
    }
}

/// The p-value below which a test fails, by Bonferroni's correction.
pub(super) fn threshold(findings: &[Finding]) -> f64 {
    FALSE_ALARMS / findings.iter().filter(|finding| finding.p_value.is_ok()).count().max(1) as f64
}

impl Finding {
    pub fn fails(&self, threshold: f64) -> bool {
        self.p_value.as_ref().is_ok_and(|&p_value| p_value < threshold)
    }
}

impl Tally {
    pub fn findings(&self) -> Vec<Finding> {
        let n = self.size as f64;
        let [harmonic, harmonic_squares] =
            [1, 2].map(|power| (1..=self.size).map(|j| (j as f64).powi(-power)).sum::<f64>());
        let rising =
            |sum: u64| self.mean_test(MIN_ROWS, self.rows, sum as f64, (n + 1.0) / 2.0, (n + 1.0) / 12.0);
        let tests = [
            (
                "positions",
                "some items favour some positions, or are spread more evenly than chance allows",
                self.positions(),
            ),
            (
                "orders",
                "some orders come more often than others, or all come too equally often",
                self.all_orders(),
            ),
            (
                "fixed points",
                "items stay in their place too often or too seldom",
                self.mean_test(MIN_ROWS_IF_SKEWED, self.rows, self.fixed_points as f64, 1.0, 1.0),
            ),
            (
                "cycles",
                "rows have too many or too few cycles, as when an index is off by one",
                self.mean_test(
                    MIN_ROWS_IF_SKEWED,
                    self.rows,
                    self.cycles as f64,
                    harmonic,
                    harmonic - harmonic_squares,
                ),
            ),
            (
                "inversions",
                "rows lean towards the sorted order or its reverse",
                self.mean_test(
                    MIN_ROWS,
                    self.rows,
                    self.inversions as f64,
                    n * (n - 1.0) / 4.0,
                    n * (n - 1.0) * (2.0 * n + 5.0) / 72.0,
                ),
            ),
            (
                "rising sequences",
                "consecutive items keep their order too often or too seldom, as after a few riffles",
                rising(self.rising),
            ),
            (
                "rising in inverse",
                "the values along a row rise too often or too seldom",
                rising(self.inverse_rising),
            ),
            (
                "repeated rows",
                "whole rows recur too often, as when workers share a seed, or too seldom",
                self.repeated_rows(),
            ),
            (
                "neighbouring rows",
                "a row is too like or unlike the one before it, as with seeds from a clock",
                self.mean_test(
                    MIN_ROWS_IF_SKEWED,
                    self.rows.saturating_sub(1),
                    self.agreements as f64,
                    1.0,
                    1.0,
                ),
            ),
        ];
        tests.into_iter().map(|(name, meaning, p_value)| Finding { name, meaning, p_value }).collect()
    }

    fn needs(&self, rows: u64) -> Result<(), String> {
        match self.size {
            1 => Err("one item has only one order".into()),
            _ if self.rows < rows => Err(format!("needs {rows} rows")),
            _ => Ok(()),
        }
    }

    fn positions(&self) -> Result<f64, String> {
        let smallest = self.bin_sizes.iter().fold(u64::MAX, |smallest, &size| smallest.min(size)) as f64;
        let n = self.size as f64;
        self.needs(MIN_ROWS.max((MIN_PER_CELL * n / smallest.powi(2)).ceil() as u64))?;
        // Each row adds exactly one to every position and item, which inflates Pearson's sum by n / (n − 1).
        Ok(chi_squared(self.cells(), (n - 1.0) / n, (self.bin_sizes.len() - 1).pow(2)))
    }

    fn all_orders(&self) -> Result<f64, String> {
        if self.orders.is_empty() {
            return Err(format!("only for up to {MAX_SIZE_TO_COUNT_ORDERS} items"));
        }
        self.needs(MIN_ROWS.max(MIN_PER_CELL as u64 * self.orders.len() as u64))?;
        let expected = self.rows as f64 / self.orders.len() as f64;
        Ok(chi_squared(self.orders.iter().map(|&count| (count as f64, expected)), 1.0, self.orders.len() - 1))
    }

    /// Tests the `sum` of `terms` values that each have this `mean` and `variance`.
    fn mean_test(
        &self,
        min_rows: u64,
        terms: u64,
        sum: f64,
        mean: f64,
        variance: f64,
    ) -> Result<f64, String> {
        self.needs(min_rows)?;
        Ok(normal((sum - terms as f64 * mean) / (terms as f64 * variance).sqrt()))
    }

    fn repeated_rows(&self) -> Result<f64, String> {
        if self.size < MIN_SIZE_FOR_REPEATS {
            return Err(format!("only for {MIN_SIZE_FOR_REPEATS} items or more"));
        }
        self.needs(MIN_ROWS)?;
        let (pairs, expected) = self.repeats.pairs();
        if expected > 1e5 {
            return Ok(normal((pairs as f64 - expected) / expected.sqrt()));
        }
        let poisson = Poisson::new(expected.max(f64::MIN_POSITIVE)).expect("the mean is positive");
        Ok(both_tails(poisson.cdf(pairs), pairs.checked_sub(1).map_or(1.0, |fewer| poisson.sf(fewer))))
    }
}

fn chi_squared(cells: impl Iterator<Item = (f64, f64)>, scale: f64, freedom: usize) -> f64 {
    let (mut sum, mut resolution) = (0.0, 0f64);
    for (count, expected) in cells {
        sum += scale * (count - expected).powi(2) / expected;
        resolution = resolution.max(1.0 / expected);
    }
    let distribution = ChiSquared::new(freedom as f64).expect("there are two cells or more");
    // Counts are whole, so a sum of exactly 0 has a real chance.
    both_tails(distribution.cdf(sum.max(resolution)), distribution.sf(sum))
}

fn normal(z: f64) -> f64 {
    2.0 * Normal::standard().sf(z.abs())
}

fn both_tails(below: f64, above: f64) -> f64 {
    (2.0 * below.min(above)).min(1.0)
}
