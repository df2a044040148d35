//! The real server with a job that panics, which no request can provoke.

use std::ops::Range;

use tokio_stream::StreamExt;

use super::job::Plan;
use super::*;
use crate::Error;
use crate::grpc::proto::shuffle_service_client::ShuffleServiceClient;

const CURSED_SEED: u64 = 13;

struct Panicking(PermuteJob);

impl Job for Panicking {
    type Request = PermuteRequest;
    type Message = PermuteResponse;

    fn new(request: PermuteRequest, limits: &Limits) -> Result<(Self, Plan), Error> {
        PermuteJob::new(request, limits).map(|(job, plan)| (Self(job), plan))
    }

    fn message(&self, indexes: Range<u64>) -> Result<PermuteResponse, Error> {
        let message = self.0.message(indexes)?;
        assert!(message.seed() != CURSED_SEED || message.start() == 0);
        Ok(message)
    }

    fn warnings(message: &mut PermuteResponse) -> &mut Vec<String> {
        &mut message.warnings
    }

    fn rows(message: &PermuteResponse) -> u32 {
        message.count
    }
}

#[tokio::test]
async fn a_panic_fails_its_own_stream_and_no_other() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let long = Duration::from_secs(60);
    let limits = Limits {
        streams: 2,
        connections: 1,
        streams_per_connection: 2,
        message_bytes: 4 << 20,
        long_row_bytes: 0,
        rows: None,
        stall: long,
        idle: long,
        grace: long,
    };
    let workers = Workers::new(Some(1)).unwrap();
    let server = Server { listener, metrics_listener: None, workers, limits, tls: None, token: None };
    tokio::spawn(server.run_with::<Panicking>(std::future::pending));

    let stub = ShuffleServiceClient::connect(url).await.unwrap();
    let count_rows = async |seed| {
        let request =
            PermuteRequest { size: 52, seed: Some(seed), count: Some(50_000), ..Default::default() };
        let stream = stub.clone().permute(request).await.unwrap().into_inner();
        let counts: Result<Vec<_>, _> =
            stream.map(|message| message.map(|message| message.count)).collect().await;
        counts.map(|counts| counts.iter().sum::<u32>()).map_err(|status| status.code())
    };
    assert_eq!(
        tokio::join!(count_rows(CURSED_SEED), count_rows(1)),
        (Err(tonic::Code::Internal), Ok(50_000))
    );
    assert_eq!(count_rows(2).await, Ok(50_000));
}
