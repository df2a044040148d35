//! `yates shuffle` against GNU's `shuf`, as whole processes on a file in the page cache.

use std::process::{Command, Stdio};

use tempfile::NamedTempFile;

use crate::process::{Running, yates};
use crate::timing::{duration, quietly, race, table_head};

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
                command
                    .arg(file.path())
                    .env("RAYON_NUM_THREADS", "1")
                    .env("LC_ALL", "C");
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
