//! Audits of files in known formats: each gets the right verdict, or is refused by its name.

use serde_json::Value;

use crate::audit::{audit_bytes, json_of};
use crate::process::yates;
use crate::support::{bytes_of, input, text_of};

const PASS: Option<i32> = Some(0);
const FAIL: Option<i32> = Some(1);

fn status(file: impl AsRef<[u8]>, flags: &str) -> Option<i32> {
    audit_bytes(file.as_ref(), flags).status.code()
}

fn tests_of(file: impl AsRef<[u8]>) -> Value {
    json_of(&audit_bytes(file.as_ref(), "--json"))["sources"][0]["tests"].clone()
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, message: &str) {
    let output = audit_bytes(file.as_ref(), "");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        said.contains(message) && output.status.code() == Some(2) && output.stdout.is_empty(),
        "{message}: {said}"
    );
}

fn dealer(script: &str, flags: &str) -> String {
    text_of(yates(&format!("dealer -s 1 -p 2000 {flags}")).stdin(input(script)))
}

fn bridge(flags: &str) -> String {
    text_of(&mut yates(&format!("deal bridge -n 2000 --seed 1 {flags}")))
}

/// Each deal's hands in dots, from north round to west.
fn dotted(script: &str) -> Vec<Vec<String>> {
    let hands = |line: &str| {
        line.split_whitespace()
            .skip(1)
            .step_by(2)
            .map(String::from)
            .collect()
    };
    dealer(&format!("{script} action printoneline"), "-v")
        .lines()
        .map(hands)
        .collect()
}

fn lines<T>(rows: &[T], line: impl Fn(usize, &T) -> String) -> String {
    rows.iter()
        .enumerate()
        .map(|(number, row)| line(number, row) + "\n")
        .collect()
}

#[test]
fn every_format_of_permute() {
    let strata = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&strata, "a\n".to_owned() + &"b\n".repeat(51)).unwrap();
    let rigging = format!("--strata {}", strata.path().display());
    let permute = |format, flags| {
        bytes_of(&mut yates(&format!(
            "permute 52 -n 2000 --seed 1 --format {format} {flags}"
        )))
    };
    for format in ["text", "csv", "csv --header", "jsonl", "npy"] {
        assert_eq!(
            [
                status(permute(format, ""), ""),
                status(permute(format, &rigging), "52")
            ],
            [PASS, FAIL],
            "{format}"
        );
    }
    for flags in ["", "--first 1", "--take 3", "--first 1000"] {
        assert_refused(permute("raw", flags), "the format raw");
    }
}

#[test]
fn every_format_of_deal() {
    let deal = |game, format, flags| {
        bytes_of(&mut yates(&format!(
            "deal {game} -n 2000 --seed 1 --format {format} {flags}"
        )))
    };
    for (game, rigging, formats) in [
        (
            "bridge",
            "--give north=SAKQ",
            &["csv", "npy", "pbn", "lin"][..],
        ),
        (
            "bridge --event Café|md|[x] --first-board 9 --start 0",
            "--condition hcp(east)>11",
            &["pbn", "lin"],
        ),
        ("holdem", "--condition aces(p2)", &["csv", "npy"]),
    ] {
        for &format in formats {
            let verdicts = [
                status(deal(game, format, ""), "52"),
                status(deal(game, format, rigging), "52"),
            ];
            assert_eq!(verdicts, [PASS, FAIL], "{game} {format}");
        }
    }
    for game in ["bridge", "bridge --event Cup", "holdem", "deck", "skat"] {
        assert_refused(deal(game, "text", ""), "the format text");
    }
    for game in ["bridge", "skat"] {
        assert_refused(deal(game, "jsonl", ""), "jsonl of deals");
        assert_refused(deal(game, "raw", ""), "the format raw");
    }
    for format in ["text", "csv", "jsonl"] {
        assert_refused(deal("bridge", format, "--frequency cccc(north)"), "tall");
    }
    let with_dead_card = deal("holdem", "npy", "--dead 9c");
    assert_refused(&with_dead_card, "give the number of items as SIZE");
    assert_eq!(
        [status(&with_dead_card, "51"), status(&with_dead_card, "52")],
        [PASS, FAIL]
    );
}

