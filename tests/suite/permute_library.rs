use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use yates::{Error, Permutations};

use crate::support::{Case, as_text, cases, uniformity};

#[test]
fn known_answers() {
    let cases = cases("permute");
    assert_eq!(cases.len(), 32 + 23);
    for case in cases {
        let request = Permutations::builder(case.number("size").unwrap())
            .seed(case.number::<u64>("seed"))
            .stream(case.number("stream").unwrap_or(0))
            .take(case.number::<u32>("take"))
            .first(case.number("first").unwrap_or(0));
        let request = case
            .strata()
            .into_iter()
            .fold(request, |request, labels| request.strata(labels));
        match case.key() {
            Some(key) => assert_rows(
                &case,
                request.key(key).salt(case.text("salt")).build().unwrap(),
            ),
            None => assert_rows(&case, request.build().unwrap()),
        }
    }
}

fn assert_rows(case: &Case, permutations: Permutations<impl yates::Format>) {
    let start = case.number("start").unwrap_or(0);
    let count = case.number("count").unwrap_or(1);
    let mut filled = vec![0; count as usize * permutations.row_len()];
    permutations.fill(start, &mut filled).unwrap();
    case.assert_text(&as_text(filled.chunks(permutations.row_len())));
    case.assert_text(&as_text(permutations.rows(start..start + count)));
    case.assert_text(&as_text(
        (start..start + count).map(|index| permutations.row(index)),
    ));
}

#[test]
fn all_orders_of_five_items_are_equally_likely() {
    fn chance(rows: impl Iterator<Item = Vec<u32>>) -> f64 {
        let mut counts = HashMap::new();
        rows.for_each(|row| *counts.entry(row).or_insert(0) += 1);
        assert_eq!(counts.len(), 120);
        uniformity(&counts.into_values().collect::<Vec<_>>())
    }
    let fair = chance(
        Permutations::builder(5)
            .seed(1)
            .build()
            .unwrap()
            .rows(0..600_000),
    );
    assert!((0.001..0.999).contains(&fair), "{fair}");

    let mut random = fastrand::Rng::with_seed(1);
    let swap_with_any = |_| {
        let mut row = vec![0, 1, 2, 3, 4];
        (0..5).for_each(|position| row.swap(position, random.usize(..5)));
        row
    };
    assert!(chance((0..600_000).map(swap_with_any)) < 1e-9);
}

#[test]
fn items_stay_in_their_strata_and_every_such_order_is_equally_likely() {
    let counts = |labels: &str| {
        let mut counts = HashMap::new();
        let rows = Permutations::builder(7)
            .strata(labels.bytes())
            .seed(1)
            .build()
            .unwrap()
            .rows(0..200_000);
        rows.for_each(|row| *counts.entry(row).or_insert(0) += 1);
        counts
    };
    let fair = counts("abababa");
    assert!(
        fair.len() == 24 * 6
            && fair
                .keys()
                .all(|row| row.iter().zip(0..).all(|(item, at)| item % 2 == at % 2))
    );
    assert!(uniformity(&fair.values().copied().collect::<Vec<_>>()) > 0.001);
    let last_never_moves = counts("abababc");
    assert!(
        uniformity(
            &fair
                .keys()
                .map(|row| last_never_moves.get(row).copied().unwrap_or(0))
                .collect::<Vec<_>>()
        ) < 1e-9
    );

    let pairs = Permutations::builder(100_000)
        .strata((0..100_000).map(|at| at % 50_000))
        .seed(1)
        .build()
        .unwrap();
    let row = pairs.row(3);
    assert!(
        row.iter()
            .zip(0..)
            .all(|(&item, at)| item % 50_000 == at % 50_000 && row[item as usize] == at)
    );
    assert!(
        (24_500..25_500).contains(&row[..50_000].iter().filter(|&&item| item < 50_000).count())
    );
}

#[test]
fn a_drawn_seed_is_fresh_fits_a_double_and_replays() {
    let [one, other] = [(); 2].map(|()| Permutations::builder(52).build().unwrap());
    assert!(one.seed() != other.seed() && one.seed().max(other.seed()) < 1 << 53);
    assert_eq!(
        one.row(7),
        Permutations::builder(52)
            .seed(one.seed())
            .build()
            .unwrap()
            .row(7)
    );
}

#[test]
fn fill_refuses_a_buffer_that_cannot_hold_the_rows() {
    let permutations = Permutations::builder(128).first(1).seed(1).build().unwrap();
    let message = |result: Result<(), Error>| result.unwrap_err().to_string();
    assert_eq!(
        message(permutations.fill(0, &mut [0i8; 128])),
        "values go up to 128, but i8 stops at 127"
    );
    assert!(message(permutations.fill(0, &mut [0u8; 130])).contains("130 values"));
    assert!(message(permutations.fill(u64::MAX, &mut [0u8; 128])).contains("below 2^64"));
    assert_eq!(permutations.fill::<u8>(0, &mut []), Ok(()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn threads_splits_and_take_never_change_a_row(
        size in prop_oneof![1..=256u32, 257..=70_000u32],
        seed: u64,
        start in 0..u64::MAX / 2,
        threads in 1..6usize,
        cut: prop::sample::Index,
        take: prop::sample::Index,
    ) {
        let row_len = size as usize;
        let count = 1_200_000 / size as usize;
        let request = Permutations::builder(size).seed(seed);
        let whole = request.clone().build().unwrap();
        let expected: Vec<u32> = whole.rows(start..start + count as u64).flatten().collect();

        let cut = cut.index(count);
        let mut pieces = vec![0; expected.len()];
        let (before, after) = pieces.split_at_mut(cut * row_len);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| whole.fill(start + cut as u64, after).and(whole.fill(start, before))).unwrap();
        prop_assert!(pieces == expected);

        // Cubing favours short prefixes, which have kernels of their own.
        let take = 1 + (take.index(row_len) as u64).pow(3) as usize / row_len.pow(2);
        let mut prefixes = vec![0; count * take];
        request.take(take as u32).build().unwrap().fill::<u32>(start, &mut prefixes).unwrap();
        prop_assert!(prefixes.chunks(take).eq(expected.chunks(row_len).map(|row| &row[..take])));
    }
}
