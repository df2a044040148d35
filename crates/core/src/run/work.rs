//! The one way to extend a run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Error;
use crate::rows::Batch;

/// What a run does with each [`Batch`] on its workers. Any closure `|batch: &Batch| result` will do.
///
/// The result should depend on the batch alone. Batches come to the workers in any order, and a search
/// may work on some that it then doesn't need. Where the batches are cut is not fixed either. So add up
/// whole numbers, or return each row's value, if the total must be the same to the last bit.
///
/// A panic ends the run with [`Error::Internal`].
pub trait Work: Send + Sync + 'static {
    /// What the run yields for each batch.
    type Output: Send + 'static;

    /// `spent` is an earlier output that was [recycled](super::Run::recycle), for its memory.
    ///
    /// # Errors
    /// Any error ends the run when this batch's turn comes.
    fn apply(&self, batch: &Batch, spent: Option<Self::Output>) -> Result<Self::Output, Error>;

    /// About the most bytes that an output holds for each row. With large outputs, a run works less far
    /// ahead of its reader.
    fn bytes_per_row(&self) -> usize {
        0
    }
}

impl<F, T> Work for F
where
    F: Fn(&Batch) -> T + Send + Sync + 'static,
    T: Send + 'static,
{
    type Output = T;

    fn apply(&self, batch: &Batch, _spent: Option<T>) -> Result<T, Error> {
        Ok(self(batch))
    }
}

/// A panic in `work` becomes an error, so that it fails one run and no other.
pub(super) fn catching_panics<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panicked)?
}

pub(super) fn panicked<Cause>(_: Cause) -> Error {
    Error::Internal("a worker panicked: standard error says where".into())
}
