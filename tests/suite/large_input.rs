//! Input that is larger than the memory, or than any limit.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::process::{Command, Stdio};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::process::{Running, program, yates};
use crate::shuffle::in_order;
use crate::support::{assert_fails, bytes_of, eventually, text_of};

/// A shell's line in `folder`, which is also its TMPDIR. `yates` may take so many MB.
fn limited(folder: &TempDir, megabytes: u32, line: &str) -> Command {
    let script = format!("yates() (ulimit -d {megabytes}000; exec \"$0\" \"$@\"); {line}");
    let mut command = Command::new("sh");
    command
        .args(["-c", &script, &program()])
        .current_dir(folder)
        .env("TMPDIR", folder.path());
    command
}

fn folder_with(name: &str, bytes: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    folder
}

fn long_lines(count: usize) -> Vec<Vec<u8>> {
    Vec::from_iter((0..count).map(|number| format!("{number:<999}\n").into_bytes()))
}

#[test]
fn a_list_beyond_the_memory_gets_the_order_of_permute_from_a_file_and_a_pipe() {
    let lines = long_lines(60_000);
    let folder = folder_with("list", lines.concat());
    text_of(yates("key key").current_dir(&folder));
    let with_key = format!(
        "--key-file {}/key --salt 1 --take 10",
        folder.path().display()
    );
    for flags in [
        "--seed 1",
        "--seed 1 --take 10",
        "--seed 1 --take 50000",
        &with_key,
    ] {
        let expected = in_order(&lines, flags);
        for start in ["yates shuffle list", "cat list | yates shuffle"] {
            let line = format!("{start} {flags}");
            assert!(
                bytes_of(&mut limited(&folder, 40, &line)) == expected,
                "{line}"
            );
        }
    }
    let mut too_hopeful = limited(&folder, 40, "yates shuffle list --memory 1GB");
    assert_fails(&mut too_hopeful, 2, "out of memory");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[tokio::test]
async fn a_temporary_file_is_in_tmpdir_private_and_without_a_name() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = yates("shuffle --memory 1MB");
    command.env("TMPDIR", folder.path()).stdin(Stdio::piped());
    let mut shuffle = Running(command.spawn().unwrap());
    let pipe = shuffle.0.stdin.as_mut().unwrap();
    pipe.write_all(&long_lines(3000).concat()).unwrap();
    let handles = format!("/proc/{}/fd", shuffle.0.id());
    eventually("a private file is open there", async || {
        let mut handles = fs::read_dir(&handles)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        handles.any(|handle| {
            handle
                .read_link()
                .is_ok_and(|target| target.starts_with(folder.path()))
                && handle.metadata().unwrap().permissions().mode() & 0o777 == 0o600
        })
    })
    .await;
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let list = long_lines(3000).concat();
    let folder = folder_with("list", &list);
    for (line, message) in [
        (
            "yates shuffle list --memory 1MB -o list",
            "set TMPDIR to another folder",
        ),
        (
            "cat list | yates shuffle --memory 1MB -o list",
            "set TMPDIR to another folder",
        ),
        ("yates shuffle list -o list", "cannot write list"),
    ] {
        // Writing beyond this limit fails as it does on a full disk.
        let line = format!("trap '' XFSZ; ulimit -f 2000; {line}");
        assert_fails(&mut limited(&folder, 400, &line), 1, message);
        assert!(fs::read(folder.path().join("list")).unwrap() == list);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn the_winners_are_those_of_the_hash_while_the_list_is_rewritten() {
    let list_of =
        |name| String::from_iter((0..200_000).map(|number| format!("{name}{number:<49}\n")));
    let lists = ["a", "b"].map(list_of);
    let folder = folder_with("list", &lists[0]);
    let hash = hex::encode(Sha256::digest(&lists[0]));
    let job = format!(
        r#"{{"yates": 1, "shuffle": {{"file": "list", "sha256": "{hash}", "take": 9, "seed": 1}}}}"#
    );
    fs::write(folder.path().join("job"), job).unwrap();
    let file = File::options()
        .write(true)
        .open(folder.path().join("list"))
        .unwrap();
    let time = file.metadata().unwrap().modified().unwrap();
    let expected = bytes_of(yates("run job").current_dir(&folder));

    let mut command = yates("run job");
    command
        .current_dir(&folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    // The list changes as soon as it has been read once.
    let bytes_read = |id: u32| {
        let counts = fs::read_to_string(format!("/proc/{id}/io")).ok()?;
        counts.split_whitespace().nth(1)?.parse::<usize>().ok()
    };
    while child.try_wait().unwrap().is_none()
        && bytes_read(child.id()).is_some_and(|read| read < lists[0].len() + (1 << 20))
    {}
    child_signal(&mut child, "STOP");
    file.write_all_at(lists[1].as_bytes(), 0).unwrap();
    file.set_modified(time).unwrap();
    child_signal(&mut child, "CONT");
    let output = child.wait_with_output().unwrap();
    assert!(output.stdout == expected || output.stdout.is_empty() && !output.status.success());
}

fn child_signal(child: &mut std::process::Child, name: &str) {
    if child.try_wait().unwrap().is_none() {
        let kill = format!("kill -s {name} {}", child.id());
        text_of(Command::new("sh").args(["-c", &kill]));
    }
}

#[test]
fn every_reader_stops_at_the_first_thing_past_its_limit() {
    let folder = folder_with("key", yates::Key::draw().unwrap().reveal());
    let verify = "-n 1 --key-file key --salt 1 --commitment $(yates key --show key)";
    let endless_json =
        r#"(echo '{"yates": 2, "deal": {"hands": ['; yes '{},' | head -n 4000000; echo '{}]}}')"#;
    for (line, message) in [
        (
            "yes a | head -n 8000000 | yates deal --deck -",
            "line 200001: at most 200000 lines",
        ),
        (
            "yates deal --deck /dev/zero",
            "line 1 is longer than 65536 bytes",
        ),
        (
            "yes '' | yates deal --deck -",
            "it is longer than 16777216 bytes",
        ),
        (
            &format!("{endless_json} | yates run -"),
            "it may have 400000 values",
        ),
        (
            "yates permute 5 --strata /dev/zero",
            "line 1 is longer than 65536 bytes",
        ),
        (
            "yes a | yates permute 5 --strata -",
            "has at least 7 labels, but size is 5",
        ),
        (&format!("yates verify /dev/zero {verify}"), "binary"),
        (
            &format!("(echo '[Board \"1\"]'; yes a | tr -d '\\n') | yates verify - {verify}"),
            "line 2 is longer than",
        ),
        (
            "(echo a; yes b | tr -d '\\n') | yates shuffle -n 1",
            "line 2 is longer than 67108864 bytes",
        ),
        (
            "(seq 9999; seq 2000000 | tr -d '\\n') > list; truncate -s 200M list; yates shuffle list -n 1",
            "line 10000 is longer",
        ),
        (
            "yes 1 | tr -d '\\n' | yates audit --input -",
            "line 1 is longer than 32000000 bytes",
        ),
        (
            "(echo '1,\"'; yes a,b) | yates audit --input -",
            "longer than 32000000 bytes",
        ),
        (
            "(echo '[['; yes 1,) | yates audit --input -",
            "at most 1000000",
        ),
    ] {
        assert_fails(&mut limited(&folder, 300, line), 2, message);
    }
}

#[test]
fn a_request_file_full_of_strata_is_read_in_modest_memory() {
    let labels = "0,\"1\",0,1,".repeat(1_000_000);
    let job = format!(
        r#"{{"yates": 2, "permute": {{"size": 4000002, "seed": 1, "take": 2, "strata": [{labels}0,1]}}}}"#
    );
    let folder = folder_with("job", job);
    let row = text_of(&mut limited(&folder, 300, "yates run job --threads 1"));
    let parities = row
        .split_whitespace()
        .map(|value| value.parse::<u32>().unwrap() % 2);
    assert!(parities.eq([0, 1]), "{row}");
}

#[test]
fn text_that_is_not_valid_is_refused_by_its_line() {
    let folder = folder_with("latin", b"# points\r\n# caf\xe9\r\n1\r\n");
    fs::write(folder.path().join("wide"), b"\xff\xfe#\0\n\0\0\xd8#\0\n\0").unwrap();
    for file in ["latin", "wide"] {
        for line in [
            "deal bridge --condition @FILE",
            "deal --deck FILE",
            "permute 5 --key-file FILE",
            "serve --listen 127.0.0.1:0 --token-file FILE",
        ] {
            let line = format!("timeout 20 \"$0\" {}", line.replace("FILE", file));
            assert_fails(&mut limited(&folder, 300, &line), 2, "line 2 is not UTF-8");
        }
    }
}
