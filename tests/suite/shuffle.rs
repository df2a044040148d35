use std::fs;

use crate::process::yates;
use crate::support::{assert_fails, both_of, bytes_of, input, text_of};

fn shuffled(text: impl AsRef<[u8]>, flags: &str) -> Vec<u8> {
    bytes_of(yates(&format!("shuffle {flags}")).stdin(input(text)))
}

/// `lines` in the order that `permute` gives with these flags.
fn in_order(lines: &[Vec<u8>], flags: &str) -> Vec<u8> {
    let row = text_of(&mut yates(&format!("permute {} {flags}", lines.len())));
    row.split_whitespace().flat_map(|number| lines[number.parse::<usize>().unwrap()].clone()).collect()
}

fn lines(entries: &[&[u8]], end: &[u8]) -> Vec<Vec<u8>> {
    entries.iter().map(|entry| [entry, end].concat()).collect()
}

const ENTRIES: &[&[u8]] = &[b"\xff\xfe", b"", b"Zo\xeb", b" spaced ", b"", b"in\rside", b"\xc3", b"last"];

#[test]
fn any_bytes_and_line_ends_come_in_the_order_of_permute() {
    for (end, flag) in [(&b"\n"[..], ""), (b"\r\n", ""), (b"\0", "-z")] {
        let lines = lines(ENTRIES, end);
        let whole = lines.concat();
        for flags in ["--seed 1", "--seed 2 --stream 3 --start 1e12", "--seed 1 --take 3"] {
            for text in [&whole[..], &whole[..whole.len() - end.len()]] {
                assert_eq!(shuffled(text, &format!("{flags} {flag}")), in_order(&lines, flags), "{end:?}");
            }
        }
    }
    let mixed = [&b"a\n"[..], b"b\r\n", b"c\0\n", b"d\r\n"].map(Vec::from);
    assert_eq!(shuffled(b"a\nb\r\nc\0\nd\r", "--seed 1"), in_order(&mixed, "--seed 1"));
    let old_mac = lines(&[b"a", b"b", b"c", b"d"], b"\r");
    assert_eq!(shuffled(b"a\rb\rc\rd", "--seed 1"), in_order(&old_mac, "--seed 1"));
}

#[test]
fn lines_of_every_length_pass_through_many_writes() {
    let length = |number: usize| if number % 20_000 == 7 { 300_000 } else { number % 70 };
    let lines: Vec<_> =
        (0..50_000).map(|number| format!("{number}{}\n", "x".repeat(length(number))).into_bytes()).collect();
    assert!(shuffled(lines.concat(), "--seed 1") == in_order(&lines, "--seed 1"));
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
    let names = ["Ann\r\n", "\u{a41}\u{100}\u{a41}\r\n", "上\r\n", "Bob\r\n", "Cy\r\n"];
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        for (front, flag) in [("\u{feff}", ""), ("\u{feff}name\r\n", "--header")] {
            let text = encode(&format!("{front}{}", names.concat().trim_end()));
            let expected = [encode(front), in_order(&names.map(encode), "--seed 1")].concat();
            assert_eq!(shuffled(text, &format!("--seed 1 {flag}")), expected);
        }
    }
}

#[test]
fn the_output_may_be_the_input_which_a_refusal_spares() {
    let (folder, lines) = (tempfile::tempdir().unwrap(), lines(ENTRIES, b"\n"));
    let list = folder.path().join("list");
    fs::write(&list, lines.concat()).unwrap();
    for (arguments, message) in [
        ("list --take 9", "--take is 9, but the number of lines is only 8"),
        ("list --take 8 --header", "--take is 8, but the number of lines below the header is only 7"),
        ("/dev/null --take 1", "is only 0"),
        ("list --take 0", "--take is 0"),
        ("list --start 1", "there is no seed"),
        ("list --seed 1 --start 18446744073709551615", "start"),
        ("list --seed 1 --secure", "leave the seed out"),
        ("missing", "cannot read missing"),
        (".", "cannot read ."),
    ] {
        assert_fails(yates(&format!("shuffle {arguments} -o list")).current_dir(&folder), 2, message);
    }
    text_of(yates("shuffle list -o list --seed 1").current_dir(&folder));
    assert_eq!(fs::read(list).unwrap(), in_order(&lines, "--seed 1"));
}

#[test]
fn a_drawn_seed_repeats_the_order() {
    let list: String = (0..50).map(|number| format!("{number}\n")).collect();
    let (order, said) = both_of(yates("shuffle").stdin(input(&list)));
    assert_eq!(shuffled(&list, &said.replace("seed:", "--seed")), order.as_bytes());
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
    assert!(said.contains("commitment: ") && !said.contains(&key[20..]), "{said}");
    assert_fails(yates("shuffle --key-file -").stdin(input(key)), 2, "standard input has been read already");
}

#[test]
fn a_line_break_inside_quotes_gets_a_warning_in_csv() {
    let folder = tempfile::tempdir().unwrap();
    let said = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        both_of(yates(&format!("shuffle {name} --header --seed 1 --quiet")).current_dir(&folder)).1
    };
    let torn = "item;note\n5\" disk;\"say \"\"a\"\"\r\nb\"\n";
    assert!(said("a.CSV", torn).starts_with("warning: line 2 of a.CSV has a line break inside quotes"));
    assert_eq!(said("a.txt", torn), "");
    assert_eq!(said("a.csv", "item,note\n5\" disk,\"a, \"\"b\"\"\"\n\"\",x\n"), "");
}
