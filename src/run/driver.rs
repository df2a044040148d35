//! One run of a stage: ordering its chunks, and handing them to the reader in order.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use futures_channel::oneshot;

use super::cost::{CHUNK_WORK, split_off};
use super::helpers::Helpers;
use super::pace::Pace;
use super::queue::{Outcome, Queue};
use super::stage::Stage;
use super::workers::{Priority, catching_panics, panicked};
use crate::Error;
use crate::workspace::Stop;

/// A whole run that touches at most this many values is done sooner than a worker could be woken.
const TRIFLING_WORK: usize = 1 << 13;

/// Dropping it cancels the rest of the run. After an error it must not be advanced again.
pub(crate) struct Driver<S: Stage> {
    queue: Arc<Queue<S>>,
    helpers: Helpers,
    pace: Box<dyn Pace>,
    state: S::State,
    /// The indexes that are not yet ordered.
    waiting: Range<u64>,
    work_ordered: usize,
    under_way: VecDeque<UnderWay<S>>,
    /// The chunk that the reader has.
    current: S::Chunk,
    /// The number of indexes that `current` was ordered for.
    current_len: Option<u64>,
    /// Chunks that have been read, for their buffers.
    spare: Vec<S::Chunk>,
}

/// A chunk that is ordered but unread.
struct UnderWay<S: Stage> {
    len: u64,
    outcome: oneshot::Receiver<Outcome<S>>,
}

impl<S: Stage> Driver<S> {
    /// `stop` is raised when the driver is dropped.
    pub fn new(
        stage: S,
        state: S::State,
        indexes: Range<u64>,
        pace: impl Pace,
        helpers: Helpers,
        stop: Stop,
    ) -> Self {
        let trifling_rows = TRIFLING_WORK / stage.cost().work.max(1);
        let is_trifling = indexes.end - indexes.start <= trifling_rows as u64;
        Self {
            queue: Arc::new(Queue::new(stage, helpers.scratches(), stop)),
            helpers: if is_trifling {
                Helpers::Nobody
            } else {
                helpers
            },
            pace: Box::new(pace),
            state,
            waiting: indexes,
            work_ordered: 0,
            under_way: VecDeque::new(),
            current: S::Chunk::default(),
            current_len: None,
            spare: Vec::new(),
        }
    }

    /// Moves on to the next chunk, and returns whether there is one. It makes chunks while it waits, so it
    /// can't deadlock a pool that it is part of.
    pub fn advance_blocking(&mut self) -> Result<bool, Error> {
        self.order_more();
        let Some(front) = self.under_way.front_mut() else {
            return self.finish();
        };
        let outcome = loop {
            if let Some(outcome) = front.outcome.try_recv().map_err(panicked)? {
                break outcome;
            }
            if !self.queue.make_one() {
                break pollster::block_on(&mut front.outcome).map_err(panicked)?;
            }
        };
        self.merge(outcome)
    }

    /// Like `advance_blocking`, but leaves the work to the helpers. Safe to cancel.
    #[cfg(feature = "server")]
    pub async fn advance(&mut self) -> Result<bool, Error> {
        self.order_more();
        if matches!(self.helpers, Helpers::Nobody) {
            self.queue.make_one();
        }
        let Some(front) = self.under_way.front_mut() else {
            return self.finish();
        };
        let outcome = (&mut front.outcome).await.map_err(panicked)?;
        self.merge(outcome)
    }

    /// Whether the current chunk is the last.
    #[cfg(feature = "server")]
    pub fn is_at_end(&self) -> bool {
        self.waiting.is_empty() && self.under_way.is_empty()
    }

    /// The chunk that the driver last moved to; an empty one before that, and after the end.
    pub fn chunk(&self) -> &S::Chunk {
        &self.current
    }

    pub fn chunk_mut(&mut self) -> &mut S::Chunk {
        &mut self.current
    }

    pub fn stage(&self) -> &S {
        &self.queue.stage
    }

    pub fn state(&self) -> &S::State {
        &self.state
    }

    /// Takes back the reader's chunk, and orders as many as the pace allows.
    fn order_more(&mut self) {
        if let Some(len) = self.current_len.take() {
            self.spare.push(std::mem::take(&mut self.current));
            self.pace.note_read(len);
        }
        while self.under_way.len() < self.pace.depth()
            && let Some(indexes) = split_off(&mut self.waiting, self.pace.step())
        {
            self.order(indexes);
        }
    }

    fn order(&mut self, indexes: Range<u64>) {
        let len = indexes.end - indexes.start;
        let outcome = self
            .queue
            .order(indexes, self.spare.pop().unwrap_or_default());
        self.under_way.push_back(UnderWay { len, outcome });

        // A run's first bit of work is urgent, so that a small request never waits behind large ones.
        let work = self.stage().cost().work.saturating_mul(len as usize);
        self.work_ordered = self.work_ordered.saturating_add(work);
        let priority = if self.work_ordered <= CHUNK_WORK {
            Priority::Urgent
        } else {
            Priority::Bulk(work)
        };
        let queue = Arc::clone(&self.queue);
        self.helpers.summon(priority, move || {
            queue.make_one();
        });
    }

    fn merge(&mut self, outcome: Outcome<S>) -> Result<bool, Error> {
        self.current_len = self.under_way.pop_front().map(|front| front.len);
        self.current = outcome?;
        let flow = catching_panics(|| self.queue.stage.merge(&mut self.state, &mut self.current))?;
        if flow.is_break() {
            self.waiting.start = self.waiting.end;
            self.under_way.clear();
            self.queue.clear();
        }
        Ok(true)
    }

    fn finish(&self) -> Result<bool, Error> {
        self.stage().finish(&self.state)?;
        Ok(false)
    }
}

impl<S: Stage> Drop for Driver<S> {
    fn drop(&mut self) {
        self.queue.stop.raise();
        self.queue.clear();
    }
}
