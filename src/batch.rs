//! Ordered, bounded, cancellable chunks of work on rayon.
//!
//! The reader drives everything: a chunk is queued only when there is room for its result, so a
//! worker never waits for a slow reader, and a reader that goes away leaves no work behind.

use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use futures_channel::oneshot;

use crate::Error;
use crate::error::require;

const MAX_THREADS: usize = 1024;

type Job = Box<dyn FnOnce() + Send>;

/// A rayon pool that many pipelines share. Urgent jobs overtake the others.
#[derive(Clone)]
pub(crate) struct Workers {
    pool: Arc<rayon::ThreadPool>,
    queues: Arc<Mutex<Queues>>,
}

#[derive(Default)]
struct Queues {
    urgent: VecDeque<Job>,
    bulk: VecDeque<Job>,
}

impl Workers {
    /// Starts one worker for each CPU, but at most `threads`.
    pub fn new(threads: Option<usize>) -> Result<Self, Error> {
        if let Some(threads) = threads {
            require!(
                (1..=MAX_THREADS).contains(&threads),
                "threads",
                "threads is {threads}, but must be from 1 to {MAX_THREADS}"
            );
        }
        // Threads beyond the CPUs would only hold memory, and make no row sooner.
        let cpus = std::thread::available_parallelism().map_or(1, usize::from);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.map_or(0, |threads| threads.min(cpus)))
            .thread_name(|number| format!("yates-worker-{number}"))
            .build()
            .map_err(|error| Error::Internal(format!("cannot start the worker threads: {error}")))?;
        Ok(Self { pool: Arc::new(pool), queues: Arc::default() })
    }

    /// How many chunks of `chunk_bytes` to keep under way: enough for every worker, if `budget` allows.
    pub fn depth(&self, chunk_bytes: usize, budget: usize) -> usize {
        (budget / chunk_bytes.max(1)).clamp(1, 2 * self.pool.current_num_threads() + 1)
    }

    /// Runs `work` ahead of the bulk jobs.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.spawn(true, work).await.map_err(panicked)
    }

    /// Dropping the receiver cancels `work` if it has not begun. A panic drops the sender.
    fn spawn<T: Send + 'static>(
        &self,
        urgent: bool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let job = move || {
            if !sender.is_canceled()
                && let Ok(result) = catch_unwind(AssertUnwindSafe(work))
            {
                sender.send(result).ok();
            }
        };
        self.submit(urgent, Box::new(job));
        receiver
    }

    fn submit(&self, urgent: bool, job: Job) {
        const NEVER_POISONED: &str = "jobs run outside the lock";
        let mut queues = self.queues.lock().expect(NEVER_POISONED);
        if urgent { &mut queues.urgent } else { &mut queues.bulk }.push_back(job);
        drop(queues);
        // Rayon has no priorities, so each of its tasks runs whichever job is due by then.
        let queues = Arc::clone(&self.queues);
        self.pool.spawn(move || {
            let mut queues = queues.lock().expect(NEVER_POISONED);
            let due = queues.urgent.pop_front().or_else(|| queues.bulk.pop_front());
            drop(queues);
            due.expect("there is one task for each job")();
        });
    }
}

fn panicked<Cause>(_: Cause) -> Error {
    Error::Internal("a worker panicked; this is a bug in Yates".into())
}

/// Cuts `indexes` at every multiple of `step`.
pub(crate) fn split(indexes: Range<u64>, step: u64) -> impl Iterator<Item = Range<u64>> + Send {
    let mut from = indexes.start;
    std::iter::from_fn(move || {
        let chunk = from..from.saturating_add(step - from % step).min(indexes.end);
        from = chunk.end;
        (!chunk.is_empty()).then_some(chunk)
    })
}

/// The results of a function over consecutive index ranges, in order. Dropping it cancels the rest.
pub(crate) struct Pipeline<T> {
    workers: Workers,
    make: Arc<dyn Fn(Range<u64>) -> Result<T, Error> + Send + Sync>,
    waiting: Box<dyn Iterator<Item = Range<u64>> + Send>,
    under_way: VecDeque<oneshot::Receiver<Result<T, Error>>>,
    depth: usize,
    started: bool,
}

