//! Request files of version 1. The results are those that 0.2.0 gives for the same flags.

use crate::outputs::KEY;
use crate::process::yates;

fn run(file: &str, hash: &str, flags: &str) -> String {
    let key = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key, KEY).unwrap();
    let mut command = yates(&format!("run {file} --sha256 {hash} {flags}"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released"));
    let output = command
        .args(["--salt", "5 8 21", "--key-file"])
        .arg(key.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn stored_terms_give_the_same_boards() {
    let hash = "00d449a926e0930dd074b427a6b7807fb15daf25911deb51025773444dcb8044";
    assert_eq!(
        run("terms-1.json", hash, "--format lin"),
        "qx|o7|pn|South,West,North,East|st|Cup, 2027.01.11|md|\
         4SAKQT5HKQJT7D5C84,S9H9542DT743CKJ75,S8764H63DAKQ9CA62|rh||ah|Board 7|sv|n|pg||\n\
         qx|o8|pn|South,West,North,East|st|Cup, 2027.01.11|md|\
         4SAQJ85HKJDQT8C843,ST32H73D765CJ9652,SK74HQ62DA92CAQT7|rh||ah|Board 8|sv|n|pg||\n"
    );
}

#[test]
fn stored_terms_draw_the_same_winners() {
    let hash = "d0136a2198312a1c584dd01ece4dfd087aa443a71c28609a6e6140dc76c0cd81";
    assert_eq!(run("draw-1.json", hash, ""), "name\nAnn\nCy\n");
}
