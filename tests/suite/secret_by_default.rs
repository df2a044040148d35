//! Deals are secret unless they have a seed, and secret rows go into private files.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use yates::grpc::proto::{Algorithm, DealRequest, PermuteRequest, TallyRequest};
use yates::request::{DealSpec, PermuteSpec, Request, TallySpec};
use yates::{Deals, Key};

use crate::deal_grpc::messages;
use crate::process::{Server, yates};
use crate::secret::{COMMITMENT, KEY, key_folder};
use crate::support::{assert_fails, both_of, collect, eventually, text_of};

#[test]
fn in_rust_only_deals_draw_a_key_and_the_builder_asks() {
    let has_key = |mut request: Request| {
        request.span.count = Some(1);
        request.validate().unwrap().origin().key().is_some()
    };
    let deals = DealSpec::new("holdem");
    assert!(has_key(Request::new(deals.clone())));
    assert!(!has_key(Request::new(TallySpec::new(deals))));
    assert!(!has_key(Request::new(PermuteSpec::new(5))));
    let refusal = Deals::builder("holdem").build().unwrap_err();
    assert!(refusal.to_string().contains("neither a seed nor a key"));
}

#[test]
fn the_command_names_a_commitment_and_no_seed() {
    let (pbn, said) = both_of(&mut yates("deal bridge --format pbn"));
    assert!(pbn.contains("[Generator \"Yates commitment ") && !pbn.contains("seed"));
    assert!(
        said.contains("--seed gives deals that can be repeated") && !said.contains("seed:"),
        "{said}"
    );
    assert!(!both_of(&mut yates("deal --secure")).1.contains("--seed"));
    assert!(
        both_of(&mut yates("deal -n 9 --average 1"))
            .1
            .starts_with("seed: ")
    );
}

#[tokio::test]
async fn the_server_sends_a_key_that_repeats_the_deals_and_logs_no_seed() {
    let server = Server::start("");
    let first =
        async |request: &DealRequest| messages(&server, request.clone()).await.unwrap().remove(0);
    let mut request = DealRequest::default();
    let drawn = first(&request).await;
    assert!(drawn.seed.is_none() && drawn.warnings[0].contains("there is no seed"));
    assert_eq!(
        drawn.key.parse::<Key>().unwrap().commitment(),
        drawn.commitment
    );
    eventually("it is logged", async || {
        server.log().contains(&drawn.commitment)
    })
    .await;
    assert!(!server.log().contains("seed"));

    request.key = drawn.key;
    let again = first(&request).await;
    assert!(again.deals == drawn.deals && again.key.is_empty() && again.warnings.is_empty());
    request.key.clear();
    request.set_algorithm(Algorithm::XoshiroV1);
    let predictable = first(&request).await;
    assert!(predictable.seed.is_some() && predictable.commitment.is_empty());

    let mut tally = TallyRequest::default();
    tally.deals.insert(DealRequest::default()).count = Some(1);
    assert!(
        collect(server.stub().await.tally(tally).await)
            .await
            .unwrap()[0]
            .seed
            .is_some()
    );
    let mut permute = PermuteRequest::default();
    permute.size = 5;
    permute.key = KEY.into();
    assert_eq!(
        collect(server.stub().await.permute(permute).await)
            .await
            .unwrap()[0]
            .commitment,
        COMMITMENT
    );

    assert!(
        messages(&Server::start("--secret-only"), DealRequest::default())
            .await
            .is_ok()
    );
}

#[test]
fn only_the_owner_can_read_a_file_of_secret_rows() {
    let folder = key_folder(KEY);
    fs::write(folder.path().join("script"), "produce 1").unwrap();
    let run = |line: &str| text_of(yates(line).current_dir(&folder));
    run("announce t.json --salt-from x deal bridge");
    let out = folder.path().join("out");
    for (line, is_secret) in [
        ("deal bridge", true),
        ("permute 5 --secure", true),
        ("deal --key-file key -n 1 --frequency aces(deck)", true),
        ("shuffle script --secure", true),
        ("dealer script --secure", true),
        ("run t.json --salt 1", true),
        ("deal bridge --seed 1", false),
    ] {
        run(&format!("{line} -o out"));
        assert!(
            !is_secret || fs::metadata(&out).unwrap().mode() & 0o777 == 0o600,
            "{line}"
        );
        fs::set_permissions(&out, fs::Permissions::from_mode(0o664)).unwrap();
        run(&format!("{line} -o out"));
        let mode = if is_secret { 0o600 } else { 0o664 };
        assert_eq!(fs::metadata(&out).unwrap().mode() & 0o777, mode, "{line}");
        fs::remove_file(&out).unwrap();
    }
}

#[test]
fn later_boards_do_not_get_the_cards_of_the_first_by_accident() {
    let folder = key_folder(KEY);
    fs::write(folder.path().join("script"), "produce 1").unwrap();
    let command = |line: String| {
        let mut command = yates(&line);
        command.current_dir(&folder);
        command
    };
    for line in [
        "deal bridge --key-file key --salt x",
        "deal bridge --seed 1",
        "dealer script --key-file key",
    ] {
        let boards = |flags| command(format!("{line} --format pbn {flags}"));
        assert_fails(
            &mut boards("--first-board 17"),
            2,
            "the same cards as boards from 1",
        );
        text_of(&mut boards("--first-board 17 --stream 1"));
        text_of(&mut boards("--first-board 1"));
    }
    for flags in [
        "--seed 1 --start 16",
        "--seed 1 --start 0",
        "--seed 1 --literal",
        "",
    ] {
        text_of(&mut command(format!(
            "deal bridge --first-board 17 {flags}"
        )));
    }
}
