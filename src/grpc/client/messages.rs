//! Reading a stream over as many connections as it takes.

use std::error::Error;
use std::io;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tonic::{Status, Streaming};

use super::connection::{Connection, describe};
use super::resumable::Resumable;
use super::resume_state::ResumeState;
use super::retries::{Retries, SHORTEST_WAIT, may_pass};

/// A stream that outlives its connections: every row arrives once and in order, or there is an error.
pub struct Messages<R: Resumable> {
    connection: Connection,
    retry_for: Duration,
    request: R,
    /// An error if the request is malformed.
    rest: Result<ResumeState, Status>,
    stream: Option<Streaming<R::Response>>,
    has_received: bool,
}

impl<R: Resumable> Messages<R> {
    pub(super) fn new(connection: Connection, request: R, retry_for: Duration) -> Self {
        Self {
            connection,
            retry_for,
            rest: request
                .clone()
                .try_into()
                .map(ResumeState::of)
                .map_err(invalid),
            request,
            stream: None,
            has_received: false,
        }
    }

    /// The next message; `None` only when every row has arrived. Dropping `self` cancels the call.
    ///
    /// # Errors
    /// At once if the request, the token or the server's certificate is refused. Otherwise when the time
    /// for retries has passed without a message.
    pub async fn message(&mut self) -> Result<Option<R::Response>, Status> {
        if self.has_received && self.rest.as_ref().is_ok_and(ResumeState::is_complete) {
            // Reading the end lets the server count the call as OK. Every row is here either way.
            if let Some(mut stream) = self.stream.take() {
                timeout(SHORTEST_WAIT, stream.message()).await.ok();
            }
            return Ok(None);
        }
        let mut retries = Retries::new(self.retry_for);
        let mut has_warned = false;
        loop {
            let began = Instant::now();
            let status = match timeout(retries.wait(), self.try_message()).await {
                Ok(Ok(message)) => return Ok(Some(message)),
                Ok(Err(status)) => status,
                Err(_) => {
                    self.connection.reconnect();
                    Status::unavailable("the server has stopped sending")
                }
            };
            self.stream = None;
            if !may_pass(status.code()) || is_distrust(&status) {
                return Err(status);
            }
            let Some(pause) = retries.fail(began.elapsed()) else {
                return Err(status);
            };
            if !has_warned {
                tracing::warn!("retrying: {}", describe(&status));
                has_warned = true;
            }
            sleep(pause).await;
        }
    }

    /// The first index that is still owed.
    pub(super) fn next_index(&self) -> u64 {
        self.rest.as_ref().map_or(0, |rest| rest.span.start)
    }

    pub(super) fn is_open(&self) -> bool {
        self.stream.is_some()
    }

    /// Ends the call that is open, and returns whether there was one.
    pub(super) fn cancel(&mut self) -> bool {
        self.stream.take().is_some()
    }

    async fn try_message(&mut self) -> Result<R::Response, Status> {
        let rest = self.rest.as_mut().map_err(|status| status.clone())?;
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => {
                if rest.is_secret {
                    self.connection
                        .require_private("secret rows need")
                        .map_err(invalid)?;
                }
                if self.has_received {
                    self.request.ask_for(rest);
                }
                rest.begin_call();
                none.insert(self.connection.open(self.request.clone()).await?)
            }
        };
        let message = stream.message().await?;
        let mut message = message.ok_or_else(|| Status::unavailable("the stream ended early"))?;
        self.request.receive(&mut message, rest)?;
        self.has_received = true;
        Ok(message)
    }
}

fn invalid(error: crate::Error) -> Status {
    Status::invalid_argument(error.to_string())
}

/// rustls reports a certificate that it doesn't trust in this way.
fn is_distrust(status: &Status) -> bool {
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    causes.any(|cause| {
        cause.is::<io::Error>() && cause.to_string().starts_with("invalid peer certificate")
    })
}
