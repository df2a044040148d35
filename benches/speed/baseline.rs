//! This build of the command against another at `YATES_BASELINE`, such as the static one or an older one.

use crate::lines::lists;
use crate::outlets::raw_on_one_thread;
use crate::process::{Server, program, yates_at};
use crate::timing::{COMPARISON, print_comparison, quietly, race, table_head};

pub fn baseline() {
    let Ok(baseline) = std::env::var("YATES_BASELINE") else {
        return println!("Set YATES_BASELINE to the path of another build of the command.");
    };
    let programs = [program(), baseline];
    let compare = |name: &str, arguments: [&str; 2]| {
        let rivals =
            [0, 1].map(|build| vec![quietly(yates_at(&programs[build], arguments[build]))]);
        print_comparison(name, "the baseline", race(rivals));
    };
    table_head(&COMPARISON);
    for size in [5, 52, 256, 1000, 100_000, 10_000_000] {
        compare(
            &format!("raw rows of {size}"),
            [&raw_on_one_thread(size); 2],
        );
    }
    for (name, arguments) in [
        ("rows of 52 as `text`", "permute 52 -n 3e6"),
        ("PBN", "deal bridge -n 1e6 --format pbn"),
        (
            "a search",
            "deal bridge --end 2e7 --condition hcp(north)>24",
        ),
    ] {
        compare(name, [&format!("{arguments} --seed 1 --threads 1"); 2]);
    }
    for (name, file) in lists() {
        for flags in ["--seed 1", "--seed 1 --take 10", "--secure --take 10"] {
            let arguments = format!("shuffle {flags} {}", file.path().display());
            compare(&format!("`shuffle {flags}` of {name}"), [&arguments; 2]);
        }
    }
    let servers = programs
        .each_ref()
        .map(|program| Server::spawn(yates_at(program, "serve --listen 127.0.0.1:0")));
    for (name, arguments) in [
        ("rows of 52", "permute 52 -n 1e7"),
        ("rows of 10^6", "permute 1e6 -n 100"),
    ] {
        let [ours, its] = servers.each_ref().map(|server| {
            format!(
                "{arguments} --seed 1 --format raw --server {}",
                server.address
            )
        });
        compare(&format!("{name} from the server"), [&ours, &its]);
    }
}
