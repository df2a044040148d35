use std::fs;
use std::io::Write;
use std::process::{Output, Stdio};

use crate::process::yates;
use crate::support::{assert_fails, both_of, bytes_of, input, text_of};

/// A list is held in memory or read again, as a file or as a pipe, so this tries all four.
pub fn shuffled(text: impl AsRef<[u8]>, flags: &str) -> Vec<u8> {
    let from_file = |flags: &str| bytes_of(yates(&format!("shuffle {flags}")).stdin(input(&text)));
    let expected = from_file(flags);
    let tight = format!("{flags} --memory 0");
    assert!(from_file(&tight) == expected, "{tight}");
    for flags in [flags, &tight] {
        assert!(piped(text.as_ref(), flags).stdout == expected, "{flags}");
    }
    expected
}

pub fn piped(text: &[u8], flags: &str) -> Output {
    let mut command = yates(&format!("shuffle {flags}"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A refusal may close the pipe early.
    child.stdin.take().unwrap().write_all(text).ok();
    child.wait_with_output().unwrap()
}

fn said_of(text: &str, flags: &str) -> String {
    String::from_utf8(piped(text.as_bytes(), flags).stderr).unwrap()
}

/// `lines` in the order that `permute` gives with these flags.
pub fn in_order(lines: &[Vec<u8>], flags: &str) -> Vec<u8> {
    let row = text_of(&mut yates(&format!("permute {} {flags}", lines.len())));
    row.split_whitespace()
        .flat_map(|number| lines[number.parse::<usize>().unwrap()].clone())
        .collect()
}

fn lines(entries: &[&[u8]], end: &[u8]) -> Vec<Vec<u8>> {
    entries.iter().map(|entry| [entry, end].concat()).collect()
}

const ENTRIES: &[&[u8]] = &[
    b"\xff\xfe",
    b"",
    b"Zo\xeb",
    b" spaced ",
    b"",
    b"in\rside",
    b"\xc3",
    b"last",
];

#[test]
fn any_bytes_and_line_ends_come_in_the_order_of_permute() {
    for (end, flag) in [(&b"\n"[..], ""), (b"\r\n", ""), (b"\0", "-z")] {
        let lines = lines(ENTRIES, end);
        let whole = lines.concat();
        for flags in [
            "--seed 1",
            "--seed 2 --stream 3 --start 1e12",
            "--seed 1 --take 3 --literal",
        ] {
            for text in [&whole[..], &whole[..whole.len() - end.len()]] {
                assert_eq!(
                    shuffled(text, &format!("{flags} {flag}")),
                    in_order(&lines, flags),
                    "{end:?}"
                );
            }
        }
    }
    let mixed = [&b"a\n"[..], b"b\r\n", b"c\0\n", b"d\r\n"].map(Vec::from);
    assert_eq!(
        shuffled(b"a\nb\r\nc\0\nd\r", "--seed 1"),
        in_order(&mixed, "--seed 1")
    );
    let old_mac = lines(&[b"a", b"b", b"c", b"d"], b"\r");
    for flags in ["--seed 1", "--seed 1 --take 4"] {
        assert_eq!(shuffled(b"a\rb\rc\rd", flags), in_order(&old_mac, flags));
    }
}

#[test]
fn lines_of_every_length_pass_through_many_writes() {
    let length = |number: usize| {
        if number % 20_000 == 7 {
            300_000
        } else {
            number % 70
        }
    };
    let lines: Vec<_> = (0..50_000)
        .map(|number| format!("{number}{}\n", "x".repeat(length(number))).into_bytes())
        .collect();
    for flags in ["--seed 1", "--seed 1 --take 49999"] {
        assert!(shuffled(lines.concat(), flags) == in_order(&lines, flags));
    }
}

#[test]
fn one_line_and_no_lines() {
    for (text, flags, expected) in [
        ("", "", ""),
        ("", "--header", ""),
        ("\u{feff}", "", ""),
        ("\n", "", "\n"),
        ("one", "", "one\n"),
        ("one\r\n", "--take 1", "one\r\n"),
        ("title", "--header", "title\n"),
    ] {
        assert_eq!(shuffled(text, flags), expected.as_bytes(), "{text:?}");
    }
}

#[test]
fn the_byte_order_mark_and_the_header_stay_in_front() {
    // In UTF-16, these letters hold a 10 and a 0 that are no line end.
    let names = [
        "Ann\r\n",
        "\u{a41}\u{100}\u{a41}\r\n",
        "上\r\n",
        "Bob\r\n",
        "Cy\r\n",
    ];
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        for (front, flag) in [("\u{feff}", ""), ("\u{feff}name\r\n", "--header")] {
            let text = encode(&format!("{front}{}", names.concat().trim_end()));
            let expected = [encode(front), in_order(&names.map(encode), "--seed 1")].concat();
            for take in ["", "--take 5"] {
                assert_eq!(
                    shuffled(&text, &format!("--seed 1 {flag} {take}")),
                    expected
                );
            }
        }
    }
}

#[test]
fn the_output_may_be_the_input_which_a_refusal_spares() {
    let folder = tempfile::tempdir().unwrap();
    let lines = lines(ENTRIES, b"\n");
    let list = folder.path().join("list");
    fs::write(&list, lines.concat()).unwrap();
    for (arguments, message) in [
        (
            "list --take 1",
            "the entries that aren't drawn would be lost",
        ),
        ("list -n 9 --literal", "the output is the list itself"),
        (
            "/dev/null",
            "/dev/null is empty, so what list holds would be lost",
        ),
        ("list --start 1", "there is no seed"),
        ("list --seed 1 --start 18446744073709551615", "start"),
        ("list --seed 1 --secure", "leave the seed out"),
        ("missing", "cannot read missing"),
        (".", "cannot read ."),
    ] {
        assert_fails(
            yates(&format!("shuffle {arguments} -o list")).current_dir(&folder),
            2,
            message,
        );
    }
    for (flags, message) in [
        (
            "--take 9 --literal",
            "--take is 9, but the number of lines is only 8",
        ),
        (
            "--take 6 --header",
            "the number of lines below the header that aren't blank is only 5",
        ),
        ("--take 0", "--take is 0"),
    ] {
        assert_fails(
            yates(&format!("shuffle list {flags}")).current_dir(&folder),
            2,
            message,
        );
    }
    text_of(yates("shuffle list -o list --seed 1").current_dir(&folder));
    assert_eq!(fs::read(list).unwrap(), in_order(&lines, "--seed 1"));
}

#[test]
fn a_drawn_seed_repeats_the_order() {
    let list: String = (0..50).map(|number| format!("{number}\n")).collect();
    let (order, said) = both_of(yates("shuffle").stdin(input(&list)));
    assert_eq!(
        shuffled(&list, &said.replace("seed:", "--seed")),
        order.as_bytes()
    );
}

#[test]
fn a_draw_with_a_key_prints_its_terms() {
    let folder = tempfile::tempdir().unwrap();
    let key = yates::Key::draw().unwrap().reveal();
    fs::write(folder.path().join("key"), &key).unwrap();
    let flags = format!("--key-file {}/key --salt 17", folder.path().display());
    let lines = lines(&[b"a", b"b", b"c", b"d", b"e", b"f"], b"\n");
    assert_eq!(shuffled(lines.concat(), &flags), in_order(&lines, &flags));
    // The hash is that of the file as it is, here the first example of FIPS 180.
    let (_, said) = both_of(yates(&format!("shuffle {flags}")).stdin(input("abc")));
    assert!(
        said.contains("SHA-256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
        "{said}"
    );
    assert!(
        said.contains("commitment: ") && !said.contains(&key[20..]),
        "{said}"
    );
    assert_fails(
        yates("shuffle --key-file -").stdin(input(key)),
        2,
        "standard input has been read already",
    );
}

#[test]
fn a_literal_shuffle_warns_of_a_line_break_inside_quotes() {
    let folder = tempfile::tempdir().unwrap();
    let said = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        both_of(yates(&format!("shuffle {name} --seed 1 --quiet --literal")).current_dir(&folder)).1
    };
    let torn = "item;note\n5\" disk;\"say \"\"a\"\"\r\nb\"\n";
    assert!(
        said("a.CSV", torn).starts_with("warning: line 2 of a.CSV has a line break inside quotes")
    );
    assert!(
        said("a.tsv", &torn.replace(';', "\t"))
            .starts_with("warning: line 2 of a.tsv has a line break")
    );
    assert!(
        said_of(torn, "--header --seed 1 --literal")
            .starts_with("warning: line 2 of standard input has a line break")
    );
    assert_eq!(said("a.txt", torn), "");
    assert_eq!(
        said("a.csv", "item,note\n5\" disk,\"a, \"\"b\"\"\"\n\"\",x\n"),
        ""
    );
}

#[test]
fn a_literal_shuffle_warns_of_a_title() {
    let table = "name,town\nAnn,Oslo\nBob,Rome\n";
    for title in ["sep=,\n", "# Exported today\n", "Members,\r\n"] {
        assert!(
            said_of(&format!("{title}{table}"), "--header --seed 1 --literal")
                .contains("if it is a title, remove it")
        );
    }
    for list in [table, "name\nDoe, Jo\nRoe, Al\n", ",name\n0,Ann\n1,Bob\n"] {
        assert_eq!(said_of(list, "--header --seed 1"), "");
    }
}

#[test]
fn a_packed_file_is_refused_and_spared() {
    let folder = tempfile::tempdir().unwrap();
    for (name, start, message) in [
        (
            "d.gz",
            &b"\x1f\x8b\x08\0"[..],
            "gzip -dc FILE | yates shuffle",
        ),
        ("d.csv", b"BZh91AY&SY", "bzip2 -dc FILE | yates shuffle"),
        ("d.zst", b"\x28\xb5\x2f\xfd", "zstd -dc"),
        (
            "d.XLSX",
            b"PK\x03\x04",
            "is a spreadsheet, and not lines of text: save it as text or CSV",
        ),
        ("d.xls", b"\xd0\xcf\x11\xe0", "is an office file"),
    ] {
        let path = folder.path().join(name);
        let content = [start, b"\na\nb\nc\nd\n"].concat();
        fs::write(&path, &content).unwrap();
        for flags in ["", "--take 2"] {
            assert_fails(
                yates(&format!("shuffle {name} -o {name} --no-header {flags}"))
                    .current_dir(&folder),
                2,
                message,
            );
        }
        assert_fails(
            yates(&format!("permute 5 --strata {name}")).current_dir(&folder),
            2,
            "not lines of text",
        );
        assert_eq!(
            (piped(&content, "").status.code(), fs::read(path).unwrap()),
            (Some(2), content)
        );
    }
    assert_eq!(shuffled("BZh9 PK", ""), b"BZh9 PK\n");
}

#[test]
fn a_literal_draw_counts_the_empty_and_the_repeated_lines() {
    let untidy = "Ann\r\nBob\r\n\r\nAnn \r\n;;\r\nname\r\nAnn";
    for flags in ["--take 1 --literal", "-n 1 --literal", "--secure"] {
        let said = said_of(
            &format!("name\r\n{untidy}"),
            &format!("--header --quiet {flags}"),
        );
        assert!(
            said.starts_with("warning: standard input has 2 empty lines and 2 repeated lines,"),
            "{said}"
        );
        assert_eq!(
            both_of(yates(&format!("shuffle --quiet {flags}")).stdin(input(untidy))).1,
            said
        );
        assert_eq!(said_of("Ann\nBob\n", &format!("--quiet {flags}")), "");
    }
    assert_eq!(said_of(untidy, "--seed 1"), "");
}

#[test]
fn shufs_flags_work_or_get_a_hint() {
    let list = "title\na\nb\nc\n";
    for (flags, same) in [
        ("-n 2", "--take 2"),
        ("--head-count=9", ""),
        ("-n 1e12 --header", "--header"),
    ] {
        assert_eq!(
            shuffled(list, &format!("--seed 1 {flags}")),
            shuffled(list, &format!("--seed 1 {same}"))
        );
    }
    assert_eq!(
        [shuffled(list, "-n 0"), shuffled(list, "-n 0 --header")],
        [&b""[..], b"title\n"]
    );
    for (flags, hint) in [
        ("-e a b c", "printf"),
        ("-i 1-9", "seq 1 100"),
        ("-r -n 5", "with replacement"),
    ] {
        assert_fails(&mut yates(&format!("shuffle {flags}")), 2, hint);
    }
}
