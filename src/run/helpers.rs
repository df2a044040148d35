//! The threads that make chunks beside the reader.

use std::sync::Arc;

use super::scratches::Scratches;
use super::workers::{Priority, Workers};

pub(crate) enum Helpers {
    /// The reader makes every chunk.
    Nobody,
    /// The rayon pool of the thread that reads.
    CurrentPool,
    Own(Workers),
}

impl Helpers {
    pub(super) fn summon(&self, priority: Priority, task: impl FnOnce() + Send + 'static) {
        match self {
            Self::Nobody => {}
            Self::CurrentPool => rayon::spawn(task),
            Self::Own(workers) => workers.submit(priority, task),
        }
    }

    pub(super) fn scratches(&self) -> Arc<Scratches> {
        match self {
            Self::Nobody => Arc::new(Scratches::new(0)),
            Self::CurrentPool => Arc::new(Scratches::new(rayon::current_num_threads())),
            Self::Own(workers) => Arc::clone(&workers.scratches),
        }
    }
}
