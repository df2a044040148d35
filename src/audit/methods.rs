//! The engine, and three classic ways to put items in random order, for comparison only.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::{Audit, Items, MAX_SIZE, Orders, Sums, Value};
use crate::error::require;
use crate::rows::Source;
use crate::{Error, Permutations};

/// `remove` is quadratic, so beyond this an audit of it would take hours.
const MAX_SIZE_TO_REMOVE: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    FisherYates,
    Remove,
    Reject,
    NaiveSwap,
}

/// Enough rows for every test at small sizes, and about 20 million values at large ones.
pub(crate) fn default_count(size: usize) -> u64 {
    match size {
        ..=8 => 500_000,
        _ => (20_000_000 / size as u64).clamp(100, 100_000),
    }
}

impl Method {
    pub const ALL: [Self; 4] = [Self::FisherYates, Self::Remove, Self::Reject, Self::NaiveSwap];

    pub fn name(self) -> &'static str {
        ["fisher-yates", "remove", "reject", "naive-swap"][self as usize]
    }

    pub fn check_size(self, size: usize) -> Result<(), Error> {
        let max = if self == Self::Remove { MAX_SIZE_TO_REMOVE } else { MAX_SIZE };
        require!(
            (1..=max).contains(&size),
            "size",
            "size is {size}, but {} is audited for 1 to {max} items",
            self.name()
        );
        Ok(())
    }

    /// Makes and tallies `count` rows on this thread, and reports how many are done as it goes.
    pub fn audit(self, size: usize, count: u64, seed: u64, progress: impl Fn(u64)) -> Result<Audit, Error> {
        self.check_size(size)?;
        let engine = Permutations::builder(size as u32).seed(seed).build()?;
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut orders, mut sample, mut time, mut rows) =
            (Orders::new(size, false), Vec::new(), Duration::ZERO, Vec::new());
        for chunk in engine.cost(size * size_of::<u32>()).split(0..count) {
            rows.resize((chunk.end - chunk.start) as usize * size, 0);
            let began = Instant::now();
            let mut each_row = |shuffle: fn(&mut fastrand::Rng, &mut [u32])| {
                rows.chunks_exact_mut(size).for_each(|row| shuffle(&mut random, row));
            };
            match self {
                Self::FisherYates => engine.fill(chunk.start, &mut rows)?,
                Self::Remove => each_row(remove),
                Self::Reject => each_row(reject),
                Self::NaiveSwap => each_row(naive_swap),
            }
            time += began.elapsed();
            if sample.is_empty() {
                sample.extend(rows[..size].iter().map(|&item| Value::Number(item.into())));
            }
            rows.chunks_exact(size).for_each(|row| orders.add(row));
            progress(chunk.end);
        }
        Ok(Audit {
            name: self.name().into(),
            sums: Sums::Orders(orders),
            items: Items::range(0, size),
            sample,
            warnings: Vec::new(),
            time: Some(time),
        })
    }
}

/// Picks a random remaining item and removes it from the list. Fair, O(n²).
fn remove(random: &mut fastrand::Rng, row: &mut [u32]) {
    let mut remaining: Vec<u32> = (0..row.len() as u32).collect();
    row.fill_with(|| remaining.remove(random.usize(..remaining.len())));
}

/// Draws from the whole range and skips what has been seen. Fair, O(n log n) expected.
fn reject(random: &mut fastrand::Rng, row: &mut [u32]) {
    let mut seen = HashSet::with_capacity(row.len());
    while seen.len() < row.len() {
        let item = random.u32(..row.len() as u32);
        if seen.insert(item) {
            row[seen.len() - 1] = item;
        }
    }
}

/// Swaps each position with any position at all. Biased: n^n paths can't spread evenly over n! orders.
fn naive_swap(random: &mut fastrand::Rng, row: &mut [u32]) {
    row.iter_mut().zip(0..).for_each(|(item, position)| *item = position);
    for position in 0..row.len() {
        row.swap(position, random.usize(..row.len()));
    }
}
