//! From statistics to p-values, and from p-values to a verdict.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};

/// How often a fair source may fail, over all tests together.
const FALSE_ALARMS: f64 = 0.001;

/// The far tails of χ² hold only with this many expected in each cell.
pub(super) const MIN_PER_CELL: f64 = 10.0;

/// The rows that the normal approximation needs for a symmetric statistic, and for a skewed one.
pub(super) const MIN_ROWS: u64 = 100;
pub(super) const MIN_ROWS_IF_SKEWED: u64 = 1000;

/// A test's name, and what its failure means.
#[derive(Clone, Copy)]
pub(super) struct Test(pub &'static str, pub &'static str);

pub(super) const POSITIONS: Test = Test(
    "positions",
    "some items favour some positions, or are spread more evenly than chance allows",
);
pub(super) const REPEATED_ROWS: Test = Test(
    "repeated rows",
    "whole rows recur too often, as when workers share a seed, or too seldom",
);
pub(super) const NEIGHBOURING_ROWS: Test = Test(
    "neighbouring rows",
    "a row is too like or unlike the one before it, as with seeds from a clock",
);

impl Test {
    pub fn found(self, p_value: Result<f64, String>) -> Finding {
        Finding {
            name: self.0,
            meaning: self.1,
            p_value,
        }
    }
}

pub(super) struct Finding {
    pub name: &'static str,
    /// What a failure means.
    pub meaning: &'static str,
    /// Two-sided, or why the test was skipped.
    pub p_value: Result<f64, String>,
}

/// What the tests say together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// None found a bias.
    Pass,
    /// One did.
    Fail,
    /// No test had enough to go on.
    None,
}

impl Verdict {
    pub(super) fn of(findings: &[Finding]) -> Self {
        if findings.iter().all(|finding| finding.p_value.is_err()) {
            Self::None
        } else if findings
            .iter()
            .any(|finding| finding.fails(threshold(findings)))
        {
            Self::Fail
        } else {
            Self::Pass
        }
    }
}

/// The p-value below which a test fails, by Bonferroni's correction.
pub(super) fn threshold(findings: &[Finding]) -> f64 {
    FALSE_ALARMS
        / findings
            .iter()
            .filter(|finding| finding.p_value.is_ok())
            .count()
            .max(1) as f64
}

impl Finding {
    pub fn fails(&self, threshold: f64) -> bool {
        self.p_value
            .as_ref()
            .is_ok_and(|&p_value| p_value < threshold)
    }
}

/// Each cell is its deviation from what is expected, and the variance by which that is judged.
pub(super) fn chi_squared(cells: impl Iterator<Item = (f64, f64)>, freedom: usize) -> f64 {
    let mut sum = 0.0;
    let mut resolution = 0f64;
    for (deviation, variance) in cells {
        sum += deviation.powi(2) / variance;
        resolution = resolution.max(1.0 / variance);
    }
    let distribution = ChiSquared::new(freedom as f64).expect("there are two cells or more");
    // Counts are whole, so a sum of exactly 0 has a real chance.
    both_tails(distribution.cdf(sum.max(resolution)), distribution.sf(sum))
}

/// Tests the `sum` of `terms` values that each have this `mean` and `variance`.
pub(super) fn mean_test(terms: u64, sum: f64, mean: f64, variance: f64) -> f64 {
    2.0 * Normal::standard()
        .sf((sum - terms as f64 * mean).abs() / (terms as f64 * variance).sqrt())
}

pub(super) fn both_tails(below: f64, above: f64) -> f64 {
    (2.0 * below.min(above)).min(1.0)
}
