//! Deals, against plain permutations and against Debian's `dealer`.

use std::hint::black_box;
use std::process::Command;

use crate::peers::{Work, ours};
use crate::process::{Running, yates};
use crate::timing::{COMPARISON, Way, pool, print_comparison, quietly, race, table_head};

pub const SHORT_CONDITION: &str = "balanced = shape(north, any 4333 + any 4432 + any 5332)
condition balanced and hcp(north) >= 15 and hcp(north) <= 17 and hearts(south) > 4";

pub fn deals() {
    table_head(&COMPARISON);
    let work = Work::new(52, 52);
    let bridge = yates::Deals::builder("bridge").seed(1).build().unwrap();
    let mut out = vec![0u8; work.rows * 52];
    let deal: Way = Box::new(move || bridge.fill(0, black_box(&mut out)).unwrap());
    let permute = ours::<u8>(work, &work.request().build().unwrap());
    let times = pool(1).install(|| race([vec![deal], vec![permute]]));
    print_comparison(
        "packed bridge deals",
        "permutations of 52",
        times.map(|time| time / work.rows as f64),
    );

    against_dealer(
        "PBN to /dev/null",
        &["deal", "bridge", "-n", "2e6", "--format", "pbn"],
        2e6,
        "produce 200000\naction printpbn",
        2e5,
    );

    let actions = "action average \"partner\" hcp(south), frequency \"fit\" (hearts(north) + hearts(south), 7, 11)";
    let script = format!("generate 1000000\n{SHORT_CONDITION}\n{actions}");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &script).unwrap();
    let path = file.path().to_str().unwrap();
    against_dealer(
        "the short script, with an average and a frequency",
        &["dealer", path, "-g", "2e7"],
        2e7,
        &script,
        1e6,
    );
    let [few, many] = ["1e7", "2e8"].map(|deals| {
        let mut run = Running(
            yates(&format!(
                "dealer {path} --threads 1 -g {deals} -o /dev/null"
            ))
            .spawn()
            .unwrap(),
        );
        run.last_peak_mib()
    });
    println!(
        "\nThat script's peak is {few:.1} MiB for 10^7 deals, and {many:.1} MiB for 2 × 10^8."
    );
}

fn against_dealer(name: &str, flags: &[&str], our_deals: f64, script: &str, its_deals: f64) {
    match times_against_dealer(flags, our_deals, script, its_deals) {
        Some(times) => print_comparison(name, "dealer", times),
        None => println!("| {name} | | dealer is not on PATH | | |"),
    }
}

/// The seconds for a deal, of whole processes on one thread, each on enough deals to hide its start.
pub fn times_against_dealer(
    flags: &[&str],
    our_deals: f64,
    script: &str,
    its_deals: f64,
) -> Option<[f64; 2]> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let mut dealer = Command::new("dealer");
    dealer.args(["-s", "1"]).arg(file.path()).output().ok()?;
    let mut ours = yates("");
    ours.args(flags).args(["--seed", "1", "--threads", "1"]);
    let [ours, dealer] = race([ours, dealer].map(|command| vec![quietly(command)]));
    Some([ours / our_deals, dealer / its_deals])
}
