//! A run's deals, copied out in batches of a useful size.

use std::sync::{Mutex, PoisonError};

use super::plain::Subject;
use super::plan::Plan;
use super::row_run::Run;
use super::runner::Runner;
use crate::Error;
use crate::error::require;
use crate::rows::Batch;

/// The batches of a run that are gathered for each thread, once the search has got going.
const BATCHES_PER_THREAD: usize = 16;

/// The deals that a stretch of a search found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Matches {
    /// The index of each deal.
    pub indexes: Vec<u64>,
    /// The card codes, deal after deal.
    pub codes: Vec<u8>,
    /// The `start` from which to resume after this batch.
    pub next_start: u64,
}

impl Plan {
    /// The deals themselves, with their indexes. Each item takes a few milliseconds on the current rayon
    /// pool, and may be empty.
    ///
    /// # Errors
    /// If the subject is not deals.
    pub fn matches(
        &self,
    ) -> Result<impl Iterator<Item = Result<Matches, Error>> + Send + Sync + use<>, Error> {
        let has_deals = matches!(self.subject(), Subject::Deals(_));
        require!(
            has_deals,
            "subject",
            "only deals have matches: use run or tally"
        );
        let gathering = Gathering {
            plan: self.clone(),
            run: None,
            batches_per_thread: 1,
            error: None,
        };
        // The lock is never taken. It lets the iterator be shared between threads, as a run can't be.
        let mut gathering = Mutex::new(gathering);
        Ok(std::iter::from_fn(move || {
            gathering
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .next()
        }))
    }
}

struct Gathering {
    plan: Plan,
    /// It begins with the first call of `next`, on the pool that is current then.
    run: Option<Run<()>>,
    batches_per_thread: usize,
    /// It waits here while the matches before it are handed out.
    error: Option<Error>,
}

impl Gathering {
    fn next(&mut self) -> Option<Result<Matches, Error>> {
        let run = match &mut self.run {
            Some(run) => run,
            none => match self.plan.run(&Runner::current_pool(), |_: &Batch| ()) {
                Ok(run) => none.insert(run),
                Err(error) => return Some(Err(error)),
            },
        };
        let mut gathered: Option<Matches> = None;
        for _ in 0..self.batches_per_thread * rayon::current_num_threads() {
            match run.next() {
                Some(Ok(())) => {
                    let matches = gathered.get_or_insert_default();
                    matches
                        .indexes
                        .extend(run.batch().rows().map(|deal| deal.index));
                    matches.codes.extend(run.batch().bytes());
                    matches.next_start = run.progress().rest().start;
                }
                Some(Err(error)) => self.error = Some(error),
                None => break,
            }
        }
        self.batches_per_thread = BATCHES_PER_THREAD.min(2 * self.batches_per_thread);
        gathered.map(Ok).or_else(|| self.error.take().map(Err))
    }
}
