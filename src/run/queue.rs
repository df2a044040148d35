//! What a reader shares with its helpers: the chunks that nobody has begun.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use futures_channel::oneshot;

use super::stage::Stage;
use super::workers::catching_panics;
use crate::Error;
use crate::workspace::{Scratch, Stop, lock};

pub(super) type Outcome<S> = Result<<S as Stage>::Chunk, Error>;

struct Order<S: Stage> {
    indexes: Range<u64>,
    /// A used one, for its buffers.
    chunk: S::Chunk,
    done: oneshot::Sender<Outcome<S>>,
}

pub(super) struct Queue<S: Stage> {
    pub stage: S,
    pub stop: Stop,
    orders: Mutex<VecDeque<Order<S>>>,
}

impl<S: Stage> Queue<S> {
    pub fn new(stage: S, stop: Stop) -> Self {
        Self {
            stage,
            stop,
            orders: Mutex::default(),
        }
    }

    pub fn order(&self, indexes: Range<u64>, chunk: S::Chunk) -> oneshot::Receiver<Outcome<S>> {
        let (done, outcome) = oneshot::channel();
        lock(&self.orders).push_back(Order {
            indexes,
            chunk,
            done,
        });
        outcome
    }

    /// Makes the earliest chunk on this thread. Returns whether there was one.
    pub fn make_one(&self, scratch: &Scratch) -> bool {
        let Some(Order {
            indexes,
            mut chunk,
            done,
        }) = lock(&self.orders).pop_front()
        else {
            return false;
        };
        let workspace = scratch.workspace_until(&self.stop);
        let outcome = catching_panics(|| {
            workspace.check()?;
            self.stage.map(indexes, &mut chunk, workspace)?;
            Ok(chunk)
        });
        // The reader may have left.
        done.send(outcome).ok();
        true
    }

    pub fn clear(&self) {
        lock(&self.orders).clear();
    }
}
