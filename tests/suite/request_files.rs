//! `announce`, `run` and `verify --terms`. Malformed files are in `python/tests/test_terms.py`, since the
//! independent verifier must refuse them too.

use std::path::PathBuf;
use std::process::Command;

use fastrand::Rng;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::process::{Server, yates};
use crate::support::{assert_fails, both_of, bytes_of, input, text_of};

const SALT: &str = "5 8 \"21\" 30";

/// A folder with some lists in it.
struct Club(TempDir);

impl Club {
    fn new() -> Self {
        let club = Self(tempfile::tempdir().unwrap());
        club.write("list.txt", "name\r\nAnn\r\nBob\0Cy\r\nDee\r\nEve\0Flo");
        club.write("strata.txt", "a\nb\na\nb\nb\na\n");
        club.write(
            "deck.txt",
            "24 Forest\n1 Sol Ring\n4x Bear, the Elder\n8 +2\n23 Größe\n",
        );
        club.write(
            "strong.txt",
            "points = hcp(north) # with a comment\r\npoints > 14\r\n",
        );
        club
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn yates(&self, arguments: &str) -> Command {
        let mut command = yates(arguments);
        command.current_dir(&self.0);
        command
    }

    fn salted(&self, arguments: &str) -> Command {
        let mut command = self.yates(arguments);
        command.args(["--salt", SALT]);
        command
    }

    /// Returns the hash.
    fn announce(&self, name: &str, line: &str) -> String {
        let mut command = self.yates(&format!("announce {name}.json --salt-from lottery {line}"));
        text_of(&mut command).trim().into()
    }

    fn names(&self) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
        names.sort();
        names
    }
}

