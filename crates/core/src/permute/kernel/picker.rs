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

/// The number of the first chunk. The trials of all candidates fit between it and its double.
const FIRST_CHUNK: u64 = 4;

pub(in crate::permute) struct KernelPicker<K> {
    candidates: Vec<Candidate<K>>,
    next_chunk: AtomicU64,
}

struct Candidate<K> {
    kernel: K,
    /// For one value. Noise only ever adds to a time, so the least is kept.
    best_picoseconds: AtomicU64,
}

impl<K> KernelPicker<K> {
    /// The first kernel does the jobs that are too short for trials.
    pub fn new(kernels: impl IntoIterator<Item = K>) -> Self {
        let enter = |kernel| Candidate {
            kernel,
            best_picoseconds: AtomicU64::new(u64::MAX),
        };
        let mut candidates: Vec<_> = kernels.into_iter().map(enter).collect();
        candidates.shrink_to_fit();
        Self {
            candidates,
            next_chunk: AtomicU64::new(FIRST_CHUNK),
        }
    }

    pub fn first(&self) -> &K {
        &self.candidates[0].kernel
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
        let Some(candidate) = self.next_on_trial(values) else {
            return make(&self.leader().kernel);
        };
        let began = now();
        make(&candidate.kernel)?;
        candidate.note(now() - began, values);
        Ok(())
    }

    /// Each has a trial after every power of two, so trials get rare, but bad luck in one is put right.
    fn next_on_trial(&self, values: usize) -> Option<&Candidate<K>> {
        if self.candidates.len() == 1 || values < LEAST_TIMED_VALUES {
            return None;
        }
        let chunk = self.next_chunk.fetch_add(1, Relaxed);
        let trial = chunk - (1 << chunk.ilog2());
        self.candidates.get(trial as usize)
    }

    fn leader(&self) -> &Candidate<K> {
        let candidates = self.candidates.iter();
        let fastest = candidates.min_by_key(|candidate| candidate.best_picoseconds.load(Relaxed));
        fastest.expect("some kernel suits every request")
    }
}

impl<K> Candidate<K> {
    fn note(&self, time: Duration, values: usize) {
        let picoseconds = time.as_nanos() * 1000 / values as u128;
        self.best_picoseconds.fetch_min(picoseconds as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// How many of 1,000 chunks each kernel gets, if `micros` gives the time of a kernel in a chunk.
    fn shares(micros: impl Fn(usize, usize) -> u64) -> [usize; 3] {
        let picker = KernelPicker::new(0..3);
        let mut shares = [0; 3];
        let clock = Cell::new(Instant::now());
        for chunk in 0..1000 {
            let make = |&kernel: &usize| {
                shares[kernel] += 1;
                clock.set(clock.get() + Duration::from_micros(micros(kernel, chunk)));
                Ok(())
            };
            picker
                .run_with_clock(LEAST_TIMED_VALUES, make, || clock.get())
                .unwrap();
        }
        shares
    }

    #[test]
    fn the_fastest_gets_nearly_all_of_the_work_even_after_a_bad_start() {
        for fastest in 0..3 {
            let shares = shares(|kernel, chunk| match chunk {
                _ if kernel != fastest => 110,
                ..8 => 5000,
                _ => 100,
            });
            assert!(shares[fastest] > 970, "{shares:?}");
        }
    }

    #[test]
    fn a_quiet_moment_does_not_keep_a_slower_kernel_in_the_lead() {
        let shares = shares(|kernel, chunk| match (kernel, chunk) {
            (0, ..=7) => 5000,
            (0, _) => 200,
            (_, 9) => 130,
            _ => 260,
        });
        assert!(shares[0] > 970, "{shares:?}");
    }
}
