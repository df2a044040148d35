//! `-o` does what the shell's `>` does, except that it loses no file: not in a failed run, and no key or input.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::process::{Running, program, yates};
use crate::secret::KEY;
use crate::support::{assert_fails, text_of};

const ROW: &str = "4 1 2 0 3\n";

fn write_to(name: &str, folder: impl AsRef<Path>) -> Command {
    let mut command = yates(&format!("permute 5 --seed 1 -o {name}"));
    command.current_dir(folder);
    command
}

#[test]
fn the_extension_picks_the_format_and_a_link_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let real = folder.path().join("real");
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("real", folder.path().join("rows.CSV")).unwrap();
    assert_eq!(text_of(&mut write_to("rows.CSV", &folder)), "");
    assert_eq!(
        fs::read_to_string(&real).unwrap(),
        "p0,p1,p2,p3,p4\n4,1,2,0,3\n"
    );
    assert_eq!(fs::metadata(&real).unwrap().mode() & 0o777, 0o640);
}

#[test]
fn a_dangling_link_stays_and_its_target_is_made_like_any_new_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("inner")).unwrap();
    symlink("inner/second", path("first")).unwrap();
    symlink("target", path("inner/second")).unwrap();
    text_of(&mut write_to("first", &folder));
    assert!(path("first").is_symlink() && path("inner/second").is_symlink());
    assert_eq!(fs::read_to_string(path("inner/target")).unwrap(), ROW);
    let usual = File::create(path("usual"))
        .unwrap()
        .metadata()
        .unwrap()
        .mode();
    assert_eq!(fs::metadata(path("inner/target")).unwrap().mode(), usual);
}

#[test]
fn a_write_protected_file_or_folder_is_refused() {
    const NOBODY: u32 = 65534;
    let folder = tempfile::tempdir().unwrap();
    let rows = folder.path().join("rows");
    let binary = folder.path().join("yates");
    // A copy that any user can reach. `cp` makes it, so that no child of ours inherits it while open.
    text_of(Command::new("cp").arg(program()).arg(&binary));
    fs::write(&rows, "old").unwrap();
    for (file_mode, folder_mode, message) in
        [(0o444, 0o777, "denied"), (0o666, 0o555, "in its folder")]
    {
        fs::set_permissions(&rows, Permissions::from_mode(file_mode)).unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(folder_mode)).unwrap();
        let mut command = Command::new(&binary);
        if fs::metadata(&rows).unwrap().uid() == 0 {
            command.uid(NOBODY);
        }
        assert_fails(command.args(["permute", "5", "-o"]).arg(&rows), 1, message);
        assert_eq!(fs::read_to_string(&rows).unwrap(), "old");
    }
    fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
}

#[test]
fn a_link_to_standard_output_adds_to_the_log() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    symlink("/dev/stdout", folder.path().join("link")).unwrap();
    symlink("/dev/fd", folder.path().join("descriptors")).unwrap();
    for name in ["link", "descriptors/1", "/dev/stdout"] {
        fs::write(&log, "old\n").unwrap();
        text_of(write_to(name, &folder).stdout(File::options().append(true).open(&log).unwrap()));
        assert_eq!(
            fs::read_to_string(&log).unwrap(),
            format!("old\n{ROW}"),
            "{name}"
        );
    }
}

#[test]
fn names_are_taken_and_refused_as_by_the_shell() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["newdir/", "newdir/.", "missing/rows", ".", &"n".repeat(256)] {
        assert_fails(
            &mut write_to(name, &folder),
            1,
            &format!("cannot write {name}"),
        );
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    for name in ["n".repeat(254), "n".repeat(255)] {
        text_of(&mut write_to(&name, &folder));
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), ROW);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_or_failed_run_spares_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rows.txt"), "old").unwrap();
    for (signal, number) in [("INT", 2), ("KILL", 9)] {
        // A shell's background jobs, as these tests may be, start with Ctrl-C ignored.
        let mut command = Command::new("env");
        command.args(["--default-signal=INT", &program()]);
        command.args("permute 52 -n 1e7 -o rows.txt".split(' '));
        let mut run = Running(
            command
                .current_dir(&folder)
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        // The seed is printed once the file is open.
        run.0
            .stderr
            .as_mut()
            .unwrap()
            .read_exact(&mut [0; 5])
            .unwrap();
        run.signal(signal);
        assert_eq!(run.0.wait().unwrap().signal(), Some(number));
    }
    let disk_fills = "trap '' XFSZ; ulimit -f 100; exec \"$0\" permute 52 -n 1e5 -o rows.txt";
    let mut shell = Command::new("sh");
    shell
        .args(["-c", disk_fills, &program()])
        .current_dir(&folder);
    assert_fails(&mut shell, 1, "cannot write rows.txt");
    assert_eq!(
        fs::read_to_string(folder.path().join("rows.txt")).unwrap(),
        "old"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn no_output_replaces_a_key_or_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let utf_16 = format!("\u{feff}{KEY}\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files: [(&str, Vec<u8>); 9] = [
        ("key", KEY.into()),
        ("wide", utf_16),
        (
            "response",
            format!("{{\"deals\": [],\n \"key\": \"{KEY}\"}}").into(),
        ),
        ("tls", b"-----BEGIN PRIVATE KEY-----\n".into()),
        ("names", b"a\na\nb\nb\n".into()),
        ("text", b"1 > 0".into()),
        ("rows", b"0 1\n1 0\n".into()),
        ("token", b"sesame".into()),
        (
            "job",
            br#"{"yates": 2, "permute": {"size": 5, "seed": 1}}"#.into(),
        ),
    ];
    for (name, bytes) in &files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    symlink("names", folder.path().join("link")).unwrap();
    let command = |line: &str| {
        let mut command = yates(line);
        command
            .current_dir(&folder)
            .stdin(fs::File::open(folder.path().join("text")).unwrap());
        command
    };
    for line in [
        "permute 5 -o key",
        "permute 5 -o wide",
        "deal -o response",
        "deal -n 9 --average 1 -o tls",
        "shuffle names -o key",
        "shuffle key -o key",
        "dealer text -o key",
        "audit 5 --plot key",
    ] {
        assert_fails(&mut command(line), 2, "holds a key, which would be lost");
    }
    for line in [
        "deal --deck names -o names",
        "deal --deck link -o ./names",
        "permute 4 --strata names -o link",
        "deal --condition @text -o text",
        "deal --condition @- -n 9 --average 1 -o text",
        "dealer text -o text",
        "dealer -o text",
        "run job -o job",
        "permute 5 --server 127.0.0.1:1 --token-file token -o token",
        "audit --input rows --plot rows",
        "audit --input rows --deck names --plot names",
    ] {
        assert_fails(
            &mut command(line),
            2,
            "is also an input, which would be lost",
        );
    }
    for (name, bytes) in &files {
        assert_eq!(&fs::read(folder.path().join(name)).unwrap(), bytes);
    }
    fs::write(folder.path().join("notes"), "see yates-secret-deals.md").unwrap();
    for line in [
        "shuffle names -o names",
        "permute 5 -o notes",
        "dealer /dev/null -o /dev/null",
    ] {
        text_of(&mut command(line));
    }
}
