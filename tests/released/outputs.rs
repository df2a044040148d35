//! The bytes that releases wrote for a seed or key, in each format.

use std::fs;
use std::process::Output;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::process::{Server, yates};

pub const KEY: &str =
    "yates-secret-000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
const COMMITMENT: &str = "630dcd2966c4336691125448bbb25b4ff412a49c732db2c8abc1b8581bd710dd";

const SCRIPT: &str = "\
generate 5000 produce 9 dealer south vulnerable ns
predeal south SAK, HQ spades(north) == 4
pointcount 6 4 2 1
strong = hcp(north) >= 15
condition strong and shape(east, any 4432 + any 5xxx)
action printall, printew, printcompact(cccc(west)), printoneline, print(north), printes(\"at \", losers(south), \\n),
  average \"points\" hcp(east), frequency \"aces\" (aces(west), 0, 2, kings(west), 1, 2)
";

/// Arguments, and the start of the SHA-256 of their output.
const OUTPUTS: &[(&str, &str)] = &[
    ("key --show key", "b477624674bd0de2"),
    (
        "permute 52 -n 99 --key-file key --salt 42 --stream 1 --start 2 --format csv --header --quiet",
        "e10f2b8122d6be0a",
    ),
    (
        "permute 6 -n 9 --seed 1 --strata list.txt",
        "672b325b2e76e246",
    ),
    (
        "deal bridge -n 20 --key-file key --first-board 7 --start 0 --event Cup --date 2026-12-25 --format lin",
        "42485f838ab3db4f",
    ),
    (
        "deal bridge -n 3 --key-file key --dealer W --vulnerable all --event Cup --format pbn",
        "76cc0fd62b2df93c",
    ),
    (
        "deal bridge -n 999 --seed 1 --average hcp(north) --frequency aces(north),kings(south) --format csv",
        "c0408349f860959b",
    ),
    (
        "deal holdem --end 999 --key-file key --condition range(p1,\"22+,AJs+\") --average aces(p2) --format jsonl",
        "1a63991b44bedf0d",
    ),
    (
        "dealer script.dlr -s 1 -v -u --threads 2",
        "2d7ebfef81f1bb68",
    ),
    (
        "dealer script.dlr --key-file key --salt 42 -v -q -g 999 -p 2 -o -",
        "c64a33acbb82356f",
    ),
    (
        "dealer boards.dlr --seed 1 -v --generate 99 --produce 3",
        "9cc722c310cc95e8",
    ),
    (
        "shuffle list.txt --seed 1 --stream 2 --start 3",
        "9978cd1444a88258",
    ),
    (
        "shuffle list.txt --header --take 2 --key-file key --salt 42 --output - --literal",
        "dfce1b6aaa5dea63",
    ),
    ("shuffle list.z -z --seed 1", "1ac173bf54cb51aa"),
];

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("key", KEY),
        ("script.dlr", SCRIPT),
        ("boards.dlr", "action printpbn"),
        ("list.txt", "Ann\r\nBob\r\nAnn\r\nCy\r\nCy\r\nDee"),
        ("list.z", "one\nline\0two\0three\0"),
        ("boards.pbn", include_str!("boards.pbn")),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn run(arguments: &str, folder: &TempDir) -> Output {
    yates(arguments).current_dir(folder).output().unwrap()
}

#[test]
fn each_command_writes_the_released_bytes() {
    let folder = folder();
    for (arguments, expected) in OUTPUTS {
        let output = run(arguments, &folder);
        assert!(output.status.success(), "{arguments}: {output:?}");
        // Empty lines at the end change no game of a PBN file.
        let hash = hex::encode(Sha256::digest(output.stdout.trim_ascii_end()));
        assert!(hash.starts_with(expected), "{arguments}");
    }
}

#[test]
fn the_released_boards_verify_with_their_terms_alone() {
    let folder = folder();
    let terms = "--stream 1 --start 2 --end 999 --give S=SA --condition hcp(north)>12 --first-board 3 --threads 1";
    for (flags, status) in [
        (format!("-n 2 --salt 42 --commitment {COMMITMENT}"), 0),
        (format!("-n 2 --salt 43 --commitment {COMMITMENT}"), 1),
        (format!("-n 3 --salt 42 --commitment {COMMITMENT}"), 1),
        (format!("-n 2 --salt 42 --commitment {}", "0".repeat(64)), 2),
    ] {
        let output = run(
            &format!("verify boards.pbn --key-file key {terms} {flags}"),
            &folder,
        );
        assert_eq!(output.status.code(), Some(status), "{flags}: {output:?}");
    }
}

/// Arguments, and the start of the SHA-256 of their output.
const ROWS: &[(&str, &str)] = &[
    (
        "permute 52 -n 9000 --seed 1 --stream 2 --start 3 --threads 2",
        "1b387892660b9f54",
    ),
    (
        "permute 300 --count 99 --seed 1 --take 7 --first 1 --format csv --no-header",
        "a49128dd51692db6",
    ),
    (
        "permute 1e9 -n 9 --seed 1 --take 99 --format jsonl",
        "18828aced0f8d249",
    ),
    (
        "permute 7e4 -n 3 --seed 1 --format raw --output -",
        "97fa559bbccedf90",
    ),
    ("permute 52 -n 99 --seed 1 --format npy", "52c1b578ef797662"),
    (
        "permute 52 -n 99 --seed 1 --format npy --dtype uint8",
        "dfde0ab1e509171f",
    ),
    (
        "deal bridge -n 40 --seed 1 --give S=AQ5.KJ..84 --format pbn",
        "0c7c4ec802750545",
    ),
    (
        "deal holdem -n 40 --seed 1 --players 6 --dead 9c --format jsonl",
        "865bd8ecdee2b340",
    ),
    (
        "deal --hand a=3 --cards AsKs --jokers 1 --decks 2 -n 9 --seed 1 --format csv",
        "7d404cdacf8b4a8a",
    ),
    (
        "deal bridge --end 1e4 --seed 1 --condition hcp(north)>19 --format npy",
        "ce4ba0abdad03e6d",
    ),
];

#[test]
fn every_data_format_has_the_released_bytes() {
    let server = Server::start("");
    for (arguments, expected) in ROWS {
        for remote in [
            String::new(),
            format!("--server {} --retry-for 5s", server.url()),
        ] {
            let mut output = yates(&format!("{arguments} {remote}")).output().unwrap();
            // An empty line after the last game changes no game.
            if arguments.ends_with("pbn") && output.stdout.ends_with(b"\r\n\r\n") {
                output.stdout.truncate(output.stdout.len() - 2);
            }
            let hash: String = Sha256::digest(output.stdout)
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect();
            assert!(
                output.status.success() && hash.starts_with(expected),
                "{arguments} {remote}"
            );
        }
    }
}
