//! One run of a stage: queueing its chunks, and handing them to the reader in order.

use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use futures_channel::oneshot;

use super::helpers::Helpers;
use super::pace::{CHUNK_WORK, split_off};
use super::workers::panicked;
use super::{Pace, Priority, Stage};
use crate::Error;
use crate::workspace::{Scratch, Stop, Workspace, lock};

/// A whole run that touches at most this many values is done sooner than a worker could be woken.
const TRIFLING_WORK: usize = 1 << 13;

/// Scratch memory for each thread of a pool, and for a reader outside it.
pub(crate) struct Scratches(Vec<Scratch>);

impl Scratches {
    pub(super) fn new(threads: usize) -> Arc<Self> {
        Arc::new(Self((0..=threads).map(|_| Scratch::default()).collect()))
    }

    fn of_this_thread(&self) -> &Scratch {
        &self.0[rayon::current_thread_index().map_or(0, |index| index + 1) % self.0.len()]
    }
}

type Outcome<S> = Result<<S as Stage>::Chunk, Error>;

struct Order<S: Stage + ?Sized> {
    indexes: Range<u64>,
    chunk: S::Chunk,
    done: oneshot::Sender<Outcome<S>>,
}

/// What the reader shares with its helpers: the chunks that nobody has begun.
pub(crate) struct Queue<S: Stage + ?Sized> {
    stage: Arc<S>,
    orders: Mutex<VecDeque<Order<S>>>,
    scratches: Arc<Scratches>,
    stop: Arc<Stop>,
}

impl<S: Stage + ?Sized> Queue<S> {
    /// Makes the earliest chunk on this thread. Returns whether there was one.
    pub(super) fn make_one(&self) -> bool {
        let Some(Order { indexes, mut chunk, done }) = lock(&self.orders).pop_front() else { return false };
        let workspace = Workspace { scratch: self.scratches.of_this_thread(), stop: &self.stop };
        let map = || workspace.check().and_then(|()| self.stage.map(indexes, &mut chunk, workspace));
        let outcome = catch_unwind(AssertUnwindSafe(map)).map_err(panicked).flatten();
        done.send(outcome.map(|()| chunk)).ok();
        true
    }
}

/// The reader's hold on the queue.
struct Owner<S: Stage + ?Sized>(Arc<Queue<S>>);

impl<S: Stage + ?Sized> Drop for Owner<S> {
    fn drop(&mut self) {
        self.0.stop.raise();
        lock(&self.0.orders).clear();
    }
}

/// Dropping it cancels the rest of the run. After an error it must not be advanced again.
pub(crate) struct Driver<S: Stage + ?Sized, H> {
    queue: Owner<S>,
    helpers: Option<H>,
    pace: Pace,
    progress: S::Progress,
    /// The indexes that are not yet ordered.
    waiting: Range<u64>,
    work_ordered: usize,
    /// The number of indexes of each chunk that is ordered but unread, and where it will arrive.
    under_way: VecDeque<(u64, oneshot::Receiver<Outcome<S>>)>,
    current: S::Chunk,
    /// The number of indexes of `current`, while the reader has it.
    current_len: Option<u64>,
    spare: Vec<S::Chunk>,
}

impl<S: Stage + ?Sized, H: Helpers<S>> Driver<S, H> {
    /// Without `helpers`, the reader makes every chunk. `stop` is raised when the driver is dropped.
    pub fn new(
        stage: Arc<S>,
        progress: S::Progress,
        indexes: Range<u64>,
        pace: Pace,
        helpers: Option<H>,
        stop: Arc<Stop>,
    ) -> Self {
        let scratches = helpers.as_ref().map_or_else(|| Scratches::new(0), H::scratches);
        let is_trifling = indexes.end - indexes.start <= (TRIFLING_WORK / pace.cost.work.max(1)) as u64;
        Self {
            queue: Owner(Arc::new(Queue { stage, orders: Mutex::default(), scratches, stop })),
            helpers: helpers.filter(|_| !is_trifling),
            pace,
            progress,
            waiting: indexes,
            work_ordered: 0,
            under_way: VecDeque::new(),
            current: S::Chunk::default(),
            current_len: None,
            spare: Vec::new(),
        }
    }

    /// Moves on to the next chunk, and returns whether there is one. Safe to cancel.
    pub async fn advance(&mut self) -> Result<bool, Error> {
        self.order_more();
        if self.helpers.is_none() {
            self.queue.0.make_one();
        }
        let Some((_, front)) = self.under_way.front_mut() else { return self.finish() };
        let outcome = front.await.map_err(panicked).flatten();
        self.merge(outcome)
    }

    /// Like `advance`, but makes chunks while it waits. So it can't deadlock a pool that it is part of.
    pub fn advance_blocking(&mut self) -> Result<bool, Error> {
        self.order_more();
        let Some((_, front)) = self.under_way.front_mut() else { return self.finish() };
        let outcome = loop {
            if let Some(outcome) = front.try_recv().map_err(panicked)? {
                break outcome;
            }
            if !self.queue.0.make_one() {
                break pollster::block_on(front).map_err(panicked)?;
            }
        };
        self.merge(outcome)
    }

    pub fn read_all(mut self, mut visit: impl FnMut(&S::Chunk)) -> Result<S::Progress, Error> {
        while self.advance_blocking()? {
            visit(&self.current);
        }
        Ok(self.progress)
    }

    /// The chunk that the last `advance` moved to; an empty one before that.
    pub fn chunk(&mut self) -> &mut S::Chunk {
        &mut self.current
    }

    pub fn progress(&self) -> &S::Progress {
        &self.progress
    }

    /// Whether the current chunk is the last.
    pub fn is_at_end(&self) -> bool {
        self.waiting.is_empty() && self.under_way.is_empty()
    }

    /// Takes back the reader's chunk, and orders as many as the pace allows.
    fn order_more(&mut self) {
        if let Some(len) = self.current_len.take() {
            self.spare.push(std::mem::take(&mut self.current));
            self.pace.note_read(len);
        }
        while self.under_way.len() < self.pace.depth
            && let Some(indexes) = split_off(&mut self.waiting, self.pace.step)
        {
            let (len, mut chunk) = (indexes.end - indexes.start, self.spare.pop().unwrap_or_default());
            self.queue.0.stage.prepare(&mut self.progress, &indexes, &mut chunk);
            let (done, outcome) = oneshot::channel();
            lock(&self.queue.0.orders).push_back(Order { indexes, chunk, done });
            self.under_way.push_back((len, outcome));

            // A run's first bit of work is urgent, so that a small request never waits behind large ones.
            let work = self.pace.cost.work.saturating_mul(len as usize);
            self.work_ordered = self.work_ordered.saturating_add(work);
            let priority =
                if self.work_ordered <= CHUNK_WORK { Priority::Urgent } else { Priority::Bulk(work) };
            if let Some(helpers) = &self.helpers {
                helpers.summon(priority, Arc::clone(&self.queue.0));
            }
        }
    }

    fn merge(&mut self, outcome: Outcome<S>) -> Result<bool, Error> {
        self.current_len = self.under_way.pop_front().map(|(len, _)| len);
        self.current = outcome?;
        if self.queue.0.stage.merge(&mut self.progress, &mut self.current)?.is_break() {
            self.waiting.start = self.waiting.end;
            self.under_way.clear();
            lock(&self.queue.0.orders).clear();
        }
        Ok(true)
    }

    fn finish(&self) -> Result<bool, Error> {
        self.queue.0.stage.finish(self.progress()).map(|()| false)
    }
}
