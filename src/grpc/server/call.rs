//! One call of the shuffle service: what it holds while it is open, and how its work gets done.

use std::sync::{Arc, OnceLock};

use axum::extract::Request;
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::Status;

use super::failure::Failure;
use super::memory::CallMemory;
use super::peer::Peer;
use super::record::Record;
use super::scheduler::{Account, Length};
use super::state::State;

pub(crate) struct Call {
    pub state: Arc<State>,
    /// Its time on the workers is charged to this. Tasks that wait are dropped with it.
    pub account: Arc<Account>,
    /// Its tables and its frames hold this too, since either may outlast the call.
    pub memory: Arc<CallMemory>,
    /// The rows that end the message which tonic is framing. They go past it, since a copy costs a tenth of a
    /// stream's speed, and on Zen 3 up to 40%.
    pub rows: Mutex<Option<Bytes>>,
    /// Its place among the `max_streams`, once it has been admitted.
    slot: OnceLock<OwnedSemaphorePermit>,
    /// It is logged when this is dropped, and by then the slot is free.
    pub record: Record,
    /// Makes a shutdown wait for the call.
    _open: TaskTrackerToken,
}

impl Call {
    pub fn begin(peer: &Peer, request: &Request) -> Self {
        let state = Arc::clone(&peer.state);
        Self {
            account: Arc::new(state.scheduler.open_account()),
            memory: Arc::new(state.budgets.for_call()),
            record: Record::begin(Arc::clone(&state.metrics), peer.address, request),
            rows: Mutex::default(),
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
        work: impl FnOnce(&Arc<Self>) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        // A task that is still waiting must not keep a cancelled call open.
        let call = Arc::downgrade(self);
        let task = move || work(&call.upgrade().ok_or(crate::Error::Stopped)?);
        self.account.run(length, task).await?
    }
}

pub(super) fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down: resume from the next row")
}
