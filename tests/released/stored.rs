//! Request files and terms that release 0.2.0 ran, with the bytes that it wrote for them. Most ask for something
//! that a new request may not.

use std::fs;
use std::path::Path;

use crate::process::{Server, yates};

#[test]
fn each_stored_file_gives_the_released_bytes_here_and_from_a_server() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/stored-0.2.0"));
    let server = Server::start("");
    let outputs =
        Vec::from_iter(fs::read_dir(folder.join("output")).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(outputs.len(), 26);
    for output in outputs {
        let name = output.file_stem().unwrap().to_str().unwrap();
        let ways = match output.extension().unwrap().to_str().unwrap() {
            "list" => vec![String::new()],
            format => {
                vec![format!("--format {format}"), format!("--format {format} --server {}", server.url())]
            }
        };
        for flags in ways {
            let mut command = yates(&format!("run {name}.json {flags}"));
            if folder.join(format!("{name}.key")).exists() {
                command.args(["--salt", "5 8 21"]);
            }
            let run = command.current_dir(folder).output().unwrap();
            assert!(
                run.status.success() && run.stdout == fs::read(&output).unwrap(),
                "{name} {flags}: {run:?}"
            );
        }
    }
}
