//! One call of the shuffle service: what it holds while it is open, and how its work gets done.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::OptionFuture;
use hyper::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::Status;

use super::memory::CallMemory;
use crate::grpc::server::record::Record;
use crate::grpc::server::state::State;
use crate::run::{Account, Length};

pub(crate) struct Call {
    pub state: Arc<State>,
    /// Its time on the workers is charged to this. Tasks that wait are dropped with it.
    pub account: Arc<Account>,
    /// Its tables and its frames hold this too, since either may outlast the call.
    pub memory: Arc<CallMemory>,
    /// The client's, if it set one.
    deadline: Option<Instant>,
    /// Its place among the `max_streams`, once it has been admitted.
    slot: OnceLock<OwnedSemaphorePermit>,
    /// It is logged when this is dropped, and by then the slot is free.
    pub record: Record,
    /// Makes a shutdown wait for the call.
    _open: TaskTrackerToken,
}

impl Call {
    pub fn begin(
        state: Arc<State>,
        method: &'static str,
        peer: SocketAddr,
        headers: &HeaderMap,
    ) -> Self {
        let timeout = headers
            .get("grpc-timeout")
            .and_then(|value| parse_timeout(value.to_str().ok()?));
        Self {
            account: Arc::new(state.scheduler.open_account()),
            memory: Arc::new(state.budgets.for_call()),
            record: Record::begin(Arc::clone(&state.metrics), method, peer, headers),
            deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            slot: OnceLock::new(),
            _open: state.calls.token(),
            state,
        }
    }

    pub fn take_slot(&self) -> Result<(), Status> {
        if self.state.draining.is_cancelled() {
            return Err(shutting_down());
        }
        let slot = Arc::clone(&self.state.stream_slots)
            .try_acquire_owned()
            .map_err(|_| {
                let limit = self.state.config.max_streams;
                Status::resource_exhausted(format!(
                    "all {limit} streams (max-streams) are in use: try again later"
                ))
            })?;
        self.slot.get_or_init(|| slot);
        Ok(())
    }

    /// Takes memory that the call can't do without.
    pub fn reserve(&self, bytes: usize) -> Result<(), Status> {
        self.state.budgets.reserve(&self.memory, bytes)
    }

    /// Runs `work` on a worker, at the call's expense.
    pub async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        length: Length,
        work: impl FnOnce(&Self) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        // A task that is still waiting must not keep a cancelled call open.
        let call = Arc::downgrade(self);
        let task = move || work(&*call.upgrade().ok_or(crate::Error::Stopped)?);
        self.account.run(length, task).await?
    }

    /// Waits for `work`, unless the call's deadline or the server's end comes first.
    pub async fn unless_over<T>(&self, work: impl Future<Output = T>) -> Result<T, Status> {
        tokio::select! {
            biased;
            () = self.state.ending.cancelled() => Err(shutting_down()),
            Some(()) = OptionFuture::from(self.deadline.map(sleep_until)) => {
                Err(Status::deadline_exceeded("the deadline passed before all rows were sent"))
            }
            done = work => Ok(done),
        }
    }
}

fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down: resume from the next row")
}

fn parse_timeout(header: &str) -> Option<Duration> {
    let (amount, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(amount.parse().ok()?)
}
