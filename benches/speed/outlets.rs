//! The command as whole processes, writing to /dev/null.

use std::io::Write;
use std::process::Command;

use crate::each_type;
use crate::peers::{Work, fastrand};
use crate::process::yates;
use crate::timing::{COMPARISON, Way, duration, print_comparison, quietly, race, table_head};

const ROWS: usize = 1 << 23;

/// On both sides of each size at which the kernel or the width of a value changes. From 2^18 on, times decide.
pub fn sweep() {
    against_fastrand([
        2,
        3,
        5,
        9,
        17,
        52,
        100,
        190,
        256,
        257,
        1000,
        10_000,
        32_768,
        32_769,
        65_536,
        65_537,
        100_000,
        1 << 18,
        (1 << 18) + 1,
        1_000_000,
        2_000_000,
        4_000_000,
        10_000_000,
    ]);
}

pub fn every_size() {
    against_fastrand(2..=256);
}

/// Enough to hide the start of the process.
fn rows_to_time(size: usize) -> usize {
    match size {
        ..=256 => 150_000_000 / (size + 4),
        _ => 400_000_000 / size,
    }
}

pub fn raw_on_one_thread(size: usize) -> String {
    let rows = rows_to_time(size);
    format!("permute {size} -n {rows} --seed 1 --threads 1 --format raw")
}

fn against_fastrand(sizes: impl IntoIterator<Item = usize>) {
    table_head(&["size", "the command", "fastrand's bare loop", "×"]);
    for size in sizes {
        let work = Work::new(size, size);
        let rows = rows_to_time(size);
        // The peer runs about as long, so that both meet as much noise.
        let passes = (rows / work.rows / if size <= 256 { 2 } else { 1 }).max(1);
        let repeated =
            |mut way: Way<'static>| Box::new(move || (0..passes).for_each(|_| way())) as Way;
        let [ours, peer] = race([
            vec![quietly(yates(&raw_on_one_thread(size)))],
            each_type!(fastrand(work))
                .into_iter()
                .map(repeated)
                .collect(),
        ]);
        let [ours, peer] = [ours / rows as f64, peer / (passes * work.rows) as f64];
        println!(
            "| {size} | {} | {} | {:.2} |",
            duration(ours),
            duration(peer),
            peer / ours
        );
    }
}

/// The command as it is, against itself with less of the CPU.
pub fn backends() {
    table_head(&COMPARISON);
    for size in [52, 100, 256] {
        let arguments = raw_on_one_thread(size);
        for variable in ["YATES_NO_AVX512", "YATES_NO_VECTOR"] {
            let mut rival = yates(&arguments);
            rival.env(variable, "1");
            let times = race([yates(&arguments), rival].map(|command| vec![quietly(command)]));
            let per_row = times.map(|time| time / rows_to_time(size) as f64);
            print_comparison(&size.to_string(), &format!("`{variable}=1`"), per_row);
        }
    }
}

/// The argument with which the benchmark runs itself for [`fastrand_process`].
pub const FASTRAND_PROCESS: &str = "--fastrand-process";

pub fn fastrand_process() {
    let mut way = fastrand::<u32>(Work::new(52, 52));
    (0..400).for_each(|_| way());
}

/// What a second thread gains, beside what this machine gives two processes that share nothing.
pub fn two_threads() {
    let command = |threads| {
        vec![quietly(yates(&format!(
            "permute 52 -n 2e7 --seed 1 --format raw --threads {threads}"
        )))]
    };
    let processes = |count| -> Vec<Way> {
        vec![Box::new(move || {
            let start = |_| {
                Command::new(std::env::current_exe().unwrap())
                    .arg(FASTRAND_PROCESS)
                    .spawn()
                    .unwrap()
            };
            for mut process in Vec::from_iter((0..count).map(start)) {
                assert!(process.wait().unwrap().success());
            }
        })]
    };
    let [one, two, alone, together] = race([command(1), command(2), processes(1), processes(2)]);
    let gain = one / two;
    let their_gain = 2.0 * alone / together;
    table_head(&[
        "the command on two threads, size 52",
        "two fastrand processes",
        "share of their gain",
    ]);
    println!(
        "| {gain:.2} × | {their_gain:.2} × | {:.0}% |",
        100.0 * gain / their_gain
    );
}

pub fn outlets() {
    table_head(&COMPARISON);
    let command = |format| {
        vec![quietly(yates(&format!(
            "permute 52 -n {ROWS} --seed 1 --threads 1 --format {format}"
        )))]
    };

    // Equally long runs, so that both meet the same amount of noise.
    let [text, peer] = race([command("text"), vec![fastrand_and_itoa(ROWS / 4)]]);
    print_comparison(
        "52 as `text`",
        "fastrand and itoa",
        [text, 4.0 * peer].map(|time| time / ROWS as f64),
    );
}

fn fastrand_and_itoa(rows: usize) -> Way<'static> {
    Box::new(move || {
        let mut sink = std::fs::File::options()
            .write(true)
            .open("/dev/null")
            .unwrap();
        let mut generator = fastrand::Rng::with_seed(1);
        let mut digits = itoa::Buffer::new();
        let mut text = Vec::new();
        for _ in 0..rows {
            let mut row: [u32; 52] = std::array::from_fn(|value| value as u32);
            generator.shuffle(&mut row);
            for value in row {
                text.extend(digits.format(value as u8).as_bytes());
                text.push(b' ');
            }
            text.pop();
            text.push(b'\n');
            if text.len() > 1 << 16 {
                sink.write_all(&text).unwrap();
                text.clear();
            }
        }
        sink.write_all(&text).unwrap();
    })
}
