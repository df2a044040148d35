//! Taking the next connection from a port.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

/// Without a pause, running out of file descriptors would spin the loop.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(250);

pub(crate) async fn next_connection(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => tracing::warn!("cannot accept a connection: {error}"),
        }
        tokio::time::sleep(PAUSE_AFTER_ERROR).await;
    }
}
