//! A pool of our own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::scratches::Scratches;
use crate::Error;
use crate::error::require;
use crate::workspace::Scratch;

const MAX_THREADS: usize = 1024;

/// The threads that are worth having: one for each CPU, but at most `threads`.
/// More would only hold memory, and make no row sooner.
///
/// # Errors
/// If `threads` is 0 or above 1,024.
pub fn thread_count(threads: Option<usize>) -> Result<usize, Error> {
    let most = threads.unwrap_or(MAX_THREADS);
    require!(
        (1..=MAX_THREADS).contains(&most),
        "threads",
        "threads is {most}, but must be from 1 to {MAX_THREADS}"
    );
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    Ok(cpus.min(most))
}

pub(crate) struct Workers {
    pool: rayon::ThreadPool,
    scratches: Arc<Scratches>,
}

impl Workers {
    pub fn new(threads: usize) -> Result<Self, Error> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|number| format!("yates-worker-{number}"))
            .build()
            .map_err(cannot_start)?;
        Ok(Self {
            pool,
            scratches: Arc::new(Scratches::new(threads)),
        })
    }

    #[cfg(feature = "server")]
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// `task` gets its thread's scratch memory. It must not panic.
    pub(super) fn spawn(&self, task: impl FnOnce(&Scratch) + Send + 'static) {
        let scratches = Arc::clone(&self.scratches);
        self.pool.spawn(move || task(scratches.of_this_thread()));
    }
}

pub(super) fn cannot_start(error: impl std::error::Error) -> Error {
    Error::Internal(format!("cannot start the worker threads: {error}"))
}

/// A panic in `work` becomes an error, so that it fails one run and no other.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panicked)?
}

pub(super) fn panicked<Cause>(_: Cause) -> Error {
    Error::Internal("a worker panicked: standard error says where".into())
}
