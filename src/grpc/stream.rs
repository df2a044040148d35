//! A pipeline's chunks as a response stream that ends OK only when it is complete.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::sync::mpsc;
use tonic::Status;

use crate::Error;
use crate::batch::Pipeline;

/// `None` marks the end. A channel that closes without it has lost its producer.
type Event<M> = Option<Result<M, Status>>;

pub struct Messages<M>(mpsc::Receiver<Event<M>>);

impl<M: Send + 'static> Messages<M> {
    pub(super) fn spawn(mut chunks: Pipeline<M>, if_empty: Option<M>) -> Self {
        let (sender, receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            if let Some(message) = if_empty {
                sender.send(Some(Ok(message))).await.ok();
            }
            while let Ok(room) = sender.reserve().await {
                room.send(chunks.next_chunk().await.map(|chunk| chunk.map_err(Status::from)));
            }
        });
        Self(receiver)
    }
}

impl<M> tokio_stream::Stream for Messages<M> {
    type Item = Result<M, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let lost = || Some(Err(Status::internal("the stream lost its producer; this is a bug in Yates")));
        Poll::Ready(ready!(self.0.poll_recv(context)).unwrap_or_else(lost))
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { message, .. } => Self::invalid_argument(message),
            Error::Internal(message) => Self::internal(message),
        }
    }
}
