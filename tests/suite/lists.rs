//! What an entry of a list is, and which lists are refused.

use std::fs;

use crate::process::yates;
use crate::shuffle::{in_order, piped, shuffled};
use crate::support::{assert_fails, both_of, input, text_of};

/// Checks that the command refuses a file with this name, and leaves it as it was.
#[track_caller]
fn assert_refused(name: &str, text: impl AsRef<[u8]>, flags: &str, message: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), &text).unwrap();
    let mut command = yates(&format!("shuffle {name} {flags}"));
    assert_fails(command.current_dir(&folder), 2, message);
    assert_eq!(fs::read(folder.path().join(name)).unwrap(), text.as_ref());
}

#[test]
fn a_table_is_shuffled_in_place_by_whole_records() {
    let records = [
        "1,\"a\nb\"\n",
        "2,5\" disk\n",
        "3;\"\"\"\r\n\"\"\"\n",
        ",\n",
        "4\t\"\r\"\n",
    ]
    .map(Vec::from);
    let table = [b"id,text\n\n".to_vec(), records.join(&b"\r\n"[..])].concat();
    let expected = [b"id,text\n".to_vec(), in_order(&records, "--seed 1")].concat();
    assert_eq!(
        shuffled(table.trim_ascii_end(), "--csv --header --seed 1"),
        expected
    );

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("q.CSV"), table).unwrap();
    text_of(yates("shuffle q.CSV --header --seed 1 -o q.CSV").current_dir(&folder));
    assert_eq!(fs::read(folder.path().join("q.CSV")).unwrap(), expected);
}

#[test]
fn records_are_found_wherever_a_block_ends() {
    let record = |number: usize| {
        let text = "\"\"\r\n".repeat(if number == 9 { 200_000 } else { number % 3 });
        format!("{},\"{text}\"\r\n", number % 1000).into_bytes()
    };
    let records = Vec::from_iter((0..400_000).map(record));
    let expected = in_order(&records, "--seed 1");
    assert!(shuffled(records.concat(), "--csv --no-header --seed 1") == expected);
}

#[test]
fn a_draw_is_that_of_the_clean_list() {
    for (clean, untidy, flags) in [
        ("Ann\nBob\n", "Ann\nBob\n\n", ""),
        ("Ann\r\n,\r\nBob\r\n", "\n \t\r\nAnn\r\n,\r\n\x0c\nBob", ""),
        ("name\nAnn\nBob\n", "\nname\n\nAnn\nBob\n ", "--header"),
        ("Ann\0Bob\0", "\0Ann\0\n\0Bob", "-z"),
        (
            "a,b\nAnn,A\n\"\"\"\",\n",
            ",\na,b\n,,\nAnn,A\n\"\";\"\"\n\"\"\"\",\n ;\n",
            "--csv --header",
        ),
    ] {
        for seed in 0..4 {
            for draw in ["--take 1", "-n 9"] {
                let flags = format!("{flags} {draw} --seed {seed}");
                let expected = shuffled(clean, &format!("{flags} --literal"));
                assert_eq!(shuffled(untidy, &flags), expected, "{untidy:?} {flags}");
            }
        }
    }
}

