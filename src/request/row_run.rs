//! A run of rows, here or on a server.

use std::fmt;
use std::iter::FusedIterator;

use super::mapped::Mapped;
use super::plan::Plan;
use super::progress::Progress;
use super::quota::Quota;
use super::remote::RemoteRows;
use super::runner::Runner;
use super::work::Work;
use crate::Error;
use crate::error::require;
use crate::rows::Batch;
use crate::run::{Driver, catching_panics};
use crate::workspace::Stop;

/// Yields the result of some [`Work`] for each batch of a plan, in order. An error is the last item.
///
/// It works only a few batches ahead of its reader, so its memory is bounded. Dropping it cancels the rest.
pub struct Run<T: Send + 'static> {
    supply: Supply<T>,
    stop: Stop,
    has_ended: bool,
}

enum Supply<T: Send + 'static> {
    Here(Box<Driver<Mapped<T>>>),
    There(Box<Fetching<T>>),
}

/// Rows from a server. The reader's own thread works on them.
struct Fetching<T> {
    rows: Box<dyn RemoteRows>,
    work: Box<dyn Work<Output = T>>,
    quota: Quota,
    spent: Option<T>,
}

impl Plan {
    /// Starts making the rows or matches, and applies `work` to each batch. See [the module](super).
    ///
    /// # Errors
    /// If the plan is a tally, the threads can't be started, or a key would go to a server in the clear.
    pub fn run<W: Work>(&self, runner: &Runner, work: W) -> Result<Run<W::Output>, Error> {
        require!(
            self.parts.counting.is_none(),
            "subject",
            "a tally has no rows to run on: use tally"
        );
        let Some(remote) = &runner.remote else {
            return Run::here(
                runner,
                Mapped::new(self.parts.selection.clone(), work),
                self.quota,
            );
        };
        remote.admit(self)?;
        let stop = Stop::default();
        let rows = remote.rows(self, stop.clone());
        let fetching = Fetching {
            rows,
            work: Box::new(work),
            quota: self.quota,
            spent: None,
        };
        Ok(Run {
            supply: Supply::There(Box::new(fetching)),
            stop,
            has_ended: false,
        })
    }
}

impl<T: Send + 'static> Run<T> {
    pub(crate) fn here(runner: &Runner, stage: Mapped<T>, quota: Quota) -> Result<Self, Error> {
        let stop = Stop::default();
        let driver = runner.drive(stage, quota, stop.clone())?;
        Ok(Self {
            supply: Supply::Here(Box::new(driver)),
            stop,
            has_ended: false,
        })
    }

    /// The rows whose result was yielded last, for what can only be done in order.
    pub fn batch(&self) -> Batch<'_> {
        match &self.supply {
            Supply::Here(driver) => driver.stage().batch(driver.chunk()),
            Supply::There(fetching) => fetching.rows.batch(),
        }
    }

    /// How far it has come, with that batch.
    pub fn progress(&self) -> Progress {
        match &self.supply {
            Supply::Here(driver) => driver.state().progress,
            Supply::There(fetching) => fetching.quota.progress,
        }
    }

    /// Hands a result back, so that [`Work::apply`] can use its memory again.
    pub fn recycle(&mut self, spent: T) {
        match &mut self.supply {
            Supply::Here(driver) => driver.chunk_mut().output = Some(spent),
            Supply::There(fetching) => fetching.spent = Some(spent),
        }
    }

    /// A handle with which another thread can stop the run.
    pub fn stopper(&self) -> Stop {
        self.stop.clone()
    }

    fn advance(&mut self) -> Result<Option<T>, Error> {
        self.stop.check()?;
        match &mut self.supply {
            Supply::Here(driver) => {
                let has_chunk = driver.advance_blocking()?;
                Ok(if has_chunk {
                    driver.chunk_mut().output.take()
                } else {
                    None
                })
            }
            Supply::There(fetching) => fetching.advance(),
        }
    }
}

impl<T: Send + 'static> Fetching<T> {
    fn advance(&mut self) -> Result<Option<T>, Error> {
        if !self.rows.advance()? {
            self.quota.finish()?;
            return Ok(None);
        }
        let batch = self.rows.batch();
        self.quota.admit(batch.covered.clone(), batch.selected)?;
        catching_panics(|| self.work.apply(&batch, self.spent.take())).map(Some)
    }
}

impl<T: Send + 'static> Iterator for Run<T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let item = self.advance().transpose();
        self.has_ended = !matches!(item, Some(Ok(_)));
        item
    }
}

impl<T: Send + 'static> FusedIterator for Run<T> {}

impl<T: Send + 'static> fmt::Debug for Run<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Run")
            .field("progress", &self.progress())
            .finish_non_exhaustive()
    }
}
