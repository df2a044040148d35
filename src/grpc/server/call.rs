//! One call of the shuffle service: what it holds while it is open, and its line in the log.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hyper::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::{Code, Status};

use super::State;

pub(super) struct Call {
    pub state: Arc<State>,
    pub began: Instant,
    pub seed: OnceLock<u64>,
    method: &'static str,
    rows: AtomicU64,
    status: OnceLock<Code>,
    slot: OnceLock<OwnedSemaphorePermit>,
    memory: OnceLock<OwnedSemaphorePermit>,
    _open: TaskTrackerToken,
}

impl Call {
    pub fn begin(state: Arc<State>, method: &'static str) -> Self {
        state.metrics.open_streams.inc();
        Self {
            _open: state.calls.token(),
            state,
            began: Instant::now(),
            seed: OnceLock::new(),
            method,
            rows: AtomicU64::new(0),
            status: OnceLock::new(),
            slot: OnceLock::new(),
            memory: OnceLock::new(),
        }
    }

    pub fn take_slot(&self) -> Result<(), Status> {
        if self.state.calls.is_closed() {
            return Err(shutting_down());
        }
        let slot = Arc::clone(&self.state.stream_slots).try_acquire_owned().map_err(|_| {
            let limit = self.state.limits.streams;
            Status::resource_exhausted(format!(
                "all {limit} streams (max-streams) are in use: try again later"
            ))
        })?;
        self.slot.get_or_init(|| slot);
        Ok(())
    }

    /// Takes from the memory that is set aside for long rows and large requests.
    pub fn reserve(&self, bytes: usize) -> Result<(), Status> {
        let kib = u32::try_from(bytes >> 10).unwrap_or(u32::MAX);
        let memory = Arc::clone(&self.state.long_row_kib).try_acquire_many_owned(kib).map_err(|_| {
            let limit = self.state.limits.long_row_bytes;
            let message = format!("this stream needs {bytes} of the {limit} bytes of long-row-memory");
            if bytes > limit {
                Status::failed_precondition(message)
            } else {
                Status::resource_exhausted(message + ", and others are using it: try again later")
            }
        })?;
        self.memory.get_or_init(|| memory);
        Ok(())
    }

    pub fn note_rows(&self, rows: u32) {
        self.rows.fetch_add(rows.into(), Relaxed);
        self.state.metrics.rows.inc_by(rows.into());
    }

    /// Notes the status, if these headers or trailers carry it.
    pub fn note_status(&self, headers: &HeaderMap) {
        if let Some(code) = headers.get(Status::GRPC_STATUS) {
            self.status.get_or_init(|| Code::from_bytes(code.as_bytes()));
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let status = self.status.get().copied().unwrap_or(Code::Cancelled);
        let (time, rows) = (self.began.elapsed(), *self.rows.get_mut());
        self.state.metrics.note_ended(self.method, status, time);
        tracing::info!(method = %self.method, seed = self.seed.get(), rows, ?time, ?status, "request");
    }
}

pub(super) fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down: resume from the next row")
}
