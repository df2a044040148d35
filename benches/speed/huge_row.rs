//! One huge row, by whole processes.

use std::hint::black_box;
use std::process::Command;

use crate::process::yates;
use crate::timing::{duration, quietly, race, table_head};

/// The variable with which the benchmark runs itself for [`fastrand_row`].
pub const FASTRAND_ROW: &str = "YATES_BENCH_FASTRAND_ROW";

pub fn fastrand_row(size: &str) {
    let mut row = Vec::from_iter(0..size.parse::<u32>().unwrap());
    fastrand::Rng::with_seed(1).shuffle(&mut row);
    black_box(row);
}

pub fn huge_row() {
    table_head(&[
        "size",
        "one thread",
        "two threads",
        "fastrand",
        "×",
        "× on two",
    ]);
    // Buckets begin at 2^24.
    for size in [(1 << 24) - 1, 1 << 24, 100_000_000] {
        let ours = |threads| {
            yates(&format!(
                "permute {size} --seed 1 --format raw --threads {threads}"
            ))
        };
        let mut peer = Command::new(std::env::current_exe().unwrap());
        peer.env(FASTRAND_ROW, size.to_string());
        let times = race([ours(1), ours(2), peer].map(|command| vec![quietly(command)]));
        let [one, two, peer] = times;
        let times = times.map(duration).join(" | ");
        println!(
            "| {size} | {times} | {:.2} | {:.2} |",
            peer / one,
            peer / two
        );
    }
}
