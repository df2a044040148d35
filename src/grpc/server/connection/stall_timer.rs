//! A response on its way out: how long the client keeps it waiting, and when it has really left.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::response::Response;
use hyper::body::Frame;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};

use crate::grpc::server::memory::CallMemory;

/// Frames up to this size aren't waited for, which would only cost a small response a second write.
pub(super) const UNTRACKED_BYTES: usize = 4096;

tokio::task_local! {
    static TIMER: StallTimer;
}

/// Since when a stream has been waiting for its client; `None` while the next move is the server's.
#[derive(Clone)]
pub(crate) struct StallTimer(Arc<Mutex<Option<Instant>>>);

impl StallTimer {
    /// Runs `stream`, and drops it once it has waited for its client for `stall`.
    pub async fn supervise(stall: Duration, stream: impl Future<Output = ()>) {
        // The first wait is for the request itself.
        let timer = Self(Arc::new(Mutex::new(Some(Instant::now()))));
        let runs_out = async {
            loop {
                let since = timer.0.lock().unwrap_or_else(Instant::now);
                sleep_until(since + stall).await;
                if *timer.0.lock() == Some(since) {
                    return;
                }
            }
        };
        tokio::select! {
            biased;
            () = TIMER.scope(timer.clone(), stream) => {}
            () = runs_out => tracing::warn!("reset a stream whose client stalled for {stall:?}"),
        }
    }

    /// Stops the clock until the stream's next frame. It must be called inside `supervise`.
    pub fn servers_turn() {
        TIMER.with(|timer| *timer.0.lock() = None);
    }
}

/// Hands the connection one large frame at a time, and keeps its call open until the last is written.
/// So the limits cover every buffer, and a stream goes only as fast as its client reads.
pub(super) struct WatchedBody {
    inner: Body,
    /// What pays for its frames, if they are rows.
    memory: Option<Arc<CallMemory>>,
    timer: StallTimer,
    /// Closes when the connection drops the last large frame.
    written: Option<oneshot::Receiver<Infallible>>,
}

/// The fields are dropped in this order, so the bytes are free by the time that anyone hears of it.
struct Tracked {
    bytes: Bytes,
    _memory: Option<Arc<CallMemory>>,
    _written: oneshot::Sender<Infallible>,
}

impl AsRef<[u8]> for Tracked {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl WatchedBody {
    /// Must be called inside [`StallTimer::supervise`].
    pub fn around(mut response: Response) -> Response<Self> {
        let memory = response.extensions_mut().remove();
        response.map(|inner| Self {
            inner,
            memory,
            timer: TIMER.get(),
            written: None,
        })
    }

    fn watch(&mut self, bytes: Bytes) -> Bytes {
        if bytes.len() <= UNTRACKED_BYTES {
            // It may be part of a large buffer, which tonic can then use again.
            return Bytes::copy_from_slice(&bytes);
        }
        let (sender, receiver) = oneshot::channel();
        self.written = Some(receiver);
        Bytes::from_owner(Tracked {
            bytes,
            _memory: self.memory.clone(),
            _written: sender,
        })
    }
}

impl HttpBody for WatchedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        if let Some(written) = &mut self.written {
            ready!(Pin::new(written).poll(context)).ok();
            self.written = None;
        }
        let polled = Pin::new(&mut self.inner).poll_frame(context);
        *self.timer.0.lock() = polled.is_ready().then(Instant::now);
        let Some(frame) = ready!(polled).transpose()? else {
            return Poll::Ready(None);
        };
        if frame.is_trailers() {
            // A client that has the status finds the call's slot and memory free.
            (self.inner, self.memory) = (Body::empty(), None);
        }
        Poll::Ready(Some(Ok(frame.map_data(|bytes| self.watch(bytes)))))
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }
}
