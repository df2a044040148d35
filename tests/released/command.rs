//! The released flags, and the bytes that the release wrote with them.

use sha2::{Digest, Sha256};

use crate::process::{Server, yates};

/// Arguments, and the start of the SHA-256 of their output.
const OUTPUTS: &[(&str, &str)] = &[
    ("permute 52 -n 9000 --seed 1 --stream 2 --start 3 --threads 2", "1b387892660b9f54"),
    ("permute 300 --count 99 --seed 1 --take 7 --first 1 --format csv --no-header", "a49128dd51692db6"),
    ("permute 1e9 -n 9 --seed 1 --take 99 --format jsonl", "18828aced0f8d249"),
    ("permute 7e4 -n 3 --seed 1 --format raw --output -", "97fa559bbccedf90"),
    ("permute 52 -n 99 --seed 1 --format npy", "52c1b578ef797662"),
    ("permute 52 -n 99 --seed 1 --format npy --dtype uint8", "dfde0ab1e509171f"),
    ("deal bridge -n 40 --seed 1 --give S=AQ5.KJ..84 --format pbn", "0c7c4ec802750545"),
    ("deal holdem -n 40 --seed 1 --players 6 --dead 9c --format jsonl", "865bd8ecdee2b340"),
    ("deal --hand a=3 --cards AsKs --jokers 1 --decks 2 -n 9 --seed 1 --format csv", "7d404cdacf8b4a8a"),
    ("deal bridge --end 1e4 --seed 1 --condition hcp(north)>19 --format npy", "ce4ba0abdad03e6d"),
];

#[test]
fn every_data_format_has_the_released_bytes() {
    let server = Server::start(
        "--threads 2 --log-level warn --metrics-listen 127.0.0.1:0 --max-streams 9 --max-connections 9 \
         --max-streams-per-connection 9 --max-message-size 4MiB --long-row-memory 320MiB --max-rows 1e6 \
         --stall-timeout 1m --idle-timeout 1m --grace 1s",
    );
    for (arguments, expected) in OUTPUTS {
        for remote in [String::new(), format!("--server {} --retry-for 5s", server.url())] {
            let mut output = yates(&format!("{arguments} {remote}")).output().unwrap();
            // An empty line after the last game changes no game.
            if arguments.ends_with("pbn") && output.stdout.ends_with(b"\r\n\r\n") {
                output.stdout.truncate(output.stdout.len() - 2);
            }
            let hash: String =
                Sha256::digest(output.stdout).iter().map(|byte| format!("{byte:02x}")).collect();
            assert!(output.status.success() && hash.starts_with(expected), "{arguments} {remote}");
        }
    }
}

#[test]
fn an_audit_has_the_released_fields() {
    let output = yates("audit 5 --method fisher-yates -n 2000 --seed 1 --json").output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let source = &report["sources"][0];
    assert_eq!([&report["size"], &report["rows"], &report["seed"]], [5, 2000, 1]);
    assert_eq!(
        [&source["name"], &source["verdict"], &source["tests"][0]["name"]],
        ["fisher-yates", "pass", "positions"]
    );
    assert!(source["tests"][0]["p_value"].is_f64() && source["tests"][0]["failed"] == false);
}
