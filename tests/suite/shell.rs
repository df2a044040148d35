use std::fs;
use std::process::Command;

use crate::process::yates;
use crate::support::{assert_fails, both_of, input, text_of};

#[test]
fn bash_completes_commands_flags_and_values() {
    let script = text_of(&mut yates("completions bash"));
    let complete = |words: &str| {
        let call = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _yates yates "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[@]}""#;
        text_of(Command::new("bash").stdin(input(format!(
            "{script}\nCOMP_WORDS=(yates {words})\n{call}"
        ))))
    };
    assert_eq!(complete("shu"), "shuffle\n");
    assert_eq!(complete("deal --cond"), "--condition\n");
    assert_eq!(complete("permute --format js"), "jsonl\n");
    for shell in ["zsh", "Fish", "powershell", "elvish"] {
        assert!(
            text_of(&mut yates(&format!("completions {shell}"))).contains("key-file"),
            "{shell}"
        );
    }
    assert_fails(&mut yates("completions csh"), 2, "'csh'");
}

#[test]
fn the_man_page_has_every_flag_under_its_command() {
    let page = text_of(&mut yates("man")).replace("\\-", "-");
    assert!(page.contains("\n.TH yates 1"));
    for command in [
        "permute", "shuffle", "deal", "dealer", "key", "verify", "audit", "serve",
    ] {
        let title = format!("\"YATES {}\"\n", command.to_uppercase());
        let section = page
            .split("\n.SH ")
            .find(|section| section.starts_with(&title))
            .unwrap();
        let help = text_of(&mut yates(&format!("{command} --help")));
        for flag in help
            .split([' ', ',', ';', '\n', '.', ']'])
            .filter(|word| word.starts_with("--"))
        {
            assert!(section.contains(flag), "{command} {flag}");
        }
    }
}

#[test]
fn help_fits_a_narrow_terminal_without_breaking_its_examples() {
    let help = |command: &str, columns: &str| {
        text_of(yates(&format!("{command} --help")).env("COLUMNS", columns))
    };
    let top = help("", "200");
    let (_, listed) = top.split_once("Commands:\n").unwrap();
    let names = listed
        .lines()
        .map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(names.filter(|&name| name != "help").chain([""]));
    assert!(commands.contains(&"serve"));
    for command in commands {
        let narrow = help(command, "80");
        assert!(
            narrow.lines().all(|line| line.chars().count() <= 80),
            "{narrow}"
        );
        // Only the flags may be laid out anew.
        for paragraph in help(command, "200").split("\n\n") {
            let lists_flags = paragraph
                .lines()
                .nth(1)
                .is_some_and(|line| line.trim_start().starts_with(['-', '<', '[']));
            assert!(lists_flags || narrow.contains(paragraph), "{paragraph}");
        }
    }
}

#[test]
fn the_version_names_the_formats_and_the_back_end() {
    let first_lines = format!(
        "yates {}\nstream formats: 1 (xoshiro256++), 2 (ChaCha20)\n",
        env!("CARGO_PKG_VERSION")
    );
    let with = |variable| text_of(yates("--version").env(variable, "1"));
    assert_eq!(
        with("YATES_NO_VECTOR"),
        format!("{first_lines}vector back end: none\n")
    );
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && std::env::var_os("YATES_NO_VECTOR").is_none() {
        assert_eq!(
            with("YATES_NO_AVX512"),
            format!("{first_lines}vector back end: AVX2\n")
        );
    }
}

#[test]
fn quiet_leaves_the_data_and_the_warnings() {
    for arguments in [
        "permute 5",
        "permute 5 --secure",
        "shuffle Cargo.toml",
        "deal bridge --condition hcp(north)>9",
        "audit 5 -n 1 --method naive-swap",
        "dealer -v",
    ] {
        let said = |arguments: &str| yates(arguments).stdin(input("produce 1")).output().unwrap();
        assert!(!said(arguments).stderr.is_empty(), "{arguments}");
        for quiet in [
            said(&format!("{arguments} --quiet")),
            said(&format!("-q {arguments}")),
        ] {
            assert!(
                quiet.stderr.is_empty() && !quiet.stdout.is_empty(),
                "{arguments}: {quiet:?}"
            );
        }
    }
    let (_, said) = both_of(&mut yates(
        "deal bridge -q --literal --condition 12<=hcp(south)<=14",
    ));
    assert!(
        said.starts_with("warning: ") && !said.contains("seed") && !said.contains("tried"),
        "{said}"
    );
    assert_fails(&mut yates("permute 0 -q"), 2, "size is 0");
}

#[test]
fn a_header_names_the_columns_of_csv() {
    let csv =
        |line: &str, flags| text_of(&mut yates(&format!("{line} --seed 1 --format csv {flags}")));
    let permute = "permute 9 --take 3 -n 5000";
    let rows = csv(permute, "--no-header");
    assert_eq!(csv(permute, "--literal"), rows);
    for flags in ["", "--header", "--literal --header"] {
        assert_eq!(csv(permute, flags), format!("p0,p1,p2\n{rows}"));
    }
    assert!(!csv("permute 10000001", "").starts_with('p'));
    for line in ["deal draw", "deal draw -n 9 --average aces(p1)"] {
        assert_eq!(csv(line, "--header"), csv(line, ""));
        assert_eq!(
            csv(line, "--no-header"),
            csv(line, "").split_once('\n').unwrap().1
        );
    }
    assert_fails(
        &mut yates("permute 9 --header"),
        2,
        "--header is for csv, but the format is text",
    );
    assert_fails(
        &mut yates("permute 2e7 --header --format csv"),
        2,
        "at most 10000000 columns",
    );
}

#[test]
fn a_condition_comes_from_standard_input_and_a_bare_file_name_gets_a_hint() {
    let deal = |condition| yates(&format!("deal bridge --seed 1 --condition {condition}"));
    assert_eq!(
        text_of(deal("@-").stdin(input("hcp(north) >\n 20\n"))),
        text_of(&mut deal("hcp(north)>20"))
    );

    let folder = tempfile::tempdir().unwrap();
    for name in ["strong", "1"] {
        fs::write(folder.path().join(name), "hcp(north) > 20").unwrap();
    }
    for (condition, name) in [
        ("strong", "strong"),
        ("no/1nt.txt --average 1", "no/1nt.txt"),
        ("-", "-"),
    ] {
        assert_fails(
            deal(condition).current_dir(&folder),
            2,
            &format!("write --condition @{name}"),
        );
    }
    assert!(
        !String::from_utf8(deal("weak").output().unwrap().stderr)
            .unwrap()
            .contains('@')
    );
    assert_eq!(
        text_of(deal("1").current_dir(&folder)),
        text_of(&mut yates("deal bridge --seed 1"))
    );
}
