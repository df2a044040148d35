//! One connection: TLS and HTTP/2, and its end when the peer has gone quiet, has no business here or has stayed long.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures_util::future::OptionFuture;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic::codegen::Service;

use super::body::{UNTRACKED_BYTES, WatchedBody};
use super::http1::{self, ALPN_HTTP1, ONLY_GRPC, ONLY_GRPC_WITH_TLS};
use super::stall_timer::StallTimer;
use crate::grpc::jitter::jittered;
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
        let state = &self.peer.state;
        let first_bytes = timeout(state.config.idle_timeout, http1::begins_as_http1(&socket));
        let Some(Ok(is_http1)) = state.draining.run_until_cancelled(first_bytes).await else {
            return;
        };
        let tls = state.access().tls.clone();
        match tls {
            None if is_http1 => http1::refuse(socket, ONLY_GRPC).await,
            Some(_) if is_http1 => http1::refuse(socket, ONLY_GRPC_WITH_TLS).await,
            None => self.serve(socket).await,
            // Boxed, so that plain connections don't carry the room for TLS.
            Some(tls) => Box::pin(self.serve_tls(tls, socket)).await,
        }
    }

    async fn serve_tls(&self, tls: TlsAcceptor, socket: TcpStream) {
        match timeout(self.peer.state.config.idle_timeout, tls.accept(socket)).await {
            Ok(Ok(stream)) if stream.get_ref().1.alpn_protocol() == Some(ALPN_HTTP1) => {
                http1::refuse(stream, ONLY_GRPC_WITH_TLS).await
            }
            Ok(Ok(stream)) => self.serve(stream).await,
            Ok(Err(error)) => tracing::debug!("a TLS handshake failed: {error}"),
            Err(_) => tracing::debug!("a TLS handshake timed out"),
        }
    }

    async fn serve(&self, mut io: impl AsyncRead + AsyncWrite + Unpin) {
        if let Some(time) = self.answer(&mut io).await {
            linger(io, time).await;
        }
    }

    /// If it was we who ended the connection, after all of its streams, says how long the client may still read.
    async fn answer(&self, io: impl AsyncRead + AsyncWrite + Unpin) -> Option<Duration> {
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
        let idle = self.unused_for(config.idle_timeout, changes.clone());
        let unwanted = self.peer.state.draining.run_until_cancelled(idle);
        let age = config.max_connection_age.map(|age| jittered(age, 0.9..1.1));
        let age = OptionFuture::from(age.map(sleep));
        tokio::pin!(connection, unwanted, age);
        // After a GOAWAY, open streams go on, as does a request that crossed it.
        let mut is_retired = false;
        loop {
            tokio::select! {
                // A retired connection's client may be slow to read its last rows, and there is no hurry.
                ended = &mut connection => return (is_retired && ended.is_ok()).then_some(config.idle_timeout),
                Some(()) = &mut age, if !is_retired => connection.as_mut().graceful_shutdown(),
                _ = &mut unwanted => break,
            }
            is_retired = true;
        }
        connection.as_mut().graceful_shutdown();
        // A peer that ignores it is dropped.
        tokio::select! {
            ended = connection => ended.is_ok().then_some(FAREWELL),
            () = self.unused_for(FAREWELL, changes) => None,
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

/// Waits for the client to close. It still sends while it reads the last bytes, and a closed socket would answer
/// that with a reset, which discards those bytes.
pub(super) async fn linger(mut io: impl AsyncRead + Unpin, time: Duration) {
    timeout(time, tokio::io::copy(&mut io, &mut tokio::io::sink()))
        .await
        .ok();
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
