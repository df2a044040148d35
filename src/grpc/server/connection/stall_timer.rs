//! A response on its way out: how long the client keeps it waiting, and when it has really left.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::response::Response;
use bytes::buf::{Buf, Chain};
use hyper::body::Frame;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};

use crate::grpc::server::call::Call;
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
    call: Option<Arc<Call>>,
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
        let call = response.extensions_mut().remove();
        response.map(|inner| Self {
            inner,
            call,
            timer: TIMER.get(),
            written: None,
        })
    }

    /// Adds the call's rows to a frame, which is then one message: a flag, 4 bytes of length, and its other fields.
    fn with_rows(&mut self, frame: Bytes) -> Chain<Bytes, Bytes> {
        let Some(rows) = self.call.as_ref().and_then(|call| call.rows.lock().take()) else {
            return Bytes::new().chain(self.watch(frame));
        };
        let mut head = frame.to_vec();
        head[1..5].copy_from_slice(&((frame.len() - 5 + rows.len()) as u32).to_be_bytes());
        Bytes::from(head).chain(self.watch(rows))
    }

    fn watch(&mut self, bytes: Bytes) -> Bytes {
        if bytes.len() <= UNTRACKED_BYTES {
            // It may be part of a large buffer, which can then be used again.
            return Bytes::copy_from_slice(&bytes);
        }
        let (sender, receiver) = oneshot::channel();
        self.written = Some(receiver);
        Bytes::from_owner(Tracked {
            bytes,
            _memory: self.call.as_ref().map(|call| Arc::clone(&call.memory)),
            _written: sender,
        })
    }
}

impl HttpBody for WatchedBody {
    type Data = Chain<Bytes, Bytes>;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Self::Data>, Self::Error>>> {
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
            (self.inner, self.call) = (Body::empty(), None);
        }
        Poll::Ready(Some(Ok(frame.map_data(|bytes| self.with_rows(bytes)))))
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }
}