impl<T: Send + 'static> Pipeline<T> {
    /// At most `depth` chunks of `step` indexes are queued, running or finished but unread.
    pub fn new(
        workers: &Workers,
        indexes: Range<u64>,
        step: u64,
        depth: usize,
        make: impl Fn(Range<u64>) -> Result<T, Error> + Send + Sync + 'static,
    ) -> Self {
        Self {
            workers: workers.clone(),
            make: Arc::new(make),
            waiting: Box::new(split(indexes, step)),
            under_way: VecDeque::new(),
            depth,
            started: false,
        }
    }

    /// The next chunk; `None` only when every chunk has been returned. Safe to cancel.
    pub async fn next_chunk(&mut self) -> Option<Result<T, Error>> {
        while self.under_way.len() < self.depth
            && let Some(indexes) = self.waiting.next()
        {
            self.start(indexes);
        }
        let chunk = self.under_way.front_mut()?.await;
        self.under_way.pop_front();
        Some(chunk.map_err(panicked).flatten())
    }

    fn start(&mut self, indexes: Range<u64>) {
        let make = Arc::clone(&self.make);
        // The first chunk is urgent, so that a small request never waits behind bulk work.
        self.under_way.push_back(self.workers.spawn(!self.started, move || make(indexes)));
        self.started = true;
    }
}

impl<T: Send + 'static> Iterator for Pipeline<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        // With one thread, the reader is that thread. It saves a hand-over, and the chunk stays in its cache.
        if self.workers.pool.current_num_threads() == 1 && self.under_way.is_empty() {
            let indexes = self.waiting.next()?;
            return Some(catch_unwind(AssertUnwindSafe(|| (self.make)(indexes))).map_err(panicked).flatten());
        }
        pollster::block_on(self.next_chunk())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::task::{Context, Waker};

    use super::*;

    #[test]
    fn chunks_come_in_order_and_cover_the_range() {
        let workers = Workers::new(Some(4)).unwrap();
        for indexes in [0..0, 3..4, 5..1000, u64::MAX - 20..u64::MAX] {
            let chunks = Pipeline::new(&workers, indexes.clone(), 7, 5, Ok);
            assert!(chunks.flat_map(Result::unwrap).eq(indexes));
        }
    }

    #[test]
    fn a_panic_is_an_error_and_spares_the_pool() {
        for threads in [1, 2] {
            let workers = Workers::new(Some(threads)).unwrap();
            let chunks = Pipeline::new(&workers, 0..3, 1, 3, |chunk| {
                assert_ne!(chunk.start, 1);
                Ok(())
            });
            assert_eq!(chunks.map(|chunk| chunk.is_ok()).collect::<Vec<_>>(), [true, false, true]);
        }
    }

    /// Queues two pipelines behind a busy worker, and returns the order in which their chunks ran.
    fn order_of_work(cancel_the_first: bool) -> Vec<u64> {
        let workers = Workers::new(Some(1)).unwrap();
        let (release, held) = mpsc::channel();
        workers.submit(true, Box::new(move || held.recv().unwrap()));
        let (log, ran) = mpsc::channel();
        let mut pipelines = Vec::from([0..100, 200..201].map(|indexes| {
            let log = log.clone();
            let mut pipeline = Pipeline::new(&workers, indexes, 1, 3, move |chunk| Ok(log.send(chunk.start)));
            let mut context = Context::from_waker(Waker::noop());
            assert!(std::pin::pin!(pipeline.next_chunk()).poll(&mut context).is_pending());
            pipeline
        }));
        if cancel_the_first {
            pipelines.remove(0);
        }
        let (done, drained) = mpsc::channel();
        workers.submit(false, Box::new(move || done.send(()).unwrap()));
        release.send(()).unwrap();
        drained.recv().unwrap();
        ran.try_iter().collect()
    }

    #[test]
    fn work_stops_at_the_depth_and_a_first_chunk_overtakes() {
        assert_eq!(order_of_work(false), [0, 200, 1, 2]);
    }

    #[test]
    fn dropping_a_pipeline_cancels_its_queued_chunks() {
        assert_eq!(order_of_work(true), [200]);
    }
}
