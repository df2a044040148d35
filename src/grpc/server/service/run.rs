//! A plan's run for one call: within the operator's caps, on the call's memory and at its expense.

use std::sync::Arc;
use std::time::Duration;

use tonic::Status;

use crate::Error;
use crate::grpc::server::admission::call::Call;
use crate::grpc::server::admission::caps::{Capped, Caps};
use crate::request::{Batch, Mapped, MappedChunk, Plan, Progress, Stop};
use crate::run::{Driver, EarnedPace, Helpers, Length, Stage};

/// How often a tally, or a search that finds nothing, reports how far it has come.
pub(super) const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct CallRun<T: Send + 'static> {
    driver: Driver<Capped<T>>,
    /// Not for permutations, nor for a condition that is known to be false, which skips its deals.
    tries_deals: bool,
}

impl<T: Send + 'static> CallRun<T> {
    /// Reserves the first chunk. It must be called on a worker, which may make that chunk at once.
    pub fn begin(plan: &Plan, stage: Mapped<T>, call: &Call) -> Result<Self, Status> {
        let state = &call.state;
        let tries_deals = !plan.hands().is_empty() && !stage.selection.is_impossible();
        let caps = Caps::on(plan.subject(), &state.config);
        let (stage, quota) = caps.apply(plan, stage, Arc::clone(&call.memory))?;
        let pace = EarnedPace::new(
            stage.cost(),
            state.scheduler.threads(),
            Arc::clone(&call.memory.chunks),
            state.budgets.sure_chunk_bytes,
        );
        call.reserve(pace.bytes())?;
        let helpers = Helpers::Shared(Arc::downgrade(&call.account));
        let indexes = quota.progress.untried();
        let mut driver = Driver::new(stage, quota, indexes, pace, helpers, Stop::default());
        driver.begin_if_brief();
        Ok(Self {
            driver,
            tries_deals,
        })
    }

    /// Moves on to the next chunk, and returns whether there is one. Safe to cancel.
    pub async fn advance(&mut self, call: &Call) -> Result<bool, Error> {
        let has_chunk = self.driver.advance().await?;
        if self.tries_deals {
            call.record.note_deals_tried(self.progress().tried());
        }
        Ok(has_chunk)
    }

    pub fn is_at_end(&self) -> bool {
        self.driver.is_at_end()
    }

    pub fn progress(&self) -> Progress {
        self.driver.state().progress
    }

    pub fn batch(&self) -> Batch<'_> {
        self.driver.stage().inner.batch(self.driver.chunk())
    }

    pub fn chunk(&mut self) -> &mut MappedChunk<T> {
        self.driver.chunk_mut()
    }

    /// Of a task that works on the current chunk's rows once more.
    pub fn chunk_length(&self) -> Length {
        let rows = 0..self.batch().len() as u64;
        Length::of(self.driver.stage().cost().work_of(&rows))
    }

    /// Whether the chunk may have been cut short after its output was made, as the last of a search is.
    pub fn needs_new_output(&self) -> bool {
        self.is_at_end() && self.progress().is_search()
    }

    pub fn make_new_output(&mut self) -> Result<(), Error> {
        let (stage, chunk) = self.driver.stage_and_chunk();
        stage.inner.apply(chunk)
    }
}
