//! The embedded server, with every setting of the second release.

use std::path::PathBuf;
use std::time::Duration;

use tokio::net::TcpListener;
use yates::Error;
use yates::grpc::Client;
use yates::grpc::server::{Config, Server};

use crate::process::packed;

#[tokio::test]
async fn a_server_inside_a_program() -> Result<(), Box<dyn std::error::Error>> {
    let tokens = tempfile::NamedTempFile::new()?;
    std::fs::write(&tokens, "old\n")?;
    let mut config = Config::default();
    config.threads = Some(1usize);
    config.max_streams = 9u32;
    config.max_connections = 9u32;
    config.max_streams_per_connection = 9u32;
    config.max_message_size = 1usize << 20;
    config.max_memory = Some(64usize << 20);
    config.long_row_memory = Some(32usize << 20);
    config.max_rows = Some(99u64);
    config.max_tries = Some(999u64);
    config.stall_timeout = Duration::from_secs(60);
    config.idle_timeout = Duration::from_secs(60);
    config.grace = Duration::from_secs(1);
    config.tls_cert = None::<PathBuf>;
    config.tls_key = None::<PathBuf>;
    config.token_file = Some(tokens.path().to_owned());
    let server: Server = Server::new(config.clone())?;
    std::fs::write(&tokens, "new\n")?;
    let reloaded: Result<(), Error> = server.reload();
    reloaded?;

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let metrics = TcpListener::bind("127.0.0.1:0").await?;
    let client = Client::builder(listener.local_addr()?.to_string()).token("new".to_owned()).build()?;
    let mut answer = Ok(None);
    let call = async { answer = client.permute(packed(5, 1)).message().await };
    let observer = server.clone();
    let counting = tokio::spawn(async move { observer.serve_metrics(metrics).await });
    server.serve(listener, call).await?;
    counting.await?;
    assert_eq!(answer?.unwrap().packed.unwrap().data[..], [4, 1, 2, 0, 3]);

    config.max_streams = 0;
    assert!(matches!(Server::new(config), Err(Error::Invalid { .. })));
    Ok(())
}
