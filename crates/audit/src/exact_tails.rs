//! Exact p-values for a sum over rows, where there are too few for the normal approximation.

use super::findings::both_tails;

/// Smaller chances are dropped, and reports show none.
const LEAST_CHANCE: f64 = 1e-305;

/// The chances of the whole numbers from `least` on.
#[derive(Clone)]
pub(super) struct Distribution {
    least: usize,
    chances: Vec<f64>,
}

impl Distribution {
    /// Of the items that a fair shuffle of `size` leaves in place.
    pub fn of_fixed_points(size: usize) -> Self {
        /// 1 / k! is nothing beyond this.
        const MOST: usize = 170;
        let inverse_factorial = |k: usize| (1..=k).map(|j| 1.0 / j as f64).product::<f64>();
        // The chance that none of so many items stays.
        let none_stay = |items: usize| {
            let term = |j: usize| (-1f64).powi(j as i32) * inverse_factorial(j);
            (0..=items.min(MOST)).map(term).sum::<f64>()
        };
        let chances = (0..=size.min(MOST)).map(|k| inverse_factorial(k) * none_stay(size - k));
        Self::from_zero(chances.collect())
    }

    /// Of its cycles. The item at place j closes one with chance 1 / j, whatever the others do.
    pub fn of_cycles(size: usize) -> Self {
        (1..=size).fold(Self::from_zero(vec![1.0]), |sum, place| {
            let closes = 1.0 / place as f64;
            sum.plus(&Self::from_zero(vec![1.0 - closes, closes]))
        })
    }

    fn from_zero(chances: Vec<f64>) -> Self {
        Self { least: 0, chances }
    }

    /// Of the sum of two independent values.
    fn plus(&self, other: &Self) -> Self {
        let mut chances = vec![0.0; self.chances.len() + other.chances.len() - 1];
        for (value, chance) in other.chances.iter().enumerate() {
            for (sum, ours) in chances[value..].iter_mut().zip(&self.chances) {
                *sum += chance * ours;
            }
        }
        while chances.pop_if(|chance| *chance < LEAST_CHANCE).is_some() {}
        let kept = chances.iter().position(|&chance| chance >= LEAST_CHANCE);
        let dropped = chances.drain(..kept.unwrap_or(0)).count();
        Self {
            least: self.least + other.least + dropped,
            chances,
        }
    }

    /// Tests the `sum` of so many independent values.
    pub fn p_value(&self, terms: u64, sum: u64) -> f64 {
        let mut all = Self::from_zero(vec![1.0]);
        for bit in (0..=terms.ilog2()).rev() {
            all = all.plus(&all);
            if terms >> bit & 1 == 1 {
                all = all.plus(self);
            }
        }
        let chance_that = |holds: fn(&u64, &u64) -> bool| {
            let values = (all.least as u64..).zip(&all.chances);
            values
                .filter(|(value, _)| holds(value, &sum))
                .fold(0.0, |total, (_, chance)| total + chance)
        };
        both_tails(chance_that(u64::le), chance_that(u64::ge))
    }
}
