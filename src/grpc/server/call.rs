//! One call of the shuffle service: what it holds while it is open, and its line in the log.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::OptionFuture;
use hyper::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::{Code, Status};

use super::State;
use super::method::Method;
use super::preface::Preface;
use crate::rows::{Caps, Span};
use crate::run::{Driver, Pace, Share, Stage, Workers};
use crate::words::Chance;

/// What a call may hold on the strength of its slot alone: a small request, its tables and a first chunk.
const SLOT_BYTES: usize = 32 << 10;

/// A need up to this size may also be met from the memory for chunks, so that long rows can't crowd it out.
const MAX_ORDINARY_BYTES: usize = 512 << 10;

pub(super) struct Call {
    pub state: Arc<State>,
    pub method: &'static Method,
    /// Its shares of the memory for chunks and for long rows. Frames on their way out hold them too.
    pub memory: [Arc<Share>; 2],
    peer: SocketAddr,
    began: Instant,
    deadline: Option<Instant>,
    terms: OnceLock<Terms>,
    seed_and_commitment: OnceLock<(Option<u64>, String)>,
    rows: AtomicU64,
    status: OnceLock<Code>,
    slot: OnceLock<OwnedSemaphorePermit>,
    slot_bytes_used: AtomicUsize,
    _open: TaskTrackerToken,
}

/// What the log says of a request: enough to replay a plain one.
#[derive(Default)]
pub(super) struct Terms {
    pub size: Option<u32>,
    pub take: Option<u32>,
    pub first: Option<u32>,
    pub game: Option<String>,
    pub players: Option<u32>,
    pub stream: Option<u64>,
    pub span: Option<Span>,
}

impl Terms {
    pub fn of(chance: &Chance, span: Span) -> Self {
        Self { stream: Some(chance.stream), span: Some(span), ..Default::default() }
    }
}

impl Call {
    pub fn begin(state: Arc<State>, method: &'static Method, peer: SocketAddr, headers: &HeaderMap) -> Self {
        state.metrics.open_streams.inc();
        let began = Instant::now();
        let timeout = headers.get("grpc-timeout").and_then(|value| parse_timeout(value.to_str().ok()?));
        Self {
            _open: state.calls.token(),
            memory: [&state.chunk_memory, &state.long_row_memory].map(|budget| Arc::new(budget.share())),
            state,
            method,
            peer,
            began,
            deadline: timeout.and_then(|timeout| began.checked_add(timeout)),
            terms: OnceLock::new(),
            seed_and_commitment: OnceLock::new(),
            rows: AtomicU64::new(0),
            status: OnceLock::new(),
            slot: OnceLock::new(),
            slot_bytes_used: AtomicUsize::new(0),
        }
    }

    pub fn take_slot(&self) -> Result<(), Status> {
        if self.state.draining.is_cancelled() {
            return Err(shutting_down());
        }
        let slot = Arc::clone(&self.state.stream_slots).try_acquire_owned().map_err(|_| {
            let limit = self.state.config.max_streams;
            Status::resource_exhausted(format!(
                "all {limit} streams (max-streams) are in use: try again later"
            ))
        })?;
        self.slot.get_or_init(|| slot);
        Ok(())
    }

    /// Takes memory that the call can't do without, until it ends.
    pub fn reserve(&self, bytes: usize) -> Result<(), Status> {
        if self.slot_bytes_used.load(Relaxed) + bytes <= SLOT_BYTES {
            self.slot_bytes_used.fetch_add(bytes, Relaxed);
            return Ok(());
        }
        let [chunks, long_rows] = &self.memory;
        if long_rows.grow(bytes) || bytes <= MAX_ORDINARY_BYTES && chunks.grow(bytes) {
            return Ok(());
        }
        Err(self.lacking(long_rows.bytes() + bytes))
    }

    /// Takes memory for a request's bytes, until the result is dropped.
    pub fn reserve_upload(&self, bytes: usize) -> Result<[Share; 3], Status> {
        let State { upload_memory, long_row_memory, chunk_memory, .. } = &*self.state;
        let shares = [upload_memory, long_row_memory, chunk_memory].map(|budget| budget.share());
        let [uploads, long_rows, chunks] = &shares;
        let is_granted = bytes <= SLOT_BYTES
            || bytes <= MAX_ORDINARY_BYTES && chunks.grow(bytes)
            || uploads.grow(bytes) && long_rows.grow(bytes);
        if is_granted { Ok(shares) } else { Err(self.lacking(bytes)) }
    }

    fn lacking(&self, bytes: usize) -> Status {
        let limit = self.state.long_row_memory.total();
        let message = format!("this stream needs {bytes} of the {limit} bytes of long-row-memory");
        if bytes > limit {
            Status::failed_precondition(message)
        } else {
            Status::resource_exhausted(message + ", and others are using it: try again later")
        }
    }

    pub fn caps(&self) -> Caps {
        Caps { rows: self.state.config.max_rows, tries: self.state.config.max_tries }
    }

    /// Reserves a stage's first chunk, and hands the stage to the workers.
    pub fn drive<S: Stage + 'static>(
        &self,
        stage: S,
        indexes: Range<u64>,
        progress: S::Progress,
    ) -> Result<Driver<S, Workers>, Status> {
        let (cost, workers) = (stage.cost(), self.state.workers.clone());
        self.reserve(cost.least_bytes())?;
        let pace = Pace::earned(cost, workers.threads(), Arc::clone(&self.memory[0]));
        Ok(Driver::new(Arc::new(stage), progress, indexes, pace, Some(workers), Arc::default()))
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

    pub fn note_terms(&self, terms: Terms) {
        self.terms.get_or_init(|| terms);
    }

    pub fn note_preface(&self, preface: &Preface) {
        self.seed_and_commitment.get_or_init(|| (preface.seed, preface.commitment.clone()));
    }

    pub fn note_rows(&self, rows: u64) {
        self.rows.fetch_add(rows, Relaxed);
        self.state.metrics.rows.inc_by(rows);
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
        self.state.metrics.note_ended(self.method.name, status, time);
        let Terms { size, take, first, game, players, stream, span } = self.terms.take().unwrap_or_default();
        let (seed, commitment) = self.seed_and_commitment.take().unwrap_or_default();
        tracing::info!(
            method = %self.method.name,
            seed,
            commitment = Some(commitment).filter(|text| !text.is_empty()),
            rows,
            ?time,
            ?status,
            peer = %self.peer,
            size,
            take,
            first,
            game,
            players,
            stream,
            start = span.map(|span| span.start),
            count = span.and_then(|span| span.count),
            end = span.and_then(|span| span.end),
            "request"
        );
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