/// A line for `announce`, and flags for its output.
fn random_line(random: &mut Rng) -> (String, &'static str) {
    const ROWS: &[&str] = &[
        "",
        "--format csv",
        "--format jsonl",
        "--format npy --dtype uint8",
        "--format raw",
    ];
    const BOARDS: &[&str] = &["", "--format pbn", "--format lin --threads 1"];
    const TALLIES: &[&str] = &["", "--format csv", "--format jsonl"];
    // Of each group of flags, one or none is taken.
    type Groups = &'static [&'static [&'static str]];
    let lines: &[(&str, Groups, &[&str])] = &[
        (
            "permute 6",
            &[
                &["--take 4"],
                &["--first 1"],
                &["--strata strata.txt"],
                &["-n 0", "-n 30"],
            ],
            ROWS,
        ),
        ("permute 200 -n 3", &[], &["--format csv --header"]),
        (
            "deal blackjack",
            &[
                &["--decks 2"],
                &["--jokers 1"],
                &["--dead 9c,T♥"],
                &["--hand a=2 --hand b=3"],
            ],
            ROWS,
        ),
        (
            "deal",
            &[
                &["--cards AKQ.AKQ.AKQ.AKQ"],
                &["--give deck=AsKs"],
                &["-n 7"],
            ],
            ROWS,
        ),
        (
            "deal --deck deck.txt --hand a=7 --hand b=3",
            &[
                &["--decks 3"],
                &["--give b=+2|GRÖßE"],
                &["--dead forest"],
                &["--condition count(a,\"F*\")>2"],
                &["-n 9"],
            ],
            ROWS,
        ),
        (
            "deal holdem --range p2=QQ+,AK",
            &[
                &["--players 6"],
                &["--range P1=22+"],
                &["--give board=AhKh"],
                &["--dead Ks"],
                &["-n 20"],
            ],
            ROWS,
        ),
        (
            "deal Bridge -n 17",
            &[
                &["--give S=AQ5.KJ..84 --give north=2c"],
                &["--condition @strong.txt"],
                &["--first-board 5"],
                &["--dealer W"],
                &[
                    "--vulnerable both",
                    "--vulnerable love",
                    "--vulnerable n/s",
                    "--vulnerable EW",
                ],
                &["--event Café\"Cup\""],
                &["--date 2027/1/2", "--date Monday"],
            ],
            BOARDS,
        ),
        (
            "deal omaha -n 999 --average aces(p1)",
            &[&["--frequency hcp(p1),hcp(p2)"], &["--condition kings(p2)"]],
            TALLIES,
        ),
        (
            "shuffle ./list.txt",
            &[
                &["--header"],
                &["--take 2", "-n 2", "-n 99"],
                &["-z", "--literal"],
            ],
            &[""],
        ),
    ];
    let &(start, groups, outputs) = random.choice(lines).unwrap();
    let shared: Groups = &[
        &["--stream 18446744073709551615", "--stream 1"],
        &["--start 1e3"],
        &["--quiet"],
    ];
    let end: Groups = if start.starts_with("deal") {
        &[&["--end 1012"]]
    } else {
        &[]
    };
    let mut line = start.to_owned();
    for group in groups.iter().chain(shared).chain(end) {
        if random.bool() {
            line = format!("{line} {}", random.choice(*group).unwrap());
        }
    }
    (line, *random.choice(outputs).unwrap())
}

#[test]
fn announce_and_run_give_the_bytes_of_the_line_itself_and_show_no_key() {
    let club = Club::new();
    let server = Server::start("");
    let mut random = Rng::with_seed(1);
    for number in 0..150 {
        let (line, output) = random_line(&mut random);
        let (hash, advice) = both_of(&mut club.yates(&format!(
            "announce {number}.json --salt-from lottery {line}"
        )));
        let terms = club.read(&format!("{number}.json"));
        assert_eq!(hash.trim(), hex::encode(Sha256::digest(&terms)));

        let mut loud_line = line.replace("--quiet", "");
        // Only terms may leave it unsaid that later boards begin with the key's first deal.
        if line.contains("--first-board") && !line.contains("--start") {
            loud_line += " --start 0";
        }
        let direct =
            bytes_of(&mut club.salted(&format!("{loud_line} {output} --key-file {number}.key")));
        let mut command = club.salted(&format!("run {number}.json --sha256 {hash} {output}"));
        if number % 3 == 0 && !line.starts_with("shuffle") {
            command.args(["--server", &server.address]);
        }
        let run = command.output().unwrap();
        assert!(
            run.status.success() && run.stdout == direct,
            "{line} {output}: {run:?}"
        );
        let said = String::from_utf8(run.stderr).unwrap();
        assert!(
            said.contains(&format!("terms: {hash}salt: \"5 8 \\\"21\\\" 30\"\n")),
            "{said}"
        );

        let key = club.read(&format!("{number}.key"));
        let printed = String::from_utf8_lossy(&run.stdout).into();
        for text in [terms, advice, said, printed, server.log()] {
            assert!(!text.contains(&key[20..50]), "{line}");
        }
    }
}

mod grpcurl {
    use super::*;

    #[test]
    #[ignore = "needs grpcurl"]
    fn the_deal_member_gives_the_same_cards() {
        let club = Club::new();
        let server = Server::start("");
        let mut random = Rng::with_seed(2);
        let lines = std::iter::repeat_with(|| random_line(&mut random).0);
        let deals = lines.filter(|line| line.starts_with("deal") && !line.contains("--average"));
        for (number, line) in deals.take(25).enumerate() {
            club.announce(&number.to_string(), &line);
            let mut terms: Value =
                serde_json::from_str(&club.read(&format!("{number}.json"))).unwrap();
            terms["deal"]["key"] = club.read(&format!("{number}.key")).trim().into();
            terms["deal"]["salt"] = SALT.into();
            let mut command = Command::new("grpcurl");
            command.args([
                "-plaintext",
                "-d",
                "@",
                &server.address,
                "yates.v1.ShuffleService/Deal",
            ]);
            let messages = text_of(command.stdin(input(terms["deal"].to_string())));

            let mut served = Vec::new();
            for message in serde_json::Deserializer::from_str(&messages).into_iter::<Value>() {
                for deal in message.unwrap()["deals"].as_array().into_iter().flatten() {
                    let hands = deal["hands"].as_array().unwrap().iter();
                    let cells = Vec::from_iter(hands.map(|hand| hand["cards"].as_str().unwrap()));
                    served.push(format!(
                        "{},{}",
                        deal["index"].as_str().unwrap(),
                        cells.join(",")
                    ));
                }
            }
            let csv = text_of(&mut club.salted(&format!("run {number}.json --format csv")));
            assert!(
                csv.replace(['"', '\''], "").lines().skip(1).eq(&served),
                "{line}"
            );
        }
    }
}

#[test]
fn a_file_with_a_seed_replays_its_job_here_and_on_a_server() {
    let club = Club::new();
    let server = Server::start("");
    let list_hash = hex::encode_upper(Sha256::digest(club.read("list.txt")));
    let shuffle = format!(
        r#""shuffle": {{"file": "list.txt", "sha256": "{list_hash}", "seed": 0, "start": 3}}"#
    );
    for (member, line) in [
        (
            r#""permute": {"size": 9, "seed": "18446744073709551615", "count": 3}"#,
            "permute 9 -n 3 --seed 18446744073709551615",
        ),
        (
            r#""deal": {"seed": 9007199254740991, "encoding": "ENCODING_PACKED"}"#,
            "deal --seed 9007199254740991",
        ),
        (
            r#""tally": {"deals": {"seed": 1, "end": 99}, "averages": ["1"]}"#,
            "deal --seed 1 --end 99 --average 1",
        ),
        (&shuffle, "shuffle list.txt --seed 0 --start 3"),
    ] {
        club.write("job.json", format!(r#"{{{member}, "yates": 1}}"#));
        let expected = bytes_of(club.yates(line).arg("--literal"));
        assert_eq!(
            bytes_of(yates("run").arg(club.path("job.json"))),
            expected,
            "{line}"
        );
        if !line.starts_with("shuffle") {
            assert_eq!(
                bytes_of(&mut club.yates(&format!("run job.json --server {}", server.address))),
                expected
            );
        }
        let hash = hex::encode(Sha256::digest(club.read("job.json")));
        for refused in [
            "run job.json --salt 1",
            "run job.json --key-file k",
            &format!("verify b.pbn --terms job.json --sha256 {hash}"),
        ] {
            assert_fails(&mut club.yates(refused), 2, "has a seed");
        }
    }
}

#[test]
fn terms_that_an_editor_saved_again_keep_their_hash() {
    let club = Club::new();
    let hash = club.announce("t", "deal --deck deck.txt");
    let run =
        || bytes_of(&mut club.salted(&format!("run t.json --sha256 {}", hash.to_uppercase())));
    let expected = run();
    let marked = format!("\u{feff}{}", club.read("t.json").replace('\n', "\r\n"));
    for bytes in [
        marked.as_bytes(),
        &Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes)),
    ] {
        club.write("t.json", bytes);
        assert_eq!(run(), expected);
    }
    club.write("t.json", marked + " ");
    assert_fails(
        &mut club.salted(&format!("run t.json --sha256 {hash}")),
        2,
        "not the file that was published",
    );
}

#[test]
fn announce_writes_nothing_if_anything_is_wrong() {
    let club = Club::new();
    club.announce("old", "permute 3");
    club.write("lone.key", "");
    club.write("empty.txt", "");
    std::fs::create_dir(club.path("lists")).unwrap();
    club.write("lists/a.txt", "a\nb\n");
    let key = club.read("old.key");
    let before = club.names();
    for (arguments, message) in [
        ("old.json --salt-from x permute 3", "old.json exists"),
        ("lone.json --salt-from x permute 3", "lone.key exists"),
        ("t.key --salt-from x permute 3", "can't be called t.key"),
        ("t.json permute 3", "--salt-from"),
        ("t.json --salt-from= permute 3", "saltFrom is empty"),
        (
            &format!("t.json --salt-from {key} permute 3"),
            "saltFrom holds a key",
        ),
        (
            &format!("t.json --salt-from x deal --condition 1#{key}"),
            "deal.condition holds a key",
        ),
        (
            &format!("t.json --salt-from x permute {key}"),
            "A key is never an argument",
        ),
        (
            "t.json --salt-from x dealer",
            "only permute, deal and shuffle",
        ),
        ("t.json --salt-from x permute 3 --take 4", "take is 4"),
        ("t.json --salt-from x permute 3 --tkae 4", "--tkae"),
        (
            "t.json --salt-from x deal --seed 1",
            "--seed has no place in terms",
        ),
        (
            "t.json --salt-from x deal holdem --dealer N",
            "only for bridge",
        ),
        ("t.json --salt-from x shuffle", "standard input"),
        (
            "t.json --salt-from x shuffle lists/a.txt",
            "in the same folder",
        ),
        (
            "t.json --salt-from x shuffle missing.txt",
            "cannot read missing.txt",
        ),
        (
            "t.json --salt-from x shuffle list.txt --take 9",
            "--take is 9",
        ),
        (
            "t.json --salt-from x shuffle empty.txt",
            "no line of empty.txt",
        ),
    ] {
        let mut command = club.yates(&format!("announce {arguments}"));
        assert_fails(&mut command, 2, message);
        assert!(!String::from_utf8_lossy(&command.output().unwrap().stderr).contains(&key[20..50]));
        assert_eq!(club.names(), before, "{arguments}");
    }
    assert_eq!(club.read("old.key"), key);
}

#[test]
fn announce_gives_the_warnings_of_the_request_and_a_private_key() {
    let club = Club::new();
    for (number, (line, warning)) in [
        (
            "yates deal bridge --condition hcp(north)>40",
            "true of no deal",
        ),
        ("-- deal bridge --date Monday", "is not like 2026-12-25"),
        ("shuffle strata.txt", "4 repeated lines"),
    ]
    .into_iter()
    .enumerate()
    {
        let (_, said) =
            both_of(&mut club.yates(&format!("announce {number}.json --salt-from x {line}")));
        assert!(
            said.contains(warning) && said.contains("yates run"),
            "{said}"
        );
        let permissions = club
            .path(&format!("{number}.key"))
            .metadata()
            .unwrap()
            .permissions();
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777,
            0o600
        );
    }
}

