//! A row's groups as a few runs of equal length, each with a loop that is unrolled for it.
//!
//! Bounds fall along a row, so ever more of them fit under the largest product: groups only get longer.
//! That leaves at most 19 runs, and each one's end can be found by bisection without listing its groups.

use super::cpu::{opaque, tuned};
use crate::permute::dice::product;

/// The length of a run's groups, and how many positions are left when it has ended.
pub(super) struct Runs(Vec<(usize, usize)>);

pub(super) trait Walker {
    /// No loop is compiled for longer ones. 20! is above the largest product.
    const LONGEST_GROUP: usize = 19;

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

    /// Goes on from `left` positions while more than `until` are left. Returns how many then are.
    #[inline(always)]
    pub fn walk<W: Walker>(&self, mut left: usize, until: usize, walker: &mut W) -> usize {
        for &(len, run_end) in &self.0 {
            let until = until.max(run_end);
            macro_rules! unrolled {
                ($($len:literal)*) => {
                    match len {
                        $($len if $len <= W::LONGEST_GROUP => while left > until && walker.goes_on() {
                            walker.group::<$len>(left);
                            left = opaque(left - $len);
                        },)*
                        _ => assert!(left <= until || !walker.goes_on(), "a group has {len} positions"),
                    }
                };
            }
            unrolled!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
        }
        left
    }

    /// The same, compiled for this CPU, and with the walker in registers.
    #[inline(never)]
    pub fn walk_tuned<W: Walker>(&self, left: usize, until: usize, walker: W) -> (W, usize) {
        tuned(
            #[inline(always)]
            || {
                let mut local = walker;
                let left = self.walk(left, until, &mut local);
                (local, left)
            },
        )
    }
}
