//! The real server over loopback.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Instant;

use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use yates::grpc::Client;

use crate::process::{Running, Server, packed, yates};
use crate::timing::{duration, seconds, table_head};

const REQUESTS: usize = 3000;

/// The seconds to receive `count` packed rows of 52. The client checks that they come in order.
async fn receive(client: &Client, count: u64) -> f64 {
    let (began, mut bytes) = (Instant::now(), 0);
    let mut messages = client.permute(packed(52, count));
    while let Some(message) = messages.message().await.unwrap() {
        bytes += message.packed.unwrap().data.len() as u64;
    }
    assert_eq!(bytes, 52 * count);
    began.elapsed().as_secs_f64()
}

fn client_of(server: &Server) -> Client {
    Client::builder(server.url()).build().unwrap()
}

#[tokio::main(flavor = "current_thread")]
pub async fn memory() {
    table_head(&["packed rows of 52", "time", "server's peak"]);
    for count in [10_000_000, 100_000_000] {
        let server = Server::start("");
        let time = receive(&client_of(&server), count).await;
        println!("| {count} | {} | {:.1} MiB |", duration(time), server.peak_mib());
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn throughput() {
    const ROWS: u64 = 10_000_000;
    let server = Server::start("");
    let client = client_of(&server);
    let (mut ours, mut tcp) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..10 {
        ours = ours.min(receive(&client, ROWS).await);
        tcp = tcp.min(raw_tcp(52 * ROWS as usize));
    }
    table_head(&["packed rows of 52", "raw TCP", "×"]);
    let [ours, tcp] = [ours, tcp].map(|time| 52.0 * ROWS as f64 / time / 1e9);
    println!("| {ours:.2} GB/s | {tcp:.2} GB/s | {:.2} |", ours / tcp);
}

/// The seconds to move `bytes` of one ready-made chunk from one thread to another.
fn raw_tcp(bytes: usize) -> f64 {
    const CHUNK: usize = 256 << 10;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut receiver = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let mut sender = listener.accept().unwrap().0;
    let (sent, mut received) = (vec![1; CHUNK], vec![0; CHUNK]);
    std::thread::scope(|scope| {
        scope.spawn(|| (0..bytes / CHUNK).for_each(|_| sender.write_all(&sent).unwrap()));
        seconds(|| (0..bytes / CHUNK).for_each(|_| receiver.read_exact(&mut received).unwrap()))
    })
}

#[tokio::main(flavor = "current_thread")]
pub async fn latency() {
    let server = Server::start("");
    let (client, mut health) = (client_of(&server), HealthClient::new(server.channel().await));
    let (mut checks, mut idle, mut loaded) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..REQUESTS {
        let began = Instant::now();
        health.check(HealthCheckRequest::default()).await.unwrap();
        checks.push(began.elapsed().as_secs_f64());
        idle.push(receive(&client, 1).await);
    }
    let mut bulk: Vec<_> = (0..8)
        .map(|_| {
            yates(&format!("permute 52 -n 1e9 --seed 1 --format raw -o /dev/null --server {}", server.url()))
        })
        .map(|mut command| Running(command.spawn().unwrap()))
        .collect();
    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    for _ in 0..REQUESTS {
        loaded.push(receive(&client, 1).await);
    }
    assert!(
        bulk.iter_mut().all(|stream| stream.0.try_wait().unwrap().is_none()),
        "a bulk stream ended early"
    );

    table_head(&["request", "median", "p99"]);
    for (name, mut times) in
        [("health check", checks), ("one row", idle), ("one row, beside 8 bulk streams", loaded)]
    {
        times.sort_by(f64::total_cmp);
        println!("| {name} | {} | {} |", duration(times[REQUESTS / 2]), duration(times[REQUESTS * 99 / 100]));
    }
}
