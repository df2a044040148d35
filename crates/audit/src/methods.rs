//! The engine, and three classic ways to put items in random order, for comparison only.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use yates_core::{Batch, Error, PermuteSpec, Request, Runner};
use yates_input::require;

use super::MAX_SIZE;
use super::item::Item;
use super::orders::Orders;
use super::outcome::{Audit, Evidence};

/// `remove` is quadratic, so beyond this an audit of it would take hours.
const MAX_SIZE_TO_REMOVE: usize = 20_000;

/// The classic methods make about this many values between two looks at the clock.
const BATCH_VALUES: usize = 1 << 16;

/// Batches of whole rows.
type Batches = Box<dyn Iterator<Item = Result<Vec<u32>, Error>>>;

/// A way to shuffle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    /// The engine's.
    FisherYates,
    /// Takes a random item out of those that are left.
    Remove,
    /// Draws until an item comes that hasn't yet.
    Reject,
    /// Swaps each item with any other, which is unfair.
    NaiveSwap,
}

/// Enough rows for every test at small sizes, and about 20 million values at large ones.
pub fn default_count(size: usize) -> u64 {
    match size {
        ..=8 => 500_000,
        _ => (20_000_000 / size as u64).clamp(100, 100_000),
    }
}

impl Shuffle {
    /// In the order of a report.
    pub const ALL: [Self; 4] = [
        Self::FisherYates,
        Self::Remove,
        Self::Reject,
        Self::NaiveSwap,
    ];

    /// As `--method` takes it.
    pub fn name(self) -> &'static str {
        ["fisher-yates", "remove", "reject", "naive-swap"][self as usize]
    }

    /// An error if it would take too long for so many items.
    pub fn check_size(self, size: usize) -> Result<(), Error> {
        let max = if self == Self::Remove {
            MAX_SIZE_TO_REMOVE
        } else {
            MAX_SIZE
        };
        require!(
            (1..=max).contains(&size),
            "size is {size}, but {} is audited for 1 to {max} items",
            self.name()
        );
        Ok(())
    }

    /// Makes and tallies `count` rows on this thread, and reports how many are done as it goes.
    pub fn audit(
        self,
        size: usize,
        count: u64,
        seed: u64,
        progress: impl Fn(u64),
    ) -> Result<Audit, Error> {
        self.check_size(size)?;
        let mut batches = match self {
            Self::FisherYates => of_the_engine(size, count, seed)?,
            Self::Remove => of_a_classic(remove, size, count, seed),
            Self::Reject => of_a_classic(reject, size, count, seed),
            Self::NaiveSwap => of_a_classic(naive_swap, size, count, seed),
        };
        let mut orders = Orders::new(size, false);
        let mut sample = Vec::new();
        let mut time = Duration::ZERO;
        loop {
            let began = Instant::now();
            let Some(rows) = batches.next().transpose()? else {
                break;
            };
            time += began.elapsed();
            if sample.is_empty() {
                sample.extend(rows[..size].iter().map(|&item| Item::Number(item.into())));
            }
            rows.chunks_exact(size).for_each(|row| orders.add(row));
            progress(orders.table.rows);
        }
        Ok(Audit {
            name: self.name().into(),
            evidence: Evidence::Orders(orders),
            items: (0..size as i64).map(Item::Number).collect(),
            sample,
            time: Some(time),
        })
    }
}

fn of_the_engine(size: usize, count: u64, seed: u64) -> Result<Batches, Error> {
    let mut request = Request::new(PermuteSpec::new(size as u32));
    request.chance = seed.into();
    request.span.count = Some(count);
    let values_of = move |batch: &Batch| {
        let mut values = vec![0; batch.len() * size];
        batch.copy_values(0, &mut values);
        values
    };
    let run = request.validate()?.run(&Runner::threads(1)?, values_of)?;
    Ok(Box::new(run))
}

fn of_a_classic(
    shuffle: fn(&mut fastrand::Rng, &mut [u32]),
    size: usize,
    count: u64,
    seed: u64,
) -> Batches {
    let mut random = fastrand::Rng::with_seed(seed);
    let step = BATCH_VALUES.div_ceil(size);
    Box::new((0..count).step_by(step).map(move |done| {
        let rows = (count - done).min(step as u64) as usize;
        let mut values = vec![0; rows * size];
        for row in values.chunks_exact_mut(size) {
            shuffle(&mut random, row);
        }
        Ok(values)
    }))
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
    for (item, position) in row.iter_mut().zip(0..) {
        *item = position;
    }
    for position in 0..row.len() {
        row.swap(position, random.usize(..row.len()));
    }
}
