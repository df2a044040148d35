//! What a reader shares with the workers: the chunks that nobody has begun.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use futures_channel::oneshot;

use super::work::{Work, catching_panics};
use crate::Error;
use crate::plan::Selection;
use crate::rows::BatchBuffer;
use crate::workspace::{Scratch, Stop, lock};

/// A batch and its result.
pub(super) struct Chunk<T> {
    pub rows: BatchBuffer,
    /// Whatever the reader leaves here is handed to the work as spent.
    pub output: Option<T>,
}

impl<T> Default for Chunk<T> {
    fn default() -> Self {
        Self {
            rows: BatchBuffer::default(),
            output: None,
        }
    }
}

pub(super) type PendingChunk<T> = oneshot::Receiver<Result<Chunk<T>, Error>>;

/// The indexes, a used chunk for its buffers, and where the result goes.
type Queued<T> = (
    Range<u64>,
    Chunk<T>,
    oneshot::Sender<Result<Chunk<T>, Error>>,
);

pub(super) struct Queue<T> {
    pub rows: Selection,
    work: Box<dyn Work<Output = T>>,
    pub stop: Stop,
    threads_per_chunk: usize,
    queued: Mutex<VecDeque<Queued<T>>>,
}

impl<T> Queue<T> {
    pub fn clear(&self) {
        lock(&self.queued).clear();
    }
}

impl<T: Send + 'static> Queue<T> {
    pub fn new(
        rows: Selection,
        work: impl Work<Output = T>,
        stop: Stop,
        threads_per_chunk: usize,
    ) -> Self {
        Self {
            rows,
            work: Box::new(work),
            stop,
            threads_per_chunk,
            queued: Mutex::default(),
        }
    }

    pub fn push(&self, indexes: Range<u64>, used: Chunk<T>) -> PendingChunk<T> {
        let (done, pending) = oneshot::channel();
        lock(&self.queued).push_back((indexes, used, done));
        pending
    }

    /// Makes the earliest chunk on this thread. Returns whether there was one.
    pub fn make_one(&self, scratch: &Scratch) -> bool {
        let Some((indexes, mut chunk, done)) = lock(&self.queued).pop_front() else {
            return false;
        };
        let workspace = scratch
            .workspace_until(&self.stop)
            .on_threads(self.threads_per_chunk);
        let outcome = catching_panics(|| {
            workspace.check()?;
            self.rows.make(indexes, &mut chunk.rows, workspace)?;
            let batch = chunk.rows.batch(self.rows.source());
            chunk.output = Some(self.work.apply(&batch, chunk.output.take())?);
            Ok(chunk)
        });
        // The reader may have left.
        done.send(outcome).ok();
        true
    }
}
