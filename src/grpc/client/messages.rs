//! Reading a stream over as many connections as it takes.

use std::time::{Duration, Instant};

use prost::Message;
use tokio::time::{sleep, timeout};
use tonic::Status;

use super::connection::{Connection, describe};
use super::responses::Responses;
use super::resumable::Resumable;
use super::resume_state::ResumeState;
use super::retries::{Retries, SHORTEST_WAIT, is_worth_retrying};

/// Makes one message of an earlier and a later one.
type Fold<M> = fn(M, M) -> M;

/// A stream that outlives its connections: every row arrives once and in order, or there is an error.
pub struct Messages<R: Resumable> {
    connection: Connection,
    retry_for: Duration,
    request: R,
    /// An error if the request is malformed.
    rest: Result<ResumeState, Status>,
    stream: Option<Responses>,
    /// That of the connection which the last call used.
    generation: u64,
    has_received: bool,
    /// If only the last message is wanted: how to make it, and what has come so far.
    fold: Option<Fold<R::Response>>,
    folded: Option<R::Response>,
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
            generation: 0,
            has_received: false,
            fold: None,
            folded: None,
        }
    }

    pub(super) fn last_only(mut self, fold: Fold<R::Response>) -> Self {
        self.fold = Some(fold);
        self
    }

    /// The next message; `None` only when every row has arrived. Dropping `self` cancels the call.
    ///
    /// # Errors
    /// At once if the request, the token or the server's certificate is refused. Otherwise when the time
    /// for retries has passed without a message.
    pub async fn message(&mut self) -> Result<Option<R::Response>, Status> {
        let Some(fold) = self.fold else {
            return self.next().await;
        };
        while let Some(later) = self.next().await? {
            self.folded = Some(match self.folded.take() {
                Some(earlier) => fold(earlier, later),
                None => later,
            });
        }
        Ok(self.folded.take())
    }

    async fn next(&mut self) -> Result<Option<R::Response>, Status> {
        if self.has_received && self.rest.as_ref().is_ok_and(ResumeState::is_complete) {
            // Reading the end lets the server count the call as OK. Every row is here either way.
            if let Some(mut stream) = self.stream.take() {
                timeout(SHORTEST_WAIT, stream.next()).await.ok();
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
                Err(_) => Status::unavailable("the server has stopped sending"),
            };
            self.stream = None;
            if !is_worth_retrying(&status) {
                return Err(status);
            }
            let pause = retries.fail(began.elapsed());
            if let Some(pause) = pause {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("retrying: {}", describe(&status));
                }
                sleep(pause).await;
            }
            // A new connection may reach another replica, or the name's new address. It comes after the pause, so
            // that many refused calls open few.
            self.connection.leave(self.generation);
            if pause.is_none() {
                return Err(status);
            }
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
                self.generation = self.connection.generation();
                none.insert(self.connection.open(&self.request).await?)
            }
        };
        let bytes = stream.next().await?;
        let bytes = bytes.ok_or_else(|| Status::unavailable("the stream ended early"))?;
        let mut message =
            R::Response::decode(bytes).map_err(|error| Status::internal(error.to_string()))?;
        self.request.receive(&mut message, rest)?;
        self.has_received = true;
        Ok(message)
    }
}

fn invalid(error: crate::Error) -> Status {
    Status::invalid_argument(error.to_string())
}