#[test]
fn run_refuses_what_could_change_the_result_or_lose_a_file() {
    let club = Club::new();
    club.announce("t", "shuffle list.txt --take 2");
    club.announce("other", "permute 3");
    let before = club.names();
    for (flags, message) in [
        ("--header", "would change the result"),
        ("--take 1", "unexpected argument"),
        ("--format csv", "leave out --format"),
        ("--key-file other.key", "other.key is not the key of t.json"),
        ("--sha256 12", "64 hexadecimal digits"),
        ("-o t.json", "t.json is also an input"),
        ("-o t.key", "t.key holds a key"),
        ("-o ./list.txt", "list.txt is also an input"),
    ] {
        assert_fails(&mut club.salted(&format!("run t.json {flags}")), 2, message);
    }
    assert_fails(
        &mut club.yates("run t.json -o out"),
        2,
        "needs --salt, which it says is \"lottery\"",
    );
    for salt in ["", " 1", "1 ", "1  2", "1\t2", "1\u{a0}2", "é"] {
        assert_fails(
            club.yates("run t.json -o out --salt").arg(salt),
            2,
            "must be printable ASCII",
        );
    }
    club.write("list.txt", "Ann\n");
    assert_fails(
        &mut club.salted("run t.json -o out"),
        2,
        "list.txt is not the list of the request file",
    );
    assert_eq!(club.names(), before);
}

