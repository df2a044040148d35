//! A server that can be embedded. `yates serve` is this with flags and signals.
//!
//! `service` is the one that tonic generates, and `routes` puts it behind the `layers` that hold the policies. The
//! loop of `connection`s is our own, since tonic's can't be bounded in number or timed out while a peer is silent.
//! `docs/architecture.md` shows which task owns what.

mod access;
mod budget;
mod call;
mod config;
mod connection;
mod failure;
mod health;
mod layers;
mod memory;
mod metrics;
mod monitor;
mod peer;
mod record;
mod reflection;
mod routes;
mod scheduler;
mod service;
mod state;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::net::TcpListener;
use tokio::time::timeout;

pub use self::config::Config;
use self::connection::{Connections, FAREWELL};
use self::service::Shuffler;
use self::state::State;
use crate::Error;

/// The shuffle service, with health and reflection. Cloning is cheap, and gives the same server.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// use yates::grpc::server::{Config, Server};
/// let listener = tokio::net::TcpListener::bind("127.0.0.1:50051").await?;
/// Server::new(Config::default())?.serve(listener, std::future::pending()).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Server {
    state: Arc<State>,
    router: axum::Router,
}

impl Server {
    /// Checks the settings, reads their files and starts the workers.
    ///
    /// # Errors
    /// If a setting is out of range, or a file can't be used.
    pub fn new(config: Config) -> Result<Self, Error> {
        let state = Arc::new(State::new(config)?);
        let router = routes::router(&state, Shuffler);
        Ok(Self { state, router })
    }

    /// Serves until `shutdown` is done. Then it closes the port, tells clients to move on, and gives open
    /// streams the grace time. A server that has shut down stays so.
    ///
    /// Dropping the future closes every connection and stops all of its tasks and work at once.
    ///
    /// # Errors
    /// At once, if the listener is [beyond loopback without TLS and a token](Config::check_address).
    pub async fn serve(
        &self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let state = &self.state;
        let address = listener.local_addr().map_err(|error| {
            Error::Internal(format!("cannot find the listener's address: {error}"))
        })?;
        state.config.check_address(address)?;
        let mut connections = Connections::new(Arc::clone(state), self.router.clone());
        tokio::select! {
            () = accept(&mut connections, listener) => {}
            () = shutdown => {}
            () = state.draining.cancelled() => {}
        }
        state.draining.cancel();
        state.calls.close();
        tracing::info!(open_streams = state.calls.len(), "shutting down");
        let calls_end = timeout(state.config.grace, state.calls.wait());
        state.ending.run_until_cancelled(calls_end).await;
        state.ending.cancel();
        timeout(FAREWELL, connections.closed()).await.ok();
        Ok(())
    }

    /// Serves `/metrics` for Prometheus and `/healthz` for liveness probes, in plain HTTP, until a shutdown
    /// begins or the future is dropped.
    pub async fn serve_metrics(&self, listener: TcpListener) {
        let scrapes = answer_scrapes(&self.state, listener);
        self.state.draining.run_until_cancelled(scrapes).await;
    }

    /// The most bytes that a process with nothing but this server holds, whatever its clients do.
    pub fn memory_bound(&self) -> u64 {
        let state = &self.state;
        state.config.memory_bound(state.scheduler.threads())
    }

    /// Reads the token file and the certificate again, for later calls and connections.
    ///
    /// # Errors
    /// If a file can't be used. Its old content then stays, but the other's is renewed. Also if no token is
    /// left, and then every call is refused.
    pub fn reload(&self) -> Result<(), Error> {
        self.state.reload_access()
    }

    /// Begins a shutdown if none has begun, and cuts its grace time short.
    pub fn hurry(&self) {
        self.state.draining.cancel();
        self.state.ending.cancel();
    }
}

// These two futures are boxed so that HTTP and TLS are compiled here, and not again in each program
// that awaits them.

#[inline(never)]
fn accept(connections: &mut Connections, listener: TcpListener) -> BoxFuture<'_, ()> {
    Box::pin(connections.accept(listener))
}

#[inline(never)]
fn answer_scrapes(state: &Arc<State>, listener: TcpListener) -> BoxFuture<'_, ()> {
    Box::pin(monitor::serve(state, listener))
}

impl std::fmt::Debug for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Server({:?})", self.state.config)
    }
}
