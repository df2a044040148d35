//! The real server over loopback.

use std::sync::Arc;
use std::time::Instant;

use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use yates::grpc::Client;
use yates::grpc::proto::{Algorithm, DealRequest, PermuteRequest};

use crate::costly::{REFUSED, requests};
use crate::process::{Running, Server, connect, packed, yates};
use crate::soak::{call, one_thread};
use crate::timing::{duration, table_head};

const REQUESTS: usize = 3000;

/// The seconds to receive `count` packed rows of 52. The client checks that they come in order.
pub async fn receive(client: &Client, count: u64) -> f64 {
    let began = Instant::now();
    let mut bytes = 0;
    let mut messages = client.permute(packed(52, count));
    while let Some(message) = messages.message().await.unwrap() {
        bytes += message.packed.unwrap().data.len() as u64;
    }
    assert_eq!(bytes, 52 * count);
    began.elapsed().as_secs_f64()
}

pub fn client_of(server: &Server) -> Client {
    Client::builder(server.url()).build().unwrap()
}

#[tokio::main(flavor = "current_thread")]
pub async fn memory() {
    table_head(&["packed rows of 52", "time", "server's peak"]);
    for count in [10_000_000, 100_000_000] {
        let server = Server::start("");
        let time = receive(&client_of(&server), count).await;
        println!(
            "| {count} | {} | {:.1} MiB |",
            duration(time),
            server.peak_mib()
        );
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn latency() {
    let server = Server::start("");
    let client = client_of(&server);
    let mut health = HealthClient::new(server.channel().await);
    let mut checks = Vec::new();
    let mut idle = Vec::new();
    let mut loaded = Vec::new();
    let mut secret = Vec::new();
    let mut fresh_deck = DealRequest::default();
    fresh_deck.set_algorithm(Algorithm::Chacha20V2);
    for _ in 0..REQUESTS {
        let began = Instant::now();
        health.check(HealthCheckRequest::default()).await.unwrap();
        checks.push(began.elapsed().as_secs_f64());
        idle.push(receive(&client, 1).await);
        let began = Instant::now();
        let mut messages = client.deal(fresh_deck.clone());
        while messages.message().await.unwrap().is_some() {}
        secret.push(began.elapsed().as_secs_f64());
    }
    let mut bulk: Vec<_> = (0..8)
        .map(|_| {
            yates(&format!(
                "permute 52 -n 1e9 --seed 1 --format raw -o /dev/null --server {}",
                server.url()
            ))
        })
        .map(|mut command| Running(command.spawn().unwrap()))
        .collect();
    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    for _ in 0..REQUESTS {
        loaded.push(receive(&client, 1).await);
    }
    assert!(
        bulk.iter_mut()
            .all(|stream| stream.0.try_wait().unwrap().is_none()),
        "a bulk stream ended early"
    );

    drop(bulk);
    let crowded = beside_large_requests(&server, &client).await;

    let beside_hands = beside_too_many_hands(&server, &client).await;

    table_head(&["request", "median", "p99", "worst"]);
    for (name, mut times) in [
        ("health check", checks),
        ("one row", idle),
        ("one deck with a fresh key", secret),
        ("one row, beside 8 bulk streams", loaded),
        (
            "one row, beside 80 requests with two million strata labels",
            crowded,
        ),
        (
            "600,000 strata labels, beside 48 clients that repeat two million hands in gzip",
            beside_hands,
        ),
    ] {
        times.sort_by(f64::total_cmp);
        let [median, p99, worst] =
            [50, 99, 100].map(|percent| duration(times[(times.len() - 1) * percent / 100]));
        println!("| {name} | {median} | {p99} | {worst} |");
    }
}

/// The times of one-row requests for as long as the large ones last. Those that are refused try again.
async fn beside_large_requests(server: &Server, client: &Client) -> Vec<f64> {
    const SIZE: u32 = 2_000_000;
    let mut request = packed(SIZE, 1);
    request.take = Some(1_000_000);
    request.strata = (0..SIZE).map(|at| at % 100).collect();
    let url = server.url();
    let crowd = std::thread::spawn(move || send_all(&url, vec![request; 80]));
    let mut times = Vec::new();
    while !crowd.is_finished() {
        times.push(receive(client, 1).await);
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
    crowd.join().unwrap();
    times
}

async fn beside_too_many_hands(server: &Server, client: &Client) -> Vec<f64> {
    let mut costly = requests(4 << 20).into_iter();
    let hands = Arc::new(costly.find(|request| request.name == REFUSED).unwrap());
    let rivals = one_thread();
    for _ in 0..48 {
        let (address, hands) = (server.address.clone(), Arc::clone(&hands));
        rivals.spawn(async move {
            let mut sender = connect(&address).await;
            loop {
                sender = sender.ready().await.unwrap();
                call(&mut sender, &hands, None, &mut 0).await;
            }
        });
    }
    let mut request = packed(600_000, 1);
    request.strata = (0..600_000).map(|at| at % 100).collect();
    let mut times = Vec::new();
    for _ in 0..20 {
        let began = Instant::now();
        client.permute(request.clone()).message().await.unwrap();
        times.push(began.elapsed().as_secs_f64());
    }
    rivals.shutdown_background();
    times
}

#[tokio::main(flavor = "current_thread")]
async fn send_all(url: &str, requests: Vec<PermuteRequest>) {
    let mut calls = tokio::task::JoinSet::new();
    for request in requests {
        let mut messages = Client::builder(url).build().unwrap().permute(request);
        calls.spawn(async move { messages.message().await.unwrap().unwrap().count });
    }
    assert!(calls.join_all().await.iter().all(|&count| count == 1));
}
