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
        if self.entrants.len() == 1 || values < LEAST_TIMED_VALUES {
            return make(&self.leader().kernel);
        }
        let entrant = self.next_entrant();
        let began = Instant::now();
        make(&entrant.kernel)?;
        entrant.note(began.elapsed(), values);
        Ok(())
    }

    /// Each has a trial after every power of two, so trials get rare, but bad luck in one is put right.
    fn next_entrant(&self) -> &Entrant<K> {
        let heat = self.next_heat.fetch_add(1, Relaxed);
        let trial = heat - (1 << heat.ilog2());
        let on_trial = self.entrants.get(trial as usize);
        on_trial.unwrap_or_else(|| self.leader())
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
    use super::*;

    #[test]
    fn the_fastest_gets_nearly_all_of_the_work_even_after_a_bad_start() {
        for fastest in 0..3 {
            let race = Race::new(0..3);
            let mut heats = [0; 3];
            for _ in 0..1000 {
                let entrant = race.next_entrant();
                heats[entrant.kernel] += 1;
                let micros = match heats[fastest] {
                    _ if entrant.kernel != fastest => 110,
                    ..=2 => 5000,
                    _ => 100,
                };
                entrant.note(Duration::from_micros(micros), LEAST_TIMED_VALUES);
            }
            assert!(heats[fastest] > 970, "{heats:?}");
        }
    }
}
