//! Counting equal rows in a bounded sample.
//!
//! The sample is all rows whose key is below a limit, and the limit halves when it grows too large.
//! Equal rows have equal keys, so they stay or go together, however far apart they stand.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use statrs::distribution::{DiscreteCDF, Poisson};

use super::findings::{both_tails, mean_test};

/// Among fewer possible rows, the number of equal pairs is far from Poisson.
const MIN_OUTCOMES: u64 = 5000;

const MAX_KEYS: usize = 100_000;

/// A prime. Multiplying by it permutes the ranks, so that a sample is no run of similar rows.
const SCRAMBLER: u128 = (1 << 61) - 1;

pub(super) struct Repeats {
    /// The number of possible rows, if it fits. Then keys are ranks, and the sample's share is exact.
    outcomes: Option<u64>,
    limit: u64,
    counts: FxHashMap<u64, u64>,
}

impl Repeats {
    pub fn new(outcomes: Option<u64>) -> Self {
        Self {
            outcomes,
            limit: outcomes.unwrap_or(u64::MAX),
            counts: FxHashMap::default(),
        }
    }

    /// `rank` is the row's number among all possible ones. It is asked for only if that fits.
    pub fn add(&mut self, row: &[u32], rank: impl FnOnce() -> u64) {
        let key = match self.outcomes {
            Some(outcomes) => (u128::from(rank()) * SCRAMBLER % u128::from(outcomes)) as u64,
            None => {
                let mut hasher = DefaultHasher::new();
                row.hash(&mut hasher);
                hasher.finish()
            }
        };
        if key < self.limit {
            *self.counts.entry(key).or_default() += 1;
        }
        while self.counts.len() > MAX_KEYS {
            self.limit /= 2;
            self.counts.retain(|&key, _| key < self.limit);
        }
    }

    /// Tests the number of pairs of equal rows in the sample.
    pub fn p_value(&self) -> Result<f64, String> {
        if let Some(..MIN_OUTCOMES) = self.outcomes {
            let cause = format!("only if {MIN_OUTCOMES} different rows are possible");
            return Err(cause);
        }
        let sampled = self.counts.values().sum::<u64>() as f64;
        let pairs = self.counts.values().fold(0u64, |pairs, &count| {
            pairs.saturating_add(count.saturating_mul(count - 1) / 2)
        });
        let expected = sampled * (sampled - 1.0) / 2.0 / self.limit as f64;
        if expected > 1e5 {
            return Ok(mean_test(1, pairs as f64, expected, expected));
        }
        let poisson = Poisson::new(expected.max(f64::MIN_POSITIVE)).expect("the mean is positive");
        let above = pairs.checked_sub(1).map_or(1.0, |fewer| poisson.sf(fewer));
        Ok(both_tails(poisson.cdf(pairs), above))
    }
}
