use std::io::Read;
use std::process::Stdio;

use yates::grpc::Client;
use yates::grpc::proto::{Algorithm, TallyRequest};

use crate::process::{Running, Server, packed, yates};
use crate::support::{ENDLESS, PATIENCE, assert_fails, bytes_of, collect, eventually};

pub fn restart(server: Server) -> Server {
    let command = yates(&format!("serve --listen {}", server.address));
    drop(server);
    Server::spawn(command)
}

#[test]
fn a_server_is_found_by_its_name() {
    let server = Server::start("");
    let address = server.address.replace("127.0.0.1", "localhost");
    let row = bytes_of(&mut yates(&format!(
        "permute 5 --seed 1 --server {address} --retry-for 0s"
    )));
    assert_eq!(row, b"4 1 2 0 3\n");
}

#[test]
fn the_command_gives_the_local_bytes_in_every_format() {
    let server = Server::start("");
    for arguments in [
        "permute 52 -n 20000 --stream 2 --start 5 --first 1 --take 9",
        "permute 300 -n 2000 --format npy",
        "permute 70000 -n 3 --format jsonl",
        "permute 5 -n 0 --format npy",
        "deal bridge -n 9000 --give N=SAK --stream 1 --format pbn",
        "deal bridge -n 40 --condition hcp(north)>24 --format pbn",
        "deal bridge --end 3e5 --start 7 --condition hcp(north)>26 --format npy",
        "deal bridge --end 1e4 --condition 0 --format csv",
        "deal skat --end 12 --start 9 --format csv",
        "deal holdem -n 50 --players 3 --dead 9c --start 9",
        "deal --hand a=3 --cards AsKs --jokers 1 --decks 2 -n 50 --format csv",
    ] {
        let run = |flags: &str| bytes_of(&mut yates(&format!("{arguments} --seed 7 {flags}")));
        assert!(
            run(&format!("--server {}", server.address)) == run(""),
            "{arguments}"
        );
    }
    assert_fails(
        &mut yates(&format!("permute 2e6 --server {}", server.url())),
        2,
        "size is 2000000",
    );
    assert_fails(
        &mut yates("permute 5 --server ftp://127.0.0.1:1"),
        2,
        "must start with http://",
    );
}

#[test]
fn the_command_survives_a_killed_server() {
    for arguments in [
        "permute 52 -n 1e6 --format raw",
        "deal bridge -n 1e6 --format raw --seed 1",
        "deal bridge --end 2e6 --condition hcp(north)>9 --format raw --seed 1",
    ] {
        let server = Server::start("");
        let mut command = yates(&format!("{arguments} --server {}", server.url()));
        let mut run = Running(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        let mut rows = vec![0; 1_000_001];
        let mut said = String::new();
        run.0
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut rows)
            .unwrap();
        let _server = restart(server);
        run.0.stdout.take().unwrap().read_to_end(&mut rows).unwrap();
        run.0
            .stderr
            .take()
            .unwrap()
            .read_to_string(&mut said)
            .unwrap();
        assert!(
            run.0.wait().unwrap().success() && said.contains("retrying"),
            "{said}"
        );
        let drawn = said.lines().find_map(|line| line.strip_prefix("seed: "));
        let seed = drawn.map_or(String::new(), |seed| format!("--seed {seed}"));
        assert!(rows == bytes_of(&mut yates(&format!("{arguments} {seed}"))));
    }
}

#[test]
fn a_search_up_to_the_last_index_resumes() {
    let search = "deal bridge --seed 1 --condition hcp(north)>9 --format raw";
    let server = Server::start("");
    let mut command = yates(&format!(
        "{search} --end {} --server {}",
        u64::MAX,
        server.url()
    ));
    let mut run = Running(command.stdout(Stdio::piped()).spawn().unwrap());
    let out = run.0.stdout.as_mut().unwrap();
    let mut rows = vec![0; 52 * 500_000];
    out.read_exact(&mut rows[..1_000_000]).unwrap();
    let _server = restart(server);
    out.read_exact(&mut rows[1_000_000..]).unwrap();
    assert!(rows == bytes_of(&mut yates(&format!("{search} -n 500000"))));
}

