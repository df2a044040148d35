//! The server. tonic routes and encodes; the connections are our own, since tonic's can't be bounded
//! in number or timed out while a peer is silent.

mod body;
mod call;
mod connection;
mod deal;
mod gate;
mod job;
mod metrics;
mod permute;
mod service;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

pub(crate) use self::connection::tls_acceptor;
use self::job::Job;
use self::metrics::Metrics;
use self::permute::PermuteJob;
use self::service::Shuffler;
use super::proto::shuffle_service_server::ShuffleServiceServer;
use super::proto::{PermuteRequest, PermuteResponse};
use crate::batch::Workers;

const SERVICE_NAME: &str = <ShuffleServiceServer<()> as NamedService>::NAME;

/// The time that the last statuses get to reach their clients.
const FAREWELL: Duration = Duration::from_secs(1);

/// Ample for a health check or a reflection request.
const SMALL_REQUEST_BYTES: usize = 4096;

/// `docs/server.md` explains each of these.
pub(crate) struct Limits {
    pub streams: u32,
    pub connections: u32,
    pub streams_per_connection: u32,
    pub message_bytes: usize,
    pub long_row_bytes: usize,
    pub rows: Option<u64>,
    pub stall: Duration,
    pub idle: Duration,
    pub grace: Duration,
}

pub(crate) struct Server {
    pub listener: TcpListener,
    pub metrics_listener: Option<TcpListener>,
    pub workers: Workers,
    pub limits: Limits,
    pub tls: Option<TlsAcceptor>,
    pub token: Option<String>,
}

/// What all connections and calls share.
struct State {
    workers: Workers,
    limits: Limits,
    tls: Option<TlsAcceptor>,
    token: Option<String>,
    metrics: Metrics,
    stream_slots: Arc<Semaphore>,
    long_row_kib: Arc<Semaphore>,
    /// The open calls of the shuffle service. Closed once a shutdown has begun.
    calls: TaskTracker,
    /// Cancelled when the grace time is over.
    ending: CancellationToken,
}

impl Server {
    /// Serves until `signal` fires. If it fires again, the grace time is cut short.
    pub async fn run(self, signal: impl AsyncFnMut()) {
        self.run_with::<PermuteJob>(signal).await;
    }

    async fn run_with<P>(self, mut signal: impl AsyncFnMut())
    where
        P: Job<Request = PermuteRequest, Message = PermuteResponse>,
    {
        let Self { listener, metrics_listener, workers, limits, tls, token } = self;
        let state = Arc::new(State {
            stream_slots: Arc::new(Semaphore::new(limits.streams as usize)),
            long_row_kib: Arc::new(Semaphore::new(limits.long_row_bytes >> 10)),
            metrics: Metrics::new(),
            calls: TaskTracker::new(),
            ending: CancellationToken::new(),
            workers,
            limits,
            tls,
            token,
        });
        let (health, routes) = routes::<P>(&state);
        report(&health, ServingStatus::Serving).await;
        if let Some(listener) = metrics_listener {
            tokio::spawn(state.metrics.serve(listener));
        }
        let connections = tokio::spawn(connection::accept(listener, routes, Arc::clone(&state)));

        signal().await;
        state.calls.close();
        report(&health, ServingStatus::NotServing).await;
        tracing::info!(open_streams = state.calls.len(), "shutting down");
        tokio::select! {
            _ = tokio::time::timeout(state.limits.grace, state.calls.wait()) => {}
            () = signal() => {}
        }
        state.ending.cancel();
        tokio::time::timeout(FAREWELL, connections).await.ok();
    }
}

async fn report(health: &HealthReporter, status: ServingStatus) {
    for service in ["", SERVICE_NAME] {
        health.set_service_status(service, status).await;
    }
}

fn routes<P>(state: &Arc<State>) -> (HealthReporter, Routes)
where
    P: Job<Request = PermuteRequest, Message = PermuteResponse>,
{
    const VALID: &str = "the descriptors are compiled in";
    let descriptors = [
        include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin")),
        tonic_health::pb::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
        // Lets grpcurl print error details.
        tonic_types::pb::FILE_DESCRIPTOR_SET,
    ];
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure();
        descriptors
            .into_iter()
            .fold(builder, |builder, set| builder.register_encoded_file_descriptor_set(set))
    };
    let (reporter, health) = tonic_health::server::health_reporter();
    let shuffler = ShuffleServiceServer::new(Shuffler::<P>::default());
    let routes = Routes::new(shuffler.max_decoding_message_size(state.limits.message_bytes))
        .add_service(health.max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(reflection().build_v1().expect(VALID).max_decoding_message_size(SMALL_REQUEST_BYTES))
        .add_service(
            reflection().build_v1alpha().expect(VALID).max_decoding_message_size(SMALL_REQUEST_BYTES),
        );
    (reporter, routes.prepare())
}

#[cfg(test)]
mod tests;
