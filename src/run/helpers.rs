//! The threads that make chunks beside the reader: a pool of our own, or the caller's rayon pool.

use std::ops::Range;
use std::sync::Arc;

use super::driver::{Queue, Scratches};
use super::{Driver, Pace, Priority, Stage, Workers, thread_count};
use crate::Error;
use crate::workspace::Stop;

pub(crate) trait Helpers<S: Stage + ?Sized> {
    /// Has some thread take one chunk from `queue`, if any is left by then.
    fn summon(&self, priority: Priority, queue: Arc<Queue<S>>);

    fn scratches(&self) -> Arc<Scratches>;
}

impl<S: Stage + ?Sized + 'static> Helpers<S> for Workers {
    fn summon(&self, priority: Priority, queue: Arc<Queue<S>>) {
        self.submit(priority, move || _ = queue.make_one());
    }

    fn scratches(&self) -> Arc<Scratches> {
        Arc::clone(&self.scratches)
    }
}

impl<'scope, S: Stage + ?Sized + 'scope> Helpers<S> for &rayon::Scope<'scope> {
    fn summon(&self, _: Priority, queue: Arc<Queue<S>>) {
        self.spawn(move |_| _ = queue.make_one());
    }

    fn scratches(&self) -> Arc<Scratches> {
        Scratches::new(rayon::current_num_threads())
    }
}

impl<S: Stage + ?Sized + 'static> Driver<S, Workers> {
    /// A run for a blocking reader, which is itself one of the `threads`.
    pub fn on_threads(
        stage: Arc<S>,
        progress: S::Progress,
        indexes: Range<u64>,
        threads: Option<usize>,
    ) -> Result<Self, Error> {
        let (cost, threads) = (stage.cost(), thread_count(threads)?);
        let needs_help = threads > 1 && cost.split(indexes.clone()).nth(1).is_some();
        let helpers = if needs_help { Some(Workers::new(threads - 1)?) } else { None };
        Ok(Self::new(stage, progress, indexes, Pace::full(cost, threads), helpers, Arc::default()))
    }
}

/// Runs a stage to its end on the current rayon pool, and shows `visit` each chunk. The stage may borrow.
pub(crate) fn on_current_pool<S: Stage<Progress: Send> + ?Sized>(
    stage: Arc<S>,
    progress: S::Progress,
    indexes: Range<u64>,
    stop: Arc<Stop>,
    visit: impl FnMut(&S::Chunk) + Send,
) -> Result<S::Progress, Error> {
    let cost = stage.cost();
    let threads = if cost.split(indexes.clone()).nth(1).is_some() { rayon::current_num_threads() } else { 1 };
    let pace = Pace::full(cost, threads);
    if threads == 1 {
        return Driver::new(stage, progress, indexes, pace, None::<&rayon::Scope>, stop).read_all(visit);
    }
    rayon::scope(|scope| Driver::new(stage, progress, indexes, pace, Some(scope), stop).read_all(visit))
}
