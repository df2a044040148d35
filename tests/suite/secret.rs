//! Stream format 2: where a key may and may not go.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use tempfile::TempDir;
use tonic::Code;
use yates::grpc::Client;
use yates::grpc::proto::{Algorithm, DealRequest, PermuteRequest};
use yates::{Deals, Key, Permutations};

use crate::process::{Server, packed, yates};
use crate::support::{assert_fails, collect, eventually, text_of};

pub const KEY: &str =
    "yates-secret-000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
pub const COMMITMENT: &str = "630dcd2966c4336691125448bbb25b4ff412a49c732db2c8abc1b8581bd710dd";

/// A folder in which the file `key` holds `text`.
pub fn key_folder(text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("key"), text).unwrap();
    fs::set_permissions(folder.path().join("key"), fs::Permissions::from_mode(0o600)).unwrap();
    folder
}

fn assert_no_key(text: &str) {
    let shows_digits = (13..KEY.len() - 9).any(|at| text.contains(&KEY[at..at + 10]));
    assert!(!shows_digits, "{text}");
}

fn secret(mut request: PermuteRequest, key: &str) -> PermuteRequest {
    request.seed = None;
    request.key = key.into();
    request.set_algorithm(Algorithm::Chacha20V2);
    request
}

#[test]
fn a_new_key_is_private_fresh_and_never_overwritten() {
    let folder = key_folder(&format!("\u{feff}{}\r\n", KEY.to_uppercase()));
    let run = |arguments| text_of(yates(arguments).current_dir(&folder));
    assert_eq!(run("key --show key"), format!("{COMMITMENT}\n"));
    let one = run("key one");
    let other = run("key other");
    assert!(one != other && one == run("key --show one"));
    assert_eq!(
        fs::metadata(folder.path().join("one")).unwrap().mode() & 0o777,
        0o600
    );
    assert_fails(yates("key one").current_dir(&folder), 2, "one exists");
    assert_fails(
        yates("deal --key-file one -o ./one").current_dir(&folder),
        2,
        "would be lost",
    );
    assert_eq!(run("key --show one"), one);
    assert_ne!(run("deal --secure"), run("deal --secure"));

    let said = || {
        String::from_utf8(
            yates("deal --key-file key --salt 1")
                .current_dir(&folder)
                .output()
                .unwrap()
                .stderr,
        )
        .unwrap()
    };
    assert_eq!(said(), format!("commitment: {COMMITMENT}\nsalt: \"1\"\n"));
    fs::set_permissions(folder.path().join("key"), fs::Permissions::from_mode(0o640)).unwrap();
    assert!(said().starts_with("warning: others can read key"));
}

#[test]
fn the_command_names_each_mistake_and_never_the_key() {
    let digits = &KEY[13..];
    for (file, arguments, message) in [
        ("", "deal --key-file key".into(), "key is empty"),
        (
            COMMITMENT,
            "deal --key-file key".into(),
            "looks like a commitment",
        ),
        (&KEY[..76], "key --show key".into(), "has 63 characters"),
        (
            &KEY.replace("1f", "1g"),
            "deal --key-file key".into(),
            "no hexadecimal digit",
        ),
        (
            KEY,
            "deal --key-file key --seed 1".into(),
            "leave the seed out",
        ),
        (KEY, "deal --secure --seed 1".into(), "leave the seed out"),
        (KEY, "deal --secure --start 1".into(), "there is no key"),
        (KEY, "deal --salt x".into(), "--key-file"),
        (KEY, "deal --secure --salt x".into(), "--key-file"),
        (
            KEY,
            format!("deal --key-file key --salt {}", "x".repeat(1025)),
            "1025 bytes",
        ),
        (
            KEY,
            format!("deal --key-file key --commitment {digits}"),
            "doesn't match",
        ),
        (
            KEY,
            format!("deal --key-file key --commitment {KEY}"),
            "with no label",
        ),
        (
            KEY,
            format!("deal --key-file {KEY}"),
            "cannot read key-file",
        ),
        (KEY, format!("deal --seed {KEY}"), "never an argument"),
        (KEY, format!("deal {KEY}"), "the games are"),
        (KEY, "deal --condition @key".into(), "line 1"),
        (KEY, "permute 5 --strata key".into(), "has 1 labels"),
        (KEY, "audit --input key --columns x".into(), "no header"),
        (
            KEY,
            "permute 5 --key-file key --server nowhere.invalid:1 --retry-for 0".into(),
            "need https://",
        ),
    ] {
        let folder = key_folder(file);
        let mut command = yates(&arguments as &String);
        assert_fails(command.current_dir(&folder), 2, message);
        assert_no_key(&String::from_utf8(command.output().unwrap().stderr).unwrap());
    }
}

