//! A run of a tally. Here, each worker sums its own deals, and only the sums are merged.

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::mapped::Mapped;
use super::plan::Plan;
use super::progress::Progress;
use super::quota::Quota;
use super::remote::RemoteTallies;
use super::row_run::Run;
use super::runner::Runner;
use super::selection::Selection;
use super::work::Work;
use crate::Error;
use crate::condition::tally::{BatchSums, Counting, Tally};
use crate::permute::TILE;
use crate::rows::Batch;
use crate::workspace::Stop;

/// The totals may have 100,000 cells, so they aren't copied for every batch.
const REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// Yields a tally's totals so far, a few times a second. The last item is the whole tally, or an error.
pub struct TallyRun {
    totals: Totals,
    stop: Stop,
    has_ended: bool,
}

enum Totals {
    Here {
        run: Run<BatchSums>,
        tally: Tally,
    },
    There {
        tallies: RemoteTallies,
        quota: Quota,
    },
}

impl Plan {
    /// Starts counting, where the deals are made.
    ///
    /// ```
    /// use yates::request::{DealSpec, Request, Runner, TallySpec};
    ///
    /// let mut spec = TallySpec::new(DealSpec::new("bridge"));
    /// spec.averages.push("hcp(north) + hcp(east) + hcp(south) + hcp(west)".into());
    /// let mut request = Request::new(spec);
    /// request.span.count = Some(1000);
    /// let tally = request.validate()?.tally(&Runner::current_pool())?.total()?;
    /// assert_eq!(tally.averages[0].mean(), Some(40.0));
    /// # Ok::<(), yates::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the plan is no tally, the threads can't be started, or a key would go to a server in the clear.
    pub fn tally(&self, runner: &Runner) -> Result<TallyRun, Error> {
        let Some(counting) = &self.parts.counting else {
            return Err(Error::invalid(
                "subject",
                "the subject is no tally: make it a TallySpec, or use run",
            ));
        };
        if let Some(remote) = &runner.remote {
            remote.admit(self)?;
            let stop = Stop::default();
            let totals = Totals::There {
                tallies: remote.tallies(self, stop.clone()),
                quota: self.quota,
            };
            return Ok(TallyRun {
                totals,
                stop,
                has_ended: false,
            });
        }
        let run = Run::here(
            runner,
            Mapped::counting(self.parts.selection.clone(), counting),
            self.quota,
        )?;
        let stop = run.stopper();
        let totals = Totals::Here {
            run,
            tally: counting.blank(),
        };
        Ok(TallyRun {
            totals,
            stop,
            has_ended: false,
        })
    }
}

impl Mapped<BatchSums> {
    /// `selection` gives the rows of [`Counting::values`].
    pub fn counting(selection: Selection, counting: &Arc<Counting>) -> Self {
        Self::summing(selection, counting, Counting::sum_values)
    }

    /// `selection` gives cards, which the reader needs too.
    pub fn counting_deals(selection: Selection, counting: &Arc<Counting>) -> Self {
        let mut stage = Self::summing(selection, counting, Counting::sum_deals);
        stage.cost.work += counting.work();
        stage
    }

    fn summing(selection: Selection, counting: &Arc<Counting>, sum: Sum) -> Self {
        let counting = Arc::clone(counting);
        let mut stage = Self::new(selection, Summing { counting, sum });
        stage.cost.least_rows = TILE;
        stage
    }
}

type Sum = fn(&Counting, &Batch, &mut BatchSums);

struct Summing {
    counting: Arc<Counting>,
    sum: Sum,
}

impl Work for Summing {
    type Output = BatchSums;

    fn apply(&self, batch: &Batch, spent: Option<BatchSums>) -> Result<BatchSums, Error> {
        let mut sums = spent.unwrap_or_default();
        (self.sum)(&self.counting, batch, &mut sums);
        Ok(sums)
    }

    fn bytes_per_row(&self) -> usize {
        self.counting.bytes_per_deal()
    }
}

impl TallyRun {
    /// Waits for the whole tally.
    ///
    /// # Errors
    /// If the frequencies pass 100,000 cells, a search gives up, a server fails, or the run is stopped or
    /// had ended before.
    pub fn total(self) -> Result<Tally, Error> {
        self.last().unwrap_or(Err(Error::Stopped))
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        match &self.totals {
            Totals::Here { run, .. } => run.progress(),
            Totals::There { quota, .. } => quota.progress,
        }
    }

    /// A handle with which another thread can stop the run.
    pub fn stopper(&self) -> Stop {
        self.stop.clone()
    }

    fn advance(&mut self) -> Result<Option<Tally>, Error> {
        match &mut self.totals {
            Totals::Here { run, tally } => {
                let began = Instant::now();
                while let Some(sums) = run.next().transpose()? {
                    sums.add_to(tally, run.progress().tried())?;
                    run.recycle(sums);
                    if began.elapsed() >= REPORT_INTERVAL {
                        return Ok(Some(tally.clone()));
                    }
                }
                self.has_ended = true;
                Ok(Some(std::mem::take(tally)))
            }
            Totals::There { tallies, quota } => {
                let Some(tally) = tallies.next().transpose()? else {
                    quota.finish()?;
                    return Ok(None);
                };
                let before = quota.progress;
                quota.admit_count(
                    tally.tried - before.tried(),
                    tally.matched - before.matched(),
                )?;
                Ok(Some(tally))
            }
        }
    }
}

impl Iterator for TallyRun {
    type Item = Result<Tally, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let item = self.advance().transpose();
        self.has_ended |= !matches!(item, Some(Ok(_)));
        item
    }
}

impl FusedIterator for TallyRun {}

impl fmt::Debug for TallyRun {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("TallyRun")
            .field("progress", &self.progress())
            .finish_non_exhaustive()
    }
}
