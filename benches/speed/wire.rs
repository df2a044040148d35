//! What a stream of packed rows costs beyond making them and moving their bytes.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use nix::sys::resource::UsageWho::RUSAGE_SELF;

use crate::process::{Server, yates};
use crate::server::{client_of, receive};
use crate::timing::{duration, seconds, table_head};
use crate::usage::{Usage, usage_of, usage_of_command};

fn permute(size: u64, rows: u64, flags: &str) -> Command {
    yates(&format!(
        "permute {size} -n {rows} --seed 1 --format raw {flags}"
    ))
}

/// This process as the client of `server`, and the seconds by the clock.
fn rust_client(server: &Server, rows: u64) -> (Usage, f64) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let mut time = 0.0;
    let usage = usage_of(RUSAGE_SELF, || {
        time = runtime.block_on(async { receive(&client_of(server), rows).await })
    });
    (usage, time)
}

pub fn cpu_time() {
    const ROWS: u64 = 40_000_000;
    let server = Server::start("");
    // The client's seconds, and the server's meanwhile.
    let with_server = |client: &mut dyn FnMut() -> f64| {
        let before = server.cpu_ticks();
        [client(), (server.cpu_ticks() - before) as f64 / 100.0]
    };
    let mut making = f64::INFINITY;
    let mut tcp = f64::INFINITY;
    let mut clock = [f64::INFINITY; 2];
    let mut best = [[f64::INFINITY; 2]; 2];
    for _ in 0..5 {
        making = making.min(usage_of_command(permute(52, ROWS, "--threads 1")).seconds);
        let raw = || clock[0] = clock[0].min(raw_tcp(52 * ROWS as usize));
        tcp = tcp.min(usage_of(RUSAGE_SELF, raw).seconds);
        let library = with_server(&mut || {
            let (usage, time) = rust_client(&server, ROWS);
            clock[1] = clock[1].min(time);
            usage.seconds
        });
        let remote = format!("--server {}", server.address);
        let command = with_server(&mut || usage_of_command(permute(52, ROWS, &remote)).seconds);
        for (best, times) in best.iter_mut().zip([library, command]) {
            if times[0] + times[1] < best[0] + best[1] {
                *best = times;
            }
        }
    }
    table_head(&[
        "client",
        "its CPU time",
        "the server's",
        "making the row",
        "raw TCP, both ends",
        "×",
    ]);
    for (name, [client, server]) in ["the Rust client", "the command"].into_iter().zip(best) {
        let times = [client, server, making, tcp]
            .map(|time| duration(time / ROWS as f64))
            .join(" | ");
        println!(
            "| {name} | {times} | {:.2} |",
            (client + server) / (making + tcp)
        );
    }
    let [tcp, ours] = clock.map(|time| 52.0 * ROWS as f64 / time / 1e9);
    println!("\nBy the clock, the Rust client gets {ours:.2} GB/s, and raw TCP {tcp:.2} GB/s.");
}

/// The seconds to move `bytes` of one ready-made chunk from one thread to another.
fn raw_tcp(bytes: usize) -> f64 {
    const CHUNK: usize = 256 << 10;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut receiver = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let mut sender = listener.accept().unwrap().0;
    let sent = vec![1; CHUNK];
    let mut received = vec![0; CHUNK];
    std::thread::scope(|scope| {
        scope.spawn(|| (0..bytes / CHUNK).for_each(|_| sender.write_all(&sent).unwrap()));
        seconds(|| (0..bytes / CHUNK).for_each(|_| receiver.read_exact(&mut received).unwrap()))
    })
}

pub fn page_faults() {
    table_head(&["page faults of", "in 2 × 10^8 values", "in 2 × 10^9"]);
    let print = |name: &str, faults: &dyn Fn(u64) -> i64| {
        println!(
            "| {name} | {} | {} |",
            faults(200_000_000),
            faults(2_000_000_000)
        );
    };
    for size in [52, 1000, 1_000_000] {
        print(&format!("the command, size {size}"), &|values| {
            usage_of_command(permute(size, values / size, "")).page_faults
        });
    }
    print("the server, size 52", &|values| {
        let server = Server::start("");
        rust_client(&server, values / 52);
        server.process.page_faults() as i64
    });
    let server = Server::start("");
    // The command uses the Rust client, and its process is fresh where this one is not.
    for size in [52, 1_000_000] {
        let remote = format!("--server {}", server.address);
        let faults = |values| usage_of_command(permute(size, values / size, &remote)).page_faults;
        print(&format!("the Rust client, size {size}"), &faults);
    }
}
