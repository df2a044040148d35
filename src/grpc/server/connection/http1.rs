//! Telling a client of HTTP/1, such as curl or a browser, what this port speaks.

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use super::http2::{FAREWELL, linger};

pub(crate) const ONLY_GRPC: &str = "This port speaks only gRPC, over HTTP/2. Try grpcurl.\n";
pub(super) const ONLY_GRPC_WITH_TLS: &str =
    "This port speaks only gRPC, over HTTP/2 with TLS. Try grpcurl.\n";

/// TLS offers it only so that such a client gets an answer.
pub(crate) const ALPN_HTTP1: &[u8] = b"http/1.1";

/// Waits for the first bytes. Those of HTTP/1 are a method in capitals, and HTTP/2 has its own, `PRI`.
pub(super) async fn begins_as_http1(socket: &TcpStream) -> bool {
    let mut first = [0; 3];
    let len = socket.peek(&mut first).await.unwrap_or(0);
    first[0].is_ascii_uppercase() && !b"PRI".starts_with(&first[..len])
}

pub(super) async fn refuse(mut io: impl AsyncRead + AsyncWrite + Unpin, text: &str) {
    let response = format!(
        "HTTP/1.1 505 HTTP Version Not Supported\r\ncontent-type: text/plain\r\ncontent-length: {}\r\n\
         connection: close\r\n\r\n{text}",
        text.len()
    );
    if io.write_all(response.as_bytes()).await.is_ok() && io.shutdown().await.is_ok() {
        linger(io, FAREWELL).await;
    }
}
