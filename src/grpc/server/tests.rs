//! The real server with a stage that panics, which no request can provoke.

use std::ops::Range;

use hyper::body::Bytes;
use tokio_stream::StreamExt;
use tonic::Status;

use super::call::Call;
use super::method::{Replies, decode};
use super::*;
use crate::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use crate::grpc::proto::{PermuteRequest, PermuteResponse};
use crate::job::Job;
use crate::rows::{Batch, Chunk, Quota, RowStage};
use crate::run::{Cost, Stage};
use crate::workspace::Workspace;

const CURSED_SEED: u64 = 13;

struct Panicking(Arc<RowStage>);

impl Stage for Panicking {
    type Chunk = Chunk;
    type Progress = Quota;

    fn cost(&self) -> Cost {
        self.0.cost()
    }

    fn map(&self, indexes: Range<u64>, chunk: &mut Chunk, workspace: Workspace) -> Result<(), Error> {
        assert_eq!(indexes.start, 0);
        self.0.map(indexes, chunk, workspace)
    }
}

fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    let (spec, span) = decode::<PermuteRequest>(bytes)?.into_spec()?;
    let mut job = Job::permute(&spec, span)?;
    if spec.chance.seed == Some(CURSED_SEED) {
        job.stage = Arc::new(Panicking(job.stage));
    }
    let count = |batch: &Batch, _| {
        prost::Message::encode_to_vec(&PermuteResponse { count: batch.len() as u32, ..Default::default() })
    };
    rows::replies(job, Default::default(), None, count, call)
}

#[tokio::test]
async fn a_panic_fails_its_own_stream_and_no_other() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let config = Config { threads: Some(1), ..Default::default() };
    let server =
        Server::with_methods(config, &[Method { name: "Permute", is_quick: |_| true, start }]).unwrap();
    tokio::spawn(async move { server.serve(listener, std::future::pending()).await });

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
