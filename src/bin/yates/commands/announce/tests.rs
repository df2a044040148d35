//! No flag of a line that can be announced may change its result and yet be missing from the terms.

use std::ffi::OsString;

use clap::CommandFactory;
use yates::Key;

use super::request_of;
use crate::Cli;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Fate {
    InTerms,
    Refused,
    /// It says what goes to standard error, and `tests/suite/request_files.rs` compares the output.
    LeavesTheResultAlone,
}
use Fate::*;

/// For a flag: a valid line without it, the line with it, and what must become of it.
fn trial(command: &str, id: &str) -> (String, String, Fate) {
    let plain = match command {
        "permute" => "permute 4",
        "deal" => "deal bridge -n 2",
        _ => "shuffle @list",
    };
    let added = |flag: &str, fate| (plain.to_owned(), format!("{plain} {flag}"), fate);
    let changed = |plain: &str, line: &str| (plain.to_owned(), line.to_owned(), InTerms);
    match (command, id) {
        ("permute", "size") => changed(plain, "permute 5"),
        ("permute", "count") => added("-n 3", InTerms),
        ("permute", "strata") => added("--strata @list", InTerms),
        ("deal", "game") => changed("deal", "deal skat"),
        ("deal", "count") => changed(plain, "deal bridge -n 3"),
        ("deal", "players") => changed("deal draw", "deal draw --players 3"),
        ("deal", "hands") => added("--hand a=2", InTerms),
        ("deal", "cards") => changed("deal", "deal --cards AsKs"),
        ("deal", "deck") => changed("deal", "deal --deck @list"),
        ("deal", "dead") => changed("deal", "deal --dead As"),
        ("deal", "ranges") => changed("deal holdem", "deal holdem --range p1=AA"),
        ("deal", "give") => added("--give N=As", InTerms),
        ("deal", "dealer") => added("--dealer east", InTerms),
        ("deal", "vulnerable") => added("--vulnerable ns", InTerms),
        ("deal", "date") => added("--date 2027-01-02", InTerms),
        ("shuffle", "file") => changed(plain, "shuffle @other"),
        ("shuffle", "header") => added("--header", InTerms),
        ("shuffle", "no_header") => added("--no-header", LeavesTheResultAlone),
        ("shuffle", "csv") => added("--csv --no-header", InTerms),
        ("shuffle", "take") => changed("shuffle @other", "shuffle @other --take 1"),
        ("shuffle", "head_count") => changed("shuffle @other", "shuffle @other -n 1"),
        (_, "literal") => added("--literal", InTerms),
        ("shuffle", "zero_terminated") => added("-z", InTerms),
        (
            _,
            "take" | "first" | "stream" | "start" | "end" | "decks" | "jokers" | "condition"
            | "average" | "frequency" | "first_board" | "event",
        ) => added(&format!("--{} 2", id.replace('_', "-")), InTerms),
        (_, "secure" | "header" | "repeat" | "help") => added(&format!("--{id}"), Refused),
        (
            _,
            "seed" | "threads" | "memory" | "output" | "server" | "echo" | "input_range"
            | "random_source",
        ) => added(&format!("--{} 2", id.replace('_', "-")), Refused),
        (_, "no_header") => added("--no-header", Refused),
        (_, "insecure") => added("--server 127.0.0.1:1 --insecure", Refused),
        (_, "key_file") => added("--key-file @key", Refused),
        (_, "salt") => added("--key-file @key --salt 2", Refused),
        (_, "commitment") => added("--key-file @key --commitment 2", Refused),
        (_, "format") => added("--format text", Refused),
        (_, "dtype") => added("--dtype int8", Refused),
        (_, "token_file" | "ca_cert" | "retry_for") => added(
            &format!("--server 127.0.0.1:1 --{} 2", id.replace('_', "-")),
            Refused,
        ),
        (_, "quiet") => added("--quiet", LeavesTheResultAlone),
        _ => panic!(
            "{command} has the new flag {id}: put it in the terms or refuse it, and add it here"
        ),
    }
}

#[test]
fn every_flag_is_in_the_terms_or_refused_or_leaves_the_result_alone() {
    let folder = tempfile::tempdir().unwrap();
    let key = Key::draw().unwrap();
    for (name, text) in [
        ("list", "a\na\nb\nb\n"),
        ("other", "c\nd\n"),
        ("key", &key.reveal()),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let terms_of = |line: &str| {
        let word = |word: &str| {
            word.strip_prefix('@')
                .map_or(word.into(), |name| folder.path().join(name).into())
        };
        let words: Vec<OsString> = line.split(' ').map(word).collect();
        request_of(
            &words,
            Cli::command(),
            &key,
            &folder.path().join("terms.json"),
        )
    };

    let mut cli = Cli::command();
    cli.build();
    for command in ["permute", "deal", "shuffle"] {
        for flag in cli.find_subcommand(command).unwrap().get_arguments() {
            let (plain, line, expected) = trial(command, flag.get_id().as_str());
            let without = terms_of(&plain).unwrap();
            let fate = match terms_of(&line) {
                Ok(with) if with == without => LeavesTheResultAlone,
                Ok(_) => InTerms,
                Err(error) => {
                    let reasons = ["has no place in terms", "is not supported", "Usage:"];
                    let is_by_name = reasons
                        .iter()
                        .any(|reason| error.to_string().contains(reason));
                    assert!(
                        is_by_name && !error.to_string().starts_with("error:"),
                        "{line}: {error}"
                    );
                    Refused
                }
            };
            assert_eq!(fate, expected, "{line}");
        }
    }
}
