//! A Yates server inside a program of your own, which then asks it for a row.
//!
//!     cargo run --example embed

use yates::grpc::Client;
use yates::grpc::proto::PermuteRequest;
use yates::grpc::server::{Config, Server};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut config = Config::default();
    config.max_rows = Some(1_000_000);
    let server = Server::new(config)?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let client = Client::builder(listener.local_addr()?.to_string()).build()?;

    let mut request = PermuteRequest::default();
    request.size = 5;
    request.seed = Some(1);
    let mut answer = Ok(None);
    // The server shuts down when the future is done: here a call, and in a service usually a signal.
    server
        .serve(listener, async {
            answer = client.permute(request).message().await
        })
        .await?;
    println!(
        "{:?}",
        answer?.ok_or("there is no row")?.permutations[0].values
    );
    Ok(())
}
