//! Mann and Whitney's U, and Brunner and Munzel's estimate of its variance.
//!
//! An observation's placement is the number of the other sample's that lie below it, with half of those that
//! tie. Doubled, placements are whole, so their sums are exact.

use pyo3::FromPyObject;

use super::Values;

/// Each column has its observations in rising order, stratum after stratum, and equal ones share a slot.
#[derive(FromPyObject)]
pub(super) struct Placements {
    pub columns: usize,
    /// The size of the first sample.
    pub first: usize,
    /// For each column and item, its slot.
    slots: Values<u32>,
    /// For each column and slot, how many items have it.
    ties: Values<u32>,
    /// Each one's size, and the weight of its U.
    strata: Vec<(usize, f64)>,
    /// One value has no variance. For a stratum with such a sample, whether U² stands in, or nothing.
    adds_squares: bool,
}

impl Placements {
    /// For each column, writes U less its mean, and its variance. `first` has the first sample.
    pub fn write<T: Copy + Into<u32>>(&self, first: &[T], counts: &mut Vec<u32>, out: &mut [f64]) {
        let size = self.slots.len() / self.columns;
        let columns = self.slots.chunks(size).zip(self.ties.chunks(size));
        for ((slots, ties), out) in columns.zip(out.as_chunks_mut().0) {
            counts.clear();
            counts.resize(size, 0);
            for &item in first {
                counts[slots[item.into() as usize] as usize] += 1;
            }
            let mut start = 0;
            *out = [0.0; 2];
            for &(size, weight) in &self.strata {
                let [u, variance] = self.of_stratum(&counts[start..][..size], &ties[start..]);
                out[0] += weight * u;
                out[1] += weight * weight * variance;
                start += size;
            }
        }
    }

    fn of_stratum(&self, counts: &[u32], ties: &[u32]) -> [f64; 2] {
        let mut sizes = [0u64; 2];
        let mut sum = 0;
        let mut squares = [0u128; 2];
        for (&count, &ties) in counts.iter().zip(ties) {
            let here = [count, ties - count].map(u64::from);
            let placements = [2 * sizes[1] + here[1], 2 * sizes[0] + here[0]];
            sum += here[0] * placements[0];
            for sample in 0..2 {
                let placement = placements[sample];
                squares[sample] += u128::from(here[sample] * placement) * u128::from(placement);
                sizes[sample] += here[sample];
            }
        }
        let pairs = sizes[0] * sizes[1];
        let u = (sum as f64 - pairs as f64) / 2.0;
        if sizes[0] < 2 || sizes[1] < 2 {
            return [u, if self.adds_squares { u * u } else { 0.0 }];
        }
        let part = |sample: usize, sum: u64| {
            let spread = u128::from(sizes[sample]) * squares[sample] - u128::from(sum).pow(2);
            spread as f64 / (4 * (sizes[sample] - 1)) as f64
        };
        [u, part(0, sum) + part(1, 2 * pairs - sum)]
    }
}
