//! `yates dealer`, where no comparison with `dealer` itself is needed.

use crate::process::yates;
use crate::support::{assert_fails, both_of, bytes_of, input, text_of};

fn run(script: &str, flags: &str) -> (String, String) {
    both_of(yates(&format!("dealer {flags}")).stdin(input(script)))
}

#[test]
fn of_two_limits_the_first_counts() {
    for (script, counts) in [
        (
            "produce 0 produce 2 produce 3",
            "Generated 2 hands\nProduced 2 hands",
        ),
        (
            "generate 4 generate 5",
            "Generated 4 hands\nProduced 4 hands",
        ),
    ] {
        let (printed, said) = run(script, "-s 1");
        assert!(
            printed.contains(counts) && said.contains("only the first counts"),
            "{printed}{said}"
        );
    }
}

#[test]
fn labels_keep_the_scripts_own_bytes() {
    let script = b"# \xe8\xe8\nproduce 1 action printes(\"\x80 \xc3\xa9\"), average \"Caf\xe9\" 1, frequency \"\xff\" (1, 1, 1)";
    let printed = bytes_of(yates("dealer -v").stdin(input(script)));
    assert_eq!(
        printed,
        b"\x80 \xc3\xa9Caf\xe9: 1\nFrequency \xff:\n    1\t       1\n"
    );
}

#[test]
fn dealers_flags_are_accepted_or_explained() {
    let script = "action printoneline";
    let expected = run(script, "-v -p 2 -s 18446744073709551611");
    assert_eq!(run(script, "-v -m -0 -u -u -p 9 -p 2 -s 1 -s -5"), expected);
    assert_eq!(run("not read", "-V").0, text_of(&mut yates("-V")));
    for (flags, message) in [
        ("-2", "east and west swapped"),
        ("-3", "in every order"),
        ("-e", "every layout"),
        ("-l 5", "library.dat"),
        ("-t 60", "after some seconds"),
    ] {
        assert_fails(
            yates(&format!("dealer {flags}")).stdin(input(script)),
            2,
            message,
        );
    }
    assert_fails(
        yates("dealer").stdin(input("title \"Slams\"")),
        2,
        "title names a run in Dealer V2",
    );
    assert!(
        run("title = 1 title produce 1", "")
            .0
            .contains("Produced 1")
    );
}

#[test]
fn an_empty_script_is_warned_of() {
    assert!(run("# nothing\n", "-s 1").1.contains("the script is empty"));
}

#[test]
fn a_rounded_average_is_warned_of() {
    let said = run(
        "generate 9 action frequency(hcp(north) / 2, 0, 9), average hcp(south) / 2",
        "-s 1",
    )
    .1;
    assert!(
        said.starts_with("warning: script, line 1, column 60: a division rounds")
            && said.lines().count() == 1
    );
}

#[test]
fn an_impossible_script_ends_at_once_with_its_counts() {
    let printed = run("condition hcp(north) == 15-17", "-s 1 -g 1e18").0;
    assert!(
        printed.starts_with("Generated 1000000000000000000 hands\nProduced 0 hands"),
        "{printed}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_printes_needs_little_memory() {
    let script = format!("produce 1100 action printes(1{})", ",1".repeat(100_000));
    let mut command = yates("dealer -v -s 1 -o /dev/null");
    let mut process = crate::process::Running(command.stdin(input(script)).spawn().unwrap());
    let peak = process.last_peak_mib();
    assert!(
        process.0.wait().unwrap().success() && peak < 100.0,
        "{peak} MiB"
    );
}

#[test]
fn a_format_writes_the_boards_of_deal_and_sends_the_rest_to_standard_error() {
    let script = "dealer east  vulnerable ns  predeal south SAK  condition hcp(north) > 14 \
                  action printall, print(north), average \"cards\" 13";
    let same = "deal bridge --give south=SAK --condition hcp(north)>14 -n 40 --dealer east";
    for format in ["pbn", "lin", "text"] {
        let flags = format!(
            "--seed 7 --stream 2 --first-board 5 --vulnerable all --event Cup --format {format}"
        );
        let (boards, said) = run(script, &flags);
        assert_eq!(boards, text_of(&mut yates(&format!("{same} {flags}"))));
        assert!(said.starts_with("cards: 13\nGenerated "), "{said}");
    }
    let (boards, _) = run("action average hcp(north)", "--format lin");
    assert_eq!(boards.lines().count(), 40);
    assert_fails(
        yates("dealer --first-board 3").stdin(input(script)),
        2,
        "add --format",
    );
}

#[test]
fn the_name_of_the_output_chooses_boards_unless_the_script_prints_them() {
    let folder = tempfile::tempdir().unwrap();
    for (action, flags, name, same_as) in [
        ("printall", "", "x.PBN", "--format pbn"),
        ("printall", "--event Cup", "x.pbn", "--format pbn"),
        ("printpbn", "-q", "x.pbn", "--format pbn"),
        ("printpbn", "", "x.lin", "--format lin"),
        ("printpbn, average 7", "", "x.pbn", ""),
        ("printall", "", "x.txt", ""),
    ] {
        let script = format!("action {action}");
        let path = folder.path().join(name);
        run(&script, &format!("-s 1 {flags} -o {}", path.display()));
        let expected = run(&script, &format!("-s 1 {flags} {same_as}")).0;
        let before_the_time = |text: &str| text.split("Time needed").next().unwrap().to_owned();
        let written = std::fs::read_to_string(path).unwrap();
        assert_eq!(
            before_the_time(&written),
            before_the_time(&expected),
            "{action} {name}"
        );
    }
}

#[test]
fn too_few_boards_are_a_failure_that_spares_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("x.pbn"), "old").unwrap();
    let dealer = |flags: &str| {
        let mut command = yates(&format!("dealer -s 1 -g 1000 {flags}"));
        command
            .current_dir(&folder)
            .stdin(input("condition hcp(north) >= 20"));
        command
    };
    assert_fails(&mut dealer("-p 32 -o x.pbn"), 1, "of the 32 boards");
    assert_eq!(std::fs::read(folder.path().join("x.pbn")).unwrap(), b"old");
    for flags in ["-p 32", "-p 2 --format pbn", "--format pbn"] {
        both_of(&mut dealer(flags));
    }
}
