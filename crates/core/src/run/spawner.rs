//! How a run's work gets to other threads.

use std::sync::Arc;

use crate::Error;
use crate::workspace::{Scratch, Scratches};

/// Threads of your own for [a runner](super::Runner::spawning_on), such as those of a scheduler.
pub trait Spawner: Send + Sync + 'static {
    /// Has `task` run soon, on any thread. A run that is awaited depends on each of its tasks.
    fn spawn(&self, task: Task);

    /// How many tasks can run at once.
    fn threads(&self) -> usize;
}

/// The making of one batch. It doesn't panic, and does nothing if its run has been dropped.
pub struct Task {
    work: usize,
    run: Box<dyn FnOnce(&Scratch) + Send>,
}

impl Task {
    pub(super) fn new(work: usize, run: impl FnOnce(&Scratch) + Send + 'static) -> Self {
        let run = Box::new(run);
        Self { work, run }
    }

    /// Roughly how many values it touches. A million take a few milliseconds.
    pub fn work(&self) -> usize {
        self.work
    }

    /// Keep a `scratch` for each thread.
    pub fn run(self, scratch: &Scratch) {
        (self.run)(scratch);
    }
}

pub(super) struct RayonSpawner {
    /// Without one, it is the pool of the thread that reads.
    pool: Option<rayon::ThreadPool>,
    scratches: Arc<Scratches>,
    threads: usize,
}

impl RayonSpawner {
    pub fn on_current_pool() -> Self {
        Self::on(None, rayon::current_num_threads())
    }

    pub fn on_new_pool(threads: usize) -> Result<Self, Error> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|number| format!("yates-worker-{number}"))
            .build()
            .map_err(|error| {
                Error::Internal(format!("cannot start the worker threads: {error}"))
            })?;
        Ok(Self::on(Some(pool), threads))
    }

    fn on(pool: Option<rayon::ThreadPool>, threads: usize) -> Self {
        Self {
            pool,
            scratches: Arc::new(Scratches::new(threads)),
            threads,
        }
    }
}

impl Spawner for RayonSpawner {
    fn spawn(&self, task: Task) {
        let scratches = Arc::clone(&self.scratches);
        let run = move || task.run(scratches.of_this_thread());
        match &self.pool {
            Some(pool) => pool.spawn(run),
            None => rayon::spawn(run),
        }
    }

    fn threads(&self) -> usize {
        self.threads
    }
}
