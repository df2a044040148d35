//! Whole scripts against Debian's `dealer`. Files named `*.dlr` among the arguments are timed too.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cards::{SHORT_CONDITION, times_against_dealer};
use crate::process::yates;
use crate::timing::{duration, table_head};

const OUR_DEALS: u32 = 10_000_000;
const ITS_DEALS: u32 = 200_000;

pub fn scripts() {
    table_head(&["script", "deals that match", "Yates", "dealer", "×"]);
    if Command::new("dealer").arg("-V").output().is_err() {
        return println!("| dealer is not on PATH | | | | |");
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    compare("the manual's short script", SHORT_CONDITION);
    let named = std::env::args().filter(|argument| argument.ends_with(".dlr"));
    let examples = [root.join("target/tools/dealer"), "/".into()]
        .map(|prefix| files_in(&prefix.join("usr/share/doc/dealer/examples"), "Descr."));
    let kinds = [
        ("long scripts", files_in(&root.join("benches/scripts"), "")),
        ("named scripts", named.map(PathBuf::from).collect()),
        ("Debian's examples", examples.concat()),
    ];
    for (kind, files) in kinds {
        let compare_file = |file: &PathBuf| {
            let name = file.file_name().unwrap().display().to_string();
            compare(&name, &std::fs::read_to_string(file).unwrap())
        };
        let mut ratios: Vec<f64> = files.iter().filter_map(compare_file).collect();
        ratios.sort_by(f64::total_cmp);
        if let Some(worst) = ratios.first() {
            let median = ratios[(ratios.len() - 1) / 2];
            println!("| {kind}: the median; the worst | | | | {median:.0}; {worst:.0} |");
        }
    }
}

fn files_in(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files
}

/// Prints a row and returns its ratio, unless every deal matches.
fn compare(name: &str, script: &str) -> Option<f64> {
    // Of several limits the first counts, and of several actions the last.
    let timed = |deals| format!("generate {deals}\nproduce {deals}\n{script}\naction average 1\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, timed(OUR_DEALS)).unwrap();
    let flags = ["dealer", file.path().to_str().unwrap()];
    let output = yates("")
        .args(flags)
        .args(["--seed", "1"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{name}: {output:?}");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        report.contains(&format!("Generated {OUR_DEALS} ")),
        "{name}"
    );
    let mut words = report.split_whitespace();
    words.find(|&word| word == "Produced");
    let matches: u32 = words.next().unwrap().parse().unwrap();
    if matches == OUR_DEALS {
        return None;
    }
    let its_script = timed(ITS_DEALS);
    let [ours, dealer] =
        times_against_dealer(&flags, OUR_DEALS.into(), &its_script, ITS_DEALS.into())?;
    println!(
        "| {name} | {matches} of 10^7 | {} | {} | {:.0} |",
        duration(ours),
        duration(dealer),
        dealer / ours
    );
    Some(dealer / ours)
}
