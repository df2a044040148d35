//! The audit passes what is fair, at the promised rate, and catches known faults.

use std::collections::BTreeMap;

use yates_core::Permutations;

use super::draws::Draws;
use super::exact_tails::Distribution;
use super::findings::{Finding, threshold};
use super::orders::Orders;
use super::*;

fn tally_of(rows: impl IntoIterator<Item = Vec<u32>>) -> Orders {
    let mut rows = rows.into_iter().peekable();
    let mut tally = Orders::new(rows.peek().unwrap().len(), false);
    rows.for_each(|row| tally.add(&row));
    tally
}

fn failures(rows: impl IntoIterator<Item = Vec<u32>>) -> Vec<&'static str> {
    failed(tally_of(rows).findings())
}

fn failed(findings: Vec<Finding>) -> Vec<&'static str> {
    findings
        .iter()
        .filter(|finding| finding.fails(threshold(&findings)))
        .map(|finding| finding.name)
        .collect()
}

fn fair(size: u32, count: u64) -> impl Iterator<Item = Vec<u32>> {
    Permutations::builder(size)
        .seed(1)
        .build()
        .unwrap()
        .rows(0..count)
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
    assert_eq!(
        (tally.fixed_points, tally.cycles, tally.inversions),
        (1 + 5, 3 + 5, 6)
    );
    assert_eq!(
        (tally.rising, tally.inverse_rising, tally.agreements),
        (3 + 1, 3 + 1, 1)
    );
    let riffled = tally_of([vec![0, 3, 1, 4, 2, 5]]);
    assert_eq!((riffled.rising, riffled.inverse_rising), (2, 3));
    let row = fair(700, 1).next().unwrap();
    let inversions = (0..700)
        .map(|at| row[at..].iter().filter(|&&later| later < row[at]).count())
        .sum::<usize>();
    assert_eq!(tally_of([row]).inversions, inversions as u128);
}

#[test]
fn known_faults_are_caught() {
    assert_eq!(
        failures(home_made(|random, row| random.shuffle(row))),
        [""; 0]
    );
    let sattolo = home_made(|random, row| {
        (1..52)
            .rev()
            .for_each(|at| row.swap(at, random.usize(..at)))
    });
    assert!(failures(sattolo).starts_with(&["positions", "fixed points", "cycles"]));
    let byte = home_made(|random, row| {
        (1..52)
            .rev()
            .for_each(|at| row.swap(at, usize::from(random.u8(..)) % (at + 1)))
    });
    assert!(failures(byte).contains(&"positions"));
    let rotation = failures(home_made(|random, row| row.rotate_left(random.usize(..52))));
    for test in [
        "inversions",
        "rising sequences",
        "rising in inverse",
        "repeated rows",
    ] {
        assert!(rotation.contains(&test), "{rotation:?}");
    }
    // A clock that ticks seldom gives neighbours the same seed.
    let clock = fair(52, 5000)
        .enumerate()
        .flat_map(|(number, row)| vec![row; 1 + usize::from(number % 100 == 0)]);
    assert!(failures(clock).contains(&"neighbouring rows"));
}

#[test]
fn a_hundred_rows_of_sattolos_shuffle_fail_and_fair_ones_seldom_do() {
    let survey = |reach: usize, count| {
        over_200_seeds(|seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let row = |_| {
                let mut row = Vec::from_iter(0..52);
                (1..52)
                    .rev()
                    .for_each(|at| row.swap(at, random.usize(..at + reach)));
                row
            };
            tally_of((0..count).map(row)).findings()
        })
        .0
    };
    for count in [100, 400] {
        assert_eq!(survey(0, count), 200);
        assert!(survey(1, count) <= 2);
    }
}

