//! `yates shuffle` against GNU's `shuf`, and beyond the memory, as whole processes on a file in the page cache.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use tempfile::NamedTempFile;

use crate::process::{Running, program, yates};
use crate::timing::{Way, duration, quietly, race, table_head};

const LINES: u64 = 5_000_000;

/// Files of short and of long lines, each with its name.
pub fn lists() -> [(&'static str, NamedTempFile); 2] {
    let file_of = |spell: fn(u64) -> String| {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, (0..LINES).map(spell).collect::<String>()).unwrap();
        file
    };
    let record = |line: u64| {
        format!(
            "{line},{},{:x}\n",
            "name".repeat(line as usize % 19),
            line * line
        )
    };
    [
        ("numbers", file_of(|line| format!("{line}\n"))),
        ("rows of CSV", file_of(record)),
    ]
}

pub fn lines() {
    table_head(&[
        "5 million lines",
        "file",
        "Yates",
        "`shuf`",
        "×",
        "our peak",
        "its peak",
    ]);
    for (name, file) in lists() {
        let commands = || {
            let mut commands = [yates("shuffle --seed 1"), Command::new("shuf")];
            for command in &mut commands {
                command.arg(file.path()).env("LC_ALL", "C");
            }
            commands
        };
        if Command::new("shuf").arg("--version").output().is_err() {
            return println!("| {name} | | | shuf is not on PATH | | | |");
        }
        let [ours, shuf] = race(commands().map(|command| vec![quietly(command)]));
        let [our_peak, its_peak] = commands().map(|mut command| {
            Running(command.stdout(Stdio::null()).spawn().unwrap()).last_peak_mib()
        });
        println!(
            "| {name} | {} MiB | {} | {} | {:.2} | {our_peak:.0} MiB | {its_peak:.0} MiB |",
            file.as_file().metadata().unwrap().len() >> 20,
            duration(ours),
            duration(shuf),
            shuf / ours
        );
    }
}

/// Through temporary files against in memory. It needs 6 GB of disk.
pub fn long_lists() {
    let [short, long] = [2_000_000, 20_000_000].map(|lines| {
        let file = NamedTempFile::new().unwrap();
        let mut out = BufWriter::new(file.as_file());
        (0..lines).for_each(|line| writeln!(out, "{line:099}").unwrap());
        drop(out);
        file
    });
    table_head(&[
        "lines of 100 bytes",
        "2 GB in memory",
        "2 GB under `ulimit -v 500000`",
        "× in memory",
        "200 MB under it",
        "2 GB × 200 MB",
    ]);
    for (name, line) in [
        ("from a file", r#"exec "$0" shuffle --seed 1 "$1""#),
        ("from a pipe", r#"cat "$1" | "$0" shuffle --seed 1"#),
    ] {
        let rival = |limit: &str, memory: &str, file: &NamedTempFile| {
            let mut command = Command::new("sh");
            command.args(["-c", &format!("{limit} {line} {memory}"), &program()]);
            command.arg(file.path());
            vec![quietly(command)]
        };
        // The best of short runs would catch the quiet moments of a shared machine, and that of long ones can't.
        let mut once = rival("ulimit -v 500000;", "", &short).remove(0);
        let ten_times: Way = Box::new(move || (0..10).for_each(|_| once()));
        let [held, capped, ten_short] = race([
            rival("", "--memory 3GB", &long),
            rival("ulimit -v 500000;", "", &long),
            vec![ten_times],
        ]);
        let capped_short = ten_short / 10.0;
        println!(
            "| {name} | {} | {} | {:.2} | {} | {:.1} |",
            duration(held),
            duration(capped),
            capped / held,
            duration(capped_short),
            capped / capped_short
        );
    }
}
