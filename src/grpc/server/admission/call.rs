//! One call of the shuffle service: what it holds while it is open, and its line in the log.

use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::OptionFuture;
use hyper::HeaderMap;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::task_tracker::TaskTrackerToken;
use tonic::{Code, Status};

use super::caps::{Capped, Caps};
use super::memory::CallMemory;
use crate::grpc::server::state::State;
use crate::request::{Chance, Mapped, Origin, Plan, Span, Stop};
use crate::run::{Driver, EarnedPace, Helpers, Stage};

pub(crate) struct Call {
    pub state: Arc<State>,
    /// Frames on their way out hold it too.
    pub memory: Arc<CallMemory>,
    /// The client's, if it set one.
    deadline: Option<Instant>,
    /// Its place among the `max_streams`, once it has been admitted.
    slot: OnceLock<OwnedSemaphorePermit>,
    // The log gets these when the call ends, as far as they are known by then.
    method: &'static str,
    peer: SocketAddr,
    began: Instant,
    terms: OnceLock<LoggedTerms>,
    seed: OnceLock<u64>,
    commitment: OnceLock<String>,
    rows: AtomicU64,
    status: OnceLock<Code>,
    /// Makes a shutdown wait for the call.
    _open: TaskTrackerToken,
}

/// What the log says of a request: enough to replay a plain one.
#[derive(Default)]
pub(crate) struct LoggedTerms {
    pub size: Option<u32>,
    pub take: Option<u32>,
    pub first: Option<u32>,
    pub game: Option<String>,
    pub players: Option<u32>,
    pub stream: Option<u64>,
    pub span: Option<Span>,
}

impl LoggedTerms {
    pub fn of(chance: &Chance, span: Span) -> Self {
        Self {
            stream: Some(chance.stream),
            span: Some(span),
            ..Default::default()
        }
    }
}

impl Call {
    pub fn begin(
        state: Arc<State>,
        method: &'static str,
        peer: SocketAddr,
        headers: &HeaderMap,
    ) -> Self {
        state.metrics.open_streams.inc();
        let began = Instant::now();
        let timeout = headers
            .get("grpc-timeout")
            .and_then(|value| parse_timeout(value.to_str().ok()?));
        Self {
            _open: state.calls.token(),
            memory: Arc::new(state.budgets.for_call()),
            state,
            method,
            peer,
            began,
            deadline: timeout.and_then(|timeout| began.checked_add(timeout)),
            terms: OnceLock::new(),
            seed: OnceLock::new(),
            commitment: OnceLock::new(),
            rows: AtomicU64::new(0),
            status: OnceLock::new(),
            slot: OnceLock::new(),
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

    /// Takes memory that the call can't do without, until it ends.
    pub fn reserve(&self, bytes: usize) -> Result<(), Status> {
        self.state.budgets.reserve(&self.memory, bytes)
    }

    pub fn caps(&self) -> Caps {
        Caps {
            rows: self.state.config.max_rows,
            tries: self.state.config.max_tries,
        }
    }

    /// Reserves the first chunk of a plan's stage, and hands the stage to the workers.
    pub fn drive<T: Send + 'static>(
        &self,
        plan: &Plan,
        stage: Mapped<T>,
        caps: Caps,
    ) -> Result<Driver<Capped<T>>, Status> {
        let (stage, quota) = caps.apply(plan, stage)?;
        let workers = self.state.workers.clone();
        let pace = EarnedPace::new(
            stage.cost(),
            workers.threads(),
            Arc::clone(&self.memory.chunks),
        );
        self.reserve(pace.bytes())?;
        let indexes = quota.progress.untried();
        Ok(Driver::new(
            stage,
            quota,
            indexes,
            pace,
            Helpers::Own(workers),
            Stop::default(),
        ))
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

    pub fn note_terms(&self, terms: LoggedTerms) {
        self.terms.get_or_init(|| terms);
    }

    pub fn note_origin(&self, origin: &Origin) {
        if let Some(seed) = origin.seed() {
            self.seed.get_or_init(|| seed);
        }
        if let Some(commitment) = origin.commitment() {
            self.commitment.get_or_init(|| commitment.into());
        }
    }

    pub fn note_rows(&self, rows: u64) {
        self.rows.fetch_add(rows, Relaxed);
        self.state.metrics.rows.inc_by(rows);
    }

    /// Notes the status, if these headers or trailers carry it.
    pub fn note_status(&self, headers: &HeaderMap) {
        if let Some(code) = headers.get(Status::GRPC_STATUS) {
            self.status
                .get_or_init(|| Code::from_bytes(code.as_bytes()));
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let status = self.status.get().copied().unwrap_or(Code::Cancelled);
        let time = self.began.elapsed();
        let rows = *self.rows.get_mut();
        self.state.metrics.note_ended(self.method, status, time);
        let LoggedTerms {
            size,
            take,
            first,
            game,
            players,
            stream,
            span,
        } = self.terms.take().unwrap_or_default();
        tracing::info!(
            method = %self.method,
            seed = self.seed.take(),
            commitment = self.commitment.take(),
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
