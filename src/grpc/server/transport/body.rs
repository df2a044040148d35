//! A response on its way out: how long the client keeps it waiting, and when it has really left.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::body::{Body, Bytes, Frame};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use crate::grpc::server::admission::call::Call;
use crate::grpc::server::admission::memory::CallMemory;
use crate::run::Share;
use crate::workspace::lock;

/// Frames up to this size aren't waited for, which would only cost a small response a second write.
pub(super) const UNTRACKED_BYTES: usize = 4096;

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
                let since = lock(&patience.0).unwrap_or_else(Instant::now);
                sleep_until(since + stall).await;
                if *lock(&patience.0) == Some(since) {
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

    /// Stops the clock until the stream's next frame. It must be called inside `supervise`.
    pub fn servers_turn() {
        PATIENCE.with(|patience| *lock(&patience.0) = None);
    }
}

/// What a stream holds until its response has left.
#[expect(dead_code, reason = "a place and a share are only held")]
pub(super) enum Holder {
    Call(Arc<Call>),
    /// Health or reflection, in one of its connection's own places.
    Place(OwnedSemaphorePermit),
    /// Health or reflection, beyond those.
    Memory(Share),
}

/// Hands the connection one large frame at a time, and keeps its call open until the last is written.
/// So the limits cover every buffer, and a stream goes only as fast as its client reads.
pub(super) struct WatchedBody {
    inner: tonic::body::Body,
    holder: Option<Holder>,
    patience: Patience,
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
    /// Must be called inside [`Patience::supervise`].
    pub fn new(inner: tonic::body::Body, holder: Option<Holder>) -> Self {
        Self {
            inner,
            holder,
            patience: PATIENCE.get(),
            written: None,
        }
    }

    fn watch(&mut self, bytes: Bytes) -> Bytes {
        if bytes.len() <= UNTRACKED_BYTES {
            return bytes;
        }
        let (sender, receiver) = oneshot::channel();
        self.written = Some(receiver);
        let memory = match &self.holder {
            Some(Holder::Call(call)) => Some(Arc::clone(&call.memory)),
            _ => None,
        };
        Bytes::from_owner(Tracked {
            bytes,
            _memory: memory,
            _written: sender,
        })
    }
}

impl Body for WatchedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if let Some(written) = &mut self.written {
            ready!(Pin::new(written).poll(context)).ok();
            self.written = None;
        }
        let polled = Pin::new(&mut self.inner).poll_frame(context);
        *lock(&self.patience.0) = polled.is_ready().then(Instant::now);
        let Some(frame) = ready!(polled).transpose()? else {
            return Poll::Ready(None);
        };
        if let Some(trailers) = frame.trailers_ref()
            && let Some(Holder::Call(call)) = self.holder.take()
        {
            call.record.note_status(trailers);
        }
        Poll::Ready(Some(Ok(frame.map_data(|bytes| self.watch(bytes)))))
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }
}