#[tokio::test]
async fn the_client_resumes_deals_with_the_key_that_the_server_drew() {
    let server = Server::start("");
    let client = Client::builder(server.url()).build().unwrap();
    let mut request = yates::grpc::proto::DealRequest::default();
    request.count = Some(500_000);
    request.set_encoding(yates::grpc::proto::Encoding::Packed);
    let mut messages = client.deal(request);
    let first = messages.message().await.unwrap().unwrap();
    let _server = restart(server);
    let mut rows = first.packed.unwrap().data.to_vec();
    while let Some(message) = messages.message().await.unwrap() {
        rows.extend(message.packed.unwrap().data);
    }
    let deals = yates::Deals::builder("deck")
        .key(first.key.parse().unwrap())
        .build()
        .unwrap();
    let mut expected = vec![0u8; 52 * 500_000];
    deals.fill(0, &mut expected).unwrap();
    assert!(rows == expected);
}

#[tokio::test]
async fn the_client_resumes_with_the_seed_that_the_server_drew() {
    let server = Server::start("");
    let mut request = packed(52, 1_000_000);
    request.seed = None;
    let mut messages = Client::builder(server.url())
        .build()
        .unwrap()
        .permute(request);
    let first = messages.message().await.unwrap().unwrap();
    let _server = restart(server);
    let seed = first.seed();
    let mut rows = first.packed.unwrap().data.to_vec();
    while let Some(message) = messages.message().await.unwrap() {
        rows.extend(message.packed.unwrap().data);
    }
    assert!(
        rows == bytes_of(&mut yates(&format!(
            "permute 52 -n 1e6 --format raw --seed {seed}"
        )))
    );
}

#[tokio::test]
async fn rows_stay_identical_over_two_hundred_kills() {
    const FIRST_MESSAGE_ROWS: u32 = 256;
    let mut server = Server::start("--threads 1");
    let client = Client::builder(server.url()).build().unwrap();
    let mut messages = client.permute(packed(52, ENDLESS));
    let perms = yates::Permutations::builder(52).seed(1).build().unwrap();
    let (mut next, mut kills, mut is_new_call) = (0, 0, true);
    while kills < 200 || !is_new_call {
        let message = messages.message().await.unwrap().unwrap();
        let mut expected = vec![0u8; 52 * message.count as usize];
        perms.fill(next, &mut expected).unwrap();
        assert!(message.packed.unwrap().data == expected);
        next += u64::from(message.count);
        // Each call begins with small messages, so the next kill waits until the client has met the last.
        if message.count <= FIRST_MESSAGE_ROWS {
            is_new_call = true;
        } else if std::mem::take(&mut is_new_call) {
            server = restart(server);
            kills += 1;
        }
    }
}

#[tokio::test]
async fn last_only_gives_one_message_with_the_key_and_the_totals_even_after_a_break() {
    let server = Server::start("--threads 1");
    let mut request = TallyRequest::default();
    let deals = request.deals.insert(Default::default());
    (deals.game, deals.count) = ("bridge".into(), Some(30_000_000));
    deals.set_algorithm(Algorithm::Chacha20V2);
    request.averages = vec!["cccc(north)".into()];
    request.last_only = true;
    let only = collect(server.stub().await.tally(request.clone()).await)
        .await
        .unwrap();
    assert_eq!(
        (only.len(), only[0].tried(), only[0].key.len()),
        (1, 30_000_000, 77)
    );

    let mut messages = Client::builder(server.url())
        .build()
        .unwrap()
        .tally(request.clone());
    // The wait is cancelled halfway, and the server killed.
    let ticks = server.cpu_ticks();
    tokio::select! {
        _ = messages.message() => panic!("the tally has ended too soon"),
        () = eventually("it is under way", async || server.cpu_ticks() > ticks * 3 / 2) => {}
    }
    let server = restart(server);
    let last = messages.message().await.unwrap().unwrap();
    assert!(messages.message().await.unwrap().is_none());
    request.deals.as_mut().unwrap().key = last.key;
    let unbroken = collect(server.stub().await.tally(request).await)
        .await
        .unwrap();
    assert_eq!(last.averages, unbroken[0].averages);
}

#[test]
fn a_server_that_stays_away_fails_the_command() {
    let server = Server::start("");
    let arguments = format!(
        "permute 52 -n 1e7 --seed 1 --retry-for 300ms --server {}",
        server.url()
    );
    let mut run = yates(&arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    run.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    drop(server);
    let output = run.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot get row "));
}

#[tokio::test]
async fn unread_streams_do_not_block_their_connection() {
    let server = Server::start("");
    let client = Client::builder(server.url()).build().unwrap();
    let mut unread = Vec::from_iter((0..20).map(|_| client.permute(packed(52, ENDLESS))));
    for messages in &mut unread {
        messages.message().await.unwrap();
    }
    let mut messages = client.permute(packed(52, 1_000_000));
    let all = async { while messages.message().await.unwrap().is_some() {} };
    tokio::time::timeout(PATIENCE, all)
        .await
        .expect("the connection is blocked");
}
