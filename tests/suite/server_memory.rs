//! The manual's bound on the server's memory holds, and a full budget fails no stream.
#![cfg(target_os = "linux")]

use tokio::task::JoinSet;
use tonic::Code;
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use yates::grpc::proto::Encoding;
use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;

use crate::process::{Server, framed, packed};
use crate::server_fairness::many_cells;
use crate::server_limits::{code_of, stall};
use crate::support::{ENDLESS, collect, eventually, until_idle};

#[tokio::test]
async fn two_hundred_stalled_readers_cost_bounded_memory_and_leave_nothing_behind() {
    for (size, encoding) in [
        (52, Encoding::Packed),
        (52, Encoding::Readable),
        (1_048_560, Encoding::Packed),
    ] {
        let server = Server::start("--threads 2 --max-streams 201");
        let mut request = packed(size, ENDLESS);
        request.set_encoding(encoding);
        let mut readers = Vec::new();
        for _ in 0..200 {
            readers.push(stall(&server, request.clone()).await);
        }
        let admitted = readers.iter().flatten().count();
        assert!(
            admitted == 200 || size > 52 && admitted >= 70,
            "{admitted} admitted"
        );
        assert!(
            readers
                .iter()
                .all(|reader| matches!(reader, Ok(_) | Err(Code::ResourceExhausted)))
        );
        until_idle(&server).await;
        assert_eq!(code_of(&server, packed(52, 100_000)).await, Code::Ok);
        println!(
            "{admitted} stalled readers of size {size}, {encoding:?}: {:.0} MiB",
            server.peak_mib()
        );
        assert!(server.peak_mib() < 512.0);

        drop(readers);
        eventually("the slots are free", async || {
            server.log().matches("status=Cancelled").count() == admitted
        })
        .await;
        until_idle(&server).await;
        assert!(stall(&server, request).await.is_ok());
    }
}

#[tokio::test]
async fn ten_thousand_streams_that_never_read_cost_little() {
    let server = Server::start("--max-streams 10001 --log-level warn");
    let mut unread = Vec::new();
    for _ in 0..40 {
        let endpoint = Endpoint::from_shared(server.url())
            .unwrap()
            .initial_connection_window_size(1 << 30);
        let mut stub = ShuffleServiceClient::new(
            endpoint
                .initial_stream_window_size(65_535)
                .connect()
                .await
                .unwrap(),
        );
        for _ in 0..250 {
            unread.push(stub.permute(packed(52, ENDLESS)).await.unwrap());
        }
    }
    until_idle(&server).await;
    assert_eq!(code_of(&server, packed(52, 1)).await, Code::Ok);
    println!("10,000 stalled streams: {:.0} MiB", server.peak_mib());
    assert!(server.peak_mib() < 1024.0);
}

#[tokio::test]
async fn two_hundred_large_requests_stay_under_the_bound() {
    const SIZE: u32 = 4_000_000;
    let server = Server::start("--threads 2 --max-streams 201 --max-connections 201");
    let mut calls = JoinSet::new();
    let mut request = packed(SIZE, 1);
    request.take = Some(10);
    request.strata = (0..SIZE).map(|at| at % 100).collect();
    request.literal = true;
    // Encoded once, so that the test's own memory stays small.
    let body = hyper::body::Bytes::from(framed(&request));
    for _ in 0..200 {
        calls.spawn(crate::server_protocol::post(
            server.address.clone(),
            "application/grpc",
            body.clone(),
        ));
    }
    assert_eq!(code_of(&server, packed(52, 1)).await, Code::Ok);
    let codes: Vec<_> = calls
        .join_all()
        .await
        .into_iter()
        .map(|(_, status)| status.unwrap().code())
        .collect();
    let served = codes.iter().filter(|&&code| code == Code::Ok).count();
    assert!(
        served > 0
            && codes
                .iter()
                .all(|code| matches!(code, Code::Ok | Code::ResourceExhausted)),
        "{codes:?}"
    );
    println!(
        "200 large requests, {served} served: {:.0} MiB",
        server.peak_mib()
    );
    // max-memory and the scratch space alone, without the terms for streams and connections.
    assert!(server.peak_mib() < 512.0 + (16.0 * 2.0 + 64.0) * 4.0);
}

#[tokio::test]
async fn with_no_memory_to_share_a_stream_is_whole_but_its_messages_stay_small() {
    for (flags, grows) in [("--max-memory 0", false), ("", true)] {
        let server = Server::start(flags);
        let messages = collect(server.stub().await.permute(packed(52, 300_000)).await)
            .await
            .unwrap();
        let counts: Vec<_> = messages.iter().map(|message| message.count).collect();
        assert_eq!((counts[0], counts.iter().sum::<u32>()), (256, 300_000));
        assert_eq!(counts.iter().any(|&count| count > 256), grows);
    }
}

#[test]
fn the_printed_bound_follows_the_manuals_formula() {
    let usual = Server::start("--threads 1");
    assert_eq!(
        usual.bound_mib(),
        f64::from(512 + 32 + 64 + 500 + (64 + 16) + 256)
    );
    let small = "--threads 1 --max-memory 64MiB --max-message-size 1MiB --max-streams 64 --max-connections 10";
    assert_eq!(
        Server::start(small).bound_mib(),
        f64::from(64 + 32 + 8 + 5 + (16 + 16) + 64)
    );
}

#[tokio::test]
async fn a_tally_whose_cells_can_never_fit_is_not_retried() {
    let server = Server::start("--long-row-memory 1MiB");
    let response = server.stub().await.tally(many_cells(1_000_000)).await;
    let status = collect(response).await.unwrap_err();
    assert_eq!(status.code(), Code::FailedPrecondition, "{status}");
    assert!(status.message().contains("long-row-memory"));
}

#[tokio::test]
async fn long_rows_that_nobody_reads_leave_room_for_an_ordinary_tally() {
    let server = Server::start("--long-row-memory 1MiB");
    // A row of 2^18 values takes all of it.
    let _unread = stall(&server, packed(1 << 18, ENDLESS)).await.unwrap();
    let mut request = many_cells(100_000);
    request.frequencies[0].expressions = vec!["hcp(north), hcp(south)".into()];
    let totals = collect(server.stub().await.tally(request).await).await;
    assert!(totals.unwrap().pop().unwrap().frequencies[0].cells.len() > 400);
    assert_eq!(
        code_of(&server, packed(1 << 18, 1)).await,
        Code::ResourceExhausted
    );
}

#[tokio::test]
async fn watches_beyond_a_connections_first_four_need_shared_memory() {
    for (flags, admitted) in [("--max-memory 0", 4), ("", 20)] {
        let server = Server::start(flags);
        let mut health = HealthClient::new(server.channel().await);
        let mut watches = Vec::new();
        for _ in 0..20 {
            watches.extend(health.watch(HealthCheckRequest::default()).await);
        }
        assert_eq!(watches.len(), admitted);
    }
}