#[test]
fn every_action_of_dealer() {
    let expected = tests_of(bridge("--format pbn"));
    for actions in [
        "printoneline",
        "printoneline(hcp(north)), average \"points\" hcp(north)",
        "printcompact",
        "printcompact(hcp(north)), frequency(hcp(north), 0, 20)",
        "printpbn",
        "printall, printoneline",
    ] {
        for flags in ["", "-v"] {
            assert_eq!(
                tests_of(dealer(&format!("action {actions}"), flags)),
                expected,
                "{actions}"
            );
            assert_eq!(
                status(
                    dealer(&format!("predeal west SAKQ action {actions}"), flags),
                    ""
                ),
                FAIL,
                "{actions}"
            );
        }
    }
    for flags in ["", "-v"] {
        for actions in ["printall", "printew", "print(north)"] {
            assert_refused(
                dealer(&format!("action {actions}"), flags),
                "printall, printew and print",
            );
        }
        assert_refused(
            dealer("action frequency(cccc(north), 0, 3000)", flags),
            "average and frequency",
        );
    }
    assert_refused(
        dealer("action printes(hcp(north), \\n)", ""),
        "what printes",
    );
    assert_refused(
        dealer("action average hcp(north)", ""),
        "average and frequency",
    );
    assert_refused(
        dealer("action printoneline, printcompact", ""),
        "line 2: each line must have one hand",
    );
}

#[test]
fn bridge_deals_give_the_same_p_values_however_they_are_saved() {
    let deals = dotted("");
    let pbn = bridge("--format pbn");
    let lin = bridge("--format lin");
    let twice = |text: &str, end| {
        text.split_inclusive(end)
            .map(|board| board.repeat(2))
            .collect::<String>()
    };
    let files = [
        lines(&deals, |_, hands| hands.join(" ")),
        lines(&deals, |_, hands| {
            hands.join("\n").to_lowercase().replace('t', "10")
        }),
        lines(&deals, |_, hands| {
            format!("W:{} {}", hands[3], hands[..3].join(" "))
        }),
        lines(&deals, |_, hands| format!("[\"{}\"]", hands.join("\", \""))),
        "Our deals\nboard;dealer;north;east;south;west\n".to_owned()
            + &lines(&deals, |number, hands| {
                format!("{number};{};{}\r", ["N", "E"][number % 2], hands.join(";"))
            }),
        twice(&pbn, "\r\n\r\n"),
        pbn.replace("\r\n", "\r\r\n"),
        pbn.replace("\r\n\r\n", "\n\n[Board \"#\"]\n[Deal \"N:- - - -\"]\n\n"),
        twice(&lin, "\n"),
        lin.replace('\n', ""),
        lin,
    ];
    let expected = tests_of(&pbn);
    for (number, file) in files.iter().enumerate() {
        assert_eq!(tests_of(file), expected, "file {number}");
    }
    assert_eq!(
        json_of(&audit_bytes(pbn.as_bytes(), "--json -n 150"))["rows"],
        150
    );
}

#[test]
fn rigged_or_broken_bridge_deals_never_pass() {
    let rigged = lines(&dotted("predeal north SAKQ"), |_, hands| hands.join(" "));
    assert_eq!([status(&rigged, ""), status(&rigged, "8000")], [FAIL, FAIL]);

    // Sessions begin again at board 1, with other cards.
    let session = |stream| {
        text_of(&mut yates(&format!(
            "deal bridge -n 32 --seed 1 --stream {stream} --format pbn"
        )))
    };
    let sessions = String::from_iter((0..30).map(session));
    assert_eq!(status(&sessions, ""), PASS);
    for file in [sessions, bridge("--format pbn"), bridge("--format lin")] {
        assert_refused(file.repeat(2), "repeats an earlier row");
    }

    let deals = dotted("");
    let fair = lines(&deals, |_, hands| hands.join(" "));
    assert_refused(
        lines(&deals, |_, hands| hands[0].clone()),
        "each four hands must be one deal",
    );
    assert_refused(
        lines(&deals, |_, hands| hands[..3].join(" ")),
        "one hand, two or four",
    );
    assert_refused(fair.replacen('A', "", 1), "which is not 13 cards");
    assert_refused(fair.replacen('A', "Z", 1), "line 1: cannot read");
    assert_refused(
        "[Board \"1\"]\n[Deal \"N:AKQJT98765432... - - -\"]",
        "line 1: the deal lacks two hands",
    );
    assert_refused("[Board \"1\"]\n", "there are no deals");
}

