//! Ten minutes of the costliest requests, beside a bulk stream and a probe.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper::body::Bytes;
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use yates::grpc::Client;

use crate::costly::{Costly, REFUSED, requests};
use crate::process::{Server, connect, packed};
use crate::server::receive;
use crate::timing::{duration, table_head};

const MINUTES: usize = 10;
const RIVALS: u64 = 32;

/// A rival gives up on each call within this time, by a cancel or by its deadline.
const LONGEST_CALL_MS: u64 = 4000;
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(50);
const PROBE_INTERVAL: Duration = Duration::from_millis(20);

/// How the calls of each request ended: answered, cut off before any message, and refused.
type Endings = BTreeMap<&'static str, [u64; 3]>;

#[derive(Default)]
struct Findings {
    endings: Mutex<Endings>,
    bulk_rows: AtomicU64,
    row_times: Mutex<Vec<f64>>,
    health_times: Mutex<Vec<f64>>,
}

pub fn usual_limits() {
    soak("", 4 << 20);
}

pub fn small_limits() {
    soak(
        "--max-memory 64MiB --max-message-size 1MiB --max-streams 64",
        1 << 20,
    );
}

/// Each sort of client has a thread of its own, so that only the server can hold it up.
pub fn one_thread() -> Runtime {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).enable_all().build().unwrap()
}

fn soak(flags: &str, message_limit: usize) {
    let server = Server::start(flags);
    let findings = Arc::new(Findings::default());
    let alone = {
        let runtime = one_thread();
        runtime.spawn(read_bulk(server.url(), Arc::clone(&findings)));
        std::thread::sleep(Duration::from_secs(10));
        findings.bulk_rows.load(Relaxed) as f64 / 10.0
    };

    let [rivals, bulk, probes] = [(); 3].map(|()| one_thread());
    let costly: Arc<[Costly]> = requests(message_limit).into();
    let rival = |seed| {
        pester(
            server.address.clone(),
            Arc::clone(&costly),
            seed,
            Arc::clone(&findings),
        )
    };
    let mut clients = Vec::from_iter((0..RIVALS).map(|seed| rivals.spawn(rival(seed))));
    // The stream comes late, when the others have taken what memory they can.
    std::thread::sleep(Duration::from_secs(3));
    clients.push(bulk.spawn(read_bulk(server.url(), Arc::clone(&findings))));
    clients.push(probes.spawn(probe(server.url(), Arc::clone(&findings))));

    table_head(&[
        "minute",
        "bulk, of its rate alone",
        "median memory",
        "peak so far",
    ]);
    for minute in 1..=MINUTES {
        let rows_before = findings.bulk_rows.load(Relaxed);
        let began = Instant::now();
        let mut resident = Vec::new();
        while began.elapsed().as_secs() < 60 {
            resident.push(server.process.resident_mib());
            std::thread::sleep(Duration::from_millis(100));
        }
        assert!(
            !clients.iter().any(|client| client.is_finished()),
            "a client has failed"
        );
        let rate =
            (findings.bulk_rows.load(Relaxed) - rows_before) as f64 / began.elapsed().as_secs_f64();
        let median = percentile(&mut resident, 50);
        println!(
            "| {minute} | 1/{:.1} | {median:.0} MiB | {:.0} MiB |",
            alone / rate,
            server.peak_mib()
        );
    }
    drop((rivals, bulk, probes));
    println!(
        "\nAlone, the stream gets {:.1} million rows a second. The printed bound is {} MiB.\n",
        alone / 1e6,
        server.bound_mib()
    );
    report(&findings);
}

fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

fn report(findings: &Findings) {
    table_head(&["probe", "median", "p99", "worst"]);
    for (name, times) in [
        ("one row", &findings.row_times),
        ("health check", &findings.health_times),
    ] {
        let mut times = times.lock().unwrap();
        let shown = [50, 99, 100].map(|percent| duration(percentile(&mut times, percent)));
        println!("| {name} | {} |", shown.join(" | "));
    }
    println!();
    table_head(&[
        "request",
        "answered",
        "cut off before a message",
        "refused for memory",
    ]);
    for (name, [answered, cut_off, refused]) in &*findings.endings.lock().unwrap() {
        println!("| {name} | {answered} | {cut_off} | {refused} |");
    }
}

