use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use crate::process::{Running, program, yates};
use crate::support::{as_text, assert_fails, bytes_of, cases, text_of, unpack};

#[test]
fn known_answers_with_and_without_the_vector_path() {
    for case in cases("permute") {
        let mut command = yates(&format!(
            "permute {}{}",
            case.0["request"]["size"],
            case.flags()
        ));
        let file = tempfile::NamedTempFile::new().unwrap();
        if let Some(labels) = case.strata() {
            fs::write(
                &file,
                labels
                    .iter()
                    .map(|label| format!("site {label}\n"))
                    .collect::<String>(),
            )
            .unwrap();
            command.arg("--strata").arg(file.path());
        }
        let folder = tempfile::tempdir().unwrap();
        case.add_key(&mut command, &folder);
        case.assert_text(&text_of(&mut command));
        case.assert_text(&text_of(command.env("YATES_NO_VECTOR", "1")));
    }
}

#[test]
fn every_format_holds_the_same_rows() {
    for (size, count, width) in [(5, 70_000, 1), (9000, 40, 2), (2_200_000, 1, 4)] {
        let rows: Vec<_> = yates::Permutations::builder(size)
            .seed(1)
            .build()
            .unwrap()
            .rows(0..count)
            .collect();
        let run = |flags| {
            bytes_of(&mut yates(&format!(
                "permute {size} -n {count} --seed 1 {flags}"
            )))
        };
        let text = as_text(&rows);
        let csv = text.replace(' ', ",");
        assert!(run("--threads 3") == text.as_bytes());
        assert!(run("--format CSV --no-header") == csv.as_bytes());
        assert!(
            run("--format jsonl")
                == csv
                    .lines()
                    .map(|line| format!("[{line}]\n"))
                    .collect::<String>()
                    .as_bytes()
        );
        assert!(unpack(&run("--format raw"), width) == rows.concat());

        let npy = run("--format npy");
        let array = npyz::NpyFile::new(&npy[..]).unwrap();
        assert_eq!(array.shape(), [count, size.into()]);
        assert!(
            array
                .into_vec::<i64>()
                .unwrap()
                .into_iter()
                .eq(rows.concat().into_iter().map(i64::from))
        );
        let npy = run("--format npy --dtype uint32");
        assert!(
            npyz::NpyFile::new(&npy[..])
                .unwrap()
                .into_vec::<u32>()
                .unwrap()
                == rows.concat()
        );
    }
}

#[test]
fn a_strata_file_is_read_as_people_save_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let server = crate::process::Server::start("");
    let with = |text: &[u8]| {
        fs::write(&file, text).unwrap();
        yates(&format!(
            "permute 6 --seed 9 --strata {}",
            file.path().display()
        ))
    };
    for text in [
        &b"a\na\na\nb\nb\nb"[..],
        "\u{feff}é, x\r\né, x \r\n\r\né, x\r\n2\r\n2\r\n2\r\n,\r\n".as_bytes(),
        b"a\ra\ra\rb\rb\rb\r",
        b"caf\xe9\r\ncaf\xe9 \r\ncaf\xe9\r\ncaf\xe8\r\ncaf\xe8\r\ncaf\xe8\r\n",
    ] {
        assert_eq!(text_of(&mut with(text)), "1 2 0 4 5 3\n");
        assert_eq!(
            text_of(with(text).args(["--server", &server.address])),
            "1 2 0 4 5 3\n"
        );
    }
    assert_fails(
        &mut with(b"site\na\na\na\nb\nb\nb\n"),
        2,
        "has 7 labels, but size is 6: if \"site\" is a title",
    );
    assert_fails(&mut with(b"a,a,a,b,b,b\n"), 2, "put one label on each line");
    assert_fails(
        &mut with(b",site\n0,a\n1,a\n2,a\n3,b\n4,b\n5,b\n"),
        2,
        "without an index",
    );
    for (text, warning) in [
        ("a\nA\na\nb\nb\nb\n", "\"a\" and \"A\" differ only in case"),
        (
            "a b\na\u{a0}b\na b\nb\nb\nb\n",
            "differ only in case, spacing",
        ),
        (
            "\u{e9}\ne\u{301}\na\nb\nb\nb\n",
            "differ only in case, spacing",
        ),
        (
            "0,a\n1,a\n2,a\n3,b\n4,b\n5,b\n",
            "all 6 labels of strata differ, so nothing can move: do they hold a row number",
        ),
    ] {
        assert_fails(&mut with(text.as_bytes()), 2, warning);
        let said = crate::support::both_of(with(text.as_bytes()).arg("--literal")).1;
        assert!(
            said.starts_with("warning: ") && said.contains(warning),
            "{said}"
        );
    }
}

