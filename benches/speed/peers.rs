//! Each rival filling a buffer with rows, in every item type that holds them.

use std::convert::Infallible;
use std::hint::black_box;
use std::marker::PhantomData;

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng, TryRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::timing::Way;

#[derive(Clone, Copy)]
pub struct Work {
    pub size: usize,
    pub take: usize,
    pub rows: usize,
}

impl Work {
    /// About half a million values: whole blocks, and little enough to stay in the cache.
    pub fn new(size: usize, take: usize) -> Self {
        Self {
            size,
            take,
            rows: 1 << ((1 << 19) / take).max(1).ilog2(),
        }
    }

    pub fn name(self) -> String {
        if self.take == self.size {
            self.size.to_string()
        } else {
            format!("{} of {}", self.take, self.size)
        }
    }

    pub fn request(self) -> yates::PermutationsBuilder {
        yates::Permutations::builder(self.size as u32)
            .take(self.take as u32)
            .seed(1)
    }
}

pub trait Item: yates::Item + TryFrom<usize> + Default {}
impl<T: yates::Item + TryFrom<usize> + Default> Item for T {}

/// `$way` for each item type that holds the work's values.
#[macro_export]
macro_rules! each_type {
    ($way:ident($work:expr $(, $argument:expr)*)) => {{
        let mut ways = vec![$way::<u32>($work $(, $argument)*)];
        ways.extend(($work.size <= 1 << 16).then(|| $way::<u16>($work $(, $argument)*)));
        ways.extend(($work.size <= 1 << 8).then(|| $way::<u8>($work $(, $argument)*)));
        ways
    }};
}

pub fn ours<T: Item>(
    work: Work,
    permutations: &yates::Permutations<impl yates::Format>,
) -> Way<'static> {
    let permutations = permutations.clone();
    let mut out = vec![T::default(); work.rows * work.take];
    Box::new(move || permutations.fill(0, black_box(&mut out)).unwrap())
}

/// Starts each row from the identity. `shuffle` returns where in it the `take` values begin.
pub fn from_identity<T: Item>(
    work: Work,
    mut shuffle: impl FnMut(&mut [T]) -> usize + Send + 'static,
) -> Way<'static> {
    let identity: Vec<T> = (0..work.size)
        .map(|value| T::try_from(value).ok().unwrap())
        .collect();
    let mut items = identity.clone();
    let mut out = vec![T::default(); work.rows * work.take];
    Box::new(move || {
        for row in black_box(&mut out).chunks_exact_mut(work.take) {
            if work.take < work.size {
                items.copy_from_slice(&identity);
                let from = shuffle(&mut items);
                row.copy_from_slice(&items[from..][..work.take]);
            } else {
                // Copying is faster while the identity is in the cache, and counting after that.
                if work.size <= 10_000 {
                    row.copy_from_slice(&identity);
                } else {
                    (0..)
                        .zip(&mut *row)
                        .for_each(|(value, item)| *item = T::try_from(value).unwrap_or_default());
                }
                shuffle(row);
            }
        }
    })
}

/// A generator type for each item type. rand's inner loop is inlined only if it has a single caller, as in a
/// program that shuffles one type, and takes half as long again otherwise.
struct OnlyFor<T, R>(R, PhantomData<T>);

impl<T, R: Rng> TryRng for OnlyFor<T, R> {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}

pub fn rand<T: Item>(work: Work) -> Way<'static> {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
    from_identity::<T>(work, move |items| {
        let mut local = OnlyFor(generator.clone(), PhantomData::<T>);
        // For a whole row this is what `shuffle` calls.
        let _ = items.partial_shuffle(&mut local, work.take);
        generator = local.0;
        work.size - work.take
    })
}

pub fn rand_on_chacha<T: Item>(work: Work) -> Way<'static> {
    let mut generator = OnlyFor(chacha20::ChaCha20Rng::seed_from_u64(1), PhantomData::<T>);
    from_identity::<T>(work, move |items| {
        items.shuffle(&mut generator);
        0
    })
}

pub fn fastrand<T: Item>(work: Work) -> Way<'static> {
    let mut generator = fastrand::Rng::with_seed(1);
    from_identity::<T>(work, move |items| {
        // A local generator stays in a register.
        let mut local = generator.clone();
        if work.take == work.size {
            local.shuffle(items);
        } else {
            (0..work.take)
                .for_each(|position| items.swap(position, local.usize(position..items.len())));
        }
        generator = local;
        0
    })
}

pub fn fastrand_by_stratum<T: Item>(work: Work, stratum: usize) -> Way<'static> {
    let mut generator = fastrand::Rng::with_seed(1);
    from_identity::<T>(work, move |items| {
        let mut local = generator.clone();
        // A constant length lets the compiler unroll a pair's shuffle.
        match stratum {
            2 => items
                .as_chunks_mut::<2>()
                .0
                .iter_mut()
                .for_each(|pair| local.shuffle(pair)),
            _ => items
                .chunks_exact_mut(stratum)
                .for_each(|stratum| local.shuffle(stratum)),
        }
        generator = local;
        0
    })
}

pub fn index_sample(work: Work) -> Way<'static> {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut out = vec![0u32; work.rows * work.take];
    Box::new(move || {
        for row in black_box(&mut out).chunks_exact_mut(work.take) {
            let sample = rand::seq::index::sample(&mut generator, work.size, work.take);
            row.iter_mut()
                .zip(sample)
                .for_each(|(out, index)| *out = index as u32);
        }
    })
}

/// A floor for any shuffle that swaps. It leaves out all else: the generator, fairness, the identity
/// and the output. The targets come from a counter, since a table of them would be slower to read.
#[allow(unsafe_code, reason = "a floor pays for no bounds checks")]
pub fn swaps_alone(work: Work) -> Way<'static> {
    const AHEAD: usize = 48;
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut items = vec![0u32; work.size];
    let target = |position: usize, word: u64, size: usize| {
        position + ((u128::from(word) * (size - position) as u128) >> 64) as usize
    };
    Box::new(move || {
        let mut word = 0u64;
        let size = work.size;
        let items = black_box(items.as_mut_ptr());
        for _ in 0..work.rows {
            for position in 0..size {
                word = word.wrapping_add(STEP);
                #[cfg(target_arch = "x86_64")]
                if size > 1 << 19 && position + AHEAD < size {
                    let later = target(
                        position + AHEAD,
                        word.wrapping_add(STEP.wrapping_mul(AHEAD as u64)),
                        size,
                    );
                    // SAFETY: a prefetch is a hint, harmless at any address.
                    unsafe {
                        std::arch::x86_64::_mm_prefetch::<3>(items.wrapping_add(later).cast())
                    };
                }
                // SAFETY: position <= target < size, the number of items.
                unsafe {
                    std::ptr::swap(items.add(position), items.add(target(position, word, size)))
                };
            }
        }
    })
}

/// A floor for anything: the rows' bytes are only written.
pub fn writing_alone<T: Item>(work: Work) -> Way<'static> {
    let mut out = vec![T::default(); work.rows * work.take];
    Box::new(move || bytemuck::cast_slice_mut::<T, u8>(black_box(&mut out)).fill(1))
}
