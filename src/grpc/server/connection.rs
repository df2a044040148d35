//! Accepting connections, and ending those whose peer has gone quiet.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http2;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::{TlsAcceptor, rustls};
use tokio_util::task::TaskTracker;
use tonic::service::Routes;

use super::body::Patience;
use super::{FAREWELL, State, gate};
use crate::Error;

/// Without a pause, running out of file descriptors would spin the accept loop.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(250);

pub(crate) fn tls_acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor, Error> {
    let unusable = |field, path: &Path, error: &dyn std::error::Error| {
        Error::invalid(field, format!("cannot use {field} {}: {error}", path.display()))
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.map_err(|error| unusable("tls-cert", certificate, &error))?;
    let key = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable("tls-key", key, &error))?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let provider = rustls::crypto::ring::default_provider();
    let mut config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .map_err(|error| unusable("tls-cert", certificate, &error))?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

/// Accepts until the server is ending, and then waits for the connections to close.
pub(super) async fn accept(listener: TcpListener, routes: Routes, state: Arc<State>) {
    let connections = TaskTracker::new();
    while let Some(accepted) = state.ending.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((_, peer)) if connections.len() >= state.limits.connections as usize => {
                tracing::warn!(%peer, "refused a connection: max-connections is {}", state.limits.connections);
            }
            Ok((socket, _)) => drop(connections.spawn(secure(socket, routes.clone(), Arc::clone(&state)))),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

async fn secure(socket: TcpStream, routes: Routes, state: Arc<State>) {
    // Nagle's algorithm would hold a small response back for 40 ms.
    socket.set_nodelay(true).ok();
    let Some(tls) = &state.tls else { return serve(socket, routes, state).await };
    match timeout(state.limits.idle, tls.accept(socket)).await {
        Ok(Ok(stream)) => serve(stream, routes, state).await,
        Ok(Err(error)) => tracing::debug!("a TLS handshake failed: {error}"),
        Err(_) => tracing::debug!("a TLS handshake timed out"),
    }
}

async fn serve(io: impl AsyncRead + AsyncWrite + Unpin, routes: Routes, state: Arc<State>) {
    let (open_streams, changes) = watch::channel(0);
    let service = hyper::service::service_fn(|request| {
        let response = gate::handle(request, routes.clone(), Arc::clone(&state));
        async { Ok::<_, Infallible>(response.await) }
    });
    let connection = http2::Builder::new(StreamSpawner { open_streams, stall: state.limits.stall })
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .max_concurrent_streams(state.limits.streams_per_connection)
        // A peer that answers no ping is no different from one that reads nothing.
        .keep_alive_interval(state.limits.stall)
        .keep_alive_timeout(state.limits.stall)
        .serve_connection(TokioIo::new(io), service);
    tokio::pin!(connection);
    tokio::select! {
        _ = &mut connection => return,
        () = idle_for(state.limits.idle, changes.clone()) => {}
        () = state.ending.cancelled() => {}
    }
    // A request that crossed the GOAWAY is still served. A peer that ignores it is dropped.
    connection.as_mut().graceful_shutdown();
    tokio::select! {
        _ = connection => {}
        () = idle_for(FAREWELL, changes) => {}
    }
}

/// Returns once no stream has been open for `time`.
async fn idle_for(time: Duration, mut open_streams: watch::Receiver<usize>) {
    while open_streams.wait_for(|&open| open == 0).await.is_ok()
        && timeout(time, open_streams.changed()).await.is_ok()
    {}
}

/// Runs each HTTP/2 stream under a stall timer. Dropping a stream's task resets the stream and frees
/// its buffers, which nothing inside a handler can do while the client isn't reading.
#[derive(Clone)]
struct StreamSpawner {
    open_streams: watch::Sender<usize>,
    stall: Duration,
}

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for StreamSpawner {
    fn execute(&self, stream: F) {
        let Self { open_streams, stall } = self.clone();
        open_streams.send_modify(|open| *open += 1);
        tokio::spawn(async move {
            let _closed = scopeguard::guard((), |()| open_streams.send_modify(|open| *open -= 1));
            Patience::supervise(stall, stream).await;
        });
    }
}
