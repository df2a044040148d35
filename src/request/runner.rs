//! Where a plan runs.

use std::fmt;
use std::sync::Arc;

use super::mapped::Mapped;
use super::quota::Quota;
use super::remote::Remote;
use crate::Error;
use crate::run::{Driver, FullPace, Helpers, Stage, Workers, thread_count};
use crate::workspace::Stop;

/// Where a plan runs. That never changes its rows.
///
/// With the feature `grpc`, `Runner::server` runs it on a server.
#[derive(Clone)]
pub struct Runner {
    threads: Threads,
    /// With a server, no rows are made here.
    pub(crate) remote: Option<Arc<dyn Remote>>,
}

#[derive(Debug, Clone, Copy)]
enum Threads {
    CurrentPool,
    /// The reader is one of them.
    Own(usize),
}

impl Runner {
    /// On the rayon pool of the thread that reads the run, so `ThreadPool::install` sets the threads.
    pub fn current_pool() -> Self {
        Self {
            threads: Threads::CurrentPool,
            remote: None,
        }
    }

    /// On threads that each run starts for itself: one for each CPU, but at most `most`. The thread that
    /// reads the run is one of them.
    ///
    /// # Errors
    /// If `most` is 0 or above 1,024.
    pub fn threads(most: impl Into<Option<usize>>) -> Result<Self, Error> {
        Ok(Self {
            threads: Threads::Own(thread_count(most.into())?),
            remote: None,
        })
    }

    pub(super) fn drive<T: Send + 'static>(
        &self,
        stage: Mapped<T>,
        quota: Quota,
        stop: Stop,
    ) -> Result<Driver<Mapped<T>>, Error> {
        let indexes = quota.progress.untried();
        let threads = match self.threads {
            _ if !stage.cost().can_be_shared(indexes.clone()) => 1,
            Threads::CurrentPool => rayon::current_num_threads(),
            Threads::Own(threads) => threads,
        };
        let helpers = match self.threads {
            _ if threads == 1 => Helpers::Nobody,
            Threads::CurrentPool => Helpers::current_pool(),
            Threads::Own(_) => Helpers::Own(Workers::new(threads - 1)?),
        };
        let pace = FullPace::new(stage.cost(), threads);
        Ok(Driver::new(stage, quota, indexes, pace, helpers, stop))
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place: &dyn fmt::Debug = if self.remote.is_some() {
            &format_args!("Server")
        } else {
            &self.threads
        };
        formatter.debug_tuple("Runner").field(place).finish()
    }
}