#[test]
fn verify_takes_every_term_from_the_file() {
    let club = Club::new();
    let hash = club.announce(
        "t",
        "deal bridge --end 60 --stream 2 --first-board 9 --dealer E --condition @strong.txt",
    );
    bytes_of(&mut club.salted("run t.json -o b.pbn"));
    let verify = format!("verify b.pbn --terms t.json --sha256 {hash}");
    let (report, said) = both_of(&mut club.salted(&verify));
    assert!(
        report.contains("\nVerified: ") && report.contains(&hash) && said.is_empty(),
        "{report}{said}"
    );

    let mistyped = club
        .yates(&verify)
        .args(["--salt", "5 8"])
        .output()
        .unwrap();
    assert_eq!(mistyped.status.code(), Some(1));
    for flag in [
        "-n 3",
        "--stream 2",
        "--start 0",
        "--end 60",
        "--give N=As",
        "--dealer E",
        "--commitment 1",
        "--secure",
    ] {
        assert_fails(
            &mut club.salted(&format!("{verify} {flag}")),
            2,
            "cannot be used with",
        );
    }
    assert_fails(&mut club.yates(&verify), 2, "needs --salt");
    assert_fails(
        &mut club.salted("verify b.pbn --terms t.json"),
        2,
        "--sha256",
    );
    let other_hash = club.announce("poker", "deal holdem");
    assert_fails(
        &mut club.salted(&verify.replace(&hash, &other_hash)),
        2,
        "not the file that was published",
    );
    assert_fails(
        &mut club.salted(&format!(
            "verify b.pbn --terms poker.json --sha256 {other_hash}"
        )),
        2,
        "give it to yates run",
    );
}

