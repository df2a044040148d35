//! What all connections and calls share.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::access::Access;
use super::config::{Config, LARGE_REQUESTS};
use super::memory::Budgets;
use super::metrics::Metrics;
use super::scheduler::Scheduler;
use crate::Error;
use crate::request::Runner;

pub(crate) struct State {
    pub config: Config,
    /// A reload replaces it, while connections keep the one that they began with.
    access: Mutex<Arc<Access>>,
    pub metrics: Arc<Metrics>,
    /// It does the work of every call.
    pub scheduler: Arc<Scheduler>,
    /// Decoding can take many times a request's size, so only a few of the largest have their turn at once.
    pub large_requests: Arc<Semaphore>,
    /// One for each call that may be open.
    pub stream_slots: Arc<Semaphore>,
    pub budgets: Budgets,
    /// The open calls of the shuffle service, which a shutdown waits for.
    pub calls: TaskTracker,
    /// Cancelled when a shutdown begins.
    pub draining: CancellationToken,
    /// Cancelled when its grace time is over.
    pub ending: CancellationToken,
}

impl State {
    pub fn new(config: Config) -> Result<Self, Error> {
        config.check()?;
        let slots = (config.max_streams as usize).min(Semaphore::MAX_PERMITS);
        Ok(Self {
            access: Mutex::new(Arc::new(Access::read(&config)?)),
            metrics: Arc::new(Metrics::new()),
            scheduler: Scheduler::new(Runner::threads(config.threads)?.thread_count())?,
            large_requests: Arc::new(Semaphore::new(LARGE_REQUESTS)),
            stream_slots: Arc::new(Semaphore::new(slots)),
            budgets: Budgets::new(&config),
            calls: TaskTracker::new(),
            draining: CancellationToken::new(),
            ending: CancellationToken::new(),
            config,
        })
    }

    pub fn access(&self) -> Arc<Access> {
        Arc::clone(&self.access.lock())
    }

    pub fn reload_access(&self) -> Result<(), Error> {
        let mut access = Access::clone(&self.access());
        let outcome = access.read_again(&self.config);
        *self.access.lock() = Arc::new(access);
        outcome
    }
}
