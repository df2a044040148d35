//! A response on its way out: its rows join their message, and the next frame waits until the last has left.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::body::{Body, Bytes, HttpBody};
use axum::response::Response;
use bytes::buf::{Buf, Chain};
use hyper::body::Frame;
use tokio::sync::oneshot;

use super::stall_timer::StallTimer;
use crate::grpc::server::call::Call;
use crate::grpc::server::memory::CallMemory;

/// Frames up to this size aren't waited for, which would only cost a small response a second write.
pub(super) const UNTRACKED_BYTES: usize = 4096;

/// h2 gives a frame of 256 bytes or more a write of its own, which costs a small call a ninth of its time. So a
/// message of up to `SHORT_BYTES` goes in pieces, which share one write with the headers and the status.
const PIECE_BYTES: usize = 255;
const SHORT_BYTES: usize = 4 * PIECE_BYTES;

/// Hands the connection one large frame at a time, and keeps its call open until the last is written.
/// So the limits cover every buffer, and a stream goes only as fast as its client reads.
pub(super) struct WatchedBody {
    inner: Body,
    call: Option<Arc<Call>>,
    /// Closes when the connection drops the last large frame.
    written: Option<oneshot::Receiver<Infallible>>,
    /// The later pieces of a short message.
    rest: Bytes,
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
    /// The body must be polled inside [`StallTimer::supervise`].
    pub fn around(mut response: Response) -> Response<Self> {
        let call = response.extensions_mut().remove();
        response.map(|inner| Self {
            inner,
            call,
            written: None,
            rest: Bytes::new(),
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

    fn first_piece(&mut self, mut message: Chain<Bytes, Bytes>) -> Chain<Bytes, Bytes> {
        if message.remaining() > SHORT_BYTES {
            return message;
        }
        self.rest = message.copy_to_bytes(message.remaining());
        self.next_piece()
    }

    fn next_piece(&mut self) -> Chain<Bytes, Bytes> {
        Bytes::new().chain(self.rest.split_to(self.rest.len().min(PIECE_BYTES)))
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
        if !self.rest.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(self.next_piece()))));
        }
        if let Some(written) = &mut self.written {
            ready!(Pin::new(written).poll(context)).ok();
            self.written = None;
        }
        let polled = Pin::new(&mut self.inner).poll_frame(context);
        StallTimer::set_clients_turn(polled.is_ready());
        let Some(frame) = ready!(polled).transpose()? else {
            return Poll::Ready(None);
        };
        if frame.is_trailers() {
            // A client that has the status finds the call's slot and memory free.
            (self.inner, self.call) = (Body::empty(), None);
        }
        let frame = frame.map_data(|bytes| self.with_rows(bytes));
        let frame = frame.map_data(|message| self.first_piece(message));
        Poll::Ready(Some(Ok(frame)))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.inner.is_end_stream()
    }
}