#[test]
fn a_key_without_terms_shows_its_salt_or_warns_that_there_is_none() {
    let club = Club::new();
    bytes_of(&mut club.yates("key k"));
    club.write("script", "produce 1");
    for line in [
        "permute 3",
        "deal",
        "deal -n 9 --average 1",
        "shuffle list.txt",
        "dealer script",
        "dealer script -v",
    ] {
        let (_, said) =
            both_of(
                club.yates(line)
                    .args(["--key-file", "k", "--salt", "it's\u{a0}é\t "]),
            );
        assert!(
            said.contains("salt: \"it's\\u{a0}\\u{e9}\\t \"\n") && !said.contains("no salt"),
            "{said}"
        );
        let (_, said) = both_of(club.yates(line).args(["--key-file", "k"]));
        assert!(said.contains("warning: there is no salt"), "{said}");
        assert!(!both_of(club.yates(line).arg("--secure")).1.contains("salt"));
    }
}

#[test]
fn version_2_is_literal_only_where_it_says_so() {
    let club = Club::new();
    let run = |version: u32, job: &str| {
        club.write("job.json", format!(r#"{{"yates": {version}, {job}}}"#));
        club.yates("run job.json")
    };
    let deal = |more: &str| {
        format!(r#""deal": {{"game": "bridge", "seed": 1, "condition": "3 / 2"{more}}}"#)
    };
    let as_released = text_of(&mut run(1, &deal("")));
    assert_eq!(
        text_of(&mut run(2, &deal(r#", "literal": true"#))),
        as_released
    );
    assert_fails(&mut run(2, &deal("")), 2, "write div(a, b)");
    assert_fails(
        &mut run(1, &deal(r#", "literal": false"#)),
        2,
        "version 1 is always literal",
    );
    assert_fails(&mut run(3, &deal("")), 2, "upgrade it");

    let hash = hex::encode(Sha256::digest(club.read("list.txt")));
    let shuffle = |more: &str| {
        format!(r#""shuffle": {{"file": "list.txt", "sha256": "{hash}", "seed": 1{more}}}"#)
    };
    let as_released = text_of(&mut run(1, &shuffle("")));
    assert_eq!(
        text_of(&mut run(2, &shuffle(r#", "literal": true"#))),
        as_released
    );

    for (name, line, version, is_literal) in [
        ("a", "deal bridge --first-board 17", 2, false),
        ("b", "deal bridge --condition 3/2 --literal", 2, true),
        ("c", "shuffle list.txt", 2, false),
        ("d", "shuffle list.txt --literal", 2, true),
    ] {
        club.announce(name, line);
        let terms = club.read(&format!("{name}.json"));
        assert!(terms.contains(&format!("\"yates\": {version}")), "{terms}");
        assert_eq!(terms.contains("literal"), is_literal);
        text_of(&mut club.salted(&format!("run {name}.json")));
    }
}

#[test]
fn an_event_that_would_not_stay_text_is_refused_and_terms_escape_such_text() {
    let club = Club::new();
    for (event, message) in [
        ("Cup [Deal \"x\"]", "looks like a tag"),
        ("Cup [ board", "looks like a tag"),
        ("Cup\u{202e}", "breaks or reorders"),
        ("Cup\u{2028}", "breaks or reorders"),
    ] {
        for line in [
            "announce t.json --salt-from x deal bridge",
            "deal bridge --format lin",
            "dealer strong.txt -o x.pbn",
        ] {
            for flag in ["--event", "--date"] {
                assert_fails(club.yates(line).args([flag, event]), 2, message);
            }
        }
        let mut boards = yates::boards::Boards::default();
        boards.event = Some(event.into());
        let plan = yates::request::Request::new(yates::request::DealSpec::new("bridge")).validate();
        assert!(yates::boards::PbnWriter::new(&plan.unwrap(), boards).is_err());
    }
    text_of(club.yates("announce t.json --salt-from").args([
        "a\u{202e}b",
        "deal",
        "bridge",
        "--event",
        "Cup [A]",
    ]));
    assert!(club.read("t.json").contains(r#""a\u202eb""#));
}
