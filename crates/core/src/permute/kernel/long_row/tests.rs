//! Each method against the reference. Left to their times, a machine might never run one of them.

use super::*;
use crate::permute::reference::{Shuffle, xoshiro_words};
use crate::rows::{pack, unpack};
use crate::words::{Generator, Xoshiro};
use crate::workspace::{Scratch, Stop};
use crate::{Batch, PermuteSpec, Request, Runner};

#[test]
fn the_methods_agree_with_the_reference_alone_and_in_any_order() {
    let mut random = fastrand::Rng::with_seed(1);
    // Groups grow from 2 to 3 at about 2^20, and a region has 2^17 items.
    for (size, take) in [
        (1 << 21, 1 << 21),
        (1_500_001, 1_500_001),
        (1_500_001, 700_000),
        (CACHED_ITEMS + 1, 9),
    ] {
        let request = Shuffle {
            size: size as u32,
            take: take as u32,
            ..Default::default()
        };
        let expected = request.rows(0..1, |block| xoshiro_words(7, 0, block));
        for (methods, threads) in [(0..1, 1), (1..2, 1), (2..3, 1), (2..3, 3), (0..3, 2)] {
            let (runs, scratch) = (Runs::new(size, take), Scratch::default());
            let workspace = scratch.workspace().on_threads(threads);
            let mut items = Vec::from_iter((0..size as u32).map(pack));
            let words = Xoshiro::origin(7, 0).words();
            let mut row = LongRow::new(&runs, words, &mut items, take, workspace);
            let mut buckets = Buckets::new(size, workspace).unwrap();
            while row.is_long() {
                match random.u8(methods.clone()) {
                    0 => row.swap_plainly(random.usize(..100_000)),
                    1 => row.swap_prefetched(random.usize(..100_000)),
                    _ => buckets.swap_some(&mut row),
                }
            }
            row.shuffle().unwrap();
            let values = items[..take].iter().map(|&item| unpack(item));
            assert!(
                values.eq(expected[0].iter().copied()),
                "{take} of {size}, methods {methods:?}, {threads} threads"
            );
        }
    }
}

#[test]
fn a_round_may_begin_anywhere_around_the_end_of_a_region() {
    // With groups of 3 and of 2, these ends give every offset.
    for (size, regions) in [(800_000, 1..=3), (1_300_000, 1..=1)] {
        let request = Shuffle {
            size,
            take: size,
            ..Default::default()
        };
        let expected = request.rows(0..1, |block| xoshiro_words(7, 0, block));
        let (size, scratch) = (size as usize, Scratch::default());
        let runs = Runs::new(size, size);
        for start in regions.flat_map(|region| (region << 17) - 6..=region << 17) {
            let mut items = Vec::from_iter((0..size as u32).map(pack));
            let words = Xoshiro::origin(7, 0).words();
            let mut row = LongRow::new(&runs, words, &mut items, size, scratch.workspace());
            row.swap_plainly(start);
            Buckets::new(size, scratch.workspace())
                .unwrap()
                .swap_some(&mut row);
            row.shuffle().unwrap();
            let values = items.into_iter().map(unpack);
            assert!(
                values.eq(expected[0].iter().copied()),
                "from {start} of {size}"
            );
        }
    }
}

#[test]
fn no_group_of_a_long_row_is_longer_than_its_walkers_allow() {
    assert!(crate::permute::dice::product(CACHED_ITEMS, LONGEST_GROUP + 1).is_none());
}

/// The reference would take too long. But a part of a row has no buckets, and the first test holds it to that.
#[test]
fn a_row_that_goes_through_buckets_is_the_same_on_any_threads() {
    let size = MIN_SIZE_FOR_BUCKETS + 5;
    let plan_of = |take: usize| {
        let mut spec = PermuteSpec::new(size as u32);
        spec.take = Some(take as u32);
        let mut request = Request::new(spec);
        (request.chance.seed, request.span.start) = (Some(1), 3);
        request.validate().unwrap()
    };
    let (plan, stop) = (plan_of(size), Stop::default());
    let mut expected = vec![0u32; size - 1];
    plan_of(size - 1)
        .fill_on_this_thread(3, &mut expected, &stop)
        .unwrap();

    let mut row = vec![0u32; size];
    plan.fill_on_this_thread(3, &mut row, &stop).unwrap();
    assert!(row.starts_with(&expected));

    let mut wide = vec![0u64; size];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build();
    pool.unwrap()
        .install(|| plan.fill(3, &mut wide, &stop))
        .unwrap();
    assert!(wide.into_iter().eq(row.iter().copied().map(u64::from)));

    let is_row = move |batch: &Batch| {
        batch
            .rows()
            .flat_map(|row| row.values())
            .eq(row.iter().copied())
    };
    let run = plan.run(&Runner::threads(2).unwrap(), is_row).unwrap();
    assert_eq!(Vec::from_iter(run), [Ok(true)]);
}
