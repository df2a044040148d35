//! Counting equal rows in a bounded sample.
//!
//! The sample is all rows whose key is below a limit, and the limit halves when it grows too large.
//! Equal rows have equal keys, so they stay or go together, however far apart they stand.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

const MAX_KEYS: usize = 100_000;

/// A prime. Multiplying by it permutes the ranks, so that a sample is no run of similar rows.
const SCRAMBLER: u128 = (1 << 61) - 1;

pub(super) struct Repeats {
    /// The number of orders, if it fits. Then keys are ranks, and the sample's share is exact.
    orders: Option<u64>,
    limit: u64,
    counts: FxHashMap<u64, u64>,
}

impl Repeats {
    pub fn new(size: usize) -> Self {
        let orders = (1..=size as u64).try_fold(1, u64::checked_mul);
        Self { orders, limit: orders.unwrap_or(u64::MAX), counts: FxHashMap::default() }
    }

    pub fn add(&mut self, row: &[u32], rank: u64) {
        let key = match self.orders {
            Some(orders) => (u128::from(rank) * SCRAMBLER % u128::from(orders)) as u64,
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

    /// The pairs of equal rows in the sample, and how many fairness expects.
    pub fn pairs(&self) -> (u64, f64) {
        let sampled = self.counts.values().sum::<u64>() as f64;
        let pairs = self
            .counts
            .values()
            .fold(0u64, |pairs, &count| pairs.saturating_add(count.saturating_mul(count - 1) / 2));
        (pairs, sampled * (sampled - 1.0) / 2.0 / self.limit as f64)
    }
}
