//! The audit passes what is fair, at the promised rate, and catches known faults.

use std::collections::BTreeMap;

use super::findings::threshold;
use super::*;
use crate::Permutations;

fn tally_of(rows: impl IntoIterator<Item = Vec<u32>>) -> Tally {
    let mut rows = rows.into_iter().peekable();
    let mut tally = Tally::new(rows.peek().unwrap().len());
    rows.for_each(|row| tally.add(&row));
    tally
}

fn failures(rows: impl IntoIterator<Item = Vec<u32>>) -> Vec<&'static str> {
    let findings = tally_of(rows).findings();
    findings
        .iter()
        .filter(|finding| finding.fails(threshold(&findings)))
        .map(|finding| finding.name)
        .collect()
}

fn fair(size: u32, count: u64) -> impl Iterator<Item = Vec<u32>> {
    Permutations::builder(size).seed(1).build().unwrap().rows(0..count)
}

/// 50,000 rows of 52, each made from the identity by `shuffle`.
fn home_made(shuffle: fn(&mut fastrand::Rng, &mut [u32])) -> impl Iterator<Item = Vec<u32>> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..50_000).map(move |_| {
        let mut row: Vec<_> = (0..52).collect();
        shuffle(&mut random, &mut row);
        row
    })
}

#[test]
fn the_sums_of_one_row() {
    let tally = tally_of([vec![2, 4, 0, 3, 1], vec![0, 1, 2, 3, 4]]);
    assert_eq!((tally.fixed_points, tally.cycles, tally.inversions), (1 + 5, 3 + 5, 6));
    assert_eq!((tally.rising, tally.inverse_rising, tally.agreements), (3 + 1, 3 + 1, 1));
    let riffled = tally_of([vec![0, 3, 1, 4, 2, 5]]);
    assert_eq!((riffled.rising, riffled.inverse_rising), (2, 3));
    let row = fair(700, 1).next().unwrap();
    let inversions =
        (0..700).map(|at| row[at..].iter().filter(|&&later| later < row[at]).count()).sum::<usize>();
    assert_eq!(tally_of([row]).inversions, inversions as u128);
}

#[test]
fn known_faults_are_caught() {
    assert_eq!(failures(home_made(|random, row| random.shuffle(row))), [""; 0]);
    let sattolo = home_made(|random, row| (1..52).rev().for_each(|at| row.swap(at, random.usize(..at))));
    assert!(failures(sattolo).starts_with(&["positions", "fixed points", "cycles"]));
    let byte = home_made(|random, row| {
        (1..52).rev().for_each(|at| row.swap(at, usize::from(random.u8(..)) % (at + 1)))
    });
    assert!(failures(byte).contains(&"positions"));
    let rotation = failures(home_made(|random, row| row.rotate_left(random.usize(..52))));
    for test in ["inversions", "rising sequences", "rising in inverse", "repeated rows"] {
        assert!(rotation.contains(&test), "{rotation:?}");
    }
    // A clock that ticks seldom gives neighbours the same seed.
    let clock =
        fair(52, 5000).enumerate().flat_map(|(number, row)| vec![row; 1 + usize::from(number % 100 == 0)]);
    assert!(failures(clock).contains(&"neighbouring rows"));
}

#[test]
fn rows_that_are_too_even_fail() {
    let orders: std::collections::BTreeSet<_> = fair(5, 5000).collect();
    assert!(failures(orders.iter().cycle().take(12_000).cloned()).starts_with(&["positions", "orders"]));
    let distinct: std::collections::BTreeSet<_> = fair(9, 20_000).collect();
    assert!(failures(distinct).contains(&"repeated rows"));
}

#[test]
fn repeats_are_found_far_apart_after_the_sample_has_been_thinned() {
    for size in [9, 12, 21] {
        assert_eq!(failures(fair(size, 400_000)), [""; 0]);
        assert!(failures(fair(size, 300_000).chain(fair(size, 300_000))).contains(&"repeated rows"));
    }
}

/// Whether the Kolmogorov–Smirnov test at 0.1% finds `p_values` uniform.
fn is_uniform(mut p_values: Vec<f64>) -> bool {
    p_values.sort_by(f64::total_cmp);
    let count = p_values.len() as f64;
    let gaps =
        p_values.iter().enumerate().map(|(rank, p)| (p - (rank as f64 + 0.5) / count).abs() + 0.5 / count);
    gaps.fold(0.0, f64::max) < 1.95 / count.sqrt()
}

#[test]
fn over_200_seeds_the_engine_seldom_fails_and_its_p_values_are_uniform() {
    let survey = |method: Method, size, count| {
        let (mut failed, mut p_values) = (0, BTreeMap::<_, Vec<_>>::new());
        for seed in 0..200 {
            let findings = method.audit(size, count, seed, drop).unwrap().tally.findings();
            failed += usize::from(Verdict::of(&findings) == Verdict::Fail);
            // Long rows never repeat, so that p-value is always 1.
            for finding in findings.into_iter().filter(|finding| size < 10 || finding.name != "repeated rows")
            {
                finding
                    .p_value
                    .into_iter()
                    .for_each(|p_value| p_values.entry(finding.name).or_default().push(p_value));
            }
        }
        let uneven: Vec<_> =
            p_values.into_iter().filter_map(|(name, p)| (!is_uniform(p)).then_some(name)).collect();
        (failed, uneven)
    };
    for (size, count) in [(5, 5000), (9, 20_000), (52, 3000), (150, 1000)] {
        let (failed, uneven) = survey(Method::FisherYates, size, count);
        assert!(failed <= 2 && uneven.is_empty(), "size {size}: {failed} failed, {uneven:?} not uniform");
    }
    let (failed, uneven) = survey(Method::NaiveSwap, 5, 5000);
    assert!(failed > 2 && uneven.contains(&"positions"));
}

#[test]
fn two_items_in_exact_balance_are_not_too_even() {
    let rows = fair(2, 1_000_000).scan(0i32, |lead, row| {
        *lead += 2 * row[0] as i32 - 1;
        Some((row, *lead))
    });
    let rows: Vec<_> = rows.collect();
    let balanced = rows.iter().rposition(|&(_, lead)| lead == 0).unwrap();
    assert!(balanced >= 100);
    assert_eq!(failures(rows.into_iter().take(balanced + 1).map(|(row, _)| row)), [""; 0]);
}
