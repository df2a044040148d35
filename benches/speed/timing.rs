//! Timing rivals side by side.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// One way to do the work.
pub type Way<'a> = Box<dyn FnMut() + Send + 'a>;

/// The seconds of each rival's fastest way, at its best. They take turns, so noise hits all alike.
pub fn race<const N: usize>(mut rivals: [Vec<Way>; N]) -> [f64; N] {
    let began = Instant::now();
    let mut rounds = 0;
    let mut best = [f64::INFINITY; N];
    while rounds < 5 || began.elapsed() < Duration::from_secs(4) {
        for (ways, best) in rivals.iter_mut().zip(&mut best) {
            // The first call of each pair warms the cache.
            for way in ways {
                *best = best.min(seconds(&mut *way)).min(seconds(way));
            }
        }
        rounds += 1;
    }
    best
}

/// Runs a command with its output sent to /dev/null.
pub fn quietly(mut command: Command) -> Way<'static> {
    Box::new(move || {
        assert!(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()
                .unwrap()
                .success()
        )
    })
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
}

/// Three significant digits, with a unit.
pub fn duration(seconds: f64) -> String {
    let units = [(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")];
    let (unit, name) = units
        .into_iter()
        .find(|(unit, _)| seconds < 999.5 * unit)
        .unwrap_or(units[3]);
    let value = seconds / unit;
    format!(
        "{value:.*} {name}",
        (2.0 - value.log10().floor()).clamp(0.0, 2.0) as usize
    )
}

pub fn table_head(columns: &[&str]) {
    println!(
        "| {} |\n|{}",
        columns.join(" | "),
        " --- |".repeat(columns.len())
    );
}

pub const COMPARISON: [&str; 5] = ["work", "Yates", "compared with", "its time", "×"];

pub fn print_comparison(name: &str, peer: &str, [ours, theirs]: [f64; 2]) {
    println!(
        "| {name} | {} | {peer} | {} | {:.2} |",
        duration(ours),
        duration(theirs),
        theirs / ours
    );
}