#[test]
fn count_zero_gives_no_rows() {
    assert_eq!(text_of(&mut yates("permute 5 -n 0")), "");
    let npy = bytes_of(&mut yates("permute 5 -n 0 --format npy"));
    assert_eq!(npyz::NpyFile::new(&npy[..]).unwrap().shape(), [0, 5]);
}

#[test]
fn the_printed_seed_replays_the_run() {
    let output = yates("permute 52 -n 1e1").output().unwrap();
    let seed = String::from_utf8(output.stderr)
        .unwrap()
        .replace("seed: ", "");
    assert_eq!(
        bytes_of(&mut yates(&format!("permute 52 -n 1_0 --seed {seed}"))),
        output.stdout
    );
}

#[test]
fn bad_input_is_named_with_its_value() {
    for (arguments, message) in [
        ("0", "size is 0"),
        ("-3", "'-3' for '<SIZE>'"),
        ("5e9", "the largest allowed is 4294967295"),
        (
            "4e9",
            "size is 4000000000, but a row holds at most 1073741824",
        ),
        ("52 --take 0", "take is 0"),
        ("52 --take 60", "take is 60, but size is only 52"),
        ("2 --first 4294967295", "first is 4294967295"),
        ("5 --start 1", "start is 1, but there is no seed"),
        (
            "5 --seed 1 --start 18446744073709551615",
            "start 18446744073709551615 plus count 1",
        ),
        ("5 -n -1", "'-1' for '--count <N>'"),
        ("5 --threads 0", "threads is 0"),
        (
            "5 --dtype int8",
            "dtype is for npy and parquet, but the format is text",
        ),
        (
            "200 --format npy --dtype int8",
            "dtype is int8, which stops at 127, but values go up to 199",
        ),
        ("5 --format npy -n 1e19", "count is 10000000000000000000"),
        ("5 -o rows.xlsx", "\"xlsx\" is not a known format"),
    ] {
        assert_fails(&mut yates(&format!("permute {arguments}")), 2, message);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut command = yates("permute 52 -n 1e15 --seed 1");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_row_that_does_not_fit_the_memory_is_an_error() {
    for arguments in [
        "4294967295 --take 268435456",
        "1073741824",
        "1e9 --take 2e8 --format npy",
    ] {
        let capped =
            format!("ulimit -v 2097152; exec \"$0\" permute {arguments} --threads 1 -o /dev/null");
        assert_fails(
            Command::new("sh").args(["-c", &capped, &program()]),
            1,
            "out of memory",
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn idle_threads_hold_no_chunks() {
    let peak = |threads| {
        let mut command = yates(&format!("permute 52 -n 1e9 --seed 1 --threads {threads}"));
        let mut run = Running(command.stdout(Stdio::piped()).spawn().unwrap());
        std::io::copy(
            &mut run.0.stdout.as_mut().unwrap().take(400 << 20),
            &mut std::io::sink(),
        )
        .unwrap();
        run.peak_mib()
    };
    let busy = peak(std::thread::available_parallelism().unwrap().get());
    let mostly_idle = peak(1024);
    assert!(
        mostly_idle < 2.0 * busy + 32.0,
        "{mostly_idle} MiB against {busy}"
    );
}
