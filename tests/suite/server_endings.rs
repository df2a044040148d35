use std::time::Duration;

use tokio_stream::StreamExt;
use tonic::transport::Endpoint;
use tonic::{Code, Request};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use yates::grpc::server::Config;

use crate::clocked::Clocked;
use crate::process::{Server, packed, yates};
use crate::support::{ENDLESS, PATIENCE, collect, eventually};

/// Reads a stream until it fails, keeping nothing.
async fn final_code<M>(stream: tonic::Streaming<M>) -> Code {
    let failure = tokio::time::timeout(PATIENCE, stream.filter_map(Result::err).next()).await;
    failure
        .expect("the stream goes on")
        .map_or(Code::Ok, |status| status.code())
}

async fn until_exit(server: &mut Server) {
    eventually("the server exits", async || {
        server.process.0.try_wait().unwrap().is_some()
    })
    .await;
    assert!(server.process.0.wait().unwrap().success());
}

#[tokio::test]
async fn a_deadline_ends_a_stream_that_has_begun() {
    let server = Clocked::start(Config::default());
    let mut request = Request::new(packed(52, ENDLESS));
    request.set_timeout(Duration::from_secs(99));
    let mut stub = ShuffleServiceClient::connect(server.url.clone())
        .await
        .unwrap();
    let mut stream = stub.permute(request).await.unwrap().into_inner();
    stream.message().await.unwrap().unwrap();
    server.advance(Duration::from_millis(99_500)).await;
    assert_eq!(final_code(stream).await, Code::DeadlineExceeded);
}

#[tokio::test]
async fn a_deadline_frees_the_slot_of_a_client_that_reads_nothing() {
    let mut config = Config::default();
    config.max_streams = 1;
    config.idle_timeout = Duration::from_secs(999);
    let server = Clocked::start(config);
    let endpoint = Endpoint::from_shared(server.url.clone()).unwrap();
    let channel = endpoint.initial_stream_window_size(1).connect().await;
    let mut stub = ShuffleServiceClient::new(channel.unwrap());
    let mut request = Request::new(packed(52, ENDLESS));
    request.set_timeout(Duration::from_secs(99));
    let unread = stub.permute(request).await.unwrap().into_inner();
    server.advance(Duration::from_secs(98)).await;
    assert!(stub.permute(packed(5, 1)).await.is_err());
    server.advance(Duration::from_secs(3)).await;
    eventually("the slot is free", async || {
        stub.permute(packed(5, 1)).await.is_ok()
    })
    .await;
    assert_eq!(final_code(unread).await, Code::Cancelled);
}

#[tokio::test]
async fn a_deadline_ends_a_watch_and_reflection() {
    let server = Clocked::start(Config::default());
    let channel = Endpoint::from_shared(server.url.clone())
        .unwrap()
        .connect()
        .await
        .unwrap();
    let mut request = Request::new(HealthCheckRequest::default());
    request.set_timeout(Duration::from_secs(99));
    let watch = HealthClient::new(channel.clone()).watch(request).await;
    let mut request = Request::new(tokio_stream::pending());
    request.set_timeout(Duration::from_secs(99));
    let answers = ServerReflectionClient::new(channel)
        .server_reflection_info(request)
        .await;
    server.advance(Duration::from_millis(99_500)).await;
    assert_eq!(
        final_code(watch.unwrap().into_inner()).await,
        Code::DeadlineExceeded
    );
    assert_eq!(
        final_code(answers.unwrap().into_inner()).await,
        Code::DeadlineExceeded
    );
}

#[tokio::test]
async fn a_retired_connection_waits_until_its_last_rows_are_read() {
    let mut config = Config::default();
    config.max_connection_age = Some(Duration::from_secs(10));
    let server = Clocked::start(config);
    let endpoint = Endpoint::from_shared(server.url.clone()).unwrap();
    let channel = endpoint.initial_stream_window_size(100).connect().await;
    let mut stub = ShuffleServiceClient::new(channel.unwrap());
    // The call ends at once, but most of its message waits for the client's window.
    let unread = stub.permute(packed(52, 30)).await;
    for _ in 0..40 {
        server.advance(Duration::from_secs(1)).await;
    }
    assert_eq!(collect(unread).await.unwrap()[0].count, 30);
}

#[tokio::test]
async fn a_shutdown_lets_streams_finish_within_the_grace_time() {
    let mut server = Server::start("--grace 1h");
    let mut health = HealthClient::new(server.channel().await);
    let mut watch = health
        .watch(HealthCheckRequest {
            service: "yates.v1.ShuffleService".into(),
        })
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::Serving
    );
    let _silent = std::net::TcpStream::connect(&server.address).unwrap();
    let unfinished = server.stub().await.permute(packed(52, 500_000)).await;

    server.process.signal("TERM");
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::NotServing
    );
    assert!(std::net::TcpStream::connect(&server.address).is_err());
    let _successor = Server::spawn(yates(&format!("serve --listen {}", server.address)));
    // After the GOAWAY, the channel's calls go to whoever has the port now.
    eventually("the client has moved on", async || {
        let answer = health.check(HealthCheckRequest::default()).await;
        answer.is_ok_and(|answer| answer.get_ref().status() == ServingStatus::Serving)
    })
    .await;
    assert_eq!(
        collect(unfinished)
            .await
            .unwrap()
            .iter()
            .map(|message| message.count)
            .sum::<u32>(),
        500_000
    );
    until_exit(&mut server).await;
}

#[tokio::test]
async fn a_watch_hears_of_a_shutdown_that_has_nothing_to_wait_for() {
    let server = Server::start("");
    let mut request = Request::new(HealthCheckRequest::default());
    request.set_timeout(Duration::from_secs(999));
    let mut watch = HealthClient::new(server.channel().await)
        .watch(request)
        .await
        .unwrap()
        .into_inner();
    watch.message().await.unwrap();
    server.process.signal("TERM");
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::NotServing
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn after_the_grace_time_or_a_second_signal_streams_end_unavailable() {
    for (grace, signals) in [("200ms", &["INT"][..]), ("1h", &["INT", "TERM"])] {
        let mut server = Server::start(&format!("--grace {grace}"));
        let _stalled = server
            .stub()
            .await
            .permute(packed(52, ENDLESS))
            .await
            .unwrap();
        let read = server
            .stub()
            .await
            .permute(packed(52, ENDLESS))
            .await
            .unwrap()
            .into_inner();
        // The status comes behind the rows that are under way, so those are read from the start.
        let ending = tokio::spawn(final_code(read));
        signals
            .iter()
            .for_each(|signal| server.process.signal(signal));
        assert_eq!(ending.await.unwrap(), Code::Unavailable);
        until_exit(&mut server).await;
    }
}
