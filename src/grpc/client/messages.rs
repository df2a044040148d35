//! Reading a stream over as many connections as it takes.

use std::error::Error;
use std::io;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tonic::{Status, Streaming};

use super::connection::{Connection, describe};
use super::resumable::Resumable;
use crate::request::{Remainder, Retries};

/// A stream that outlives its connections: every row arrives once and in order, or there is an error.
pub struct Messages<R: Resumable> {
    connection: Connection,
    retry_for: Duration,
    request: R,
    rest: Remainder,
    stream: Option<Streaming<R::Response>>,
    has_received: bool,
}

impl<R: Resumable> Messages<R> {
    pub(super) fn new(connection: Connection, request: R, retry_for: Duration) -> Self {
        Self {
            connection,
            retry_for,
            rest: request.remainder(),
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
        if self.has_received && self.rest.is_complete() {
            // Reading the end lets the server count the call as OK. Every row is here either way.
            if let Some(mut stream) = self.stream.take() {
                timeout(Retries::SHORTEST_WAIT, stream.message()).await.ok();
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
            if !Retries::may_pass(status.code().into()) || is_distrust(&status) {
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
        self.rest.span().start
    }

    async fn try_message(&mut self) -> Result<R::Response, Status> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => {
                if self.rest.chance().secure {
                    let private = self.connection.require_private("secret rows need");
                    private.map_err(|error| Status::invalid_argument(error.to_string()))?;
                }
                if self.has_received {
                    self.request.ask_for(&self.rest);
                }
                self.request.name_algorithm()?;
                self.rest.begin_call();
                none.insert(self.connection.open(self.request.clone()).await?)
            }
        };
        let message = stream.message().await?;
        let mut message = message.ok_or_else(|| Status::unavailable("the stream ended early"))?;
        let received = self.request.receive(&mut message, &mut self.rest);
        received.map_err(|error| Status::data_loss(error.to_string()))?;
        self.has_received = true;
        Ok(message)
    }
}

/// rustls reports a certificate that it doesn't trust in this way.
fn is_distrust(status: &Status) -> bool {
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    causes.any(|cause| {
        cause.is::<io::Error>() && cause.to_string().starts_with("invalid peer certificate")
    })
}
