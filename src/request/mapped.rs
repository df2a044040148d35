//! The stage of every run: a selection of rows, and some work on them.

use std::ops::{ControlFlow, Range};

use super::quota::Quota;
use super::selection::Selection;
use super::work::Work;
use crate::Error;
use crate::rows::{Batch, Chunk};
use crate::run::{Cost, Stage};
use crate::workspace::Workspace;

pub(crate) struct Mapped<T> {
    pub selection: Selection,
    work: Box<dyn Work<Output = T>>,
    pub(super) cost: Cost,
}

pub(crate) struct MappedChunk<T> {
    pub rows: Chunk,
    /// The work's result. Whatever the reader leaves here is handed to the work as spent.
    pub output: Option<T>,
    /// The number of rows that the output is about.
    rows_in_output: usize,
}

impl<T> Default for MappedChunk<T> {
    fn default() -> Self {
        Self {
            rows: Chunk::default(),
            output: None,
            rows_in_output: 0,
        }
    }
}

impl<T: Send + 'static> Mapped<T> {
    pub fn new(selection: Selection, work: impl Work<Output = T>) -> Self {
        let mut cost = selection.cost();
        cost.held_bytes = cost.held_bytes.saturating_add(work.bytes_per_row());
        Self {
            selection,
            work: Box::new(work),
            cost,
        }
    }

    pub fn batch<'a>(&self, chunk: &'a MappedChunk<T>) -> Batch<'a> {
        chunk.rows.batch(self.selection.source())
    }

    pub fn apply(&self, chunk: &mut MappedChunk<T>) -> Result<(), Error> {
        let batch = chunk.rows.batch(self.selection.source());
        chunk.output = Some(self.work.apply(&batch, chunk.output.take())?);
        chunk.rows_in_output = batch.len();
        Ok(())
    }

    /// Counts the chunk's rows, and drops those that aren't wanted. The output stays as it is.
    pub fn admit(&self, quota: &mut Quota, rows: &mut Chunk) -> Result<ControlFlow<()>, Error> {
        if self.selection.is_impossible() {
            // The run ends at once, as it would have ended after trying all that is left.
            rows.covered.end = quota.progress.untried().end;
        }
        quota.admit(rows.covered.clone(), rows.selected.as_deref())?;
        rows.end_before(quota.progress.next_index(), self.selection.source());
        let is_last = quota.progress.untried().is_empty();
        Ok(if is_last {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }
}

impl<T: Send + 'static> Stage for Mapped<T> {
    type Chunk = MappedChunk<T>;
    type State = Quota;

    fn cost(&self) -> Cost {
        self.cost
    }

    fn map(
        &self,
        indexes: Range<u64>,
        chunk: &mut MappedChunk<T>,
        workspace: Workspace,
    ) -> Result<(), Error> {
        self.selection.make(indexes, &mut chunk.rows, workspace)?;
        self.apply(chunk)
    }

    fn merge(
        &self,
        quota: &mut Quota,
        chunk: &mut MappedChunk<T>,
    ) -> Result<ControlFlow<()>, Error> {
        let flow = self.admit(quota, &mut chunk.rows)?;
        // Only here is it known how many matches are wanted, so the last batch may need its work again.
        if self.batch(chunk).len() < chunk.rows_in_output {
            self.apply(chunk)?;
        }
        Ok(flow)
    }

    fn finish(&self, quota: &Quota) -> Result<(), Error> {
        quota.finish()
    }
}
