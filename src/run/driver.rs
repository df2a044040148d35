//! One run of a stage: ordering its chunks, and handing them to the reader in order.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use futures_channel::oneshot;

use super::cost::split_off;
use super::helpers::Helpers;
use super::pace::Pace;
use super::queue::{Outcome, Queue};
use super::stage::Stage;
use super::workers::{catching_panics, panicked};
use crate::Error;
use crate::workspace::{Scratch, Stop};

/// Dropping it cancels the rest of the run. After an error it must not be advanced again.
pub(crate) struct Driver<S: Stage> {
    queue: Arc<Queue<S>>,
    helpers: Helpers,
    pace: Box<dyn Pace>,
    state: S::State,
    /// The indexes that are not yet ordered.
    waiting: Range<u64>,
    under_way: VecDeque<UnderWay<S>>,
    /// The chunk that the reader has.
    current: S::Chunk,
    /// The number of indexes that `current` was ordered for.
    current_len: Option<u64>,
    /// Chunks that have been read, for their buffers.
    spare: Vec<S::Chunk>,
    /// For the chunks that the reader makes.
    scratch: Scratch,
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
        Self {
            queue: Arc::new(Queue::new(stage, stop)),
            helpers,
            pace: Box::new(pace),
            state,
            waiting: indexes,
            under_way: VecDeque::new(),
            current: S::Chunk::default(),
            current_len: None,
            spare: Vec::new(),
            scratch: Scratch::default(),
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
            if !self.queue.make_one(&self.scratch) {
                break pollster::block_on(&mut front.outcome).map_err(panicked)?;
            }
        };
        self.merge(outcome)
    }

    /// Like `advance_blocking`, but leaves the work to the helpers. Safe to cancel.
    #[cfg(feature = "server")]
    pub async fn advance(&mut self) -> Result<bool, Error> {
        self.order_more();
        let Some(front) = self.under_way.front_mut() else {
            return self.finish();
        };
        let outcome = (&mut front.outcome).await.map_err(panicked)?;
        self.merge(outcome)
    }

    /// Makes the first chunk on this thread if that is brief, which saves a small run a hand-over.
    #[cfg(feature = "server")]
    pub fn begin_if_brief(&mut self) {
        use super::turns::Length;
        if let Some(indexes) = split_off(&mut self.waiting.clone(), self.pace.step())
            && Length::of(self.stage().cost().work_of(&indexes)) == Length::Brief
        {
            self.waiting.start = indexes.end;
            self.order(indexes);
            // A stream may last, and will have no more use for this memory.
            self.queue.make_one(&Scratch::default());
        }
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

    #[cfg(feature = "server")]
    pub fn stage_and_chunk(&mut self) -> (&S, &mut S::Chunk) {
        (&self.queue.stage, &mut self.current)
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
            let work = self.stage().cost().work_of(&indexes);
            self.order(indexes);
            let queue = Arc::clone(&self.queue);
            self.helpers.summon(work, move |scratch| {
                queue.make_one(scratch);
            });
        }
    }

    fn order(&mut self, indexes: Range<u64>) {
        let len = indexes.end - indexes.start;
        let outcome = self
            .queue
            .order(indexes, self.spare.pop().unwrap_or_default());
        self.under_way.push_back(UnderWay { len, outcome });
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