#[test]
fn the_exact_tails_are_those_of_whole_number_arithmetic() {
    // Twice the smaller tail, from powers of the polynomials of rencontres and Stirling numbers.
    for (distribution, terms, sum, expected) in [
        (Distribution::of_fixed_points(2), 100, 76, 2.09787356779e-02),
        (
            Distribution::of_fixed_points(4),
            999,
            1120,
            1.80664633038e-04,
        ),
        (Distribution::of_fixed_points(52), 100, 0, 7.44015195204e-44),
        (
            Distribution::of_fixed_points(52),
            101,
            140,
            2.77685521812e-04,
        ),
        (Distribution::of_cycles(3), 400, 700, 1.64293625837e-02),
        (Distribution::of_cycles(52), 100, 100, 5.01990654699e-172),
        (Distribution::of_cycles(52), 100, 520, 1.69163696507e-04),
    ] {
        let p_value = distribution.p_value(terms, sum);
        assert!(
            (p_value / expected - 1.0f64).abs() < 1e-9,
            "{p_value} for {expected}"
        );
    }
}

#[test]
fn rows_that_are_too_even_fail() {
    let orders: std::collections::BTreeSet<_> = fair(5, 5000).collect();
    assert!(
        failures(orders.iter().cycle().take(12_000).cloned()).starts_with(&["positions", "orders"])
    );
    let distinct: std::collections::BTreeSet<_> = fair(9, 20_000).collect();
    assert!(failures(distinct).contains(&"repeated rows"));
}

#[test]
fn repeats_are_found_far_apart_after_the_sample_has_been_thinned() {
    for size in [9, 12, 21] {
        assert_eq!(failures(fair(size, 400_000)), [""; 0]);
        assert!(
            failures(fair(size, 300_000).chain(fair(size, 300_000))).contains(&"repeated rows")
        );
    }
}

/// Whether the Kolmogorov–Smirnov test at 0.1% finds `p_values` uniform.
fn is_uniform(mut p_values: Vec<f64>) -> bool {
    p_values.sort_by(f64::total_cmp);
    let count = p_values.len() as f64;
    let gaps = p_values
        .iter()
        .enumerate()
        .map(|(rank, p)| (p - (rank as f64 + 0.5) / count).abs() + 0.5 / count);
    gaps.fold(0.0, f64::max) < 1.95 / count.sqrt()
}

/// How many of 200 audits fail, and the tests whose p-values aren't uniform.
fn over_200_seeds(audit: impl Fn(u64) -> Vec<Finding>) -> (usize, Vec<&'static str>) {
    let mut failed = 0;
    let mut p_values = BTreeMap::<_, Vec<_>>::new();
    for findings in (0..200).map(audit) {
        failed += usize::from(Verdict::of(&findings) == Verdict::Fail);
        for finding in findings {
            if let Ok(p_value) = finding.p_value {
                p_values.entry(finding.name).or_default().push(p_value);
            }
        }
    }
    (
        failed,
        p_values
            .into_iter()
            .filter_map(|(name, p)| (!is_uniform(p)).then_some(name))
            .collect(),
    )
}

#[test]
fn over_200_seeds_the_engine_seldom_fails_and_its_p_values_are_uniform() {
    let survey = |method: Shuffle, size, count| {
        let (failed, mut uneven) = over_200_seeds(|seed| {
            method
                .audit(size, count, seed, drop)
                .unwrap()
                .evidence
                .findings()
        });
        // Long rows never repeat, so that p-value is always 1.
        uneven.retain(|&name| size < 10 || name != "repeated rows");
        (failed, uneven)
    };
    for (size, count) in [(5, 5000), (9, 20_000), (52, 3000), (150, 1000)] {
        let (failed, uneven) = survey(Shuffle::FisherYates, size, count);
        assert!(
            failed <= 2 && uneven.is_empty(),
            "size {size}: {failed} failed, {uneven:?} not uniform"
        );
    }
    let (failed, uneven) = survey(Shuffle::NaiveSwap, 5, 5000);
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
    assert_eq!(
        failures(rows.into_iter().take(balanced + 1).map(|(row, _)| row)),
        [""; 0]
    );
}

/// Rows of `take` different items below `size`, each kept with the chance that `keeps` gives it.
fn draws(
    size: u32,
    take: usize,
    seed: u64,
    keeps: fn(u32) -> f64,
) -> impl Iterator<Item = Vec<u32>> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let mut row = Vec::new();
        while row.len() < take {
            let item = random.u32(..size);
            if !row.contains(&item) && random.f64() < keeps(item) {
                row.push(item);
            }
        }
        row
    })
}

