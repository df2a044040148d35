//! Running a plan: its batches in order, made here or fetched from a server.

mod driver;
mod matches;
mod queue;
mod remote;
mod runner;
mod spawner;
mod tally;
#[cfg(test)]
mod tests;
mod work;

use std::fmt;
use std::future::poll_fn;

use self::driver::Driver;
pub use self::driver::Window;
pub use self::matches::Matches;
use self::remote::Fetcher;
pub use self::remote::{Remote, RemoteBatch, RemoteCall};
pub use self::runner::Runner;
pub use self::spawner::{Spawner, Task};
pub use self::tally::TallyRun;
pub use self::work::Work;
use crate::plan::{Plan, Selection};
use crate::progress::Progress;
use crate::rows::{Batch, Cost};
use crate::workspace::Stop;
use crate::{Error, invalid, require};

/// Yields the result of some [`Work`] for each batch of a plan, in order. An error is the last item.
///
/// It works only a few batches ahead of its reader, so its memory is bounded. Dropping it cancels the rest.
pub struct Run<T: Send + 'static> {
    supply: Supply<T>,
    progress: Progress,
    stop: Stop,
    has_ended: bool,
}

enum Supply<T: Send + 'static> {
    Here(Box<Driver<T>>),
    Remote(Box<Fetcher<T>>),
}

impl Plan {
    /// Makes the rows or matches, and applies `work` to each batch on a worker.
    ///
    /// # Errors
    /// If the plan is a tally, the threads can't be started, or a key would go to a server in the clear.
    pub fn run<W: Work>(&self, runner: &Runner, work: W) -> Result<Run<W::Output>, Error> {
        require!(
            !matches!(self.subject(), crate::request::Subject::Tally(_)),
            "subject",
            "a tally has no rows to run on: use tally"
        );
        let Some(remote) = runner.remote() else {
            let rows = self.selection();
            return self.run_here(runner, rows.cost(), rows, work);
        };
        let stop = Stop::default();
        let fetcher = Fetcher::new(remote.rows(self, stop.clone())?, self.clone(), work);
        Ok(Run::new(Supply::Remote(Box::new(fetcher)), self, stop))
    }

    fn run_here<W: Work>(
        &self,
        runner: &Runner,
        cost: Cost,
        rows: Selection,
        work: W,
    ) -> Result<Run<W::Output>, Error> {
        let stop = Stop::default();
        let indexes = self.outlook().untried();
        let driver = Driver::new(runner, rows, cost, work, indexes, stop.clone())?;
        Ok(Run::new(Supply::Here(Box::new(driver)), self, stop))
    }
}

impl<T: Send + 'static> Run<T> {
    fn new(supply: Supply<T>, plan: &Plan, stop: Stop) -> Self {
        Self {
            supply,
            progress: plan.outlook(),
            stop,
            has_ended: false,
        }
    }

    /// Like `next`, for async code: it leaves the work to the runner's threads. Safe to cancel.
    ///
    /// A runner with only the reader's thread still makes the batch here. One for a server gives an error.
    pub async fn next_async(&mut self) -> Option<Result<T, Error>> {
        if self.has_ended {
            return None;
        }
        let Supply::Here(driver) = &mut self.supply else {
            return self.note(Err(invalid!(
                "runner",
                "a run on a server can't be awaited"
            )));
        };
        let outcome = poll_fn(|cx| driver.poll_next(&mut self.progress, cx)).await;
        self.note(outcome)
    }

    /// The rows whose result was yielded last, for what can only be done in order.
    pub fn batch(&self) -> Batch<'_> {
        match &self.supply {
            Supply::Here(driver) => driver.batch(),
            Supply::Remote(fetcher) => fetcher.batch(),
        }
    }

    /// Takes that batch's [bytes](Batch::bytes), without a copy if it was made here. A later batch reuses `spare`.
    pub fn replace_bytes(&mut self, spare: Vec<u8>) -> Vec<u8> {
        match &mut self.supply {
            Supply::Here(driver) => std::mem::replace(&mut driver.current.rows.packed, spare),
            Supply::Remote(fetcher) => fetcher.batch().bytes().to_vec(),
        }
    }

    /// Hands a result back, so that [`Work::apply`] can use its memory again.
    pub fn recycle(&mut self, spent: T) {
        match &mut self.supply {
            Supply::Here(driver) => driver.current.output = Some(spent),
            Supply::Remote(fetcher) => fetcher.spent = Some(spent),
        }
    }

    /// How far it has come, with that batch.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// A handle with which another thread can stop the run.
    pub fn stopper(&self) -> Stop {
        self.stop.clone()
    }

    /// The most bytes of rows and results that it would hold with this window.
    pub fn bytes_with(&self, window: Window) -> usize {
        match &self.supply {
            Supply::Here(driver) => driver.bytes_with(window),
            Supply::Remote(_) => 0,
        }
    }

    /// Sets how far it works ahead of its reader, and hands that work out at once. A server sets its own.
    pub fn set_window(&mut self, window: Window) {
        if let Supply::Here(driver) = &mut self.supply {
            driver.set_window(window);
        }
    }

    fn note(&mut self, outcome: Result<Option<T>, Error>) -> Option<Result<T, Error>> {
        let item = self.stop.check().and(outcome).transpose();
        self.has_ended = !matches!(item, Some(Ok(_)));
        item
    }
}

impl<T: Send + 'static> Iterator for Run<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let outcome = match &mut self.supply {
            Supply::Here(driver) => driver.next_blocking(&mut self.progress),
            Supply::Remote(fetcher) => fetcher.next(&mut self.progress),
        };
        self.note(outcome)
    }
}

impl<T: Send + 'static> fmt::Debug for Run<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Run").field(&self.progress).finish()
    }
}
