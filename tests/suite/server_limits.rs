use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio_stream::StreamExt;
use tonic::transport::Endpoint;
use tonic::{Code, Streaming};
use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use yates::grpc::proto::{DealRequest, PermuteRequest, PermuteResponse};
use yates::grpc::server::Config;

use crate::clocked::Clocked;
use crate::process::{Server, packed, program, yates};
use crate::support::{ENDLESS, PATIENCE, assert_fails, collect, eventually, text_of, until_idle};

pub async fn code_of(server: &Server, request: PermuteRequest) -> Code {
    let response = server
        .stub()
        .await
        .max_decoding_message_size(usize::MAX)
        .permute(request)
        .await;
    collect(response)
        .await
        .map_or_else(|status| status.code(), |_| Code::Ok)
}

/// Opens a stream on a connection of its own, with the smallest window, and reads nothing.
pub async fn stall(
    server: &Server,
    request: PermuteRequest,
) -> Result<Streaming<PermuteResponse>, Code> {
    stall_at(server.url(), request).await
}

async fn stall_at(
    url: String,
    request: PermuteRequest,
) -> Result<Streaming<PermuteResponse>, Code> {
    let channel = Endpoint::from_shared(url)
        .unwrap()
        .initial_stream_window_size(65_535)
        .connect()
        .await;
    let response = ShuffleServiceClient::new(channel.unwrap())
        .permute(request)
        .await;
    response
        .map(tonic::Response::into_inner)
        .map_err(|status| status.code())
}

async fn until_closed(mut socket: TcpStream) {
    tokio::time::timeout(PATIENCE, socket.read_to_end(&mut Vec::new()))
        .await
        .expect("the socket stays open")
        .ok();
}

/// It has one slot, and a minute's patience.
fn clocked() -> Clocked {
    let mut config = Config::default();
    config.max_streams = 1;
    config.stall_timeout = Duration::from_secs(60);
    config.idle_timeout = Duration::from_secs(60);
    Clocked::start(config)
}

#[tokio::test]
async fn a_stalled_reader_holds_its_slot_only_until_the_timeout() {
    // The second request is just too long for the client's window.
    for count in [ENDLESS, 1400] {
        let server = clocked();
        let refusal = async || stall_at(server.url.clone(), packed(5, 1)).await.err();
        let stalled = stall_at(server.url.clone(), packed(52, count))
            .await
            .unwrap();
        server.advance(Duration::from_secs(59)).await;
        assert_eq!(refusal().await, Some(Code::ResourceExhausted));
        eventually("the slot is free", async || {
            server.advance(Duration::from_secs(10)).await;
            refusal().await.is_none()
        })
        .await;
        assert!(stalled.collect::<Result<Vec<_>, _>>().await.is_err());
    }
}

#[tokio::test]
async fn the_command_takes_its_limits_from_the_environment_and_logs_a_stall() {
    let mut command = yates("serve --listen 127.0.0.1:0");
    command.env("YATES_MAX_STREAMS", "1");
    let server = Server::spawn(command);
    let _stalled = stall(&server, packed(52, ENDLESS)).await.unwrap();
    assert_eq!(
        code_of(&server, packed(5, 1)).await,
        Code::ResourceExhausted
    );

    let server = Server::start("--stall-timeout 300ms");
    let mut streams = Vec::new();
    eventually("a stall is logged", async || {
        streams.push(stall(&server, packed(52, ENDLESS)).await);
        server.log().contains("stalled for 300ms")
    })
    .await;
}

#[tokio::test]
async fn a_slow_reader_is_not_a_stalled_one() {
    let server = clocked();
    let mut stream = stall_at(server.url.clone(), packed(52, ENDLESS))
        .await
        .unwrap();
    for _ in 0..9 {
        server.advance(Duration::from_secs(40)).await;
        // So many don't fit the window, so the server has seen the reader since the clock moved.
        for _ in 0..12 {
            stream.message().await.unwrap().unwrap();
        }
    }
}