#[test]
fn a_header_or_a_title_never_wins() {
    let table = "name,town,age\nAnn,A,1\nBob,B,2\nCy,C,3\n";
    for (name, flags) in [("a.csv", ""), ("a.TSV", ""), ("a.txt", "--csv")] {
        assert_refused(
            name,
            table,
            &format!("--take 1 {flags}"),
            "add --header or --no-header",
        );
    }
    for title in [
        "sep=,",
        "Members",
        "Members,,",
        "\"Members, all\",,",
        "Members, 2026",
        "Club\n\nMembers",
    ] {
        for (name, separator) in [
            ("a.csv", ","),
            ("a.csv", ";"),
            ("a.tsv", "\t"),
            ("a.txt", ","),
        ] {
            let text = format!("{title}\n{table}")
                .replace(",,", ",")
                .replace(',', separator);
            // With another separator, that title has two cells.
            if title != "Members, 2026" || separator == "," {
                assert_refused(
                    name,
                    text,
                    "--header --take 1",
                    "if it is a title, remove it",
                );
            }
        }
    }
    assert_refused(
        "a.csv",
        "Report,2026\na,b,c,d\n1,2,3,4\n",
        "--header",
        "row 1 of a.csv has fewer",
    );
    assert_refused(
        "a.csv",
        "Members\nname, town\nAnn, A\n",
        "--header",
        "a title",
    );
    assert_refused(
        "a.txt",
        "a,b\nAnn,A\n,\n",
        "--header -n 1",
        "line 3 of a.txt is an empty row",
    );
    assert_refused(
        "a.csv",
        "sep=;\nAnn\n",
        "--no-header",
        "only names the separator",
    );
    assert_refused(
        "a.txt",
        "\nname\nAnn\n",
        "--header",
        "line 1 of a.txt is blank",
    );
    for table in [
        "a;b\n1,5;2,5\n3,5;4,5\n",
        "\"a\",\"b\"\n\"1\",2,3\n\"2\",4,5\n",
        "name,,\nAnn,,\nBob,,\n",
        "name\n\"Doe,Jo\"\n\"Roe,Al\"\n",
    ] {
        assert_eq!(
            shuffled(table, "--csv --header --seed 1").len(),
            table.len()
        );
    }
}

#[test]
fn a_row_is_never_torn() {
    for (name, text, flags, message) in [
        (
            "a.tsv",
            "1\t\"a\nb\"\n",
            "--no-header",
            "line 1 of a.tsv has a line break inside quotes",
        ),
        (
            "a.txt",
            "id,text\n1,\"a\nb\"\n",
            "--header",
            "--csv keeps rows whole",
        ),
        ("a.txt", "1,\"a\nb\"\n", "-o b.csv", "tears its row apart"),
        (
            "a.csv",
            "1,\"a\nb\"\n",
            "--literal -o a.csv",
            "name another output",
        ),
        (
            "a.csv",
            "1|\"a\nb\"\n",
            "--no-header",
            "row 1 of a.csv may have a line break",
        ),
        (
            "a.csv",
            "1, \"a\nb\"\n",
            "--no-header",
            "and no space after it",
        ),
        (
            "a.csv",
            "1,a\n\n2,\"b\n3,c\n",
            "--no-header",
            "row 3 has a quote that is never closed",
        ),
    ] {
        assert_refused(name, text, flags, message);
    }
}

#[test]
fn a_draw_with_a_key_gives_every_entry_one_chance() {
    let many = String::from_iter(
        (0..1_100_000)
            .chain([1_099_999])
            .map(|number| format!("{number}\n")),
    );
    for (text, flags, message) in [
        ("Olga\nAnn\rBob\rCy\n", "", "line ends are mixed in line 2"),
        ("Ann\r\nBob\n", "", "line ends are mixed in line 2"),
        (
            "Ann\nBob\rCy\n",
            "--csv --no-header",
            "line ends are mixed in row 2",
        ),
        (
            "name\nAnn\n\nname\n Ann",
            "--header",
            "list has \"Ann\" more than once",
        ),
        (&many, "--memory 0", "has \"1099999\" more than once"),
    ] {
        assert_refused("list", text, &format!("--secure --take 1 {flags}"), message);
    }
    for (text, flags) in [
        ("Ann\r\n\n\"a\nb\"\r\n\n", "--csv --no-header"),
        ("Ann\nAnn\r\n", "--literal"),
    ] {
        text_of(yates(&format!("shuffle --secure --take 2 {flags}")).stdin(input(text)));
    }
}

