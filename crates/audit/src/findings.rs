//! From statistics to p-values, and from p-values to a verdict.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};

/// How often a fair source may fail, over all tests together.
const FALSE_ALARMS: f64 = 0.001;

/// The far tails of χ² hold only with this many expected in each cell.
pub(super) const MIN_PER_CELL: f64 = 10.0;

/// The rows that the normal approximation needs for a symmetric statistic, and for a skewed one.
pub(super) const MIN_ROWS: f64 = 100.0;
pub(super) const MIN_ROWS_IF_SKEWED: u64 = 1000;

/// One test's result.
pub(super) struct Finding {
    pub name: &'static str,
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
        let threshold = threshold(findings);
        if findings.iter().all(|finding| finding.p_value.is_err()) {
            Self::None
        } else if findings.iter().any(|finding| finding.fails(threshold)) {
            Self::Fail
        } else {
            Self::Pass
        }
    }
}

/// The p-value below which a test fails, by Bonferroni's correction.
pub(super) fn threshold(findings: &[Finding]) -> f64 {
    let tested = findings.iter().filter(|finding| finding.p_value.is_ok());
    FALSE_ALARMS / tested.count().max(1) as f64
}

/// From each test's name and p-value.
pub(super) fn findings(
    tests: impl IntoIterator<Item = (&'static str, Result<f64, String>)>,
) -> Vec<Finding> {
    let finding = |(name, p_value)| Finding { name, p_value };
    tests.into_iter().map(finding).collect()
}

impl Finding {
    pub fn fails(&self, threshold: f64) -> bool {
        matches!(self.p_value, Ok(p_value) if p_value < threshold)
    }

    /// What a failure means.
    pub fn meaning(&self) -> &'static str {
        match self.name {
            "positions" => {
                "some items favour some positions, or are spread more evenly than chance allows"
            }
            "repeated rows" => {
                "whole rows recur too often, as when workers share a seed, or too seldom"
            }
            "neighbouring rows" => {
                "a row is too like or unlike the one before it, as with seeds from a clock"
            }
            "orders" => "some orders come more often than others, or all come too equally often",
            "fixed points" => "items stay in their place too often or too seldom",
            "cycles" => "rows have too many or too few cycles, as when an index is off by one",
            "inversions" => "rows lean towards the sorted order or its reverse",
            "rising sequences" => {
                "consecutive items keep their order too often or too seldom, as after a few riffles"
            }
            "rising in inverse" => "the values along a row rise too often or too seldom",
            "items" => "some items are drawn more often than others, or all too equally often",
            "single item" => "the rarest or the commonest item is too far from its share",
            "pairs" => "some items come together too often, as when neighbours are drawn as one",
            other => unreachable!("there is no test {other}"),
        }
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