#[test]
fn a_card_that_is_stuck_at_the_end_is_not_taken_for_a_note() {
    let hands = |game| {
        text_of(&mut yates(&format!(
            "deal {game} -n 5000 --seed 1 --format csv"
        )))
    };
    for indexed in [hands("deck"), hands("deck --hand a=5")] {
        let indexed: Vec<_> = indexed.lines().skip(1).collect();
        let plain = |end: &str| {
            lines(&indexed, |_, line| {
                format!("{} {end}", line.split_once(',').unwrap().1)
            })
        };
        for end in ["Joker", "JK", "Fool", "0"] {
            assert_ne!(status(plain(end), ""), PASS);
            assert_eq!(status(plain(end), "53 --columns 1-"), FAIL);
        }
        assert_refused(plain("Fool"), "\"Fool\", never changes");
    }
}

#[test]
fn a_row_ends_where_its_bracket_closes() {
    let rows = Vec::from_iter(
        yates::Permutations::builder(48)
            .seed(1)
            .build()
            .unwrap()
            .rows(0..1000),
    );
    let joined = |values: &[u32], gap| {
        Vec::from_iter(values.iter().map(|value| format!("{value:2}"))).join(gap)
    };
    let wrapped = |row: &Vec<u32>, gap: &'static str| {
        format!(
            "[{}{gap}\n  {}]",
            joined(&row[..24], gap),
            joined(&row[24..], gap)
        )
    };
    let expected = tests_of(lines(&rows, |_, row| joined(row, " ")));
    let files = [
        serde_json::to_string_pretty(&rows).unwrap(),
        serde_json::to_string(&rows).unwrap(),
        lines(&rows, |_, row| wrapped(row, " ")),
        lines(&rows, |_, row| {
            format!("array({}, dtype=uint8)", wrapped(row, ", "))
        }),
        ",row\n".to_owned()
            + &lines(&rows, |number, row| {
                format!("{number},\"{}\"\r", wrapped(row, " "))
            }),
        lines(&rows, |_, row| format!("({})", joined(row, ",\n "))),
        lines(&rows, |_, row| format!("{{{}}},", joined(row, ", "))),
        lines(&rows, |_, row| {
            format!(
                "[[{}], [{}]]",
                joined(&row[..24], ", "),
                joined(&row[24..], ", ")
            )
        }),
        format!(
            "Rows (of 48\n# [\n{}",
            lines(&rows, |_, row| wrapped(row, " "))
        ),
        format!(
            "Our rows\narray([{}], dtype=uint8)",
            lines(&rows, |_, row| wrapped(row, ", ") + ",")
        ),
        format!(
            "[{}]",
            lines(&rows, |_, row| format!("({}),", joined(row, ", ")))
        ),
    ];
    for (number, file) in files.iter().enumerate() {
        assert_eq!(tests_of(file), expected, "file {number}");
    }

    let stuck: Vec<_> = rows.iter().map(|row| [&row[..], &[48]].concat()).collect();
    assert_eq!(
        status(serde_json::to_string_pretty(&stuck).unwrap(), "49"),
        FAIL
    );
    let batches = Vec::from_iter(rows.chunks(2));
    assert_refused(
        serde_json::to_string(&batches).unwrap(),
        "the brackets don't show where a row ends",
    );
    assert_refused(
        lines(&batches, |_, batch| format!("{batch:#?}")),
        "the brackets don't show",
    );
    assert_refused(
        lines(&batches, |_, batch| format!("{batch:?}")),
        "the brackets don't show",
    );
    assert_refused(
        files[2].replacen(']', "", 1),
        "line 1: the brackets don't show",
    );
    assert_refused(
        files[2].replace("]\n", "] 48\n"),
        "\"48\" stands outside the lists",
    );
    assert_refused(&files[0][..999], "a bracket is never closed");
    assert_refused(
        "[ 3  1  2 ...  7  8  9]\n".repeat(200),
        "numpy has left values out",
    );
    assert_refused("[1] 3 9 7\n[1] 8 2 5\n".repeat(200), "R's print");
    assert_refused(b"\x1f\x8b\x08\0", "gzip -dc FILE | yates audit --input -");
}

#[test]
fn names_as_numpy_prints_them() {
    let names = ["'Ann'", "'Bob'", "'Mary Ann'", "\"O'Neil\""];
    let rows = Vec::from_iter(
        yates::Permutations::builder(4)
            .seed(1)
            .build()
            .unwrap()
            .rows(0..500),
    );
    let printed = lines(&rows, |_, row| {
        format!(
            "[{}]",
            Vec::from_iter(row.iter().map(|&at| names[at as usize])).join(" ")
        )
    });
    assert_eq!(
        tests_of(printed),
        tests_of(lines(&rows, |_, row| format!("{row:?}")))
    );
}
