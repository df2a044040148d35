//! The real server with work that panics or waits, which no request can provoke.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::net::TcpListener;
use tokio_stream::StreamExt;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use super::codec::Replies;
use super::preface::Preface;
use super::readable::RowEncoder;
use super::rows::replies;
use super::start::{Begin, Delivery};
use super::{Bytes, Failure, ShuffleService, Shuffler, permute, respond};
use crate::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use crate::grpc::proto::{DealRequest, PermuteRequest};
use crate::grpc::server::call::Call;
use crate::grpc::server::config::LARGE_REQUESTS;
use crate::grpc::server::scheduler::Length;
use crate::grpc::server::state::State;
use crate::grpc::server::{Config, Server, routes};
use crate::request::{Batch, Plan};

/// The service, with another way to begin `Permute`.
struct Rigged(Begin);

#[tonic::async_trait]
impl ShuffleService for Rigged {
    type PermuteStream = <Shuffler as ShuffleService>::PermuteStream;
    type DealStream = <Shuffler as ShuffleService>::DealStream;
    type TallyStream = <Shuffler as ShuffleService>::TallyStream;

    async fn permute(
        &self,
        request: Request<Bytes>,
    ) -> Result<Response<Self::PermuteStream>, Status> {
        respond(
            super::start(
                request,
                |bytes| super::decode(bytes, |_: &PermuteRequest| Ok(Delivery::default())),
                self.0,
            )
            .await,
            Failure::into_status,
        )
    }

    async fn deal(&self, request: Request<Bytes>) -> Result<Response<Self::DealStream>, Status> {
        Shuffler.deal(request).await
    }

    async fn tally(&self, request: Request<Bytes>) -> Result<Response<Self::TallyStream>, Status> {
        Shuffler.tally(request).await
    }
}

/// Calls a function in place of encoding.
struct Visitor<F>(F);

impl<F: Fn(&Batch) + Send + Sync + 'static> RowEncoder for Visitor<F> {
    fn row_bytes(&self) -> usize {
        0
    }

    fn encode(&self, batch: &Batch, _: &mut &mut [u8]) {
        self.0(batch);
    }
}

fn replies_visiting(
    plan: &Plan,
    preface: Preface,
    call: &Arc<Call>,
    visit: impl Fn(&Batch) + Send + Sync + 'static,
) -> Result<Replies, Failure> {
    replies(plan, Some(Visitor(visit)), preface, permute::describe, call)
}

/// With the first a later chunk panics, and with the second the call's start.
const CURSED_SEEDS: [u64; 2] = [13, 14];

fn begin_cursed(
    plan: &Plan,
    _: Delivery,
    preface: Preface,
    call: &Arc<Call>,
) -> Result<Replies, Failure> {
    let seed = preface.seed.unwrap();
    assert_ne!(seed, CURSED_SEEDS[1]);
    replies_visiting(plan, preface, call, move |batch| {
        assert!(seed != CURSED_SEEDS[0] || batch.rows().any(|row| row.index == 0));
    })
}

/// It has one worker.
async fn start(begin: Begin) -> (Arc<State>, ShuffleServiceClient<Channel>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let config = Config {
        threads: Some(1),
        ..Default::default()
    };
    let state = Arc::new(State::new(config).unwrap());
    let server = Server {
        router: routes::router(&state, Rigged(begin)),
        state: Arc::clone(&state),
    };
    tokio::spawn(async move { server.serve(listener, std::future::pending()).await });
    (state, ShuffleServiceClient::connect(url).await.unwrap())
}

/// Keeps the thread for tasks of this length busy until the result is dropped.
fn occupy(state: &State, length: Length) -> impl Sized + use<> {
    let (release, held) = std::sync::mpsc::channel::<()>();
    let account = state.scheduler.open_account();
    account.run(length, move || held.recv()).now_or_never();
    release
}

fn is_memory_free(state: &State) -> bool {
    let budgets = &state.budgets;
    let all = state.config.long_row_bytes();
    budgets.reserve(&budgets.for_call(), all).is_ok()
}

