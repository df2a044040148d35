use std::fs;
use std::process::Output;

use serde_json::Value;

use crate::process::yates;
use crate::support::{as_text, assert_fails, bytes_of, input, text_of};

pub fn audit_bytes(bytes: &[u8], flags: &str) -> Output {
    yates(&format!("audit --input - {flags}"))
        .stdin(input(bytes))
        .output()
        .unwrap()
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn json_of(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[test]
fn the_fair_methods_pass_and_the_naive_swap_fails() {
    for size in [5, 52, 100] {
        let output = yates(&format!("audit {size} --method all --seed 1 --json"))
            .output()
            .unwrap();
        let report = json_of(&output);
        let verdicts: Vec<_> = report["sources"]
            .as_array()
            .unwrap()
            .iter()
            .map(|source| &source["verdict"])
            .collect();
        assert_eq!(verdicts, ["pass", "pass", "pass", "fail"], "size {size}");
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn a_few_hundred_rows_of_sattolos_shuffle_fail() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let sattolo = |_| {
            let mut row = Vec::from_iter(0..52);
            (1..52).for_each(|at| row.swap(at, random.usize(..at)));
            row
        };
        let rows = as_text((0..400).map(sattolo));
        assert_eq!(audit_bytes(rows.as_bytes(), "").status.code(), Some(1));
    }
}

#[test]
fn two_workers_with_one_seed_are_caught() {
    let worker = |flags| bytes_of(&mut yates(&format!("permute 52 -n 5000 --seed 1 {flags}")));
    assert_eq!(
        audit_bytes(&[worker(""), worker("--stream 1")].concat(), "")
            .status
            .code(),
        Some(0)
    );
    let output = audit_bytes(&[worker(""), worker("")].concat(), "");
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(
        report
            .lines()
            .any(|line| line.starts_with("repeated rows") && line.ends_with("FAIL")),
        "{report}"
    );
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn every_way_to_save_the_rows_gives_the_same_p_values() {
    let permute = |flags| bytes_of(&mut yates(&format!("permute 9 -n 1000 --seed 1 {flags}")));
    let text = String::from_utf8(permute("")).unwrap();
    let expected = json_of(&yates("audit 9 -n 1000 --seed 1 --json").output().unwrap())["sources"]
        [0]["tests"]
        .clone();
    let indexed: String = text
        .lines()
        .zip(0..)
        .map(|(row, index)| format!("{index},{row}\n"))
        .collect();
    let texts = [
        text.clone(),
        text.trim_end().replace(' ', "\t").replace('\n', "\r"),
        text.replace(' ', ", ").replace('\n', ",\r\n,,,\r\n"),
        format!(
            "\u{feff}Shuffles of 2026\n\nV1;V2;V3\n# exported\n{}",
            text.replace(' ', ";")
        ),
        format!("\"{}", text.replace(' ', "\",\"").replace('\n', "\"\n\"")),
        text.replace(' ', ".000e+00 "),
        format!("0,1,2,3,4,5,6,7,8\n{text}"),
        format!(",0,1,2,3,4,5,6,7,8\n{indexed}"),
        format!("\"\",a,b,c,d,e,f,g,h,i\n{indexed}"),
    ];
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let others = [
        "--first 1 --format csv",
        "--format jsonl",
        "--format npy",
        "--first 1 --format npy --dtype uint8",
    ];
    let raw = permute("--format raw");
    let by_columns: Vec<_> = (0..9000)
        .flat_map(|at| [0, raw[at % 1000 * 9 + at / 1000]])
        .collect();
    let native: Vec<_> = raw
        .iter()
        .flat_map(|&value| i64::from(value).to_ne_bytes())
        .collect();
    let arrays = [
        npy(
            "{'descr': '>u2', 'fortran_order': True, 'shape': (1000, 9), }",
            &by_columns,
        ),
        npy(
            "{\"shape\":(1000,9),\"descr\":\"=i8\",\"fortran_order\":False}",
            &native,
        ),
    ];
    let first_rows =
        |file: &[u8]| json_of(&audit_bytes(file, "--json -n 200"))["sources"][0]["tests"].clone();
    assert_eq!(first_rows(&arrays[0]), first_rows(text.as_bytes()));
    for (number, file) in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16])
        .chain(arrays)
        .chain(others.map(permute))
        .enumerate()
    {
        assert_eq!(
            json_of(&audit_bytes(&file, "--json"))["sources"][0]["tests"],
            expected,
            "file {number}"
        );
    }
    assert_eq!(
        json_of(&audit_bytes(text.as_bytes(), "--json -n 200"))["rows"],
        200
    );
}

#[test]
fn a_long_header_of_numbers_is_skipped_and_a_short_one_counted() {
    for (size, rows, notice) in [
        (
            1000,
            200,
            "skipped line 1 as a title or header: it begins with 0\n",
        ),
        (4, 201, ""),
    ] {
        let header = as_text([Vec::from_iter(0..size)]).into_bytes();
        let file = [
            header,
            bytes_of(&mut yates(&format!("permute {size} -n 200 --seed 1"))),
        ]
        .concat();
        let output = audit_bytes(&file, "--json");
        assert!(output.status.success() && json_of(&output)["rows"] == rows);
        assert_eq!(output.stderr, notice.as_bytes());
    }
}

#[test]
fn a_bad_row_is_reported_with_its_line_and_value() {
    let of_shape = |order, shape| {
        npy(
            &format!("{{'descr':'<i8','fortran_order':{order},'shape':{shape}}}"),
            &[],
        )
    };
    let whole = bytes_of(&mut yates("permute 5 -n 3 --seed 1 --format npy"));
    for (file, message) in [
        (&b"0 1 2\r\n\r\n2 2 0\r\n"[..], "line 3: 2 appears twice"),
        (b"1 2 3\n0 1 2\n", "line 2: 0 is not among the 3 items"),
        (b"0 1 2\n0 1.5 2\n", "line 2: \"1.5\" is not among"),
        (
            b"0 1 2\n0 1\n",
            "line 2: there are 2 values, but most rows have 3",
        ),
        (b"0 1 2\n#N/A 1 2\n", "line 2: \"#N/A\" is not among"),
        (b"a,b\nb,Zo\xeb\n", "line 2: it is not UTF-8"),
        (b"1,2\n2,\"1\n1,2\n", "line 2: a quote is never closed"),
        (b"array([])", "there are no rows"),
        (b"[[], []]", "there are no rows"),
        (b"", "there are no rows"),
        (&whole[..whole.len() - 1], "row 2 of 3 can't be read"),
        (
            &npy(&"{".repeat(30), &[]),
            "is not that of a table of numbers",
        ),
        (
            &of_shape("False", "(9223372036854775808, 6)"),
            "is not that of a table of numbers",
        ),
        (
            &of_shape("True", "(1000000000000, 6)"),
            "an array in Fortran order may have",
        ),
        (&of_shape("True", "(10, 6)"), "ends before its last column"),
        (&of_shape("False", "(10,)"), "the shape is [10]"),
        (&vec![b'1'; 33_000_000], "line 1 is longer than"),
    ] {
        let output = audit_bytes(file, "");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            said.contains(message) && output.status.code() == Some(2),
            "{said}"
        );
    }
    for (arguments, message) in [
        ("0", "size is 0"),
        ("2e6", "size is 2000000"),
        ("1e5 --method all", "remove is audited for 1 to 20000 items"),
        ("5 --method sort", "'sort'"),
        ("5 -n 0", "count is 0"),
        ("5 --plot map.png", "end the name in .svg"),
        ("--input missing.txt", "cannot read missing.txt"),
    ] {
        assert_fails(&mut yates(&format!("audit {arguments}")), 2, message);
    }
}

#[test]
fn tests_with_too_few_rows_are_skipped_and_none_means_no_verdict() {
    let report = text_of(&mut yates("audit 52 -n 200 --seed 1"));
    assert!(
        report.contains("(skipped: needs 520 rows)") && report.contains("no proof"),
        "{report}"
    );
    for arguments in ["52 -n 99", "1"] {
        let output = yates(&format!("audit {arguments} --json"))
            .output()
            .unwrap();
        assert_eq!(
            (
                output.status.code(),
                &json_of(&output)["sources"][0]["verdict"]
            ),
            (Some(2), &Value::Null)
        );
    }
}

#[test]
fn a_file_name_stays_text_in_the_plot() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("<b>&\u{1}.txt"),
        bytes_of(&mut yates("permute 300 -n 200 --seed 1")),
    )
    .unwrap();
    text_of(yates("audit --input <b>&\u{1}.txt --plot map.svg").current_dir(&folder));
    let picture = fs::read_to_string(folder.path().join("map.svg")).unwrap();
    assert!(picture.contains("&lt;b&gt;&amp;\u{fffd}.txt: passes"));
    assert_eq!(picture.matches("h1v1h-1z").count(), 64 * 64);
}
