//! One connection: TLS and HTTP/2, and its end when the peer has gone quiet or has no business here.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tonic::codegen::Service;

use super::stall_timer::{StallTimer, UNTRACKED_BYTES, WatchedBody};
use crate::grpc::server::peer::Peer;

/// The time that the last statuses get to reach their clients.
pub(crate) const FAREWELL: Duration = Duration::from_secs(1);

/// The request bytes that a connection may send ahead of their admission.
const RECEIVE_WINDOW: u32 = 256 << 10;

/// The calls that a client may open and cancel in one breath, beyond its open streams, before that counts
/// as an attack on the connection.
const SPARE_RESETS: usize = 1024;

pub(super) struct Connection {
    pub peer: Arc<Peer>,
    pub router: Router,
}

impl Connection {
    pub async fn run(self, socket: TcpStream) {
        let _leave = scopeguard::guard((), |()| {
            self.peer.closed.cancel();
            self.peer.unauthenticated.lock().remove(&self.peer.number);
        });
        self.peer
            .closed
            .run_until_cancelled(self.secure(socket))
            .await;
    }

    async fn secure(&self, socket: TcpStream) {
        // Nagle's algorithm would hold a small response back for 40 ms.
        socket.set_nodelay(true).ok();
        let Some(tls) = self.peer.state.access().tls.clone() else {
            return self.serve(socket).await;
        };
        // Boxed, so that plain connections don't carry the room for TLS.
        let secured = async {
            match timeout(self.peer.state.config.idle_timeout, tls.accept(socket)).await {
                Ok(Ok(stream)) => self.serve(stream).await,
                Ok(Err(error)) => tracing::debug!("a TLS handshake failed: {error}"),
                Err(_) => tracing::debug!("a TLS handshake timed out"),
            }
        };
        Box::pin(secured).await;
    }

    async fn serve(&self, mut io: impl AsyncRead + AsyncWrite + Unpin) {
        if self.answer(&mut io).await {
            // The client still sends window updates while it reads the last rows. A closed socket would answer
            // them with a reset, and that discards those rows.
            timeout(FAREWELL, tokio::io::copy(&mut io, &mut tokio::io::sink()))
                .await
                .ok();
        }
    }

    /// Says whether it was we who ended the connection, after all of its streams.
    async fn answer(&self, io: impl AsyncRead + AsyncWrite + Unpin) -> bool {
        let config = &self.peer.state.config;
        let (open_streams, changes) = watch::channel(0);
        let service = hyper::service::service_fn(|mut request: hyper::Request<Incoming>| {
            request.extensions_mut().insert(Arc::clone(&self.peer));
            // Boxed, so that its room is freed once the response has begun.
            let response = Box::pin(self.router.clone().call(request));
            async { Ok::<_, Infallible>(WatchedBody::around(response.await?)) }
        });
        let spawner = StreamSpawner {
            open_streams,
            stall: config.stall_timeout,
            closed: self.peer.closed.clone(),
        };
        let connection = http2::Builder::new(spawner)
            .timer(TokioTimer::new())
            .auto_date_header(false)
            .max_concurrent_streams(config.max_streams_per_connection)
            .max_pending_accept_reset_streams(
                config.max_streams_per_connection as usize + SPARE_RESETS,
            )
            .initial_stream_window_size(RECEIVE_WINDOW)
            .initial_connection_window_size(RECEIVE_WINDOW)
            // Larger frames are waited for one by one, so this bounds only how many small ones pile up.
            .max_send_buf_size(2 * UNTRACKED_BYTES)
            // A peer that answers no ping is no different from one that reads nothing.
            .keep_alive_interval(config.stall_timeout)
            .keep_alive_timeout(config.stall_timeout)
            .serve_connection(TokioIo::new(io), service);
        tokio::pin!(connection);
        tokio::select! {
            _ = &mut connection => return false,
            () = self.unused_for(config.idle_timeout, changes.clone()) => {}
            () = self.peer.state.draining.cancelled() => {}
        }
        // Open streams go on, as does a request that crossed the GOAWAY. A peer that ignores it is dropped.
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            ended = connection => ended.is_ok(),
            () = self.unused_for(FAREWELL, changes) => false,
        }
    }

    /// Returns once no stream has been open for `time`. Those of a peer without a token don't count.
    async fn unused_for(&self, time: Duration, mut open_streams: watch::Receiver<usize>) {
        let idle = async {
            while open_streams.wait_for(|&open| open == 0).await.is_ok()
                && timeout(time, open_streams.changed()).await.is_ok()
            {}
        };
        let still_has_no_token = async {
            sleep(time).await;
            self.peer
                .unauthenticated
                .lock()
                .contains_key(&self.peer.number)
        };
        tokio::select! {
            () = idle => {}
            true = still_has_no_token => {}
        }
    }
}

/// Runs each HTTP/2 stream under a stall timer. Dropping a stream's task resets the stream and frees
/// its buffers, which nothing inside a handler can do while the client isn't reading.
#[derive(Clone)]
struct StreamSpawner {
    open_streams: watch::Sender<usize>,
    stall: Duration,
    closed: CancellationToken,
}

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for StreamSpawner {
    fn execute(&self, stream: F) {
        let Self {
            open_streams,
            stall,
            closed,
        } = self.clone();
        open_streams.send_modify(|open| *open += 1);
        // Boxed, since each future around it would otherwise have room for a copy.
        let stream = Box::pin(stream);
        tokio::spawn(async move {
            let _closed = scopeguard::guard((), |()| open_streams.send_modify(|open| *open -= 1));
            closed
                .run_until_cancelled(StallTimer::supervise(stall, stream))
                .await;
        });
    }
}