fn findings_of_draws(
    size: u32,
    groups: &[usize],
    rows: impl Iterator<Item = Vec<u32>>,
) -> Vec<Finding> {
    let mut draws = Draws::new(size as usize, groups);
    for mut row in rows {
        let mut rest = &mut row[..];
        groups
            .iter()
            .for_each(|&len| rest.split_off_mut(..len).unwrap().sort());
        draws.add(&row);
    }
    draws.findings()
}

#[test]
fn over_200_seeds_fair_draws_seldom_fail_and_a_light_ball_always_does() {
    let survey = |size, groups: &[usize], count, keeps| {
        let take = groups.iter().sum();
        let rows = |seed| draws(size, take, seed, keeps).take(count);
        let (failed, mut uneven) =
            over_200_seeds(|seed| findings_of_draws(size, groups, rows(seed)));
        // The first is a bound, and the second counts what hardly ever happens.
        uneven.retain(|name| !["single item", "repeated rows"].contains(name));
        (failed, uneven)
    };
    for (size, groups, count) in [
        (49, &[6][..], 2000),
        (49, &[6, 1], 1500),
        (52, &[1; 9], 1000),
        (12, &[5, 5, 2], 1500),
        (8, &[1; 7], 5000),
        (300, &[1; 3], 1500),
        (6, &[1], 4000),
    ] {
        let (failed, uneven) = survey(size, groups, count, |_| 1.0);
        assert!(
            failed <= 2 && uneven.is_empty(),
            "{groups:?} of {size}: {failed} failed, {uneven:?} not uniform"
        );
    }
    let (failed, uneven) = survey(49, &[6], 2000, |ball| if ball == 6 { 0.5 } else { 1.0 });
    assert!(failed == 200 && uneven.contains(&"items"), "{failed}");
}

#[test]
fn each_test_of_draws_catches_its_fault() {
    let fair = |count| draws(49, 6, 1, |_| 1.0).take(count);
    let failed = |groups: &[usize], rows: &mut dyn Iterator<Item = Vec<u32>>| {
        failed(findings_of_draws(49, groups, rows))
    };
    assert_eq!(failed(&[1; 6], &mut fair(300_000)), [""; 0]);
    let light = &mut draws(49, 6, 1, |ball| if ball == 6 { 0.5 } else { 1.0 }).take(900);
    assert_eq!(failed(&[6], light), ["single item"]);
    // Now and then, the second ball is the first one's neighbour.
    let sticky = &mut fair(20_000).enumerate().map(|(number, mut row)| {
        let neighbour = (row[0] + 1) % 49;
        if number % 8 == 0 && !row.contains(&neighbour) {
            row[1] = neighbour;
        }
        row
    });
    assert_eq!(failed(&[6], sticky), ["pairs"]);
    let low_first = &mut fair(5000).map(|mut row| {
        row[..2].sort();
        row
    });
    assert_eq!(failed(&[1; 6], low_first), ["positions"]);
    assert_eq!(
        failed(&[6], &mut fair(2000).chain(fair(10))),
        ["repeated rows"]
    );
    // A machine that seldom lets a ball come twice running.
    let mut last = Vec::new();
    let shy = &mut fair(3000).filter(|row| {
        let is_kept = row.iter().filter(|ball| last.contains(*ball)).count() < 2;
        is_kept.then(|| last.clone_from(row)).is_some()
    });
    assert_eq!(failed(&[6], shy), ["neighbouring rows"]);
}

#[test]
fn one_of_two_has_the_p_values_of_a_coin() {
    // Twice scipy's binomtest and chisquare, on both sides of the change to the normal approximation.
    for (heads, tails, single, items) in [
        (40, 70, 0.010895, 0.0084625),
        (199_000, 200_500, 0.035421, 0.03527),
        (500_000, 503_000, 0.0054977, 0.0054797),
    ] {
        let rows = std::iter::repeat_n(vec![0], heads).chain(std::iter::repeat_n(vec![1], tails));
        let findings = findings_of_draws(2, &[1], rows);
        for (finding, expected) in findings.iter().zip([items, single]) {
            let p_value = finding.p_value.clone().unwrap();
            assert!(
                (p_value / expected - 1.0).abs() < 0.005,
                "{}: {p_value}",
                finding.name
            );
        }
    }
}