#[tokio::test]
async fn no_log_error_debug_or_output_shows_the_key() {
    let server = Server::start("--log-level debug --log-format json");
    let folder = key_folder(KEY);
    let mut seen = String::new();
    for format in ["text", "csv", "jsonl", "pbn", "npy", "raw"] {
        for remote in [String::new(), format!("--server {}", server.address)] {
            let mut command = yates(&format!(
                "deal bridge --key-file key --format {format} {remote}"
            ));
            let output = command.current_dir(&folder).output().unwrap();
            assert!(
                output.status.success()
                    && (format != "pbn"
                        || output
                            .stdout
                            .windows(64)
                            .any(|text| text == COMMITMENT.as_bytes()))
            );
            seen += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        }
    }

    type Mistake = fn(&mut DealRequest);
    let mistakes: [(Mistake, &str); 8] = [
        (|_| {}, ""),
        (|request| request.algorithm = 1, "asks for predictable rows"),
        (|request| request.seed = Some(1), "leave the seed out"),
        (|request| request.key.push('0'), "65 characters"),
        (
            |request| (request.key, request.salt) = (String::new(), "x".into()),
            "no key",
        ),
        (
            |request| (request.key, request.start) = (String::new(), 1),
            "no key",
        ),
        (|request| request.game = KEY.into(), "the games are"),
        (|request| request.dead = KEY.into(), "cannot read"),
    ];
    for (mistake, message) in mistakes {
        let mut request = DealRequest::default();
        request.key = KEY.into();
        request.algorithm = 2;
        seen += &format!("{request:?}");
        mistake(&mut request);
        let answer = collect(server.stub().await.deal(request).await).await;
        seen += &format!("{answer:?}");
        match answer {
            Ok(messages) => assert!(
                message.is_empty()
                    && messages[0].commitment == COMMITMENT
                    && messages[0].seed.is_none()
                    && messages[0].key.is_empty()
            ),
            Err(status) => assert!(
                status.code() == Code::InvalidArgument
                    && !message.is_empty()
                    && status.message().contains(message),
                "{status}"
            ),
        }
    }
    let drawn = collect(server.stub().await.permute(secret(packed(5, 0), "")).await)
        .await
        .unwrap()
        .remove(0);
    assert_eq!(
        drawn.key.parse::<Key>().unwrap().commitment(),
        drawn.commitment
    );

    let key: Key = drawn.key.parse().unwrap();
    let rows = Permutations::builder(5).key(key.clone());
    let deals = Deals::builder("bridge").key(key.clone());
    seen += &format!(
        "{key:?} {rows:?} {deals:?} {drawn:?} {:?}",
        secret(packed(5, 1), KEY)
    );
    seen += &format!(
        "{:?} {:?}",
        rows.build(),
        deals.build().unwrap().search("1")
    );
    eventually("all is logged", async || {
        server.log().contains(&drawn.commitment)
    })
    .await;
    seen += &server.log();
    assert_no_key(&seen);
    let bytes = format!("{:?}", hex::decode(&drawn.key[13..25]).unwrap());
    assert!(!seen.contains(&drawn.key[13..25]) && !seen.contains(bytes.trim_matches(['[', ']'])));
    assert_eq!(key.reveal(), drawn.key);
}

#[tokio::test]
async fn a_killed_server_gives_the_same_bytes_even_if_it_drew_the_key() {
    for given in [KEY, ""] {
        let server = Server::start("");
        let mut messages = Client::builder(server.url())
            .build()
            .unwrap()
            .permute(secret(packed(52, 500_000), given));
        let first = messages.message().await.unwrap().unwrap();
        let _server = crate::client::restart(server);
        let key = format!("{given}{}", first.key);
        let mut rows = first.packed.unwrap().data.to_vec();
        while let Some(message) = messages.message().await.unwrap() {
            assert!(message.key.is_empty() && message.commitment == first.commitment);
            rows.extend(message.packed.unwrap().data);
        }
        let mut expected = vec![0u8; 52 * 500_000];
        Permutations::builder(52)
            .key(key.parse().unwrap())
            .build()
            .unwrap()
            .fill(0, &mut expected)
            .unwrap();
        assert!(rows == expected);
    }
}
