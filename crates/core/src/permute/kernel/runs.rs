//! A row's groups as a few runs of equal length, each with a loop that is unrolled for it.
//!
//! Bounds fall along a row, so ever more of them fit under the largest product: groups only get longer.
//! That leaves at most 19 runs, and each one's end can be found by bisection without listing its groups.

use super::cpu::opaque;
use crate::permute::dice::product;

/// The length of a run's groups, and how many positions are left when it has ended.
pub(super) struct Runs(Vec<(usize, usize)>);

pub(super) trait Walker {
    /// Handles the group with the `LEN` bounds `left`, `left − 1`, …
    fn group<const LEN: usize>(&mut self, left: usize);

    /// Whether to go on to the next group.
    #[inline(always)]
    fn goes_on(&self) -> bool {
        true
    }
}

impl Runs {
    /// Covers the groups that start before `take`, each in full.
    pub fn new(size: usize, take: usize) -> Self {
        let mut left = size;
        let mut runs = Vec::new();
        while left > size - take {
            let len = (1..=left)
                .take_while(|&len| product(left, len).is_some())
                .count();
            // Bisect for the most positions left at which a longer group fits.
            let mut longer = 0;
            let mut same = left;
            while same - longer > 1 {
                let middle = longer.midpoint(same);
                if product(middle, middle.min(len + 1)).is_some() {
                    longer = middle;
                } else {
                    same = middle;
                }
            }
            left -= (left - longer.max(size - take)).next_multiple_of(len);
            runs.push((len, left));
        }
        Self(runs)
    }

    #[inline(always)]
    pub fn walk(&self, size: usize, walker: &mut impl Walker) {
        let mut left = size;
        for &(len, until) in &self.0 {
            macro_rules! unrolled {
                ($($len:literal)*) => {
                    match len {
                        $($len => while left > until && walker.goes_on() {
                            walker.group::<$len>(left);
                            left = opaque(left - $len);
                        },)*
                        _ => unreachable!("20! is above the largest product"),
                    }
                };
            }
            unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
        }
    }
}
