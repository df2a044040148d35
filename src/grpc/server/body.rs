//! A response on its way out: how long the client keeps it waiting, and when it has really left.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::HeaderMap;
use hyper::body::{Body, Bytes, Frame};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use super::call::Call;

/// A response may leave this much in the connection's buffer after its call has ended. Waiting for
/// less to be written would only cost a small request a second write.
const UNTRACKED_BYTES: usize = 4096;

tokio::task_local! {
    static PATIENCE: Patience;
}

/// Since when a stream has been waiting for its client; `None` while the next move is the server's.
#[derive(Clone)]
pub(super) struct Patience(Arc<Mutex<Option<Instant>>>);

impl Patience {
    /// Runs `stream`, and drops it once it has waited for its client for `stall`.
    pub async fn supervise(stall: Duration, stream: impl Future<Output = ()>) {
        // The first wait is for the request itself.
        let patience = Self(Arc::new(Mutex::new(Some(Instant::now()))));
        let runs_out = async {
            loop {
                let since = patience.since().unwrap_or_else(Instant::now);
                sleep_until(since + stall).await;
                if *patience.since() == Some(since) {
                    return;
                }
            }
        };
        tokio::select! {
            biased;
            () = PATIENCE.scope(patience.clone(), stream) => {}
            () = runs_out => tracing::warn!("reset a stream whose client stalled for {stall:?}"),
        }
    }

    fn since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps its call open until the data has been written, so that the limits cover every buffer.
pub(super) struct WatchedBody {
    inner: tonic::body::Body,
    call: Option<Arc<Call>>,
    patience: Patience,
    /// Each large frame holds a clone, so the channel closes when the last of them is dropped.
    tracker: Option<mpsc::Sender<Infallible>>,
    written: mpsc::Receiver<Infallible>,
    trailers: Option<HeaderMap>,
}

struct Tracked {
    bytes: Bytes,
    _tracker: Option<mpsc::Sender<Infallible>>,
}

impl AsRef<[u8]> for Tracked {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl WatchedBody {
    /// Must be called inside [`Patience::supervise`].
    pub fn new(inner: tonic::body::Body, call: Option<Arc<Call>>) -> Self {
        let (tracker, written) = mpsc::channel(1);
        Self { inner, call, patience: PATIENCE.get(), tracker: Some(tracker), written, trailers: None }
    }
}

impl Body for WatchedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.trailers.is_none() {
            let polled = Pin::new(&mut self.inner).poll_frame(context);
            *self.patience.since() = polled.is_ready().then(Instant::now);
            let Some(frame) = ready!(polled).transpose()? else { return Poll::Ready(None) };
            match frame.into_data() {
                Ok(bytes) => {
                    let tracker = self.tracker.clone().filter(|_| bytes.len() > UNTRACKED_BYTES);
                    return Poll::Ready(Some(Ok(Frame::data(Bytes::from_owner(Tracked {
                        bytes,
                        _tracker: tracker,
                    })))));
                }
                Err(frame) => (self.trailers, self.tracker) = (frame.into_trailers().ok(), None),
            }
        }
        ready!(self.written.poll_recv(context));
        if let (Some(call), Some(trailers)) = (self.call.take(), &self.trailers) {
            call.note_status(trailers);
        }
        Poll::Ready(self.trailers.take().map(|trailers| Ok(Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.trailers.is_none() && self.inner.is_end_stream()
    }
}
