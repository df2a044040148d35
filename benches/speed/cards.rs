//! Deals, against plain permutations and against Debian's `dealer`.

use std::hint::black_box;
use std::process::Command;

use crate::peers::{Work, ours};
use crate::process::{Running, yates};
use crate::timing::{COMPARISON, Way, pool, print_comparison, quietly, race, table_head};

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
    let condition = "balanced = shape(north, any 4333 + any 4432 + any 5332)\ncondition balanced and hcp(north) >= 15 and hcp(north) <= 17 and hearts(south) > 4";
    let flags = [
        "deal",
        "bridge",
        "--end",
        "2e7",
        "--format",
        "raw",
        "--condition",
        condition,
    ];
    let script = format!("generate 1000000\nproduce 1000000\n{condition}\naction average 1");
    against_dealer(
        "deals tried for 1NT opposite five hearts",
        &flags,
        2e7,
        &script,
        1e6,
    );

    let actions = "action average \"partner\" hcp(south), frequency \"fit\" (hearts(north) + hearts(south), 7, 11)";
    let script = format!("generate 1000000\n{condition}\n{actions}");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &script).unwrap();
    let path = file.path().to_str().unwrap();
    against_dealer(
        "a script with that condition, an average and a frequency",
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

/// Whole processes on one thread, each on enough deals to hide its start.
fn against_dealer(name: &str, flags: &[&str], our_deals: f64, script: &str, its_deals: f64) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let mut dealer = Command::new("dealer");
    if dealer.args(["-s", "1"]).arg(file.path()).output().is_err() {
        return println!("| {name} | | dealer is not on PATH | | |");
    }
    let mut ours = yates("");
    ours.args(flags).args(["--seed", "1", "--threads", "1"]);
    let [ours, dealer] = race([ours, dealer].map(|command| vec![quietly(command)]));
    print_comparison(name, "dealer", [ours / our_deals, dealer / its_deals]);
}
