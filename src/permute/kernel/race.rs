//! Choosing between kernels by their times on the work itself.
//!
//! Which is fastest depends on the CPU. AVX-512 slows the clock of some, a blend costs Intel two or three
//! operations and AMD one, and so swapping overtakes tracing at different sizes. Since all give the same
//! rows, each makes a few of a long job's chunks, and the best makes the rest.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::Error;

/// Fewer values are made too quickly for their time to say much.
const LEAST_TIMED_VALUES: usize = 1 << 16;

/// The number of the first heat. The trials of all entrants fit between it and its double.
const FIRST_HEAT: u64 = 4;

pub(in crate::permute) struct Race<K> {
    entrants: Vec<Entrant<K>>,
    next_heat: AtomicU64,
}

struct Entrant<K> {
    kernel: K,
    /// For one value. Noise only ever adds to a time, so the least is kept.
    best_picoseconds: AtomicU64,
}

impl<K> Race<K> {
    /// The first kernel does the jobs that are too short for a race.
    pub fn new(kernels: impl IntoIterator<Item = K>) -> Self {
        let enter = |kernel| Entrant {
            kernel,
            best_picoseconds: AtomicU64::new(u64::MAX),
        };
        let mut entrants: Vec<_> = kernels.into_iter().map(enter).collect();
        entrants.shrink_to_fit();
        Self {
            entrants,
            next_heat: AtomicU64::new(FIRST_HEAT),
        }
    }

    pub fn first(&self) -> &K {
        &self.entrants[0].kernel
    }

    /// Has `make` make this many values with one of the kernels.
    pub fn run(
        &self,
        values: usize,
        make: impl FnOnce(&K) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.run_with_clock(values, make, Instant::now)
    }

    /// Only trials count. If the leader's many other times did, the luckiest would keep it in the lead.
    fn run_with_clock(
        &self,
        values: usize,
        make: impl FnOnce(&K) -> Result<(), Error>,
        now: impl Fn() -> Instant,
    ) -> Result<(), Error> {
        let Some(entrant) = self.next_on_trial(values) else {
            return make(&self.leader().kernel);
        };
        let began = now();
        make(&entrant.kernel)?;
        entrant.note(now() - began, values);
        Ok(())
    }

    /// Each has a trial after every power of two, so trials get rare, but bad luck in one is put right.
    fn next_on_trial(&self, values: usize) -> Option<&Entrant<K>> {
        if self.entrants.len() == 1 || values < LEAST_TIMED_VALUES {
            return None;
        }
        let heat = self.next_heat.fetch_add(1, Relaxed);
        let trial = heat - (1 << heat.ilog2());
        self.entrants.get(trial as usize)
    }

    fn leader(&self) -> &Entrant<K> {
        let entrants = self.entrants.iter();
        let fastest = entrants.min_by_key(|entrant| entrant.best_picoseconds.load(Relaxed));
        fastest.expect("some kernel suits every request")
    }
}

impl<K> Entrant<K> {
    fn note(&self, time: Duration, values: usize) {
        let picoseconds = time.as_nanos() * 1000 / values as u128;
        self.best_picoseconds.fetch_min(picoseconds as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// How many of 1,000 heats each kernel gets, if `micros` gives the time of a kernel in a heat.
    fn shares(micros: impl Fn(usize, usize) -> u64) -> [usize; 3] {
        let race = Race::new(0..3);
        let mut shares = [0; 3];
        let clock = Cell::new(Instant::now());
        for heat in 0..1000 {
            let make = |&kernel: &usize| {
                shares[kernel] += 1;
                clock.set(clock.get() + Duration::from_micros(micros(kernel, heat)));
                Ok(())
            };
            race.run_with_clock(LEAST_TIMED_VALUES, make, || clock.get())
                .unwrap();
        }
        shares
    }

    #[test]
    fn the_fastest_gets_nearly_all_of_the_work_even_after_a_bad_start() {
        for fastest in 0..3 {
            let shares = shares(|kernel, heat| match heat {
                _ if kernel != fastest => 110,
                ..8 => 5000,
                _ => 100,
            });
            assert!(shares[fastest] > 970, "{shares:?}");
        }
    }

    #[test]
    fn a_quiet_moment_does_not_keep_a_slower_kernel_in_the_lead() {
        let shares = shares(|kernel, heat| match (kernel, heat) {
            (0, ..=7) => 5000,
            (0, _) => 200,
            (_, 9) => 130,
            _ => 260,
        });
        assert!(shares[0] > 970, "{shares:?}");
    }
}