#[tokio::test]
async fn silent_connections_are_limited() {
    let server = Server::start("--max-connections 1 --idle-timeout 1h");
    let _silent = TcpStream::connect(&server.address).await.unwrap();
    until_closed(TcpStream::connect(&server.address).await.unwrap()).await;
    eventually("the refusal is logged", async || {
        server.log().contains("max-connections is 1")
    })
    .await;
}

#[tokio::test]
async fn a_silent_connection_is_closed_and_makes_room() {
    let server = Server::start("--max-connections 1 --idle-timeout 300ms");
    until_closed(TcpStream::connect(&server.address).await.unwrap()).await;
    let client = yates::grpc::Client::builder(server.url()).build().unwrap();
    eventually("there is room again", async || {
        client.permute(packed(5, 1)).message().await.is_ok()
    })
    .await;
}

#[tokio::test]
async fn a_frozen_peer_is_dropped() {
    use tokio::io::AsyncWriteExt;
    let server = Server::start("--stall-timeout 300ms --idle-timeout 1h");
    let mut socket = TcpStream::connect(&server.address).await.unwrap();
    // The HTTP/2 preface and empty settings, and then no answer to any ping.
    socket
        .write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0")
        .await
        .unwrap();
    until_closed(socket).await;
}

#[tokio::test]
async fn a_connection_holds_only_so_many_streams() {
    let server = Server::start("--max-streams-per-connection 1");
    let mut stub = server.stub().await;
    let first = stub.permute(packed(52, ENDLESS)).await.unwrap();
    let mut second = Box::pin(stub.permute(packed(5, 1)));
    // Meanwhile a far longer call comes and goes on another connection.
    tokio::select! {
        _ = &mut second => panic!("the second stream has begun"),
        code = code_of(&server, packed(52, 100_000)) => assert_eq!(code, Code::Ok),
    }
    drop(first);
    assert_eq!(collect(second.await).await.unwrap().len(), 1);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn running_out_of_file_descriptors_does_not_spin() {
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        "ulimit -n 32; exec \"$0\" serve --listen 127.0.0.1:0",
        &program(),
    ]);
    let server = Server::spawn(command);
    let sockets: Vec<_> = (0..40)
        .map(|_| std::net::TcpStream::connect(&server.address).unwrap())
        .collect();
    eventually("accepting fails", async || {
        server.log().contains("cannot accept")
    })
    .await;
    until_idle(&server).await;
    drop(sockets);
    assert_eq!(code_of(&server, packed(5, 1)).await, Code::Ok);
}

#[tokio::test]
async fn the_operator_sets_the_rows_and_the_message_size() {
    let server = Server::start("--max-rows 1e3 --max-message-size 16MiB --long-row-memory 10MiB");
    assert_eq!(code_of(&server, packed(5, 1000)).await, Code::Ok);
    assert_eq!(
        code_of(&server, packed(5, 1001)).await,
        Code::InvalidArgument
    );
    assert_eq!(code_of(&server, packed(2_000_000, 1)).await, Code::Ok);
    assert_eq!(
        code_of(&server, packed(4_000_000, 1)).await,
        Code::FailedPrecondition
    );
    assert_eq!(
        code_of(&server, packed(5_000_000, 1)).await,
        Code::InvalidArgument
    );
}

