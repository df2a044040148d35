//! The real server over loopback.

use std::time::Instant;

use crate::process::{Server, packed};
use crate::timing::{duration, table_head};

#[tokio::main(flavor = "current_thread")]
pub async fn memory() {
    table_head(&["packed rows of 52", "time", "server's peak"]);
    for count in [10_000_000, 100_000_000] {
        let server = Server::start("");
        let (began, mut received) = (Instant::now(), 0);
        let mut stream = server.stub().await.permute(packed(52, count)).await.unwrap().into_inner();
        while let Some(message) = stream.message().await.unwrap() {
            assert_eq!(message.start, Some(received));
            received += message.packed.unwrap().data.len() as u64 / 52;
        }
        assert_eq!(received, count);
        println!("| {count} | {} | {:.1} MiB |", duration(began.elapsed().as_secs_f64()), server.peak_mib());
    }
}
