//! A server that can be embedded. `yates serve` is this with flags and signals.
//!
//! tonic supplies statuses, health and reflection. The connections are our own, since tonic's can't be
//! bounded in number or timed out while a peer is silent. So is the framing of the shuffle service, which
//! admits a request before it is read and sends rows without a copy. `docs/architecture.md` shows which
//! task owns what.

mod access;
mod body;
mod call;
mod config;
mod connection;
mod deal;
mod gate;
mod health;
mod method;
mod metrics;
mod permute;
mod preface;
mod request;
mod response;
mod rows;
mod tally;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::access::Access;
pub use self::config::Config;
use self::method::{METHODS, Method};
use self::metrics::Metrics;
use crate::Error;
use crate::run::{Budget, Workers, thread_count};
use crate::workspace::lock;

/// The time that the last statuses get to reach their clients.
const FAREWELL: Duration = Duration::from_secs(1);

/// The shuffle service, with health and reflection. Cloning is cheap, and gives the same server.
///
/// ```no_run
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// use yates::grpc::server::{Config, Server};
/// let listener = tokio::net::TcpListener::bind("127.0.0.1:50051").await?;
/// Server::new(Config::default())?.serve(listener, std::future::pending()).await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Server(Arc<State>);

/// What all connections and calls share.
struct State {
    config: Config,
    methods: &'static [Method],
    access: Mutex<Arc<Access>>,
    metrics: Metrics,
    workers: Workers,
    /// One thread for large requests, which would keep the workers from small ones.
    builder: Workers,
    stream_slots: Arc<Semaphore>,
    chunk_memory: Arc<Budget>,
    long_row_memory: Arc<Budget>,
    /// Unread requests may take only half of the memory for long rows, so that they can then be built.
    upload_memory: Arc<Budget>,
    /// The open calls of the shuffle service.
    calls: TaskTracker,
    /// Cancelled when a shutdown begins, and when its grace time is over.
    draining: CancellationToken,
    ending: CancellationToken,
}

impl State {
    fn access(&self) -> Arc<Access> {
        Arc::clone(&lock(&self.access))
    }
}

impl Server {
    /// Checks the settings, reads their files and starts the workers.
    ///
    /// # Errors
    /// If a setting is out of range, or a file can't be used.
    pub fn new(config: Config) -> Result<Self, Error> {
        Self::with_methods(config, METHODS)
    }

    fn with_methods(config: Config, methods: &'static [Method]) -> Result<Self, Error> {
        config.check()?;
        Ok(Self(Arc::new(State {
            methods,
            access: Mutex::new(Arc::new(Access::read(&config)?)),
            metrics: Metrics::new(),
            workers: Workers::new(thread_count(config.threads)?)?,
            builder: Workers::new(1)?,
            stream_slots: Arc::new(Semaphore::new((config.max_streams as usize).min(Semaphore::MAX_PERMITS))),
            chunk_memory: Budget::new(config.chunk_bytes()),
            long_row_memory: Budget::new(config.long_row_bytes()),
            upload_memory: Budget::new((config.long_row_bytes() / 2).max(config.max_message_size)),
            calls: TaskTracker::new(),
            draining: CancellationToken::new(),
            ending: CancellationToken::new(),
            config,
        })))
    }

    /// Serves until `shutdown` is done. Then it closes the port, tells clients to move on, and gives open
    /// streams the grace time. A server that has shut down stays so.
    ///
    /// Dropping the future closes every connection and stops all of its tasks and work at once.
    pub async fn serve(&self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let state = &self.0;
        let mut connections = connection::Connections::new(Arc::clone(state));
        tokio::select! {
            () = connections.accept(listener) => {}
            () = shutdown => {}
            () = state.draining.cancelled() => {}
        }
        state.draining.cancel();
        state.calls.close();
        tracing::info!(open_streams = state.calls.len(), "shutting down");
        let calls_end = tokio::time::timeout(state.config.grace, state.calls.wait());
        state.ending.run_until_cancelled(calls_end).await;
        state.ending.cancel();
        tokio::time::timeout(FAREWELL, connections.closed()).await.ok();
    }

    /// Serves `/metrics` for Prometheus, in plain HTTP, until a shutdown begins or the future is dropped.
    pub async fn serve_metrics(&self, listener: TcpListener) {
        let state = &self.0;
        state.draining.run_until_cancelled(state.metrics.serve(listener, state.config.idle_timeout)).await;
    }

    /// Reads the token file and the certificate again, for later calls and connections.
    ///
    /// # Errors
    /// If a file can't be used. The old tokens and certificate then stay.
    pub fn reload(&self) -> Result<(), Error> {
        let access = Access::read(&self.0.config)?;
        *lock(&self.0.access) = Arc::new(access);
        Ok(())
    }

    /// Cuts the grace time short.
    pub(crate) fn hurry(&self) {
        self.0.ending.cancel();
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("Server").field(&self.0.config).finish()
    }
}
