//! What gRPC's and HTTP/2's own rules ask of a server.

use std::io::{Read, Write};

use hyper::StatusCode;
use hyper::body::Bytes;
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;

use crate::process::{Server, connect, framed, packed};
use crate::server_access::secured;
use crate::server_limits::code_of;
use crate::support::{ENDLESS, PATIENCE, collect};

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
    send(&address, permute(content_type), body).await
}

async fn send(
    address: &str,
    request: hyper::Request<()>,
    body: Bytes,
) -> (StatusCode, Option<Status>) {
    let (response, mut upload) = connect(address).await.send_request(request, false).unwrap();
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
    let trailers = body.trailers().await.unwrap().unwrap_or_default();
    (head.status, Status::from_header_map(&trailers))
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
        ("application/grpc", &good[..3], 200, Some(Code::Internal)),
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
async fn a_flag_for_compression_is_0_or_1() {
    let server = Server::start("");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(&framed(&packed(5, 1))[5..]).unwrap();
    let zipped = gzip.finish().unwrap();
    for (flag, code) in [(1, Code::Ok), (2, Code::Internal)] {
        let mut request = permute("application/grpc");
        request
            .headers_mut()
            .insert("grpc-encoding", "gzip".parse().unwrap());
        let body = [&[flag][..], &(zipped.len() as u32).to_be_bytes(), &zipped].concat();
        let (_, status) = send(&server.address, request, body.into()).await;
        assert_eq!(status.unwrap().code(), code);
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

#[tokio::test]
async fn a_call_is_a_post_of_exactly_one_message() {
    let server = Server::start("");
    for (path, message) in [
        ("yates.v1.ShuffleService/Permute", framed(&packed(5, 1))),
        (
            "grpc.health.v1.Health/Check",
            framed(&HealthCheckRequest::default()),
        ),
    ] {
        for (method, messages, http, code) in [
            ("POST", 1, 200, Some(Code::Ok)),
            ("POST", 0, 200, Some(Code::Unimplemented)),
            ("POST", 2, 200, Some(Code::Unimplemented)),
            ("GET", 1, 405, None),
            ("PUT", 1, 405, None),
        ] {
            let mut request = permute("application/grpc");
            *request.method_mut() = method.parse().unwrap();
            *request.uri_mut() = format!("http://127.0.0.1/{path}").parse().unwrap();
            let (answer, status) =
                send(&server.address, request, message.repeat(messages).into()).await;
            let found = (answer.as_u16(), status.map(|status| status.code()));
            assert_eq!(found, (http, code), "{method} {path} with {messages}");
        }
    }
}

/// An HTTP/2 frame. h2's client would send no data after a refusal, so these are written by hand.
fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let len = (payload.len() as u32).to_be_bytes();
    [&len[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

/// Skips frames until one of this kind comes on this stream.
fn await_frame(socket: &mut impl Read, kind: u8, stream: u32) {
    const GOAWAY: u8 = 7;
    loop {
        let mut head = [0; 9];
        socket.read_exact(&mut head).unwrap();
        let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
        socket.read_exact(&mut payload).unwrap();
        assert_ne!(head[3], GOAWAY, "{}", String::from_utf8_lossy(&payload));
        if head[3] == kind && head[5..] == stream.to_be_bytes() {
            return;
        }
    }
}

#[test]
fn refused_calls_whose_data_comes_late_spare_their_connection() {
    const DATA: u8 = 0;
    const HEADERS: u8 = 1;
    const SETTINGS: u8 = 4;
    const END_STREAM: u8 = 1;
    const END_HEADERS: u8 = 4;
    let (_folder, server) = secured("--log-level off --idle-timeout 1h");
    for path in ["/yates.v1.ShuffleService/Permute", "/other.Service/Method"] {
        let mut headers = Vec::new();
        for (name, value) in [
            (":method", "POST"),
            (":scheme", "http"),
            (":path", path),
            ("content-type", "application/grpc"),
        ] {
            headers.extend([0, name.len() as u8].into_iter().chain(name.bytes()));
            headers.extend([value.len() as u8].into_iter().chain(value.bytes()));
        }
        let mut socket = std::net::TcpStream::connect(&server.address).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut pending = [
            &b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"[..],
            &frame(SETTINGS, 0, 0, &[]),
        ]
        .concat();
        for stream in (1..).step_by(2).take(1200) {
            pending.extend(frame(HEADERS, END_HEADERS, stream, &headers));
            socket.write_all(&pending).unwrap();
            await_frame(&mut socket, HEADERS, stream);
            pending = frame(DATA, 0, stream, &framed(&packed(5, 1)));
            pending.extend(frame(DATA, END_STREAM, stream, &[]));
        }
    }
}

#[tokio::test]
async fn reflection_answers_an_unknown_symbol_with_an_error_and_goes_on() {
    let server = Server::start("");
    let question = |symbol: &str| ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::FileContainingSymbol(symbol.into())),
    };
    let questions = ["yates.v1.Nothing", "yates.v1.DealRequest"].map(question);
    let mut client = ServerReflectionClient::new(server.channel().await);
    let response = client
        .server_reflection_info(tokio_stream::iter(questions.clone()))
        .await;
    let answers = collect(response).await.unwrap();
    assert_eq!(answers[0].original_request.as_ref(), Some(&questions[0]));
    let Some(MessageResponse::ErrorResponse(error)) = &answers[0].message_response else {
        panic!("{answers:?}")
    };
    assert_eq!(error.error_code, Code::NotFound as i32);
    let Some(MessageResponse::FileDescriptorResponse(files)) = &answers[1].message_response else {
        panic!("{answers:?}")
    };
    // protoc's Go plugin fails without it.
    let file: prost_types::FileDescriptorProto =
        prost::Message::decode(&*files.file_descriptor_proto[0]).unwrap();
    assert_eq!(file.options.unwrap().go_package(), "yates/v1;yatesv1");
}