#[test]
fn announce_shows_the_entries_and_run_draws_what_shuffle_does() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| both_of(yates(line).current_dir(&folder));
    let table = "\u{feff}name,town\r\nAnn,\"A\nB\"\r\n,\r\nBob,C\r\nCy,D\r\nZoë,E";
    let utf_16 = Vec::from_iter(table.encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(folder.path().join("a.csv"), utf_16).unwrap();
    let (_, said) = run("announce t.json --salt-from x shuffle a.csv --header -n 9");
    assert!(
        said.starts_with(
            r#"a.csv has 4 entries: the first is "Ann,\"A\nB\"", and the last is "Zoë,E""#
        ),
        "{said}"
    );
    run("run t.json --salt 1 --memory 0 -o announced");
    run("shuffle a.csv --header --take 4 --key-file t.key --salt 1 -o direct");
    let [announced, direct] =
        ["announced", "direct"].map(|name| fs::read(folder.path().join(name)).unwrap());
    assert_eq!(announced, direct);

    fs::write(folder.path().join("b"), "Olga\nAnn\rBob\rCy\n").unwrap();
    let mut command = yates("announce u.json --salt-from x shuffle b --take 1");
    assert_fails(command.current_dir(&folder), 2, "line ends are mixed");
}

#[test]
fn what_is_no_list_is_refused_and_never_replaced() {
    let pbn = text_of(&mut yates("deal bridge -n 2 --seed 1 --format pbn"));
    let wide = |width| {
        Vec::from_iter(
            "Ann\nBob\n"
                .bytes()
                .flat_map(|byte| [byte, 0, 0, 0].into_iter().take(width)),
        )
    };
    let long_array = format!("[\n{}1]", "\"a\",\n".repeat(50_000));
    for (text, message) in [
        (&b"[\n  \"Ann\",\n  \"Bob\"\n]\n"[..], "one JSON document"),
        (b"[{\"a\": \"]\"},\n {\"a\": 2}]", "one JSON document"),
        (b"[\"Ann\", \"Bob\"]\n", "one JSON document"),
        (long_array.as_bytes(), "one JSON document"),
        (pbn.as_bytes(), "PBN"),
        (b"<?xml version=\"1.0\"?>\n<a/>\n", "XML"),
        (
            &[b"\xff\xfe".to_vec(), wide(2).repeat(9000), vec![b'\n']].concat(),
            "UTF-16 that is damaged",
        ),
        (&wide(2), "has no byte order mark"),
        (&[b"\xff\xfe\0\0".to_vec(), wide(4)].concat(), "UTF-32"),
    ] {
        for flags in ["", "-o list", "-o list --literal"] {
            assert_refused("list", text, flags, message);
        }
        assert!(piped(text, "--literal").status.success());
    }
    assert_refused("list", "first\0second\0", "", "add -z");
    assert_refused(
        "list",
        "first\nsec\0ond\n",
        "-o list --literal",
        "only text is shuffled in place",
    );
    for list in [
        "[1, 2]\n[3, 4]\n",
        "{\"a\": \"[\"}\n{}\n",
        "[INFO] up\n[2] down\n",
        "[Deal \"a\"]\n[Deal \"b\"]\n",
    ] {
        assert_eq!(shuffled(list, "--seed 1").len(), list.len());
    }
}

#[test]
fn a_pipe_never_empties_or_cuts_the_list_that_it_came_from() {
    let list = tempfile::NamedTempFile::new().unwrap();
    fs::write(&list, "a\nb\n").unwrap();
    let status = |text: &str, flags| {
        piped(
            text.as_bytes(),
            &format!("{flags} -o {}", list.path().display()),
        )
        .status
        .code()
    };
    assert_eq!(
        [
            status("", ""),
            status("", "--literal"),
            status("a\nb\n", "-n 1")
        ],
        [Some(2); 3]
    );
    assert_eq!(fs::read(&list).unwrap(), b"a\nb\n");
    assert_eq!(
        [status("a\nb\n", ""), status("c\nc\n", "-n 1")],
        [Some(0); 2]
    );
    assert_eq!(fs::read(&list).unwrap(), b"c\n");
}