/// It retries nothing, so that a refusal can't hide in the figures.
fn client_at(url: &str) -> Client {
    Client::builder(url)
        .retry_for(Duration::ZERO)
        .build()
        .unwrap()
}

async fn read_bulk(url: String, findings: Arc<Findings>) {
    let mut messages = client_at(&url).permute(packed(52, 1 << 60));
    while let Some(message) = messages.message().await.unwrap() {
        findings.bulk_rows.fetch_add(message.count.into(), Relaxed);
    }
}

async fn probe(url: String, findings: Arc<Findings>) {
    let client = client_at(&url);
    let endpoint = tonic::transport::Endpoint::from_shared(url).unwrap();
    let mut health = HealthClient::new(endpoint.connect().await.unwrap());
    loop {
        let time = receive(&client, 1).await;
        findings.row_times.lock().unwrap().push(time);
        sleep(PROBE_INTERVAL).await;
        let began = Instant::now();
        health.check(HealthCheckRequest::default()).await.unwrap();
        findings
            .health_times
            .lock()
            .unwrap()
            .push(began.elapsed().as_secs_f64());
        sleep(PROBE_INTERVAL).await;
    }
}

async fn pester(address: String, costly: Arc<[Costly]>, seed: u64, findings: Arc<Findings>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut sender = connect(&address).await;
    loop {
        let request = &costly[random.usize(..costly.len())];
        let patience = random.u64(1..LONGEST_CALL_MS);
        let deadline = random.bool().then_some(patience);
        let cancel_after = Duration::from_millis(if deadline.is_some() {
            10 * LONGEST_CALL_MS
        } else {
            patience
        });
        sender = sender.ready().await.unwrap();
        let mut bytes = 0;
        let status = timeout(
            cancel_after,
            call(&mut sender, request, deadline, &mut bytes),
        )
        .await;
        let status = status.unwrap_or_else(|_| Status::cancelled(""));
        let ending = match status.code() {
            Code::ResourceExhausted => 2,
            Code::Ok | Code::Cancelled | Code::DeadlineExceeded => usize::from(bytes == 0),
            Code::InvalidArgument if request.name == REFUSED => 0,
            _ => panic!("{} is not valid: {status}", request.name),
        };
        findings
            .endings
            .lock()
            .unwrap()
            .entry(request.name)
            .or_default()[ending] += 1;
        if status.code() == Code::ResourceExhausted {
            sleep(PAUSE_AFTER_REFUSAL).await;
        }
    }
}

/// Reads the response without decoding it, so that the rivals leave the CPU to the server.
pub async fn call(
    sender: &mut h2::client::SendRequest<Bytes>,
    request: &Costly,
    deadline_ms: Option<u64>,
    bytes_read: &mut usize,
) -> Status {
    let mut head = hyper::Request::post(format!(
        "http://127.0.0.1/yates.v1.ShuffleService/{}",
        request.method
    ))
    .header("content-type", "application/grpc")
    .header("grpc-encoding", "gzip");
    if let Some(deadline) = deadline_ms {
        head = head.header("grpc-timeout", format!("{deadline}m"));
    }
    let (response, mut upload) = sender.send_request(head.body(()).unwrap(), false).unwrap();
    upload.send_data(request.body.clone(), true).unwrap();
    let (head, mut body) = response.await.unwrap().into_parts();
    if let Some(status) = Status::from_header_map(&head.headers) {
        return status;
    }
    while let Some(data) = body.data().await {
        let len = data.unwrap().len();
        *bytes_read += len;
        body.flow_control().release_capacity(len).unwrap();
    }
    Status::from_header_map(&body.trailers().await.unwrap().unwrap()).unwrap()
}
