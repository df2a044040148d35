//! Reading a stream over as many connections as it takes, by the retry table of `docs/server.md`.

use std::error::Error;
use std::io;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tonic::{Code, Status, Streaming};

use super::{Client, Resumable};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// However short `retry_for` is, a healthy server gets this long for its next message.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);

/// A stream that outlives its connections: every row arrives once and in order, or there is an error.
pub struct Messages<R: Resumable> {
    client: Client,
    rest: R,
    memory: R::Memory,
    stream: Option<Streaming<R::Response>>,
    started: bool,
}

impl<R: Resumable> Messages<R> {
    pub(super) fn new(client: Client, request: R) -> Self {
        Self { client, rest: request, memory: Default::default(), stream: None, started: false }
    }

    /// The next message; `None` only when every row has arrived. Dropping `self` cancels the call.
    ///
    /// # Errors
    /// At once if the request, the token or the server's certificate is refused. Otherwise when the time
    /// for retries has passed without a message.
    pub async fn message(&mut self) -> Result<Option<R::Response>, Status> {
        if self.started && self.rest.is_complete() {
            // Reading the end lets the server count the call as OK. Every row is here either way.
            if let Some(mut stream) = self.stream.take() {
                timeout(SHORTEST_WAIT, stream.message()).await.ok();
            }
            return Ok(None);
        }
        let (mut time_left, mut pause) = (self.client.retry_for, FIRST_PAUSE);
        loop {
            // A silent connection gets only half of the time, so that a new one gets the rest.
            let (began, wait) = (Instant::now(), time_left.min(self.client.retry_for / 2).max(SHORTEST_WAIT));
            let status = match timeout(wait, self.try_message()).await {
                Ok(Ok(message)) => return Ok(Some(message)),
                Ok(Err(status)) => status,
                Err(_) => {
                    self.client.reconnect();
                    Status::unavailable("the server has stopped sending")
                }
            };
            self.stream = None;
            // Time in which this process was suspended doesn't count.
            time_left = time_left.saturating_sub(began.elapsed().min(wait));
            if !may_pass(&status) || time_left.is_zero() {
                return Err(status);
            }
            if pause == FIRST_PAUSE {
                tracing::warn!("retrying: {}", describe(&status));
            }
            // Jitter keeps the clients of a restarted server from all returning at once.
            let share = 0.5 + f64::from(getrandom::u32().unwrap_or(0) % 512) / 1024.0;
            let jittered = pause.mul_f64(share).min(time_left);
            sleep(jittered).await;
            (time_left, pause) = (time_left - jittered, (2 * pause).min(LONGEST_PAUSE));
        }
    }

    async fn try_message(&mut self) -> Result<R::Response, Status> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => {
                R::reopen(&mut self.memory);
                none.insert(self.client.open(self.rest.clone()).await?)
            }
        };
        let mut message =
            stream.message().await?.ok_or_else(|| Status::unavailable("the stream ended early"))?;
        self.rest.advance(&mut message, &mut self.memory)?;
        self.started = true;
        Ok(message)
    }
}

fn may_pass(status: &Status) -> bool {
    // rustls reports a certificate that it doesn't trust in this way.
    let is_distrust = |cause: &(dyn Error + 'static)| {
        cause.is::<io::Error>() && cause.to_string().starts_with("invalid peer certificate")
    };
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    // These clients set no deadline, so one that has passed is a proxy's.
    let is_passing = matches!(
        status.code(),
        Code::Unavailable
            | Code::ResourceExhausted
            | Code::Cancelled
            | Code::Unknown
            | Code::Internal
            | Code::Aborted
            | Code::DeadlineExceeded
    );
    is_passing && !causes.any(is_distrust)
}

/// A status for people. For a transport error, only the root cause says what happened.
pub(crate) fn describe(status: &Status) -> String {
    format!("{} ({:?})", status.source().map_or_else(|| status.message().into(), root_cause), status.code())
}

pub(super) fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
