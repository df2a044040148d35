//! The server: the service, health and reflection on one listener.

use tokio::net::TcpListener;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use super::deal::DealJob;
use super::job::Job;
use super::permute::PermuteJob;
use super::proto::shuffle_service_server::{ShuffleService, ShuffleServiceServer};
use super::proto::{DealRequest, DealResponse, PermuteRequest, PermuteResponse};
use super::stream::Messages;
use crate::batch::{Pipeline, Workers};

const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// What a default client accepts.
const MAX_MESSAGE_BYTES: usize = 4 << 20;

struct Shuffler(Workers);

impl Shuffler {
    fn respond<J: Job>(
        &self,
        request: Request<J::Request>,
    ) -> Result<Response<Messages<J::Message>>, Status> {
        let job = J::new(request.into_inner(), MAX_MESSAGE_BYTES)?;
        let (indexes, step) = (job.indexes(), job.chunk_rows());
        let if_empty = indexes.is_empty().then(|| job.message(indexes.clone()));
        let chunks = Pipeline::new(&self.0, indexes, step, 4, move |chunk| job.message(chunk));
        Ok(Response::new(Messages::spawn(chunks, if_empty)))
    }
}

#[tonic::async_trait]
impl ShuffleService for Shuffler {
    type PermuteStream = Messages<PermuteResponse>;
    type DealStream = Messages<DealResponse>;

    async fn permute(
        &self,
        request: Request<PermuteRequest>,
    ) -> Result<Response<Self::PermuteStream>, Status> {
        self.respond::<PermuteJob>(request)
    }

    async fn deal(&self, request: Request<DealRequest>) -> Result<Response<Self::DealStream>, Status> {
        self.respond::<DealJob>(request)
    }
}

pub(crate) async fn serve(
    listener: TcpListener,
    workers: Workers,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<ShuffleServiceServer<Shuffler>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET)
    };
    tonic::transport::Server::builder()
        .add_service(ShuffleServiceServer::new(Shuffler(workers)))
        .add_service(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true)))
        .await?;
    Ok(())
}
