//! The real server with work that panics, which no request can provoke.

use hyper::body::Bytes;
use prost::Message;
use tokio_stream::StreamExt;
use tonic::Status;

use super::admission::call::Call;
use super::service::Replies;
use super::service::rows::{Readable, replies};
use super::*;
use crate::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use crate::grpc::proto::{PermuteRequest, PermuteResponse};
use crate::request::{Batch, Request};

const CURSED_SEED: u64 = 13;

fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    let (spec, chance, span) = PermuteRequest::decode(bytes).unwrap().into_parts()?;
    let is_cursed = chance.seed == Some(CURSED_SEED);
    let plan = Request {
        subject: spec.into(),
        chance,
        span,
    }
    .validate()?;
    let encode =
        move |batch: &Batch, _: &mut Vec<u8>| assert!(!is_cursed || batch.covered.start == 0);
    let count = |batch: &Batch, _| {
        PermuteResponse {
            count: batch.len() as u32,
            ..Default::default()
        }
        .encode_to_vec()
    };
    let readable = Readable {
        row_bytes: 0,
        encode: Box::new(encode),
    };
    replies(&plan, Default::default(), Some(readable), count, call)
}

#[tokio::test]
async fn a_panic_fails_its_own_stream_and_no_other() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let config = Config {
        threads: Some(1),
        ..Default::default()
    };
    let methods = &[Method {
        name: "Permute",
        is_quick: |_| true,
        start,
    }];
    let server = Server {
        methods,
        ..Server::new(config).unwrap()
    };
    tokio::spawn(async move { server.serve(listener, std::future::pending()).await });

    let stub = ShuffleServiceClient::connect(url).await.unwrap();
    let count_rows = async |seed| {
        let request = PermuteRequest {
            size: 52,
            seed: Some(seed),
            count: Some(50_000),
            ..Default::default()
        };
        let stream = stub.clone().permute(request).await.unwrap().into_inner();
        let counts: Result<Vec<_>, _> = stream
            .map(|message| message.map(|message| message.count))
            .collect()
            .await;
        counts
            .map(|counts| counts.iter().sum::<u32>())
            .map_err(|status| status.code())
    };
    assert_eq!(
        tokio::join!(count_rows(CURSED_SEED), count_rows(1)),
        (Err(tonic::Code::Internal), Ok(50_000))
    );
    assert_eq!(count_rows(2).await, Ok(50_000));
}
