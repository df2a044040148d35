//! The engine against other shuffles.

use std::hint::black_box;

use crate::peers::{
    Work, fastrand, fastrand_by_stratum, index_sample, ours, rand, rand_on_chacha, swaps_alone,
    writing_alone,
};
use crate::timing::{COMPARISON, Way, duration, pool, print_comparison, race, table_head};
use crate::{chart, each_type};

/// The seconds for a row, on one thread.
fn per_row<const N: usize>(work: Work, rivals: [Vec<Way>; N]) -> [f64; N] {
    pool(1)
        .install(|| race(rivals))
        .map(|time| time / work.rows as f64)
}

fn yates(work: Work) -> Vec<Way<'static>> {
    each_type!(ours(work, &work.request().build().unwrap()))
}

pub fn full_rows() {
    table_head(&[
        "size",
        "Yates",
        "fastrand",
        "rand",
        "× fastrand",
        "× rand",
        "swaps alone",
        "writing alone",
    ]);
    let mut points = Vec::new();
    for size in [
        10, 52, 100, 256, 1000, 10_000, 100_000, 1_000_000, 10_000_000,
    ] {
        let work = Work::new(size, size);
        let swaps = vec![swaps_alone(work)];
        let writing = each_type!(writing_alone(work));
        let times = per_row(
            work,
            [
                yates(work),
                each_type!(fastrand(work)),
                each_type!(rand(work)),
                swaps,
                writing,
            ],
        );
        let [ours, fastrand, rand, swaps, writing] = times.map(duration);
        let [over_fastrand, over_rand] = [times[1] / times[0], times[2] / times[0]];
        println!(
            "| {size} | {ours} | {fastrand} | {rand} | {over_fastrand:.2} | {over_rand:.2} | {swaps} | {writing} |"
        );
        points.push((
            size as f64,
            [times[0], times[1], times[2]].map(|time| 1e9 * time / size as f64),
        ));
    }
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/time-per-item.svg");
    std::fs::write(
        path,
        chart::time_per_item(["Yates", "fastrand", "rand"], &points),
    )
    .unwrap();
    eprintln!("The chart is in {path}");
}

fn compare(name: &str, work: Work, ours: Vec<Way>, peer: &str, theirs: Vec<Way>) {
    print_comparison(name, peer, per_row(work, [ours, theirs]));
}

pub fn other_rows() {
    table_head(&COMPARISON);
    let work = Work::new(52, 9);
    compare(
        "9 of 52",
        work,
        yates(work),
        "fastrand",
        each_type!(fastrand(work)),
    );
    compare(
        "9 of 52",
        work,
        yates(work),
        "rand's `partial_shuffle`",
        each_type!(rand(work)),
    );
    for size in [1000, 1_000_000, 1_000_000_000] {
        let work = Work {
            size,
            take: 10,
            rows: 1 << 13,
        };
        compare(
            &format!("10 of {size}"),
            work,
            yates(work),
            "rand's `index::sample`",
            vec![index_sample(work)],
        );
    }
    let work = Work::new(100, 100);
    for (name, stratum) in [("100 in 2 strata", 50), ("100 in 50 pairs", 2)] {
        let rows = work
            .request()
            .strata((0..100).map(|position| position / stratum))
            .build()
            .unwrap();
        let theirs = each_type!(fastrand_by_stratum(work, stratum));
        compare(
            name,
            work,
            each_type!(ours(work, &rows)),
            "fastrand, stratum by stratum",
            theirs,
        );
    }
    // The choice of kernel is made once in a process.
    let mut scalar = std::process::Command::new(std::env::current_exe().unwrap());
    assert!(
        scalar
            .arg(SCALAR_ROW)
            .env("YATES_NO_VECTOR", "1")
            .status()
            .unwrap()
            .success()
    );
}

/// The argument with which the benchmark runs itself for [`scalar_row`].
pub const SCALAR_ROW: &str = "--scalar-row";

pub fn scalar_row() {
    let work = Work::new(52, 52);
    compare(
        "52, vector path off",
        work,
        yates(work),
        "fastrand",
        each_type!(fastrand(work)),
    );
}

pub fn secret_rows() {
    table_head(&COMPARISON);
    for size in [52, 1000] {
        let work = Work::new(size, size);
        let rows = yates::Permutations::builder(size as u32)
            .key(yates::Key::draw().unwrap())
            .build()
            .unwrap();
        let rivals = [
            each_type!(ours(work, &rows)),
            each_type!(rand_on_chacha(work)),
            each_type!(fastrand(work)),
        ];
        let [ours, rand, fastrand] = per_row(work, rivals);
        print_comparison(&format!("{size}, secret"), "rand on ChaCha20", [ours, rand]);
        print_comparison(
            &format!("{size}, secret"),
            "fastrand, which is predictable",
            [ours, fastrand],
        );
    }
}

pub fn two_threads() {
    table_head(&["size", "one thread", "two threads", "×"]);
    for size in [10, 52, 100, 1000, 10_000, 100_000, 1_000_000] {
        let work = Work {
            size,
            take: size,
            rows: 1 << (36_000_000 / size).ilog2(),
        };
        let on_threads = |threads| -> Vec<Way> {
            let pool = pool(threads);
            let mut fill = yates(work).pop().unwrap();
            vec![Box::new(move || pool.install(&mut fill))]
        };
        let [one, two] = race([1, 2].map(on_threads)).map(|time| time / work.rows as f64);
        println!(
            "| {size} | {} | {} | {:.2} |",
            duration(one),
            duration(two),
            one / two
        );
    }
}

pub fn seeking() {
    table_head(&["row", "at index 0", "at index 10^18", "×", "a whole block"]);
    for (size, take) in [
        (10, 10),
        (52, 52),
        (1000, 1000),
        (100_000, 100_000),
        (1_000_000_000, 10),
    ] {
        let work = Work {
            size,
            take,
            rows: 1 << (65536 / size).max(1).ilog2(),
        };
        // Each call starts from the bare request, as a user's one call would.
        let rows_at = |index, rows| -> Vec<Way> {
            let mut out = vec![0u32; rows * take];
            vec![Box::new(move || {
                work.request()
                    .build()
                    .unwrap()
                    .fill(black_box(index), &mut out)
                    .unwrap()
            })]
        };
        let rivals = [
            rows_at(0, 1),
            rows_at(10u64.pow(18), 1),
            rows_at(0, work.rows),
        ];
        let times = pool(1).install(|| race(rivals));
        let [near, far, block] = times.map(duration);
        let ratio = times[1] / times[0];
        println!(
            "| {} | {near} | {far} | {ratio:.1} | {block} |",
            work.name()
        );
    }
}