async fn until(what: &str, happened: impl Fn() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(
            began.elapsed().as_secs() < 30,
            "waited in vain until {what}"
        );
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

fn with_strata(size: u32) -> PermuteRequest {
    PermuteRequest {
        size,
        take: Some(1),
        strata: vec![0; size as usize],
        ..Default::default()
    }
}

#[tokio::test]
async fn a_cancelled_call_frees_its_memory_without_waiting_for_a_worker() {
    let (state, stub) = start(permute::begin).await;
    let _busy = occupy(&state, Length::Long);
    let long_row = PermuteRequest {
        size: 1_000_000,
        ..Default::default()
    };
    // One waits to be decoded, and the other for its first row.
    for request in [with_strata(3_000_000), long_row] {
        let is_large = !request.strata.is_empty();
        let mut stub = stub.clone();
        let call =
            tokio::spawn(async move { stub.permute(request).await?.get_mut().message().await });
        until("it holds memory", || !is_memory_free(&state)).await;
        until("it has been read", || {
            !is_large || state.large_requests.available_permits() < LARGE_REQUESTS
        })
        .await;
        call.abort();
        until("the memory is free", || is_memory_free(&state)).await;
        until("the call has ended", || state.calls.is_empty()).await;
    }
}

#[tokio::test]
async fn memory_stays_charged_while_a_worker_has_it() {
    static MEETING: Barrier = Barrier::new(2);
    let (state, mut stub) = start(|plan, _, preface, call| {
        replies_visiting(plan, preface, call, |_| {
            MEETING.wait();
            MEETING.wait();
        })
    })
    .await;
    let long_row = PermuteRequest {
        size: 1_000_000,
        ..Default::default()
    };
    let response = stub.permute(long_row).await.unwrap();
    tokio::task::spawn_blocking(|| MEETING.wait())
        .await
        .unwrap();
    drop(response);
    until("the call has ended", || state.calls.is_empty()).await;
    let was_free = is_memory_free(&state);
    MEETING.wait();
    assert!(!was_free);
    until("the memory is free", || is_memory_free(&state)).await;
}

#[tokio::test]
async fn small_requests_wait_for_no_large_one_even_if_they_are_compressed() {
    let (state, stub) = start(permute::begin).await;
    let _busy = occupy(&state, Length::Long);
    let _large = state
        .large_requests
        .acquire_many(LARGE_REQUESTS as u32)
        .await;
    let search = DealRequest {
        game: "bridge".into(),
        condition: "hcp(north) > 12".into(),
        ..Default::default()
    };
    let mut stub = stub.send_compressed(Gzip);
    let calls = async {
        let mut row = stub.permute(with_strata(5000)).await.unwrap().into_inner();
        assert_eq!(row.message().await.unwrap().unwrap().count, 1);
        let mut deal = stub.deal(search).await.unwrap().into_inner();
        while deal.message().await.unwrap().unwrap().count == 0 {}
    };
    tokio::time::timeout(Duration::from_secs(30), calls)
        .await
        .unwrap();
}

#[tokio::test]
async fn a_request_of_up_to_half_a_message_does_not_queue_behind_larger_ones() {
    let (state, stub) = start(permute::begin).await;
    let _large = state
        .large_requests
        .acquire_many(LARGE_REQUESTS as u32)
        .await;
    let mut stub = stub.send_compressed(Gzip);
    let call = tokio::time::timeout(Duration::from_secs(30), stub.permute(with_strata(600_000)));
    call.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_request_with_large_tables_gets_its_first_row_in_the_same_turn() {
    static HAS_ROW: AtomicBool = AtomicBool::new(false);
    let (_, mut stub) = start(|plan, _, preface, call| {
        let replies = replies_visiting(plan, preface, call, |_| HAS_ROW.store(true, Relaxed));
        assert!(HAS_ROW.load(Relaxed));
        replies
    })
    .await;
    stub.permute(with_strata(1_000_000)).await.unwrap();
}

#[tokio::test]
async fn two_million_hands_are_refused_with_no_help_from_a_worker() {
    let (state, stub) = start(permute::begin).await;
    let _busy = occupy(&state, Length::Long);
    let request = DealRequest {
        hands: vec![Default::default(); 2_097_000],
        ..Default::default()
    };
    let mut stub = stub.send_compressed(Gzip);
    let call = tokio::time::timeout(Duration::from_secs(30), stub.deal(request));
    let status = call.await.unwrap().unwrap_err();
    assert!(
        status.message().contains("1001 or more entries of hands"),
        "{status}"
    );
}

#[tokio::test]
async fn a_small_call_needs_no_other_thread() {
    let (state, mut stub) = start(permute::begin).await;
    let _busy =
        [Length::Long, Length::Ordinary, Length::Brief].map(|length| occupy(&state, length));
    let call = async {
        stub.deal(DealRequest::default())
            .await?
            .get_mut()
            .message()
            .await
    };
    let message = tokio::time::timeout(Duration::from_secs(30), call).await;
    assert_eq!(message.unwrap().unwrap().unwrap().count, 1);
}

#[tokio::test]
async fn a_panic_fails_its_own_stream_and_no_other() {
    let (_, stub) = start(begin_cursed).await;
    let count_rows = async |seed| {
        let request = PermuteRequest {
            size: 52,
            seed: Some(seed),
            count: Some(50_000),
            ..Default::default()
        };
        let response = stub.clone().permute(request).await;
        let stream = response.map_err(|status| status.code())?.into_inner();
        let counts: Result<Vec<_>, _> = stream
            .map(|message| message.map(|message| message.count))
            .collect()
            .await;
        counts
            .map(|counts| counts.iter().sum::<u32>())
            .map_err(|status| status.code())
    };
    for seed in CURSED_SEEDS {
        assert_eq!(
            tokio::join!(count_rows(seed), count_rows(1)),
            (Err(tonic::Code::Internal), Ok(50_000))
        );
    }
    assert_eq!(count_rows(2).await, Ok(50_000));
}
