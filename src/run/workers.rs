//! A pool of our own, which many runs can share fairly.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use super::cost::CHUNK_WORK;
use super::scratches::Scratches;
use crate::Error;
use crate::error::require;
use crate::workspace::lock;

const MAX_THREADS: usize = 1024;

/// The threads that are worth having: one for each CPU, but at most `threads`, or else `RAYON_NUM_THREADS`.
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
    // Rayon's own variable has always lowered the default.
    let default = || {
        std::env::var("RAYON_NUM_THREADS")
            .ok()?
            .parse()
            .ok()
            .filter(|&threads| threads > 0)
    };
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    Ok(cpus.min(threads.or_else(default).unwrap_or(most)))
}

#[derive(Clone, Copy)]
pub(crate) enum Priority {
    /// Ahead of all bulk work.
    Urgent,
    /// In turn. It touches about this many values.
    Bulk(usize),
}

type Task = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
pub(crate) struct Workers {
    pool: Arc<rayon::ThreadPool>,
    queues: Arc<Mutex<Queues>>,
    pub(super) scratches: Arc<Scratches>,
}

/// Long rows queue apart, so that hundreds of them take half of the time and not every turn.
#[derive(Default)]
struct Queues {
    urgent: VecDeque<Task>,
    ordinary: VecDeque<(Task, usize)>,
    long: VecDeque<(Task, usize)>,
    /// The work that ordinary chunks may do before the next long one.
    ordinary_credit: usize,
}

impl Queues {
    fn push(&mut self, priority: Priority, task: Task) {
        match priority {
            Priority::Urgent => self.urgent.push_back(task),
            Priority::Bulk(work @ ..=CHUNK_WORK) => self.ordinary.push_back((task, work)),
            Priority::Bulk(work) => self.long.push_back((task, work)),
        }
    }

    fn pop(&mut self) -> Option<Task> {
        if let Some(task) = self.urgent.pop_front() {
            return Some(task);
        }
        let is_long_rows_turn = self.ordinary_credit == 0 || self.ordinary.is_empty();
        if is_long_rows_turn && let Some((task, work)) = self.long.pop_front() {
            self.ordinary_credit = work;
            return Some(task);
        }
        let (task, work) = self.ordinary.pop_front()?;
        self.ordinary_credit = self.ordinary_credit.saturating_sub(work);
        Some(task)
    }
}

impl Workers {
    pub fn new(threads: usize) -> Result<Self, Error> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|number| format!("yates-worker-{number}"))
            .build()
            .map_err(|error| {
                Error::Internal(format!("cannot start the worker threads: {error}"))
            })?;
        Ok(Self {
            pool: Arc::new(pool),
            queues: Arc::default(),
            scratches: Arc::new(Scratches::new(threads)),
        })
    }

    #[cfg(feature = "server")]
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Runs `work` once, apart from any stage. Dropping the future cancels it if it has not begun.
    #[cfg(feature = "server")]
    pub async fn run<T: Send + 'static>(
        &self,
        priority: Priority,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, receiver) = futures_channel::oneshot::channel();
        self.submit(priority, move || {
            if !sender.is_canceled() {
                sender.send(work()).ok();
            }
        });
        receiver.await.map_err(panicked)
    }

    pub(super) fn submit(&self, priority: Priority, task: impl FnOnce() + Send + 'static) {
        lock(&self.queues).push(priority, Box::new(task));
        // Rayon has no priorities, so each of its jobs runs whichever task is due by then.
        let queues = Arc::clone(&self.queues);
        self.pool.spawn(move || {
            let due = lock(&queues).pop().expect("there is one job for each task");
            // A panic drops the task's sender, which tells whoever waits for it.
            catch_unwind(AssertUnwindSafe(due)).ok();
        });
    }
}

/// A panic in `work` becomes an error, so that it fails one run and no other.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panicked)?
}

pub(super) fn panicked<Cause>(_: Cause) -> Error {
    Error::Internal("a worker panicked: standard error says where".into())
}