#[tokio::test]
async fn a_search_is_limited_by_the_rows_it_sends_and_the_deals_it_tries() {
    let server = Server::start("--max-rows 1000 --max-tries 1e6");
    for (points, count, end, rows, refusal) in [
        (27, None, Some(100_000), 6, None),
        (
            10,
            None,
            Some(100_000),
            1000,
            Some("sends at most 1000 rows"),
        ),
        (
            37,
            Some(1),
            Some(1 << 63),
            0,
            Some(
                "tries at most 1000000 deals for a request, so the search stopped at index 1000000",
            ),
        ),
        (27, Some(7), Some(1 << 63), 7, None),
        (
            27,
            None,
            Some(1_000_001),
            0,
            Some("tries at most 1000000 for"),
        ),
        (10, Some(1001), None, 0, Some("count is 1001")),
    ] {
        let mut request = DealRequest::default();
        request.game = "bridge".into();
        request.seed = Some(1);
        request.count = count;
        request.end = end;
        request.condition = format!("hcp(north) >= {points}");
        let mut messages = yates::grpc::Client::builder(server.url())
            .build()
            .unwrap()
            .deal(request);
        let mut received = 0;
        let ending = loop {
            match messages.message().await {
                Ok(Some(message)) => received += message.count,
                ending => break ending.err(),
            }
        };
        assert_eq!(
            (received, ending.is_some()),
            (rows, refusal.is_some()),
            "{points} {ending:?}"
        );
        if let Some((status, refusal)) = ending.zip(refusal) {
            assert!(
                status.code() == Code::InvalidArgument && status.message().contains(refusal),
                "{status}"
            );
        }
    }
}

#[test]
fn a_tally_is_limited_by_its_tries_and_not_by_rows() {
    let server = Server::start("--max-rows 1 --max-tries 1e5");
    let tally = |flags| {
        yates(&format!(
            "deal bridge --average 1 --server {} {flags}",
            server.address
        ))
    };
    assert!(text_of(&mut tally("-n 1e5")).starts_with("tried 100000 deals"));
    assert_fails(&mut tally("-n 100001"), 2, "tries at most 100000");
    assert_fails(
        &mut tally("-n 9e4 --condition hcp(north)>10"),
        2,
        "stopped at index 100000",
    );
}

#[tokio::test]
async fn permutations_are_not_limited_by_the_deals_that_may_be_tried() {
    let server = Server::start("--max-tries 1000");
    assert_eq!(code_of(&server, packed(5, 1001)).await, Code::Ok);
}

#[test]
fn a_server_for_secret_rows_refuses_all_others() {
    let mut command = yates("serve --listen 127.0.0.1:0");
    command.env("YATES_SECRET_ONLY", "1");
    for server in [Server::start("--secret-only"), Server::spawn(command)] {
        for line in ["permute 5", "deal bridge", "deal bridge -n 9 --average 1"] {
            let command = |flags| yates(&format!("{line} {flags} --server {}", server.address));
            assert_fails(
                &mut command("--seed 1"),
                1,
                "only secret rows: set algorithm",
            );
            if line == "deal bridge" {
                assert!(!text_of(&mut command("")).is_empty());
            } else {
                assert_fails(&mut command(""), 1, "FailedPrecondition");
            }
            assert!(!text_of(&mut command("--secure")).is_empty());
        }
    }
}

#[test]
fn bad_flags_are_named() {
    for (flags, message) in [
        ("--listen nowhere", "listen is \"nowhere\""),
        ("--max-streams 0", "max-streams is 0"),
        (
            "--max-memory 1MiB --long-row-memory 2MiB",
            "long-row-memory is 2.0 MiB, but max-memory is only 1.0 MiB",
        ),
        ("--max-message-size 1KiB", "max-message-size is 1.0 KiB"),
        ("--stall-timeout 0", "stall-timeout is 0"),
        ("--max-connection-age 0", "max-connection-age is 0"),
        ("--grace soon", "'soon' for '--grace"),
        (
            "--token-file /dev/null",
            "token-file /dev/null must hold one word",
        ),
        (
            "--tls-cert missing.pem --tls-key missing.key",
            "cannot read tls-cert missing.pem",
        ),
    ] {
        assert_fails(
            yates(&format!("serve {flags}")).env("YATES_LISTEN", "127.0.0.1:0"),
            2,
            message,
        );
    }
}
