//! What gRPC's and HTTP/2's own rules ask of a server.

use hyper::StatusCode;
use hyper::body::Bytes;
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::process::{Server, packed};
use crate::server_limits::code_of;
use crate::support::ENDLESS;

pub fn framed(message: &impl prost::Message) -> Vec<u8> {
    [
        &[0][..],
        &(message.encoded_len() as u32).to_be_bytes(),
        &message.encode_to_vec(),
    ]
    .concat()
}

async fn connect(address: &str) -> h2::client::SendRequest<Bytes> {
    let (sender, connection) =
        h2::client::handshake(tokio::net::TcpStream::connect(address).await.unwrap())
            .await
            .unwrap();
    tokio::spawn(connection);
    sender
}

fn permute(content_type: &str) -> hyper::Request<()> {
    let request = hyper::Request::post("http://127.0.0.1/yates.v1.ShuffleService/Permute");
    request
        .header("content-type", content_type)
        .body(())
        .unwrap()
}

/// Sends any bytes to `Permute`, and returns the HTTP status and the gRPC one.
pub async fn post(
    address: String,
    content_type: &str,
    body: Bytes,
) -> (StatusCode, Option<Status>) {
    let (response, mut upload) = connect(&address)
        .await
        .send_request(permute(content_type), false)
        .unwrap();
    upload.send_data(body, true).unwrap();
    let (head, mut body) = response.await.unwrap().into_parts();
    if body.is_end_stream() {
        return (head.status, Status::from_header_map(&head.headers));
    }
    while let Some(data) = body.data().await {
        body.flow_control()
            .release_capacity(data.unwrap().len())
            .unwrap();
    }
    (
        head.status,
        Status::from_header_map(&body.trailers().await.unwrap().unwrap()),
    )
}

#[tokio::test]
async fn malformed_requests_get_the_protocols_statuses() {
    let server = Server::start("");
    let good = framed(&packed(5, 1));
    for (content_type, body, http, code) in [
        ("application/grpc+proto", &good[..], 200, Some(Code::Ok)),
        ("application/json", &good, 415, None),
        ("application/grpc-web", &good, 415, None),
        ("application/grpc", &good[..7], 200, Some(Code::Internal)),
        ("application/grpc", &[], 200, Some(Code::Internal)),
        (
            "application/grpc",
            &[0, 0, 0, 0, 1, 0xff],
            200,
            Some(Code::Internal),
        ),
        (
            "application/grpc",
            &[1, 0, 0, 0, 0],
            200,
            Some(Code::Internal),
        ),
    ] {
        let (answer, status) =
            post(server.address.clone(), content_type, body.to_vec().into()).await;
        assert_eq!(
            (answer.as_u16(), status.map(|status| status.code())),
            (http, code),
            "{content_type} {body:?}"
        );
    }
}

#[tokio::test]
async fn a_request_above_the_message_size_is_refused_by_name() {
    let server = Server::start("");
    let mut request = packed(5_000_000, 1);
    request.strata = vec![0; 5_000_000];
    let status = server.stub().await.permute(request).await.unwrap_err();
    assert!(
        status.code() == Code::InvalidArgument
            && status.message().contains("4.0 MiB (max-message-size)"),
        "{status}"
    );
}

#[tokio::test]
async fn many_cancels_at_once_spare_the_connections_other_streams() {
    let server = Server::start("");
    let mut sender = connect(&server.address).await;
    let (response, mut upload) = sender
        .send_request(permute("application/grpc"), false)
        .unwrap();
    upload
        .send_data(framed(&packed(52, ENDLESS)).into(), true)
        .unwrap();
    let mut rows = response.await.unwrap().into_body();
    // While the server is stopped, so that it finds each cancel right behind its request.
    server.process.signal("STOP");
    for _ in 0..200 {
        let cancelled = sender
            .send_request(permute("application/grpc"), false)
            .unwrap();
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        drop(cancelled);
    }
    server.process.signal("CONT");
    for _ in 0..500 {
        let len = rows.data().await.unwrap().unwrap().len();
        rows.flow_control().release_capacity(len).unwrap();
    }
}

#[tokio::test]
async fn refused_uploads_spare_their_connection() {
    let server = Server::start("--max-message-size 1MiB");
    let mut sender = connect(&server.address).await;
    let body = Bytes::from([&[0, 0, 32, 0, 0][..], &[0; 2 << 20]].concat());
    for _ in 0..15 {
        let mut responses = Vec::new();
        for _ in 0..100 {
            sender = sender.ready().await.unwrap();
            let (response, mut upload) = sender
                .send_request(permute("application/grpc"), false)
                .unwrap();
            upload.send_data(body.clone(), true).unwrap();
            responses.push(response);
        }
        for response in responses {
            assert_eq!(response.await.unwrap().headers()["grpc-status"], "3");
        }
    }
    assert_eq!(code_of(&server, packed(5, 1)).await, Code::Ok);
}

#[tokio::test]
async fn the_watch_of_an_unknown_service_says_so_and_stays_open() {
    let server = Server::start("");
    let mut health = HealthClient::new(server.channel().await);
    let request = HealthCheckRequest {
        service: "other".into(),
    };
    assert_eq!(
        health.check(request.clone()).await.unwrap_err().code(),
        Code::NotFound
    );
    let mut watch = health.watch(request).await.unwrap().into_inner();
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::ServiceUnknown
    );
    server.process.signal("TERM");
    assert_eq!(watch.message().await.unwrap_err().code(), Code::Unavailable);
}
